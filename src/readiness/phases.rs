//! What the words of a `phase`, `state` or `health` field say.

use super::{
    conditions::{Tone, tone, words},
    verdict::Readiness,
};
use crate::manifest::{Json, sensitive::redact};
use serde_json::Value;

/// The last word of the name of a field that holds a phase.
const PHASE_FIELDS: [&str; 4] = ["health", "phase", "state", "status"];
const SETTLED_PHASES: [&str; 10] = [
    "active",
    "available",
    "bound",
    "complete",
    "completed",
    "healthy",
    "ready",
    "running",
    "succeeded",
    "successful",
];
/// Phases that end in -ing and that last. Any other such word is taken for work under way.
const LASTING: [&str; 12] = [
    "accepting",
    "enforcing",
    "existing",
    "listening",
    "monitoring",
    "passing",
    "replicating",
    "running",
    "serving",
    "streaming",
    "watching",
    "working",
];

pub fn is_settled(phase: &str) -> bool {
    SETTLED_PHASES.contains(&phase.to_lowercase().as_str())
}

pub fn has_ended_well(reason: &str) -> bool {
    let words = words(reason);
    let is_success = |last: &String| SETTLED_PHASES.contains(&last.as_str()) || last == "success";
    words.last().is_some_and(is_success) && !is_withheld(&words)
}

/// Whether a phrase denies or puts off a good word in it, as `PodsNotReady` and `WaitingForReady` do.
fn is_withheld(words: &[String]) -> bool {
    let is_withholding = |word: &&String| ["awaiting", "not", "waiting"].contains(&word.as_str());
    let mut rest = words.iter().skip_while(|word| !is_withholding(word));
    rest.any(|word| SETTLED_PHASES.contains(&word.as_str()))
}

/// Each field of the node that holds a phase, with its value.
pub fn phases(node: &Value) -> impl Iterator<Item = (&String, &str)> {
    node.entries()
        .filter_map(|(key, value)| Some((key, value.as_str().filter(|_| is_phase_field(key))?)))
}

fn is_phase_field(key: &str) -> bool {
    let words = words(key);
    let is_among = |word: Option<&String>, list: &[&str]| {
        word.is_some_and(|word| list.contains(&word.as_str()))
    };
    is_among(words.last(), &PHASE_FIELDS)
        && !is_among(
            words.first(),
            &["desired", "last", "prev", "previous", "target"],
        )
}

pub fn of_phases(node: &Value) -> impl Iterator<Item = Readiness> {
    phases(node).filter_map(|(key, phase)| {
        let detail = ["message", "reason", "error"]
            .iter()
            .map(|field| node[field].text())
            .find(|text| !text.is_empty());
        let message = redact(&format!(
            "{key} is {phase}{}",
            detail
                .map(|detail| format!(": {detail}"))
                .unwrap_or_default()
        ));
        let words = words(phase);
        let is_warning = words
            .iter()
            .any(|word| ["red", "warn", "warning"].contains(&word.as_str()));
        match tone(phase) {
            Tone::Bad => Some(Readiness::Troubled(message)),
            _ if is_warning => Some(Readiness::Troubled(message)),
            Tone::Busy => Some(Readiness::Waiting(message)),
            _ if is_withheld(&words) => Some(Readiness::Waiting(message)),
            _ if words == ["new"] || words == ["unknown"] => Some(Readiness::Waiting(message)),
            Tone::Neutral if words.last().is_some_and(|last| is_activity(last)) => {
                Some(Readiness::Waiting(message))
            }
            Tone::Good | Tone::Neutral => None,
        }
    })
}

fn is_activity(word: &str) -> bool {
    word.ends_with("ing") && !LASTING.contains(&word)
}

/// Controllers explain what is wrong, and seldom what is right. So a phase that kstack cannot read speaks against the
/// object if it comes with a `reason`, or is a sentence itself.
pub fn of_explanation(status: &Value) -> Option<Readiness> {
    let (key, phase) = status
        .entries()
        .find(|(key, value)| is_phase_field(key) && (value.is_string() || value.is_number()))?;
    let is_reassuring = |text: &str| {
        words(text).iter().any(|word| {
            SETTLED_PHASES.contains(&word.as_str()) || word == "ok" || tone(word) == Tone::Good
        })
    };
    let (text, reason) = (phase.text(), status["reason"].text());
    if is_reassuring(text) || is_reassuring(reason) {
        return None;
    }
    let why = if !reason.is_empty() {
        let phase = phase
            .as_str()
            .map_or_else(|| phase.to_string(), String::from);
        format!("{key} is {phase}: {reason}")
    } else if text.split_whitespace().count() > 2 {
        text.into()
    } else {
        return None;
    };
    Some(Readiness::Waiting(redact(&why)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_good_word_that_is_denied_is_no_success() {
        for text in [
            "NotRunning",
            "PodsNotReady",
            "WaitingForReady",
            "Cluster is not ready yet",
        ] {
            assert!(!has_ended_well(text), "{text}");
            assert_eq!(of_phases(&json!({"phase": text})).count(), 1, "{text}");
        }
        for text in [
            "NewReplicaSetAvailable",
            "Running",
            "Ready, backups not set up",
        ] {
            assert_eq!(of_phases(&json!({"phase": text})).count(), 0, "{text}");
        }
    }
}
