//! What each field manager of an object is to a run of kstack.

use crate::{
    manifest::{
        ClusterName, Json, LAST_APPLIED, Object,
        ownership::{self, MANAGER},
    },
    stack::membership::{
        Stack,
        marks::{self, OWNING_INVENTORY, PART_OF},
    },
};
use serde_json::Value;

/// Has every field of an object that had no managers when it was first applied.
pub const UNTRACKED: &str = "before-first-apply";
/// The managers of controllers that go on applying. Their fields are a conflict, not an inheritance.
const RECONCILERS: [&str; 6] = [
    "argocd-application-controller",
    "argocd-controller",
    "configsync.gke.io",
    "fleetagent",
    "helm-controller",
    "kustomize-controller",
];
/// The managers of commands that have ended by the time kstack runs.
const COMMANDS: [&str; 3] = ["kapply", "kpt", "kubectl"];
const CREATORS: [&str; 5] = [
    UNTRACKED,
    "kubectl-autoscale",
    "kubectl-create",
    "kubectl-expose",
    "kubectl-run",
];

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
pub enum Standing {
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

impl Standing {
    pub fn is_former_deployer(self) -> bool {
        matches!(self, Self::Creator | Self::Deployer)
    }
}

/// A run, as far as it matters to who owns what.
#[derive(Clone, Copy)]
pub struct Claimant<'a> {
    pub manager: &'a str,
    pub stack: Option<&'a Stack>,
    pub cluster: &'a ClusterName,
    pub conflicts: Conflicts,
}

impl Claimant<'_> {
    pub fn standing(self, entry: &Value, live: &Value) -> Standing {
        let manager = entry["manager"].text();
        let subresource = entry["subresource"].text();
        let is_kubectl = manager.starts_with("kubectl");
        if subresource == "scale" && is_kubectl {
            Standing::Person
        } else if !subresource.is_empty() {
            Standing::Other
        } else if ownership::is_apply_by(entry, self.manager) {
            Standing::Own
        } else if self.succeeds(entry, live) {
            Standing::Predecessor
        } else if CREATORS.contains(&manager) {
            Standing::Creator
        } else if is_helm(manager) || manager == "kubectl-replace" || is_undo(entry, live) {
            Standing::Deployer
        } else if is_kubectl || manager == "k9s" {
            Standing::Person
        } else {
            Standing::Other
        }
    }

    /// The live object's entries, each with its standing.
    pub fn standings(self, live: &Value) -> impl Iterator<Item = (Standing, &Value)> {
        let entries = live["metadata"]["managedFields"].items().iter();
        entries.map(move |entry| (self.standing(entry, live), entry))
    }

    fn succeeds(self, entry: &Value, live: &Value) -> bool {
        let manager = entry["manager"].text();
        let is_apply = entry["operation"] == "Apply";
        if manager == self.manager || (is_apply && marks::applier(live) == Some(manager)) {
            return true;
        }
        if self.conflicts == Conflicts::SucceedHelm && is_helm(manager) {
            return true;
        }
        if RECONCILERS.contains(&manager) {
            return false;
        }
        let owns = |map: &str, key: &str| ownership::owns(entry, &["metadata", map, key]);
        let keeps_an_inventory = owns("annotations", OWNING_INVENTORY) || owns("labels", PART_OF);
        let is_command = COMMANDS.iter().any(|command| manager.starts_with(command));
        // With a stack, the object is ours or was adopted. Without one, an unknown keeper may well be running still.
        if keeps_an_inventory && !is_command && self.stack.is_none() {
            return false;
        }
        if is_apply {
            keeps_an_inventory || manager == "kubectl" || manager == "kubectl-last-applied"
        } else {
            manager == "kubectl-client-side-apply" || owns("annotations", LAST_APPLIED)
        }
    }
}

/// Helm is named after its program file, as in `helm3` or `helm.exe`.
pub fn is_helm(manager: &str) -> bool {
    let program = manager.trim_end_matches(".exe");
    program.trim_end_matches(|c: char| c.is_ascii_digit()) == "helm"
}

/// `rollout undo` names no manager of its own. Nor does `cordon`, hence the group.
fn is_undo(entry: &Value, live: &Value) -> bool {
    entry["manager"] == "kubectl" && live.group() == "apps"
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn managers_are_told_apart() {
        let claimant = Claimant {
            cluster: &crate::manifest::ClusterName::Home,
            manager: "ci",
            stack: None,
            conflicts: Conflicts::Refuse,
        };
        let live = json!({"apiVersion": "apps/v1"});
        for (manager, operation, subresource, expected) in [
            ("ci", "Apply", "", Standing::Own),
            ("ci", "Update", "", Standing::Predecessor),
            ("kstack", "Apply", "", Standing::Other),
            ("kubectl", "Apply", "", Standing::Predecessor),
            ("kubectl", "Update", "", Standing::Deployer),
            ("kubectl", "Update", "scale", Standing::Person),
            ("kubectl-create", "Update", "", Standing::Creator),
            ("kubectl-edit", "Update", "", Standing::Person),
            ("kubectl-edit", "Update", "status", Standing::Other),
            ("helm3.exe", "Update", "", Standing::Deployer),
            ("helm-controller", "Update", "", Standing::Other),
        ] {
            let entry =
                json!({"manager": manager, "operation": operation, "subresource": subresource});
            assert_eq!(claimant.standing(&entry, &live), expected, "{entry}");
        }
    }
}
