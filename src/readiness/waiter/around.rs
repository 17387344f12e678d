//! What a waiter knows of the things around an object: its pods, their logs, and its own later state.

use super::{TICK, Unready, Waiter};
use crate::{
    cluster::{Error, Wanted},
    manifest::{Json, Object, ObjectId, pod, text::count},
    readiness::{commentary::Remark, pod_watches::Pods, pods},
};
use jiff::SignedDuration;
use serde_json::Value;
use std::{collections::HashMap, pin::Pin, sync::Arc, time::Duration};
use tokio::time::timeout;

const LISTING_PODS: Duration = Duration::from_secs(20);
/// How long after the end of its grace period a pod is still waited for.
const OVERDUE: SignedDuration = SignedDuration::from_secs(30);

impl Waiter {
    /// Waits until those of the workload's present pods that `counts` picks have stopped.
    pub async fn until_pods_gone(
        &self,
        workload: &Value,
        counts: impl Fn(&Value) -> bool,
        on_waiting: &dyn Fn(&str),
    ) -> Result<(), Unready> {
        let Some(mut pods) = self.pods(workload).await else {
            return Ok(());
        };
        let first = pods.now();
        loop {
            // A node that does not answer would keep its pods for ever.
            let now = self.cluster.now();
            let is_overdue = |pod: &Value| {
                pod["metadata"]["deletionTimestamp"]
                    .time()
                    .is_some_and(|due| now.duration_since(due) > OVERDUE)
            };
            let mut left = pods.now();
            left.retain(|pod| {
                counts(pod)
                    && !pod::has_ended(pod)
                    && !is_overdue(pod)
                    && first.iter().any(|own| own.uid() == pod.uid())
            });
            if left.is_empty() {
                return Ok(());
            }
            let reason = format!("{} still running", count(left.len(), "old pod"));
            on_waiting(&reason);
            let changed = self.stop.unless(timeout(TICK, pods.changed())).await;
            changed
                .map(drop)
                .map_err(|stopped| Unready::Stopped(stopped, reason.into()))?;
        }
    }

    pub fn has_own_pods(&self, object: &Value) -> bool {
        pods::has_pods(object) && !self.is_template(object)
    }

    /// `None` if it has none here, or they cannot be read.
    pub async fn pods(&self, workload: &Value) -> Option<Pods> {
        let listing = self
            .has_own_pods(workload)
            .then(|| timeout(LISTING_PODS, self.pod_watches.pods(workload)))?;
        self.stop.finishing(listing).await.ok()?.ok()?
    }

    /// Tells `show` what happens around the object for as long as `wait` takes.
    ///
    /// By value, each function on the way would hold a copy of that future, for each of thousands of objects.
    pub async fn commenting<T>(
        &self,
        object: &Value,
        show: &dyn Fn(Remark),
        wait: Pin<&mut impl Future<Output = T>>,
    ) -> T {
        if self.is_template(object) {
            return wait.await;
        }
        Box::pin(
            self.commentary
                .during(&self.pod_watches, object, show, wait),
        )
        .await
    }

    /// For an object that may end and be removed before its wait begins.
    pub async fn watch_ahead(&self, (resource, id): &Wanted) {
        let _ = self.stop.unless(self.watches.open(resource, id)).await;
    }

    /// The objects as they are now: from the open watches, or else read again.
    pub async fn look_again(
        &self,
        wanted: Vec<Wanted>,
    ) -> HashMap<ObjectId, Result<Option<Arc<Value>>, Error>> {
        let (mut found, mut unwatched) = (HashMap::new(), Vec::new());
        for (resource, id) in wanted {
            match self.watches.latest(&resource, &id) {
                Some(latest) => _ = found.insert(id, Ok(Some(latest))),
                None => unwatched.push((resource, id)),
            }
        }
        for (id, read) in self.cluster.get_many(unwatched).await {
            found.insert(id, read.map(|object| object.map(Arc::new)));
        }
        found
    }
}
