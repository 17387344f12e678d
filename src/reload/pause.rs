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

/// A pause that a reload began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pause {
    Until(Timestamp),
    /// Someone has resumed it early. Its start must be cleared at once, or their next pause would be taken for ours.
    Lifted,
}

impl Pause {
    /// One without a start time is someone else's, and never ends by our hand.
    pub fn of(workload: &Value, keys: &Keys) -> Option<Self> {
        let start = workload
            .annotation(&keys.paused_at)
            .filter(|text| !text.is_empty() && workload.kind() == "Deployment")?;
        if workload["spec"]["paused"] != true {
            return Some(Self::Lifted);
        }
        let end = || {
            let start: Timestamp = start.parse().ok()?;
            start.checked_add(period(workload, keys)?.ok()?).ok()
        };
        // One whose end cannot be told must not last for ever.
        Some(Self::Until(end().unwrap_or(Timestamp::MIN)))
    }

    fn is_over(self, now: Timestamp) -> bool {
        match self {
            Self::Until(end) => end <= now,
            Self::Lifted => true,
        }
    }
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
        Some(live) if Pause::of(&live, keys).is_some_and(|pause| pause.is_over(cluster.now())) => {
            live
        }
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
