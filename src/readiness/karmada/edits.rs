//! What a run remembers of the policies that it has written, while it follows them to the members.

use crate::{
    cluster::Wanted,
    manifest::{Object, ObjectId},
};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};
use tokio::time::Instant;

pub struct Edits {
    /// The objects of the input, which have waits of their own.
    pub own: HashSet<ObjectId>,
    /// For each policy that is followed, what it was before. `None` if it is new, or has the same spec.
    pub before: RefCell<HashMap<ObjectId, Option<Arc<Value>>>>,
    /// By template, the members that have been seen to hold it.
    pub holders: RefCell<HashMap<ObjectId, BTreeSet<String>>>,
    /// By template, since when a member has had other replicas than its share.
    pub undivided_since: RefCell<HashMap<ObjectId, Instant>>,
    /// By a Work's UID, its generation before an override policy was changed, and when that was.
    pub earlier_works: RefCell<HashMap<String, (Option<i64>, Instant)>>,
    /// By a Work's UID and generation.
    pub works: RefCell<HashMap<(String, Option<i64>), Delivery>>,
}

/// How far a Work has come on its way to its member.
#[derive(Clone, Copy)]
pub enum Delivery {
    SeenAt(Instant),
    Ready,
}

impl Edits {
    pub fn new(input: &[Wanted]) -> Self {
        Self {
            own: input.iter().map(|(_, id)| id.local()).collect(),
            before: RefCell::default(),
            holders: RefCell::default(),
            undivided_since: RefCell::default(),
            earlier_works: RefCell::default(),
            works: RefCell::default(),
        }
    }

    pub fn note(&self, before: Option<&Arc<Value>>, policy: &Value) {
        let before = before.filter(|before| before["spec"] != policy["spec"]);
        self.before
            .borrow_mut()
            .insert(policy.id(), before.cloned());
    }

    pub fn before(&self, policy: &Value) -> Option<Arc<Value>> {
        self.before.borrow().get(&policy.id())?.clone()
    }
}
