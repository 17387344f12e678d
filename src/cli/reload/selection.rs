//! Which workloads `status` and `trigger` are about.

use super::flags::{SourceFlags, ToleranceFlag};
use crate::{
    cli::session::AllNamespacesFlag,
    cluster::{Catalog, Cluster},
    manifest::ObjectId,
    reload::{Assessor, ClusterSnapshot, ReloadTarget, SnapshotReader, SourceName, Workload},
};
use anyhow::{Result, bail};
use std::borrow::Cow;

#[derive(clap::Args)]
pub struct Selection {
    /// A workload, or a source whose consumers are meant
    #[arg(value_name = "TYPE/NAME")]
    pub targets: Vec<ReloadTarget>,
    #[command(flatten)]
    pub namespaces: AllNamespacesFlag,
    /// Only workloads with these labels
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    pub selector: String,
    #[command(flatten)]
    tolerance: ToleranceFlag,
    #[command(flatten)]
    pub sources: SourceFlags,
}

impl Selection {
    pub async fn read(&self, cluster: &Cluster, catalog: &Catalog) -> Result<ClusterSnapshot> {
        let namespace = self.namespaces.scope(cluster);
        let reader = SnapshotReader::new(cluster, catalog, self.sources.keys(), namespace);
        let cluster_snapshot = reader
            .cluster_snapshot(&self.selector, &self.sources.left_out())
            .await?;
        match self
            .targets
            .iter()
            .find(|target| !target.exists_in(&cluster_snapshot))
        {
            Some(target) if namespace.is_empty() => bail!("{target} was not found"),
            Some(target) => bail!("{target} was not found in namespace {namespace}"),
            None => Ok(cluster_snapshot),
        }
    }

    /// Whether workloads that are meant could not be listed. A kind that only runs to an end is not missed.
    pub fn may_miss_workloads(&self, cluster_snapshot: &ClusterSnapshot) -> bool {
        let is_named = |target: &ReloadTarget| matches!(target, ReloadTarget::Workload(_));
        let are_all_named = !self.targets.is_empty() && self.targets.iter().all(is_named);
        let lasting = ["DaemonSet", "Deployment", "Rollout", "StatefulSet"];
        !are_all_named
            && lasting
                .iter()
                .any(|kind| cluster_snapshot.unreadable.contains(*kind))
    }

    /// Each workload, bare pod and other owner of pods, with the assessor of its namespace.
    pub fn subjects<'a>(
        &self,
        cluster: &Cluster,
        cluster_snapshot: &'a ClusterSnapshot,
    ) -> Vec<(Cow<'a, Workload>, Assessor<'a>)> {
        let mut subjects = Vec::new();
        for snapshot in cluster_snapshot.snapshots.values() {
            let assessor = Assessor {
                snapshot,
                read_coverage: cluster_snapshot.read_coverage,
                tolerance: self.tolerance.clock_tolerance,
                now: cluster.now(),
                auto_reload_all: false,
            };
            let workloads = snapshot
                .workloads()
                .filter(|workload| !snapshot.is_represented(workload) || self.names(&workload.id));
            subjects.extend(workloads.map(|workload| (Cow::Borrowed(workload), assessor)));
            subjects.extend(
                snapshot
                    .unmanaged()
                    .into_iter()
                    .map(|id| (Cow::Owned(Workload::unmanaged(id)), assessor)),
            );
        }
        subjects.sort_by(|(a, _), (b, _)| {
            (&a.id.namespace, &a.id.name).cmp(&(&b.id.namespace, &b.id.name))
        });
        subjects
    }

    fn names(&self, workload: &ObjectId) -> bool {
        self.targets.iter().any(|target| target.is(workload))
    }

    /// Whether the workload is meant as a whole, rather than as the consumer of a source.
    pub fn has_whole(&self, workload: &ObjectId) -> bool {
        self.targets.is_empty() || self.names(workload)
    }

    pub fn covers(&self, workload: &ObjectId, source: &SourceName) -> bool {
        self.targets.is_empty()
            || self
                .targets
                .iter()
                .any(|target| target.covers(workload, source))
    }
}

pub fn unreadable_warnings(cluster_snapshot: &ClusterSnapshot) -> impl Iterator<Item = String> {
    cluster_snapshot.unreadable.iter().map(|kind| {
        format!("no permission to list objects of kind {kind}, so they are not checked")
    })
}
