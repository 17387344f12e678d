//! Running the hooks of one walk, and removing them as their policies say.

use super::{
    object::{Executor, Impact, NodeOutput, ReadinessWait, Transition, WalkState, run_hook},
    state::LiveState,
};
use crate::{
    deploy::engine::{Action, Event, ObjectError, Outcome, OutcomeState},
    manifest::Object,
    plan::{DeletePolicy, Handle, HookEvent, HookTurn, Phase, Plan, Unfinished, hook},
};
use futures::future::join_all;
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

pub struct HookRuns {
    /// By node, the hooks whose turn has not ended.
    open: RefCell<HashMap<usize, Phase>>,
    /// By node, those that have been written and not removed.
    written: RefCell<BTreeMap<usize, WrittenHook>>,
}

struct WrittenHook {
    handle: Handle,
    uid: String,
    has_succeeded: bool,
}

impl HookRuns {
    pub fn new(plan: &Plan, live_state: &LiveState) -> Self {
        let running = plan
            .nodes
            .hooks()
            .filter(|(_, turn)| !turn.triggers(live_state.hook_event.as_slice()).is_empty());
        Self {
            open: RefCell::new(
                running
                    .map(|(position, turn)| (position, turn.phase))
                    .collect(),
            ),
            written: RefCell::default(),
        }
    }

    /// `is_awaited` says whether it would be waited for as an ordinary object.
    pub async fn run(
        &self,
        executor: &Executor<'_>,
        turn: &HookTurn,
        is_awaited: bool,
        outcome: &mut Outcome,
    ) -> Result<(), ObjectError> {
        let (walk, position) = (executor.walk, executor.position);
        let Some(event) = walk.live_state.hook_event else {
            return Ok(());
        };
        let trigger = turn.triggers(&[event]);
        let remark = format!("{trigger} hook");
        outcome.hook = Some(trigger);
        let once = Once::of(executor, turn, event);
        if once.as_ref().is_some_and(Once::has_run) {
            outcome.set(
                Action::Unchanged,
                format!("this {remark} has run in an earlier try"),
            );
            outcome.state = OutcomeState::Ready;
            executor.context.emit(Event::Acted(outcome));
            return Ok(());
        }
        let mut started = None;
        if walk.rules.options.mode.is_preview() {
            let is_new = event == HookEvent::Install
                || walk.live_state.for_hooks(walk.plan).have_changed(event);
            run_hook::preview(executor, turn, is_new, outcome).await?;
        } else {
            let may_go_on = |old: &Value| once.as_ref().is_some_and(|once| once.is_under_way(old));
            started = run_hook::start(executor, turn, may_go_on, outcome).await?;
        }
        outcome.set(Action::Run, remark);
        executor.context.emit(Event::Acted(outcome));
        walk.schedule.publish(
            position,
            NodeOutput {
                impact: Impact::Changed,
                ..NodeOutput::default()
            },
        );
        let Some(Transition { before, after, .. }) = started else {
            return Ok(());
        };
        let handle = executor.object.handle.clone();
        self.written.borrow_mut().insert(
            position,
            WrittenHook {
                handle,
                uid: after.uid().into(),
                has_succeeded: false,
            },
        );
        if !turn.holds_up_its_stage() {
            self.end_turn(walk, position, outcome).await;
            walk.schedule.mark_written(position);
            if is_removed(turn, DeletePolicy::Succeeded) || !is_awaited {
                return Ok(());
            }
        }
        await_ready(executor, before, after, outcome).await?;
        match once {
            Some(once) => once.note_success().await,
            None => Ok(()),
        }
    }

    /// As in Helm, the hooks that have succeeded go when the last of their phase has had its turn.
    pub async fn end_turn(&self, walk: &WalkState<'_>, position: usize, outcome: &Outcome) {
        let Some(phase) = self.open.borrow_mut().remove(&position) else {
            return;
        };
        if let Some(written) = self.written.borrow_mut().get_mut(&position) {
            written.has_succeeded = outcome.state.is_success();
        }
        if !self.open.borrow().values().any(|open| *open == phase) {
            self.remove(walk, |_, turn, written| {
                turn.hook.is_helms
                    && turn.phase == phase
                    && written.has_succeeded
                    && is_removed(turn, DeletePolicy::Succeeded)
            })
            .await;
        }
    }

    /// Once the walk has ended. `outcomes` have their positions.
    pub async fn clean_up(&self, walk: &WalkState<'_>, outcomes: &[(usize, Outcome)]) {
        self.remove(walk, |position, turn, _| {
            let outcome = outcomes.iter().find(|(own, _)| *own == position);
            match outcome.map(|(_, outcome)| outcome.state) {
                Some(OutcomeState::Ready | OutcomeState::Done) => {
                    is_removed(turn, DeletePolicy::Succeeded)
                }
                Some(OutcomeState::Failed | OutcomeState::TimedOut) => {
                    is_removed(turn, DeletePolicy::Failed)
                }
                _ => false,
            }
        })
        .await;
    }

    async fn remove(
        &self,
        walk: &WalkState<'_>,
        is_due: impl Fn(usize, &HookTurn, &WrittenHook) -> bool,
    ) {
        let due: Vec<_> = self
            .written
            .borrow_mut()
            .extract_if(.., |position, written| {
                walk.plan.nodes[*position]
                    .hook()
                    .is_some_and(|turn| is_due(*position, turn, written))
            })
            .collect();
        let deletions = due
            .iter()
            .map(async |(_, WrittenHook { handle, uid, .. })| {
                let Ok(cluster_waiter) = walk.waiters.at(&handle.id.cluster) else {
                    return;
                };
                let context = cluster_waiter.context;
                let deletion =
                    context
                        .cluster_handle
                        .cluster
                        .delete(&handle.resource, &handle.id, uid, false);
                let why = match context.stop.finishing(deletion).await {
                    Ok(Ok(_)) => return,
                    Ok(Err(error)) => error.to_string(),
                    Err(stopped) => stopped.to_string(),
                };
                context.warn(&format!("the hook {} was not removed: {why}", handle.id));
            });
        join_all(deletions).await;
    }
}

fn is_removed(turn: &HookTurn, policy: DeletePolicy) -> bool {
    turn.may_be_deleted() && turn.hook.policies.contains(&policy)
}

async fn await_ready(
    executor: &Executor<'_>,
    before: Option<Arc<Value>>,
    after: Arc<Value>,
    outcome: &mut Outcome,
) -> Result<(), ObjectError> {
    let wait = ReadinessWait {
        context: executor.context,
        waiter: executor.waiter,
        mode: &executor.walk.rules.options.mode,
        object: &executor.object.handle,
        manifest: Some(&executor.object.body),
        directives: &executor.object.directives,
    };
    let (ready, ready_level) = wait.until_ready(before.as_deref(), after).await?;
    wait.conclude(&ready, ready_level, outcome);
    Ok(())
}

/// One of Helm's install hooks, which must not seed a database twice because the install is tried again.
struct Once<'a> {
    executor: &'a Executor<'a>,
    turn: &'a HookTurn,
    digest: &'a str,
}

impl<'a> Once<'a> {
    fn of(executor: &'a Executor<'a>, turn: &'a HookTurn, event: HookEvent) -> Option<Self> {
        let digest = turn.object.body.annotation(hook::DIGEST)?;
        let applies = event == HookEvent::Install
            && turn.hook.is_helms
            && executor.walk.rules.stack.is_some();
        applies.then_some(Self {
            executor,
            turn,
            digest,
        })
    }

    fn key(&self) -> String {
        let phase = if self.turn.phase == Phase::Pre {
            "pre"
        } else {
            "post"
        };
        format!("{phase}:{}", self.digest)
    }

    fn has_run(&self) -> bool {
        self.executor
            .walk
            .live_state
            .past
            .stack_state
            .finished_hooks
            .contains(&self.key())
    }

    /// Whether the object is this very turn, as an earlier try has started it.
    fn is_under_way(&self, old: &Value) -> bool {
        let is_retry =
            self.executor.walk.live_state.past.stack_state.unfinished == Some(Unfinished::Install);
        let is_of_both_phases = [Phase::Pre, Phase::Post].iter().all(|phase| {
            self.turn
                .hook
                .triggers(*phase, &[HookEvent::Install])
                .next()
                .is_some()
        });
        is_retry
            && !is_of_both_phases
            && old.annotation(hook::DIGEST) == Some(self.digest)
            && !hook::has_failed(old)
    }

    /// What only serves the tasks is written again, since a later one may need it.
    async fn note_success(&self) -> Result<(), ObjectError> {
        let Some(client) = self
            .executor
            .walk
            .inventory_client
            .filter(|_| hook::is_task(&self.turn.object.body))
        else {
            return Ok(());
        };
        if let Some(state) = &mut client.notes().stack_state {
            state.finished_hooks.insert(self.key());
        }
        let stored = self
            .executor
            .context
            .stop
            .finishing(client.store_notes())
            .await;
        let stored = stored
            .map_err(|stopped| ObjectError::stopped(stopped, "the record was not updated"))?;
        stored.map_err(|error| ObjectError::failed(format!("{error:#}")))
    }
}
