//! Reading an input in two steps: all that needs no cluster, and then the rest.

use super::{
    chart::{self, Chart, Staged},
    destination::Destination,
    files, kustomize,
    location::{FileOrInline, display_name},
    patch::Patches,
    program::{Runner, blocking},
};
use crate::manifest::{
    Object, ValidationError,
    read::{Input, Reader},
    sensitive,
};
use std::collections::HashSet;
use std::{sync::Arc, time::Duration};

#[derive(Clone, Debug, Default)]
pub struct Source {
    /// Files, folders, globs, URLs, and `-` for stdin.
    pub files: Vec<String>,
    pub is_recursive: bool,
    /// A kustomization's folder or URL.
    pub kustomization: Option<String>,
    pub chart: Option<Chart>,
    /// For all of these.
    pub patches: Vec<FileOrInline>,
}

/// What is wrong with it is among the faults of its input.
pub struct Prepared {
    pub input: Input,
    chart: Option<Staged>,
    patches: Patches,
    timeout: Duration,
}

impl Source {
    /// For a report.
    pub fn name(&self) -> String {
        let chart = self.chart.iter().map(|chart| &chart.location.reference);
        let all = self.files.iter().chain(&self.kustomization).chain(chart);
        Vec::from_iter(all.map(|location| display_name(location))).join(", ")
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.kustomization.is_none() && self.chart.is_none()
    }

    pub fn reads_stdin(&self) -> bool {
        self.readers_of_stdin() > 0
    }

    fn readers_of_stdin(&self) -> usize {
        let of_chart = self.chart.iter().flat_map(Chart::value_files);
        let own = self
            .files
            .iter()
            .map(String::as_str)
            .chain(self.patches.iter().filter_map(FileOrInline::file));
        own.chain(of_chart)
            .filter(|location| *location == "-")
            .count()
    }

    /// `timeout` is for the programs that it runs, in this step and again in the next.
    pub async fn prepare(&self, timeout: Duration) -> anyhow::Result<Prepared> {
        let source = self.clone();
        blocking(move || source.read(timeout))
            .await
            .map_err(anyhow::Error::msg)
    }

    fn read(&self, timeout: Duration) -> Prepared {
        let runner = &Runner::new(timeout);
        let (mut reader, mut remarks) = (Reader::default(), Vec::new());
        let (mut patches, mut chart) = (Patches::default(), None);
        if self.readers_of_stdin() > 1 {
            reader.add("stdin", Err("it can be read only once".into()));
        } else {
            files::read(runner, &self.files, self.is_recursive, &mut reader);
            if let Some(folder) = &self.kustomization {
                let name = format!("kustomize {} (output)", display_name(folder));
                reader.add(&name, kustomize::build(runner, folder, &mut remarks));
            }
            for patch in &self.patches {
                if let Err(why) = patches.add(runner, patch) {
                    reader.add(&patch.name(), Err(why));
                }
            }
            if let Some(wanted) = &self.chart {
                chart = Staged::new(runner, wanted, &patches)
                    .map_err(|why| reader.add(&wanted.name(), Err(why)))
                    .ok();
            }
        }
        let mut input = reader.finish();
        input.remarks = remarks;
        input.provenance.source = self.name();
        Prepared {
            input,
            chart,
            patches,
            timeout,
        }
    }
}

impl Prepared {
    /// Renders the chart, and patches everything.
    pub async fn finish(self, destination: Destination<'_>) -> anyhow::Result<Input> {
        let Self {
            mut input,
            chart,
            patches,
            timeout,
        } = self;
        let (patches, runner) = (Arc::new(patches), Runner::new(timeout));
        let mut manifests = std::mem::take(&mut input.manifests);
        let (own, namespace) = (patches.clone(), destination.namespace.to_owned());
        let patching =
            blocking(move || (own.apply(&runner, &mut manifests, &namespace), manifests));
        let (patched, manifests) = patching.await.map_err(anyhow::Error::msg)?;
        input.manifests = manifests;
        input.errors.extend(patched.err().map(ValidationError::new));
        if let Some(chart) = chart {
            let name = chart.name.clone();
            match Box::pin(chart::render(chart, patches.clone(), destination, timeout)).await {
                Ok(rendered) => input.append(rendered),
                Err(why) => input
                    .errors
                    .push(ValidationError::new(format!("{name}: {why:#}"))),
            }
        }
        if input.errors.is_empty() {
            input
                .errors
                .extend(patches.unmatched().map(ValidationError::new));
        }
        for manifest in input
            .manifests
            .iter()
            .filter(|manifest| !manifest.body.id().is_secret())
        {
            sensitive::gather_decrypted(&manifest.body, &mut input.provenance.decrypted);
        }
        let mut said = HashSet::new();
        for remark in input.remarks.iter().filter(|remark| said.insert(*remark)) {
            (destination.note)(remark);
        }
        Ok(input)
    }
}
