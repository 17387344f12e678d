//! Reading a list of conditions, and what the name of each says.

use crate::manifest::{Json, Object};
use serde_json::Value;

/// Words that end the type of a condition which should be true.
const GOOD: [&str; 29] = [
    "accepted",
    "admitted",
    "applied",
    "available",
    "bound",
    "configured",
    "connected",
    "created",
    "deployed",
    "established",
    "healthy",
    "initialized",
    "installed",
    "programmed",
    "provisioned",
    "ready",
    "reconciled",
    "registered",
    "resolved",
    "scheduled",
    "succeeded",
    "success",
    "successful",
    "sync",
    "synced",
    "synchronized",
    "valid",
    "validated",
    "verified",
];
/// Words that tell of trouble, in a condition's type or in a phase.
const BAD: [&str; 29] = [
    "aborted",
    "backoff",
    "blocked",
    "broken",
    "canceled",
    "cancelled",
    "conflicted",
    "crashed",
    "degraded",
    "denied",
    "err",
    "error",
    "errored",
    "errors",
    "fail",
    "failed",
    "failing",
    "failure",
    "faulted",
    "invalid",
    "lost",
    "offline",
    "rejected",
    "stalled",
    "unavailable",
    "unhealthy",
    "unreachable",
    "unready",
    "unschedulable",
];
/// Words that tell of work under way.
const BUSY: [&str; 30] = [
    "applying",
    "bootstrapping",
    "building",
    "configuring",
    "creating",
    "deleting",
    "deploying",
    "initialising",
    "initializing",
    "installing",
    "issuing",
    "migrating",
    "pending",
    "preparing",
    "progress",
    "progressing",
    "provisioning",
    "queued",
    "reconciling",
    "restarting",
    "restoring",
    "rolling",
    "scaling",
    "scheduling",
    "starting",
    "stopping",
    "terminating",
    "updating",
    "upgrading",
    "waiting",
];

/// Words that look like achievements, and that a healthy object does not claim.
const USUALLY_FALSE: [&str; 18] = [
    "changed",
    "deleted",
    "deprecated",
    "detected",
    "disabled",
    "drifted",
    "exceeded",
    "expired",
    "hibernated",
    "limited",
    "locked",
    "needed",
    "paused",
    "required",
    "stopped",
    "suspended",
    "terminated",
    "throttled",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Good,
    Bad,
    Busy,
    Neutral,
}

/// What a name says if it holds, such as `ResourcesUpToDate`, `NotReady` or `HEALTH_ERR`.
pub fn tone(name: &str) -> Tone {
    let words = words(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let is_negated = has(&["no", "not", "non"]);
    let joined = words.concat();
    let is_good = words
        .last()
        .is_some_and(|last| GOOD.contains(&last.as_str()))
        || joined.ends_with("uptodate")
        || joined == "resolvedrefs";
    if has(&BAD) {
        if is_negated { Tone::Neutral } else { Tone::Bad }
    } else if is_good && (is_negated || joined.contains("outof")) {
        Tone::Bad
    } else if has(&BUSY) && !is_negated && (!is_good || has(&["waiting", "pending"])) {
        Tone::Busy
    } else if is_good {
        Tone::Good
    } else {
        Tone::Neutral
    }
}

/// Whether a type that is not among the known words reads as an achievement, such as `Advertised` or `Discoverable`.
pub fn is_achievement(name: &str) -> bool {
    let is_one = |last: &String| {
        (last.ends_with("ed") || last.ends_with("able")) && !USUALLY_FALSE.contains(&last.as_str())
    };
    tone(name) == Tone::Neutral && words(name).last().is_some_and(is_one)
}

/// Splits at capitals and at anything that is no letter, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words = vec![String::new()];
    for (at, letter) in letters.iter().enumerate() {
        let follows_lower_case = at > 0 && letters[at - 1].is_lowercase();
        // The last capital of `DNSReady` belongs to the next word.
        let precedes_lower_case = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if !letter.is_alphabetic()
            || (letter.is_uppercase() && (follows_lower_case || precedes_lower_case))
        {
            words.push(String::new());
        }
        if letter.is_alphabetic()
            && let Some(word) = words.last_mut()
        {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// The conditions of one node of a status.
#[derive(Clone, Copy)]
pub struct Conditions<'a> {
    all: &'a [Value],
    generation: Option<i64>,
}

impl<'a> Conditions<'a> {
    pub fn of(object: &'a Value) -> Self {
        Self::within(&object["status"], object)
    }

    pub fn within(node: &'a Value, object: &Value) -> Self {
        Self {
            all: node["conditions"].items(),
            generation: object.generation(),
        }
    }

    /// Some controllers keep a history, so the last of a type is the one that holds.
    pub fn get(self, kind: &str) -> Option<&'a Value> {
        self.all.iter().rfind(|condition| condition["type"] == kind)
    }

    /// The last of each type, if it is about the object as it is now.
    pub fn current(self) -> Vec<&'a Value> {
        let mut seen = std::collections::HashSet::new();
        let mut latest: Vec<&Value> = self
            .all
            .iter()
            .rev()
            .filter(|condition| seen.insert(condition["type"].text()))
            .collect();
        latest.retain(|condition| !self.is_behind(condition));
        latest.reverse();
        latest
    }

    pub fn is_behind(self, condition: &Value) -> bool {
        // Zero is what a controller writes that does not keep track.
        let seen = condition["observedGeneration"]
            .as_i64()
            .filter(|seen| *seen > 0);
        seen.zip(self.generation)
            .is_some_and(|(seen, generation)| seen < generation)
    }

    pub fn are_all_behind(self) -> bool {
        !self.all.is_empty() && self.all.iter().all(|condition| self.is_behind(condition))
    }
}

pub fn is_true(condition: &Value) -> bool {
    condition["status"] == true || condition["status"].text().eq_ignore_ascii_case("true")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_word_by_word() {
        let cases = [
            (
                Tone::Good,
                &[
                    "Ready",
                    "DNSReady",
                    "ResourcesUpToDate",
                    "ResolvedRefs",
                    "ProvisioningSucceeded",
                ][..],
            ),
            (
                Tone::Bad,
                &[
                    "NotReady",
                    "HEALTH_ERR",
                    "ConfigError",
                    "FailedCreatePod",
                    "Not available",
                ],
            ),
            (
                Tone::Busy,
                &[
                    "ClusterReconciling",
                    "PENDING_RERUN",
                    "In Progress",
                    "WaitingForReady",
                ],
            ),
            (
                Tone::Neutral,
                &[
                    "NoErrors",
                    "Running",
                    "Failover",
                    "Terraformed",
                    "Upgradeable",
                    "",
                ],
            ),
        ];
        for (expected, names) in cases {
            for name in names {
                assert_eq!(tone(name), expected, "{name}");
            }
        }
    }
}
