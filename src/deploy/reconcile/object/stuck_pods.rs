//! Deleting the pod that a StatefulSet would wait for in vain. Its controller replaces no pod until all are ready, even one
//! that is broken by the very revision that is being replaced.

use crate::{
    cluster::Resource,
    deploy::engine::Context,
    manifest::{Json, Object, ObjectId},
    readiness::{Waiter, pods},
};
use jiff::Timestamp;
use serde_json::Value;
use std::{cell::RefCell, collections::HashSet, convert::Infallible, time::Duration};
use tokio::time::sleep;

const PAUSE: Duration = Duration::from_secs(1);

pub fn may_have_some(object: &Value) -> bool {
    object.id().is("apps", "StatefulSet") && object["spec"]["updateStrategy"]["type"] != "OnDelete"
}

/// `status` is the latest of the set that was `written`.
pub async fn keep_deleting(
    context: Context<'_>,
    waiter: &Waiter,
    id: &ObjectId,
    written: &Value,
    status: &RefCell<Value>,
) -> Infallible {
    let (cluster, mut deleted) = (&context.cluster_handle.cluster, HashSet::new());
    loop {
        sleep(PAUSE).await;
        let pods = waiter
            .pods(written)
            .await
            .map(|mut pods| pods.now())
            .unwrap_or_default();
        let status = status.borrow().clone();
        for pod in pods.iter().filter(|pod| {
            is_stuck(
                pod,
                written,
                &status,
                context.wait_options.grace,
                cluster.now(),
            )
        }) {
            if !deleted.insert(pod.uid().to_owned()) {
                continue;
            }
            let why = "it has an older pod template and never became ready";
            match cluster
                .delete(&Resource::builtin("", "Pod"), &pod.id(), pod.uid(), false)
                .await
            {
                Ok(_) => context.note(&format!(
                    "{}: deleted pod {}, since {why}",
                    id.short(),
                    pod.name()
                )),
                Err(error) => context.warn(&format!(
                    "{} waits until pod {} is deleted, since {why}: {error}",
                    id.short(),
                    pod.name()
                )),
            }
        }
    }
}

fn is_stuck(pod: &Value, set: &Value, status: &Value, grace: Duration, now: Timestamp) -> bool {
    let revision = pod.label("controller-revision-hash");
    let ordinal = pod
        .name()
        .rsplit('-')
        .next()
        .and_then(|digits| digits.parse::<u64>().ok());
    let is_to_be_replaced = status["observedGeneration"].as_i64() == set.generation()
        && revision != status["updateRevision"].as_str()
        && ordinal >= set["spec"]["updateStrategy"]["rollingUpdate"]["partition"].as_u64();
    if !is_to_be_replaced || pod.has_condition("Ready") || pod.is_deleting() {
        return false;
    }
    // The condition is first set as the pod starts, and changes only by becoming true.
    let unready_since = pod
        .condition("Ready")
        .and_then(|ready| ready["lastTransitionTime"].time());
    let has_been_ready = unready_since
        .zip(pod["status"]["startTime"].time())
        .is_some_and(|(since, start)| since.duration_since(start).as_secs() > 1);
    let is_broken = pods::trouble(pod).is_some();
    if revision != status["currentRevision"].as_str() {
        // Without a probe, a container that crashes is ready for a moment.
        return !has_been_ready || is_broken;
    }
    // A first revision counts as current before any pod is ready, and a first start may just be slow.
    let is_old = pod
        .created()
        .is_some_and(|created| now.duration_since(created).unsigned_abs() >= grace);
    !has_been_ready && (is_broken || is_old)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// The pod was made a minute ago, and has been unready since this second.
    fn stuck(revision: &str, unready_since: u8, is_broken: bool, partition: u64) -> bool {
        let waiting = json!([{"state": {"waiting": {"reason": "ImagePullBackOff"}}}]);
        let pod = json!({
            "metadata": {"name": "db-1", "creationTimestamp": "2026-01-01T00:00:00Z", "labels": {"controller-revision-hash": revision}},
            "status": {
                "startTime": "2026-01-01T00:00:00Z",
                "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": format!("2026-01-01T00:00:{unready_since:02}Z")}],
                "containerStatuses": if is_broken { waiting } else { json!([]) },
            },
        });
        let set = json!({"metadata": {"generation": 3}, "spec": {"updateStrategy": {"rollingUpdate": {"partition": partition}}}});
        let status =
            json!({"observedGeneration": 3, "currentRevision": "first", "updateRevision": "new"});
        is_stuck(
            &pod,
            &set,
            &status,
            Duration::from_mins(2),
            "2026-01-01T00:01:00Z".parse().unwrap(),
        )
    }

    #[test]
    fn only_a_superseded_pod_that_never_worked_is_stuck() {
        assert!(
            stuck("bad", 0, false, 0) && stuck("bad", 30, true, 0) && stuck("first", 0, true, 0)
        );
        assert!(
            !stuck("new", 0, true, 0) && !stuck("bad", 0, true, 2) && !stuck("bad", 30, false, 0)
        );
        assert!(!stuck("first", 30, true, 0) && !stuck("first", 0, false, 0));
    }
}
