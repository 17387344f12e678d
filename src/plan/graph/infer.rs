//! Where edges come from: what the user declared, what must exist first, and what file order used to give.

use super::{
    connector_references,
    order::{Edge, Need},
    policies, providers, usage, webhooks,
};
use crate::{
    manifest::{Json, ObjectId, pod, selector},
    plan::{hooks::Phase, node::Nodes},
};
use std::collections::HashMap;

/// Edges from `depends-on`, mutation, Namespaces and CRDs.
pub fn firm(nodes: &Nodes) -> Vec<Edge> {
    let mut definitions = HashMap::new();
    let mut namespaces = HashMap::new();
    let early_hooks = nodes.hooks().filter(|(_, turn)| turn.phase == Phase::Pre);
    for (position, object) in early_hooks
        .map(|(position, turn)| (position, &turn.object))
        .chain(nodes.inputs())
    {
        if object.id().is_crd() {
            definitions.insert(
                (&object.id().cluster, usage::defined_kind(&object.body)),
                position,
            );
        } else if object.id().is_namespace() {
            namespaces.insert(object.id(), position);
        }
    }
    let mut edges = Vec::new();
    for (from, object) in nodes.written() {
        let mut add = |to: Option<usize>, reason: &str| {
            if let Some(to) = to.filter(|to| *to != from) {
                edges.push(Edge::new(from, to, Need::Ready, reason));
            }
        };
        for substitution in &object.directives.substitutions {
            let reason = format!("mutation from {}", substitution.source_path);
            add(nodes.position(&substitution.source), &reason);
        }
        for dependency in &object.directives.depends_on {
            add(nodes.position(dependency), "depends-on");
        }
        let namespace = object.id().namespace_id();
        let in_input = namespaces.get(&namespace).copied();
        add(
            in_input.or_else(|| nodes.position(&namespace)),
            "its namespace",
        );
        add(
            definitions
                .get(&(&object.id().cluster, object.id().group_kind()))
                .copied(),
            "its CRD",
        );
    }
    edges
}

/// For a removal, the edges from `delete-before`.
pub fn for_removal(nodes: &Nodes) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (from, object) in nodes.inputs() {
        let later = object
            .directives
            .delete_before
            .iter()
            .filter_map(|id| nodes.position(id));
        edges.extend(
            later
                .filter(|to| *to != from)
                .map(|to| Edge::new(from, to, Need::Ready, "delete-before")),
        );
    }
    edges.extend(aggregations(nodes));
    edges
}

/// When a role goes, Kubernetes applies new rules to those that aggregate it, and so recreates one that has only just gone.
fn aggregations(nodes: &Nodes) -> Vec<Edge> {
    let roles = Vec::from_iter(
        nodes
            .inputs()
            .filter(|(_, object)| object.id().is("rbac.authorization.k8s.io", "ClusterRole")),
    );
    let mut edges = Vec::new();
    for (from, whole) in &roles {
        for written in whole.body["aggregationRule"]["clusterRoleSelectors"].items() {
            let Some(Ok(selector)) = pod::selector_text(written).map(|text| selector::parse(&text))
            else {
                continue;
            };
            for (to, part) in &roles {
                if to != from
                    && part.id().cluster == whole.id().cluster
                    && selector::selects(&selector, &part.body)
                {
                    edges.push(Edge::new(*from, *to, Need::Tried, "aggregates it"));
                }
            }
        }
    }
    edges
}

/// Edges that nobody asked for, the most important first.
pub fn yielding(nodes: &Nodes) -> Vec<Edge> {
    let (certain, guessed): (Vec<_>, Vec<_>) = connector_references::edges(nodes)
        .into_iter()
        .partition(|edge| edge.need == Need::Ready);
    let mut edges = [
        providers::edges(nodes),
        policies::edges(nodes),
        certain,
        prerequisites(nodes),
        webhooks::edges(nodes),
        guessed,
    ]
    .concat();
    // All of these go by names, which mean nothing in another cluster.
    let cluster_of = |position: usize| nodes[position].id().map(|id| &id.cluster);
    edges.retain(|edge| cluster_of(edge.from) == cluster_of(edge.to));
    edges
}

fn prerequisites(nodes: &Nodes) -> Vec<Edge> {
    let limits = limits_by_namespace(nodes);
    let grants = bindings_by_account(nodes);
    let mut edges = Vec::new();
    for (from, object) in nodes.inputs() {
        let used = usage::prerequisites(&object.body);
        for to in used.iter().filter_map(|id| nodes.beside(object, id)) {
            if !nodes[to].is_outside() {
                edges.push(Edge::new(from, to, Need::Written, "uses it"));
            }
        }
        let is_workload = pod::template(&object.body).is_some();
        if is_workload || object.id().is("", "PersistentVolumeClaim") {
            for to in limits
                .get(object.id().namespace.as_str())
                .into_iter()
                .flatten()
            {
                edges.push(Edge::new(from, *to, Need::Written, "limits its namespace"));
            }
        }
        if is_workload {
            for to in used.iter().filter_map(|id| grants.get(id)).flatten() {
                edges.push(Edge::new(
                    from,
                    *to,
                    Need::Tried,
                    "grants its ServiceAccount rights",
                ));
            }
        }
    }
    edges
}

fn limits_by_namespace(nodes: &Nodes) -> HashMap<&str, Vec<usize>> {
    let mut limits: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, object) in nodes.inputs() {
        let id = object.id();
        if id.is("", "ResourceQuota") || id.is("", "LimitRange") {
            limits.entry(&id.namespace).or_default().push(position);
        }
    }
    limits
}

fn bindings_by_account(nodes: &Nodes) -> HashMap<ObjectId, Vec<usize>> {
    let mut bindings: HashMap<ObjectId, Vec<usize>> = HashMap::new();
    for (position, object) in nodes.inputs() {
        for subject in object.body["subjects"].items() {
            if subject["kind"] == "ServiceAccount" {
                let namespace = subject["namespace"]
                    .as_str()
                    .unwrap_or(&object.id().namespace);
                let account =
                    ObjectId::new("", "ServiceAccount", namespace, subject["name"].text());
                bindings.entry(account).or_default().push(position);
            }
        }
    }
    bindings
}
