//! Karmada acts on an object as soon as it sees it, with the policies that it has by then.

use super::order::{Edge, Need};
use crate::{plan::node::Nodes, readiness::policy};

pub fn edges(nodes: &Nodes) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (to, own) in nodes.inputs() {
        let id = own.id();
        if !policy::is_propagation_policy(id) && !policy::is_override_policy(id) {
            continue;
        }
        for (from, object) in nodes.written() {
            let is_near = id.namespace.is_empty() || id.namespace == object.id().namespace;
            if is_near
                && policy::selects(&own.body, &object.body)
                && !policy::stays_in_karmada(object.id())
            {
                edges.push(Edge::new(from, to, Need::Written, "selects it"));
            }
        }
    }
    edges
}
