//! Storing what a command has learnt of a workload: its baseline, and the restarts that are pending.

use super::{
    baseline,
    event::{Event, Events},
    source::SourceName,
    status::WorkloadStatus,
    workload::Workload,
};
use crate::{
    cluster::{Catalog, Cluster},
    manifest::{BASELINE, Json, ObjectId, RESTART_PENDING},
};
use futures::{StreamExt, stream};
use serde_json::Value;
use std::collections::BTreeSet;

const PARALLEL: usize = 32;

pub struct Update {
    id: ObjectId,
    uid: String,
    annotations: Value,
}

impl Update {
    /// `None` if the stored baseline will do.
    pub fn of(workload: &Workload, status: &WorkloadStatus) -> Option<Self> {
        Self::with_pending(workload, status, &workload.pending)
    }

    /// `None` if what is stored will do.
    pub fn with_pending(
        workload: &Workload,
        status: &WorkloadStatus,
        pending: &BTreeSet<SourceName>,
    ) -> Option<Self> {
        let mut annotations = Value::Null;
        if let Some(text) = status
            .baseline
            .text()
            .filter(|_| status.is_baseline_changed)
        {
            annotations.put(&[BASELINE], text);
        }
        if *pending != workload.pending {
            let names: Vec<String> = pending.iter().map(ToString::to_string).collect();
            annotations.put(
                &[RESTART_PENDING],
                (!names.is_empty()).then(|| names.join(",")),
            );
        }
        (!annotations.is_null()).then(|| Self {
            id: workload.id.clone(),
            uid: workload.uid.clone(),
            annotations,
        })
    }
}

/// A baseline only sharpens later verdicts, so a failure is a warning, and a refusal not even that.
pub async fn store(cluster: &Cluster, catalog: &Catalog, updates: Vec<Update>, events: Events<'_>) {
    let writes = stream::iter(updates).map(
        async |Update {
                   id,
                   uid,
                   annotations,
               }| {
            let resource = catalog.find(&id.group_kind(), None)?;
            let error = baseline::annotate(cluster, resource, &id, &uid, &annotations)
                .await
                .err()?;
            (!error.is_refusal())
                .then(|| format!("cannot note what the pods of {id} started with: {error}"))
        },
    );
    let failures: Vec<Option<String>> = writes.buffer_unordered(PARALLEL).collect().await;
    if let Some(first) = failures.iter().flatten().next() {
        events(Event::Warning(first));
    }
}
