//! Getting one object out of the way of its successor.

use super::{predict, refusal, replace, write::Write};
use crate::{
    cluster::{Attempt, Error, Status},
    deploy::{
        engine::{Context, Event, ObjectError, Outcome, Rejection, desired},
        reconcile::{options::Mode, state::LiveState, step::ApplyRules},
    },
    manifest::{Json, Object},
    ownership::Scaling,
    plan::{Handle, InputObject, MutatedManifest},
    readiness::Waiter,
};
use serde_json::Value;
use std::sync::Arc;

pub struct Replacer<'a> {
    pub context: Context<'a>,
    pub rules: ApplyRules<'a>,
    pub live_state: &'a LiveState,
    pub waiter: &'a Waiter,
    pub object: &'a InputObject,
}

impl Replacer<'_> {
    /// The successor as a preview shows it.
    pub fn foresee(&self, old: &Arc<Value>, write: &Write, mutated: &MutatedManifest) -> Value {
        let desired = self.with_count_of(Some(old), successor(write));
        let mut after = replace::foreseen_successor(old, &desired);
        predict::mark_unknown(&mut after, &desired, &mutated.unknown_fields);
        after
    }

    /// Fails unless the object may be replaced, and its successor would be accepted.
    pub async fn clear(
        &self,
        write: &Write<'_>,
        mutated: &MutatedManifest<'_>,
        refusal: &Error,
        outcome: &mut Outcome,
    ) -> Result<(), ObjectError> {
        let live = write.live.unwrap_or(&Value::Null);
        let fields = refusal::immutable_fields(refusal).join(" and ");
        let checks = async {
            if let Some(obstacle) = self.obstacle(live) {
                // An expected error is matched against the server's own words.
                if self.rules.options.mode.is_test() {
                    return Err(refusal::explain(refusal, write));
                }
                return Err(format!(
                    "the edit changes {fields}, which is immutable; {obstacle}"
                ));
            }
            if matches!(
                self.rules.options.mode,
                Mode::Preflight | Mode::ServerDryRun
            ) {
                let Handle { resource, id, .. } = write.object;
                if let Err(error) = write.cluster.delete(resource, id, live.uid(), true).await
                    && error.status().is_some_and(Status::is_by_authorizer)
                {
                    return Err(format!(
                        "it cannot be edited, and cannot be replaced: {error}"
                    ));
                }
            }
            replace::check_readers(write.cluster, live).await?;
            replace::check_adoption(write.cluster, live, write.desired).await?;
            if !mutated.unknown_fields.is_empty() {
                return Ok(());
            }
            match replace::check_successor(
                self.context.cluster_handle,
                write.object,
                &successor(write),
                write.live,
                write.options(),
            )
            .await
            {
                Err(error)
                    if self.rules.options.mode.is_preview()
                        && predict::excuse(&error, write.changed_dependencies, &[]).is_some() =>
                {
                    Ok(())
                }
                checked => checked.map_err(|error| {
                    let why = refusal::explain(&error, write);
                    format!(
                        "it cannot be edited, and is not replaced because \
                         the new one would be refused: {why}"
                    )
                }),
            }
        };
        let cleared = self
            .context
            .stop
            .unless(checks)
            .await
            .map_err(ObjectError::not_started)?;
        cleared.map_err(|why| {
            let object_error = ObjectError::failed(why).reported_if(true);
            object_error.rejected(Some(Rejection::Immutable))
        })?;
        outcome.message = format!("{fields} cannot be edited");
        Ok(())
    }

    pub fn obstacle(&self, live: &Value) -> Option<String> {
        replace::obstacle(self.object, live, self.rules.options.replacing)
    }

    /// An autoscaled workload's successor starts with as many replicas as it had.
    pub fn with_count_of(&self, replaced: Option<&Arc<Value>>, mut desired: Value) -> Value {
        // A run that was killed between the two has left the count on the record.
        let noted = self
            .live_state
            .past
            .facts
            .get(self.object.id())
            .and_then(|facts| facts.replicas);
        if let Some(replicas) = replaced.map_or(noted, |old| self.autoscaled_count(old)) {
            desired.put(&["spec", "replicas"], replicas);
        }
        desired
    }

    pub fn autoscaled_count(&self, live: &Arc<Value>) -> Option<u64> {
        let scaling = self
            .live_state
            .circumstances(self.object, Some(live))
            .scaling;
        live["spec"]["replicas"]
            .as_u64()
            .filter(|_| scaling == Scaling::Autoscaler)
    }

    /// Deletes this version of the object, and waits until it is gone.
    pub async fn remove(&self, old: Arc<Value>) -> Result<Attempt<()>, ObjectError> {
        let handle = &self.object.handle;
        let cluster = &self.context.cluster_handle.cluster;
        let deletion =
            cluster.delete_seen(&handle.resource, &old, replace::propagation(&handle.id));
        let answer = self.context.stop.finishing(deletion).await;
        let attempt = answer
            .map_err(|stopped| {
                ObjectError::stopped(stopped, "its deletion was sent but not answered")
            })?
            .map_err(ObjectError::failed)?;
        if let Attempt::Done(Some(lingering)) = &attempt {
            self.await_removal(Arc::new(lingering.clone())).await?;
        }
        Ok(attempt.map(drop))
    }

    pub async fn await_removal(&self, old: Arc<Value>) -> Result<(), ObjectError> {
        let on_waiting = |reason: &str| {
            self.context.emit(Event::Waiting {
                id: self.object.id(),
                reason,
            })
        };
        Ok(self
            .waiter
            .until_gone(&self.object.handle.resource, old, &on_waiting)
            .await?)
    }
}

/// What would be created in the place of the object that `write` edits.
fn successor(write: &Write) -> Value {
    desired::prepare(
        write.manifest.clone(),
        &write.object.resource,
        write.apply_identity,
        None,
    )
}
