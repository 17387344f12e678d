//! `history`

use super::connection::Connection;
use crate::{
    cluster::ClusterHandle,
    deploy::engine::load,
    inventory::{ApplySet, History, Record, Revision},
    manifest::sensitive::redact_distinctive,
};
use anyhow::Result;
use serde_json::Value;

/// The oldest first.
pub async fn revisions(connection: &Connection, stack: &str) -> Result<Vec<Revision>> {
    let (home, stack) = connection.find_stack(stack).await?;
    revisions_in(&home, &stack).await
}

pub async fn revisions_in(home: &ClusterHandle, stack: &ApplySet) -> Result<Vec<Revision>> {
    let (history, record) = load::history_of(home, stack).await?;
    listed(&history, &record, home)
}

fn listed(history: &History, record: &Record, home: &ClusterHandle) -> Result<Vec<Revision>> {
    let is_locked = record.holder(home.cluster.now()).is_some();
    history.listed(record.stack_state.revision.filter(|_| is_locked))
}

/// With its manifests, in which Secrets are masked.
pub async fn revision(
    connection: &Connection,
    stack: &str,
    number: u32,
) -> Result<(Revision, Vec<Value>)> {
    let (home, stack) = connection.find_stack(stack).await?;
    let (history, record) = load::history_of(&home, &stack).await?;
    let (stored, mut contents) = history.read(number).await?;
    let mut revision = listed(&history, &record, &home)?
        .into_iter()
        .find(|own| own.number == number)
        .unwrap_or(stored);
    contents
        .restore_values(&stack, &home, &Default::default())
        .await;
    contents.register_withheld(&home.cluster).await;
    let manifests = contents.masked();
    revision.message = redact_distinctive(&revision.message);
    Ok((revision, manifests))
}
