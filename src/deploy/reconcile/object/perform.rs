//! Making one object what its manifest says. A conflict sends it back to decide again.

use super::{
    execute::{Executor, Next},
    refusal,
    send::{Sent, WriteSender},
    transition::{StepProgress, Transition},
    write::Write,
};
use crate::{
    cluster::{Attempt, Error},
    deploy::engine::{Event, KEEPS_CHANGING, ObjectError, Outcome},
    manifest::{APPLIED, Object},
    ownership::intact,
    plan::MutatedManifest,
};
use serde_json::Value;
use std::sync::Arc;

/// `None` is a Job that has come and gone.
pub async fn apply(
    executor: &Executor<'_>,
    mut live: Option<Arc<Value>>,
    outcome: &mut Outcome,
) -> Result<Option<Transition>, ObjectError> {
    let (mut sender, replacer) = (sender(executor), executor.replacer());
    let mut progress = StepProgress::start(live.clone());
    let mut conflicts = 0;
    let after = loop {
        let (desired, seen) = match executor
            .decide(live.as_ref(), &mut progress.mutated, outcome)
            .await?
        {
            Next::Write {
                desired,
                live: None,
            } => (
                replacer.with_count_of(progress.replaced.as_ref(), desired),
                None,
            ),
            Next::Write { desired, live } => (desired, live),
            Next::AwaitRemoval(old) => {
                sender.slot = None;
                replacer.await_removal(old).await?;
                (live, progress.before, progress.was_gone) = (None, None, true);
                continue;
            }
            Next::Leave(live) => break live,
            Next::Spent => return Ok(None),
        };
        let mutated = progress
            .mutated
            .get_or_insert_with(|| MutatedManifest::as_written(executor.object));
        let write = executor.write(mutated, &desired, seen.as_deref());
        let is_deleted = progress.replaced.is_some();
        sender.has_made_room = is_deleted;
        let sent = sender.send(&write).await;
        let (now, refusal) =
            match sent.map_err(|object_error| after_deletion(object_error, is_deleted))? {
                Sent::Tried(Attempt::Done(written)) => break Arc::new(written),
                Sent::Tried(Attempt::Outdated { now, refusal }) => (now, refusal),
                Sent::Uneditable(refusal) => {
                    sender.slot = None;
                    replacer.clear(&write, mutated, &refusal, outcome).await?;
                    match replacer.remove(seen.clone().unwrap_or_default()).await? {
                        Attempt::Done(()) => {
                            (live, progress.replaced) = (None, progress.before.take());
                            continue;
                        }
                        Attempt::Outdated { now, refusal } => (now, refusal),
                    }
                }
            };
        conflicts += 1;
        note_conflict(executor, conflicts, &refusal, &write)?;
        live = now.map(Arc::new);
        if !live
            .as_ref()
            .is_some_and(|now| is_own_doing(executor, &write, now))
        {
            progress.before.clone_from(&live);
        }
    };
    Ok(Some(progress.end(executor, after, outcome)))
}

/// Fails if deciding again cannot help.
fn note_conflict(
    executor: &Executor<'_>,
    conflicts: u32,
    refusal: &Error,
    write: &Write,
) -> Result<(), ObjectError> {
    if conflicts == 1 {
        return Ok(());
    }
    if refusal::conflicts(refusal).next().is_some() {
        return Err(ObjectError::failed(refusal::explain(refusal, write)).reported_if(true));
    }
    if let Some(stopped) = executor.context.stop.reason() {
        return Err(ObjectError::stopped(stopped, KEEPS_CHANGING));
    }
    executor.context.emit(Event::Waiting {
        id: executor.object.id(),
        reason: KEEPS_CHANGING,
    });
    Ok(())
}

/// Whether a write conflicted with itself, as when its first reply was lost.
fn is_own_doing(executor: &Executor<'_>, write: &Write, now: &Value) -> bool {
    match executor.walk.rules.stack {
        // Only the run that holds a stack gives objects its marks.
        Some(stack) if write.live.is_none() => stack.has_marked(now, &write.object.id.cluster),
        Some(_) => now.annotation(APPLIED) == write.desired.annotation(APPLIED),
        None => intact::is_intact(write.desired, now, write.apply_identity.manager),
    }
}

fn sender<'a>(executor: &Executor<'a>) -> WriteSender<'a> {
    WriteSender {
        context: executor.context,
        plan: executor.walk.plan,
        options: executor.walk.rules.options,
        slots: &executor.walk.slots,
        grants: &executor.walk.live_state.grants,
        slot: None,
        has_made_room: false,
    }
}

fn after_deletion(object_error: ObjectError, is_deleted: bool) -> ObjectError {
    if is_deleted {
        object_error.after("the old one has been deleted, and the new one is not there")
    } else {
        object_error
    }
}
