//! A fresh sandbox, and what one command costs there.

use super::table::Sample;
use anyhow::{Result, ensure};
use std::{
    env,
    ffi::OsString,
    fs, iter,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};
use xtask::{
    programs::HELM,
    relay::{Conditions, Relay},
    sandbox::Sandbox,
};

pub const USER: &str = "admin-0";

/// A sandbox behind a relay that adds a round trip.
pub struct Site {
    pub relay: Relay,
    pub user: &'static str,
    pub kubeconfig: PathBuf,
    /// For `PATH`, with Helm's folder first.
    programs: OsString,
    pub sandbox: Sandbox,
}

impl Site {
    /// A chart with one template, `all.yaml`, in the sandbox's folder.
    pub fn write_chart(&self, folder: &str, name: &str, template: &str) -> Result<()> {
        let chart = self.sandbox.dir().join(folder);
        fs::create_dir_all(chart.join("templates"))?;
        fs::write(
            chart.join("Chart.yaml"),
            format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"),
        )?;
        Ok(fs::write(chart.join("templates/all.yaml"), template)?)
    }

    pub fn start(round_trip_ms: u64) -> Result<Self> {
        Self::start_as(USER, Conditions::with_round_trip(round_trip_ms))
    }

    pub fn start_as(user: &'static str, conditions: Conditions) -> Result<Self> {
        Self::around(Sandbox::start_bare()?, user, conditions)
    }

    pub fn with_real_node(round_trip_ms: u64) -> Result<Self> {
        Self::around(
            Sandbox::start_real()?,
            USER,
            Conditions::with_round_trip(round_trip_ms),
        )
    }

    fn around(sandbox: Sandbox, user: &'static str, conditions: Conditions) -> Result<Self> {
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
    pub fn write_input(&self, objects: &[serde_json::Value]) -> Result<()> {
        let text: String = objects.iter().map(|object| format!("{object}\n")).collect();
        Ok(fs::write(self.sandbox.dir().join("input.json"), text)?)
    }

    pub fn command(&self, program: &Path, args: &str) -> Command {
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

    pub fn measure(&self, program: &Path, args: &str) -> Result<Sample> {
        self.measure_exiting(program, args, 0)
    }

    pub fn measure_exiting(&self, program: &Path, args: &str, exit_code: i32) -> Result<Sample> {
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
        Ok(Sample {
            seconds,
            processor_seconds: childrens_processor_seconds() - used_before,
            peak_mb,
            requests: requests.len(),
            writes: requests.iter().filter(|request| request.is_write()).count(),
            ended: Some(started + Duration::from_secs_f64(seconds)),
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
pub fn peak_mb(pid: u32) -> f64 {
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
