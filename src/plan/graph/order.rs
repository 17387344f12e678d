//! The dependency graph, over the positions of a plan's nodes.

use petgraph::{
    algo::{astar, kosaraju_scc},
    graph::{DiGraph, NodeIndex},
    graphmap::DiGraphMap,
    visit::{Dfs, IntoNeighbors, Reversed, Visitable},
};
use serde::Serialize;

/// How far a dependency must have come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Need {
    /// It has had its turn, whatever came of it.
    Tried,
    Written,
    Ready,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub need: Need,
    pub reason: String,
}

impl Edge {
    pub fn new(from: usize, to: usize, need: Need, reason: impl Into<String>) -> Self {
        Self {
            from,
            to,
            need,
            reason: reason.into(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// For each node, one edge to each of its dependencies.
    edges: Vec<Vec<Edge>>,
}

impl Graph {
    /// `firm` edges must all hold, and the cycles among them are returned. `yielding` edges, in order of importance,
    /// are left out where they would close one.
    pub fn build(size: usize, firm: Vec<Edge>, yielding: Vec<Edge>) -> (Self, Vec<Vec<usize>>) {
        let mut all = links(&firm);
        let cycles = cycles(&all);
        all.extend(yielding.iter().map(|edge| (edge.from, edge.to)));
        // Only an edge inside a strongly connected component can close a cycle, so only those need a search.
        let mut component = vec![None; size];
        for (number, members) in kosaraju_scc(&all).into_iter().enumerate() {
            for node in members {
                component[node] = Some(number);
            }
        }
        let is_inner = |edge: &Edge| component[edge.from] == component[edge.to];
        let mut tangles = Tangles::new(size, firm.iter().filter(|edge| is_inner(edge)));
        let mut accepted = firm;
        let mut yielding = yielding.into_iter().peekable();
        while let Some(edge) = yielding.next() {
            if !is_inner(&edge) || tangles.admit(&edge, yielding.peek()) {
                accepted.push(edge);
            }
        }
        (Self::of_edges(size, accepted), cycles)
    }

    fn of_edges(size: usize, all: impl IntoIterator<Item = Edge>) -> Self {
        let mut edges = vec![Vec::new(); size];
        for edge in all {
            edges[edge.from].push(edge);
        }
        for own in &mut edges {
            own.sort_by_key(|edge| (edge.to, std::cmp::Reverse(edge.need)));
            own.dedup_by_key(|edge| edge.to);
        }
        Self { edges }
    }

    /// The same graph, but `base` depends on nothing and every other node on it.
    pub fn resting_on(&self, base: usize) -> Self {
        let kept = self.all().filter(|edge| edge.from != base).cloned();
        let others = (0..self.size()).filter(|node| *node != base);
        let added = others.map(|node| Edge::new(node, base, Need::Ready, "rests on it"));
        Self::of_edges(self.size(), kept.chain(added))
    }

    /// The order of removal: an object waits until its dependents are gone.
    pub fn reversed(&self) -> Self {
        Self::of_edges(
            self.size(),
            self.all().map(|edge| Edge {
                from: edge.to,
                to: edge.from,
                ..edge.clone()
            }),
        )
    }

    pub fn size(&self) -> usize {
        self.edges.len()
    }

    pub fn of(&self, node: usize) -> &[Edge] {
        &self.edges[node]
    }

    pub fn all(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().flatten()
    }
}

/// The edges among which a cycle could close.
struct Tangles {
    links: DiGraph<(), (), usize>,
    /// The last search. It holds for as long as the new edges share that end, so N × M edges cost N searches.
    known: Option<Reach>,
}

enum Reach {
    /// All that leads to a node.
    Above(usize, NodeSet),
    /// All that a node leads to.
    Below(usize, NodeSet),
}

impl Tangles {
    fn new<'a>(size: usize, edges: impl Iterator<Item = &'a Edge>) -> Self {
        let mut links = DiGraph::default();
        for _ in 0..size {
            links.add_node(());
        }
        links.extend_with_edges(edges.map(|edge| (edge.from, edge.to)));
        Self { links, known: None }
    }

    /// Adds the edge, unless it would close a cycle. `next` tells which search will be of use again.
    fn admit(&mut self, edge: &Edge, next: Option<&Edge>) -> bool {
        let reach = match self.known.take() {
            Some(Reach::Above(node, all)) if node == edge.from => Reach::Above(node, all),
            Some(Reach::Below(node, all)) if node == edge.to => Reach::Below(node, all),
            _ if next.is_some_and(|next| next.from == edge.from) => {
                Reach::Above(edge.from, reached(Reversed(&self.links), edge.from))
            }
            _ => Reach::Below(edge.to, reached(&self.links, edge.to)),
        };
        let closes_cycle = match self.known.insert(reach) {
            Reach::Above(_, all) => all.contains(edge.to),
            Reach::Below(_, all) => all.contains(edge.from),
        };
        if !closes_cycle {
            self.links.add_edge(edge.from.into(), edge.to.into(), ());
        }
        !closes_cycle
    }
}

type NodeSet = <DiGraph<(), (), usize> as Visitable>::Map;

fn reached(
    links: impl IntoNeighbors<NodeId = NodeIndex<usize>> + Visitable<Map = NodeSet>,
    start: usize,
) -> NodeSet {
    let mut search = Dfs::new(links, start.into());
    while search.next(links).is_some() {}
    search.discovered
}

fn links<'a>(edges: impl IntoIterator<Item = &'a Edge>) -> DiGraphMap<usize, ()> {
    DiGraphMap::from_edges(edges.into_iter().map(|edge| (edge.from, edge.to)))
}

/// One shortest cycle through the first node of each tangle, with that node at both ends.
fn cycles(links: &DiGraphMap<usize, ()>) -> Vec<Vec<usize>> {
    let tangles = kosaraju_scc(links)
        .into_iter()
        .filter(|members| members.len() > 1);
    let through = |start: usize| {
        let ways_back = links
            .neighbors(start)
            .filter_map(|next| astar(links, next, |node| node == start, |_| 1, |_| 0));
        Some([vec![start], ways_back.min()?.1].concat())
    };
    tangles
        .filter_map(|members| through(members.into_iter().min()?))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use petgraph::algo::has_path_connecting;
    use proptest::prelude::*;

    fn edges(pairs: &[(usize, usize)]) -> Vec<Edge> {
        pairs
            .iter()
            .map(|(from, to)| Edge::new(*from, *to, Need::Ready, ""))
            .collect()
    }

    #[test]
    fn a_cycle_is_a_path_back_to_its_start() {
        let (_, cycles) = Graph::build(4, edges(&[(0, 1), (1, 2), (2, 3), (3, 1)]), Vec::new());
        assert_eq!(cycles, [[1, 2, 3, 1]]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn yielding_edges_give_way_exactly_when_they_must(pairs in prop::collection::vec((0..7_usize, 0..7_usize), 0..25)) {
            let (firm, yielding): (Vec<_>, Vec<_>) = pairs.iter().partition(|(from, to)| from > to && (from + to) % 2 == 0);
            let (graph, _) = Graph::build(7, edges(&firm), edges(&yielding));
            let mut links = DiGraphMap::<usize, ()>::from_edges(graph.all().map(|edge| (edge.from, edge.to)));
            (0..7).for_each(|node| _ = links.add_node(node));
            prop_assert!(!petgraph::algo::is_cyclic_directed(&links));
            prop_assert!(firm.iter().all(|(from, to)| links.contains_edge(*from, *to)));
            for (from, to) in yielding {
                prop_assert!(links.contains_edge(from, to) || has_path_connecting(&links, to, from, None));
            }
        }
    }
}
