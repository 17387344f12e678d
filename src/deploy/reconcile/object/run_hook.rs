//! One turn of a hook: clearing its last run away and starting it, or previewing that.

use super::{execute::Executor, perform, predict, refusal, replace, transition::Transition};
use crate::{
    cluster::{Attempt, DryRun, WriteOptions},
    deploy::{
        engine::{ObjectError, Outcome, desired},
        reconcile::step::{self, ApplyRules, Refusal},
        remove,
    },
    manifest::{Json, masking},
    plan::{DeletePolicy, HookTurn, hook},
};
use serde_json::Value;
use std::sync::Arc;

/// A hook replaces only an earlier hook, or a member of its own stack that a prune would delete.
pub fn refusal(turn: &HookTurn, live: Option<&Value>, rules: ApplyRules) -> Option<Refusal> {
    let is_ours = |live: &Value| {
        let is_member = rules
            .stack
            .is_some_and(|stack| stack.has_marked(live, &turn.object.id().cluster));
        hook::is_hook(live)
            || (is_member && remove::protection(live, remove::DeleteReason::Prune).is_none())
    };
    match live {
        Some(live) if turn.may_be_deleted() && !is_ours(live) => Some(Refusal::NotAHook),
        _ => step::refusal(&turn.object, live, rules),
    }
}

/// A task runs only if it is new, so its last run goes whatever its policy is.
fn is_made_anew(turn: &HookTurn) -> bool {
    turn.may_be_deleted()
        && (turn.hook.policies.contains(&DeletePolicy::BeforeCreation)
            || hook::is_task(&turn.object.body))
}

/// An earlier run of the hook is left in place if it `may_go_on`.
pub async fn start(
    executor: &Executor<'_>,
    turn: &HookTurn,
    may_go_on: impl Fn(&Value) -> bool,
    outcome: &mut Outcome,
) -> Result<Option<Transition>, ObjectError> {
    let handle = &executor.object.handle;
    let mut live = executor
        .context
        .read(handle, &handle.resource)
        .await?
        .map(Arc::new);
    while let Some(old) = live
        .clone()
        .filter(|old| is_made_anew(turn) && !may_go_on(old))
    {
        if let Some(refused) = refusal(turn, Some(&old), executor.walk.rules) {
            let cluster = &executor.context.home.cluster;
            return Err(ObjectError::failed(
                refusal::explain_own(&refused, executor.walk.rules.stack, cluster).await,
            ));
        }
        live = match executor.replacer().remove(old).await? {
            Attempt::Done(()) => None,
            Attempt::Outdated { now, .. } => now.map(Arc::new),
        };
        if let Some(stopped) = executor.context.stop.reason() {
            return Err(ObjectError::not_started(stopped));
        }
    }
    let transition = perform::apply(executor, live, outcome).await?;
    outcome.write.object = transition
        .as_ref()
        .map(|transition| transition.after.clone());
    Ok(transition)
}

/// Has the server check the hook, and in a diff shows it if `is_new`.
pub async fn preview(
    executor: &Executor<'_>,
    turn: &HookTurn,
    is_new: bool,
    outcome: &mut Outcome,
) -> Result<(), ObjectError> {
    let handle = &turn.object.handle;
    let mode = &executor.walk.rules.options.mode;
    let mut desired = turn.object.body.clone();
    desired::normalize(&mut desired, &handle.resource);
    desired.take_at(&["metadata", "annotations", hook::DIGEST]);
    if mode.is_diff() && is_new {
        outcome.preview.change =
            Some(masking::change(None, Some(desired.clone()), Vec::new()).written());
    }
    if mode.dry_run() != DryRun::Server || !turn.object.directives.substitutions.is_empty() {
        return Ok(());
    }
    let old = executor
        .walk
        .live_state
        .object(executor.position)
        .map(Arc::as_ref);
    let check = replace::check_successor(
        executor.context.cluster_handle,
        handle,
        &desired,
        old,
        WriteOptions::REAL,
    );
    match executor
        .context
        .stop
        .unless(check)
        .await
        .map_err(ObjectError::not_started)?
    {
        Ok(()) => {}
        Err(error) if matches!(error.code(), Some(400 | 422)) => {
            return Err(ObjectError::failed(error));
        }
        // It may well need what the stages before it bring.
        Err(error) => {
            outcome.unchecked = predict::excuse(&error, &executor.changed_dependencies, &[])
                .or(Some(error.to_string()))
        }
    }
    Ok(())
}
