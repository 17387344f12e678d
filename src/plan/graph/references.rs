//! The objects that a custom resource names in its spec, and the order of deletion that follows.

use super::order::{Edge, Need};
use crate::{
    manifest::{Json, Object, ObjectId, is_builtin},
    plan::node::Nodes,
};
use serde_json::Value;
use std::collections::HashMap;

const CLUSTER_API: &str = "cluster.x-k8s.io";

struct Reference<'a> {
    /// `None` if it does not say.
    group: Option<&'a str>,
    kind: String,
    namespace: &'a str,
    name: &'a str,
}

/// A map with a kind and a name; or a field such as `issuerRef` or `tokenSecretRef`, whose name says the kind.
fn collect<'a>(key: &str, node: &'a Value, holder: &'a Value, found: &mut Vec<Reference<'a>>) {
    let stem = key
        .strip_suffix("Ref")
        .or(key.strip_suffix("Refs"))
        .or(key.strip_suffix("Name"))
        .map(str::to_lowercase);
    let implied = stem.map(|stem| {
        let known = ["secret", "configmap"]
            .into_iter()
            .find(|kind| stem.trim_end_matches("key").ends_with(kind));
        known.map_or(stem, String::from)
    });
    let kind = node["kind"].as_str().map(str::to_lowercase).or(implied);
    if let Some((kind, name)) = kind.zip(node["name"].as_str().or(node.as_str())) {
        found.push(Reference {
            group: node["apiGroup"]
                .as_str()
                .or(node["group"].as_str())
                .or(node["apiVersion"].is_string().then(|| node.group())),
            kind,
            namespace: node["namespace"].as_str().unwrap_or(holder.namespace()),
            name,
        });
    }
    for (key, child) in node.entries() {
        collect(key, child, holder, found);
    }
    for item in node.items() {
        collect(key, item, holder, found);
    }
}

/// The templates, infrastructure, control plane and class that an object of Cluster API stands on.
pub fn of_cluster_api(object: &Value) -> Vec<ObjectId> {
    fn walk(node: &Value, holder: &Value, found: &mut Vec<ObjectId>) {
        let group = node["apiGroup"].as_str().unwrap_or(node.group());
        if let Some((kind, name)) = node["kind"]
            .as_str()
            .zip(node["name"].as_str())
            .filter(|_| !group.is_empty())
        {
            found.push(ObjectId::new(
                group,
                kind,
                node["namespace"].as_str().unwrap_or(holder.namespace()),
                name,
            ));
        }
        // A patch's value is no reference of the class's own.
        let children = node
            .entries()
            .filter(|(key, _)| !["patches", "variables"].contains(&key.as_str()));
        for child in children.map(|(_, child)| child).chain(node.items()) {
            walk(child, holder, found);
        }
    }
    let mut found = Vec::new();
    if !object.group().ends_with(CLUSTER_API) {
        return found;
    }
    walk(&object["spec"], object, &mut found);
    let topology = &object["spec"]["topology"];
    if let Some(name) = topology["classRef"]["name"]
        .as_str()
        .or(topology["class"].as_str())
    {
        let namespace = topology["classRef"]["namespace"]
            .as_str()
            .or(topology["classNamespace"].as_str());
        found.push(ObjectId::new(
            CLUSTER_API,
            "ClusterClass",
            namespace.unwrap_or(object.namespace()),
            name,
        ));
    }
    found
}

/// For removal: a finalizer's work may need all that its object names.
pub fn outlive_finalizers(nodes: &Nodes) -> Vec<Edge> {
    let mut by_name: HashMap<(String, &str), Vec<(usize, &ObjectId)>> = HashMap::new();
    for (position, object) in nodes.inputs() {
        let id = object.id();
        by_name
            .entry((id.kind.to_lowercase(), &id.name))
            .or_default()
            .push((position, id));
    }
    let mut edges = Vec::new();
    for (from, object) in nodes.inputs() {
        if is_builtin(&object.id().group)
            || object.body["metadata"]["finalizers"].items().is_empty()
        {
            continue;
        }
        let mut references = Vec::new();
        collect("", &object.body["spec"], &object.body, &mut references);
        for Reference {
            group,
            kind,
            namespace,
            name,
        } in references
        {
            for (to, id) in by_name.get(&(kind, name)).into_iter().flatten() {
                let is_there = id.cluster == object.id().cluster
                    && ["", namespace].contains(&id.namespace.as_str());
                if *to != from && is_there && group.is_none_or(|group| group == id.group) {
                    edges.push(Edge::new(from, *to, Need::Written, "names it"));
                }
            }
        }
    }
    edges
}

/// For removal: a Cluster's Machines are in no input, and need their providers' kinds and controllers until they have gone.
pub fn outlive_clusters(nodes: &Nodes) -> Vec<Edge> {
    let is_provider = |id: &ObjectId| {
        id.group == "operator.cluster.x-k8s.io" || (id.is_crd() && id.name.ends_with(CLUSTER_API))
    };
    let providers = Vec::from_iter(
        nodes
            .inputs()
            .filter(|(_, object)| is_provider(object.id())),
    );
    let mut edges = Vec::new();
    for (from, cluster) in nodes
        .inputs()
        .filter(|(_, object)| object.id().is(CLUSTER_API, "Cluster"))
    {
        let beside = providers
            .iter()
            .filter(|(_, object)| object.id().cluster == cluster.id().cluster);
        edges.extend(
            beside.map(|(to, _)| Edge::new(from, *to, Need::Written, "may serve its Machines")),
        );
    }
    edges
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stacks::plan_of;

    #[test]
    fn only_an_object_with_a_finalizer_goes_before_what_it_names() {
        let spec = "spec: {auth: [{tokenSecretRef: {name: a}}], storeRef: {name: a}, peer: {kind: Store, apiGroup: b.test, name: b}, name: c}";
        let plan = plan_of(&format!(
            "
{{apiVersion: a.test/v1, kind: Db, metadata: {{name: one, finalizers: [x]}}, {spec}}}
---
{{apiVersion: a.test/v1, kind: Db, metadata: {{name: two}}, {spec}}}
---
{{apiVersion: v1, kind: Secret, metadata: {{name: a}}}}
---
{{apiVersion: a.test/v1, kind: Store, metadata: {{name: a}}}}
---
{{apiVersion: a.test/v1, kind: Store, metadata: {{name: b}}}}
---
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}}}"
        ));
        let edges = outlive_finalizers(&plan.nodes);
        assert_eq!(
            Vec::from_iter(edges.iter().map(|edge| (edge.from, edge.to))),
            [(0, 2), (0, 3)]
        );
    }
}
