//! Jobs that Kubernetes removes some time after they have finished. Their absence is no reason to run them again.

use super::desired;
use crate::manifest::Json;
use crate::{
    cluster::Resource,
    manifest::APPLIED,
    ownership::{ApplyIdentity, Conflicts, Owner},
};
use crate::{
    inventory::{Facts, JobRun},
    manifest::{Object, ObjectId},
};
use serde_json::Value;

pub fn has_ttl(object: &Value) -> bool {
    object["spec"]["ttlSecondsAfterFinished"].is_number() && object.id().is("batch", "Job")
}

/// Returns whether it was shorter than a week.
pub fn lengthen(job: &mut Value) -> bool {
    const WEEK: u64 = 7 * 24 * 3600;
    let is_short = job["spec"]["ttlSecondsAfterFinished"]
        .as_u64()
        .is_some_and(|ttl| ttl < WEEK);
    if is_short {
        job.put(&["spec", "ttlSecondsAfterFinished"], WEEK);
    }
    is_short
}

/// A Job that has failed is to run again.
pub fn run_of(live: &Value) -> Option<JobRun> {
    (!live.has_condition("Failed")).then(|| JobRun {
        digest: live.annotation(APPLIED).unwrap_or_default().into(),
        succeeded: live.has_condition("Complete"),
        label: None,
    })
}

pub fn last_run<'a>(facts: &'a Facts, id: &ObjectId) -> Option<&'a JobRun> {
    facts.get(id)?.ran.as_ref()
}

/// What a [`JobRun`] knows a manifest by, in the stack that has this label.
pub fn digest(manifest: &Value, label: &str, manager: &str) -> String {
    let apply_identity = ApplyIdentity {
        manager,
        owner: Some(Owner::ApplySet(label)),
        conflicts: Conflicts::default(),
    };
    let desired = desired::prepare(
        manifest.clone(),
        &Resource::builtin("batch", "Job"),
        apply_identity,
        None,
    );
    desired.annotation(APPLIED).unwrap_or_default().into()
}

/// Whether `desired`, which was made from `manifest`, is what has run.
pub fn is_same(run: &JobRun, manifest: &Value, desired: &Value, manager: &str) -> bool {
    match &run.label {
        Some(label) => digest(manifest, label, manager) == run.digest,
        None => desired.annotation(APPLIED) == Some(&run.digest),
    }
}

/// Why nothing is known of how a Job that is gone has ended, if that is so.
pub fn unknown_end(facts: &Facts, id: &ObjectId) -> Option<String> {
    let why = "it was not waited for and is gone, so whether it succeeded is not known";
    last_run(facts, id)
        .filter(|run| !run.succeeded)
        .map(|_| why.into())
}
