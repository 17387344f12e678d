//! The members that the input no longer has.

use crate::{
    cluster::Error,
    deploy::{engine::Context, reconcile::step::ApplyRules},
    inventory::{Members, Unread},
    manifest::{Object, ObjectId, sensitive},
    plan::{Coverage, LiveObject, Plan},
};
use std::collections::{BTreeMap, HashSet};

pub struct FormerMembers {
    /// What a prune is about.
    pub prune_candidates: Vec<LiveObject>,
    /// Those of them that are still Helm's, and that are yet to be given the marks which they have here.
    pub helm_leftovers: Vec<LiveObject>,
    /// Those that are not to be pruned, such as what the input's hooks have left.
    pub spared: Vec<ObjectId>,
    /// Those of the spared that other stacks of the project are to take.
    pub handed_over: Vec<ObjectId>,
    /// Objects outside the input that have the stack's marks and are no members.
    pub unlisted: Vec<ObjectId>,
    pub unread: Unread,
}

impl FormerMembers {
    /// `members` are those that the input does not name.
    pub async fn of(
        mut members: Members,
        input_uids: &HashSet<String>,
        context: Context<'_>,
        plan: &Plan,
        rules: ApplyRules<'_>,
    ) -> Result<Self, Error> {
        // Two API groups can serve one object, so a former member may be a current one under another name.
        let is_former = |member: &LiveObject| !input_uids.contains(member.body.uid());
        members
            .objects
            .retain(|_, member| plan.coverage == Coverage::Whole && is_former(member));
        let is_taken = |id: &ObjectId| {
            rules
                .stack
                .is_some_and(|stack| context.siblings.takes(id, stack))
        };
        let handed_over = Vec::from_iter(
            members
                .objects
                .extract_if(.., |id, _| is_taken(id))
                .map(|(id, _)| id),
        );
        let (spared, mut prune_candidates) = spare(plan, members.objects);
        let mut helm_leftovers = Vec::new();
        if let Some((release, stack)) = rules.options.succeeds.as_ref().zip(rules.stack) {
            helm_leftovers = release
                .dropped_by(plan, context.home, stack, &rules.options.manager.0)
                .await?;
            helm_leftovers.retain(|object| is_former(object) && !is_taken(&object.id()));
            for helm_leftover in &helm_leftovers {
                sensitive::register_secret(&helm_leftover.body);
            }
            prune_candidates.extend(helm_leftovers.iter().cloned());
        }
        members.unlisted.retain(|id| plan.object(id).is_none());
        Ok(Self {
            prune_candidates,
            helm_leftovers,
            spared: spared
                .iter()
                .map(LiveObject::id)
                .chain(handed_over.clone())
                .collect(),
            handed_over,
            unlisted: members.unlisted,
            unread: members.unread,
        })
    }
}

/// Parts the members that the input lacks into those that stay all the same, and the prune candidates.
fn spare(
    plan: &Plan,
    former: BTreeMap<ObjectId, LiveObject>,
) -> (Vec<LiveObject>, Vec<LiveObject>) {
    // A Secret that a rollback cannot bring back may have been moved, and then its successor is the only copy.
    let lost = plan
        .withheld
        .iter()
        .filter(|secret| !former.contains_key(&secret.destined_id()));
    let lost: HashSet<&str> = lost.map(Object::name).collect();
    let is_only_copy =
        |member: &LiveObject| member.body.id().is_secret() && lost.contains(member.body.name());
    former
        .into_values()
        .partition(|member| plan.spares(member) || is_only_copy(member))
}
