//! The values that stored objects would lose to an edit of their CRD. The server drops what the schema lacks.

use crate::{
    cluster::{ClusterHandle, Query, Resource},
    deploy::{
        engine::Context,
        reconcile::state::LiveState,
        remove::{DeletionSet, RemoveStep},
    },
    manifest::{
        Json, Object, ObjectId, ValidationError,
        text::{count, some_of},
    },
    plan::Plan,
};
use serde_json::Value;
use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

/// Controllers write a status anew, and no schema has a say in the rest.
const NO_DATA: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];

pub async fn losses(
    context: Context<'_>,
    plan: &Plan,
    live_state: &LiveState,
    deletion_set: Option<&DeletionSet<'_>>,
) -> Vec<ValidationError> {
    let removals = deletion_set.into_iter().flat_map(DeletionSet::forecast);
    let pruned: HashSet<&ObjectId> = removals
        .filter(|(_, step)| matches!(step, RemoveStep::Delete { .. }))
        .map(|(object, _)| object.id())
        .collect();
    // The input says itself what its own objects are to have.
    let is_replaced = |id: &ObjectId| plan.object(id).is_some() || pruned.contains(id);
    let mut errors = Vec::new();
    for (position, crd) in plan.nodes.inputs() {
        if crd.id().is_crd()
            && !crd.directives.create_only
            && let Some(live) = live_state.object(position)
            && live_state.decided_step(position, live).is_none()
            && let Ok(cluster_handle) = context.cluster_handle_of(&crd.id().cluster)
            && let Err(why) = check(&cluster_handle, live, &crd.body, is_replaced).await
        {
            errors.push(
                crd.handle
                    .error(format!("{why}; --force goes on all the same")),
            );
        }
    }
    errors
}

async fn check(
    cluster_handle: &ClusterHandle,
    old: &Value,
    new: &Value,
    is_replaced: impl Fn(&ObjectId) -> bool,
) -> Result<(), String> {
    let Some(stored) = storage_version(old) else {
        return Ok(());
    };
    let before = schema(stored);
    // Without a webhook, an object goes into another storage version as it is.
    let is_converted = new["spec"]["conversion"]["strategy"] == "Webhook";
    let successor = storage_version(new).filter(|_| !is_converted).or_else(|| {
        let mut versions = new["spec"]["versions"].items().iter();
        versions.find(|version| version["name"] == stored["name"])
    });
    let Some(after) = successor
        .map(schema)
        .filter(|after| is_narrower(before, after, true))
    else {
        return Ok(());
    };
    let served: Vec<Resource> = Resource::defined_by(old).collect();
    let resource = served
        .iter()
        .find(|own| stored["name"] == own.version.as_str());
    let Some(resource) = resource.or(served.first()) else {
        return Ok(());
    };
    let mut fields = BTreeSet::new();
    let keep = |object: Value| {
        let id = object.id().in_cluster(&cluster_handle.name);
        let mut lost = BTreeSet::new();
        if !is_replaced(&id) {
            find_lost(before, after, &object, "", &mut lost);
        }
        let is_loser = !lost.is_empty();
        fields.append(&mut lost);
        is_loser.then_some(id)
    };
    let query = Query::new(&Arc::new(resource.clone()), "");
    let losers = cluster_handle
        .cluster
        .list_as(&query, keep)
        .await
        .map_err(|error| {
            format!(
                "it drops fields, and it cannot be told whether stored objects have them: {error}"
            )
        })?;
    if losers.is_empty() {
        return Ok(());
    }
    Err(format!(
        "it drops {}, which {} would lose: {}",
        some_of(fields, 5),
        count(losers.len(), "stored object"),
        some_of(losers, 10)
    ))
}

fn storage_version(crd: &Value) -> Option<&Value> {
    let mut versions = crd["spec"]["versions"].items().iter();
    versions.find(|version| version["storage"] == true)
}

fn schema(version: &Value) -> &Value {
    &version["schema"]["openAPIV3Schema"]
}

fn keeps_unknown_fields(schema: &Value) -> bool {
    schema["x-kubernetes-preserve-unknown-fields"] == true || schema["additionalProperties"] == true
}

/// The schema of one field of an object, if there is one.
fn schema_of<'a>(parent: &'a Value, key: &str) -> Option<&'a Value> {
    [&parent["properties"][key], &parent["additionalProperties"]]
        .into_iter()
        .find(|schema| schema.is_object())
}

/// Whether some value that fits `old` would be dropped by `new`.
fn is_narrower(old: &Value, new: &Value, is_root: bool) -> bool {
    if old == new {
        return false;
    }
    let is_open =
        |schema: &Value| keeps_unknown_fields(schema) || schema["additionalProperties"].is_object();
    let fields = old["properties"].entries();
    let mut fields = fields.filter(|(key, _)| !(is_root && NO_DATA.contains(&key.as_str())));
    let narrows_below = |key: &&str| {
        old[key].is_object() && new[key].is_object() && is_narrower(&old[key], &new[key], false)
    };
    (is_open(old) && (!is_open(new) || old["properties"] != new["properties"]))
        || ["items", "additionalProperties"].iter().any(narrows_below)
        || fields.any(|(key, field)| match schema_of(new, key) {
            Some(successor) => is_narrower(field, successor, false),
            None => !keeps_unknown_fields(new),
        })
}

/// Adds the paths of the fields of `value` that `new` would drop. A default is nobody's data.
fn find_lost(old: &Value, new: &Value, value: &Value, path: &str, lost: &mut BTreeSet<String>) {
    if new["items"].is_object() {
        for item in value.items() {
            find_lost(
                &old["items"],
                &new["items"],
                item,
                &format!("{path}[]"),
                lost,
            );
        }
    }
    let is_resource = path.is_empty() || new["x-kubernetes-embedded-resource"] == true;
    for (key, field) in value.entries() {
        let before = schema_of(old, key).unwrap_or(&Value::Null);
        if (is_resource && NO_DATA.contains(&key.as_str())) || before["default"] == *field {
            continue;
        }
        let path = format!("{path}.{key}");
        match schema_of(new, key) {
            Some(after) => find_lost(before, after, field, &path, lost),
            None if keeps_unknown_fields(new) => {}
            None => _ = lost.insert(path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::yaml;

    #[test]
    fn only_values_that_someone_has_set_are_lost() {
        let open = "x-kubernetes-preserve-unknown-fields: true";
        let cases = [
            (
                "properties: {a: {}, b: {}}",
                "properties: {a: {}}",
                "a: 1, b: 2",
                Some(".b"),
            ),
            (
                "properties: {a: {}, b: {}}",
                "properties: {a: {}}",
                "a: 1",
                Some(""),
            ),
            (
                "properties: {a: {}}",
                "properties: {a: {}, b: {}}",
                "a: 1",
                None,
            ),
            (
                "properties: {a: {default: 1}}",
                "properties: {}",
                "a: 1",
                Some(""),
            ),
            (
                "properties: {status: {}}",
                "properties: {}",
                "status: 1",
                None,
            ),
            ("properties: {a: {}}", open, "a: 1", None),
            (
                open,
                "properties: {a: {}}",
                "a: 1, b: 2, kind: K",
                Some(".b"),
            ),
            (
                "properties: {a: {items: {properties: {b: {}}}}}",
                "properties: {a: {items: {type: object}}}",
                "a: [{b: 1}]",
                Some(".a[].b"),
            ),
            (
                "additionalProperties: {properties: {b: {}}}",
                "additionalProperties: {type: object}",
                "k: {b: 1}",
                Some(".k.b"),
            ),
        ];
        for (old, new, object, expected) in cases {
            let [before, after, object] = [old, new, object]
                .map(|text| yaml::parse_annotation(&format!("{{{text}}}")).unwrap());
            let mut lost = BTreeSet::new();
            find_lost(&before, &after, &object, "", &mut lost);
            let found = is_narrower(&before, &after, true).then(|| some_of(&lost, 9));
            assert_eq!(found.as_deref(), expected, "{old} to {new}");
        }
    }
}
