//! Whether the containers of a rollout stay up.

use super::settings::WatchSettings;
use crate::{
    manifest::ObjectId,
    reload::{snapshot::NamespaceSnapshot, workload::Progress},
};
use jiff::Timestamp;
use std::time::Duration;

/// For a rollout that began `age` ago. The error says which container has not stayed up.
pub fn time_left(
    snapshot: &NamespaceSnapshot,
    id: &ObjectId,
    settings: &WatchSettings,
    age: Duration,
    now: Timestamp,
) -> Result<Duration, String> {
    let settle = settings.settle;
    let workload = snapshot
        .workload(id)
        .filter(|own| settle.covers(own.has_readiness_probe) && own.progress != Progress::Unseen);
    let since = |time: Timestamp| Duration::try_from(now.duration_since(time)).unwrap_or_default();
    let mut left = Duration::ZERO;
    for pod in snapshot.pods_of(id) {
        if workload.is_none_or(|workload| workload.has_superseded(pod, snapshot.set_of(pod))) {
            continue;
        }
        let new = pod
            .containers
            .iter()
            .filter(|own| !own.is_done && since(own.start.pod_created) <= age + settings.tolerance);
        for container in new {
            if container.has_restarted {
                return Err(format!(
                    "container {} of pod {} did not stay up",
                    container.name, pod.name
                ));
            }
            left = left.max(settle.time.saturating_sub(since(container.start.at)));
        }
    }
    Ok(left)
}
