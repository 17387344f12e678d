//! `cargo xtask bench`: release builds on fresh sandboxes, which have no controller manager.

mod apply;
mod growth;
mod limits;
mod others;
mod project;
mod reload;
mod steps;
mod strain;

use anyhow::{Result, ensure};
use std::{
    env,
    ffi::OsString,
    fs, iter,
    path::PathBuf,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};
use xtask::{
    process::build_plugin,
    programs::HELM,
    relay::{Conditions, Relay},
    sandbox::{Audited, Sandbox},
};

const USER: &str = "admin-0";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Scenario {
    /// 1,010 objects, beside a bare loop of concurrent writes
    Apply,
    /// The same beside kubectl and Helm
    Compare,
    Scale,
    Chains,
    /// A priority level with three seats
    Busy,
    /// Large objects at 1 Mbit/s
    Link,
    /// Large CRDs, from the conformance data
    Crds,
    /// Inputs of awkward shapes, in two sizes
    Growth,
    /// The memory that the largest inputs take; run only when named
    Limits,
    /// 30 stacks, beside a loop of Helm and helmfile
    Project,
    /// The chart in KSTACK_BENCH_CHART, beside Helm; run only when named
    Chart,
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
        format!(
            "median of {}; of {} for close ratios",
            bench.runs,
            bench.closely().runs
        ),
        "seconds",
        "requests",
        "writes",
        "watches",
        "peak MB"
    );
    for scenario in if chosen.is_empty() {
        &[
            Compare, Scale, Chains, Busy, Link, Crds, Growth, Project, Reload, Machines, Karmada,
            Startup,
        ]
    } else {
        chosen
    } {
        match scenario {
            Apply | Compare => bench.compare(*scenario == Compare),
            Scale => bench.scale(),
            Chains => bench.chains(),
            Busy => bench.busy(),
            Link => bench.slow_link(),
            Crds => bench.crds(),
            Growth => bench.growth(),
            Limits => bench.limits(),
            Project => bench.project(),
            Chart => bench.chart(),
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
    relay: Relay,
    user: &'static str,
    kubeconfig: PathBuf,
    /// For `PATH`, with Helm's folder first.
    programs: OsString,
    sandbox: Sandbox,
}

#[derive(Clone, Copy, Default)]
struct Sample {
    seconds: f64,
    processor_seconds: f64,
    requests: usize,
    writes: usize,
    watches: usize,
    peak_mb: f64,
}

impl Site {
    fn start(round_trip_ms: u64) -> Result<Self> {
        Self::start_as(USER, Conditions::with_round_trip(round_trip_ms))
    }

    fn start_as(user: &'static str, conditions: Conditions) -> Result<Self> {
        let sandbox = Sandbox::start_bare()?;
        let relay = Relay::start(sandbox.port, conditions);
        // The server goes on setting itself up for a moment after it is ready.
        thread::sleep(Duration::from_secs(2));
        let others = env::var_os("PATH").unwrap_or_default();
        let folders = iter::once(HELM.path()?.with_file_name("")).chain(env::split_paths(&others));
        Ok(Self {
            programs: env::join_paths(folders)?,
            kubeconfig: sandbox.write_kubeconfig(user, "default", &relay.url)?,
            relay,
            user,
            sandbox,
        })
    }

    /// As `input.json`.
    fn write_input(&self, objects: &[serde_json::Value]) -> Result<()> {
        let text: String = objects.iter().map(|object| format!("{object}\n")).collect();
        Ok(fs::write(self.sandbox.dir().join("input.json"), text)?)
    }

    fn command(&self, program: &PathBuf, args: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(args.split(' '))
            .current_dir(self.sandbox.dir())
            .env("KUBECONFIG", &self.kubeconfig)
            .env("PATH", &self.programs)
            .env("HOME", self.sandbox.dir());
        command.stdout(Stdio::null());
        command
    }

    fn measure(&self, program: &PathBuf, args: &str) -> Result<Sample> {
        self.measure_exiting(program, args, 0)
    }

    fn measure_exiting(&self, program: &PathBuf, args: &str, exit_code: i32) -> Result<Sample> {
        let (before, errors) = (
            self.sandbox.audit(self.user).len(),
            self.sandbox.dir().join("stderr"),
        );
        let (started, used_before) = (Instant::now(), childrens_processor_seconds());
        let mut child = self
            .command(program, args)
            .stderr(fs::File::create(&errors)?)
            .spawn()?;
        let (pid, has_ended) = (child.id(), AtomicBool::new(false));
        let (status, seconds, peak_mb) = thread::scope(|scope| {
            let sampler = scope.spawn(|| {
                let samples =
                    iter::from_fn(|| (!has_ended.load(Ordering::SeqCst)).then(|| peak_mb(pid)));
                samples
                    .inspect(|_| thread::sleep(Duration::from_millis(10)))
                    .fold(0.0, f64::max)
            });
            let (status, seconds) = (child.wait(), started.elapsed().as_secs_f64());
            has_ended.store(true, Ordering::SeqCst);
            (status, seconds, sampler.join().unwrap_or_default())
        });
        ensure!(
            status?.code() == Some(exit_code),
            "{args} failed:\n{}",
            fs::read_to_string(errors)?
        );
        let requests = self.sandbox.audit(self.user).split_off(before);
        let count =
            |is_it: fn(&Audited) -> bool| requests.iter().filter(|request| is_it(request)).count();
        Ok(Sample {
            seconds,
            processor_seconds: childrens_processor_seconds() - used_before,
            peak_mb,
            requests: requests.len(),
            writes: count(Audited::is_write),
            watches: count(|request| request.verb == "watch"),
        })
    }
}

/// What the children that have ended have used.
#[cfg(unix)]
fn childrens_processor_seconds() -> f64 {
    use nix::sys::{
        resource::{UsageWho, getrusage},
        time::TimeValLike,
    };
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN);
    usage.map_or(0.0, |usage| {
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    })
}

#[cfg(not(unix))]
fn childrens_processor_seconds() -> f64 {
    f64::NAN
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
    /// For what takes minutes.
    fn once(&self) -> Self {
        Self {
            kstack: self.kstack.clone(),
            runs: 1,
        }
    }

    /// For a ratio whose margin is smaller than the difference between two runs.
    fn closely(&self) -> Self {
        Self {
            kstack: self.kstack.clone(),
            runs: 5 * self.runs,
        }
    }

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
                ..
            } = runs[runs.len() / 2][at];
            println!(
                "{:<58} {seconds:>9.3} {requests:>9} {writes:>7} {watches:>8} {peak_mb:>8.0}",
                titles[at]
            );
            seconds
        }))
    }
}
