//! `history`

use super::connection::Connection;
use crate::{deploy::engine::load, inventory::Revision, manifest::sensitive::redact_distinctive};
use anyhow::Result;
use serde_json::Value;

/// The oldest first.
pub async fn revisions(connection: &Connection, stack: &str) -> Result<Vec<Revision>> {
    let (home, stack) = connection.find_stack(stack).await?;
    load::history_of(&home, &stack).await?.0.revisions()
}

/// With its manifests, in which Secrets are masked.
pub async fn revision(
    connection: &Connection,
    stack: &str,
    number: u32,
) -> Result<(Revision, Vec<Value>)> {
    let (home, stack) = connection.find_stack(stack).await?;
    let (history, _) = load::history_of(&home, &stack).await?;
    let (mut revision, contents) = history.read(number).await?;
    contents.register_withheld(&home.cluster).await;
    let manifests = contents.masked();
    revision.message = redact_distinctive(&revision.message);
    Ok((revision, manifests))
}
