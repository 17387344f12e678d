//! Jobs that Kubernetes removes some time after they have finished. Their absence is no reason to run them again.

use super::report::Outcome;
use crate::{
    inventory::StackState,
    manifest::{APPLIED, Object, ObjectId},
    plan::{Coverage, Plan},
};
use serde_json::Value;
use std::collections::HashSet;

pub fn has_ttl(object: &Value) -> bool {
    object["spec"]["ttlSecondsAfterFinished"].is_number() && object.id().is("batch", "Job")
}

/// The digest of the manifest with which the Job last ran.
pub fn finished_as<'a>(stack_state: &'a StackState, id: &ObjectId) -> Option<&'a str> {
    let jobs = Some(&stack_state.finished_jobs).filter(|_| id.is("batch", "Job"))?;
    jobs.get(&key(id)).map(String::as_str)
}

/// Why nothing is known of how a Job that is gone has ended, if that is so.
pub fn unknown_end(stack_state: &StackState, id: &ObjectId) -> Option<String> {
    let why = "it was not waited for and is gone, so whether it succeeded is not known";
    stack_state
        .unawaited_jobs
        .contains(&key(id))
        .then(|| why.into())
}

pub fn note_finished(stack_state: &mut StackState, plan: &Plan, outcomes: &[Outcome]) {
    let jobs = plan.objects().filter(|object| has_ttl(&object.body));
    let jobs: HashSet<String> = jobs.map(|job| key(job.id())).collect();
    if plan.coverage == Coverage::Whole {
        stack_state
            .finished_jobs
            .retain(|name, _| jobs.contains(name));
    }
    for outcome in outcomes
        .iter()
        .filter(|outcome| jobs.contains(&key(&outcome.id)))
    {
        let Some(job) = outcome.write.object.as_deref().filter(|job| has_ttl(job)) else {
            continue;
        };
        match job
            .annotation(APPLIED)
            .filter(|_| outcome.state.is_success())
        {
            Some(digest) => stack_state
                .finished_jobs
                .insert(key(&outcome.id), digest.into()),
            None => stack_state.finished_jobs.remove(&key(&outcome.id)),
        };
        if outcome.ready_level.is_some() || job.has_condition("Complete") {
            stack_state.unawaited_jobs.remove(&key(&outcome.id));
        } else {
            stack_state.unawaited_jobs.insert(key(&outcome.id));
        }
    }
    stack_state
        .unawaited_jobs
        .retain(|name| stack_state.finished_jobs.contains_key(name));
}

fn key(id: &ObjectId) -> String {
    id.after_cluster(format!("{}/{}", id.namespace, id.name))
}
