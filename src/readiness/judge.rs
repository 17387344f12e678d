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
        return behind(object);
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

/// Many controllers move the status's generation only on success, so the conditions may know more.
fn behind(object: &Value) -> Readiness {
    let (dated, undated): (Vec<&Value>, Vec<&Value>) = Conditions::of(object)
        .current()
        .into_iter()
        .partition(|condition| condition["observedGeneration"].as_i64() == object.generation());
    if let Some(stalled) = dated
        .iter()
        .find(|own| own["type"] == "Stalled" && is_true(own))
    {
        return Readiness::Failed(describe(stalled));
    }
    let cause = unfinished(dated).or_else(|| last_trouble(&undated));
    Readiness::Waiting(cause.map_or(UNSEEN.into(), |cause| format!("{UNFINISHED}: {cause}")))
}

/// Conditions that name no generation may be about an earlier one, so they are only quoted.
fn last_trouble(undated: &[&Value]) -> Option<String> {
    let troubles: Vec<String> = undated
        .iter()
        .filter(|own| !own["message"].text().is_empty())
        .filter_map(|own| match conventions::of_condition(own)? {
            Readiness::Troubled(why) => Some(why),
            _ => None,
        })
        .collect();
    (!troubles.is_empty()).then(|| format!("it last reported {}", troubles.join("; ")))
}

/// What the conditions about the present generation say.
fn unfinished(mut dated: Vec<&Value>) -> Option<String> {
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
    (!words.is_empty()).then_some(words)
}

/// Why waiting cannot make the object ready, if that is so.
fn idleness(object: &Value) -> Option<&'static str> {
    let spec = &object["spec"];
    // Crossplane establishes a definition whatever its annotations say.
    let is_held = object.annotation("crossplane.io/paused") == Some("true")
        && object.kind() != "CompositeResourceDefinition";
    if spec["paused"] == true || is_held {
        Some("it is paused")
    } else if spec["suspend"] == true {
        Some("it is suspended")
    } else {
        known::idleness(object)
    }
}

#[cfg(test)]
mod tests;
