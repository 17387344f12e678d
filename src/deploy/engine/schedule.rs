//! The turns of a plan's objects, with their events and what they hand on.

use super::{
    event::{Event, Events},
    report::Outcome,
    turns::Turns,
};
use crate::plan::{Graph, Handle, Node, Nodes};
use futures::{StreamExt, stream::FuturesUnordered};
use std::cell::RefCell;
use tokio::time::Instant;

/// What a failure means for the nodes that depend on it.
#[derive(Clone, Copy, PartialEq)]
pub enum OnFailure {
    Block,
    /// A preview checks as much as it can.
    GoOn,
}

#[derive(Clone, Copy)]
pub enum Turn<'a> {
    Go,
    /// This dependency never came far enough.
    Blocked(&'a Node),
}

/// `T` is what a node hands over to its dependents.
pub struct Schedule<'a, T> {
    nodes: &'a Nodes,
    turns: Turns<'a>,
    events: Events<'a>,
    node_outputs: RefCell<Vec<T>>,
}

impl<'a, T: Clone + Default> Schedule<'a, T> {
    pub fn new(nodes: &'a Nodes, graph: &'a Graph, events: Events<'a>) -> Self {
        Self {
            nodes,
            turns: Turns::new(graph),
            events,
            node_outputs: RefCell::new(vec![T::default(); nodes.len()]),
        }
    }

    /// Has [`Self::run`] leave a node out, as one that has succeeded.
    pub fn pass_over(&self, position: usize) {
        self.turns.end(position, true);
    }

    /// Visits every object in its turn, and returns the outcomes with their positions, in node order.
    pub async fn run(
        &self,
        on_failure: OnFailure,
        visit: impl AsyncFn(usize, &'a Handle, Turn<'a>) -> Outcome,
    ) -> Vec<(usize, Outcome)> {
        let started = Instant::now();
        let visit = &visit;
        let open = (0..self.nodes.len()).filter(|position| !self.turns.has_succeeded(*position));
        let visits = open.map(|position| async move {
            let turn = self.turn(position).await;
            let Some(handle) = self.nodes[position].handle() else {
                self.turns.end(position, matches!(turn, Turn::Go));
                return None;
            };
            // Boxed, so that the thousands of nodes that are only waiting stay small.
            let mut outcome = Box::pin(visit(position, handle, turn)).await;
            outcome.elapsed = started.elapsed();
            (self.events)(Event::Finished(&outcome));
            self.turns.end(
                position,
                outcome.state.is_success() || on_failure == OnFailure::GoOn,
            );
            Some((position, outcome))
        });
        let mut visits: FuturesUnordered<_> = visits.collect();
        // Outcomes are large, so they are neither copied to grow nor to be sorted.
        let mut outcomes = Vec::with_capacity(visits.len());
        while let Some(ended) = visits.next().await {
            outcomes.extend(ended);
        }
        outcomes.sort_unstable_by_key(|(position, _)| *position);
        outcomes
    }

    async fn turn(&self, position: usize) -> Turn<'a> {
        let on_queued = |behind: usize| {
            if let Some(id) = self.nodes[position].id() {
                (self.events)(Event::Queued {
                    id,
                    behind: &self.nodes[behind],
                });
            }
        };
        match self.turns.wait(position, on_queued).await {
            Ok(()) => Turn::Go,
            Err(dependency) => Turn::Blocked(&self.nodes[dependency]),
        }
    }

    pub fn mark_written(&self, position: usize) {
        self.turns.mark_written(position);
    }

    /// Dependents read it in their turn.
    pub fn publish(&self, position: usize, node_output: T) {
        self.node_outputs.borrow_mut()[position] = node_output;
    }

    pub fn node_output(&self, position: usize) -> T {
        self.node_outputs.borrow()[position].clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        deploy::engine::report::{ObjectError, OutcomeState},
        plan::{Edge, Need},
        testing::stacks::plan_of,
    };
    use std::time::Duration;
    use tokio::time::sleep;

    /// Each of the objects a, b and c takes a second to be written and ten more to be ready. Node 3 is a barrier.
    async fn play(edges: &[(usize, usize, Need)], never_ready: &str) -> Vec<(OutcomeState, u64)> {
        let secret = |name| format!("{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}}}");
        let mut nodes = plan_of(&["a", "b", "c"].map(secret).join("\n---\n")).nodes;
        nodes.push(Node::Barrier("the first wave".into()));
        let edges = edges
            .iter()
            .map(|(from, to, need)| Edge::new(*from, *to, *need, ""));
        let (graph, _) = Graph::build(nodes.len(), edges.collect(), Vec::new());
        let schedule = Schedule::<()>::new(&nodes, &graph, &|_| {});
        let visit = async |position, handle: &Handle, turn| {
            let mut outcome = Outcome::of(handle);
            if let Turn::Blocked(dependency) = turn {
                outcome.fail(ObjectError::skipped(dependency));
                return outcome;
            }
            sleep(Duration::from_secs(1)).await;
            schedule.mark_written(position);
            sleep(Duration::from_secs(10)).await;
            if handle.id.name == never_ready {
                outcome.fail(ObjectError::failed("broken"));
            }
            outcome
        };
        let outcomes = schedule.run(OnFailure::Block, visit).await.into_iter();
        outcomes
            .map(|(_, outcome)| (outcome.state, outcome.elapsed.as_secs()))
            .collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_node_waits_only_as_far_as_its_edge_asks() {
        let ends = play(&[(1, 0, Need::Written), (2, 0, Need::Ready)], "").await;
        assert_eq!(
            ends,
            [
                (OutcomeState::Done, 11),
                (OutcomeState::Done, 12),
                (OutcomeState::Done, 22)
            ]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_blocks_only_those_that_need_it_ready() {
        let ends = play(&[(1, 0, Need::Written), (2, 0, Need::Ready)], "a").await;
        assert_eq!(
            ends,
            [
                (OutcomeState::Failed, 11),
                (OutcomeState::Done, 12),
                (OutcomeState::Skipped, 11)
            ]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_barrier_passes_on_both_the_wait_and_the_failure() {
        let edges = [
            (3, 0, Need::Ready),
            (3, 1, Need::Ready),
            (2, 3, Need::Ready),
        ];
        assert_eq!(play(&edges, "").await[2], (OutcomeState::Done, 22));
        assert_eq!(play(&edges, "b").await[2], (OutcomeState::Skipped, 11));
    }
}
