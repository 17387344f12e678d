//! Working under a stack's lock: renewing it, noticing its loss, and letting no write through without it.

use super::context::Context;
use crate::{
    cluster::{Cluster, Error, LONG_RUNNING, Permit, Query, WatchChange},
    inventory::InventoryClient,
    manifest::ClusterName,
};
use futures::future::BoxFuture;
use std::{convert::Infallible, rc::Rc, sync::Arc, time::Duration};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

/// A run that has nothing to write is usually over by then, and so costs no watch.
const BRIEF_RUN: Duration = Duration::from_millis(500);

/// `work` gets a context whose writes need the lock, and which stops when that or the record is lost.
pub async fn under_lock<T>(
    inventory_client: &Arc<InventoryClient>,
    context: Context<'_>,
    work: impl AsyncFnOnce(Context<'_>) -> T,
) -> T {
    let home = &context.home.writing_under(inventory_client.clone());
    let own = inventory_client.clone();
    let remotes = &context
        .remotes
        .writing_under(Rc::new(move |cluster, identity| {
            Arc::new(RemotePermit {
                inventory_client: own.clone(),
                cluster: cluster.clone(),
                identity: identity.into(),
            })
        }));
    let stop = &context.stop.or_on_loss(inventory_client.lost());
    let alarm = Notify::new();
    tokio::select! {
        result = work(Context { home, cluster_handle: home, remotes, stop, ..context }) => result,
        never = keep_alive(inventory_client, &alarm) => match never {},
        never = watch_record(inventory_client, &context.home.cluster, &alarm) => match never {},
    }
}

/// A write to a remote cluster needs the lock, and the cluster's identity on the record.
struct RemotePermit {
    inventory_client: Arc<InventoryClient>,
    cluster: ClusterName,
    identity: String,
}

impl Permit for RemotePermit {
    fn confirm(&self) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(async {
            self.inventory_client.confirm().await?;
            let recorded_clusters = self
                .inventory_client
                .record_cluster(&self.cluster, &self.identity)
                .await;
            recorded_clusters.map_err(|error| Error::NotPermitted(format!("{error:#}")))
        })
    }
}

async fn keep_alive(inventory_client: &InventoryClient, alarm: &Notify) -> Infallible {
    loop {
        let _ = timeout(inventory_client.times.renew_every, alarm.notified()).await;
        // A loss stops the run by itself. Any other failure shows at the next write, or passes before that.
        let _ = inventory_client.verify().await;
    }
}

/// Without the right to watch, a loss still shows at the next renewal.
async fn watch_record(
    inventory_client: &InventoryClient,
    cluster: &Cluster,
    alarm: &Notify,
) -> Infallible {
    if !inventory_client.is_held() {
        sleep(BRIEF_RUN).await;
    }
    let id = inventory_client.stack.record_id();
    let query =
        Query::new(&inventory_client.stack.record_resource(), &id.namespace).named(&id.name);
    let on_change = |change| {
        let record = match change {
            WatchChange::Listed(mut records, _) => records.pop(),
            WatchChange::Updated(record) => Some(record),
            WatchChange::Deleted(_) => None,
            WatchChange::Interrupted(_) | WatchChange::Expired | WatchChange::Watching => return,
        };
        if inventory_client.notice(record.as_ref()) {
            alarm.notify_one();
        }
    };
    cluster
        .urgent()
        .follow(&query, LONG_RUNNING, Some, on_change)
        .await;
    std::future::pending().await
}
