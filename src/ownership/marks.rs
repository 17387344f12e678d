//! The label and annotations that say which stack an object is in.

use super::tool::{Command, Tool};
use crate::manifest::{APPLIED, Json, Object, ownership, text::to_json};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const PART_OF: &str = "applyset.kubernetes.io/part-of";
pub const OWNING_INVENTORY: &str = "config.k8s.io/owning-inventory";

/// The field manager that applied a member, if it is not kstack's own.
pub const APPLIER: &str = "kstack.dev/field-manager";

/// Changed only to give a member a new version.
pub const FENCE: &str = "kstack.dev/fence";

/// A stack as its members name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner<Id = String> {
    ApplySet(Id),
    Inventory(Id),
}

/// The stack that a live object says it is in, unless it only inherited the marks.
pub fn owner(live: &Value) -> Option<Owner> {
    if let Some(id) = live.annotation(OWNING_INVENTORY) {
        return Some(Owner::Inventory(id.into()));
    }
    Some(Owner::ApplySet(own_apply_set(live)?.into()))
}

/// The ID in the object's label, which any ApplySet tool may have set.
fn own_apply_set(live: &Value) -> Option<&str> {
    let is_generated = live.controller().is_some() || live.kind() == "Endpoints";
    let is_inherited = is_copy(live) && (live.annotation(APPLIED).is_some() || is_generated);
    live.label(PART_OF).filter(|_| !is_inherited)
}

/// Controllers copy labels and annotations to what they generate, as from a Service to its Endpoints.
pub fn is_copy(live: &Value) -> bool {
    match live.annotation(APPLIED) {
        Some(applied) => applied.split(':').next() != Some(&identity_digest(live)),
        None => !label_managers(live, PART_OF).any(|manager| manager == ownership::MANAGER),
    }
}

/// Whether it was someone other than kstack who gave the object this label, as when Karmada copies an object from one
/// cluster to another or a backup is restored. An object that keeps no track of its managers is trusted.
pub fn is_labelled_by_another(live: &Value, label: &str) -> bool {
    let managers: Vec<&str> = label_managers(live, label)
        // These come to own a label which the object had all along.
        .filter(|manager| {
            !matches!(
                Tool::named(manager),
                Tool::Untracked | Tool::Kubectl(Command::Replace)
            )
        })
        .collect();
    let own = applier(live).unwrap_or(ownership::MANAGER);
    !managers.is_empty() && !managers.contains(&own)
}

/// The field manager under which kstack last applied a member.
pub fn applier(live: &Value) -> Option<&str> {
    live.annotation(APPLIED)?;
    Some(live.annotation(APPLIER).unwrap_or(ownership::MANAGER))
}

fn label_managers<'a>(live: &'a Value, label: &str) -> impl Iterator<Item = &'a str> {
    ownership::entries(live)
        .filter(move |entry| ownership::owns(entry, &["metadata", "labels", label]))
        .map(|entry| entry["manager"].text())
}

/// Marks a manifest as a member. Without an owner, it keeps whatever membership the live object has.
pub fn mark(body: &mut Value, owner: Option<&Owner<&str>>, live: Option<&Value>, manager: &str) {
    // A manifest saved from a cluster carries these, and must not join or leave a stack because of it.
    body.take_at(&["metadata", "labels", PART_OF]);
    body.take_at(&["metadata", "annotations", OWNING_INVENTORY]);
    body.take_at(&["metadata", "annotations", APPLIED]);
    body.take_at(&["metadata", "annotations", APPLIER]);
    body.take_at(&["metadata", "annotations", FENCE]);
    match (owner, live) {
        (Some(Owner::ApplySet(id)), _) => body.set_label(PART_OF, id),
        (Some(Owner::Inventory(id)), _) => body.set_annotation(OWNING_INVENTORY, id),
        (None, Some(live)) => {
            if let Some(id) = own_apply_set(live) {
                body.set_label(PART_OF, id);
            }
            if let Some(id) = live.annotation(OWNING_INVENTORY) {
                body.set_annotation(OWNING_INVENTORY, id);
            }
            if live.annotation(APPLIED).is_none() || is_copy(live) {
                return;
            }
        }
        (None, None) => return,
    }
    if manager != ownership::MANAGER {
        body.set_annotation(APPLIER, manager);
    }
    let applied = format!("{}:{}", identity_digest(body), digest(&to_json(body), 12));
    body.set_annotation(APPLIED, &applied);
}

/// Just the marks of a manifest.
pub fn of(body: &Value) -> Value {
    let mut marks = json!({});
    for (map, key) in [
        ("labels", PART_OF),
        ("annotations", OWNING_INVENTORY),
        ("annotations", APPLIED),
        ("annotations", APPLIER),
    ] {
        if let Some(value) = body["metadata"][map].get(key) {
            marks.put(&["metadata", map, key], value.clone());
        }
    }
    marks
}

/// The merge patch that takes an object out of its stack.
pub fn unmark() -> Value {
    json!({"metadata": {
        "labels": {PART_OF: null},
        "annotations": {OWNING_INVENTORY: null, APPLIED: null, APPLIER: null, FENCE: null},
    }})
}

pub fn digest(text: &str, bytes: usize) -> String {
    hex::encode(&Sha256::digest(text)[..bytes])
}

fn identity_digest(object: &Value) -> String {
    digest(&to_json(&object.id()), 4)
}
