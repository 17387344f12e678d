//! Rearranging who owns an object's fields, so that an apply leaves just what the manifest says.
//!
//! Left with another manager, a field would conflict when it changes and stay when it is dropped from the manifest.

use super::{
    managers::{ApplyIdentity, Conflicts, ManagerKind},
    marks::APPLIER,
    one_of,
    set::{self, Field},
    tool::{Tool, UNTRACKED},
};
use crate::manifest::{APPLIED, Json, LAST_APPLIED, Object, is_builtin, pod};
use serde_json::{Value, json};

/// Maps whose keys have nothing to do with each other, so that others' keys outlive ours.
const OPEN_MAPS: [&str; 5] = [
    "f:annotations",
    "f:binaryData",
    "f:data",
    "f:labels",
    "f:metadata",
];
/// Kinds whose bodies the control plane fills in, so that an untracked field may well be a controller's.
const FILLED_IN: [&str; 7] = [
    "Job",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Pod",
    "ServiceAccount",
];

const RESERVED_DOMAINS: [&str; 3] = ["kubernetes.io/", "k8s.io/", "kstack.dev/"];

#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    pub manager: String,
    pub field: Field,
}

impl Conflict {
    pub fn new(entry: &Value, field: &Field) -> Self {
        Self {
            manager: entry["manager"].text().into(),
            field: field.clone(),
        }
    }
}

/// The managers that an object should have when it is applied.
pub struct OwnershipMigration {
    own: Value,
    others: Vec<(ManagerKind, Value)>,
    /// Other managers' fields that would have to go for the manifest's to be valid.
    pub conflicts: Vec<Conflict>,
    /// Whether any of this differs from the live object.
    pub is_needed: bool,
    /// Whether something is to go that a server-side apply never removes.
    pub needs_overwriting: bool,
}

impl OwnershipMigration {
    /// `manifest` is `desired` as it was written, with its nulls.
    pub fn plan(
        live: &Value,
        manifest: &Value,
        desired: &Value,
        apply_identity: ApplyIdentity,
    ) -> Self {
        let mut migration = Self::as_it_is(live, desired, apply_identity);
        let before = (migration.ours().clone(), migration.others.clone());
        let has_it = !set::is_empty(migration.ours())
            || live.annotation(APPLIED).is_some()
            || migration.has(ManagerKind::Predecessor);
        migration.inherit(live, apply_identity);
        migration.release(desired, has_it);
        migration.evict_nulled(live, manifest);
        if is_builtin(desired.group()) {
            migration.evict_displaced(live, desired, apply_identity, has_it);
            migration.evict_account(desired);
        } else {
            migration.evict_empty_lists(live, desired);
        }
        migration
            .others
            .retain(|(_, entry)| !set::is_empty(&entry["fieldsV1"]));
        migration.is_needed = *migration.ours() != before.0 || migration.others != before.1;
        migration
    }

    /// The fields that will be ours before the write, and so go unless it has them.
    pub fn inheritance(live: &Value, desired: &Value, apply_identity: ApplyIdentity) -> Value {
        let mut migration = Self::as_it_is(live, desired, apply_identity);
        migration.inherit(live, apply_identity);
        migration.ours().clone()
    }

    /// Whether a write is due even if the manifest is as it was last applied.
    pub fn is_due(live: &Value, manifest: &Value, apply_identity: ApplyIdentity) -> bool {
        apply_identity
            .manager_kinds(live)
            .any(|(manager_kind, entry)| match manager_kind {
                ManagerKind::Predecessor => true,
                ManagerKind::Creator | ManagerKind::Deployer => {
                    apply_identity.conflicts == Conflicts::Force
                }
                ManagerKind::Person => {
                    let fields = nulled(manifest, live, &entry["fieldsV1"]);
                    fields
                        .iter()
                        .any(|field| !is_a_controllers(field, apply_identity.manager_kinds(live)))
                }
                ManagerKind::Own | ManagerKind::Other => false,
            })
    }

    fn as_it_is(live: &Value, desired: &Value, apply_identity: ApplyIdentity) -> Self {
        let mut own = json!({
            "manager": apply_identity.manager, "operation": "Apply", "apiVersion": desired["apiVersion"],
            "fieldsType": "FieldsV1", "fieldsV1": {},
        });
        let mut others = Vec::new();
        for (manager_kind, entry) in apply_identity.manager_kinds(live) {
            if manager_kind == ManagerKind::Own {
                own = entry.clone();
            } else {
                others.push((manager_kind, entry.clone()));
            }
        }
        Self {
            own,
            others,
            conflicts: Vec::new(),
            is_needed: false,
            needs_overwriting: false,
        }
    }

    pub fn ours(&self) -> &Value {
        &self.own["fieldsV1"]
    }

    pub fn theirs(&self) -> Value {
        set::union(self.others.iter().map(|(_, entry)| &entry["fieldsV1"]))
    }

    pub fn others(&self) -> impl Iterator<Item = (ManagerKind, &Value)> {
        self.others
            .iter()
            .map(|(manager_kind, entry)| (*manager_kind, entry))
    }

    /// As `metadata.managedFields`.
    pub fn entries(&self) -> Value {
        let all = self.others().map(|(_, entry)| entry).chain([&self.own]);
        all.cloned().collect()
    }

    fn has(&self, wanted: ManagerKind) -> bool {
        self.others()
            .any(|(manager_kind, _)| manager_kind == wanted)
    }

    /// Makes ours all that the earlier appliers applied.
    fn inherit(&mut self, live: &Value, apply_identity: ApplyIdentity) {
        let is_forced = apply_identity.conflicts == Conflicts::Force;
        let is_inherited = |manager_kind: ManagerKind| {
            manager_kind == ManagerKind::Predecessor
                || (is_forced && manager_kind.is_former_deployer())
        };
        let Some((_, first)) = self
            .others()
            .find(|(manager_kind, _)| is_inherited(*manager_kind))
        else {
            return;
        };
        if set::is_empty(self.ours()) {
            let version = first["apiVersion"].clone();
            self.own.put(&["apiVersion"], version);
        }
        let last_applied = last_applied(live).filter(|_| self.has(ManagerKind::Predecessor));
        let mut sets = vec![self.ours().clone()];
        // Field paths differ between API versions, so a set made for another one cannot be merged.
        let version = &self.own["apiVersion"];
        for (manager_kind, entry) in self
            .others()
            .filter(|(_, entry)| entry["apiVersion"] == *version)
        {
            let fields = &entry["fieldsV1"];
            let is_client_side = manager_kind == ManagerKind::Predecessor
                && entry["operation"] == "Update"
                && entry["manager"] != apply_identity.manager
                && Tool::of(entry) != Tool::Helm;
            match &last_applied {
                // It also owns the server's defaults, and what `set-last-applied` has let go.
                Some(applied) if is_client_side => sets.push(set::within(fields, applied)),
                _ if is_inherited(manager_kind) && entry["manager"] == UNTRACKED => {
                    sets.push(likely_applied(fields, live));
                }
                _ if is_inherited(manager_kind) => sets.push(fields.clone()),
                // Client-side apply owns only what it changed.
                Some(applied) if manager_kind != ManagerKind::Other => {
                    sets.push(set::within(fields, applied))
                }
                _ => {}
            }
        }
        let mut ours = set::union(&sets);
        // The server keeps as `data` what was applied as `stringData`.
        if live.id().is_secret()
            && let Some(written) = ours.take_at(&["f:stringData"])
        {
            ours = set::union([&ours, &set::within(&json!({"f:data": written}), live)]);
        }
        if live.annotation(LAST_APPLIED).is_some() && self.has(ManagerKind::Predecessor) {
            annotation(LAST_APPLIED).add_to(&mut ours);
        }
        self.own.put(&["fieldsV1"], ours);
        self.others
            .retain(|(manager_kind, _)| !is_inherited(*manager_kind));
    }

    /// Ends the share that commands have in fields which are ours. Controllers keep theirs.
    fn release(&mut self, desired: &Value, has_it: bool) {
        let replicas = Field::of_keys(&["spec", "replicas"]);
        for (manager_kind, entry) in &mut self.others {
            // The count that an autoscaler has set is in `desired` for as long as that autoscaler exists.
            let is_scaler =
                entry["subresource"] == "scale" && entry["manager"] == "kube-controller-manager";
            let Some(theirs) = entry.get_mut("fieldsV1") else {
                continue;
            };
            // `rollout undo` copies annotations back from the ReplicaSet, ours among them.
            annotation(APPLIED).remove_from(theirs);
            annotation(APPLIER).remove_from(theirs);
            if *manager_kind != ManagerKind::Other {
                release(theirs, &self.own["fieldsV1"], desired);
            }
            if *manager_kind == ManagerKind::Creator && has_it {
                let wanted = set::within(theirs, desired);
                release(theirs, &wanted, desired);
            }
            if is_scaler && !desired["spec"]["replicas"].is_null() {
                replicas.remove_from(theirs);
            }
        }
    }

    /// A null removes what a person has set there, as it does with kubectl.
    fn evict_nulled(&mut self, live: &Value, manifest: &Value) {
        let people = self
            .others()
            .filter(|(manager_kind, _)| *manager_kind == ManagerKind::Person);
        let theirs = set::union(people.map(|(_, entry)| &entry["fieldsV1"]));
        for field in nulled(manifest, live, &theirs) {
            if !is_a_controllers(&field, self.others()) {
                self.evict(&field);
            }
        }
    }

    /// Clears the way for the branch that the manifest has chosen of a one-of field.
    fn evict_displaced(
        &mut self,
        live: &Value,
        desired: &Value,
        apply_identity: ApplyIdentity,
        has_it: bool,
    ) {
        let known = set::union([self.ours(), &self.theirs()]);
        for field in set::pairs(desired, live, &known)
            .iter()
            .flat_map(one_of::displaced)
        {
            let mut conflicts = Vec::new();
            for (manager_kind, entry) in self.others() {
                let yields = apply_identity.conflicts.are_overridden()
                    || (manager_kind == ManagerKind::Creator && has_it);
                if !yields && field.is_in(&entry["fieldsV1"]) {
                    conflicts.push(Conflict::new(entry, &field));
                }
            }
            if conflicts.is_empty() {
                self.evict(&field);
            }
            self.conflicts.extend(conflicts);
        }
    }

    /// The server keeps a pod template's account under two names, and restores either from the other.
    fn evict_account(&mut self, desired: &Value) {
        let Some(path) = pod::template_path(desired).filter(|path| !path.is_empty()) else {
            return;
        };
        let spec = Field::of_keys(path).key("spec");
        let fields = ["serviceAccount", "serviceAccountName"].map(|key| spec.key(key));
        let is_wanted = |field: &Field| field.value_in(desired).is_some_and(|name| name != "");
        let is_theirs = |field: &Field| field.is_in(&self.theirs());
        if fields.iter().any(|field| field.is_in(self.ours()))
            && !fields
                .iter()
                .any(|field| is_wanted(field) || is_theirs(field))
        {
            fields.iter().for_each(|field| self.evict(field));
            self.needs_overwriting = true;
        }
    }

    /// A custom resource stores an empty list that was applied, but nobody comes to own it.
    fn evict_empty_lists(&mut self, live: &Value, desired: &Value) {
        let known = set::union([self.ours(), &self.theirs()]);
        for pair in set::pairs(desired, live, &known) {
            for (key, value) in pair.live.entries() {
                let field = pair.field.key(key);
                let is_left_over =
                    value.as_array().is_some_and(Vec::is_empty) && pair.wanted.get(key).is_none();
                if is_left_over && !field.is_in(&known) && !field.is_inside_a_leaf_of(&known) {
                    self.evict(&field);
                    self.needs_overwriting = true;
                }
            }
        }
    }

    /// An apply removes only what its own manager has, and nobody else.
    fn evict(&mut self, field: &Field) {
        for (_, entry) in &mut self.others {
            if let Some(theirs) = entry.get_mut("fieldsV1") {
                field.remove_from(theirs);
            }
        }
        if let Some(ours) = self.own.get_mut("fieldsV1") {
            field.add_to(ours);
        }
    }
}

fn annotation(key: &str) -> Field {
    Field::of_keys(&["metadata", "annotations", key])
}

fn is_a_controllers<'a>(
    field: &Field,
    mut entries: impl Iterator<Item = (ManagerKind, &'a Value)>,
) -> bool {
    entries.any(|(manager_kind, entry)| {
        manager_kind == ManagerKind::Other && field.is_in(&entry["fieldsV1"])
    })
}

/// The manifest that kubectl last applied, with a Secret's keys where the server keeps them.
fn last_applied(live: &Value) -> Option<Value> {
    let mut manifest: Value = serde_json::from_str(live.annotation(LAST_APPLIED)?).ok()?;
    if live.id().is_secret() {
        for (key, value) in manifest
            .take_at(&["stringData"])
            .unwrap_or_default()
            .entries()
        {
            manifest.put(&["data", key], value.clone());
        }
    }
    Some(manifest).filter(Value::is_object)
}

/// Of an untracked object's fields, those that no controller is likely to have written.
fn likely_applied(fields: &Value, live: &Value) -> Value {
    fn drop_reserved_keys(set: &mut Value) {
        let Some(members) = set.as_object_mut() else {
            return;
        };
        // With `.`, a map would go whole, and take the reserved keys along.
        let is_reserved = |name: &str| {
            name.starts_with("f:")
                && !name.starts_with("f:app.kubernetes.io/")
                && RESERVED_DOMAINS.iter().any(|domain| name.contains(domain))
        };
        if members.keys().any(|name| is_reserved(name)) {
            members.retain(|name, _| name != "." && !is_reserved(name));
        }
        members.retain(|_, below| {
            let was_leaf = set::is_empty(below);
            drop_reserved_keys(below);
            was_leaf || !set::is_empty(below)
        });
    }
    if is_builtin(live.group()) && FILLED_IN.contains(&live.kind()) {
        return json!({});
    }
    let mut applied = fields.clone();
    for keys in [
        &["status"][..],
        &["metadata", "finalizers"],
        &["metadata", "ownerReferences"],
    ] {
        Field::of_keys(keys).remove_from(&mut applied);
    }
    drop_reserved_keys(&mut applied);
    applied
}

/// Takes out of `theirs` what `ours` has too, and all that is inside a field which the manifest drops.
fn release(theirs: &mut Value, ours: &Value, desired: &Value) {
    let Some(members) = theirs.as_object_mut() else {
        return;
    };
    for (name, own) in ours.entries() {
        let Some(shared) = members.get_mut(name) else {
            continue;
        };
        let wanted = set::child(desired, name);
        let is_dropped = wanted.is_none() && !OPEN_MAPS.contains(&name.as_str());
        if !is_dropped && !set::is_leaf(shared) {
            release(shared, own, wanted.unwrap_or(&Value::Null));
        }
        if is_dropped || set::is_leaf(shared) {
            members.remove(name);
        }
    }
}

/// The fields of `theirs` that the manifest sets to null. Charts leave `annotations:` empty without meaning anything by it.
fn nulled(manifest: &Value, live: &Value, theirs: &Value) -> Vec<Field> {
    let mut fields = Vec::new();
    for pair in set::pairs(manifest, live, theirs) {
        for (key, _) in pair.wanted.entries().filter(|(_, value)| value.is_null()) {
            let field = pair.field.key(key);
            if !["annotations", "labels"].contains(&key.as_str()) && field.is_in(theirs) {
                fields.push(field);
            }
        }
    }
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(manager: &str, operation: &str, fields: Value) -> Value {
        json!({"manager": manager, "operation": operation, "apiVersion": "v1", "fieldsV1": fields})
    }

    fn plan(
        live: Value,
        entries: &[Value],
        desired: Value,
        conflicts: Conflicts,
    ) -> OwnershipMigration {
        let mut live = live;
        live.put(&["metadata", "managedFields"], entries);
        let mut desired = desired;
        desired.put(&["apiVersion"], "v1");
        let apply_identity = ApplyIdentity {
            manager: "kstack",
            owner: None,
            conflicts,
        };
        OwnershipMigration::plan(&live, &desired, &desired, apply_identity)
    }

    #[test]
    fn client_side_apply_hands_on_only_what_was_last_applied() {
        let live = json!({"metadata": {"annotations": {LAST_APPLIED: r#"{"spec":{"a":1}}"#}}});
        let kubectl = entry(
            "kubectl-client-side-apply",
            "Update",
            json!({"f:spec": {"f:a": {}, "f:replicas": {}}}),
        );
        let migration = plan(live, &[kubectl], json!({}), Conflicts::Refuse);
        assert_eq!(migration.ours()["f:spec"], json!({"f:a": {}}));
        assert_eq!(migration.others().count(), 0);
    }

    #[test]
    fn helms_fields_need_the_flag_and_a_controllers_never_move() {
        let entries = [
            entry("helm", "Update", json!({"f:data": {"f:a": {}}})),
            entry("operator", "Update", json!({"f:data": {"f:b": {}}})),
        ];
        assert!(!plan(json!({}), &entries, json!({}), Conflicts::Refuse).is_needed);
        let forced = plan(json!({}), &entries, json!({}), Conflicts::Force);
        assert_eq!(*forced.ours(), json!({"f:data": {"f:a": {}}}));
        assert_eq!(forced.theirs(), json!({"f:data": {"f:b": {}}}));
    }

    #[test]
    fn an_untracked_object_keeps_what_controllers_write() {
        let fields = json!({
            "f:data": {"f:a": {}},
            "f:metadata": {"f:finalizers": {}, "f:annotations": {".": {}, "f:a.kubernetes.io/b": {}}},
        });
        let forced = plan(
            json!({}),
            &[entry(UNTRACKED, "Update", fields)],
            json!({}),
            Conflicts::Force,
        );
        assert_eq!(*forced.ours(), json!({"f:data": {"f:a": {}}}));
    }

    #[test]
    fn the_other_branch_goes_if_it_is_a_default_and_conflicts_if_it_is_someones() {
        let live = json!({"spec": {"strategy": {"type": "RollingUpdate", "rollingUpdate": {}}}});
        let desired = json!({"spec": {"strategy": {"type": "Recreate"}}});
        let branch = json!({"f:spec": {"f:strategy": {"f:rollingUpdate": {}}}});
        assert_eq!(
            *plan(live.clone(), &[], desired.clone(), Conflicts::Refuse).ours(),
            branch
        );
        let refused = plan(
            live,
            &[entry("someone", "Apply", branch)],
            desired,
            Conflicts::Refuse,
        );
        assert_eq!(
            refused.conflicts[0].field.to_string(),
            ".spec.strategy.rollingUpdate"
        );
    }
}
