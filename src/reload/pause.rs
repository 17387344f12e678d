//! Pause periods: a Deployment gathers changes while it is paused, and rolls once when the period ends.
//!
//! The start is written on the Deployment, so whichever watcher is running when the period ends can resume it.

use super::{
    keys::Keys,
    marker::{WRITE, whole_seconds},
};
use crate::{
    cluster::{Cluster, Error, Patch, Resource},
    manifest::{Json, Object, ObjectId, duration},
};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::time::Duration;

pub fn period(workload: &Value, keys: &Keys) -> Option<Result<Duration, String>> {
    workload
        .annotation(&keys.pause_period)
        .filter(|_| workload.kind() == "Deployment")
        .map(duration::parse)
}

/// When a pause that a reload began is over. One without a start time is someone else's, and never ends by our hand.
///
/// If someone has resumed it early, the start is due to be cleared at once, or their next pause would be taken for ours.
pub fn end(workload: &Value, keys: &Keys) -> Option<Timestamp> {
    let start = workload
        .annotation(&keys.paused_at)
        .filter(|text| !text.is_empty() && workload.kind() == "Deployment")?;
    let end = || {
        start
            .parse::<Timestamp>()
            .ok()?
            .checked_add(period(workload, keys)?.ok()?)
            .ok()
    };
    Some(
        end()
            .filter(|_| workload["spec"]["paused"] == true)
            .unwrap_or(Timestamp::UNIX_EPOCH),
    )
}

/// Adds the start of a pause to a restart's patch, if the workload has a period and is not paused yet.
pub fn begin(workload: &Value, now: Timestamp, keys: &Keys, patch: &mut Value) {
    if period(workload, keys).is_some_and(|period| period.is_ok())
        && workload["spec"]["paused"] != true
    {
        patch.put(&["spec", "paused"], true);
        patch.set_annotation(&keys.paused_at, &whole_seconds(now));
    }
}

pub struct Resumption {
    pub was_paused: bool,
    /// As it is now; `None` if it is gone.
    pub deployment: Option<Value>,
}

/// Ends the pause if it is over.
pub async fn resume(cluster: &Cluster, id: &ObjectId, keys: &Keys) -> Result<Resumption, Error> {
    let resource = Resource::builtin("apps", "Deployment");
    let live = match cluster.get(&resource, id).await? {
        Some(live) if end(&live, keys).is_some_and(|end| end <= cluster.now()) => live,
        deployment => {
            return Ok(Resumption {
                was_paused: false,
                deployment,
            });
        }
    };
    let patch = json!({
        "metadata": {"resourceVersion": live.resource_version(), "annotations": {&keys.paused_at: null}},
        "spec": {"paused": null},
    });
    Ok(Resumption {
        was_paused: live["spec"]["paused"] == true,
        deployment: Some(
            cluster
                .patch(&resource, id, Patch::Merge(&patch), WRITE)
                .await?,
        ),
    })
}
