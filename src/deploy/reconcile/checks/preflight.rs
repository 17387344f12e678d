//! A dry run of the updates before the first write, so that one which is refused does not leave a release half applied.

use crate::{
    deploy::{
        engine::{Action, Context, Outcome, Rejection},
        reconcile::{
            options::{ApplyOptions, Mode},
            state::LiveState,
            step::ApplyRules,
            walk::Walk,
        },
    },
    manifest::{ObjectId, ValidationError, ValidationErrors},
    plan::{Need, Phase, Plan},
};

/// Whether any object that exists may be updated.
pub fn is_needed(plan: &Plan, live_state: &LiveState) -> bool {
    plan.nodes.inputs().any(|(position, _)| {
        live_state.object(position).is_some() && !live_state.is_current(position)
    })
}

/// What the walk would do, without a word of it.
pub async fn run_dry(
    context: Context<'_>,
    plan: &Plan,
    rules: ApplyRules<'_>,
    live_state: &LiveState,
    mode: Mode,
) -> Vec<Outcome> {
    let quiet = Context {
        events: &|_| {},
        ..context
    };
    let options = &ApplyOptions {
        mode,
        ..rules.options.clone()
    };
    Walk::new(quiet, plan, ApplyRules { options, ..rules }, live_state)
        .foresee()
        .await
}

pub fn check(plan: &Plan, outcomes: &[Outcome]) -> Result<(), ValidationErrors> {
    let errors = lasting_refusals(plan, outcomes)
        .into_iter()
        .map(|outcome| ValidationError {
            origin: outcome.origin.clone(),
            ..ValidationError::new(&outcome.message).about(&outcome.id)
        });
    ValidationErrors::check(errors.collect())
}

/// A refusal is left to the apply only if one of its other writes may end it.
pub fn lasting_refusals<'a>(plan: &Plan, outcomes: &'a [Outcome]) -> Vec<&'a Outcome> {
    let changes: Vec<&Outcome> = outcomes
        .iter()
        .filter(|outcome| outcome.is_changed() && outcome.state.is_success())
        .collect();
    let mut refused = Vec::new();
    for outcome in outcomes {
        let changes_admission = || {
            changes
                .iter()
                .any(|change| bears_on_admission(change, outcome))
        };
        let may_pass = match outcome.preview.rejection {
            None => true,
            Some(Rejection::Immutable | Rejection::Conflict | Rejection::Invalid) => false,
            Some(Rejection::Forbidden) => changes_admission(),
            Some(Rejection::Denied) => {
                changes_admission() || follows_a_change(plan, outcome, &changes)
            }
        };
        if !may_pass {
            refused.push(outcome);
        }
    }
    refused
}

/// Charts give every object new labels in each release, which mends nothing unless the object is a Namespace.
fn bears_on_admission(change: &Outcome, refused: &Outcome) -> bool {
    let ObjectId { group, kind, .. } = &change.id;
    let says = |text: &str| refused.message.contains(text);
    let is_by_policy = refused.preview.rejection == Some(Rejection::Denied);
    // A new one only restricts.
    let is_edited = change.action != Some(Action::Created);
    if change.id.is("", "Namespace") {
        let is_around = change.id == refused.id.namespace_id();
        return is_edited && is_around && (is_by_policy || says("PodSecurity"));
    }
    let is_beside = change.id.namespace_id() == refused.id.namespace_id();
    let is_related = match (group.as_str(), kind.as_str()) {
        ("", "ResourceQuota") => is_edited && is_beside && says("quota"),
        ("", "LimitRange") => is_edited && is_beside && says(" per "),
        ("admissionregistration.k8s.io", _) => is_edited && is_by_policy,
        (_, "StorageClass") => refused.id.is("", "PersistentVolumeClaim"),
        _ => is_by_policy && (group.ends_with("kyverno.io") || group.ends_with("gatekeeper.sh")),
    };
    is_related && change.write.effect.is_beyond_metadata
}

/// Whether something comes first that whoever refused may have missed: a hook, a dependency, or what the refusal names.
fn follows_a_change(plan: &Plan, refused: &Outcome, changes: &[&Outcome]) -> bool {
    let edges = plan
        .nodes
        .position(&refused.id)
        .map_or(&[][..], |position| plan.graph.of(position));
    let is_awaited = |id: &ObjectId| {
        edges
            .iter()
            .any(|edge| edge.need == Need::Ready && plan.nodes[edge.to].id() == Some(id))
    };
    let is_named = |id: &ObjectId| id.name != refused.id.name && refused.message.contains(&id.name);
    plan.nodes.hooks().any(|(_, turn)| turn.phase == Phase::Pre)
        || changes
            .iter()
            .any(|change| is_awaited(&change.id) || is_named(&change.id))
}
