//! Making one object what its manifest says. A conflict sends it back to decide again.

use super::{
    baseline,
    execute::{Executor, Next},
    ignored, refusal,
    send::{Sent, WriteSender},
    transition::{StepProgress, Transition},
    write::Write,
};
use crate::cluster::Patch;
use crate::deploy::{engine::ttl, reconcile::options::Wait};
use crate::{
    cluster::{Attempt, Error},
    deploy::engine::{Context, Event, KEEPS_CHANGING, ObjectError, Outcome},
    manifest::{APPLIED, Object},
    ownership::intact,
    plan::{MutatedManifest, hook},
};
use serde_json::Value;
use serde_json::json;
use std::sync::Arc;

/// How far [`write`] has got.
enum Written {
    Done(Arc<Value>),
    /// A Job that has come and gone.
    Spent,
    /// This version cannot be edited, and may be replaced.
    Uneditable(Arc<Value>),
}

/// `None` is a Job that has come and gone.
pub async fn apply(
    executor: &Executor<'_>,
    live: Option<Arc<Value>>,
    outcome: &mut Outcome,
) -> Result<Option<Transition>, ObjectError> {
    let mut progress = StepProgress::start(live.clone());
    let mut written = write(executor, live, &mut progress, outcome).await?;
    loop {
        written = match written {
            Written::Done(after) => return Ok(Some(progress.end(executor, after, outcome))),
            Written::Spent => return Ok(None),
            Written::Uneditable(old) => {
                Box::pin(replace(executor, old, &mut progress, outcome)).await?
            }
        };
    }
}

/// Once the old object is deleted, only a second Ctrl-C keeps the new one from being made.
async fn replace(
    executor: &Executor<'_>,
    old: Arc<Value>,
    progress: &mut StepProgress<'_>,
    outcome: &mut Outcome,
) -> Result<Written, ObjectError> {
    let context = executor.context;
    if let Some(stopped) = context.stop.reason() {
        return Err(ObjectError::not_started(stopped));
    }
    let replicas = executor.replacer().autoscaled_count(&old);
    executor.note(|facts| facts.replicas = replicas).await?;
    let stop = &context.stop.uninterrupted();
    let wanted = vec![executor.object.handle.wanted()];
    let waiter = &Context { stop, ..context }.waiter(&context.cluster_handle.catalog(), wanted);
    let executor = &executor.under(stop, waiter);
    let mut own = StepProgress::start(progress.before.clone());
    let live = match executor.replacer().remove(old).await? {
        Attempt::Done(()) => {
            own.replaced = own.before.take();
            None
        }
        Attempt::Outdated { now, .. } => {
            own.before = now.map(Arc::new);
            own.before.clone()
        }
    };
    let written = write(executor, live, &mut own, outcome).await;
    (progress.before, progress.replaced) = (own.before, own.replaced);
    written
}

async fn write<'a>(
    executor: &Executor<'a>,
    mut live: Option<Arc<Value>>,
    progress: &mut StepProgress<'a>,
    outcome: &mut Outcome,
) -> Result<Written, ObjectError> {
    let (mut sender, replacer) = (sender(executor), executor.replacer());
    let is_deleted = progress.replaced.is_some();
    sender.has_made_room = is_deleted;
    let mut conflicts = 0;
    loop {
        let (mut desired, seen) = match executor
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
            Next::Leave(live) => return Ok(Written::Done(live)),
            Next::Spent => return Ok(Written::Spent),
        };
        if let (Some(stack), Some(seen)) = (executor.walk.rules.stack, &seen)
            && !stack.has_marked(seen, &executor.object.id().cluster)
        {
            // The record says so already, unless the object has appeared since the first read.
            executor.note(|facts| facts.adopted = true).await?;
        }
        let is_held_back = keep_job_until_noted(executor, &mut desired, seen.as_deref()).await?;
        // What replaces an object may take over its pods, and gets its baseline from a look at them.
        if !is_deleted {
            baseline::carry(executor, &mut desired, seen.as_deref());
        }
        let mutated = progress
            .mutated
            .get_or_insert_with(|| MutatedManifest::as_written(executor.object));
        let write = executor.write(mutated, &desired, seen.as_deref());
        let sent = sender.send(&write).await;
        let (now, refusal) = match sent.map_err(|error| after_deletion(error, is_deleted))? {
            Sent::Tried(Attempt::Done(written)) if is_held_back => {
                if executor.walk.rules.options.wait == Wait::All {
                    executor
                        .waiter
                        .watch_ahead(&executor.object.handle.wanted())
                        .await;
                }
                live = Some(Arc::new(written));
                continue;
            }
            Sent::Tried(Attempt::Done(written)) => {
                sender.slot = None;
                executor.note(|facts| facts.replicas = None).await?;
                outcome.write.caveat = Box::pin(ignored::describe(&write, &written)).await;
                return Ok(Written::Done(Arc::new(written)));
            }
            Sent::Tried(Attempt::Outdated { now, refusal }) => (now, refusal),
            Sent::Uneditable(_) if write.is_repeat() => {
                let live = seen.clone().unwrap_or_default();
                return Ok(Written::Done(with_own_ttl(&write, live).await?));
            }
            Sent::Uneditable(refusal) => {
                sender.slot = None;
                replacer.clear(&write, mutated, &refusal, outcome).await?;
                return Ok(Written::Uneditable(seen.clone().unwrap_or_default()));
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
    }
}

/// Its TTL must not remove a Job before the record says that it has run, and the record must not say so of one that was
/// never made. So it is made with a long TTL, and gets its own with a second write. Returns whether that is to follow.
async fn keep_job_until_noted(
    executor: &Executor<'_>,
    desired: &mut Value,
    seen: Option<&Value>,
) -> Result<bool, ObjectError> {
    let is_recorded =
        executor.walk.inventory_client.is_some() && !executor.walk.rules.options.mode.is_test();
    if !is_recorded || !ttl::has_ttl(desired) || hook::is_hook(desired) {
        return Ok(false);
    }
    let Some(seen) = seen else {
        return Ok(ttl::lengthen(desired));
    };
    if seen.annotation(APPLIED) == desired.annotation(APPLIED) {
        executor.note(|facts| facts.ran = ttl::run_of(seen)).await?;
    }
    Ok(false)
}

/// For a Job that cannot be applied a second time.
async fn with_own_ttl(write: &Write<'_>, live: Arc<Value>) -> Result<Arc<Value>, ObjectError> {
    let wanted = &write.desired["spec"]["ttlSecondsAfterFinished"];
    if !ttl::has_ttl(write.desired) || live["spec"]["ttlSecondsAfterFinished"] == *wanted {
        return Ok(live);
    }
    let patch =
        json!({"metadata": {"uid": live.uid()}, "spec": {"ttlSecondsAfterFinished": wanted}});
    let patched = write
        .cluster
        .patch(
            &write.object.resource,
            &write.object.id,
            Patch::Merge(&patch),
            write.options(),
        )
        .await;
    patched.map(Arc::new).map_err(ObjectError::failed)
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
