//! A pod, reduced to what it consumes and when each container read it.

use super::{
    marker::Markers,
    source::{salted_hash, version_of},
    usage::{self, Use},
};
use crate::manifest::{
    Json, Object, ObjectId,
    pod::{named_owner, owner},
};
use jiff::Timestamp;
use serde_json::Value;

/// One start of one container, which is when it reads its configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    /// Tells it from other starts in the same second.
    pub id: String,
    /// On the node's clock, but never before `pod_created`.
    pub at: Timestamp,
    /// On the API server's clock.
    pub pod_created: Timestamp,
    /// The pod's earliest known resource version with this start in it.
    pub version: u64,
}

impl Start {
    /// Whether it came before a write. Times have whole seconds, and within one only resource versions give an order.
    pub fn precedes(&self, second: i64, version: u64) -> bool {
        (self.at.as_second(), self.version) < (second, version)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Container {
    pub name: String,
    pub start: Start,
    /// An init container that has done its work.
    pub is_done: bool,
    pub has_restarted: bool,
}

#[derive(Clone, Debug)]
pub struct Pod {
    pub name: String,
    /// Its controller, or the workload behind that where a ReplicaSet's name tells. A bare pod is its own.
    pub owner: ObjectId,
    pub replica_set: Option<String>,
    /// The label by which its controller tells which template it is from.
    pub revision: Option<String>,
    /// Those that have started, including any that crash.
    pub containers: Vec<Container>,
    /// When its volumes were mounted.
    pub mounted: Start,
    /// When its kubelet took it, before which nothing was mounted.
    pub admitted: Start,
    pub uses: Vec<Use>,
    pub markers: Markers,
}

impl Pod {
    /// `None` for a pod that has not started a container yet, or never will again.
    pub fn read(object: &Value) -> Option<Self> {
        let status = &object["status"];
        if object.is_deleting() || ["Succeeded", "Failed"].contains(&status["phase"].text()) {
            return None;
        }
        let pod_created = object.created().unwrap_or_default();
        let start = |name: &str, at: Timestamp| Start {
            id: salted_hash(object.uid(), format!("{name} {at}").as_bytes(), 8),
            at: at.max(pod_created),
            pod_created,
            version: version_of(object),
        };
        let mut containers = Vec::new();
        for (field, is_init) in [
            ("containerStatuses", false),
            ("initContainerStatuses", true),
        ] {
            for own in status[field].items() {
                let states = [
                    &own["state"]["running"],
                    &own["state"]["terminated"],
                    &own["lastState"]["terminated"],
                ];
                let Some(at) = states.iter().find_map(|state| state["startedAt"].time()) else {
                    continue;
                };
                containers.push(Container {
                    name: own["name"].text().into(),
                    start: start(own["name"].text(), at),
                    is_done: is_init && own["state"]["terminated"].is_object(),
                    has_restarted: own["restartCount"].as_u64() > Some(0),
                });
            }
        }
        if containers.is_empty() {
            return None;
        }
        containers.shrink_to_fit();
        let sandbox_ready = object
            .condition("PodReadyToStartContainers")
            .and_then(|own| own["lastTransitionTime"].time());
        let controller = object.controller_id().unwrap_or_else(|| object.id());
        let revision_labels = [
            "pod-template-generation",
            "controller-revision-hash",
            "rollouts-pod-template-hash",
        ];
        Some(Self {
            name: object.name().into(),
            replica_set: controller
                .is("apps", "ReplicaSet")
                .then(|| controller.name.clone()),
            owner: owner(object),
            revision: revision_labels
                .iter()
                .find_map(|label| object.label(label))
                .map(String::from),
            containers,
            mounted: start(
                "",
                sandbox_ready
                    .or(status["startTime"].time())
                    .unwrap_or_default(),
            ),
            admitted: start("", status["startTime"].time().unwrap_or_default()),
            uses: usage::uses(&object["spec"]),
            markers: Markers::read(object),
        })
    }

    pub fn container(&self, name: &str) -> Option<&Container> {
        self.containers
            .iter()
            .find(|container| container.name == name)
    }

    /// Keeps the versions at which its starts were first seen.
    pub fn follow(&mut self, before: &Self) {
        for container in &mut self.containers {
            let earlier = before.container(&container.name);
            if let Some(earlier) = earlier.filter(|earlier| earlier.start.id == container.start.id)
            {
                container.start.version = earlier.start.version;
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReplicaSet {
    pub revision: Option<u64>,
    /// Its controller, if its name does not tell. There can be ten sets for each workload, so they are kept small.
    pub adopter: Option<Box<ObjectId>>,
}

impl ReplicaSet {
    pub fn read(object: &Value) -> Self {
        let named = named_owner(&object.id(), object);
        Self {
            revision: deployment_revision(object),
            adopter: object
                .controller_id()
                .filter(|_| named.is_none())
                .map(Box::new),
        }
    }
}

pub fn deployment_revision(object: &Value) -> Option<u64> {
    object
        .annotation("deployment.kubernetes.io/revision")?
        .parse()
        .ok()
}
