//! The life of each object in an apply: wait for its turn, decide its step, carry that out, wait until it is ready.

mod reread;
mod turn;

use super::hooks::HookRuns;
use super::{confirm::Confirmation, options::Mode};
use super::{
    object::{Executor, Impact, NodeOutput, WalkState, late},
    options::Wait,
    restarts::Restarts,
    state::LiveState,
    step::ApplyRules,
};
use crate::inventory::InventoryClient;
use crate::{
    deploy::engine::{
        Action, ClusterWaiter, Context, Event, ObjectError, OnFailure, Outcome, Turn, desired,
    },
    manifest::masking,
    plan::{Handle, HookTurn, InputObject, Need, Node, Plan},
};
use crate::{plan::Phase, readiness::ReadyLevel};
use std::collections::HashSet;

pub struct Walk<'a> {
    context: Context<'a>,
    state: WalkState<'a>,
    /// By node, the most that any dependent needs of it.
    needs: Vec<Option<Need>>,
    /// The nodes that mutations read.
    sources: HashSet<usize>,
    restarts: Option<&'a Restarts<'a>>,
    hook_runs: HookRuns,
    confirmation: Confirmation,
    listings: reread::Listings,
}

impl<'a> Walk<'a> {
    pub fn new(
        context: Context<'a>,
        plan: &'a Plan,
        rules: ApplyRules<'a>,
        live_state: &'a LiveState,
    ) -> Self {
        let mut needs = vec![None; plan.nodes.len()];
        for edge in plan.graph.all() {
            needs[edge.to] = needs[edge.to].max(Some(edge.need));
        }
        let mut sources = HashSet::new();
        for object in plan.objects() {
            for substitution in &object.directives.substitutions {
                sources.extend(plan.nodes.position(&substitution.source));
            }
        }
        Self {
            context,
            state: WalkState::new(context, plan, rules, live_state),
            needs,
            sources,
            restarts: None,
            hook_runs: HookRuns::new(plan, live_state),
            confirmation: Confirmation::default(),
            listings: reread::Listings::default(),
        }
    }

    /// Each workload is restarted in its turn, so that hooks and dependents meet the new pods.
    pub fn restarting(self, restarts: &'a Restarts<'a>) -> Self {
        Self {
            restarts: Some(restarts),
            ..self
        }
    }

    /// What a later run must know goes on the stack's record as it happens.
    pub fn noting(mut self, inventory_client: Option<&'a InventoryClient>) -> Self {
        self.state.inventory_client = inventory_client;
        self
    }

    /// An outside object has an outcome only if it held something back, or could not be checked.
    pub async fn run(&self) -> Vec<Outcome> {
        self.context
            .emit(Event::Planned(self.state.plan.nodes.written().count()));
        let on_failure = if self.is_preview() {
            OnFailure::GoOn
        } else {
            OnFailure::Block
        };
        let visit = async |position, handle, turn| {
            let mut outcome = Outcome::of(handle);
            let result = match turn {
                Turn::Go => {
                    self.state.slots.await_room().await;
                    // Boxed, so that the thousands that wait for room stay small.
                    Box::pin(self.work(position, handle, &mut outcome)).await
                }
                Turn::Blocked(dependency) => {
                    Err(ObjectError::skipped(format!("it depends on {dependency}")))
                }
            };
            if let Err(object_error) = result.and_then(|()| self.report_caveat(&mut outcome)) {
                outcome.fail(object_error);
            }
            self.hook_runs
                .end_turn(&self.state, position, &outcome)
                .await;
            outcome
        };
        let mut outcomes = self.state.schedule.run(on_failure, visit).await;
        outcomes.retain(
            |(position, outcome)| match &self.state.plan.nodes[*position] {
                Node::Outside(_) => !outcome.state.is_success() || outcome.unchecked.is_some(),
                Node::Hook(turn) => self.trigger_of(turn).is_some(),
                Node::Input(_) | Node::Barrier(_) => true,
            },
        );
        self.hook_runs.clean_up(&self.state, &outcomes).await;
        let mut outcomes = Vec::from_iter(outcomes.into_iter().map(|(_, outcome)| outcome));
        self.confirmation.correct(&self.state, &mut outcomes);
        outcomes
    }

    /// As [`Self::run`] in a preview that nobody sees. What is current takes no turn, unless a mutation reads it.
    pub async fn foresee(&self) -> Vec<Outcome> {
        let mut passed = Vec::new();
        for (position, object) in self.state.plan.nodes.inputs() {
            if self.state.live_state.is_current(position) && !self.sources.contains(&position) {
                self.state.schedule.pass_over(position);
                passed.push(&object.handle);
            }
        }
        let mut outcomes = self.run().await;
        outcomes.extend(passed.into_iter().map(|handle| Outcome {
            action: Some(Action::Unchanged),
            ..Outcome::of(handle)
        }));
        outcomes
    }

    /// After a run that has gone well so far: waits until its workloads have settled, and looks once more at all that was ready.
    pub async fn confirm(
        &self,
        outcomes: &mut [Outcome],
        has_waited_since: bool,
        awaits_old_pods: bool,
    ) {
        if has_waited_since {
            self.confirmation.note_wait();
        }
        if self
            .confirmation
            .settle(&self.state, awaits_old_pods)
            .await
            .is_ok()
        {
            self.confirmation.look_again(&self.state).await;
        }
        self.confirmation.correct(&self.state, outcomes);
    }

    fn report_caveat(&self, outcome: &mut Outcome) -> Result<(), ObjectError> {
        match outcome.write.caveat.clone() {
            Some(caveat) if self.is_preview() => {
                outcome.unchecked = outcome.unchecked.take().or(Some(caveat))
            }
            Some(caveat) if self.context.wait_options.is_strict => {
                return Err(ObjectError::failed(caveat));
            }
            Some(caveat) => outcome.reach(ReadyLevel::Noted(caveat)),
            None => {}
        }
        Ok(())
    }

    fn may_ask_server(&self) -> bool {
        !matches!(
            self.state.rules.options.mode,
            Mode::ClientDryRun | Mode::Preflight
        )
    }

    fn is_preview(&self) -> bool {
        self.state.rules.options.mode.is_preview()
    }

    async fn work(
        &self,
        position: usize,
        handle: &Handle,
        outcome: &mut Outcome,
    ) -> Result<(), ObjectError> {
        if self.state.live_state.is_hidden(position, self.state.rules)
            && self.state.plan.nodes[position].hook().is_none()
        {
            outcome.unchecked = Some("not compared, since it may not be read".into());
            return Ok(());
        }
        if let Some(left) = self.state.live_state.left.get(&position) {
            outcome.set(Action::Kept, &left.reason);
            self.context.emit(Event::Acted(outcome));
            return Ok(());
        }
        let node = &self.state.plan.nodes[position];
        if node
            .hook()
            .is_some_and(|turn| self.trigger_of(turn).is_none())
        {
            return Ok(());
        }
        let mode = &self.state.rules.options.mode;
        if node.is_outside()
            && self.is_preview()
            && !mode.is_preflight()
            && self.context.siblings.is_changing(&handle.id)
        {
            outcome.unchecked = Some("another stack writes it first".into());
            return Ok(());
        }
        if !self.is_preview() {
            self.context.until_reachable(&handle.id).await?;
        } else if self
            .state
            .live_state
            .coming_clusters
            .contains(&handle.id.cluster)
        {
            self.foresee_in_new_cluster(position, outcome);
            return Ok(());
        }
        let cluster_waiter = self.state.waiters.at(&handle.id.cluster)?;
        let is_late = self.state.plan.has_late_kind(&handle.id) && !self.is_preview();
        let Some(object) = node.written().filter(|_| is_late) else {
            return self
                .work_as(position, handle, node.written(), cluster_waiter, outcome)
                .await;
        };
        let settled = late::settle(cluster_waiter.context, object).await?;
        outcome.id = settled.id().clone();
        let context = cluster_waiter.context;
        let waiter = &context.waiter(
            &context.cluster_handle.catalog(),
            vec![settled.handle.wanted()],
        );
        let cluster_waiter = ClusterWaiter { context, waiter };
        Box::pin(self.work_as(
            position,
            &settled.handle,
            Some(&settled),
            cluster_waiter,
            outcome,
        ))
        .await
    }

    /// `object` is the node's own, unless its kind has come late.
    async fn work_as(
        &self,
        position: usize,
        handle: &Handle,
        object: Option<&InputObject>,
        cluster_waiter: ClusterWaiter<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), ObjectError> {
        let Some((turn, object)) = self.state.plan.nodes[position].hook().zip(object) else {
            return self
                .work_on(position, handle, object, cluster_waiter, outcome)
                .await;
        };
        let is_awaited =
            self.needs[position] == Some(Need::Ready) || self.state.rules.options.wait == Wait::All;
        let executor = Executor::new(&self.state, cluster_waiter, position, object);
        if turn.phase > Phase::Sync {
            let settled = Box::pin(self.confirmation.settle(&self.state, true)).await;
            settled.map_err(|failed| ObjectError::skipped(format!("it depends on {failed}")))?;
        }
        let result = Box::pin(self.hook_runs.run(&executor, turn, is_awaited, outcome)).await;
        if !self.is_preview() {
            self.confirmation.note_wait();
        }
        result
    }

    /// With nobody to ask, a preview shows the manifest as it is written.
    fn foresee_in_new_cluster(&self, position: usize, outcome: &mut Outcome) {
        let node = &self.state.plan.nodes[position];
        outcome.unchecked = Some(format!(
            "cluster {} does not answer yet, and is taken to be new",
            outcome.id.cluster
        ));
        let Some(object) = node.written() else {
            return;
        };
        outcome.hook = node.hook().and_then(|turn| self.trigger_of(turn));
        outcome.action = Some(if outcome.hook.is_some() {
            Action::Run
        } else {
            Action::Created
        });
        if self.state.rules.options.mode.is_diff() {
            let mut body = object.body.clone();
            desired::normalize(&mut body, &object.handle.resource);
            outcome.preview.change = Some(masking::change(None, Some(body), Vec::new()).written());
        }
        self.context.emit(Event::Acted(outcome));
        self.state.schedule.publish(
            position,
            NodeOutput {
                impact: Impact::Changed,
                ..NodeOutput::default()
            },
        );
    }

    /// What makes the hook run in this walk, if it does.
    fn trigger_of(&self, turn: &HookTurn) -> Option<String> {
        Some(turn.triggers(self.state.live_state.hook_event.as_slice()))
            .filter(|names| !names.is_empty())
    }
}
