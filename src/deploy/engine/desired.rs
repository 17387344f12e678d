//! The last touches that turn a manifest into the body of a request.

use super::compare::SERVER_METADATA;
use crate::{
    cluster::Resource,
    manifest::{APPLIED, BASELINE, Json, LAST_APPLIED, Object, RESTART_PENDING},
    ownership::{ApplyIdentity, OwnershipMigration, intact, marks},
    plan::as_text,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;

pub fn prepare(
    mut body: Value,
    resource: &Resource,
    apply_identity: ApplyIdentity,
    live: Option<&Value>,
) -> Value {
    normalize(&mut body, resource);
    marks::mark(
        &mut body,
        apply_identity.owner.as_ref(),
        live,
        apply_identity.manager,
    );
    body
}

/// Whether sending `desired`, which was made from `manifest`, is certain to change nothing.
pub fn is_current(
    manifest: &Value,
    desired: &Value,
    live: &Value,
    apply_identity: ApplyIdentity,
) -> bool {
    desired
        .annotation(APPLIED)
        .is_some_and(|digest| live.annotation(APPLIED) == Some(digest))
        && !live.is_deleting()
        && !OwnershipMigration::is_due(live, manifest, apply_identity)
        && intact::is_intact(desired, live, apply_identity.manager)
}

pub fn normalize(body: &mut Value, resource: &Resource) {
    drop_nulls(body);
    for field in SERVER_METADATA {
        body.take_at(&["metadata", field]);
    }
    for annotation in [LAST_APPLIED, BASELINE, RESTART_PENDING] {
        body.take_at(&["metadata", "annotations", annotation]);
    }
    if resource.has_status {
        body.take_at(&["status"]);
    }
    // The server tracks `stringData` apart from `data`, so a key dropped from it would stay, and an edit go unnoticed.
    if body.id().is_secret() && body["stringData"].is_object() {
        for (key, value) in body.take_at(&["stringData"]).unwrap_or_default().entries() {
            body.put(&["data", key], STANDARD.encode(as_text(value)));
        }
    }
    // The rules of an aggregated role belong to a controller, and claiming an empty list would conflict with it.
    if body.kind() == "ClusterRole"
        && body["aggregationRule"].is_object()
        && body["rules"].items().is_empty()
    {
        body.take_at(&["rules"]);
    }
}

/// To kubectl a null means that the field is not there. The server would read it as a zero, or refuse it.
fn drop_nulls(node: &mut Value) {
    match node {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
