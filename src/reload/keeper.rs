//! Storing the baselines that a command has learnt something about.

use super::{
    baseline,
    event::{Event, Events},
    status::WorkloadStatus,
    workload::Workload,
};
use crate::{
    cluster::{Catalog, Cluster},
    manifest::ObjectId,
};
use futures::{StreamExt, stream};

const PARALLEL: usize = 32;

pub struct Update {
    id: ObjectId,
    uid: String,
    text: String,
}

impl Update {
    /// `None` if the stored baseline will do.
    pub fn of(workload: &Workload, status: &WorkloadStatus) -> Option<Self> {
        let text = status.baseline.text().filter(|_| status.has_news)?;
        Some(Self {
            id: workload.id.clone(),
            uid: workload.uid.clone(),
            text,
        })
    }
}

/// A baseline only sharpens later verdicts, so a failure is a warning, and a refusal not even that.
pub async fn store(cluster: &Cluster, catalog: &Catalog, updates: Vec<Update>, events: Events<'_>) {
    let writes = stream::iter(updates).map(async |Update { id, uid, text }| {
        let resource = catalog.find(&id.group_kind(), None)?;
        let error = baseline::store(cluster, resource, &id, &uid, &text)
            .await
            .err()?;
        (!error.is_refusal())
            .then(|| format!("cannot note what the pods of {id} started with: {error}"))
    });
    let failures: Vec<Option<String>> = writes.buffer_unordered(PARALLEL).collect().await;
    if let Some(first) = failures.iter().flatten().next() {
        events(Event::Warning(first));
    }
}
