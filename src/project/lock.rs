//! `kstack.lock`: each environment's cluster, and the version and digest of each of its remote charts.

use super::file::{Document, Project};
use crate::{
    manifest::{ValidationErrors, yaml},
    source::read_text,
};
use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use std::{cell::RefCell, collections::BTreeMap, fs, path::PathBuf};

const FORMAT: u64 = 1;
const HEADING: &str = "# Written by kubectl kstack. Commit it; `kubectl kstack lock` updates it.\n";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Content {
    #[serde(rename = "format")]
    _format: u64,
    #[serde(default)]
    environments: BTreeMap<String, Pins>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pins {
    /// The UID of its `kube-system`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// By stack.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub charts: BTreeMap<String, ChartPin>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChartPin {
    /// With its repository. The pin holds for as long as the project file has this and `wanted`.
    pub chart: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wanted: Option<String>,
    pub version: String,
    /// Of the archive, as `sha256:HEX`.
    pub digest: String,
}

pub struct Lock {
    pub path: PathBuf,
    stored: RefCell<BTreeMap<String, Pins>>,
}

impl Lock {
    /// It need not exist.
    pub fn open(project: &Project) -> Result<Self> {
        let lock = Self {
            path: project.path.with_extension("lock"),
            stored: RefCell::default(),
        };
        lock.stored.replace(lock.read()?);
        Ok(lock)
    }

    fn read(&self) -> Result<BTreeMap<String, Pins>> {
        if !self.path.exists() {
            return Ok(BTreeMap::new());
        }
        let name = self.path.to_string_lossy();
        let text = read_text(&name).map_err(|why| anyhow!("{name}: {why}"))?;
        let document = Document::parse(&name, &text)?;
        if let Some(format) = document.content["format"]
            .as_u64()
            .filter(|format| *format != FORMAT)
        {
            bail!("{name} has format {format}, which this kstack cannot read; upgrade kstack");
        }
        let mut faults = Vec::new();
        let content: Option<Content> = document.typed(&[], document.content.clone(), &mut faults);
        ValidationErrors::check(faults)?;
        Ok(content
            .map(|content| content.environments)
            .unwrap_or_default())
    }

    pub fn of(&self, environment: &str) -> Pins {
        self.stored
            .borrow()
            .get(environment)
            .cloned()
            .unwrap_or_default()
    }

    /// Says whether that has changed the file. What another run has written of other environments stays.
    pub fn store(&self, environment: &str, pins: &Pins) -> Result<bool> {
        if self.of(environment) == *pins {
            return Ok(false);
        }
        let mut environments = self.read()?;
        environments.insert(environment.into(), pins.clone());
        let body = yaml::write(&serde_json::json!({"environments": environments}))?;
        // Beside it, so that a run that is killed leaves the old file or the new.
        let staged = self
            .path
            .with_extension(format!("lock.{}", std::process::id()));
        fs::write(&staged, format!("{HEADING}format: {FORMAT}\n{body}"))
            .and_then(|()| fs::rename(&staged, &self.path))
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        self.stored.replace(environments);
        Ok(true)
    }
}
