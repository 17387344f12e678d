//! The one scheduler: every node of a graph runs at once, and waits for just its own dependencies.
//!
//! A node is an object of a stack, a stack of a project, or an environment of a rollout.

use crate::plan::{Graph, Need};
use tokio::sync::watch;

#[derive(Clone, Copy)]
enum Stage {
    Waiting,
    Written,
    Succeeded,
    FailedAfterWrite,
    Failed,
}

impl Stage {
    /// `None` while it is too early to say.
    fn meets(self, need: Need) -> Option<bool> {
        match (self, need) {
            (Self::Waiting, _) | (Self::Written, Need::Ready) => None,
            (Self::FailedAfterWrite, Need::Ready) | (Self::Failed, Need::Written | Need::Ready) => {
                Some(false)
            }
            _ => Some(true),
        }
    }
}

pub struct Turns<'a> {
    graph: &'a Graph,
    stages: Vec<watch::Sender<Stage>>,
}

impl<'a> Turns<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let stages = (0..graph.size()).map(|_| watch::Sender::new(Stage::Waiting));
        Self {
            graph,
            stages: stages.collect(),
        }
    }

    /// The error is a dependency that never came far enough. `on_queued` hears of each one that has to be waited for.
    pub async fn wait(&self, position: usize, on_queued: impl Fn(usize)) -> Result<(), usize> {
        for edge in self.graph.of(position) {
            let mut updates = self.stages[edge.to].subscribe();
            if updates.borrow().meets(edge.need).is_none() {
                on_queued(edge.to);
            }
            let reached = updates
                .wait_for(|stage| stage.meets(edge.need).is_some())
                .await;
            if !reached.is_ok_and(|stage| stage.meets(edge.need) == Some(true)) {
                return Err(edge.to);
            }
        }
        Ok(())
    }

    pub fn has_succeeded(&self, position: usize) -> bool {
        matches!(*self.stages[position].borrow(), Stage::Succeeded)
    }

    /// Lets go the dependents that wait only for the write.
    pub fn mark_written(&self, position: usize) {
        self.stages[position].send_replace(Stage::Written);
    }

    pub fn end(&self, position: usize, has_succeeded: bool) {
        self.stages[position].send_modify(|stage| {
            *stage = match stage {
                _ if has_succeeded => Stage::Succeeded,
                Stage::Written => Stage::FailedAfterWrite,
                _ => Stage::Failed,
            }
        });
    }
}
