//! Whether an apply runs its hooks, and on which occasion.

use super::survey::Survey;
use crate::{
    manifest::{Json, Object, text::to_json},
    stack::{
        hook::{self, Occasion},
        membership::{Memo, Unfinished, marks},
        node::HookTurn,
        plan::{Coverage, Plan},
    },
};
use serde_json::Value;

pub fn occasion(plan: &Plan, survey: &Survey) -> Occasion {
    if let [only] = plan.occasions {
        return *only;
    }
    let is_new = plan
        .nodes
        .inputs()
        .all(|(position, _)| survey.object(position).is_none())
        && (plan.coverage == Coverage::Whole || survey.is_unrecorded)
        && !survey.has_hidden_members;
    // What a failed install leaves behind must not keep its hooks from running again.
    let has_failed_install = survey.memo.unfinished == Some(Unfinished::Install)
        || (survey.is_unrecorded
            && left_behind(plan, survey, Occasion::Install)
                .any(|(turn, live)| has_failed(live) && !turn.hook.runs_on(&[Occasion::Upgrade])));
    if is_new || has_failed_install {
        Occasion::Install
    } else {
        Occasion::Upgrade
    }
}

/// Whether the hooks run even if no ordinary object changes.
pub fn is_due(plan: &Plan, survey: &Survey, occasion: Occasion) -> bool {
    let is_of_an_apply = matches!(
        occasion,
        Occasion::Install | Occasion::Upgrade | Occasion::Rollback
    );
    let has_failed_hook = survey.is_unrecorded
        && left_behind(plan, survey, occasion).any(|(_, live)| has_failed(live));
    !is_of_an_apply
        || survey.memo.unfinished.is_some()
        || has_failed_hook
        || have_changed(plan, survey, occasion)
}

/// The record's digest leaves Secrets' values out, and without a record there are only the hooks that were left behind.
pub fn have_changed(plan: &Plan, survey: &Survey, occasion: Occasion) -> bool {
    let is_outdated = |(turn, live): (&HookTurn, &Value)| {
        (survey.is_unrecorded || live.id().is_secret())
            && live
                .annotation(hook::DIGEST)
                .is_some_and(|digest| Some(digest) != turn.object.body.annotation(hook::DIGEST))
    };
    let is_all_hooks = survey.is_unrecorded && plan.objects().next().is_none();
    let is_recorded_otherwise = !survey.is_unrecorded
        && plan.coverage == Coverage::Whole
        && survey.memo.hooks != digest(plan);
    is_recorded_otherwise
        || survey.has_new_hook_secrets
        || left_behind(plan, survey, occasion).any(is_outdated)
        || (is_all_hooks && left_behind(plan, survey, occasion).next().is_none())
}

pub fn has_hooks_for(plan: &Plan, occasion: Occasion) -> bool {
    plan.nodes
        .hooks()
        .any(|(_, turn)| !turn.triggers(&[occasion]).is_empty())
}

/// What the record should say of the hooks while an apply on this occasion is under way.
pub fn note_start(memo: &mut Memo, plan: &Plan, occasion: Occasion) {
    memo.unfinished = Some(if occasion == Occasion::Install {
        Unfinished::Install
    } else {
        Unfinished::Upgrade
    });
    if plan.coverage == Coverage::Whole {
        memo.hooks = digest(plan);
        memo.has_delete_hooks = plan
            .hooks
            .iter()
            .any(|manifest| hook::runs_on_delete(&manifest.body));
    }
}

/// Anyone who can read the record must not be able to test guesses of a Secret against it.
fn digest(plan: &Plan) -> Option<String> {
    let mut texts = Vec::new();
    for manifest in &plan.hooks {
        let mut body = manifest.body.clone();
        for field in ["data", "stringData"]
            .iter()
            .filter(|_| manifest.body.id().is_secret())
        {
            let keys: Value = body[field].entries().map(|(key, _)| key.as_str()).collect();
            body.put(&[field], keys);
        }
        texts.push(to_json(&body));
    }
    texts.sort();
    (!texts.is_empty()).then(|| marks::digest(&texts.concat(), 12))
}

fn left_behind<'a>(
    plan: &'a Plan,
    survey: &'a Survey,
    occasion: Occasion,
) -> impl Iterator<Item = (&'a HookTurn, &'a Value)> {
    let running = plan
        .nodes
        .hooks()
        .filter(move |(_, turn)| !turn.triggers(&[occasion]).is_empty());
    running.filter_map(|(position, turn)| Some((turn, &**survey.object(position)?)))
}

fn has_failed(task: &Value) -> bool {
    hook::is_task(task) && (task.has_condition("Failed") || task["status"]["phase"] == "Failed")
}
