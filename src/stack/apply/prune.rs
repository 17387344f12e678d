//! What a prune will delete, settled before the first write.

use super::{
    consent::{self, PruneScope},
    options::Consent,
    step::Rules,
    survey::Survey,
};
use crate::{
    manifest::{
        Fault, Faults, Json, Object, ObjectId, ownership,
        text::{count, some_of},
    },
    stack::{
        context::Context,
        feed::Filled,
        fields::set,
        graph::usage,
        membership::marks,
        node::InputObject,
        plan::Plan,
        remote::Remotes,
        remove::{self, Doomed, Occasion, Users},
    },
};
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};

/// `None` if no prune was asked for.
pub async fn plan<'a>(
    context: Context<'_>,
    plan: &'a Plan,
    rules: Rules<'a>,
    survey: &Survey,
) -> Result<Option<Doomed<'a>>, Faults> {
    if !rules.options.prune {
        return Ok(None);
    }
    let doomed = doomed(survey, plan, rules, context.remotes);
    if doomed.plan.nodes.is_empty() {
        return Ok(Some(doomed));
    }
    // What the input will use is spared already, and its present pods are looked at again once it has been applied.
    let inputs = plan.nodes.inputs();
    let applied = inputs.filter_map(|(position, _)| Some(survey.object(position)?.uid()));
    let users = Users {
        context,
        ignored: &HashSet::from_iter(applied),
        force: rules.options.force,
    };
    users.spare_what_they_use(&doomed).await;
    if let Consent::ToUndo(created) = &rules.options.consent {
        spare_what_needs_consent(&doomed, plan, rules, survey, created);
    }
    let deletions = scope(Some(&doomed), plan, rules, survey).deletions;
    let refusal = |why: String| Err(Faults(vec![Fault::new(why)]));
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
    Ok(Some(doomed))
}

pub fn scope<'a>(
    doomed: Option<&'a Doomed<'_>>,
    plan: &'a Plan,
    rules: Rules<'a>,
    survey: &'a Survey,
) -> PruneScope<'a> {
    let mut scope = PruneScope::default();
    let Some((doomed, stack)) = doomed.zip(rules.stack) else {
        return scope;
    };
    for (object, step) in doomed.forecast() {
        match step {
            remove::Step::Delete { live } => scope.deletions.push((object.id(), live)),
            _ => scope.staying.push(&object.body),
        }
    }
    for (position, object) in plan.nodes.inputs() {
        scope.input.push(object.id());
        // The objects of a Helm release count as members already.
        if let Some(live) = survey.object(position)
            && (rules.options.succeeds.is_some() || stack.has_marked(live, &object.id().cluster))
        {
            scope.staying.push(live);
        }
    }
    scope
}

fn spare_what_needs_consent(
    doomed: &Doomed<'_>,
    plan: &Plan,
    rules: Rules,
    survey: &Survey,
    created: &BTreeSet<ObjectId>,
) {
    for (id, live) in scope(Some(doomed), plan, rules, survey).deletions {
        if consent::loses_data(live) {
            doomed.spare_with_containers(
                id,
                "it may hold data, which an automatic rollback never deletes",
            );
        }
    }
    let mut older = scope(Some(doomed), plan, rules, survey);
    older.deletions.retain(|(id, _)| !created.contains(id));
    if older.concern().is_some() {
        for (id, _) in older.deletions {
            doomed.spare_with_containers(
                id,
                "so large a prune needs consent, and an automatic rollback cannot ask",
            );
        }
    }
}

/// The former members, less those that the input still needs.
fn doomed<'a>(survey: &Survey, plan: &'a Plan, rules: Rules<'a>, remotes: &Remotes) -> Doomed<'a> {
    let policy = rules.options.claim.to_prune();
    let rules = remove::Rules {
        stack: rules.stack,
        occasion: Occasion::Prune,
        policy,
        adopted: Some(&plan.adopted_since),
    };
    let doomed = Doomed::new(survey.former.leftovers.clone(), rules);
    doomed.spare_anchors(plan, remotes);
    doomed.spare_for_input(plan, |position, object| {
        foreseen_uses(survey, plan, position, object)
    });
    doomed
}

/// What the manifest names, and what others have made the object use, as a volume's binder does with a claim.
fn foreseen_uses(
    survey: &Survey,
    plan: &Plan,
    position: usize,
    object: &InputObject,
) -> Vec<ObjectId> {
    let filled = survey
        .foreseen_filling(plan, object)
        .unwrap_or_else(|| Filled::unfed(object));
    let mut used = usage::dependencies(&filled.body);
    if let Some(live) = survey.object(position) {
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
