//! Processes and folders that cannot outlive us, however we end.
//!
//! Each is minded by a shell that waits for its stdin to close, which happens on a drop, a panic, Ctrl-C and even
//! `kill -9`. The shell has a process group of its own, so Ctrl-C does not end it before it has cleaned up.

use anyhow::{Context, Result, ensure};
use std::{
    ffi::OsStr,
    fs::{self, File},
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

pub struct Guarded(Child);

impl Guarded {
    pub fn spawn(program: &Path, args: &[String], log: &Path) -> Result<Self> {
        let log = File::options().create(true).append(true).open(log)?;
        // The reader is in the background, so that the shell also ends when the program does.
        let script = r#"exec 3<&0; "$@" </dev/null & child=$!; (read _ <&3; kill -9 $child) 2>/dev/null & reader=$!; wait $child; kill $reader 2>/dev/null"#;
        let mut command = minder(script, program.as_os_str());
        command.args(args).stdout(log.try_clone()?).stderr(log);
        Ok(Self(command.spawn().with_context(|| {
            format!("cannot start {}", program.display())
        })?))
    }

    /// The program's processor time so far. It is the first child of the shell that minds it.
    pub fn processor_seconds(&self) -> Result<f64> {
        let shell = self.0.id();
        let children = fs::read_to_string(format!("/proc/{shell}/task/{shell}/children"))
            .context("this needs Linux")?;
        processor_seconds(children.split(' ').next().unwrap_or_default().parse()?)
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // `wait` closes stdin first.
        let _ = self.0.wait();
    }
}

/// What a running process has used so far.
pub fn processor_seconds(pid: u32) -> Result<f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).context("this needs Linux")?;
    let user_and_system = stat.split(' ').skip(13).take(2);
    let ticks: f64 = user_and_system
        .filter_map(|own| own.parse::<f64>().ok())
        .sum();
    Ok(ticks / TICKS_PER_SECOND)
}

fn minder(script: &str, first: &OsStr) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", script, "sh"])
        .arg(first)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

/// Kills a process if we end without having dropped this.
pub struct Reaper(Child);

impl Reaper {
    pub fn of(child: &Child) -> Result<Self> {
        let pid = child.id().to_string();
        Ok(Self(
            minder(r#"read _; kill -9 "$1""#, pid.as_ref()).spawn()?,
        ))
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub struct Scratch {
    pub path: PathBuf,
    _janitor: Guarded,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let path = tempfile::Builder::new().prefix("kstack-").tempdir()?.keep();
        // A second try, because a program that is just being killed may still write.
        let janitor = minder(
            r#"read _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#,
            path.as_os_str(),
        )
        .spawn()?;
        Ok(Self {
            path,
            _janitor: Guarded(janitor),
        })
    }
}

/// A free port below the range that the system hands to outgoing connections, which could take it before it is bound.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| fastrand::u16(15_000..32_000))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .expect("the sequence is endless")
}

/// Runs a command to its end, with our own streams.
pub fn run(command: &mut Command) -> Result<()> {
    let name = command.get_program().to_string_lossy().into_owned();
    let status = command
        .status()
        .with_context(|| format!("cannot run {name}"))?;
    ensure!(status.success(), "{name} failed with {status}");
    Ok(())
}

pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(crate::root());
    // What `cargo run` sets for us would make build scripts run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            command.env_remove(name);
        }
    }
    command
}

/// Builds the plugin and returns its path.
pub fn build_plugin(release: bool) -> Result<PathBuf> {
    run(cargo()
        .args(["build", "--locked", "--package", "kubectl-kstack"])
        .args(release.then_some("--release")))?;
    Ok(plugin_path(release))
}

/// Builds the plugin as it is shipped and returns its path. On Linux it is static, so that it starts on any distribution.
pub fn build_portable(release: bool) -> Result<PathBuf> {
    if !cfg!(target_os = "linux") {
        return build_plugin(release);
    }
    run(cargo()
        .args([
            "rustc",
            "--locked",
            "--package",
            "kubectl-kstack",
            "--bin",
            "kubectl-kstack",
        ])
        .args(release.then_some("--release"))
        .args(["--", "-C", "target-feature=+crt-static"]))?;
    // The next ordinary build takes that place back.
    let copy = portable_path(release);
    fs::create_dir_all(copy.with_file_name(""))?;
    fs::copy(plugin_path(release), &copy)?;
    Ok(copy)
}

/// Where [`build_portable`] leaves it.
pub fn portable_path(release: bool) -> PathBuf {
    plugin_path(release).with_file_name("static/kubectl-kstack")
}

fn plugin_path(release: bool) -> PathBuf {
    let name = format!("kubectl-kstack{}", std::env::consts::EXE_SUFFIX);
    crate::target_dir()
        .join(if release { "release" } else { "debug" })
        .join(name)
}

/// `PATH` with these folders in front.
pub fn path_with(folders: &[&Path]) -> std::ffi::OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let all = folders
        .iter()
        .map(PathBuf::from)
        .chain(std::env::split_paths(&inherited));
    std::env::join_paths(all).expect("folders hold no separator")
}
