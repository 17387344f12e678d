//! Holding a stack's prune back until all stacks of its project have been applied. The stack keeps its lock meanwhile.

use tokio::sync::watch;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Applying,
    /// With whether it is about to prune a Namespace or a CRD.
    Waiting(bool),
    /// With whether it may prune.
    Opened(bool),
    /// With whether it has succeeded.
    Ended(bool),
}

pub struct PruneGate(watch::Sender<State>);

impl Default for PruneGate {
    fn default() -> Self {
        Self(watch::Sender::new(State::Applying))
    }
}

impl PruneGate {
    async fn until(&self, is_reached: impl Fn(State) -> bool) -> State {
        let mut updates = self.0.subscribe();
        let reached = updates.wait_for(|state| is_reached(*state)).await;
        reached.map_or(State::Ended(false), |state| *state)
    }

    /// For a stack whose objects are ready. Says whether it may prune.
    pub(super) async fn pass(&self, prunes_containers: bool) -> bool {
        self.0.send_replace(State::Waiting(prunes_containers));
        self.until(|state| matches!(state, State::Opened(_))).await == State::Opened(true)
    }

    pub fn end(&self, has_succeeded: bool) {
        self.0.send_replace(State::Ended(has_succeeded));
    }

    /// Says whether the stack's objects have become ready.
    pub async fn until_applied(&self) -> bool {
        self.until(|state| state != State::Applying).await != State::Ended(false)
    }

    pub fn prunes_containers(&self) -> bool {
        *self.0.borrow() == State::Waiting(true)
    }

    /// Lets the stack end, and says whether it has succeeded.
    pub async fn open(&self, may_prune: bool) -> bool {
        self.0.send_modify(|state| {
            if let State::Waiting(_) = state {
                *state = State::Opened(may_prune);
            }
        });
        self.until(|state| matches!(state, State::Ended(_))).await == State::Ended(true)
    }
}
