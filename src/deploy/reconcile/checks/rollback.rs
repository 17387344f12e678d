//! What a rollback cannot bring back. That is left and named, and holds nothing else up.

use super::preflight;
use crate::{
    cluster::Resource,
    deploy::{
        engine::{Context, Outcome, Rejection},
        reconcile::{
            state::{Left, LiveState},
            step::{self, ApplyRules, Refusal},
        },
    },
    inventory::{Objection, listing},
    manifest::{Object, ValidationError, data::holds_data},
    plan::{Plan, usage},
};

/// The objects that another stack has now.
pub async fn leave_what_has_moved(
    context: Context<'_>,
    plan: &Plan,
    rules: ApplyRules<'_>,
    live_state: &mut LiveState,
) {
    let namespace = rules
        .stack
        .map(|stack| stack.record_id().namespace)
        .unwrap_or_default();
    for (position, object) in plan.nodes.inputs() {
        let live = live_state.object(position).map(|live| &**live);
        if let Some(Refusal::NotOurs(Objection::Owned(owner))) = step::refusal(object, live, rules)
        {
            let name = listing::name_of(&owner, &context.home.cluster, &namespace).await;
            let reason = format!("it cannot be rolled back, since it now belongs to {name}");
            live_state.left.insert(
                position,
                Left {
                    reason,
                    is_failure: false,
                },
            );
        }
    }
}

/// The CRDs that would drop what stored objects have.
pub fn leave_definitions(plan: &Plan, losses: Vec<ValidationError>, live_state: &mut LiveState) {
    for loss in losses {
        if let Some(position) = loss.object.and_then(|id| plan.nodes.position(&id)) {
            let reason = format!("it cannot be rolled back: {}", loss.message);
            live_state.left.insert(
                position,
                Left {
                    reason,
                    is_failure: false,
                },
            );
        }
    }
}

/// The updates that the server has refused in the dry run. A preview reports conflicts, which its user can still settle.
pub fn leave_what_is_refused(
    plan: &Plan,
    rules: ApplyRules,
    outcomes: &[Outcome],
    live_state: &mut LiveState,
) {
    for outcome in preflight::lasting_refusals(plan, outcomes) {
        let rejection = outcome.preview.rejection;
        let Some(position) = plan.nodes.position(&outcome.id) else {
            continue;
        };
        if rejection == Some(Rejection::Conflict) && rules.options.mode.is_preview() {
            continue;
        }
        let is_one_way = matches!(rejection, Some(Rejection::Immutable | Rejection::Invalid))
            && live_state
                .object(position)
                .is_some_and(|live| holds_data(live));
        let reason = format!("it cannot be rolled back: {}", outcome.message);
        live_state.left.insert(
            position,
            Left {
                reason,
                is_failure: !is_one_way,
            },
        );
    }
}

/// The objects that would be left without a Secret that is gone, and whose values were not kept.
pub async fn missing_secrets(context: Context<'_>, plan: &Plan) -> Vec<ValidationError> {
    let mut errors = Vec::new();
    for id in plan.withheld.iter().map(Object::destined_id) {
        let local = id.local();
        let mut users = plan.objects().filter(|object| {
            object.id().cluster == id.cluster && usage::dependencies(&object.body).contains(&local)
        });
        if let Some(user) = users.next()
            && let Ok(handle) = context.cluster_handle_of(&id.cluster)
            && let Ok(None) = handle
                .cluster
                .get(&Resource::builtin("", "Secret"), &id)
                .await
        {
            errors.push(user.handle.error(format!(
                "it uses {}, which is gone, and whose values were not kept; create that Secret, and run this again",
                id.short()
            )));
        }
    }
    errors
}
