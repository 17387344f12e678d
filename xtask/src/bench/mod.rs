//! `cargo xtask bench`: release builds on fresh sandboxes, which have no controller manager.

mod apply;
mod others;
mod reload;

use anyhow::{Result, ensure};
use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};
use xtask::{
    process::build_plugin,
    relay::{Conditions, Relay},
    sandbox::{Audited, Sandbox},
};

const USER: &str = "admin-0";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Scenario {
    /// 1,010 objects, with kstack alone
    Apply,
    /// The same beside kubectl and Helm
    Compare,
    Scale,
    Chains,
    Reload,
    Machines,
    Karmada,
    Startup,
}

struct Bench {
    kstack: PathBuf,
    runs: usize,
}

pub fn run(chosen: &[Scenario], runs: usize) -> Result<()> {
    use Scenario::*;
    let bench = Bench {
        kstack: build_plugin(true)?,
        runs: runs.max(1),
    };
    println!(
        "{:<58} {:>9} {:>9} {:>7} {:>8} {:>8}",
        format!("median of {runs}"),
        "seconds",
        "requests",
        "writes",
        "watches",
        "peak MB"
    );
    for scenario in if chosen.is_empty() {
        &[Compare, Scale, Chains, Reload, Machines, Karmada, Startup]
    } else {
        chosen
    } {
        match scenario {
            Apply | Compare => bench.compare(*scenario == Compare),
            Scale => bench.scale(),
            Chains => bench.chains(),
            Reload => bench.reload(),
            Machines => bench.machines(),
            Karmada => bench.karmada(),
            Startup => bench.startup(),
        }?;
    }
    Ok(())
}

/// A sandbox behind a relay that adds a round trip.
struct Site {
    _relay: Relay,
    kubeconfig: PathBuf,
    sandbox: Sandbox,
}

#[derive(Clone, Copy, Default)]
struct Sample {
    seconds: f64,
    requests: usize,
    writes: usize,
    watches: usize,
    peak_mb: f64,
}

impl Site {
    fn start(round_trip_ms: u64) -> Result<Self> {
        let sandbox = Sandbox::start_bare()?;
        let relay = Relay::start(
            sandbox.port,
            Conditions {
                round_trip: Duration::from_millis(round_trip_ms),
                cut_every: None,
            },
        );
        // The server goes on setting itself up for a moment after it is ready.
        thread::sleep(Duration::from_secs(2));
        Ok(Self {
            kubeconfig: sandbox.write_kubeconfig(USER, "default", &relay.url)?,
            _relay: relay,
            sandbox,
        })
    }

    fn command(&self, program: &PathBuf, args: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(args.split(' '))
            .current_dir(self.sandbox.dir())
            .env("KUBECONFIG", &self.kubeconfig)
            .env("HOME", self.sandbox.dir());
        command.stdout(Stdio::null());
        command
    }

    fn measure(&self, program: &PathBuf, args: &str) -> Result<Sample> {
        let (before, errors) = (
            self.sandbox.audit(USER).len(),
            self.sandbox.dir().join("stderr"),
        );
        let started = Instant::now();
        let mut child = self
            .command(program, args)
            .stderr(fs::File::create(&errors)?)
            .spawn()?;
        let (pid, has_ended) = (child.id(), AtomicBool::new(false));
        let (status, seconds, peak_mb) = thread::scope(|scope| {
            let sampler = scope.spawn(|| {
                let samples = std::iter::from_fn(|| {
                    (!has_ended.load(Ordering::SeqCst)).then(|| peak_mb(pid))
                });
                samples
                    .inspect(|_| thread::sleep(Duration::from_millis(10)))
                    .fold(0.0, f64::max)
            });
            let (status, seconds) = (child.wait(), started.elapsed().as_secs_f64());
            has_ended.store(true, Ordering::SeqCst);
            (status, seconds, sampler.join().unwrap_or_default())
        });
        ensure!(
            status?.success(),
            "{args} failed:\n{}",
            fs::read_to_string(errors)?
        );
        let requests = self.sandbox.audit(USER).split_off(before);
        let count =
            |is_it: fn(&Audited) -> bool| requests.iter().filter(|request| is_it(request)).count();
        Ok(Sample {
            seconds,
            peak_mb,
            requests: requests.len(),
            writes: count(Audited::is_write),
            watches: count(|request| request.verb == "watch"),
        })
    }
}

/// The most memory that a process has held so far. Zero where there is no `/proc`.
fn peak_mb(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .trim()
                .strip_suffix(" kB")?
                .parse::<f64>()
                .ok()
        })
        .unwrap_or_default()
        / 1024.0
}

impl Bench {
    /// Prints the median run of each of the things that `take` measures, and returns their times.
    fn report<const N: usize>(
        &self,
        titles: [&str; N],
        mut take: impl FnMut() -> Result<[Sample; N]>,
    ) -> Result<[f64; N]> {
        let mut runs = (0..self.runs).map(|_| take()).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|at| {
            runs.sort_by(|a, b| a[at].seconds.total_cmp(&b[at].seconds));
            let Sample {
                seconds,
                requests,
                writes,
                watches,
                peak_mb,
            } = runs[runs.len() / 2][at];
            println!(
                "{:<58} {seconds:>9.3} {requests:>9} {writes:>7} {watches:>8} {peak_mb:>8.0}",
                titles[at]
            );
            seconds
        }))
    }
}
