//! Other managers' fields: those that a manifest would change, and those that it does not have.

use super::{
    managers::{ApplyIdentity, ManagerKind},
    migration::{Conflict, OwnershipMigration},
    set::{self, Field},
    tool::UNTRACKED,
};
use crate::manifest::{Json, Object, is_builtin, sensitive::redact};
use serde::Serialize;
use serde_json::Value;

/// Fields that a command has added to the live object, and that an apply leaves in place.
#[derive(Clone, Debug, Serialize)]
pub struct Addition {
    pub manager: String,
    pub fields: Vec<String>,
    /// Whether `--force-conflicts` would drop them.
    #[serde(rename = "droppedIfForced")]
    pub is_dropped_if_forced: bool,
}

/// Annotations that commands write for their own sake.
const BOOKKEEPING: [&str; 4] = [
    "kubectl.kubernetes.io/",
    "deployment.kubernetes.io/",
    "kubernetes.io/change-cause",
    "kstack.dev/",
];

/// The conflicts that the server would find, for when it cannot be asked.
pub fn conflicts(migration: &OwnershipMigration, live: &Value, desired: &Value) -> Vec<Conflict> {
    let known = set::union([migration.ours(), &migration.theirs()]);
    let mut conflicts = Vec::new();
    for pair in set::pairs(desired, live, &known) {
        for (key, wanted) in pair.wanted.entries() {
            let field = pair.field.key(key);
            let own = &pair.live[key];
            // A map that is empty on one side is more likely owned as an empty map than as a whole.
            let is_open = wanted.is_object() && (set::is_empty(wanted) || set::is_empty(own));
            if wanted == own || is_open || !set::is_leaf(field.within(&known)) {
                continue;
            }
            let owners = migration
                .others()
                .filter(|(_, entry)| field.is_in(&entry["fieldsV1"]));
            conflicts.extend(owners.map(|(_, entry)| Conflict::new(entry, &field)));
        }
    }
    conflicts
}

/// `after` is the object once it is applied.
pub fn additions(
    live: &Value,
    after: &Value,
    desired: &Value,
    apply_identity: ApplyIdentity,
) -> Vec<Addition> {
    let mut additions = Vec::new();
    for (manager_kind, entry) in apply_identity.manager_kinds(live) {
        let is_deployer = manager_kind.is_former_deployer() && entry["manager"] != UNTRACKED;
        if manager_kind != ManagerKind::Person && !is_deployer {
            continue;
        }
        let mut fields = Vec::new();
        find_extra(
            &entry["fieldsV1"],
            after,
            desired,
            &Field::default(),
            &mut fields,
        );
        if is_deployer && is_builtin(live.group()) {
            fields.retain(|field| !is_often_defaulted(field));
        }
        if !fields.is_empty() {
            additions.push(Addition {
                manager: entry["manager"].text().into(),
                fields: fields
                    .iter()
                    .map(|field| redact(&field.to_string()))
                    .collect(),
                is_dropped_if_forced: is_deployer,
            });
        }
    }
    additions
}

fn find_extra(theirs: &Value, after: &Value, desired: &Value, at: &Field, found: &mut Vec<Field>) {
    for (name, below) in set::members(theirs) {
        let Some(own) = set::child(after, name) else {
            continue;
        };
        let wanted = set::child(desired, name);
        let is_item = !name.starts_with("f:");
        if set::is_leaf(below) || (is_item && wanted.is_none() && below.get(".").is_some()) {
            let is_bookkeeping = BOOKKEEPING
                .iter()
                .any(|prefix| name.trim_start_matches("f:").starts_with(prefix));
            if wanted.is_none() && !is_bookkeeping {
                found.push(at.join(name));
            }
        } else {
            find_extra(
                below,
                own,
                wanted.unwrap_or(&Value::Null),
                &at.join(name),
                found,
            );
        }
    }
}

/// Whoever writes a whole object owns the server's defaults too. Only list items and the keys of open maps never are.
fn is_often_defaulted(field: &Field) -> bool {
    let is_entry = matches!(field.keys()[..], [.., "annotations" | "binaryData" | "data" | "labels", key] if key != "kubernetes.io/metadata.name");
    !is_entry && !field.is_item()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ownership::managers::Conflicts;
    use serde_json::json;

    #[test]
    fn only_a_commands_own_additions_are_noted() {
        let entry = |manager: &str, key: &str| json!({"manager": manager, "operation": "Update", "fieldsV1": {"f:data": {format!("f:{key}"): {}}}});
        let entries = [
            entry("kubectl-edit", "added"),
            entry("kubectl-patch", "wanted"),
            entry("operator", "theirs"),
        ];
        let live = json!({"metadata": {"managedFields": entries}, "data": {"added": 1, "wanted": 1, "theirs": 1}});
        let apply_identity = ApplyIdentity {
            manager: "kstack",
            owner: None,
            conflicts: Conflicts::Refuse,
        };
        let found = additions(
            &live,
            &live,
            &json!({"data": {"wanted": 1}}),
            apply_identity,
        );
        let fields: Vec<_> = found.iter().flat_map(|addition| &addition.fields).collect();
        assert_eq!(fields, [".data.added"]);
    }
}
