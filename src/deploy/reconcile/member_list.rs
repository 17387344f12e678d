//! The member list that an apply puts on the record before its first write.

use super::{object::late, state::LiveState};
use crate::deploy::engine::ttl;
use crate::{
    cluster::Remotes,
    inventory::{MemberList, Record, Stack},
    manifest::Object,
    plan::{Coverage, LiveObject, Plan},
};

/// What the record must list: the input, and former members for as long as they may exist.
pub fn member_list(
    live_state: &LiveState,
    plan: &Plan,
    stack: &Stack,
    record: Option<&Record>,
    remotes: &Remotes,
) -> MemberList {
    let mut member_list = MemberList {
        facts: live_state.past.facts.clone(),
        ..MemberList::default()
    };
    for (position, object) in plan.nodes.inputs() {
        let is_unmarked = live_state
            .object(position)
            .is_some_and(|live| !stack.has_marked(live, &object.id().cluster));
        let stays_outside = object.directives.create_only && is_unmarked;
        let is_anothers = live_state.left.contains_key(&position) && is_unmarked;
        if !stays_outside && !is_anothers {
            member_list.current.insert(object.id().clone());
            let facts = member_list.facts.entry(object.id().clone()).or_default();
            facts.adopted |= is_unmarked;
            facts.copies = None;
            facts.ran.take_if(|_| !ttl::has_ttl(&object.body));
        }
    }
    member_list.former = live_state
        .former
        .prune_candidates
        .iter()
        .map(LiveObject::id)
        .chain(live_state.former.spared.iter().cloned())
        .chain(late::other_identities(plan))
        .collect();
    let with_copies = member_list
        .facts
        .iter()
        .filter(|(_, own)| own.copies.is_some());
    member_list
        .former
        .extend(with_copies.map(|(id, _)| id.clone()));
    let withheld = plan.withheld.iter().map(Object::destined_id);
    let still_there =
        withheld.filter(|id| record.is_some_and(|record| record.member_list.current.contains(id)));
    member_list.current.extend(still_there);
    member_list
        .former
        .retain(|id| !member_list.current.contains(id));
    for release_object in &live_state.former.helm_leftovers {
        member_list
            .facts
            .entry(release_object.id())
            .or_default()
            .adopted = true;
    }
    // A hook is a member for as long as it exists, and its absence is no fault.
    let hooks = plan.nodes.hooks().filter(|(_, turn)| {
        !turn.has_twin && !turn.triggers(live_state.hook_event.as_slice()).is_empty()
    });
    member_list
        .former
        .extend(hooks.map(|(_, turn)| turn.object.id().clone()));
    if let Some(record) = record.filter(|_| plan.coverage == Coverage::Part) {
        member_list
            .current
            .extend(record.member_list.current.iter().cloned());
        member_list.inherit(&record.member_list);
    }
    // What a run with a lapsed lock was creating may still appear.
    if let Some(record) = record
        && (record.is_abandoned() || !live_state.former.unread.is_empty())
    {
        member_list.inherit(&record.member_list);
    }
    member_list.identities = remotes.identities();
    member_list.cross_cluster_dependencies = plan.cross_cluster_dependencies();
    if let Some(record) = record {
        member_list.inherit_clusters(&record.member_list);
    }
    member_list.tidy();
    member_list
}
