//! What a prune will delete, settled before the first write.

use super::{
    consent::{self, Consent, PruneScope},
    step::Rules,
    survey::Survey,
};
use crate::{
    manifest::{
        Fault, Faults, Object, ObjectId,
        text::{count, some_of},
    },
    stack::{
        context::Context,
        plan::Plan,
        remove::{self, Doomed, Users},
    },
};
use std::collections::{BTreeSet, HashSet};

/// `None` if no prune was asked for.
pub async fn plan<'a>(
    context: Context<'_>,
    plan: &'a Plan,
    rules: Rules<'a>,
    survey: &Survey,
) -> Result<Option<Doomed<'a>>, Faults> {
    let Some(prune) = &rules.options.prune else {
        return Ok(None);
    };
    let doomed = survey.doomed(plan, rules, context.remotes);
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
    if let Some(limit) = prune.limit.filter(|limit| deletions.len() > *limit) {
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
