//! What a stack, or the Helm release before it, says about the next render.

use super::staged::{Release, Staged};
use crate::{
    inventory::{History, InventoryClient, Record, Revision, RevisionResult, Stack, helm},
    manifest::{Object, ObjectId, RenderedChart},
    plan::Unfinished,
    source::{destination::Destination, generated::Inputs},
};
use anyhow::{Context, Result};
use serde_json::Value;
use std::{borrow::Cow, collections::HashSet};

#[derive(Default)]
pub struct Past {
    /// `None` if only the objects can tell.
    pub is_installed: Option<bool>,
    pub members: HashSet<ObjectId>,
    pub record_version: String,
    release_name: Option<String>,
    history: Option<History>,
    /// The oldest first.
    revisions: Vec<(Revision, Option<RenderedChart>)>,
    /// The number and the manifests of Helm's deployed revision.
    of_helm: Option<(u32, Vec<Value>)>,
}

impl Past {
    pub async fn read(destination: Destination<'_>) -> Result<Self> {
        let mut past = Self::default();
        let Some(((home, _), set)) = destination.clusters.zip(destination.stack) else {
            return Ok(past);
        };
        let cluster = &home.cluster;
        let client = InventoryClient::new(&Stack::ApplySet(set.clone()), cluster);
        let (record, mut history) = tokio::join!(client.read(), History::list(cluster, set));
        let mut record = record?;
        // What the other run writes is what this one has to keep.
        if destination.is_for_writing
            && record
                .as_ref()
                .is_some_and(|own| own.holder(cluster.now()).is_some())
        {
            record = client.read_when_free(destination.note).await?;
            history = History::list(cluster, set).await;
        }
        if let Some(record) = &record {
            past.add_record(record);
        }
        // A role may lack the right to read it.
        past.history = match history {
            Err(error) if error.is_forbidden() => None,
            history => Some(history.context("cannot read the stack's history")?),
        };
        if let Some(history) = &past.history {
            past.revisions = history.with_charts()?;
        }
        if let Some(text) = destination.helm_release {
            let (namespace, name) = text.split_once('/').unwrap_or((&set.namespace, text));
            let deployed = helm::last_deployed(cluster, namespace, name).await;
            past.of_helm =
                deployed.with_context(|| format!("cannot read Helm release {namespace}/{name}"))?;
            past.release_name = Some(name.into());
            if past.of_helm.is_some() {
                past.is_installed = Some(true);
            }
        }
        Ok(past)
    }

    fn add_record(&mut self, record: &Record) {
        self.is_installed = match record.stack_state.unfinished {
            Some(Unfinished::Install) => Some(false),
            Some(Unfinished::Upgrade) | None => Some(true),
            Some(Unfinished::Delete) => None,
        };
        self.members = record.member_list.ids().cloned().collect();
        self.record_version = record.body.resource_version().into();
        self.release_name.clone_from(&record.stack_state.release);
    }

    /// A stack remembers its release's name, since with another one every object would be replaced.
    pub fn release(&self, chart: &Staged, destination: Destination, is_upgrade: bool) -> Release {
        let name = (chart.release_name.as_ref())
            .or(self.release_name.as_ref())
            .or(destination.stack.map(|set| &set.name))
            .unwrap_or(&chart.version.name);
        let charts = self
            .revisions
            .iter()
            .filter_map(|(_, chart)| chart.as_ref());
        let earlier = charts
            .map(|chart| chart.release_revision)
            .chain(self.of_helm.as_ref().map(|own| own.0));
        let revision = match self.revisions.last() {
            Some((_, Some(last))) if self.inputs(chart) == Inputs::Same => last.release_revision,
            _ => earlier.max().unwrap_or(is_upgrade.into()).saturating_add(1),
        };
        Release {
            name: name.clone(),
            namespace: destination.namespace.into(),
            is_upgrade,
            revision,
        }
    }

    /// Trying again after a failure counts as a change, so that a Job that is named for its run gets a new name.
    pub fn inputs(&self, chart: &Staged) -> Inputs {
        match self.revisions.last() {
            Some((revision, Some(last)))
                if last.inputs == chart.inputs && revision.result != RevisionResult::Failed =>
            {
                Inputs::Same
            }
            Some((_, Some(_))) => Inputs::Changed,
            _ => Inputs::Unknown,
        }
    }

    /// Whether the last run may have written only some of its values.
    pub fn is_half_written(&self) -> bool {
        self.revisions
            .last()
            .is_some_and(|(revision, _)| !revision.is_good())
    }

    /// The manifests of the last revision, or else of Helm's.
    pub async fn manifests(&self, destination: Destination<'_>) -> Result<Vec<Value>> {
        let stored = self.history.as_ref().zip(self.revisions.last());
        let (Some((history, (last, _))), Some((home, remotes)), Some(set)) =
            (stored, destination.clusters, destination.stack)
        else {
            return Ok(self
                .of_helm
                .iter()
                .flat_map(|(_, manifests)| manifests.clone())
                .collect());
        };
        let mut contents = match history.read(last.number).await {
            Ok((_, contents)) => contents,
            // The objects themselves have the values too.
            Err(error) => {
                (destination.note)(&format!(
                    "generated values are kept only from live objects: {error:#}"
                ));
                return Ok(Vec::new());
            }
        };
        contents.restore_values(set, home, remotes).await;
        Ok(contents
            .manifests
            .into_iter()
            .map(Cow::into_owned)
            .collect())
    }
}
