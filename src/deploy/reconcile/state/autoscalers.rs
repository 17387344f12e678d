//! Which workloads have an autoscaler. The cluster is asked only where an apply would change a replica count.

use crate::{
    cluster::{Cluster, Query, Resource},
    manifest::{ClusterName, Json, Object, ObjectId, ownership},
    ownership::{Scaling, Tool},
    plan::{InputObject, Plan},
};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    rc::Rc,
};
use tokio::sync::OnceCell;

/// The workloads that a namespace's autoscalers aim at; `None` if they may not be listed.
type Targets = Option<HashSet<ObjectId>>;

pub struct Autoscalers {
    /// The targets of the input's autoscalers.
    planned: HashSet<ObjectId>,
    /// Autoscalers whose live state does not count, since this run rewrites or prunes them.
    superseded: HashSet<ObjectId>,
    by_namespace: RefCell<HashMap<ObjectId, Rc<OnceCell<Targets>>>>,
}

impl Autoscalers {
    pub fn new(plan: &Plan, pruned: impl IntoIterator<Item = ObjectId>) -> Self {
        let mut planned = HashSet::new();
        let mut superseded: HashSet<ObjectId> = pruned.into_iter().collect();
        for object in plan.objects() {
            if let Some(target) = target_of(&object.body, &object.id().cluster) {
                planned.insert(target);
                superseded.insert(object.id().clone());
            }
        }
        Self {
            planned,
            superseded,
            by_namespace: RefCell::default(),
        }
    }

    /// Finds out what [`Self::scaling`] needs to know of this object.
    pub async fn learn(&self, cluster: &Cluster, object: &InputObject, live: &Value) {
        if !would_rescale(object, live) || self.planned.contains(object.id()) {
            return;
        }
        let ObjectId {
            cluster: name,
            namespace,
            ..
        } = object.id();
        let targets = self
            .by_namespace
            .borrow_mut()
            .entry(object.id().namespace_id())
            .or_default()
            .clone();
        let list = async || {
            let query = Query::new(
                &Resource::builtin("autoscaling", "HorizontalPodAutoscaler"),
                namespace,
            );
            let target = |scaler: Value| {
                target_of(&scaler, name)
                    .filter(|_| !self.superseded.contains(&scaler.id().in_cluster(name)))
            };
            Some(
                cluster
                    .quiet()
                    .list_as(&query, target)
                    .await
                    .ok()?
                    .into_iter()
                    .collect(),
            )
        };
        targets.get_or_init(list).await;
    }

    pub fn scaling(&self, object: &InputObject, live: &Value) -> Scaling {
        let by_namespace = self.by_namespace.borrow();
        let is_autoscaled = match by_namespace
            .get(&object.id().namespace_id())
            .and_then(|targets| targets.get())
        {
            _ if self.planned.contains(object.id()) => true,
            Some(Some(targets)) => targets.contains(object.id()),
            Some(None) => was_scaled_by_a_controller(live),
            None => false,
        };
        // Zero switches an autoscaler off, so the manifest must be able to go there and back.
        let is_switch = object.body["spec"]["replicas"] == 0
            || (live["spec"]["replicas"] == 0 && !was_scaled_by_a_controller(live));
        if is_autoscaled && !is_switch && would_rescale(object, live) {
            Scaling::Autoscaler
        } else {
            Scaling::Manifest
        }
    }
}

fn target_of(scaler: &Value, cluster: &ClusterName) -> Option<ObjectId> {
    let target = &scaler["spec"]["scaleTargetRef"];
    let id = scaler.id();
    if !id.is("autoscaling", "HorizontalPodAutoscaler") && !id.is("keda.sh", "ScaledObject") {
        return None;
    }
    let group = if target["apiVersion"].is_null() {
        "apps"
    } else {
        target.group()
    };
    let kind = target["kind"].as_str().unwrap_or("Deployment");
    Some(ObjectId::new(group, kind, &id.namespace, target["name"].text()).in_cluster(cluster))
}

fn would_rescale(object: &InputObject, live: &Value) -> bool {
    let count = &live["spec"]["replicas"];
    match &object.body["spec"]["replicas"] {
        _ if !count.is_number() => false,
        // Dropping the field resets it to 1, unless it is someone else's by now.
        Value::Null => count != 1 && !was_scaled_by_a_controller(live),
        wanted => wanted != count,
    }
}

fn was_scaled_by_a_controller(live: &Value) -> bool {
    live["metadata"]["managedFields"]
        .items()
        .iter()
        .any(|entry| {
            entry["subresource"] == "scale"
                && !Tool::of(entry).is_kubectl()
                && ownership::owns(entry, &["spec", "replicas"])
        })
}
