//! The workloads and running pods that still use what is due to go, whoever they belong to.

use super::{deletion_set::DeletionSet, guard::Fates, step::RemoveStep};
use crate::{
    cluster::{ClusterHandle, Error, Query},
    deploy::engine::Context,
    manifest::{ClusterName, GroupKind, Json, Object, ObjectId},
    plan::usage,
};
use futures::future::join_all;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// The kinds that a pod spec can name in its own namespace.
const USABLE: [&str; 6] = [
    "ConfigMap",
    "PersistentVolumeClaim",
    "ResourceClaim.resource.k8s.io",
    "ResourceClaimTemplate.resource.k8s.io",
    "Secret",
    "ServiceAccount",
];

/// They may have no pod just now. They come before pods, since their names say more.
const WORKLOADS: [&str; 6] = [
    "Deployment.apps",
    "StatefulSet.apps",
    "DaemonSet.apps",
    "Rollout.argoproj.io",
    "CronJob.batch",
    "Job.batch",
];

pub struct Users<'a> {
    pub context: Context<'a>,
    /// The UIDs of the objects that do not count, nor does what they own.
    pub ignored: &'a HashSet<&'a str>,
    /// Whether to delete even where it cannot be told what is in use.
    pub force: bool,
    /// Whether the other stacks of the project have yet to be applied and pruned.
    pub is_foreseeing: bool,
}

impl Users<'_> {
    pub async fn spare_what_they_use(&self, deletion_set: &DeletionSet<'_>) {
        let mut going = HashSet::new();
        let mut usable: BTreeMap<&ClusterName, BTreeSet<ObjectId>> = BTreeMap::new();
        for (object, step) in deletion_set.forecast() {
            let RemoveStep::Delete { live } = step else {
                continue;
            };
            let id = object.id();
            going.insert(live.uid());
            if USABLE.contains(&id.group_kind().to_string().as_str()) {
                usable.entry(&id.cluster).or_default().insert(id.local());
            }
        }
        let is_going = |uid: &str| going.contains(uid) || self.ignored.contains(uid);
        for (cluster, ids) in usable {
            // The removal reports a cluster that is out of reach.
            let Ok(cluster_handle) = self.context.cluster_handle_of(cluster) else {
                continue;
            };
            let spare = |id: &ObjectId, reason: &str| {
                deletion_set.spare_alone(&id.clone().in_cluster(cluster), reason);
            };
            let (users, failure) = find(&cluster_handle, &ids).await;
            // What a sibling's input will use has been spared by its manifests.
            let siblings = self.context.siblings;
            let is_settled = |live: &Value| {
                let is_applied = siblings
                    .holder_of(&live.id().in_cluster(cluster))
                    .is_some_and(|holder| holder.is_applied);
                self.is_foreseeing && (is_applied || siblings.will_remove(live, cluster))
            };
            let mut fates = Fates::new(&cluster_handle, &is_going, &is_settled, &[]);
            for (user, used) in users {
                if !fates.goes_anyway(&user).await {
                    let reason = format!("{} uses it", user.id().short());
                    used.iter().for_each(|id| spare(id, &reason));
                }
            }
            if let Some(error) = failure.filter(|_| !self.force) {
                let reason =
                    format!("cannot tell whether it is in use: {error}; --force deletes it anyway");
                ids.iter().for_each(|id| spare(id, &reason));
            }
        }
    }
}

/// Each user with what it uses of `ids`, and why there may be more.
async fn find(
    cluster_handle: &ClusterHandle,
    ids: &BTreeSet<ObjectId>,
) -> (Vec<(Value, Vec<ObjectId>)>, Option<Error>) {
    let catalog = cluster_handle.catalog();
    let cluster = cluster_handle.cluster.quiet();
    let namespaces: BTreeSet<&str> = ids.iter().map(|id| id.namespace.as_str()).collect();
    let mut queries = Vec::new();
    for kind in WORKLOADS.into_iter().chain(["Pod"]) {
        if let Some(resource) = catalog.find(&GroupKind::parse(kind), None) {
            queries.extend(namespaces.iter().map(|name| Query::new(resource, name)));
        }
    }
    let keep = |mut object: Value| {
        let mut used = usage::dependencies(&object);
        used.retain(|id| ids.contains(id));
        if used.is_empty() || has_finished(&object) {
            return None;
        }
        object.take_at(&["spec"]);
        Some((object, used))
    };
    let lists = join_all(queries.iter().map(|query| cluster.list_as(query, keep))).await;
    let (mut users, mut failure) = (Vec::new(), None);
    for (query, list) in queries.iter().zip(lists) {
        match list {
            Ok(found) => users.extend(found),
            // Few roles name every kind of workload, and the pods show whichever runs.
            Err(error) if error.is_forbidden() && query.resource.kind != "Pod" => {}
            Err(error) => failure = Some(error),
        }
    }
    (users, failure)
}

fn has_finished(object: &Value) -> bool {
    match object.kind() {
        "Pod" => matches!(object["status"]["phase"].text(), "Succeeded" | "Failed"),
        "Job" => object.has_condition("Complete") || object.has_condition("Failed"),
        _ => false,
    }
}
