//! Loading a chart with the dependencies that its `charts/` lacks. The user's folder is left as it is.

use super::{
    contents::{Contents, Dependency, Metadata},
    fetch,
    request::{ChartLocation, is_exact, is_same_version},
};
use crate::source::{location::read_bytes, program::Runner};
use std::path::Path;

const MOST_LEVELS: usize = 10;

pub fn load(runner: &Runner, location: &ChartLocation) -> Result<Contents, String> {
    if !location.is_local() {
        return Contents::of_archive(&fetch::archive(runner, location)?);
    }
    let path = Path::new(&location.reference);
    let contents = match path {
        _ if path.is_dir() => of_folder(runner, path, location, 0)?,
        _ if path.exists() => Contents::of_archive(&read_bytes(path)?)?,
        _ => {
            return Err("the path does not exist; a chart in a repository needs --repo URL".into());
        }
    };
    let version = contents.version()?.version;
    match location.exact_version() {
        Some(wanted) if !is_same_version(wanted, &version) => {
            Err(format!("it has version {version}, and not {wanted}"))
        }
        _ => Ok(contents),
    }
}

fn of_folder(
    runner: &Runner,
    folder: &Path,
    root: &ChartLocation,
    level: usize,
) -> Result<Contents, String> {
    if level > MOST_LEVELS {
        return Err("its dependencies go round in a circle".into());
    }
    let mut contents = Contents::of_folder(folder)?;
    let wanted = listed_in(&contents, ["Chart.yaml", "requirements.yaml"])?;
    if wanted.is_empty() {
        return Ok(contents);
    }
    let locked = listed_in(&contents, ["Chart.lock", "requirements.lock"])?;
    let present = Vec::from_iter(
        contents
            .subcharts()
            .iter()
            .filter_map(|own| own.version().ok()),
    );
    let mut added = Vec::new();
    for (position, dependency) in wanted.iter().enumerate() {
        let Dependency {
            name, repository, ..
        } = dependency;
        let repository = repository.as_deref().unwrap_or_default();
        let version = version_of(
            dependency,
            locked.get(position).filter(|own| own.name == *name),
        );
        // Two aliases may share one chart.
        if repository.is_empty()
            || present.iter().any(|own| own.name == *name)
            || added.contains(&(name, version.clone()))
        {
            continue;
        }
        added.push((name, version.clone()));
        let loaded = match repository.strip_prefix("file://") {
            Some(path) => of_folder(runner, &folder.join(path), root, level + 1),
            None => load(
                runner,
                &ChartLocation {
                    reference: name.clone(),
                    repository: Some(repository.into()),
                    version,
                    digest: None,
                    uses_plain_http: root.uses_plain_http,
                },
            ),
        };
        let subchart = loaded.map_err(|why| format!("its dependency {name}: {why}"))?;
        for (path, bytes) in subchart.files {
            contents.add(
                Path::new(&format!("charts/dependency-{position}/{path}")),
                bytes,
            )?;
        }
    }
    Ok(contents)
}

fn listed_in(contents: &Contents, files: [&str; 2]) -> Result<Vec<Dependency>, String> {
    let mut all = Vec::new();
    for file in files {
        all.extend(
            contents
                .parse::<Metadata>(file)?
                .dependencies
                .unwrap_or_default(),
        );
    }
    Ok(all)
}

/// The lock only settles a range, since it may be older than the chart.
fn version_of(dependency: &Dependency, locked: Option<&Dependency>) -> Option<String> {
    let wanted = dependency.version.clone();
    match locked {
        Some(locked) if !wanted.as_deref().is_some_and(is_exact) => locked.version.clone(),
        _ => wanted,
    }
}
