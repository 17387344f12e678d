//! Working under a stack's hold: renewing it, noticing its loss, and letting no write through without it.

use super::{hold::RENEW_EVERY, ledger::Ledger};
use crate::{
    cluster::{
        Cluster, Query,
        follow::{Change, LONG_RUNNING},
    },
    stack::context::Context,
};
use std::{convert::Infallible, sync::Arc, time::Duration};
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
    let stop = &context.stop.or_on_loss(ledger.lost());
    let alarm = Notify::new();
    tokio::select! {
        result = work(Context { home, site: home, stop, ..context }) => result,
        never = keep_alive(ledger, &alarm) => match never {},
        never = watch_record(ledger, &context.home.cluster, &alarm) => match never {},
    }
}

async fn keep_alive(ledger: &Ledger, alarm: &Notify) -> Infallible {
    loop {
        let _ = timeout(RENEW_EVERY, alarm.notified()).await;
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
            Change::Listed(mut records) => records.pop(),
            Change::Updated(record) => Some(record),
            Change::Deleted(_) => None,
            Change::Interrupted(_) => return,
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
