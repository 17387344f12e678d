//! Finding out why an object is stuck, from its ReplicaSet, its pods and their Events.

use super::{events, logs, pods, verdict::describe};
use crate::{
    cluster::{Cluster, Query, Resource},
    manifest::{
        Json, Object, pod,
        text::{count, shorten},
    },
};
use serde_json::Value;
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, timeout_at};

/// A report is not held up for longer than this. What has been found by then is shown.
const LONGEST_LOOK: Duration = Duration::from_secs(5);
const LONGEST_LINE: usize = 400;

#[derive(Default)]
pub struct Diagnosis {
    /// The likeliest cause, on one line.
    pub summary: Option<String>,
    /// Whether the workload's present pods cannot start, for a reason that does not pass by itself.
    pub is_blocked: bool,
    pub details: Vec<String>,
}

/// Only the summary, at the least cost.
pub async fn brief(
    cluster: &Cluster,
    object: &Value,
    known_pods: Option<Vec<Arc<Value>>>,
) -> Diagnosis {
    let mut look = Look::new(cluster);
    look.examine(object, known_pods).await;
    look.finish()
}

pub async fn full(cluster: &Cluster, object: &Value) -> Diagnosis {
    let mut look = Look::new(cluster);
    let Suspects { replica_set, pod } = look.examine(object, None).await;
    let others = [
        replica_set.as_ref(),
        pod.as_ref().filter(|pod| pod.uid() != object.uid()),
    ];
    for subject in [Some(object)].into_iter().chain(others).flatten() {
        for warning in look.ask(events::warnings(&look.cluster, subject)).await {
            let summary = look.found.summary.get_or_insert_with(|| warning.clone());
            // A controller often gives the same reason in a condition and in an Event.
            let is_repeat = summary.contains(&warning)
                || warning
                    .split_inclusive(':')
                    .next()
                    .is_some_and(|reason| summary.starts_with(reason));
            if !is_repeat {
                look.found
                    .details
                    .push(format!("{}: {warning}", subject.id().short()));
            }
        }
    }
    if let Some(pod) = &pod {
        let last_words = look.ask(logs::last_words(&look.cluster, pod)).await;
        look.found.details.extend(last_words);
    }
    look.finish()
}

/// What stands between a workload and its readiness.
#[derive(Default)]
struct Suspects {
    replica_set: Option<Value>,
    pod: Option<Value>,
}

struct Look {
    cluster: Cluster,
    deadline: Instant,
    found: Diagnosis,
}

impl Look {
    fn new(cluster: &Cluster) -> Self {
        Self {
            cluster: cluster.quiet(),
            deadline: Instant::now() + LONGEST_LOOK,
            found: Diagnosis::default(),
        }
    }

    async fn ask<T: Default>(&self, question: impl Future<Output = T>) -> T {
        timeout_at(self.deadline, question)
            .await
            .unwrap_or_default()
    }

    async fn list(&self, group: &str, kind: &str, workload: &Value) -> Vec<Value> {
        let Some(selector) = pod::selector_text(&workload["spec"]["selector"]) else {
            return Vec::new();
        };
        let query =
            Query::new(&Resource::builtin(group, kind), workload.namespace()).labelled(&selector);
        let keep = |mut object: Value| {
            object.take_at(&["metadata", "managedFields"]);
            (!object.is_deleting()).then_some(object)
        };
        self.ask(async { self.cluster.list_as(&query, keep).await.unwrap_or_default() })
            .await
    }

    async fn examine(&mut self, object: &Value, known_pods: Option<Vec<Arc<Value>>>) -> Suspects {
        if object.id().is("", "Pod") {
            self.examine_pod(object, "").await;
            return Suspects {
                replica_set: None,
                pod: Some(object.clone()),
            };
        }
        if !pods::has_pods(object) {
            return Suspects::default();
        }
        let replica_sets = async {
            if object.id().is("apps", "Deployment") {
                self.list("apps", "ReplicaSet", object).await
            } else {
                Vec::new()
            }
        };
        let pods = async {
            match known_pods {
                Some(known) => known
                    .iter()
                    .filter(|pod| !pod.is_deleting())
                    .map(|pod| (**pod).clone())
                    .collect(),
                None => self.list("", "Pod", object).await,
            }
        };
        let (replica_sets, mut pods) = tokio::join!(replica_sets, pods);
        let replica_set = replica_sets
            .into_iter()
            .find(|set| is_current_replica_set(set, object));
        pods.retain(|pod| !pod.has_condition("Ready") && pod["status"]["phase"] != "Succeeded");
        let is_current = |pod: &Value| is_current_pod(pod, object, replica_set.as_ref());
        let pod = pods
            .iter()
            .max_by_key(|pod| (is_current(pod), pods::trouble(pod).is_some(), pod.created()))
            .cloned();
        if let Some(refusal) = object
            .condition("ReplicaFailure")
            .filter(|_| object.has_condition("ReplicaFailure"))
        {
            self.found.summary = Some(describe(refusal));
            self.found.is_blocked = pods::is_about_an_absence(refusal["message"].text());
        } else if let Some(pod) = &pod {
            let others = if pods.len() > 1 {
                format!(" (and {} more)", pods.len() - 1)
            } else {
                String::new()
            };
            self.examine_pod(pod, &format!("pod {}{others}: ", pod.name()))
                .await;
            // The rollout may be the very thing that replaces a broken old pod.
            self.found.is_blocked &= is_current(pod);
        } else if replica_set.is_none() {
            // Only a Deployment has a condition for pods that could not be created.
            let warning = self
                .ask(events::warnings(&self.cluster, object))
                .await
                .into_iter()
                .next();
            self.found.is_blocked = warning.as_deref().is_some_and(pods::is_about_an_absence);
            self.found.summary = warning;
        }
        Suspects { replica_set, pod }
    }

    /// A failing probe and a volume that cannot be mounted show only in Events.
    async fn examine_pod(&mut self, pod: &Value, prefix: &str) {
        self.found.is_blocked = pods::is_blocked(pod);
        let mut cause = pods::trouble(pod);
        let restarts = pods::restarts(pod);
        let mut warnings = Vec::new();
        if cause.is_none() || restarts > 0 {
            warnings = self.ask(events::warnings(&self.cluster, pod)).await;
        }
        if let Some(probe) = warnings
            .iter()
            .find(|warning| restarts > 0 && events::is_of_killing_probe(warning))
        {
            cause = Some(format!(
                "{} by a probe: {probe}",
                count(usize::try_from(restarts).unwrap_or(usize::MAX), "restart")
            ));
        } else if let Some(name) = pods::running_init_container(pod).filter(|_| cause.is_none()) {
            cause = Some(format!("init container {name} is still running"));
        } else if cause.is_none() {
            cause = warnings.into_iter().next();
            self.found.is_blocked |= pod["status"]["phase"] == "Pending"
                && cause.as_deref().is_some_and(pods::is_about_an_absence);
        }
        self.found.summary = cause.map(|cause| format!("{prefix}{cause}"));
    }

    fn finish(self) -> Diagnosis {
        Diagnosis {
            summary: self
                .found
                .summary
                .map(|summary| shorten(&summary, LONGEST_LINE)),
            details: self
                .found
                .details
                .iter()
                .map(|line| shorten(line, LONGEST_LINE))
                .collect(),
            is_blocked: self.found.is_blocked,
        }
    }
}

fn is_current_replica_set(set: &Value, deployment: &Value) -> bool {
    const REVISION: &str = "deployment.kubernetes.io/revision";
    let is_own = set
        .controller()
        .is_some_and(|owner| owner["uid"] == deployment.uid());
    is_own && set.annotation(REVISION) == deployment.annotation(REVISION)
}

/// Whether the pod was made from the workload's template as it is now.
fn is_current_pod(pod: &Value, workload: &Value, replica_set: Option<&Value>) -> bool {
    let status = &workload["status"];
    if status["observedGeneration"]
        .as_i64()
        .is_some_and(|seen| Some(seen) < workload.generation())
    {
        return false;
    }
    match (workload.kind(), replica_set) {
        (_, Some(set)) => pod
            .controller()
            .is_some_and(|owner| owner["uid"] == set.uid()),
        ("StatefulSet", _) => {
            pod.label("controller-revision-hash") == status["updateRevision"].as_str()
        }
        ("DaemonSet", _) => {
            pod.label("pod-template-generation")
                == workload.annotation("deprecated.daemonset.template.generation")
        }
        ("Rollout", _) => {
            pod.label("rollouts-pod-template-hash") == status["currentPodHash"].as_str()
        }
        // Without the right to list ReplicaSets, the images are the best sign.
        ("Deployment", _) => {
            images(&pod["spec"]).starts_with(&images(&workload["spec"]["template"]["spec"]))
        }
        _ => true,
    }
}

fn images(pod_spec: &Value) -> Vec<&str> {
    pod_spec["containers"]
        .items()
        .iter()
        .map(|container| container["image"].text())
        .collect()
}
