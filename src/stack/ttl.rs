//! Jobs that Kubernetes removes some time after they have finished. Their absence is no reason to run them again.

use super::{
    membership::{Memo, marks::APPLIED},
    plan::{Coverage, Plan},
    report::Outcome,
};
use crate::manifest::{Object, ObjectId};
use serde_json::Value;
use std::collections::HashSet;

pub fn has_ttl(object: &Value) -> bool {
    object["spec"]["ttlSecondsAfterFinished"].is_number() && object.id().is("batch", "Job")
}

/// The digest of the manifest with which the Job last ran.
pub fn finished_as<'a>(memo: &'a Memo, id: &ObjectId) -> Option<&'a str> {
    let jobs = Some(&memo.finished_jobs).filter(|_| id.is("batch", "Job"))?;
    jobs.get(&key(id)).map(String::as_str)
}

/// Why nothing is known of how a Job that is gone has ended, if that is so.
pub fn unknown_end(memo: &Memo, id: &ObjectId) -> Option<String> {
    let why = "it was not waited for and is gone, so whether it succeeded is not known";
    memo.unawaited_jobs.contains(&key(id)).then(|| why.into())
}

pub fn note_finished(memo: &mut Memo, plan: &Plan, outcomes: &[Outcome]) {
    let jobs = plan.objects().filter(|object| has_ttl(&object.body));
    let jobs: HashSet<String> = jobs.map(|job| key(job.id())).collect();
    if plan.coverage == Coverage::Whole {
        memo.finished_jobs.retain(|name, _| jobs.contains(name));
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
            Some(digest) => memo.finished_jobs.insert(key(&outcome.id), digest.into()),
            None => memo.finished_jobs.remove(&key(&outcome.id)),
        };
        if outcome.assurance.is_some() || job.has_condition("Complete") {
            memo.unawaited_jobs.remove(&key(&outcome.id));
        } else {
            memo.unawaited_jobs.insert(key(&outcome.id));
        }
    }
    memo.unawaited_jobs
        .retain(|name| memo.finished_jobs.contains_key(name));
}

fn key(id: &ObjectId) -> String {
    id.after_cluster(format!("{}/{}", id.namespace, id.name))
}
