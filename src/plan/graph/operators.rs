//! For removal: an operator must outlive its custom resources, or their finalizers would never be lifted.

use super::order::{Edge, Need};
use crate::{
    manifest::{Json, is_builtin},
    plan::node::{InputObject, Node, Nodes},
};
use petgraph::{graphmap::DiGraphMap, visit::Dfs};

const REASON: &str = "may be its operator";

/// Edges from every custom resource and CRD to every workload, through a barrier that is added to `nodes`.
pub fn outlive_their_resources(nodes: &mut Nodes, earlier: &[Edge]) -> Vec<Edge> {
    let positions = |is_it: fn(&InputObject) -> bool| -> Vec<usize> {
        let found = nodes.inputs().filter(|(_, object)| is_it(object));
        found.map(|(position, _)| position).collect()
    };
    let custom = positions(needs_an_operator);
    let workloads = positions(|object| object.id().group == "apps");
    if custom.is_empty() || workloads.is_empty() {
        return Vec::new();
    }
    let barrier = nodes.push(Node::Barrier("the custom resources".into()));
    let mut edges: Vec<Edge> = custom
        .iter()
        .map(|from| Edge::new(*from, barrier, Need::Written, REASON))
        .collect();

    let backwards = earlier
        .iter()
        .chain(&edges)
        .map(|edge| (edge.to, edge.from));
    let dependents = DiGraphMap::<usize, ()>::from_edges(backwards);
    let mut search = Dfs::new(&dependents, barrier);
    while search.next(&dependents).is_some() {}

    for workload in workloads {
        if search.discovered.contains(&workload) {
            // It depends on one of them itself. With an edge for each, only that one has to give way.
            edges.extend(
                custom
                    .iter()
                    .map(|from| Edge::new(*from, workload, Need::Written, REASON)),
            );
        } else {
            edges.push(Edge::new(barrier, workload, Need::Written, REASON));
        }
    }
    edges
}

fn needs_an_operator(object: &InputObject) -> bool {
    let has_finalizers = !object.body["metadata"]["finalizers"].items().is_empty();
    object.id().is_crd() || (has_finalizers && !is_builtin(&object.id().group))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{plan::graph::infer, testing::stacks::plan_of};

    #[test]
    fn workloads_follow_one_barrier_unless_they_depend_on_a_custom_resource() {
        let mut plan = plan_of(
            "
{apiVersion: a.test/v1, kind: Db, metadata: {name: one, finalizers: [x]}}
---
{apiVersion: a.test/v1, kind: Db, metadata: {name: two, finalizers: [x]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: user, annotations: {config.kubernetes.io/depends-on: a.test/Db/one}}}",
        );
        let earlier = infer::firm(&plan.nodes);
        let edges = outlive_their_resources(&mut plan.nodes, &earlier);
        let pairs: Vec<_> = edges.iter().map(|edge| (edge.from, edge.to)).collect();
        assert_eq!(pairs, [(0, 4), (1, 4), (4, 2), (0, 3), (1, 3)]);
    }
}
