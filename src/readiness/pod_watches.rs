//! The pods of the workloads that a run waits for, and the Warning Events around them, from shared watches.

use crate::{
    cluster::{Cluster, Feeds, Filing, Group, Query, Resource, Wanted},
    manifest::{Json, Object, ObjectId, pod},
};
use serde_json::Value;
use std::{collections::HashSet, sync::Arc};

/// Up to this many workloads have a watch each, so that their neighbours' pods are never listed.
const FEW_WORKLOADS: usize = 8;
/// A run that is spread over more watches the whole cluster.
const FEW_NAMESPACES: usize = 16;

pub struct PodWatches {
    feeds: Feeds,
    /// `None` if they are few.
    workloads: Option<Arc<HashSet<ObjectId>>>,
    is_spread: bool,
}

impl PodWatches {
    pub fn new(cluster: &Cluster, expected: &[Wanted]) -> Self {
        let ids = expected.iter().map(|(_, id)| id);
        let has_pods = |id: &&ObjectId| {
            id.group == "apps"
                || id.is("batch", "Job")
                || id.is("argoproj.io", "Rollout")
                || id.is("", "Pod")
        };
        let workloads: HashSet<ObjectId> =
            ids.clone().filter(has_pods).map(ObjectId::local).collect();
        Self {
            feeds: Feeds::new(cluster),
            workloads: (workloads.len() > FEW_WORKLOADS).then(|| Arc::new(workloads)),
            is_spread: HashSet::<&str>::from_iter(ids.map(|id| id.namespace.as_str())).len()
                > FEW_NAMESPACES,
        }
    }

    fn queries(&self, kind: &str, namespace: &str) -> Vec<Query> {
        let scopes = self.is_spread.then_some("").into_iter().chain([namespace]);
        scopes
            .map(|scope| Query::new(&Resource::builtin("", kind), scope))
            .collect()
    }

    /// `None` if they may not be listed.
    pub async fn pods(&self, workload: &Value) -> Option<Pods> {
        let id = workload.id();
        let shared = self.workloads.clone().filter(|all| all.contains(&id));
        let own = Query::new(&Resource::builtin("", "Pod"), &id.namespace);
        let queries = match shared {
            Some(_) => self.queries("Pod", &id.namespace),
            None if id.is("", "Pod") => vec![own.named(&id.name)],
            None => vec![own.labelled(&pod::selector_text(&workload["spec"]["selector"])?)],
        };
        let filing: Filing = Arc::new(move |pod| {
            let owner = pod::owner(&pod);
            shared
                .as_ref()
                .is_none_or(|all| all.contains(&owner))
                .then(|| (owner, trimmed(pod)))
        });
        let group = self.feeds.group(&queries, &filing, &id).await?;
        Some(Pods {
            group,
            job_uid: id.is("batch", "Job").then(|| workload.uid().into()),
        })
    }

    pub async fn warnings(&self, id: &ObjectId) -> Option<Group> {
        let namespace = if id.namespace.is_empty() {
            "default"
        } else {
            &id.namespace
        };
        let queries = self
            .queries("Event", namespace)
            .into_iter()
            .map(|query| query.with_field("type", "Warning"));
        let filing: Filing = Arc::new(|mut event| {
            event.take_at(&["metadata", "managedFields"]);
            let about = &event["involvedObject"];
            Some((
                ObjectId::new(
                    "",
                    about["kind"].text(),
                    about["namespace"].text(),
                    about["name"].text(),
                ),
                event,
            ))
        });
        let key = ObjectId::new("", &id.kind, &id.namespace, &id.name);
        self.feeds
            .group(&Vec::from_iter(queries), &filing, &key)
            .await
    }
}

/// Those of one workload.
pub struct Pods {
    group: Group,
    /// An earlier Job of the same name may have left some.
    job_uid: Option<String>,
}

impl Pods {
    pub fn now(&mut self) -> Vec<Arc<Value>> {
        let mut pods = self.group.borrow_and_update().clone();
        if let Some(uid) = &self.job_uid {
            pods.retain(|pod| pod.controller().is_some_and(|job| job["uid"] == *uid));
        }
        pods
    }

    pub async fn changed(&mut self) {
        if self.group.changed().await.is_err() {
            std::future::pending().await
        }
    }
}

/// There may be thousands, so only what verdicts and masking read is kept.
fn trimmed(mut pod: Value) -> Value {
    for path in [
        ["metadata", "managedFields"],
        ["metadata", "annotations"],
        ["spec", "affinity"],
        ["spec", "tolerations"],
    ] {
        pod.take_at(&path);
    }
    let kept = [
        "name",
        "image",
        "env",
        "envFrom",
        "restartPolicy",
        "state",
        "lastState",
        "ready",
        "restartCount",
    ];
    for list in [
        "/spec/containers",
        "/spec/initContainers",
        "/status/containerStatuses",
        "/status/initContainerStatuses",
    ] {
        let containers = pod.pointer_mut(list).and_then(Value::as_array_mut);
        for container in containers
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
        {
            container.retain(|key, _| kept.contains(&key.as_str()));
            if let Some(variables) = container.get_mut("env").and_then(Value::as_array_mut) {
                variables.retain(|variable| variable["valueFrom"].is_object());
            }
        }
    }
    pod
}
