//! What the watcher is asked to do, and so which kinds of object it must follow.

use crate::readiness::Settle;
use crate::{
    cluster::{DryRun, Resource, Webhook},
    manifest::pod::SourceKind,
    reload::{mount, staleness::Change, workload},
};
use std::{sync::Arc, time::Duration};

/// Which of the workloads that went stale out of the watcher's sight are restarted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CatchUp {
    /// Those that a baseline or a marker shows to be stale
    #[default]
    Certain,
    /// Also those that only a time speaks against
    Likely,
    /// None
    Off,
}

#[derive(Default)]
pub struct WatchSettings {
    /// One empty name for all.
    pub namespaces: Vec<String>,
    pub ignored_namespaces: Vec<String>,
    pub namespace_selector: String,
    pub source_selector: String,
    /// Lower-case plurals of sources and workloads.
    pub ignored_kinds: Vec<String>,
    pub includes_jobs: bool,
    pub auto_reload_all: bool,
    pub on_create: bool,
    pub on_delete: bool,
    pub catch_up: CatchUp,
    pub quiet: Duration,
    pub tolerance: Duration,
    pub max_parallel: usize,
    /// Zero waits for ever.
    pub rollout_timeout: Duration,
    pub settle: Settle,
    pub dry_run: DryRun,
    /// Is told of each change, and then nothing is restarted.
    pub webhook: Option<Webhook>,
}

impl WatchSettings {
    pub fn is_dry_run(&self) -> bool {
        self.dry_run != DryRun::None
    }

    /// If only for the server to check them.
    pub fn sends_writes(&self) -> bool {
        self.dry_run != DryRun::Client
    }

    pub fn reacts_to(&self, change: Change) -> bool {
        match change {
            Change::Edited | Change::Replaced => true,
            Change::Created => self.on_create,
            Change::Deleted => self.on_delete,
        }
    }

    pub fn kinds(&self) -> Vec<Kind> {
        let is_wanted = |kind: &Kind| !self.ignored_kinds.contains(&kind.resource().plural);
        let mut kinds = Vec::from(SourceKind::ALL.map(Kind::Source));
        kinds.retain(is_wanted);
        if kinds.contains(&Kind::Source(SourceKind::SecretProviderClass)) {
            kinds.push(Kind::Mount);
        }
        if self.webhook.is_none() {
            let workloads = workload::KINDS
                .into_iter()
                .filter(|(group, ..)| self.includes_jobs || *group != "batch");
            kinds.extend(
                workloads
                    .map(|(group, kind, _)| Kind::Workload { group, kind })
                    .filter(is_wanted),
            );
            kinds.extend([Kind::Pod, Kind::ReplicaSet]);
        }
        if !self.namespace_selector.is_empty() {
            kinds.push(Kind::Namespace);
        }
        kinds
    }

    /// Where a kind is followed.
    pub fn scopes(&self, kind: Kind) -> Vec<String> {
        match kind {
            Kind::Namespace => vec![String::new()],
            _ => self.namespaces.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Source(SourceKind),
    Mount,
    Workload {
        group: &'static str,
        kind: &'static str,
    },
    Pod,
    ReplicaSet,
    Namespace,
}

impl Kind {
    pub fn resource(self) -> Arc<Resource> {
        match self {
            Self::Source(source) => resource(source.group(), source.kind()),
            Self::Mount => resource(SourceKind::SecretProviderClass.group(), mount::KIND),
            Self::Workload { group, kind } => resource(group, kind),
            Self::Pod => resource("", "Pod"),
            Self::ReplicaSet => resource("apps", "ReplicaSet"),
            Self::Namespace => resource("", "Namespace"),
        }
    }

    /// Whether a CRD defines it, which may come and go.
    pub fn is_custom(self) -> bool {
        self.resource().group.contains('.')
    }

    /// Whether there is no point in starting without the right to watch it.
    pub fn is_essential(self) -> bool {
        matches!(
            self,
            Self::Source(SourceKind::ConfigMap | SourceKind::Secret) | Self::Namespace
        )
    }
}

/// The versions are fixed, so that the watcher needs no discovery, which one broken APIService can spoil.
pub fn resource(group: &str, kind: &str) -> Arc<Resource> {
    let mut resource = Resource::builtin(group, kind);
    if kind == "Rollout" {
        Arc::make_mut(&mut resource).version = "v1alpha1".into();
    }
    resource
}
