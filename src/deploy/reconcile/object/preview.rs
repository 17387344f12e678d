//! What one object would become, by the same decision as in an apply.

use super::ignored;
use super::{
    execute::{Executor, Next},
    predict::{self, Prediction, Predictor},
    transition::{StepProgress, Transition},
    write::Write,
};
use crate::{
    cluster::DryRun,
    deploy::{
        engine::{ObjectError, Outcome},
        reconcile::options::Mode,
    },
    plan::MutatedManifest,
};
use serde_json::Value;
use std::sync::Arc;

/// `None` is a Job that has come and gone.
pub async fn preview(
    executor: &Executor<'_>,
    mut live: Option<Arc<Value>>,
    outcome: &mut Outcome,
) -> Result<Option<Transition>, ObjectError> {
    let mut progress = StepProgress::start(live.clone());
    let (desired, seen) = loop {
        match executor
            .decide(live.as_ref(), &mut progress.mutated, outcome)
            .await?
        {
            Next::Write { desired, live } => break (desired, live),
            Next::AwaitRemoval(_) => {
                (live, progress.before, progress.was_gone) = (None, None, true)
            }
            Next::Leave(live) => return Ok(Some(progress.end(executor, live, outcome))),
            Next::Spent => return Ok(None),
        }
    };
    let mutated = progress
        .mutated
        .get_or_insert_with(|| MutatedManifest::as_written(executor.object));
    let write = executor.write(mutated, &desired, seen.as_deref());
    let prediction = predict(executor, &write, mutated, progress.was_gone).await?;
    if let Some(live) = seen
        .as_ref()
        .filter(|_| prediction.uneditable.is_some() && write.is_repeat())
    {
        return Ok(Some(progress.end(executor, live.clone(), outcome)));
    }
    if let Some(live) = write
        .live
        .filter(|_| prediction.unchecked.is_none() && executor.walk.rules.options.mode.is_diff())
    {
        outcome.write.caveat = ignored::foresee(&write, live, &prediction.after);
    }
    outcome.unchecked = prediction.unchecked.or(outcome.unchecked.take());
    let replacer = executor.replacer();
    let is_replaced = if let Some(refusal) = &prediction.uneditable {
        let cleared = replacer.clear(&write, mutated, refusal, outcome).await;
        cleared
            .map_err(|object_error| outcome.fail(object_error))
            .is_ok()
    } else if let Some(failure) = prediction.failure {
        outcome.fail(failure);
        false
    } else {
        prediction.may_be_uneditable
            && write
                .live
                .is_some_and(|live| replacer.obstacle(live).is_none())
    };
    let after = match &seen {
        Some(old) if is_replaced => {
            progress.replaced = progress.before.take();
            replacer.foresee(old, &write, mutated)
        }
        _ => prediction.after,
    };
    Ok(Some(progress.end(executor, Arc::new(after), outcome)))
}

async fn predict(
    executor: &Executor<'_>,
    write: &Write<'_>,
    mutated: &MutatedManifest<'_>,
    was_gone: bool,
) -> Result<Prediction, ObjectError> {
    let unknown = &mutated.unknown_fields;
    let guess_because = |why: String| Prediction {
        unchecked: Some(why),
        ..predict::guess(write, unknown)
    };
    let asks_server = match &executor.walk.rules.options.mode {
        // Only an update that changes something is worth a request.
        Mode::Preflight if write.live.is_some() => {
            let guess = predict::guess(write, unknown);
            if guess.changes_nothing(write) {
                return Ok(guess);
            }
            true
        }
        Mode::Preflight => false,
        mode => mode.dry_run() == DryRun::Server,
    };
    if was_gone {
        // The server would judge the write as an edit of the old object.
        Ok(guess_because(
            "the old one has to finish being deleted first".into(),
        ))
    } else if executor.walk.plan.has_late_kind(executor.object.id()) {
        let kind = executor.object.id().group_kind();
        Ok(guess_because(format!(
            "the cluster does not serve {kind} yet"
        )))
    } else if asks_server {
        let predictor = Predictor {
            context: executor.context,
            grants: &executor.walk.live_state.grants,
            slots: &executor.walk.slots,
            rights: executor.walk.rules.options.rights,
        };
        predictor.ask_server(write, unknown).await
    } else {
        Ok(predict::guess(write, unknown))
    }
}
