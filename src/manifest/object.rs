//! Reading and editing JSON objects of any shape without panicking.

use super::{CLUSTER, ClusterName, ObjectId, split_api_version};
use jiff::Timestamp;
use serde_json::{Map, Value};

/// `IDENTITY:MANIFEST`, two digests. The first tells a member from a copy of one; the second lets a write be skipped.
pub const APPLIED: &str = "kstack.dev/applied";
/// What a workload's pods started with. `reload` keeps it, so it is no part of any manifest.
pub const BASELINE: &str = "kstack.dev/reload-baseline";
/// The sources for which an apply is about to restart a workload. If the apply is cut short, the next one does it.
pub const RESTART_PENDING: &str = "kstack.dev/restart-pending";
pub const DELETE_BEFORE: &str = "kstack.dev/delete-before";
pub const MUTATION: &str = "config.kubernetes.io/apply-time-mutation";
pub const READY_WHEN: &str = "kstack.dev/ready-when";
pub const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";
/// Argo CD's and Helm's.
pub const HOOK_ANNOTATIONS: [&str; 2] = ["argocd.argoproj.io/hook", "helm.sh/hook"];
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Lenient access to any JSON node: a wrong type reads as empty.
pub trait Json {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    fn time(&self) -> Option<Timestamp>;
    /// The node at `path`, or null.
    fn at(&self, path: &[&str]) -> &Value;
    /// Sets the node at `path`, making maps of whatever stands on the way.
    fn put(&mut self, path: &[&str], value: impl Into<Value>);
    fn take_at(&mut self, path: &[&str]) -> Option<Value>;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn time(&self) -> Option<Timestamp> {
        self.as_str()?.parse().ok()
    }

    fn at(&self, path: &[&str]) -> &Value {
        path.iter().fold(self, |node, key| &node[key])
    }

    fn put(&mut self, path: &[&str], value: impl Into<Value>) {
        let mut node = self;
        for key in path {
            if !node.is_object() {
                *node = Value::Object(Map::new());
            }
            node = &mut node[key];
        }
        *node = value.into();
    }

    fn take_at(&mut self, path: &[&str]) -> Option<Value> {
        let (last, parents) = path.split_last()?;
        parents
            .iter()
            .try_fold(self, |node, key| node.get_mut(key))?
            .as_object_mut()?
            .remove(*last)
    }
}

/// The fields that every Kubernetes object shares.
pub trait Object {
    fn id(&self) -> ObjectId;
    /// The cluster that a manifest asks to be sent to.
    fn destination(&self) -> ClusterName;
    /// A manifest's identity in that cluster.
    fn destined_id(&self) -> ObjectId;
    fn group(&self) -> &str;
    fn kind(&self) -> &str;
    fn name(&self) -> &str;
    fn namespace(&self) -> &str;
    fn uid(&self) -> &str;
    fn resource_version(&self) -> &str;
    fn generation(&self) -> Option<i64>;
    fn created(&self) -> Option<Timestamp>;
    fn is_deleting(&self) -> bool;
    fn label(&self, key: &str) -> Option<&str>;
    fn annotation(&self, key: &str) -> Option<&str>;
    fn condition(&self, kind: &str) -> Option<&Value>;
    /// Whether the condition is there with the status `True`.
    fn has_condition(&self, kind: &str) -> bool;
    fn owners(&self) -> &[Value];
    /// The owner reference with `controller: true`.
    fn controller(&self) -> Option<&Value>;
    fn controller_id(&self) -> Option<ObjectId>;
    fn set_label(&mut self, key: &str, value: &str);
    fn set_annotation(&mut self, key: &str, value: &str);
}

impl Object for Value {
    fn id(&self) -> ObjectId {
        ObjectId::new(self.group(), self.kind(), self.namespace(), self.name())
    }

    fn destination(&self) -> ClusterName {
        match &self["metadata"]["annotations"][CLUSTER] {
            Value::Null => ClusterName::Home,
            name => ClusterName::new(name.text()),
        }
    }

    fn destined_id(&self) -> ObjectId {
        self.id().in_cluster(&self.destination())
    }

    fn group(&self) -> &str {
        split_api_version(self["apiVersion"].text()).0
    }

    fn kind(&self) -> &str {
        self["kind"].text()
    }

    fn name(&self) -> &str {
        self["metadata"]["name"].text()
    }

    fn namespace(&self) -> &str {
        self["metadata"]["namespace"].text()
    }

    fn uid(&self) -> &str {
        self["metadata"]["uid"].text()
    }

    fn resource_version(&self) -> &str {
        self["metadata"]["resourceVersion"].text()
    }

    fn generation(&self) -> Option<i64> {
        self["metadata"]["generation"].as_i64()
    }

    fn created(&self) -> Option<Timestamp> {
        self["metadata"]["creationTimestamp"].time()
    }

    fn is_deleting(&self) -> bool {
        !self["metadata"]["deletionTimestamp"].text().is_empty()
    }

    fn label(&self, key: &str) -> Option<&str> {
        self["metadata"]["labels"][key].as_str()
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self["metadata"]["annotations"][key].as_str()
    }

    fn condition(&self, kind: &str) -> Option<&Value> {
        self["status"]["conditions"]
            .items()
            .iter()
            .find(|condition| condition["type"] == kind)
    }

    fn has_condition(&self, kind: &str) -> bool {
        self.condition(kind)
            .is_some_and(|condition| condition["status"] == "True")
    }

    fn owners(&self) -> &[Value] {
        self["metadata"]["ownerReferences"].items()
    }

    fn controller(&self) -> Option<&Value> {
        self.owners()
            .iter()
            .find(|owner| owner["controller"] == true)
    }

    fn controller_id(&self) -> Option<ObjectId> {
        self.controller().map(|owner| {
            ObjectId::new(
                owner.group(),
                owner.kind(),
                self.namespace(),
                owner["name"].text(),
            )
        })
    }

    fn set_label(&mut self, key: &str, value: &str) {
        self.put(&["metadata", "labels", key], value);
    }

    fn set_annotation(&mut self, key: &str, value: &str) {
        self.put(&["metadata", "annotations", key], value);
    }
}
