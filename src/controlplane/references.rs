//! The annotations that tie rendered objects to their clusters and to each other.

use crate::manifest::{CLUSTER, ClusterName, DELETE_BEFORE, DEPENDS_ON, Object, ObjectId};
use serde_json::Value;

/// The name that `--bind` must give the Karmada API server.
pub const KARMADA: &str = "karmada";

pub fn send_to(object: &mut Value, cluster: &ClusterName) {
    if !cluster.is_home() {
        object.set_annotation(CLUSTER, &cluster.to_string());
    }
}

pub fn depend<'a>(object: &mut Value, on: impl IntoIterator<Item = &'a ObjectId>) {
    add(object, DEPENDS_ON, on);
}

pub fn delete_before<'a>(object: &mut Value, others: impl IntoIterator<Item = &'a ObjectId>) {
    add(object, DELETE_BEFORE, others);
}

fn add<'a>(object: &mut Value, key: &str, ids: impl IntoIterator<Item = &'a ObjectId>) {
    let own = object.destined_id();
    let mut items: Vec<String> = object
        .annotation(key)
        .into_iter()
        .flat_map(|text| text.split(','))
        .map(String::from)
        .collect();
    for id in ids.into_iter().filter(|id| **id != own) {
        let item = reference(id, &own.cluster);
        if !items.contains(&item) {
            items.push(item);
        }
    }
    if !items.is_empty() {
        object.set_annotation(key, &items.join(","));
    }
}

fn reference(id: &ObjectId, seen_from: &ClusterName) -> String {
    let ObjectId {
        cluster,
        group,
        kind,
        namespace,
        name,
    } = id;
    let path = if namespace.is_empty() {
        format!("{group}/{kind}/{name}")
    } else {
        format!("{group}/namespaces/{namespace}/{kind}/{name}")
    };
    if cluster == seen_from {
        path
    } else {
        format!("{cluster}:{path}")
    }
}
