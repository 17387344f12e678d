//! A record made anew from what is left of it, the stack's revisions, and the objects that have its label.

use super::{ApplySet, JobRun, MemberList, Revision, StackState, facts};
use crate::{
    manifest::{ClusterName, Manifest, Object, ObjectId},
    plan::{Plan, Unfinished, hook},
};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// The parts of a record that can still be read.
#[derive(Default)]
pub struct Remains {
    pub member_list: Option<MemberList>,
    pub stack_state: Option<StackState>,
}

impl Remains {
    pub fn of(set: &ApplySet, record: &Value) -> Result<Self, String> {
        let mut member_list = set
            .undamaged_member_list(record)?
            .filter(|list| !list.has_unlisted);
        if let Some(member_list) = &mut member_list {
            for (id, own) in facts::in_memo(record) {
                member_list.facts.entry(id).or_insert(own);
            }
        }
        Ok(Self {
            member_list,
            stack_state: StackState::on(record).ok(),
        })
    }
}

/// What the revisions say, when they are added from the oldest to the newest.
#[derive(Default)]
pub struct Evidence {
    /// Every object that was ever in the input or left unpruned, with when the first revision to have it was stored.
    named: BTreeMap<ObjectId, Option<Timestamp>>,
    pub current: BTreeSet<ObjectId>,
    /// The Jobs with a TTL that a successful run has had.
    pub job_runs: BTreeMap<ObjectId, JobRun>,
    hooks: Vec<Manifest>,
    last: Option<Revision>,
    has_succeeded: bool,
}

impl Evidence {
    pub fn add(
        &mut self,
        revision: Revision,
        stored: Option<Timestamp>,
        manifests: Vec<Manifest>,
        unpruned: Vec<ObjectId>,
    ) {
        if !revision.is_partial {
            self.current.clear();
            self.hooks.clear();
        }
        for manifest in manifests {
            let id = manifest.body.destined_id();
            self.named.entry(id.clone()).or_insert(stored);
            if !hook::is_hook(&manifest.body) {
                self.current.insert(id);
            } else if !revision.is_partial {
                self.hooks.push(manifest);
            }
        }
        for id in unpruned {
            self.named.entry(id).or_insert(stored);
        }
        self.has_succeeded |= revision.is_good();
        self.last = Some(revision);
    }

    pub fn named(&self) -> impl Iterator<Item = &ObjectId> {
        self.named.keys()
    }

    pub fn remote_clusters(&self) -> BTreeSet<ClusterName> {
        let clusters = self.named().map(|id| id.cluster.clone());
        clusters.filter(|cluster| !cluster.is_home()).collect()
    }

    /// `labelled` has the stack's live objects, and `outside` those of the last input that exist without its label.
    pub fn member_list(
        &self,
        remains: Option<MemberList>,
        labelled: &BTreeMap<ObjectId, Value>,
        outside: &BTreeSet<ObjectId>,
    ) -> MemberList {
        let mut member_list = remains.clone().unwrap_or_default();
        if remains.is_none() {
            member_list.current = &self.current - outside;
            for (id, run) in &self.job_runs {
                member_list.facts.entry(id.clone()).or_default().ran = Some(run.clone());
            }
        }
        for (id, live) in labelled {
            if remains.as_ref().is_some_and(|list| list.covers(id)) {
                continue;
            }
            if remains.is_none() && self.last.is_none() && !hook::is_hook(live) {
                member_list.current.insert(id.clone());
            } else if !member_list.current.contains(id) {
                member_list.former.insert(id.clone());
            }
            // In doubt it counts as adopted, which only keeps a rollback from deleting it.
            let first_named = self.named.get(id).copied().flatten();
            let is_own_making = first_named.is_some() && live.created() >= first_named;
            member_list.facts.entry(id.clone()).or_default().adopted =
                !is_own_making && !hook::is_hook(live);
        }
        member_list
    }

    pub fn stack_state(&self, member_list: &MemberList) -> StackState {
        let mut state = StackState::default();
        state.note_hooks(&Plan {
            hooks: self.hooks.clone(),
            ..Plan::default()
        });
        if let Some(last) = self.last.as_ref().filter(|last| !last.is_good()) {
            let has_taken_over = member_list
                .facts
                .iter()
                .any(|(id, facts)| facts.adopted && !id.is_namespace());
            let is_installed = self.has_succeeded || has_taken_over;
            state.unfinished = Some(if is_installed {
                Unfinished::Upgrade
            } else {
                Unfinished::Install
            });
            (state.revision, state.rollback_to) = (Some(last.number), last.rollback_to);
        }
        state
    }
}
