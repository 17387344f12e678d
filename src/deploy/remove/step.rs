//! What will be done to one object that is due to go.

use super::{
    options::DeleteReason,
    retention::{self, Retention},
};
use crate::{
    inventory::{InventoryPolicy, Stack},
    manifest::{ClusterName, Object, data::holds_data},
    plan::{InputObject, hook},
};
use serde_json::Value;

/// `live` is the version of the object that the step was decided on.
#[derive(Debug, PartialEq)]
pub enum RemoveStep<'a> {
    Delete {
        live: &'a Value,
    },
    /// Take it out of the stack, and leave it in the cluster.
    Detach {
        live: &'a Value,
        reason: String,
    },
    Keep {
        reason: String,
    },
    AlreadyGone,
}

/// What a step depends on besides its object.
#[derive(Clone, Copy)]
pub struct RemoveRules<'a> {
    pub stack: Option<&'a Stack>,
    pub delete_reason: DeleteReason,
    pub policy: InventoryPolicy,
}

/// `needed` is why something that stays needs the object, if anything does. `detached` is why it is only to leave the stack.
pub fn decide<'a>(
    object: &InputObject,
    live: Option<&'a Value>,
    needed: Option<&str>,
    detached: Option<&str>,
    rules: RemoveRules,
) -> RemoveStep<'a> {
    let Some(live) = live.filter(|live| live.uid() == object.body.uid()) else {
        return RemoveStep::AlreadyGone;
    };
    if let Some(reason) = rules
        .stack
        .and_then(|stack| why_not_ours(stack, live, &object.id().cluster, rules.policy))
    {
        return RemoveStep::Keep { reason };
    }
    let keep = |reason: String, stays_a_member: bool| match rules.stack {
        Some(_) if !stays_a_member => RemoveStep::Detach { live, reason },
        _ => RemoveStep::Keep { reason },
    };
    if let Some(reason) = detached {
        return keep(reason.into(), false);
    }
    if let Some(reason) = needed {
        // A later prune can remove it, but a deletion leaves no stack to stay in.
        return keep(reason.into(), rules.delete_reason == DeleteReason::Prune);
    }
    if hook::is_hook(live) && holds_data(live) && rules.delete_reason != DeleteReason::CleanUp {
        return keep("a hook has made it, and it may hold data".into(), false);
    }
    // A mark that was there when the run began counts too: that is what a preview or a question showed.
    let protection = |state| retention::protection(state, rules.delete_reason);
    match protection(live).or_else(|| protection(&object.body)) {
        Some(mark) => keep(
            format!("it has {}: {}", mark.key, mark.value),
            mark.effect == Retention::NotPruned,
        ),
        None => RemoveStep::Delete { live },
    }
}

fn why_not_ours(
    stack: &Stack,
    live: &Value,
    cluster: &ClusterName,
    policy: InventoryPolicy,
) -> Option<String> {
    match stack {
        Stack::ApplySet(_) => {
            (!stack.has_marked(live, cluster)).then(|| "it has left the stack".into())
        }
        Stack::Inventory(_) => Some(stack.objection(live, cluster, policy)?.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        manifest::Json,
        ownership::marks,
        plan::Plan,
        testing::stacks::{live_objects, stack},
    };

    /// The step for a member of stack `s` that has been edited since the run began.
    fn step_after(
        edit: impl Fn(&mut Value),
        needed: Option<&str>,
        delete_reason: DeleteReason,
    ) -> &'static str {
        let plan = Plan::of_live(live_objects(
            "{apiVersion: v1, kind: Secret, metadata: {name: a}}",
        ));
        let object = plan.nodes[0].input().unwrap();
        let mut live = object.body.clone();
        edit(&mut live);
        let rules = RemoveRules {
            stack: Some(&stack("s")),
            delete_reason,
            policy: InventoryPolicy::Strict,
        };
        match decide(object, Some(&live), needed, None, rules) {
            RemoveStep::Delete { .. } => "delete",
            RemoveStep::Detach { .. } => "detach",
            RemoveStep::Keep { .. } => "keep",
            RemoveStep::AlreadyGone => "gone",
        }
    }

    #[test]
    fn only_the_same_object_in_the_same_stack_is_deleted() {
        assert_eq!(step_after(|_| {}, None, DeleteReason::Prune), "delete");
        let recreate = |live: &mut Value| live.put(&["metadata", "uid"], "new");
        assert_eq!(step_after(recreate, None, DeleteReason::Prune), "gone");
        let adopt = |live: &mut Value| {
            marks::mark(
                live,
                Some(&stack("other").as_owner(&ClusterName::Home)),
                None,
                "kstack",
            )
        };
        assert_eq!(
            step_after(adopt, Some("in use"), DeleteReason::Delete),
            "keep"
        );
    }

    #[test]
    fn what_is_spared_stays_a_member_only_while_a_later_run_may_remove_it() {
        assert_eq!(
            step_after(|_| {}, Some("in use"), DeleteReason::Prune),
            "keep"
        );
        assert_eq!(
            step_after(|_| {}, Some("in use"), DeleteReason::Delete),
            "detach"
        );
        let helm = |live: &mut Value| live.set_annotation("helm.sh/resource-policy", "keep");
        assert_eq!(step_after(helm, None, DeleteReason::Prune), "detach");
        let argo = |live: &mut Value| {
            live.set_annotation("argocd.argoproj.io/sync-options", "Prune=false")
        };
        assert_eq!(step_after(argo, None, DeleteReason::Prune), "keep");
    }
}
