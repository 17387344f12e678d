//! The objects in a remote cluster come after those at home through which it is reached, and go before them.

use super::order::{Edge, Graph, Need};
use crate::{cluster::Remotes, plan::node::Nodes};

/// A Cluster API Cluster is not ready before its network is installed, so they wait only until it is written.
pub fn added(graph: Graph, nodes: &Nodes, remotes: &Remotes) -> Graph {
    let mut edges = Vec::new();
    for cluster in remotes.names() {
        for access_object in remotes.access_objects(cluster) {
            let Some(to) = nodes
                .position(&access_object)
                .filter(|at| !nodes[*at].is_outside())
            else {
                continue;
            };
            let inside = nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.id().is_some_and(|id| id.cluster == *cluster));
            edges.extend(
                inside.map(|(from, _)| Edge::new(from, to, Need::Written, "leads to its cluster")),
            );
        }
    }
    if edges.is_empty() {
        return graph;
    }
    let (graph, _cycles) = Graph::build(nodes.len(), graph.all().cloned().collect(), edges);
    graph
}
