//! The roster that an apply puts on the record before its first write.

use super::{late, survey::Survey};
use crate::{
    manifest::Object,
    stack::{
        membership::{Record, Roster, Stack},
        plan::{Coverage, LiveObject, Plan},
        remote::Remotes,
    },
};

/// What the record must list: the input, and former members for as long as they may exist.
pub fn roster(
    survey: &Survey,
    plan: &Plan,
    stack: &Stack,
    record: Option<&Record>,
    remotes: &Remotes,
) -> Roster {
    let mut roster = Roster::default();
    for (position, object) in plan.nodes.inputs() {
        let stays_outside = object.directives.create_only
            && survey
                .object(position)
                .is_some_and(|live| !stack.has_marked(live, &object.id().cluster));
        if !stays_outside {
            roster.current.insert(object.id().clone());
        }
    }
    roster.former = survey
        .former
        .leftovers
        .iter()
        .map(LiveObject::id)
        .chain(survey.former.spared.iter().cloned())
        .chain(late::other_identities(plan))
        .collect();
    let withheld = plan.withheld.iter().map(Object::destined_id);
    let still_there =
        withheld.filter(|id| record.is_some_and(|record| record.roster.current.contains(id)));
    roster.current.extend(still_there);
    roster.former.retain(|id| !roster.current.contains(id));
    // A hook is a member for as long as it exists, and its absence is no fault.
    let hooks = plan
        .nodes
        .hooks()
        .filter(|(_, turn)| !turn.has_twin && !turn.triggers(survey.firing.as_slice()).is_empty());
    roster
        .former
        .extend(hooks.map(|(_, turn)| turn.object.id().clone()));
    if let Some(record) = record.filter(|_| plan.coverage == Coverage::Part) {
        roster.current.extend(record.roster.current.iter().cloned());
        roster.inherit(&record.roster);
    }
    // What a run with a lapsed hold was creating may still appear.
    if let Some(record) = record
        && (record.is_abandoned() || !survey.former.unread.is_empty())
    {
        roster.inherit(&record.roster);
    }
    roster.identities = remotes.identities();
    roster.foundations = plan.foundations();
    if let Some(record) = record {
        roster.inherit_clusters(&record.roster);
    }
    roster.tidy();
    roster
}
