//! A chart's files, from a folder or an archive.

use crate::{
    manifest::{ChartVersion, read::text_of},
    source::location::read_bytes,
};
use flate2::read::GzDecoder;
use ignore::gitignore::GitignoreBuilder;
use serde::{Deserialize, de::DeserializeOwned};
use std::{
    collections::BTreeMap,
    io::Read,
    path::{Component, Path},
};

/// Helm's own limit.
const MOST_BYTES: usize = 100 << 20;
const MOST_FILES: usize = 50_000;

#[derive(Default)]
pub struct Contents {
    /// By their path in the chart, with slashes.
    pub files: BTreeMap<String, Vec<u8>>,
    bytes: usize,
}

/// Of `Chart.yaml` and `Chart.lock`, or the two files of older charts.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Metadata {
    name: String,
    version: String,
    pub dependencies: Option<Vec<Dependency>>,
}

#[derive(Deserialize)]
pub struct Dependency {
    pub name: String,
    pub version: Option<String>,
    pub repository: Option<String>,
}

impl Contents {
    pub fn of_folder(folder: &Path) -> Result<Self, String> {
        if !folder.join("Chart.yaml").is_file() {
            return Err("the folder has no Chart.yaml".into());
        }
        // Helm reads the rules again. Its negations are unlike Git's, so rules with those are left to it.
        let rules = text_of(
            read_bytes(&folder.join(".helmignore"))
                .unwrap_or_default()
                .as_slice(),
        )?;
        let mut ignored = GitignoreBuilder::new(folder);
        if !rules.lines().any(|line| line.trim().starts_with('!')) {
            for line in rules.lines() {
                let _ = ignored.add_line(None, line.trim());
            }
        }
        let ignored = ignored.build().map_err(|error| error.to_string())?;
        let is_wanted = |entry: &walkdir::DirEntry| {
            let is_ignored = ignored
                .matched(entry.path(), entry.file_type().is_dir())
                .is_ignore();
            entry.depth() == 0
                || entry.file_name() == ".helmignore"
                || !(is_ignored || entry.file_name() == ".git")
        };
        let mut contents = Self::default();
        for entry in walkdir::WalkDir::new(folder)
            .follow_links(true)
            .into_iter()
            .filter_entry(is_wanted)
        {
            let entry = entry.map_err(|error| error.to_string())?;
            if entry.file_type().is_file() {
                let path = entry.path();
                let bytes = read_bytes(path).map_err(|why| format!("{}: {why}", path.display()))?;
                contents.add(path.strip_prefix(folder).unwrap_or(path), bytes)?;
            }
        }
        Ok(contents)
    }

    pub fn of_archive(archive: &[u8]) -> Result<Self, String> {
        let damaged = |error: std::io::Error| format!("it is no chart archive: {error}");
        let mut contents = Self::default();
        let mut archive = tar::Archive::new(GzDecoder::new(archive).take(2 * MOST_BYTES as u64));
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let path = entry.path().map_err(damaged)?.into_owned();
            let mut inner = path.components().filter(|part| *part != Component::CurDir);
            inner.next();
            let inner = std::path::PathBuf::from_iter(inner);
            // What the archive holds has passed the rules already.
            if entry.header().entry_type().is_file() && inner != Path::new(".helmignore") {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes).map_err(damaged)?;
                contents.add(&inner, bytes)?;
            }
        }
        Ok(contents)
    }

    pub fn add(&mut self, path: &Path, bytes: Vec<u8>) -> Result<(), String> {
        let mut parts = Vec::new();
        for part in path.components() {
            let Component::Normal(name) = part else {
                return Err(format!("its file {} lies outside it", path.display()));
            };
            parts.push(name.to_string_lossy());
        }
        self.bytes += bytes.len();
        if self.bytes > MOST_BYTES || self.files.len() >= MOST_FILES {
            return Err(format!(
                "it is larger than the limit of {} MiB or {MOST_FILES} files",
                MOST_BYTES >> 20
            ));
        }
        if !parts.is_empty() {
            self.files.insert(parts.join("/"), bytes);
        }
        Ok(())
    }

    /// One of its YAML files, which need not exist.
    pub fn parse<T: DeserializeOwned + Default>(&self, path: &str) -> Result<T, String> {
        let text = text_of(self.files.get(path).map_or(&[][..], Vec::as_slice));
        let parsed = text.and_then(|text| {
            serde_yaml::from_str::<Option<T>>(&text).map_err(|error| error.to_string())
        });
        parsed
            .map(Option::unwrap_or_default)
            .map_err(|why| format!("{path}: {why}"))
    }

    pub fn version(&self) -> Result<ChartVersion, String> {
        let Metadata { name, version, .. } = self.parse("Chart.yaml")?;
        if name.is_empty() {
            return Err("it has no Chart.yaml with a name".into());
        }
        Ok(ChartVersion { name, version })
    }

    /// The files in its `crds/`, and in those of all its subcharts, enabled or not.
    pub fn crd_files(&self) -> Vec<Vec<u8>> {
        let (mut files, mut subcharts) = (Vec::new(), self.subcharts());
        let mut gather = |chart: &Contents| {
            let own = chart
                .files
                .iter()
                .filter(|(path, _)| path.starts_with("crds/"));
            files.extend(own.map(|(_, bytes)| bytes.clone()));
        };
        gather(self);
        // An archive can hold itself.
        for _ in 0..1000 {
            let Some(subchart) = subcharts.pop() else {
                break;
            };
            gather(&subchart);
            subcharts.extend(subchart.subcharts());
        }
        files
    }

    /// Those directly in `charts/`. Helm reports one that is damaged.
    pub fn subcharts(&self) -> Vec<Self> {
        let mut found: BTreeMap<&str, Self> = BTreeMap::new();
        for (path, bytes) in &self.files {
            let Some(inner) = path.strip_prefix("charts/") else {
                continue;
            };
            if let Some((folder, rest)) = inner.split_once('/') {
                found
                    .entry(folder)
                    .or_default()
                    .files
                    .insert(rest.into(), bytes.clone());
            } else if let Some(Ok(unpacked)) =
                inner.ends_with(".tgz").then(|| Self::of_archive(bytes))
            {
                found.insert(inner, unpacked);
            }
        }
        found.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use flate2::{Compression, write::GzEncoder};

    fn archive(path: &str, size: usize) -> Vec<u8> {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_size(size as u64);
        header.set_cksum();
        let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        builder.append(&header, vec![0; size].as_slice()).unwrap();
        builder.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn an_archive_cannot_reach_outside_its_folder() {
        let files = Contents::of_archive(&archive("./shop/templates/a.yaml", 1))
            .unwrap()
            .files;
        assert_eq!(Vec::from_iter(files.keys()), ["templates/a.yaml"]);
        let error = Contents::of_archive(&archive("shop/../../a", 1))
            .err()
            .unwrap();
        assert_eq!(error, "its file ../../a lies outside it");
        assert!(
            Contents::of_archive(b"<html>")
                .err()
                .unwrap()
                .contains("no chart archive")
        );
    }
}
