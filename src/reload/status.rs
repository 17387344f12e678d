//! The state of a workload, and what follows from it.

use super::{
    baseline::Baseline,
    rules::Rule,
    source::SourceName,
    staleness::{Staleness, State},
};
use crate::manifest::ObjectId;
use jiff::Timestamp;
use std::collections::BTreeMap;

pub struct SourceStatus {
    pub source: SourceName,
    pub staleness: Staleness,
    pub rule: Rule,
    pub stale_pods: usize,
    /// The staleness of the pods that have old data and that no rollout is replacing: what a restart would mend.
    pub due: Option<Staleness>,
    /// Whether the state is unknown for lack of permission.
    pub is_forbidden: bool,
    /// For a marker. `None` if the source is ignored or was not read.
    pub hash: Option<String>,
}

pub struct WorkloadStatus {
    pub id: ObjectId,
    pub template_digest: String,
    pub pods: usize,
    /// Whether any pod of the present template has started. If none has, the pods cannot say what is due.
    pub has_present_pods: bool,
    /// Whether a rollout is under way that has started no pod yet, and so will bring the present data.
    pub awaits_new_pods: bool,
    /// Whether its pods are in Karmada's member clusters, and so were not looked at.
    pub has_pods_elsewhere: bool,
    pub stale_pods: usize,
    pub last_reload: Option<Timestamp>,
    pub sources: Vec<SourceStatus>,
    /// Why new pods would not start.
    pub obstacle: Option<String>,
    /// With this look in it.
    pub baseline: Baseline,
    /// Whether the baseline that the assessment began with lacked something.
    pub is_baseline_changed: bool,
}

impl WorkloadStatus {
    pub fn worst(&self) -> Option<Staleness> {
        Staleness::worst(self.sources.iter().map(|source| source.staleness.clone()))
    }

    pub fn state(&self) -> State {
        self.worst()
            .map_or(State::Current, |staleness| staleness.state)
    }

    pub fn is_only_likely(&self) -> bool {
        self.worst()
            .is_some_and(|staleness| !staleness.is_certain())
    }

    /// Leaves out the other sources.
    pub fn narrow(&mut self, is_wanted: impl Fn(&SourceName) -> bool) {
        self.sources.retain(|source| is_wanted(&source.source));
        self.stale_pods = self
            .stale_pods
            .min(self.sources.iter().map(|source| source.stale_pods).sum());
    }

    /// Whether Reloader on its default flags would do it. It leaves Rollouts alone unless it is told otherwise.
    pub fn is_reloaded_by_default(&self, source: &SourceStatus) -> bool {
        source.rule.reloads() && self.id.kind != "Rollout"
    }

    pub fn request(&self, causes: Vec<SourceName>) -> RestartRequest {
        let hashes = self
            .sources
            .iter()
            .filter_map(|own| Some((own.source.clone(), own.hash.clone()?)));
        RestartRequest {
            id: self.id.clone(),
            causes,
            template_digest: Some(self.template_digest.clone()),
            hashes: hashes.collect(),
            baseline: self.baseline.clone(),
            obstacle: self.obstacle.clone(),
            aim: Aim::Restart,
            change_id: String::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Restart,
    /// A rollout is already replacing the stale pods, and only needs to be waited for.
    Follow,
}

/// A restart that has been decided, with all that it writes.
#[derive(Clone, Debug)]
pub struct RestartRequest {
    pub id: ObjectId,
    pub causes: Vec<SourceName>,
    /// The template that it was decided on. A newer one brings new pods, and makes the restart needless. With `None`
    /// it happens in any case.
    pub template_digest: Option<String>,
    pub hashes: BTreeMap<SourceName, String>,
    pub baseline: Baseline,
    pub obstacle: Option<String>,
    pub aim: Aim,
    /// The same for all watchers that act on the same change. Empty if nobody else can be acting on it.
    pub change_id: String,
}
