//! What a prune will delete, settled before the first write.

use super::consent::PruneScope;
use crate::{
    cluster::Remotes,
    deploy::{
        engine::Context,
        reconcile::{options::Consent, state::LiveState, step::ApplyRules},
        remove::{self, DeleteReason, DeletionSet, Users},
    },
    manifest::{
        Json, Object, ObjectId, ValidationError, ValidationErrors,
        data::loses_data,
        ownership,
        text::{count, some_of},
    },
    ownership::{marks, set},
    plan::{InputObject, MutatedManifest, Plan, usage},
};
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};

/// `None` if no prune was asked for.
pub async fn plan<'a>(
    context: Context<'_>,
    plan: &'a Plan,
    rules: ApplyRules<'a>,
    live_state: &LiveState,
) -> Result<Option<DeletionSet<'a>>, ValidationErrors> {
    if !rules.options.prune {
        return Ok(None);
    }
    let deletion_set = deletion_set(live_state, plan, rules, context.remotes);
    if deletion_set.plan.nodes.is_empty() {
        return Ok(Some(deletion_set));
    }
    deletion_set.spare_for_siblings(context.siblings);
    // What the input will use is spared already, and its present pods are looked at again once it has been applied.
    let inputs = plan.nodes.inputs();
    let applied = inputs.filter_map(|(position, _)| Some(live_state.object(position)?.uid()));
    let users = Users {
        context,
        ignored: &HashSet::from_iter(applied),
        force: rules.options.force,
        is_foreseeing: true,
    };
    users.spare_what_they_use(&deletion_set).await;
    if let Consent::ToUndo(created) = &rules.options.consent {
        spare_what_needs_consent(&deletion_set, plan, rules, live_state, created);
    }
    let deletions = scope(Some(&deletion_set), plan, rules, live_state).deletions;
    let refusal = |why: String| Err(ValidationErrors(vec![ValidationError::new(why)]));
    if !deletions.is_empty() && plan.objects().next().is_none() && !plan.hooks.is_empty() {
        return refusal(
            "the input holds only hooks, so all else would be pruned; to remove a whole stack, use `kubectl kstack delete`".into(),
        );
    }
    if let Some(limit) = rules
        .options
        .max_prune
        .filter(|limit| deletions.len() > *limit)
    {
        let objects = count(deletions.len(), "object");
        let names = some_of(deletions.iter().map(|(id, _)| id), 10);
        return refusal(format!(
            "this would prune {objects}, but --max-prune is {limit}: {names}"
        ));
    }
    Ok(Some(deletion_set))
}

pub fn scope<'a>(
    deletion_set: Option<&'a DeletionSet<'_>>,
    plan: &'a Plan,
    rules: ApplyRules<'a>,
    live_state: &'a LiveState,
) -> PruneScope<'a> {
    let mut scope = PruneScope::default();
    let Some((deletion_set, stack)) = deletion_set.zip(rules.stack) else {
        return scope;
    };
    for (object, step) in deletion_set.forecast() {
        match step {
            remove::RemoveStep::Delete { live } => scope.deletions.push((object.id(), live)),
            _ => scope.staying.push(&object.body),
        }
    }
    for (position, object) in plan.nodes.inputs() {
        scope.input.push(object.id());
        // The objects of a Helm release count as members already.
        if let Some(live) = live_state.object(position)
            && (rules.options.succeeds.is_some() || stack.has_marked(live, &object.id().cluster))
        {
            scope.staying.push(live);
        }
    }
    scope
}

fn spare_what_needs_consent(
    deletion_set: &DeletionSet<'_>,
    plan: &Plan,
    rules: ApplyRules,
    live_state: &LiveState,
    created: &BTreeSet<ObjectId>,
) {
    for (id, live) in scope(Some(deletion_set), plan, rules, live_state).deletions {
        if loses_data(live) {
            deletion_set.spare_with_containers(
                id,
                "it may hold data, which an automatic rollback never deletes",
            );
        }
    }
    let mut older = scope(Some(deletion_set), plan, rules, live_state);
    older.deletions.retain(|(id, _)| !created.contains(id));
    if older.concern().is_some() {
        for (id, _) in older.deletions {
            deletion_set.spare_with_containers(
                id,
                "so large a prune needs consent, and an automatic rollback cannot ask",
            );
        }
    }
}

/// The former members, less those that the input still needs.
fn deletion_set<'a>(
    live_state: &LiveState,
    plan: &'a Plan,
    rules: ApplyRules<'a>,
    remotes: &Remotes,
) -> DeletionSet<'a> {
    let policy = rules.options.claim.to_prune();
    let rules = remove::RemoveRules {
        stack: rules.stack,
        delete_reason: DeleteReason::Prune,
        policy,
    };
    let adopted = live_state
        .past
        .facts
        .iter()
        .filter(|(_, facts)| facts.adopted && plan.rollback_to.is_some());
    let detached = adopted
        .map(|(id, _)| (id.clone(), "it was there before the stack adopted it"))
        .collect();
    let deletion_set =
        DeletionSet::detaching(live_state.former.prune_candidates.clone(), rules, detached);
    deletion_set.spare_access_objects(plan, remotes);
    deletion_set.spare_for_input(plan, |position, object| {
        foreseen_uses(live_state, plan, position, object)
    });
    deletion_set
}

/// What the manifest names, and what others have made the object use, as a volume's binder does with a claim.
fn foreseen_uses(
    live_state: &LiveState,
    plan: &Plan,
    position: usize,
    object: &InputObject,
) -> Vec<ObjectId> {
    let mutated = live_state
        .foreseen_mutation(plan, object)
        .unwrap_or_else(|| MutatedManifest::as_written(object));
    let mut used = usage::dependencies(&mutated.body);
    if let Some(live) = live_state.object(position) {
        let mut kept = usage::dependencies(live);
        if !object.directives.create_only && !kept.is_empty() {
            let rewritten = usage::dependencies(&applied_part(live));
            kept.retain(|id| !rewritten.contains(id));
        }
        used.extend(kept);
    }
    used
}

/// The object with only the fields that kstack has applied.
fn applied_part(live: &Value) -> Value {
    let manager = marks::applier(live).unwrap_or(ownership::MANAGER);
    let applied = ownership::entries(live).find(|entry| ownership::is_apply_by(entry, manager));
    let mut part = applied
        .map(|entry| set::select(live, &entry["fieldsV1"]))
        .unwrap_or_default();
    for path in [&["apiVersion"][..], &["kind"], &["metadata", "namespace"]] {
        part.put(path, live.at(path).clone());
    }
    part
}
