//! Comparing what a write has given back with what it asked for.

use super::write::Write;
use crate::{
    deploy::engine::compare,
    manifest::{
        APPLIED, Json, Object,
        sensitive::redact,
        text::{random_suffix, some_of},
    },
    ownership::{ignored, set::Field},
};
use serde_json::Value;

/// What the server has accepted and not done, if anything.
pub async fn describe(write: &Write<'_>, written: &Value) -> Option<String> {
    let mut fields = missing(write, write.live, written);
    if let Some(before) = write.live {
        let mut survivors =
            ignored::survivors(before, write.desired, written, write.apply_identity.manager);
        if !survivors.is_empty()
            && let Some(fresh) = as_if_new(write).await
        {
            survivors.retain(|field| field.value_in(&fresh) != field.value_in(written));
            fields.extend(survivors);
        }
    }
    words(&fields)
}

/// As far as a dry run shows.
pub fn foresee(write: &Write, live: &Value, predicted: &Value) -> Option<String> {
    words(&missing(write, Some(live), predicted))
}

fn words(fields: &[Field]) -> Option<String> {
    (!fields.is_empty()).then(|| {
        format!(
            "the server ignores the edit of {}",
            redact(&some_of(fields, 3))
        )
    })
}

fn missing(write: &Write, before: Option<&Value>, written: &Value) -> Vec<Field> {
    let id = &write.object.id;
    // These can be very large, and are stored as they come.
    if id.is_crd() || id.is_secret() || id.is("", "ConfigMap") {
        return Vec::new();
    }
    // Admission may rewrite a value on purpose. That is worth a word only if nothing else has come of the edit.
    let comparable =
        |object| compare::without_server_fields(object, write.object.resource.has_status);
    let was_in_vain = before.is_some_and(|before| {
        let digests = before.annotation(APPLIED).zip(written.annotation(APPLIED));
        digests.is_some_and(|(old, new)| old != new) && comparable(before) == comparable(written)
    });
    ignored::missing(write.desired, written, was_in_vain)
}

/// Only the server knows its defaults.
async fn as_if_new(write: &Write<'_>) -> Option<Value> {
    let mut probe = write.desired.clone();
    probe.put(&["metadata", "name"], format!("kstack-{}", random_suffix()));
    write
        .cluster
        .quiet()
        .create(&write.object.resource, &probe, write.options().dry())
        .await
        .ok()
}
