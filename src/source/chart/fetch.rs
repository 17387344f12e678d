//! The archive of a remote chart: from the cache if it is pinned, and else by `helm pull`, with Helm's own logins.

use super::{
    cache,
    contents::Contents,
    helm,
    request::{ChartLocation, is_same_version},
};
use crate::{
    manifest::{Json, text::to_json},
    source::{
        location::{is_url, login_of, read_bytes, read_file},
        program::{Runner, blocking},
        scratch::Scratch,
    },
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::HashMap, ffi::OsString, fs, path::Path, time::Duration};

/// Of the one entry in the list of repositories that Helm is given.
const REPOSITORY: &str = "source";

enum Remote {
    /// An OCI reference, or an archive's URL.
    Address(String),
    /// A name in a repository with an index.
    Listed { repository: String, name: String },
}

#[derive(Deserialize)]
struct Index {
    entries: HashMap<String, Vec<IndexEntry>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct IndexEntry {
    version: String,
    digest: Option<String>,
}

/// The version that the location means now, and the digest of its archive.
pub async fn resolve(
    location: ChartLocation,
    timeout: Duration,
) -> Result<(String, String), String> {
    let runner = Runner::new(timeout);
    let resolving = blocking(move || {
        let archive = archive(&runner, &location)?;
        Ok((
            Contents::of_archive(&archive)?.version()?.version,
            cache::digest_of(&archive),
        ))
    });
    resolving.await.flatten()
}

pub fn archive(runner: &Runner, location: &ChartLocation) -> Result<Vec<u8>, String> {
    if let Some(cached) = location.digest.as_deref().and_then(cache::by_digest) {
        return Ok(cached);
    }
    let remote = Remote::of(runner, location)?;
    let pinned = remote.pinned_name(location);
    if let Some(cached) = pinned
        .as_deref()
        .filter(|_| location.digest.is_none())
        .and_then(cache::by_name)
    {
        return Ok(cached);
    }
    let (Remote::Address(address)
    | Remote::Listed {
        repository: address,
        ..
    }) = &remote;
    let archive =
        pull(runner, &remote, location).map_err(|why| why.replace(login_of(address), ""))?;
    let digest = cache::digest_of(&archive);
    if let Some(wanted) = location.digest.as_ref().filter(|wanted| **wanted != digest) {
        return Err(format!(
            "its archive has the digest sha256:{digest}, and not the pinned sha256:{wanted}"
        ));
    }
    Contents::of_archive(&archive)?.version()?;
    cache::store(pinned.as_deref(), &archive);
    Ok(archive)
}

impl Remote {
    fn of(runner: &Runner, location: &ChartLocation) -> Result<Self, String> {
        let reference = &location.reference;
        let (repository, name) = match &location.repository {
            Some(repository) => (repository.trim_end_matches('/'), reference.as_str()),
            None if reference.starts_with("oci://") || is_url(reference) => {
                return Ok(Self::Address(reference.clone()));
            }
            None => reference.split_once('/').unwrap_or(("", reference)),
        };
        if repository.starts_with("oci://") {
            return Ok(Self::Address(format!("{repository}/{name}")));
        }
        let mut repository = repository.to_owned();
        if !repository.contains("://") {
            let alias = repository
                .trim_start_matches('@')
                .trim_start_matches("alias:");
            let entry = known_repositories(runner)?
                .into_iter()
                .find(|entry| entry["name"] == alias);
            let entry = entry.ok_or(format!(
                "the path does not exist, and `helm repo list` has no {alias}"
            ))?;
            repository = entry["url"].text().trim_end_matches('/').into();
        }
        Ok(Self::Listed {
            repository,
            name: name.into(),
        })
    }

    /// A text that stands for the archive, if the request can mean only one.
    fn pinned_name(&self, location: &ChartLocation) -> Option<String> {
        let version = location.exact_version();
        match self {
            Self::Listed { repository, name } => Some(format!("{repository} {name} {}", version?)),
            Self::Address(url) if is_url(url) => None,
            Self::Address(reference) => {
                let tag = reference
                    .rsplit(':')
                    .next()
                    .filter(|tag| super::request::is_exact(tag));
                let is_pinned = version.or(tag).is_some() || reference.contains("@sha256:");
                is_pinned.then(|| {
                    format!(
                        "{reference} {}",
                        location.version.as_deref().unwrap_or_default()
                    )
                })
            }
        }
    }
}

/// The entries that `helm repo add` has made, with their logins.
fn known_repositories(runner: &Runner) -> Result<Vec<Value>, String> {
    let mut command = helm::command();
    command.args(["env", "HELM_REPOSITORY_CONFIG"]);
    let path = runner.run(command, &[])?.stdout;
    let text = read_file(Path::new(String::from_utf8_lossy(&path).trim())).unwrap_or_default();
    let file: Value = serde_yaml::from_str(&text).unwrap_or_default();
    Ok(file["repositories"].items().to_vec())
}

fn pull(runner: &Runner, remote: &Remote, location: &ChartLocation) -> Result<Vec<u8>, String> {
    let scratch = Scratch::new()?;
    let (pulled, indexes) = (
        scratch.path().join("pulled"),
        scratch.path().join("indexes"),
    );
    fs::create_dir(&pulled).map_err(|error| error.to_string())?;
    let mut flags: Vec<OsString> = Vec::new();
    let reference = match remote {
        Remote::Address(address) => address.clone(),
        // With a list of its own the index is fresh, and is there to check the archive, which Helm does not do.
        Remote::Listed { repository, name } => {
            let is_it = |entry: &Value| entry["url"].text().trim_end_matches('/') == repository;
            let mut entry = known_repositories(runner)?
                .into_iter()
                .find(is_it)
                .unwrap_or(json!({"url": repository}));
            entry.put(&["name"], REPOSITORY);
            let list = scratch.write(
                "repositories.yaml",
                to_json(&json!({"repositories": [entry]})),
            )?;
            flags = vec![
                "--repository-config".into(),
                list.into(),
                "--repository-cache".into(),
                indexes.clone().into(),
            ];
            update_index(runner, &flags, &indexes)?;
            format!("{REPOSITORY}/{name}")
        }
    };
    let mut command = helm::command();
    command
        .arg("pull")
        .args(flags)
        .arg("--destination")
        .arg(&pulled);
    command.args(
        location
            .version
            .iter()
            .map(|version| format!("--version={version}")),
    );
    command.args(location.uses_plain_http.then_some("--plain-http"));
    command.args(["--", &reference]);
    runner.run(command, &[]).map_err(explained)?;
    let file = fs::read_dir(&pulled).into_iter().flatten().flatten().next();
    let archive = read_bytes(&file.ok_or("helm pulled nothing")?.path())?;
    if let Remote::Listed { name, .. } = remote {
        check_against_index(&archive, name, location, &index_in(&indexes))?;
    }
    Ok(archive)
}

fn index_in(folder: &Path) -> std::path::PathBuf {
    folder.join(format!("{REPOSITORY}-index.yaml"))
}

fn update_index(runner: &Runner, flags: &[OsString], indexes: &Path) -> Result<(), String> {
    let mut command = helm::command();
    command.args(["repo", "update"]).args(flags);
    let why = match runner.run_and_quote(command) {
        Ok(_) if index_in(indexes).exists() => return Ok(()),
        // Helm 3 calls that a success.
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(why) => why,
    };
    let reason = why
        .lines()
        .find(|line| line.starts_with('\t'))
        .unwrap_or(&why);
    Err(format!(
        "cannot read the repository's index: {}",
        reason.trim()
    ))
}

fn explained(complaint: String) -> String {
    if complaint.contains("HTTP response to HTTPS client") {
        return format!("{complaint}; for a registry without TLS, pass --plain-http");
    }
    complaint.replace(
        &format!("{REPOSITORY} index. (try 'helm repo update')"),
        "the repository's index",
    )
}

fn check_against_index(
    archive: &[u8],
    name: &str,
    location: &ChartLocation,
    index: &Path,
) -> Result<(), String> {
    let index: Index = serde_yaml::from_str(&read_file(index)?)
        .map_err(|error| format!("the repository's index: {error}"))?;
    let found = Contents::of_archive(archive)?.version()?;
    let version = location.exact_version().unwrap_or(&found.version);
    let entries = index.entries.get(name).into_iter().flatten();
    let digests = entries
        .filter(|entry| is_same_version(&entry.version, version))
        .map(|entry| entry.digest.as_deref());
    let digest = cache::digest_of(archive);
    let mut digests =
        digests.map(|listed| listed.unwrap_or_default().trim_start_matches("sha256:"));
    // An index that was written by hand may have no digests.
    if digests.any(|listed| listed.is_empty() || listed == digest) {
        return Ok(());
    }
    Err(format!(
        "its archive has the digest sha256:{digest}, which the repository's index does not give for version {version}"
    ))
}
