//! What a custom resource's status says by the habits that most operators share.
//!
//! These are guesses about kinds that we do not know, so they can make an object wait but never fail it.

use super::{
    conditions::{Conditions, Tone, is_achievement, is_true, tone, words},
    phases::{has_ended_well, is_settled, of_explanation, of_phases, phases},
    verdict::{Readiness, UNSEEN, describe},
};
use crate::manifest::{Json, Object, likeness, sensitive::redact};
use serde_json::Value;

/// The first of these that an object has sums it up.
const SUMMARIES: [&str; 4] = ["Ready", "Available", "Healthy", "Succeeded"];
/// Beside a summary that is true, only these can still object. Most others are about optional parts.
const VETOES: [&str; 10] = [
    "Accepted",
    "Degraded",
    "Error",
    "Failed",
    "Failure",
    "HasErrors",
    "InvalidSpec",
    "Programmed",
    "Reconciled",
    "Synced",
];
const DEEPEST: usize = 3;

/// The last word of a kind that runs to an end, and so is not ready while it is running.
const FINITE_KINDS: [&str; 7] = [
    "backup",
    "build",
    "job",
    "migration",
    "restore",
    "run",
    "task",
];

/// Whether the object has conditions, and nothing in its status speaks either for or against it.
pub fn says_nothing(object: &Value) -> bool {
    let conditions = Conditions::of(object).current();
    let speaks = |condition: &&Value| {
        let kind = condition["type"].text();
        tone(kind) != Tone::Neutral || is_achievement(kind) || has_ended_well(kind)
    };
    !conditions.is_empty()
        && !conditions.iter().any(speaks)
        && phases(&object["status"]).next().is_none()
        && object["status"]["initialization"].is_null()
        && !object["status"]["ready"].is_boolean()
}

/// Whether the status holds nothing but what a schema's defaults would, and is no count of a workload that wants no pods.
pub fn has_only_zeros(object: &Value) -> bool {
    let status = &object["status"];
    let is_count = |key: &String| {
        words(key)
            .iter()
            .any(|word| ["count", "number", "replicas", "total"].contains(&word.as_str()))
    };
    likeness::is_same(status, &Value::Null) && !status.entries().any(|(key, _)| is_count(key))
}

/// The first thing in the status that speaks against the object being ready.
pub fn objection(object: &Value) -> Option<Readiness> {
    let status = &object["status"];
    let conditions = Conditions::of(object);
    let Some(summary) = SUMMARIES.iter().find_map(|kind| conditions.get(kind)) else {
        if conditions.are_all_behind() {
            return Some(Readiness::Waiting(UNSEEN.into()));
        }
        let current = conditions.current();
        return worst(
            current
                .iter()
                .filter_map(|condition| of_condition(condition)),
        )
        .or_else(|| worst(of_phases(status)))
        .or_else(|| of_flags(status))
        .or_else(|| of_explanation(status))
        .or_else(|| of_replicas(object))
        .or_else(|| of_counters(status))
        .or_else(|| of_parts(object))
        .or_else(|| of_run(object))
        .or_else(|| of_unmet_only(&current));
    };
    if conditions.is_behind(summary) {
        return Some(Readiness::Waiting(UNSEEN.into()));
    }
    if !is_true(summary) {
        return of_condition(summary);
    }
    // `Available` holds through a rollout, where `Ready` is meant to be the last word.
    let is_last_word = summary["type"] == "Ready";
    let objects = |condition: &&Value| {
        VETOES.contains(&condition["type"].text())
            || (!is_last_word && tone(condition["type"].text()) == Tone::Busy)
    };
    let vetoes = conditions
        .current()
        .into_iter()
        .filter(objects)
        .filter_map(of_condition);
    let phases =
        of_phases(status).filter(|phase| !is_last_word || matches!(phase, Readiness::Troubled(_)));
    worst(vetoes.chain(phases)).or_else(|| {
        if is_last_word {
            None
        } else {
            of_replicas(object)
        }
    })
}

/// An achievement that is false counts only where there is no true condition to set against it.
fn of_unmet_only(conditions: &[&Value]) -> Option<Readiness> {
    let unmet = conditions.iter().find(|condition| {
        let kind = condition["type"].text();
        is_achievement(kind) || kind == "Complete"
    })?;
    (!conditions.iter().any(|condition| is_true(condition)))
        .then(|| Readiness::Waiting(describe(unmet)))
}

fn of_run(object: &Value) -> Option<Readiness> {
    let kind = words(object.kind());
    // A schedule or a streaming session runs for good.
    let is_endless = kind
        .iter()
        .any(|word| ["cron", "scheduled", "session"].contains(&word.as_str()));
    if is_endless || !FINITE_KINDS.contains(&kind.last()?.as_str()) {
        return None;
    }
    let status = &object["status"];
    let mut all_phases = [status].into_iter().chain(parts(status)).flat_map(phases);
    all_phases
        .any(|(_, phase)| phase.eq_ignore_ascii_case("running"))
        .then(|| Readiness::Waiting("running".into()))
}

/// Trouble says more than progress.
fn worst(objections: impl Iterator<Item = Readiness>) -> Option<Readiness> {
    objections.min_by_key(|objection| !matches!(objection, Readiness::Troubled(_)))
}

pub fn of_condition(condition: &Value) -> Option<Readiness> {
    let is_unknown =
        ["", "Unknown"].contains(&condition["status"].text()) && !condition["status"].is_boolean();
    let reason = condition["reason"].text();
    match (tone(condition["type"].text()), is_true(condition)) {
        // Operators that are made with Ansible say this while their playbook runs.
        (_, true)
            if condition["type"] == "Running"
                && reason == "Running"
                && condition["message"]
                    .text()
                    .to_lowercase()
                    .contains("reconcil") =>
        {
            Some(Readiness::Waiting(describe(condition)))
        }
        (Tone::Good, false) if is_unknown => Some(Readiness::Waiting(describe(condition))),
        (Tone::Good, false) | (Tone::Bad, true) => Some(Readiness::Troubled(describe(condition))),
        // After the Deployment's example, `Progressing` often stays true, with a reason that says how it ended.
        (Tone::Busy, true) if !has_ended_well(reason) => {
            Some(Readiness::Waiting(describe(condition)))
        }
        (Tone::Busy, false) if is_unknown => Some(Readiness::Waiting(describe(condition))),
        (Tone::Busy | Tone::Neutral, false)
            if reason == "ProgressDeadlineExceeded" || tone(reason) == Tone::Bad =>
        {
            Some(Readiness::Troubled(describe(condition)))
        }
        _ => None,
    }
}

/// Plain fields that say the same as a condition would.
fn of_flags(status: &Value) -> Option<Readiness> {
    for field in [
        "errMsg",
        "error",
        "errorDescription",
        "errorMessage",
        "failureMessage",
        "failureReason",
    ] {
        let text = status[field]
            .as_str()
            .unwrap_or(status[field]["message"].text());
        if !text.is_empty() {
            return Some(Readiness::Troubled(redact(text)));
        }
    }
    if let Some(error) = ["errors", "validationErrors"]
        .iter()
        .find_map(|field| status[field].items().first())
    {
        let text = error.as_str().or(error["message"].as_str());
        return Some(Readiness::Troubled(redact(
            text.unwrap_or("its status lists errors"),
        )));
    }
    // Cluster API's contract for providers.
    if let Some((step, _)) = status["initialization"]
        .entries()
        .find(|(_, is_done)| **is_done == false)
    {
        return Some(Readiness::Waiting(format!(
            "initialization.{step} is false"
        )));
    }
    let unset = [
        "available",
        "healthy",
        "pass",
        "ready",
        "readyToUse",
        "success",
        "valid",
    ]
    .into_iter()
    .find(|field| status[field] == false)?;
    Some(Readiness::Waiting(format!("{unset} is false")))
}

/// For workloads that count their pods as a Deployment or a DaemonSet does.
pub fn of_replicas(object: &Value) -> Option<Readiness> {
    let status = &object["status"];
    let wanted = [
        &object["spec"]["replicas"],
        &status["desiredReplicas"],
        &status["replicas"],
        &status["desiredNumberScheduled"],
    ]
    .into_iter()
    .find_map(Value::as_i64)?;
    // The Prometheus operator wants that many in each shard, and counts over all.
    let is_sharded =
        object.group() == "monitoring.coreos.com" && object["spec"]["replicas"].is_number();
    let wanted = wanted.saturating_mul(
        object["spec"]["shards"]
            .as_i64()
            .filter(|_| is_sharded)
            .unwrap_or(1)
            .max(1),
    );
    let counters = [
        ("updatedReplicas", "updated"),
        ("upToDateReplicas", "updated"),
        ("readyReplicas", "ready"),
        ("availableReplicas", "available"),
        ("updatedNumberScheduled", "updated"),
        ("numberReady", "ready"),
    ];
    // Cluster API counts a Machine as up to date only under a MachineDeployment.
    let is_kept =
        |(field, _): &(&str, &str)| *field != "upToDateReplicas" || object.kind() != "MachineSet";
    counters
        .into_iter()
        .filter(is_kept)
        .find_map(|(field, word)| {
            let have = status[field].as_i64().filter(|have| *have < wanted)?;
            Some(Readiness::Waiting(format!(
                "{have}/{wanted} replicas {word}"
            )))
        })
}

/// A pair such as `readyMembers` and `members`.
fn of_counters(node: &Value) -> Option<Readiness> {
    node.entries().find_map(|(key, ready)| {
        let noun = key.strip_prefix("ready")?.to_lowercase();
        let (have, wanted) = (ready.as_i64()?, node[&noun].as_i64()?);
        (have < wanted).then(|| Readiness::Waiting(format!("{have}/{wanted} {noun} ready")))
    })
}

/// Conditions and phases further down, for an object that has nothing to sum itself up with.
pub fn of_parts(object: &Value) -> Option<Readiness> {
    let status = &object["status"];
    if phases(status).any(|(_, phase)| is_settled(phase)) {
        return None;
    }
    let mut objections = Vec::new();
    let mut level = vec![status];
    for _ in 0..DEEPEST {
        level = level.into_iter().flat_map(parts).collect();
        for part in &level {
            let conditions = Conditions::within(part, object);
            if conditions.are_all_behind() {
                objections.push(Readiness::Waiting(UNSEEN.into()));
            }
            objections.extend(conditions.current().into_iter().filter_map(of_condition));
            objections.extend(of_phases(part));
            objections.extend(of_counters(part));
        }
    }
    worst(objections.into_iter())
}

/// The maps and lists in a node, but for those that look back.
fn parts(node: &Value) -> Vec<&Value> {
    let is_past = |key: &str| {
        words(key)
            .iter()
            .any(|word| ["conditions", "history", "last", "previous"].contains(&word.as_str()))
    };
    let fields = node
        .entries()
        .filter(|(_, value)| value.is_object() || value.is_array());
    let present = fields
        .filter(|(key, _)| !is_past(key))
        .map(|(_, value)| value);
    present.chain(node.items()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn said(status: Value) -> String {
        match objection(&json!({"metadata": {"generation": 2}, "status": status})) {
            None => "ready".into(),
            Some(Readiness::Waiting(why)) => format!("waiting: {why}"),
            Some(Readiness::Troubled(why)) => format!("troubled: {why}"),
            Some(other) => panic!("a guess may not give {other:?}"),
        }
    }

    fn conditions(list: &[(&str, &str)]) -> Value {
        let each = list
            .iter()
            .map(|(kind, status)| json!({"type": kind, "status": status}));
        json!({"conditions": each.collect::<Value>()})
    }

    #[test]
    fn conditions_count_by_their_polarity() {
        assert_eq!(
            said(conditions(&[("Synced", "False")])),
            "troubled: Synced is False"
        );
        assert_eq!(
            said(conditions(&[("Deployed", "Unknown")])),
            "waiting: Deployed is Unknown"
        );
        assert_eq!(
            said(conditions(&[("SpecError", "True")])),
            "troubled: SpecError is True"
        );
        assert_eq!(
            said(conditions(&[("SpecError", "False"), ("Active", "False")])),
            "ready"
        );
        assert_eq!(
            said(conditions(&[("Advertised", "False")])),
            "waiting: Advertised is False"
        );
        assert_eq!(said(conditions(&[("Paused", "False")])), "ready");
        assert_eq!(
            said(conditions(&[("Failed", "True"), ("Failed", "False")])),
            "ready"
        );
    }

    #[test]
    fn a_true_summary_overrules_optional_parts_but_not_a_veto() {
        assert_eq!(
            said(conditions(&[("Ready", "True"), ("BackupReady", "False")])),
            "ready"
        );
        assert_eq!(
            said(conditions(&[("Ready", "True"), ("Synced", "False")])),
            "troubled: Synced is False"
        );
        assert_eq!(
            said(conditions(&[
                ("Available", "True"),
                ("Progressing", "True")
            ])),
            "waiting: Progressing is True"
        );
    }

    #[test]
    fn a_condition_of_an_earlier_generation_does_not_count() {
        for kind in ["Ready", "Anything"] {
            let old = json!({"type": kind, "status": "True", "observedGeneration": 1});
            assert_eq!(
                said(json!({"conditions": [old]})),
                format!("waiting: {UNSEEN}")
            );
        }
    }

    #[test]
    fn an_unknown_phase_counts_by_its_form_and_by_what_comes_with_it() {
        let cases = [
            (json!({"phase": "Expanding"}), "waiting: phase is Expanding"),
            (json!({"phase": "Serving"}), "ready"),
            (
                json!({"state": "OutOfSync"}),
                "troubled: state is OutOfSync",
            ),
            (
                json!({"state": 2, "reason": "no such route"}),
                "waiting: state is 2: no such route",
            ),
            (json!({"state": 1}), "ready"),
            (json!({"phase": "Bound", "reason": "as asked"}), "ready"),
            (
                json!({"state": "Another one has this name"}),
                "waiting: Another one has this name",
            ),
            (json!({"state": "All parts are ready"}), "ready"),
            (
                json!({"pools": [{"nodes": 3, "readyNodes": 2}]}),
                "waiting: 2/3 nodes ready",
            ),
        ];
        for (status, expected) in cases {
            assert_eq!(said(status), expected);
        }
    }

    #[test]
    fn phases_flags_counters_and_parts_are_read() {
        assert_eq!(
            said(json!({"phase": "Failed", "message": "no disk"})),
            "troubled: phase is Failed: no disk"
        );
        assert_eq!(
            said(json!({"clusterState": "UPGRADING"})),
            "waiting: clusterState is UPGRADING"
        );
        assert_eq!(
            said(json!({"phase": "Running", "lastState": "Failed"})),
            "ready"
        );
        assert_eq!(said(json!({"ready": false})), "waiting: ready is false");
        assert_eq!(
            said(json!({"replicas": 3, "readyReplicas": 1})),
            "waiting: 1/3 replicas ready"
        );
        assert_eq!(
            said(json!({"ingress": [conditions(&[("Admitted", "False")])]})),
            "troubled: Admitted is False"
        );
        assert_eq!(said(json!({"history": [{"phase": "Failed"}]})), "ready");
    }
}
