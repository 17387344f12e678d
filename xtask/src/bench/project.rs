//! Charts and projects, beside Helm.

use super::{Bench, RowId, Sample, Site, apply::documents};
use anyhow::{Context, Result};
use std::{env, fs, path::PathBuf};
use xtask::programs::HELM;

const APPLY: &str = "apply -e bench --prune --wait=false";

/// Each stack has 100 objects in a namespace of its own. Every folder is a chart, and kstack reads half of them as files.
fn write_project(site: &Site, stacks: usize) -> Result<()> {
    let mut project = String::from("project: bench\nenvironments: {bench: {}}\nstacks:\n");
    let mut helmfile = String::from("releases:\n");
    for (at, own) in documents(stacks).chunks(101).enumerate() {
        let name = format!("team-{at}");
        let text: String = own[1..].iter().map(|(_, text)| text.as_str()).collect();
        site.write_chart(&name, &name, &text)?;
        let source = match at % 2 {
            0 => format!("chart: ./{name}"),
            _ => format!("files: {name}/templates"),
        };
        project += &format!("  {name}: {{{source}, namespace: {name}}}\n");
        helmfile += &format!("  - {{name: {name}, namespace: {name}, chart: ./{name}}}\n");
    }
    fs::write(site.sandbox.dir().join("helmfile.yaml"), helmfile)?;
    Ok(fs::write(site.sandbox.dir().join("kstack.yaml"), project)?)
}

fn helm_loop(site: &Site, stacks: usize) -> Result<Sample> {
    let mut sum = Sample::default();
    for at in 0..stacks {
        let args =
            format!("upgrade --install team-{at} ./team-{at} -n team-{at} --create-namespace");
        let one = site.measure(&HELM.path()?, &args)?;
        sum.seconds += one.seconds;
        sum.requests += one.requests;
        sum.writes += one.writes;
        sum.peak_mb = sum.peak_mb.max(one.peak_mb);
    }
    Ok(sum)
}

fn helmfile() -> Option<PathBuf> {
    let folders = env::var_os("PATH")?;
    let mut candidates = env::split_paths(&folders).map(|folder| folder.join("helmfile"));
    candidates.find(|path| path.exists())
}

impl Bench {
    /// The rows of an unchanged apply and of its processor time, with that of the renderers.
    fn project_of(&self, stacks: usize) -> Result<[RowId; 2]> {
        let site = Site::start(20)?;
        write_project(&site, stacks)?;
        let title = format!("kstack, {stacks} stacks");
        self.report(1, [&format!("{title}, first")], || {
            Ok([site.measure(&self.kstack, APPLY)?])
        })?;
        self.report(
            self.runs,
            [&format!("{title}, unchanged"), "Its processor time"],
            || {
                let sample = site.measure(&self.kstack, APPLY)?;
                Ok([sample, Sample::of_seconds(sample.processor_seconds)])
            },
        )
    }

    pub(super) fn project(&self) -> Result<()> {
        let ([_, few], [own, many]) = (self.project_of(3)?, self.project_of(30)?);
        self.compare(many, few, "that of 3");
        if !self.has_peers {
            return Ok(());
        }
        let site = Site::start(20)?;
        write_project(&site, 30)?;
        let titles = ["A loop of Helm, first", "A loop of Helm, unchanged"];
        let [_, helm] = self.report(1, titles, || {
            Ok([helm_loop(&site, 30)?, helm_loop(&site, 30)?])
        })?;
        self.compare(helm, own, "kstack");
        let Some(helmfile) = helmfile() else {
            println!("helmfile is not measured, since it is not on the PATH.");
            return Ok(());
        };
        let [other] = self.report(1, ["`helmfile sync`, unchanged"], || {
            Ok([site.measure(&helmfile, "sync")?])
        })?;
        self.compare(other, own, "kstack");
        Ok(())
    }

    pub(super) fn chart(&self) -> Result<()> {
        let chart = env::var("KSTACK_BENCH_CHART")
            .context("set KSTACK_BENCH_CHART to a chart's absolute path, and any --set after it")?;
        let (own, other) = (Site::start(20)?, Site::start(20)?);
        let in_turns = || {
            Ok([
                own.measure(
                    &self.kstack,
                    &format!("apply --chart {chart} --stack bench --prune --wait=false"),
                )?,
                other.measure(&HELM.path()?, &format!("upgrade --install bench {chart}"))?,
            ])
        };
        let [own, other] = self.report(1, ["kstack, first", "Helm, first"], in_turns)?;
        self.compare(other, own, "kstack");
        let [own, other] = self.report(
            self.runs,
            ["kstack, unchanged", "Helm, unchanged"],
            in_turns,
        )?;
        self.compare(other, own, "kstack");
        Ok(())
    }
}
