//! Objects that make the cluster serve a kind without being its CRD.

use super::order::{Edge, Need};
use crate::{
    manifest::{GroupKind, Json, Object, is_builtin},
    plan::node::Nodes,
};
use serde_json::Value;

/// What an object will have the cluster serve.
pub enum Provision {
    Group(String),
    Kind(GroupKind),
}

impl Provision {
    pub fn has(&self, kind: &GroupKind) -> bool {
        match self {
            Self::Group(group) => *group == kind.group,
            Self::Kind(own) => own == kind,
        }
    }
}

pub fn provisions(object: &Value) -> Vec<Provision> {
    let spec = &object["spec"];
    let group = spec["group"].text();
    let kind =
        |group: &str, names: &Value| Provision::Kind(GroupKind::new(group, names["kind"].text()));
    match (object.group(), object.kind()) {
        ("apiregistration.k8s.io", "APIService") if !is_builtin(group) => {
            vec![Provision::Group(group.into())]
        }
        ("templates.gatekeeper.sh", "ConstraintTemplate") => {
            vec![kind(
                "constraints.gatekeeper.sh",
                &spec["crd"]["spec"]["names"],
            )]
        }
        ("apiextensions.crossplane.io", "CompositeResourceDefinition") => {
            vec![
                kind(group, &spec["names"]),
                kind(group, &spec["claimNames"]),
            ]
        }
        _ => Vec::new(),
    }
}

pub fn edges(nodes: &Nodes) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (to, provider) in nodes.inputs() {
        for provision in provisions(&provider.body) {
            let users = nodes
                .inputs()
                .filter(|(_, object)| provision.has(&object.id().group_kind()));
            edges
                .extend(users.map(|(from, _)| Edge::new(from, to, Need::Ready, "brings its kind")));
        }
    }
    edges
}
