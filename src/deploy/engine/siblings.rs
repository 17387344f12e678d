//! What the stacks of one project know of each other during a run. A stack by itself has no siblings.

use crate::{
    inventory::{Stack, is_history_of},
    manifest::{ClusterName, Object, ObjectId},
    plan::{InputObject, Plan, hook, usage},
};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

#[derive(Default)]
pub struct Siblings {
    /// The stacks whose former members the run prunes.
    pruned: Vec<Stack>,
    /// The stacks that it deletes whole.
    deleted: Vec<Stack>,
    /// By the stack's full name.
    plans: RefCell<BTreeMap<String, Rc<Plan>>>,
    holders: RefCell<HashMap<ObjectId, Holder>>,
    /// What the previews so far have found to change.
    changing: RefCell<BTreeSet<ObjectId>>,
    changing_webhooks: RefCell<Vec<ObjectId>>,
}

/// The stack whose input has an object.
#[derive(Clone)]
pub struct Holder {
    pub stack: Rc<str>,
    /// Whether the run applies that stack.
    pub is_applied: bool,
}

impl Siblings {
    pub fn new(pruned: Vec<Stack>, deleted: Vec<Stack>) -> Self {
        Self {
            pruned,
            deleted,
            ..Self::default()
        }
    }

    /// Replaces the stack's earlier plan.
    pub fn add(&self, holder: &Holder, plan: &Rc<Plan>) {
        let mut holders = self.holders.borrow_mut();
        if let Some(earlier) = self
            .plans
            .borrow_mut()
            .insert(holder.stack.to_string(), plan.clone())
        {
            for object in earlier.objects() {
                holders.remove(object.id());
            }
        }
        holders.extend(
            plan.objects()
                .map(|object| (object.id().clone(), holder.clone())),
        );
    }

    /// For a stack whose input has not been read.
    pub fn add_member(&self, id: &ObjectId, holder: Holder) {
        self.holders.borrow_mut().insert(id.clone(), holder);
    }

    pub fn holder_of(&self, id: &ObjectId) -> Option<Holder> {
        self.holders.borrow().get(id).cloned()
    }

    /// Whether a member is to go to another stack.
    pub fn takes(&self, id: &ObjectId, from: &Stack) -> bool {
        self.holder_of(id)
            .is_some_and(|holder| *holder.stack != from.full_name())
    }

    pub fn plans(&self) -> Vec<Rc<Plan>> {
        self.plans.borrow().values().cloned().collect()
    }

    /// Whether the run will remove a live object. Only a preview may count on that.
    pub fn will_remove(&self, live: &Value, cluster: &ClusterName) -> bool {
        let id = live.id().in_cluster(cluster);
        let is_of_deleted = |stack: &Stack| {
            let record = stack.record_id();
            stack.has_marked(live, cluster) || record == id || is_history_of(&record, live)
        };
        let is_pruned = |stack: &Stack| stack.has_marked(live, cluster) && !hook::is_hook(live);
        (self.deleted.iter().any(is_of_deleted) || self.pruned.iter().any(is_pruned))
            && self.holder_of(&id).is_none()
    }

    pub fn note_changing(&self, id: &ObjectId) {
        if self.changing.borrow_mut().insert(id.clone()) && id.is_webhook_configuration() {
            self.changing_webhooks.borrow_mut().push(id.clone());
        }
    }

    /// Whether a stack that has been previewed would write the object.
    pub fn is_changing(&self, id: &ObjectId) -> bool {
        self.changing.borrow().contains(id)
    }

    /// What other stacks would write first, of all that the server's answer to a dry run may rest on.
    pub fn changing_before(&self, object: &InputObject) -> Vec<ObjectId> {
        if self.changing.borrow().is_empty() {
            return Vec::new();
        }
        let mut ids = usage::prerequisites(&object.body);
        ids.extend([
            object.handle.resource.definition_id(),
            object.id().namespace_id().local(),
        ]);
        let mut ids = Vec::from_iter(
            ids.into_iter()
                .map(|id| id.in_cluster(&object.id().cluster)),
        );
        ids.retain(|id| self.is_changing(id));
        ids.extend(self.changing_webhooks.borrow().iter().cloned());
        ids
    }
}
