//! The verdict on one state of an object.

use super::{
    builtin,
    conditions::{Conditions, is_true},
    connector, conventions, known, table,
    verdict::{
        Doubt, Readiness, UNFINISHED, UNREPORTED, UNSEEN, deletion_progress, describe,
        has_no_status,
    },
};
use crate::manifest::{Json, Object, is_builtin, sensitive::redact};
use jiff::Timestamp;
use serde_json::Value;

pub fn judge(object: &Value, now: Timestamp) -> Readiness {
    if object.is_deleting() && object["spec"]["ttlSecondsAfterFinished"].is_number() {
        // Its removal is how such a Job ends, so the verdict is what it was before.
        let mut ended = object.clone();
        ended.take_at(&["metadata", "deletionTimestamp"]);
        return judge(&ended, now);
    }
    if object.is_deleting() {
        return Readiness::Waiting(deletion_progress(object));
    }
    let verdict = if let Some(verdict) = connector::judge(object) {
        verdict
    } else if is_builtin(object.group()) {
        known::judge(object).unwrap_or_else(|| builtin::judge(object, now))
    } else {
        custom(object)
    };
    let is_open = verdict.is_unready() && !matches!(verdict, Readiness::Failed(_));
    match idleness(object) {
        Some(why) if is_open => Readiness::Noted(why.into()),
        _ => verdict,
    }
}

/// kstatus's rules for every kind come first, then the table, and for any other kind the conventions.
fn custom(object: &Value) -> Readiness {
    let seen = object["status"]["observedGeneration"].as_i64();
    if seen
        .zip(object.generation())
        .is_some_and(|(seen, generation)| seen < generation)
    {
        return Readiness::Waiting(unfinished(object).unwrap_or(UNSEEN.into()));
    }
    let is_failing = |condition: &&Value| {
        condition["type"] == "Ready"
            && condition["status"] == "False"
            && !condition["message"].text().is_empty()
    };
    let failure = Conditions::of(object)
        .current()
        .into_iter()
        .find(is_failing);
    for condition in Conditions::of(object)
        .current()
        .into_iter()
        .filter(|condition| is_true(condition))
    {
        match condition["type"].text() {
            // While it tries again, only `Ready` says why.
            "Reconciling" => return Readiness::Waiting(describe(failure.unwrap_or(condition))),
            "Stalled" => return Readiness::Failed(describe(condition)),
            _ => {}
        }
    }
    match known::judge(object) {
        Some(verdict) => verdict,
        None if has_no_status(object) && table::needs_no_status(&object.id()) => Readiness::Ready,
        None if has_no_status(object) => Readiness::InDoubt(Doubt::NoStatus),
        None if has_empty_conditions_alone(&object["status"]) => {
            Readiness::Waiting(UNREPORTED.into())
        }
        None => match conventions::objection(object) {
            Some(objection) => objection,
            None if conventions::has_only_zeros(object)
                && !table::needs_no_status(&object.id()) =>
            {
                Readiness::InDoubt(Doubt::NoStatus)
            }
            None if conventions::says_nothing(object) => {
                Readiness::Unchecked("none of its conditions says whether it is ready".into())
            }
            None => Readiness::Ready,
        },
    }
}

/// Its controller has taken it up, and has found nothing to say yet.
fn has_empty_conditions_alone(status: &Value) -> bool {
    status["conditions"].as_array().is_some_and(Vec::is_empty)
        && status
            .entries()
            .all(|(key, _)| ["conditions", "observedGeneration"].contains(&key.as_str()))
}

/// Many controllers move the status's generation only on success, and a condition's at once.
fn unfinished(object: &Value) -> Option<String> {
    let mut dated = Conditions::of(object).current();
    dated.retain(|condition| condition["observedGeneration"].as_i64() == object.generation());
    dated.retain(|condition| !condition["message"].text().is_empty());
    let summary = dated
        .iter()
        .find(|own| own["type"] == "Ready" && !is_true(own));
    // Without one that sums it up, any may have the cause.
    let words = match summary {
        Some(summary) => describe(summary),
        None => Vec::from_iter(dated.iter().filter_map(|own| {
            redact(own["message"].text())
                .lines()
                .find(|line| !line.starts_with(['*', ' ']))
                .map(String::from)
        }))
        .join("; "),
    };
    (!words.is_empty()).then(|| format!("{UNFINISHED}: {words}"))
}

/// Why waiting cannot make the object ready, if that is so.
fn idleness(object: &Value) -> Option<&'static str> {
    let spec = &object["spec"];
    if spec["paused"] == true || object.annotation("crossplane.io/paused") == Some("true") {
        Some("it is paused")
    } else if spec["suspend"] == true {
        Some("it is suspended")
    } else {
        known::idleness(object)
    }
}

#[cfg(test)]
mod tests;
