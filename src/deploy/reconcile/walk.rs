//! The life of each object in an apply: wait for its turn, decide its step, carry that out, wait until it is ready.

use super::hooks::HookRuns;
use super::{
    object::{
        Executor, Impact, NodeOutput, ReadinessWait, SourceState, Transition, WalkState, late,
        perform, predict, preview,
    },
    options::Wait,
    restarts::Restarts,
    state::{LiveState, grants},
    step::ApplyRules,
};
use crate::{
    cluster::Error,
    deploy::engine::{
        Action, ClusterWaiter, Context, Event, ObjectError, OnFailure, Outcome, Turn, desired,
    },
    manifest::{Json, masking},
    plan::{Directives, Handle, HookTurn, InputObject, Need, Node, Plan},
};
use crate::{
    deploy::engine::ttl,
    inventory::{InventoryClient, JobRun},
    manifest::{APPLIED, Object},
};
use serde_json::Value;
use std::{collections::HashSet, sync::Arc, time::Duration};

/// The API server learns of a webhook configuration through a watch, and admits objects unchecked until it has.
const WEBHOOK_UPTAKE: Duration = Duration::from_millis(250);

pub struct Walk<'a> {
    context: Context<'a>,
    state: WalkState<'a>,
    /// By node, the most that any dependent needs of it.
    needs: Vec<Option<Need>>,
    /// The nodes that mutations read.
    sources: HashSet<usize>,
    restarts: Option<&'a Restarts<'a>>,
    hook_runs: HookRuns,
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
    pub async fn run(self) -> Vec<Outcome> {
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
            if let Err(object_error) = result {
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
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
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
        Box::pin(self.hook_runs.run(&executor, turn, is_awaited, outcome)).await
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

    async fn work_on(
        &self,
        position: usize,
        handle: &Handle,
        input: Option<&InputObject>,
        cluster_waiter: ClusterWaiter<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), ObjectError> {
        let live = self
            .current(position, handle, cluster_waiter.context, outcome)
            .await?;
        let mut transition = match (input, live) {
            (Some(object), live) => {
                let executor = Executor::new(&self.state, cluster_waiter, position, object);
                let transition = if self.is_preview() {
                    Box::pin(preview(&executor, live, outcome)).await?
                } else {
                    Box::pin(perform::apply(&executor, live, outcome)).await?
                };
                self.context.emit(Event::Acted(outcome));
                let Some(transition) = transition else {
                    return Ok(());
                };
                transition
            }
            (None, Some(live)) => Transition::none(live),
            (None, None) if self.state.live_state.object(position).is_some() => {
                return Err(ObjectError::failed("it no longer exists"));
            }
            (None, None) => {
                return Err(ObjectError::failed(
                    "it is named as a dependency, but is neither in the input nor in the cluster",
                ));
            }
        };
        let no_directives = Directives::default();
        let readiness_wait = ReadinessWait {
            context: cluster_waiter.context,
            waiter: cluster_waiter.waiter,
            mode: &self.state.rules.options.mode,
            object: handle,
            manifest: input.map(|object| &object.body),
            directives: input.map_or(&no_directives, |object| &object.directives),
        };
        let mut node_output = self.node_output(position, handle, &transition);
        let is_source = self.sources.contains(&position);
        if self.is_preview() {
            if is_source {
                node_output.source = previewed_source(transition, &readiness_wait);
            }
            self.state.schedule.publish(position, node_output);
            return Ok(());
        }

        if let Some((restarts, object)) = self.restarts.zip(input) {
            let restarting = restarts.after_write(
                cluster_waiter.context,
                position,
                object,
                outcome,
                &transition.after,
            );
            if let Some(restarted) = Box::pin(restarting).await? {
                transition.after = Arc::new(restarted);
                cluster_waiter.waiter.note_written(&transition.after);
            }
        }
        // They are half of its size, and a wait has no use for them.
        if !is_source && let Some(after) = Arc::get_mut(&mut transition.after) {
            after.take_at(&["metadata", "managedFields"]);
        }
        if outcome.is_changed() {
            cluster_waiter.waiter.note_written(&transition.after);
        }
        if handle.id.is_webhook_configuration()
            && outcome.is_changed()
            && self.needs[position].is_some()
        {
            tokio::time::sleep(WEBHOOK_UPTAKE).await;
        }
        self.state.schedule.publish(position, node_output.clone());
        let job = input.filter(|object| ttl::has_ttl(&object.body));
        let job = job.map(|object| Executor::new(&self.state, cluster_waiter, position, object));
        let digest = transition
            .after
            .annotation(APPLIED)
            .unwrap_or_default()
            .to_owned();
        let note_run = async |succeeded: Option<bool>| {
            let run = succeeded.map(|succeeded| JobRun {
                digest: digest.clone(),
                succeeded,
                label: None,
            });
            match &job {
                Some(job) => job.note(|facts| facts.ran = run).await,
                None => Ok(()),
            }
        };
        // Its TTL may remove it before any other run sees it.
        if !transition.after.has_condition("Failed") {
            note_run(Some(transition.after.has_condition("Complete"))).await?;
        }
        self.state.schedule.mark_written(position);
        if self.needs[position] == Some(Need::Ready) || self.state.rules.options.wait == Wait::All {
            node_output.has_taken_time |=
                !handle.id.is_container() && readiness_wait.judge(&transition.after).is_unready();
            let waited = readiness_wait
                .until_ready(transition.before.as_deref(), transition.after)
                .await;
            match &waited {
                Ok(_) => note_run(Some(true)).await?,
                Err(error) if error.is_failure() => note_run(None).await?,
                Err(_) => {}
            }
            let (ready, ready_level) = waited?;
            readiness_wait.conclude(&ready, ready_level, outcome);
            if is_source {
                node_output.source = Some(SourceState::Ready(ready));
            }
            self.state.schedule.publish(position, node_output);
        }
        Ok(())
    }

    fn node_output(&self, position: usize, handle: &Handle, transition: &Transition) -> NodeOutput {
        // What it held before may have been passed on, whatever it holds from now.
        let held_secret = || {
            let before = transition.before.as_ref();
            before.is_some_and(|before| {
                !self
                    .state
                    .secrecy
                    .secret_fields(&handle.id.cluster, before)
                    .is_empty()
            })
        };
        NodeOutput {
            impact: transition.impact,
            has_taken_time: self.has_waited(position),
            holds_secret: self.state.secrecy.is_tainted(position)
                || transition.took_a_secret
                || held_secret(),
            source: None,
        }
    }

    /// The live object at the start of its turn.
    async fn current(
        &self,
        position: usize,
        handle: &Handle,
        context: Context<'_>,
        outcome: &mut Outcome,
    ) -> Result<Option<Arc<Value>>, ObjectError> {
        match &self.state.live_state.live[position] {
            Ok(None) => return Ok(None),
            Ok(Some(live)) if !self.may_have_changed(position) => return Ok(Some(live.clone())),
            Err(error) => {
                match self
                    .state
                    .live_state
                    .grants
                    .pending_for(context.cluster_handle, handle, error)
                    .await
                {
                    Some(binding) if self.is_preview() => {
                        outcome.unchecked = Some(predict::needs_first(binding));
                        return Ok(None);
                    }
                    Some(_) => grants::until_readable(context, handle).await?,
                    None => {}
                }
            }
            Ok(Some(_)) => {}
        }
        let live = context.read(handle, &handle.resource).await?;
        let was_unseen = matches!(
            self.state.live_state.live[position],
            Err(Error::Unreached(_))
        );
        let is_reviewed = self.state.rules.options.expected_plan.is_some()
            && self.state.plan.nodes[position].input().is_some();
        if was_unseen && is_reviewed && live.is_some() {
            return Err(ObjectError::failed(
                "it exists, but was reviewed as new, before its cluster answered; run `kubectl kstack diff` again",
            ));
        }
        Ok(live.map(Arc::new))
    }

    /// Whether time has passed since the live state was read, or something that it waited for has changed and may have changed it in
    /// turn, as a Job can. A write would find that out, but an object that is left as it is would not.
    fn may_have_changed(&self, position: usize) -> bool {
        let follows_a_change =
            self.state
                .changed_dependencies(position)
                .any(|(id, need, impact)| {
                    impact == Impact::Replaced || (need == Need::Ready && !id.is_container())
                });
        !self.is_preview() && (follows_a_change || self.has_waited(position))
    }

    fn has_waited(&self, position: usize) -> bool {
        self.state.plan.graph.of(position).iter().any(|edge| {
            // A hook, or a whole wave, may have done anything.
            let is_after_work =
                self.state.plan.nodes[edge.to].id().is_none() && !self.state.live_state.is_idle();
            is_after_work || self.state.schedule.node_output(edge.to).has_taken_time
        })
    }
}

/// Nothing can be said of a source that does not exist yet, or is still on its way.
fn previewed_source(transition: Transition, readiness_wait: &ReadinessWait) -> Option<SourceState> {
    let Transition {
        before,
        after,
        impact,
        ..
    } = transition;
    let before = before.filter(|before| !readiness_wait.judge(before).is_unready())?;
    Some(match impact {
        Impact::Unchanged => SourceState::Ready(after),
        _ => SourceState::Predicted { before, after },
    })
}
