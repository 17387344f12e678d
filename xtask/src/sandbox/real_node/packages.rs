//! Debian's container runtime and its helpers, unpacked into the target folder. Nothing is installed on the machine.

use crate::{process::run, programs::lock_folder};
use anyhow::Result;
use std::{fs, path::PathBuf, process::Command};

const PACKAGES: &str =
    "busybox-static catatonit containerd containernetworking-plugins nftables runc";

/// The folder that stands for `/`.
pub fn unpacked() -> Result<PathBuf> {
    let (programs, _lock) = lock_folder()?;
    let root = programs.join("node");
    if !root.exists() {
        eprintln!("Downloading {PACKAGES} with apt");
        let work = tempfile::tempdir_in(&programs)?;
        let script = format!(
            r#"set -e
            mkdir -p lists/partial cache/archives/partial
            apt="apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User=root -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD/cache"
            apt="$apt -o Dir::Etc::Parts=$PWD/settings"
            mkdir settings
            # Hooks would tidy the machine's own cache.
            apt-config dump | grep ^Acquire > settings/acquire.conf || true
            $apt update
            $apt install --yes --download-only --reinstall --no-install-recommends {PACKAGES}
            for package in cache/archives/*.deb; do dpkg --extract "$package" root; done"#
        );
        run(Command::new("sh")
            .args(["-c", &script])
            .current_dir(&work)
            .stdout(std::io::stderr()))?;
        fs::rename(work.path().join("root"), &root)?;
    }
    Ok(root)
}
