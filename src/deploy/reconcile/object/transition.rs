//! An object on both sides of its step, and what its outcome says of that.

use super::{execute::Executor, node_output::Impact};
use crate::{
    deploy::engine::{Action, Outcome, States, compare, desired},
    manifest::masking,
    ownership::foreign,
    plan::MutatedManifest,
};
use serde_json::Value;
use std::sync::Arc;

/// An object on both sides of its step.
pub struct Transition {
    pub before: Option<Arc<Value>>,
    /// In a preview, a prediction.
    pub after: Arc<Value>,
    pub impact: Impact,
    pub took_a_secret: bool,
}

impl Transition {
    pub fn none(live: Arc<Value>) -> Self {
        Self {
            before: Some(live.clone()),
            after: live,
            impact: Impact::Unchanged,
            took_a_secret: false,
        }
    }
}

/// Where a step has got to.
pub struct StepProgress<'a> {
    /// What the outcome is measured against. It stays behind the live object once one of our own writes has landed.
    pub before: Option<Arc<Value>>,
    /// The object that was deleted because it could not be edited.
    pub replaced: Option<Arc<Value>>,
    /// Whether an object that was being deleted had to go first.
    pub was_gone: bool,
    pub mutated: Option<MutatedManifest<'a>>,
}

impl<'a> StepProgress<'a> {
    pub fn start(live: Option<Arc<Value>>) -> Self {
        Self {
            before: live,
            replaced: None,
            was_gone: false,
            mutated: None,
        }
    }

    /// Says in the outcome what the step changed.
    pub fn end(
        self,
        executor: &Executor<'a>,
        after: Arc<Value>,
        outcome: &mut Outcome,
    ) -> Transition {
        let Self {
            before,
            replaced,
            was_gone,
            mutated,
        } = self;
        let mutated = mutated.unwrap_or_else(|| MutatedManifest::as_written(executor.object));
        describe(
            executor,
            replaced.as_ref().or(before.as_ref()),
            &after,
            &mutated,
            outcome,
        );
        if replaced.is_some() {
            outcome.action = Some(Action::Replaced);
        }
        if let Some(before) = before
            .as_ref()
            .filter(|_| executor.walk.rules.options.mode.is_diff())
        {
            let mut wanted = mutated.body.clone().into_owned();
            desired::normalize(&mut wanted, &executor.object.handle.resource);
            outcome.preview.additions = foreign::additions(
                before,
                &after,
                &wanted,
                executor
                    .walk
                    .rules
                    .apply_identity(&executor.context.cluster_handle.name),
            );
        }
        let impact = if was_gone || replaced.is_some() {
            Impact::Replaced
        } else if outcome.is_changed() {
            Impact::Changed
        } else {
            Impact::Unchanged
        };
        Transition {
            before,
            after,
            impact,
            took_a_secret: !mutated.secret_fields.is_empty(),
        }
    }
}

fn describe(
    executor: &Executor<'_>,
    before: Option<&Arc<Value>>,
    after: &Arc<Value>,
    mutated: &MutatedManifest,
    outcome: &mut Outcome,
) {
    if before.is_some_and(|before| Arc::ptr_eq(before, after)) {
        outcome.action = Some(Action::Unchanged);
        return;
    }
    let shared_before = before.cloned();
    let before = before.map(Arc::as_ref);
    let comparable =
        |object| compare::without_server_fields(object, executor.object.handle.resource.has_status);
    outcome.action = Some(match before {
        None => Action::Created,
        Some(before) if comparable(before) != comparable(after) => Action::Configured,
        Some(_) if outcome.write.caveat.is_some() => Action::Ignored,
        Some(_) => Action::Unchanged,
    });
    outcome.write.effect = compare::effect(before, after);
    if let (Some(stack), Some(before)) = (executor.walk.rules.stack, before)
        && !stack.has_marked(before, &executor.object.id().cluster)
        && outcome.message.is_empty()
    {
        outcome.message = format!("joins {stack}");
    }
    if executor.walk.rules.options.mode.is_diff() && outcome.is_changed() {
        let mut secret_fields = mutated.secret_fields.clone();
        if let Some(before) = before {
            secret_fields.extend(
                executor
                    .walk
                    .secrecy
                    .secret_fields(&executor.object.id().cluster, before),
            );
        }
        let change = masking::change(
            before.map(comparable),
            Some(comparable(after)),
            secret_fields.clone(),
        );
        outcome.preview.change = Some(change.written());
        outcome.preview.states = Some(Box::new(States {
            before: shared_before,
            after: after.to_string(),
            secret_fields,
        }));
    }
}
