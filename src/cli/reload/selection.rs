//! Which workloads `status` and `trigger` are about.

use super::flags::{SourceFlags, ToleranceFlag};
use crate::{
    cli::session::AllNamespacesFlag,
    cluster::{Catalog, Cluster},
    manifest::ObjectId,
    reload::{
        assess::Assessor,
        snapshot::{Reader, Snapshot},
        source::SourceName,
        target::Target,
        workload::Workload,
    },
};
use anyhow::{Result, bail};
use std::borrow::Cow;

#[derive(clap::Args)]
pub struct Selection {
    /// A workload, or a source whose consumers are meant
    #[arg(value_name = "TYPE/NAME")]
    pub targets: Vec<Target>,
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
    pub async fn read(&self, cluster: &Cluster, catalog: &Catalog) -> Result<Snapshot> {
        let namespace = self.namespaces.scope(cluster);
        let reader = Reader::new(cluster, catalog, self.sources.keys(), namespace);
        let snapshot = reader
            .snapshot(&self.selector, &self.sources.left_out())
            .await?;
        match self
            .targets
            .iter()
            .find(|target| !target.exists_in(&snapshot))
        {
            Some(target) if namespace.is_empty() => bail!("{target} was not found"),
            Some(target) => bail!("{target} was not found in namespace {namespace}"),
            None => Ok(snapshot),
        }
    }

    /// Whether workloads that are meant could not be listed. A kind that only runs to an end is not missed.
    pub fn may_miss_workloads(&self, snapshot: &Snapshot) -> bool {
        let is_named = |target: &Target| matches!(target, Target::Workload(_));
        let are_all_named = !self.targets.is_empty() && self.targets.iter().all(is_named);
        let lasting = ["DaemonSet", "Deployment", "Rollout", "StatefulSet"];
        !are_all_named
            && lasting
                .iter()
                .any(|kind| snapshot.unreadable.contains(*kind))
    }

    /// Each workload, bare pod and other owner of pods, with the assessor of its namespace.
    pub fn subjects<'a>(
        &self,
        cluster: &Cluster,
        snapshot: &'a Snapshot,
    ) -> Vec<(Cow<'a, Workload>, Assessor<'a>)> {
        let mut subjects = Vec::new();
        for scene in snapshot.scenes.values() {
            let assessor = Assessor {
                scene,
                sight: snapshot.sight,
                tolerance: self.tolerance.clock_tolerance,
                now: cluster.now(),
                auto_reload_all: false,
            };
            let workloads = scene
                .workloads()
                .filter(|workload| !scene.is_represented(workload) || self.names(&workload.id));
            subjects.extend(workloads.map(|workload| (Cow::Borrowed(workload), assessor)));
            subjects.extend(
                scene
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

pub fn unreadable_warnings(snapshot: &Snapshot) -> impl Iterator<Item = String> {
    snapshot.unreadable.iter().map(|kind| {
        format!("no permission to list objects of kind {kind}, so they are not checked")
    })
}
