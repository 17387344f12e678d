//! The copies of objects that an earlier run has deleted through Karmada, and has not seen go.
//!
//! With the object and its binding gone, only the stack's record still tells where they are.

use crate::{
    deploy::engine::{Action, ClusterWaiters, Context, Event, ObjectError, Outcome},
    inventory::{Copies, InventoryClient},
    manifest::{Object, ObjectId},
    plan::Handle,
};
use futures::future::join_all;
use serde_json::json;

/// Gives an outcome for each object whose copies are still there in the end. Without `wait`, they are given up.
pub async fn await_earlier_copies(
    context: Context<'_>,
    client: &InventoryClient,
    wait: bool,
) -> Vec<Outcome> {
    let facts = client.notes().facts.clone().unwrap_or_default();
    let left = facts
        .into_iter()
        .filter_map(|(id, own)| own.copies.map(|copies| (id, copies)));
    let left =
        Vec::from_iter(left.filter_map(|(id, copies)| Some((handle_of(context, id)?, copies))));
    let waiters = &ClusterWaiters::new(context, left.iter().map(|(handle, _)| handle.wanted()));
    let waits = left.iter().map(async |(handle, copies)| {
        let waited = settle(waiters, client, handle, copies, wait).await;
        context.emit(Event::Forget(&handle.id));
        let mut outcome = Outcome::of(handle);
        outcome.fail(waited.err()?);
        outcome.action = Some(Action::Absent);
        outcome.details.push(
            "an earlier run has deleted it; --wait=false goes on without waiting for its copies"
                .into(),
        );
        Some(outcome)
    });
    join_all(waits).await.into_iter().flatten().collect()
}

/// `None` if its cluster is out of reach, which the run reports by itself, or if its kind has gone too.
fn handle_of(context: Context<'_>, id: ObjectId) -> Option<Handle> {
    let catalog = context.cluster_handle_of(&id.cluster).ok()?.catalog();
    let resource = catalog.find(&id.group_kind(), None)?.clone();
    Some(Handle {
        id,
        resource,
        origin: None,
    })
}

async fn settle(
    waiters: &ClusterWaiters<'_>,
    client: &InventoryClient,
    handle: &Handle,
    copies: &Copies,
    wait: bool,
) -> Result<(), ObjectError> {
    let Handle { id, resource, .. } = handle;
    let own = waiters.at(&id.cluster)?;
    let live = own.context.read(handle, resource).await?;
    let live = live.filter(|live| live.uid() == copies.uid);
    if live.as_ref().is_some_and(Object::is_deleting) {
        // It has a turn in this removal.
        return Ok(());
    }
    // One that is still there was never deleted.
    if live.is_none() && wait {
        let metadata = json!({"name": id.name, "namespace": id.namespace, "uid": copies.uid});
        let deleted =
            json!({"apiVersion": resource.api_version(), "kind": id.kind, "metadata": metadata});
        let on_waiting = |reason: &str| own.context.emit(Event::Waiting { id, reason });
        own.waiter
            .until_gone_from_members(resource, &deleted, copies.members.clone(), &on_waiting)
            .await?;
    }
    own.context
        .note_member(client, id, |facts| facts.copies = None)
        .await
}
