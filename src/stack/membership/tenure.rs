//! Working under a stack's hold: renewing it, noticing its loss, and letting no write through without it.

use super::ledger::Ledger;
use crate::{
    cluster::{
        Cluster, Error, Permit, Query,
        follow::{Change, LONG_RUNNING},
    },
    manifest::ClusterName,
    stack::context::Context,
};
use futures::future::BoxFuture;
use std::{convert::Infallible, rc::Rc, sync::Arc, time::Duration};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

/// A run that has nothing to write is usually over by then, and so costs no watch.
const BRIEF_RUN: Duration = Duration::from_millis(500);

/// `work` gets a context whose writes need the hold, and which stops when that or the record is lost.
pub async fn under_hold<T>(
    ledger: &Arc<Ledger>,
    context: Context<'_>,
    work: impl AsyncFnOnce(Context<'_>) -> T,
) -> T {
    let home = &context.home.writing_under(ledger.clone());
    let own = ledger.clone();
    let remotes = &context
        .remotes
        .writing_under(Rc::new(move |cluster, identity| {
            Arc::new(RemotePermit {
                ledger: own.clone(),
                cluster: cluster.clone(),
                identity: identity.into(),
            })
        }));
    let stop = &context.stop.or_on_loss(ledger.lost());
    let alarm = Notify::new();
    tokio::select! {
        result = work(Context { home, site: home, remotes, stop, ..context }) => result,
        never = keep_alive(ledger, &alarm) => match never {},
        never = watch_record(ledger, &context.home.cluster, &alarm) => match never {},
    }
}

/// A write to a remote cluster needs the hold, and the cluster's identity on the record.
struct RemotePermit {
    ledger: Arc<Ledger>,
    cluster: ClusterName,
    identity: String,
}

impl Permit for RemotePermit {
    fn confirm(&self) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(async {
            self.ledger.confirm().await?;
            let enrolled = self.ledger.enrol(&self.cluster, &self.identity).await;
            enrolled.map_err(|error| Error::NotPermitted(format!("{error:#}")))
        })
    }
}

async fn keep_alive(ledger: &Ledger, alarm: &Notify) -> Infallible {
    loop {
        let _ = timeout(ledger.times.renew_every, alarm.notified()).await;
        // A loss stops the run by itself. Any other failure shows at the next write, or passes before that.
        let _ = ledger.verify().await;
    }
}

/// Without the right to watch, a loss still shows at the next renewal.
async fn watch_record(ledger: &Ledger, cluster: &Cluster, alarm: &Notify) -> Infallible {
    if !ledger.is_held() {
        sleep(BRIEF_RUN).await;
    }
    let id = ledger.stack.record_id();
    let query = Query::new(&ledger.stack.record_resource(), &id.namespace).named(&id.name);
    let on_change = |change| {
        let record = match change {
            Change::Listed(mut records, _) => records.pop(),
            Change::Updated(record) => Some(record),
            Change::Deleted(_) => None,
            Change::Interrupted(_) | Change::Expired | Change::Watching => return,
        };
        if ledger.notice(record.as_ref()) {
            alarm.notify_one();
        }
    };
    cluster
        .urgent()
        .follow(&query, LONG_RUNNING, Some, on_change)
        .await;
    std::future::pending().await
}
