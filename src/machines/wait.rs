//! Comparing again whenever something changes, until all has propagated.

use super::{
    fleet::{Fleet, FleetReader, node_query},
    topology::TOPOLOGY_LAG,
    tree::FleetReport,
};
use crate::{
    cluster::{Stop, Stopped, WHILE_WAITING, WatchChange},
    manifest::{Object, ObjectId},
};
use anyhow::Result;
use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

/// Changes come in bursts, and each comparison lists everything again.
const SETTLING: Duration = Duration::from_millis(300);
/// For what cannot be watched, such as a workload cluster that is not reachable yet.
const POLL: Duration = Duration::from_secs(5);

/// How long a controller gets to look at a fresh edit, which may start a rollout without leaving any drift.
const CONTROLLER_LAG: Duration = Duration::from_secs(15);

/// Also ends early if `stops_on_rollout` is set and there is one. `on_progress` sees every report but the last.
pub async fn until_propagated(
    reader: &FleetReader<'_>,
    stop: &Stop,
    stops_on_rollout: bool,
    on_progress: impl Fn(&FleetReport),
) -> Result<(FleetReport, Option<Stopped>)> {
    let (changed, mut watches) = (Arc::new(Notify::new()), HashMap::new());
    let mut fleet = stop.or_fail(reader.read()).await?;
    let (original, started) = (living(&fleet), Instant::now());
    loop {
        let mut report = FleetReport::of(&fleet, reader.cluster.now());
        let now = living(&fleet);
        let gone = original
            .iter()
            .filter(|(uid, id)| !now.contains_key(*uid) && fleet.has_read(id));
        report.rollouts.extend(
            gone.map(|(_, id)| {
                format!("Machine/{}: it was replaced or removed meanwhile", id.name)
            }),
        );
        let has_new_class = report.class_written.is_some_and(|written| {
            reader.cluster.now().duration_since(written).abs() < TOPOLOGY_LAG
        });
        let is_unprocessed = report.has_unprocessed_edits && started.elapsed() < CONTROLLER_LAG;
        let may_yet_roll = stops_on_rollout && (is_unprocessed || has_new_class);
        if (report.findings().is_empty() && report.not_checked.is_empty() && !may_yet_roll)
            || (stops_on_rollout && !report.rollouts.is_empty())
        {
            return Ok((report, None));
        }
        on_progress(&report);
        let management = fleet
            .queries
            .iter()
            .map(|query| (None, reader.cluster.clone(), query.clone()));
        let workloads: Vec<_> = reader
            .workloads
            .borrow()
            .iter()
            .map(|(id, cluster)| (Some(id.clone()), cluster.clone(), node_query()))
            .collect();
        for (owner, cluster, query) in management.chain(workloads) {
            let changed = changed.clone();
            watches.entry((owner, query.clone())).or_insert_with(|| {
                let notify = move |change| {
                    if !matches!(
                        change,
                        WatchChange::Interrupted(_) | WatchChange::Expired | WatchChange::Watching
                    ) {
                        changed.notify_one()
                    }
                };
                AbortOnDropHandle::new(tokio::spawn(async move {
                    cluster
                        .follow(&query, WHILE_WAITING, |_| Some(()), notify)
                        .await
                }))
            });
        }
        let next = async {
            let _ = timeout(POLL, changed.notified()).await;
            sleep(SETTLING).await;
            reader.read().await
        };
        match stop.unless(next).await {
            Ok(next) => fleet = next?,
            Err(stopped) => return Ok((report, Some(stopped))),
        }
    }
}

/// The Machines that are not being deleted, by UID.
fn living(fleet: &Fleet) -> HashMap<String, ObjectId> {
    fleet
        .machines()
        .filter(|machine| !machine.is_deleting())
        .map(|machine| (machine.uid().into(), machine.id()))
        .collect()
}
