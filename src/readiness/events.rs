//! The Warning Events about an object.

use super::{logs::learn_secrets, verdict::describe};
use crate::{
    cluster::{Cluster, Query, Resource},
    manifest::{Json, Object, duration},
};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::HashSet;

const MOST_PER_OBJECT: usize = 4;
/// An older Event may be about an earlier attempt, so its age is given.
const RECENT_SECONDS: i64 = 120;
/// The reasons whose message has what a command in the container printed.
const QUOTING: [&str; 4] = [
    "FailedPostStartHook",
    "FailedPreStopHook",
    "ProbeWarning",
    "Unhealthy",
];

/// The newest first, one for each reason, as `Reason: message`. Without the right to list them, there are none.
pub async fn warnings(cluster: &Cluster, object: &Value) -> Vec<String> {
    let namespace = if object.namespace().is_empty() {
        "default"
    } else {
        object.namespace()
    };
    let query = Query::new(&Resource::builtin("", "Event"), namespace)
        .with_field("type", "Warning")
        .with_field("involvedObject.kind", object.kind())
        .with_field("involvedObject.name", object.name());
    let mut events = cluster.list(&query).await.unwrap_or_default();
    mask(cluster, object, &mut events).await;
    newest(events, object.uid(), cluster.now())
}

/// Makes the Events about a pod safe to describe.
pub async fn mask(cluster: &Cluster, pod: &Value, events: &mut [Value]) {
    let is_quoting = |event: &Value| QUOTING.contains(&event["reason"].text());
    if events.iter().any(is_quoting)
        && let Err(secret) = learn_secrets(cluster, pod).await
    {
        for event in events.iter_mut().filter(|event| is_quoting(event)) {
            let failed = probe_of(event)
                .map(|probe| format!("{probe} probe failed; "))
                .unwrap_or_default();
            let why = format!(
                "{failed}its output is not shown: it may quote secret/{secret}, which cannot be read to mask it"
            );
            event.put(&["message"], why);
        }
    }
}

/// All probes fail with one reason.
pub fn probe_of(event: &Value) -> Option<&'static str> {
    let message = event["message"].text();
    ["Liveness", "Readiness", "Startup"]
        .into_iter()
        .find(|probe| event["reason"] == "Unhealthy" && message.starts_with(probe))
}

/// Whether a line of [`warnings`] is about a probe whose failures restart the container.
pub fn is_of_killing_probe(warning: &str) -> bool {
    ["Unhealthy: Liveness", "Unhealthy: Startup"]
        .iter()
        .any(|start| warning.starts_with(start))
}

fn newest(mut events: Vec<Value>, uid: &str, now: Timestamp) -> Vec<String> {
    // An earlier object may have had the same name.
    events.retain(|event| ["", uid].contains(&event["involvedObject"]["uid"].text()));
    events.sort_by_key(|event| std::cmp::Reverse(last_seen(event)));
    let mut reasons = HashSet::new();
    let distinct = events
        .iter()
        .filter(|event| reasons.insert((event["reason"].text(), probe_of(event))));
    let line = |event: &Value| match last_seen(event) {
        Some(time) if now.duration_since(time).as_secs() > RECENT_SECONDS => {
            format!("{} ({} ago)", describe(event), duration::between(time, now))
        }
        _ => describe(event),
    };
    distinct.take(MOST_PER_OBJECT).map(line).collect()
}

pub fn last_seen(event: &Value) -> Option<Timestamp> {
    let times = [
        &event["series"]["lastObservedTime"],
        &event["lastTimestamp"],
        &event["eventTime"],
    ];
    times.into_iter().find_map(Json::time).or(event.created())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn the_newest_of_each_reason_is_kept_for_this_very_object() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let event = |reason: &str, message: &str, second, uid: &str| json!({"reason": reason, "message": message, "lastTimestamp": at(second), "involvedObject": {"uid": uid}});
        let events = vec![
            event("Unhealthy", "first", 900, "own"),
            event("FailedMount", "long ago", 400, "own"),
            event("Unhealthy", "second", 950, "own"),
            event("Evicted", "a namesake", 990, "other"),
        ];
        assert_eq!(
            newest(events, "own", at(1000)),
            ["Unhealthy: second", "FailedMount: long ago (10m ago)"]
        );
    }
}
