//! The turn of one ordinary object.

use super::Walk;
use crate::deploy::reconcile::object::{baseline, claims};
use crate::deploy::reconcile::{
    object::{
        Executor, Impact, NodeOutput, ReadinessWait, SourceState, Transition, perform, preview,
    },
    options::Wait,
};
use crate::readiness::ReadyLevel;
use crate::{deploy::engine::ttl, inventory::JobRun, manifest::Object};
use crate::{
    deploy::engine::{Action, ClusterWaiter, Event, ObjectError, Outcome},
    manifest::Json,
    plan::{Directives, Handle, InputObject, Need},
};
use std::{sync::Arc, time::Duration};

/// The API server learns of a webhook configuration through a watch, and admits objects unchecked until it has.
const WEBHOOK_UPTAKE: Duration = Duration::from_millis(250);

impl Walk<'_> {
    pub(super) async fn work_on(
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
                    if let Some(live) = &live {
                        cluster_waiter.waiter.before_write(live, &object.body).await;
                    }
                    let applied = Box::pin(perform::apply(&executor, live, outcome)).await?;
                    let has_dependents = self.needs[position].is_some();
                    if let Some(transition) = applied
                        .as_ref()
                        .filter(|_| has_dependents && outcome.is_changed())
                    {
                        baseline::note_written(&executor, &transition.after);
                    }
                    outcome.write.effect.precedes_all_pods = self
                        .state
                        .live_state
                        .is_in_new_namespace(self.state.plan, object.id())
                        && !self.has_waited(position)
                        && self.barrier_before(position).is_none();
                    applied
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
        let is_unfinished = self.state.live_state.past.stack_state.unfinished.is_some();
        let is_new = matches!(outcome.action, Some(Action::Created | Action::Replaced));
        let mut growing = Vec::new();
        if input.is_some()
            && (is_new || is_unfinished)
            && claims::has_templates(&transition.after)
            && self.may_ask_server()
        {
            growing = Box::pin(claims::grow(
                cluster_waiter,
                &transition.after,
                self.is_preview(),
                outcome,
            ))
            .await?;
        }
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

        let mut is_touched = outcome.is_changed() || is_unfinished;
        if let Some((restarts, object)) = self.restarts.zip(input) {
            let restarting = restarts.after_write(
                cluster_waiter.context,
                position,
                object,
                outcome,
                &transition.after,
            );
            if let Some(restarted) = Box::pin(restarting).await? {
                (transition.after, is_touched) = (Arc::new(restarted), true);
            }
        }
        // They are half of its size, and a wait has no use for them.
        if !is_source && let Some(after) = Arc::get_mut(&mut transition.after) {
            after.take_at(&["metadata", "managedFields"]);
        }
        if is_touched && input.is_some() {
            cluster_waiter
                .waiter
                .note_written(transition.before.as_ref(), &transition.after);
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
        let note_run = async |run| match &job {
            Some(job) => job.note(|facts| facts.ran = run).await,
            None => Ok(()),
        };
        // Its TTL may remove it before any other run sees it.
        if job.is_some() && !transition.after.has_condition("Failed") {
            note_run(ttl::run_of(&transition.after)).await?;
        }
        self.state.schedule.mark_written(position);
        let awaits_all = self.state.rules.options.wait == Wait::All;
        if self.needs[position] != Some(Need::Ready) && !awaits_all {
            return Ok(());
        }
        let takes_time =
            !handle.id.is_container() && readiness_wait.judge(&transition.after).is_unready();
        node_output.has_taken_time |= takes_time;
        let waited = readiness_wait
            .until_ready(transition.before.as_deref(), transition.after)
            .await;
        match &waited {
            Ok((ready, _)) if job.is_some() => {
                note_run(ttl::run_of(ready).map(|run| JobRun {
                    succeeded: true,
                    ..run
                }))
                .await?
            }
            Err(error) if error.is_failure() => note_run(None).await?,
            _ => {}
        }
        let (ready, ready_level) = waited?;
        Box::pin(claims::until_grown(cluster_waiter, &handle.id, growing)).await?;
        if takes_time {
            self.confirmation.note_wait();
        }
        if awaits_all && input.is_some() && ready_level == ReadyLevel::Ready {
            self.confirmation.note_ready(
                position,
                &readiness_wait,
                &ready,
                is_touched || takes_time,
            );
        }
        readiness_wait.conclude(&ready, ready_level, outcome);
        if is_source {
            node_output.source = Some(SourceState::Ready(ready));
        }
        self.state.schedule.publish(position, node_output);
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
