//! What a stack's record and history say of its earlier runs.

use super::former::FormerMembers;
use crate::{
    cluster::ClusterHandle,
    deploy::{
        engine::Context,
        reconcile::step::ApplyRules,
        remove::{DeleteReason, protection},
    },
    inventory::{ApplySet, Facts, History, Record, Stack, StackState},
    manifest::{Object, ObjectId},
    ownership::marks,
    plan::{Coverage, Plan, Unfinished},
};
use serde_json::Value;
use std::borrow::Cow;

/// What the record says, corrected by what only the history knows. `live` gives a node's object.
pub async fn read<'a>(
    context: Context<'_>,
    plan: &Plan,
    rules: ApplyRules<'_>,
    record: Option<&Record>,
    former: &FormerMembers,
    live: impl Fn(usize) -> Option<&'a Value>,
) -> (StackState, Facts) {
    let Some(record) = record else {
        return Default::default();
    };
    let (mut state, mut facts) = (record.stack_state.clone(), record.member_list.facts.clone());
    let Some(Stack::ApplySet(set)) = rules
        .stack
        .filter(|_| state.revision.is_some() || plan.rollback_to.is_some())
    else {
        return (state, facts);
    };
    let Ok(history) = History::list(&context.home.cluster, set).await else {
        return (state, facts);
    };
    // That run was killed between marking its revision and giving up the lock.
    let revisions = history.revisions().unwrap_or_default();
    if revisions
        .iter()
        .any(|own| Some(own.number) == state.revision && own.is_good())
    {
        state.note_success();
        state.lacks_revision = false;
    }
    note_older_adoptions(&history, plan, former, live, &mut facts).await;
    (state, facts)
}

/// Revisions of format 1 are the only ones to know what their runs adopted, and they age out.
pub async fn note_older_adoptions<'a>(
    history: &History,
    plan: &Plan,
    former: &FormerMembers,
    live: impl Fn(usize) -> Option<&'a Value>,
    facts: &mut Facts,
) {
    let uids = history.adopted().await.unwrap_or_default();
    let mut note = |id: ObjectId, live: &Value| {
        if uids.contains(live.uid()) {
            facts.entry(id).or_default().adopted = true;
        }
    };
    for (position, object) in plan.nodes.inputs() {
        if let Some(live) = live(position) {
            note(object.id().clone(), live);
        }
    }
    for member in &former.prune_candidates {
        note(member.id(), &member.body);
    }
}

/// As in Helm, by the stack's past and not by which of its objects exist just now. `state` is `None` without a record.
pub fn is_installed<'a>(
    plan: &Plan,
    rules: ApplyRules,
    state: Option<&StackState>,
    has_hidden_members: bool,
    live: impl Fn(usize) -> Option<&'a Value>,
) -> bool {
    // A deletion leaves these behind, and a Namespace is often made beforehand.
    let tells_nothing = |live: &Value| {
        let is_left_over =
            live.id().is_container() || protection(live, DeleteReason::Delete).is_some();
        is_left_over && marks::owner(live).is_none()
    };
    let mut existing = plan
        .nodes
        .inputs()
        .filter_map(|(position, _)| live(position));
    match state.map(|state| state.unfinished) {
        Some(Some(Unfinished::Install)) => false,
        Some(None | Some(Unfinished::Upgrade)) => true,
        // A run that was killed before it had a record may have made the record's namespace.
        None | Some(Some(Unfinished::Delete)) => {
            rules.options.succeeds.is_some()
                || has_hidden_members
                || existing.any(|live| !tells_nothing(live) && !live.id().is_namespace())
        }
    }
}

/// The record must not tell, and such a Secret may well be gone after its run, so only the history can.
pub async fn has_new_hook_secrets(
    cluster_handle: &ClusterHandle,
    plan: &Plan,
    stack: &ApplySet,
) -> bool {
    let hooks = plan.hooks.iter().map(|manifest| &manifest.body);
    let secrets: Vec<&Value> = hooks
        .filter(|body| {
            body.id().is_secret()
                && body.destined_id().namespace_id() == stack.parent_id().namespace_id()
        })
        .collect();
    if secrets.is_empty() || plan.hook_events.is_empty() || plan.coverage == Coverage::Part {
        return false;
    }
    let Ok(history) = History::list(&cluster_handle.cluster, stack).await else {
        return false;
    };
    history.last_whole().await.is_ok_and(|(_, stored)| {
        secrets
            .iter()
            .any(|secret| !stored.manifests.contains(&Cow::Borrowed(secret)))
    })
}
