//! Debian's packages, unpacked into the target folder. Nothing is installed on the machine.

use crate::{process::run, programs::lock_folder};
use anyhow::Result;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const NODE_PACKAGES: &str =
    "busybox-static catatonit containerd containernetworking-plugins nftables runc";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

pub fn is_this_machine() -> bool {
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    release.lines().any(|line| line == "ID=debian") && Path::new(KEYRING).exists()
}

/// The container runtime and its helpers, in a folder that stands for `/`.
pub fn node() -> Result<PathBuf> {
    let (programs, _lock) = lock_folder()?;
    let root = programs.join("node");
    if !root.exists() {
        let fetch = format!(
            "$apt update; $apt install --yes --download-only --reinstall --no-install-recommends {NODE_PACKAGES}"
        );
        unpack(NODE_PACKAGES, &fetch, &root)?;
    }
    Ok(root)
}

/// One package of another release than the machine's, from the machine's own mirror, and without its dependencies.
pub fn unpack_from(release: &str, package: &str, root: &Path) -> Result<()> {
    let fetch = format!(
        r#". /etc/os-release
        mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $VERSION_CODENAME" | head -n 1)
        echo "deb [signed-by={KEYRING}] $mirror {release} main" > sources.list
        apt="$apt -o Dir::Etc::SourceList=$PWD/sources.list -o Dir::Etc::SourceParts=$PWD/settings/none"
        mkdir settings/none
        $apt update
        (cd cache/archives && $apt download {package})"#
    );
    unpack(package, &fetch, root)
}

/// `fetch` puts the packages into apt's cache, with the command in `$apt`.
fn unpack(packages: &str, fetch: &str, root: &Path) -> Result<()> {
    eprintln!("Downloading {packages} with apt");
    let work = tempfile::tempdir_in(root.with_file_name(""))?;
    let script = format!(
        r#"set -e
        mkdir -p lists/partial cache/archives/partial
        apt="apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User=root -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD/cache"
        apt="$apt -o Dir::Etc::Parts=$PWD/settings"
        mkdir settings
        # Hooks would tidy the machine's own cache.
        apt-config dump | grep ^Acquire > settings/acquire.conf || true
        {fetch}
        for package in cache/archives/*.deb; do dpkg --extract "$package" root; done"#
    );
    run(Command::new("sh")
        .args(["-c", &script])
        .current_dir(&work)
        .stdout(std::io::stderr()))?;
    Ok(fs::rename(work.path().join("root"), root)?)
}
