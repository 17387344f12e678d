//! The user, mount, network, PID and cgroup namespaces of a node.
//!
//! Their root is an unprivileged user outside, so nothing in them can change the machine. When their first process ends, all
//! in them does.

use crate::process::Guarded;
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    io::{self, Write},
    path::Path,
    process::{Command, Stdio},
};

/// Far from the IDs that a machine gives out.
const FIRST_ID: u32 = 1_500_000;
const KINDS: [&str; 7] = [
    "--user", "--mount", "--net", "--pid", "--uts", "--ipc", "--cgroup",
];
/// Where the programs are, inside. Their own folder may be closed to that user.
pub const PROGRAMS: &str = "/run/programs";

pub struct Namespaces {
    _holder: Guarded,
    /// Of the first process, as seen from outside.
    pid: String,
}

/// Why this machine cannot have them, if it cannot.
pub fn obstacle() -> Option<&'static str> {
    let succeeds = |line: &str| {
        Command::new("sh")
            .args(["-c", line])
            .output()
            .is_ok_and(|output| output.status.success())
    };
    let needs = [
        (
            "test $(uname) = Linux && test $(id -u) = 0",
            "it needs root on Linux, to map a range of user IDs",
        ),
        (
            "command -v apt-get && command -v nsenter",
            "it needs Debian's apt and util-linux",
        ),
        (
            "test -e /sys/fs/cgroup && grep -q cgroup2 /proc/filesystems",
            "it needs cgroup v2",
        ),
        (
            "unshare -rmnpuiCf --mount-proc mount -t sysfs none /sys",
            "this system allows no user namespaces",
        ),
    ];
    needs
        .into_iter()
        .find(|(line, _)| !succeeds(line))
        .map(|(_, why)| why)
}

impl Namespaces {
    pub fn create(dir: &Path) -> Result<Self> {
        // `/proc` is still the machine's, so the first process can say what its ID is out here.
        let first = "read pid _ < /proc/self/stat; echo $pid; while :; do sleep 1000 & wait; done";
        let mut args = Vec::from(KINDS.map(String::from));
        args.extend(["--kill-child", "sh", "-c", first].map(String::from));
        let log = dir.join("namespaces.log");
        let mut holder = Guarded::spawn(Path::new("unshare"), &args, &log)?;
        let said = || {
            fs::read_to_string(&log)
                .unwrap_or_default()
                .trim()
                .to_owned()
        };
        crate::sandbox::await_start(Some(&mut holder), &log, || said().parse::<u32>().is_ok())?;
        let own = Self {
            _holder: holder,
            pid: said(),
        };
        for map in ["uid_map", "gid_map"] {
            fs::write(
                format!("/proc/{}/{map}", own.pid),
                format!("0 {FIRST_ID} 65536"),
            )?;
        }
        own.run("mount -t proc none /proc && mount -t tmpfs -o mode=755 none /run && mkdir /run/programs", b"")?;
        let bind = [
            "--mount",
            "--pid",
            "mount",
            "--no-mtab",
            "--bind",
            "-o",
            "ro",
        ];
        let programs = crate::target_dir().join("programs");
        crate::process::run(
            Command::new("nsenter")
                .args(["--target", &own.pid])
                .args(bind)
                .arg(programs)
                .arg(PROGRAMS),
        )?;
        Ok(own)
    }

    /// The arguments of `nsenter` before a program that is only to share their network.
    pub fn network_args(&self) -> Vec<String> {
        vec![format!("--net=/proc/{}/ns/net", self.pid)]
    }

    /// The same for one that is to run inside them all.
    pub fn all_args(&self) -> Vec<String> {
        let (root, arch) = (format!("{PROGRAMS}/node"), std::env::consts::ARCH);
        let mut args = Vec::from(KINDS.map(String::from));
        args.extend([
            format!("--target={}", self.pid),
            "env".into(),
            "-i".into(),
            format!("PATH={root}/usr/bin:{root}/usr/sbin:/usr/bin:/usr/sbin:/bin:/sbin:{root}/bin"),
            format!("LD_LIBRARY_PATH={root}/usr/lib/{arch}-linux-gnu:{root}/lib/{arch}-linux-gnu"),
        ]);
        args
    }

    pub fn run(&self, script: &str, input: &[u8]) -> Result<()> {
        let mut command = Command::new("nsenter");
        command.args(self.all_args()).args(["sh", "-ec", script]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        // A script that fails early says why below.
        let _ = child
            .stdin
            .take()
            .context("it has a pipe")?
            .write_all(input);
        let output = child.wait_with_output()?;
        ensure!(
            output.status.success(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(())
    }

    /// Gives a function that moves its thread into their network.
    pub fn network_entry(&self) -> Result<impl Fn() -> io::Result<()> + Send + Sync + use<>> {
        let network = fs::File::open(format!("/proc/{}/ns/net", self.pid))?;
        Ok(move || enter(&network))
    }
}

#[cfg(target_os = "linux")]
fn enter(network: &fs::File) -> io::Result<()> {
    Ok(nix::sched::setns(
        network,
        nix::sched::CloneFlags::CLONE_NEWNET,
    )?)
}

#[cfg(not(target_os = "linux"))]
fn enter(_: &fs::File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
