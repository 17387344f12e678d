//! Refusals, the server's and our own, in words that say what to do.

use super::write::Write;
use crate::{
    cluster::{Cause, Cluster, Error},
    deploy::{engine::Rejection, reconcile::step::Refusal},
    inventory::{Objection, Stack, listing},
    manifest::{Json, ObjectId, is_builtin, sensitive::redact},
    ownership::ManagerKind,
    plan::IGNORE_FIELDS,
};

const IMMUTABLE: [&str; 8] = [
    "immutable",
    "may not change",
    "cannot change",
    "updates to statefulset spec for fields other than",
    "may not be changed",
    "cannot be changed",
    "can't be changed",
    "are forbidden",
];

fn causes(error: &Error) -> &[Cause] {
    error.status().map_or(&[], |status| &status.details.causes)
}

/// The manager and field of each conflict. The server words a cause as `conflict with "NAME" using v1`.
pub fn conflicts(error: &Error) -> impl Iterator<Item = (&str, &str)> {
    let conflicting = causes(error)
        .iter()
        .filter(|cause| cause.reason == "FieldManagerConflict");
    conflicting.map(|cause| {
        (
            cause.message.split('"').nth(1).unwrap_or(&cause.message),
            cause.field.as_str(),
        )
    })
}

pub fn immutable_fields(error: &Error) -> Vec<&str> {
    // A policy's or a webhook's plain denial names no field.
    let refused = causes(error).iter().filter(|cause| {
        error.code() == Some(422)
            && !cause.field.is_empty()
            && IMMUTABLE.iter().any(|words| cause.message.contains(words))
    });
    let mut fields: Vec<&str> = refused.map(|cause| cause.field.as_str()).collect();
    fields.dedup();
    fields
}

/// Whether the server refused to make this object into the new one.
pub fn is_of_edit(error: &Error, write: &Write) -> bool {
    write.live.is_some() && !immutable_fields(error).is_empty()
}

/// `None` for an error that may pass.
pub fn classify(error: &Error, id: &ObjectId) -> Option<Rejection> {
    let status = error.status()?;
    if conflicts(error).next().is_some() {
        return Some(Rejection::Conflict);
    }
    let says = |text: &str| status.message.contains(text);
    if says("denied the request") || says("denied request") || says("already allocated") {
        Some(Rejection::Denied)
    } else if status.code == 403 {
        Some(Rejection::Forbidden)
    } else if !status.is_about_content() {
        None
    } else if is_builtin(&id.group) {
        Some(Rejection::Invalid)
    } else {
        Some(Rejection::Denied)
    }
}

/// Says what each way out would cost.
fn conflict_advice(error: &Error, write: &Write) -> String {
    let mut deployers = Vec::new();
    for (manager_kind, entry) in write
        .live
        .iter()
        .flat_map(|live| write.apply_identity.manager_kinds(live))
    {
        if matches!(manager_kind, ManagerKind::Creator | ManagerKind::Deployer) {
            deployers.push(entry["manager"].text());
        }
    }
    let overwriting = format!(
        "to leave it to them, list the field in the annotation {IGNORE_FIELDS}; --force-conflicts overwrites their value"
    );
    let Some(deployer) = deployers.first() else {
        return overwriting;
    };
    let dropping = format!(
        "drops what {deployer:?} set and the manifest lacks, as `diff --force-conflicts` shows"
    );
    if conflicts(error).all(|(manager, _)| deployers.contains(&manager)) {
        format!("--force-conflicts takes the object over, and {dropping}")
    } else {
        format!("{overwriting}, and {dropping}")
    }
}

pub fn explain(error: &Error, write: &Write) -> String {
    let conflicts: Vec<_> = conflicts(error)
        .map(|(manager, field)| format!("{} is managed by {manager:?}", redact(field)))
        .collect();
    if !conflicts.is_empty() {
        return format!(
            "conflict: {}; {}",
            conflicts.join(", "),
            conflict_advice(error, write)
        );
    }
    let message = error.to_string();
    match message.split_once("): ").filter(|_| {
        error
            .status()
            .is_some_and(|status| status.is_schema_mismatch())
    }) {
        Some((_, detail)) => format!(
            "it does not fit the schema: {}",
            detail.trim_start_matches("errors:").trim()
        ),
        None => message,
    }
}

pub async fn explain_own(refusal: &Refusal, stack: Option<&Stack>, cluster: &Cluster) -> String {
    match refusal {
        Refusal::NotOurs(Objection::Owned(owner)) => {
            let namespace = stack
                .map(|stack| stack.record_id().namespace)
                .unwrap_or_default();
            let name = listing::name_of(owner, cluster, &namespace).await;
            format!("it belongs to {name}; another stack takes it only with --adopt")
        }
        Refusal::NotOurs(objection) => format!("{objection}; --adopt takes it over"),
        Refusal::ExistsBeforeTest => {
            "already exists, and a test never changes what it did not create".into()
        }
        Refusal::IsRecord(stack) => {
            format!("is the record of {stack}, so it cannot be in the input")
        }
        Refusal::NotAHook => {
            "it is a hook, and would replace an object of this name that no hook has made".into()
        }
        Refusal::CannotBeRecorded => "a kpt or cli-utils inventory cannot hold this name, or an object in another cluster; --stack can".into(),
    }
}
