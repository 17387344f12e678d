//! What will be done to one object that is due to go.

use super::{
    options::Occasion,
    retention::{self, Effect},
};
use crate::{
    manifest::{ClusterName, Object, data::holds_data},
    stack::{
        hook,
        membership::{Policy, Stack},
        node::InputObject,
    },
};
use serde_json::Value;
use std::collections::BTreeSet;

/// `live` is the version of the object that the step was decided on.
#[derive(Debug, PartialEq)]
pub enum Step<'a> {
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
pub struct Rules<'a> {
    pub stack: Option<&'a Stack>,
    pub occasion: Occasion,
    pub policy: Policy,
    /// The UIDs of the objects that are to leave the stack as they came, without being deleted.
    pub adopted: Option<&'a BTreeSet<String>>,
}

/// `needed` is why something that stays needs the object, if anything does.
pub fn decide<'a>(
    object: &InputObject,
    live: Option<&'a Value>,
    needed: Option<&str>,
    rules: Rules,
) -> Step<'a> {
    let Some(live) = live.filter(|live| live.uid() == object.body.uid()) else {
        return Step::AlreadyGone;
    };
    if let Some(reason) = rules
        .stack
        .and_then(|stack| why_not_ours(stack, live, &object.id().cluster, rules.policy))
    {
        return Step::Keep { reason };
    }
    let keep = |reason: String, stays_a_member: bool| match rules.stack {
        Some(_) if !stays_a_member => Step::Detach { live, reason },
        _ => Step::Keep { reason },
    };
    if rules.adopted.is_some_and(|uids| uids.contains(live.uid())) {
        return keep("it was there before the stack adopted it".into(), false);
    }
    if let Some(reason) = needed {
        // A later prune can remove it, but a deletion leaves no stack to stay in.
        return keep(reason.into(), rules.occasion == Occasion::Prune);
    }
    if hook::is_hook(live) && holds_data(live) && rules.occasion != Occasion::CleanUp {
        return keep("a hook has made it, and it may hold data".into(), false);
    }
    // A mark that was there when the run began counts too: that is what a preview or a question showed.
    let protection = |state| retention::protection(state, rules.occasion);
    match protection(live).or_else(|| protection(&object.body)) {
        Some(mark) => keep(
            format!("it has {}: {}", mark.key, mark.value),
            mark.effect == Effect::NotPruned,
        ),
        None => Step::Delete { live },
    }
}

fn why_not_ours(
    stack: &Stack,
    live: &Value,
    cluster: &ClusterName,
    policy: Policy,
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
        stack::{
            membership::marks,
            plan::Plan,
            testing::{live_objects, stack},
        },
    };

    /// The step for a member of stack `s` that has been edited since the run began.
    fn step_after(
        edit: impl Fn(&mut Value),
        needed: Option<&str>,
        occasion: Occasion,
    ) -> &'static str {
        let plan = Plan::of_live(live_objects(
            "{apiVersion: v1, kind: Secret, metadata: {name: a}}",
        ));
        let object = plan.nodes[0].input().unwrap();
        let mut live = object.body.clone();
        edit(&mut live);
        let rules = Rules {
            stack: Some(&stack("s")),
            occasion,
            policy: Policy::Strict,
            adopted: None,
        };
        match decide(object, Some(&live), needed, rules) {
            Step::Delete { .. } => "delete",
            Step::Detach { .. } => "detach",
            Step::Keep { .. } => "keep",
            Step::AlreadyGone => "gone",
        }
    }

    #[test]
    fn only_the_same_object_in_the_same_stack_is_deleted() {
        assert_eq!(step_after(|_| {}, None, Occasion::Prune), "delete");
        let recreate = |live: &mut Value| live.put(&["metadata", "uid"], "new");
        assert_eq!(step_after(recreate, None, Occasion::Prune), "gone");
        let adopt = |live: &mut Value| {
            marks::mark(
                live,
                Some(&stack("other").as_owner(&ClusterName::Home)),
                None,
                "kstack",
            )
        };
        assert_eq!(step_after(adopt, Some("in use"), Occasion::Delete), "keep");
    }

    #[test]
    fn what_is_spared_stays_a_member_only_while_a_later_run_may_remove_it() {
        assert_eq!(step_after(|_| {}, Some("in use"), Occasion::Prune), "keep");
        assert_eq!(
            step_after(|_| {}, Some("in use"), Occasion::Delete),
            "detach"
        );
        let helm = |live: &mut Value| live.set_annotation("helm.sh/resource-policy", "keep");
        assert_eq!(step_after(helm, None, Occasion::Prune), "detach");
        let argo = |live: &mut Value| {
            live.set_annotation("argocd.argoproj.io/sync-options", "Prune=false")
        };
        assert_eq!(step_after(argo, None, Occasion::Prune), "keep");
    }
}
