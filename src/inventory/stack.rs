//! A stack, whichever format its record has.

use super::facts;
use super::{
    applyset::{self, ApplySet},
    kpt::{InventoryPolicy, KptInventory},
    lease,
    member_list::MemberList,
    stack_state::StackState,
};
use crate::manifest::Json;
use crate::{
    cluster::{Remotes, Resource},
    manifest::{ClusterName, GroupKind, Object, ObjectId, ValidationErrors, text::count},
    ownership::{OWNING_INVENTORY, Owner, PART_OF, marks},
};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::BTreeMap;
use std::{collections::BTreeSet, fmt, sync::Arc};

#[derive(Clone, Debug)]
pub enum Stack {
    ApplySet(ApplySet),
    Inventory(KptInventory),
}

/// The object in the cluster that says what a stack consists of.
pub struct Record {
    pub body: Value,
    pub member_list: MemberList,
    pub stack_state: StackState,
}

impl Record {
    /// For a record that nobody holds: whether its last holder never gave it up.
    pub fn is_abandoned(&self) -> bool {
        lease::Lease::on(&self.body).is_some()
    }

    /// Takes the clusters that are gone off the member list, and fails if a name now leads to another cluster.
    pub fn agree_with(
        &mut self,
        remotes: &Remotes,
        warn: &dyn Fn(&str),
    ) -> Result<(), ValidationErrors> {
        for cluster in remotes.forgotten() {
            let fate = match self.member_list.ids_in(cluster).count() {
                0 => "the stack has no members there".into(),
                members => format!(
                    "kstack forgets {} there, and deletes none",
                    count(members, "member")
                ),
            };
            warn(&format!("--forget-cluster {cluster}: {fate}"));
            self.member_list.forget(cluster);
        }
        remotes.expect(self.member_list.identities.clone())
    }

    /// Who is changing the stack just now.
    pub fn holder(&self, now: Timestamp) -> Option<String> {
        lease::holder(&self.body, now, Default::default())
    }
}

/// Of a record or a revision, those that are not its own marks.
pub fn user_labels(object: &Value) -> BTreeMap<String, String> {
    let labels = object["metadata"]["labels"].entries();
    let others = labels.filter(|(key, _)| {
        !key.starts_with("applyset.kubernetes.io/") && !key.starts_with("kstack.dev/")
    });
    others
        .map(|(key, value)| (key.clone(), value.text().into()))
        .collect()
}

impl fmt::Display for Stack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ApplySet(set) => write!(f, "stack {}", set.name),
            Self::Inventory(inventory) => write!(f, "inventory {}", inventory.record.name),
        }
    }
}

impl Stack {
    /// `NAMESPACE/NAME`
    pub fn full_name(&self) -> String {
        match self {
            Self::ApplySet(set) => set.full_name(),
            Self::Inventory(KptInventory { record, .. }) => {
                format!("{}/{}", record.namespace, record.name)
            }
        }
    }

    /// How to place the record without `-n`.
    pub fn instead_of_namespace_flag(&self) -> String {
        match self {
            Self::ApplySet(set) => format!(
                "instead of -n, pass --stack {}/{}, which keeps the stack's record where it is",
                set.namespace, set.name
            ),
            Self::Inventory(inventory) => format!(
                "instead of -n, have the inventory name its namespace, {}",
                inventory.record.namespace
            ),
        }
    }

    pub fn as_owner(&self, cluster: &ClusterName) -> Owner<&str> {
        match self {
            Self::ApplySet(set) => Owner::ApplySet(set.id_in(cluster)),
            Self::Inventory(inventory) => Owner::Inventory(&inventory.id),
        }
    }

    /// The object that holds the record.
    pub fn record_id(&self) -> ObjectId {
        match self {
            Self::ApplySet(set) => set.parent_id(),
            Self::Inventory(inventory) => inventory.record.clone(),
        }
    }

    /// The Namespace that holds the record, and would take it along.
    pub fn record_namespace(&self) -> ObjectId {
        ObjectId::of_namespace(&self.record_id().namespace)
    }

    pub fn record_resource(&self) -> Arc<Resource> {
        match self {
            Self::ApplySet(_) => Resource::builtin("", "ConfigMap"),
            Self::Inventory(inventory) => inventory.resource(),
        }
    }

    pub fn open_record(&self, body: Value) -> Result<Record, String> {
        let mut member_list = match self {
            Self::ApplySet(set) => set.member_list(&body)?,
            Self::Inventory(inventory) => MemberList {
                facts: facts::in_annotation(&body)?,
                ..inventory.member_list(&body)?
            },
        };
        for (id, own) in facts::in_memo(&body) {
            member_list.facts.entry(id).or_insert(own);
        }
        let stack_state = StackState::on(&body).map_err(|why| match self {
            Self::ApplySet(set) => format!("{why}; {}", set.repair_advice()),
            Self::Inventory(_) => format!(
                "{why}; without that annotation it can be used again, but hooks then run once more"
            ),
        })?;
        Ok(Record {
            body,
            member_list,
            stack_state,
        })
    }

    /// The merge patch that gives the record this member list. A record that does not exist yet is null.
    pub fn record_patch(&self, record: &Value, member_list: &MemberList) -> Result<Value, String> {
        match self {
            Self::ApplySet(set) => set.patch(record, member_list),
            Self::Inventory(inventory) => {
                let mut patch = inventory.patch(record, member_list);
                facts::put_in_annotation(&member_list.facts, &mut patch);
                Ok(patch)
            }
        }
    }

    pub fn recorded_kinds(&self, record: &Record) -> BTreeSet<GroupKind> {
        match self {
            Self::ApplySet(_) => applyset::kinds(&record.body).collect(),
            Self::Inventory(_) => record.member_list.ids().map(ObjectId::group_kind).collect(),
        }
    }

    /// Whether the object's marks say that it is in this stack.
    pub fn has_marked(&self, live: &Value, cluster: &ClusterName) -> bool {
        match self {
            Self::ApplySet(set) => {
                live.label(PART_OF) == Some(set.id_in(cluster)) && !marks::is_copy(live)
            }
            Self::Inventory(inventory) => live.annotation(OWNING_INVENTORY) == Some(&inventory.id),
        }
    }

    /// Why the stack may not write or delete this object, if it may not.
    pub fn objection(
        &self,
        live: &Value,
        cluster: &ClusterName,
        policy: InventoryPolicy,
    ) -> Option<Objection> {
        if self.has_marked(live, cluster) || policy == InventoryPolicy::ForceAdopt {
            return None;
        }
        match (marks::owner(live), self) {
            (Some(owner), _) => Some(Objection::Owned(owner)),
            (None, Self::Inventory(_)) if policy == InventoryPolicy::Strict => {
                Some(Objection::Unowned)
            }
            (None, _) => None,
        }
    }

    /// Whether the stack was made by `kstack test`, whose objects all go whatever their annotations ask.
    pub fn is_test_run(&self, record: Option<&Record>) -> bool {
        matches!(self, Self::ApplySet(_))
            && record.is_some_and(|record| applyset::is_test_run(&record.body))
    }
}

/// Why an existing object is not a stack's to take.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Objection {
    Owned(Owner),
    /// A strict inventory takes only what it made.
    Unowned,
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Owned(Owner::Inventory(id)) => write!(f, "it belongs to inventory {id}"),
            Self::Owned(Owner::ApplySet(id)) => write!(f, "it belongs to another stack ({id})"),
            Self::Unowned => f.write_str("it exists and belongs to no inventory"),
        }
    }
}
