//! What each field manager of an object is to a run of kstack.

use super::{
    marks::{self, OWNING_INVENTORY, Owner, PART_OF},
    tool::{Command, Tool},
};
use crate::manifest::{
    Json, LAST_APPLIED, Object,
    ownership::{self, MANAGER},
};
use serde_json::Value;

/// The field manager that a run writes as.
#[derive(Clone, Debug)]
pub struct Manager(pub String);

impl Default for Manager {
    fn default() -> Self {
        Self(MANAGER.into())
    }
}

/// What to do about a field that another manager owns.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Conflicts {
    #[default]
    Refuse,
    /// Helm's fields are inherited, and any other is refused.
    SucceedHelm,
    /// Any field of the manifest is taken, and nothing is inherited for that.
    Override,
    Force,
}

impl Conflicts {
    pub fn are_overridden(self) -> bool {
        matches!(self, Self::Override | Self::Force)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ManagerKind {
    Own,
    /// Applied a manifest before kstack did: kubectl, kpt or cli-utils. Its fields become ours without a flag.
    Predecessor,
    /// Made the object, and cannot act on it again. Its fields become ours with `--force-conflicts`.
    Creator,
    /// Helm, `kubectl replace` or `rollout undo`. As a creator, but it may have acted after kstack.
    Deployer,
    /// `kubectl edit`, `set`, `label` and the like.
    Person,
    /// A controller, or anything that is not known.
    Other,
}

impl ManagerKind {
    pub fn is_former_deployer(self) -> bool {
        matches!(self, Self::Creator | Self::Deployer)
    }
}

/// A run, as far as it matters to who owns what.
#[derive(Clone, Copy)]
pub struct ApplyIdentity<'a> {
    pub manager: &'a str,
    /// The stack that it applies, as members in this cluster name it.
    pub owner: Option<Owner<&'a str>>,
    pub conflicts: Conflicts,
}

impl ApplyIdentity<'_> {
    pub fn manager_kind(self, entry: &Value, live: &Value) -> ManagerKind {
        let (tool, subresource) = (Tool::of(entry), entry["subresource"].text());
        match tool {
            Tool::Kubectl(_) if subresource == "scale" => ManagerKind::Person,
            _ if !subresource.is_empty() => ManagerKind::Other,
            _ if ownership::is_apply_by(entry, self.manager) => ManagerKind::Own,
            _ if self.succeeds(entry, live) => ManagerKind::Predecessor,
            Tool::Untracked | Tool::Kubectl(Command::Create | Command::Generate) => {
                ManagerKind::Creator
            }
            Tool::Helm | Tool::Kubectl(Command::Replace) => ManagerKind::Deployer,
            // `rollout undo`, where the group tells it from `cordon`.
            Tool::Kubectl(Command::Unnamed) if live.group() == "apps" => ManagerKind::Deployer,
            Tool::Kubectl(_) | Tool::K9s => ManagerKind::Person,
            _ => ManagerKind::Other,
        }
    }

    /// The live object's entries, each with its standing.
    pub fn manager_kinds(self, live: &Value) -> impl Iterator<Item = (ManagerKind, &Value)> {
        let entries = live["metadata"]["managedFields"].items().iter();
        entries.map(move |entry| (self.manager_kind(entry, live), entry))
    }

    fn succeeds(self, entry: &Value, live: &Value) -> bool {
        let manager = entry["manager"].text();
        let tool = Tool::of(entry);
        let is_apply = entry["operation"] == "Apply";
        if manager == self.manager || (is_apply && marks::applier(live) == Some(manager)) {
            return true;
        }
        if self.conflicts == Conflicts::SucceedHelm && tool == Tool::Helm {
            return true;
        }
        if tool.is_reconciler() {
            return false;
        }
        let owns = |map: &str, key: &str| ownership::owns(entry, &["metadata", map, key]);
        let keeps_an_inventory = owns("annotations", OWNING_INVENTORY) || owns("labels", PART_OF);
        // It has ended by the time kstack runs.
        let is_command = tool.is_kubectl() || tool == Tool::Kpt;
        // With a stack, the object is ours or was adopted. Without one, an unknown keeper may well be running still.
        if keeps_an_inventory && !is_command && self.owner.is_none() {
            return false;
        }
        if is_apply {
            keeps_an_inventory
                || matches!(tool, Tool::Kubectl(Command::Unnamed | Command::LastApplied))
        } else {
            tool == Tool::Kubectl(Command::ClientSideApply) || owns("annotations", LAST_APPLIED)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn managers_are_told_apart() {
        let apply_identity = ApplyIdentity {
            manager: "ci",
            owner: None,
            conflicts: Conflicts::Refuse,
        };
        let live = json!({"apiVersion": "apps/v1"});
        for (manager, operation, subresource, expected) in [
            ("ci", "Apply", "", ManagerKind::Own),
            ("ci", "Update", "", ManagerKind::Predecessor),
            ("kstack", "Apply", "", ManagerKind::Other),
            ("kubectl", "Apply", "", ManagerKind::Predecessor),
            ("kubectl", "Update", "", ManagerKind::Deployer),
            ("kubectl", "Update", "scale", ManagerKind::Person),
            ("kubectl-create", "Update", "", ManagerKind::Creator),
            ("kubectl-edit", "Update", "", ManagerKind::Person),
            ("kubectl-edit", "Update", "status", ManagerKind::Other),
            ("helm3.exe", "Update", "", ManagerKind::Deployer),
            ("helm-controller", "Update", "", ManagerKind::Other),
        ] {
            let entry =
                json!({"manager": manager, "operation": operation, "subresource": subresource});
            assert_eq!(
                apply_identity.manager_kind(&entry, &live),
                expected,
                "{entry}"
            );
        }
    }
}
