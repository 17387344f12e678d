//! Shutting out the writes of a run whose lock has lapsed.
//!
//! A write that it had already sent can wait in a socket or a proxy for any length of time. Being conditional, such a
//! write fails on an object that has changed since, but it would land on one that this run leaves as it is. So the
//! run that takes over first gives every member a new version.

use super::state::LiveState;
use crate::{
    cluster::{Attempt, Error, Resource, WriteOptions},
    deploy::engine::{Context, Event},
    inventory::Stack,
    manifest::{Object, text::random_suffix},
    ownership::FENCE,
    plan::Plan,
};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

/// A manager of its own, so that kstack's fields and their time of change stay as they are.
const WRITE: WriteOptions = WriteOptions {
    manager: "kstack-fence",
    dry_run: false,
};

/// Brings the first read up to date with the new versions.
pub async fn raise(
    context: Context<'_>,
    plan: &Plan,
    stack: &Stack,
    live_state: &mut LiveState,
) -> Result<(), Error> {
    let inputs = live_state
        .marked_inputs(plan, stack)
        .map(|(position, object, live)| {
            (
                Some(position),
                &object.id().cluster,
                &object.handle.resource,
                live,
            )
        });
    let prune_candidates = live_state
        .former
        .prune_candidates
        .iter()
        .filter(|prune_candidate| {
            stack.has_marked(&prune_candidate.body, &prune_candidate.cluster)
        });
    let prune_candidates = prune_candidates.map(|prune_candidate| {
        (
            None,
            &prune_candidate.cluster,
            &prune_candidate.resource,
            &prune_candidate.body,
        )
    });
    let touched: Vec<(Option<usize>, Option<Value>)> = stream::iter(inputs.chain(prune_candidates))
        .map(async |(position, cluster, resource, live)| {
            let cluster_handle = context
                .cluster_handle_of(cluster)
                .map_err(|obstacle| Error::Unreached(obstacle.to_string()))?;
            Ok::<_, Error>((
                position,
                touch(context.at(&cluster_handle), resource, live).await?,
            ))
        })
        .buffer_unordered(context.concurrency)
        .try_collect()
        .await?;
    for (position, now) in touched {
        // A removal finds out by itself that its object has a new version.
        if let Some(position) = position {
            live_state.renew(position, now);
        }
    }
    Ok(())
}

/// Returns the object as it is now.
async fn touch(
    context: Context<'_>,
    resource: &Resource,
    live: &Value,
) -> Result<Option<Value>, Error> {
    let patch = json!({"metadata": {"annotations": {FENCE: random_suffix()}}});
    match context
        .cluster_handle
        .cluster
        .merge_over(resource, live, patch, WRITE)
        .await
    {
        Ok(Attempt::Done(touched)) => Ok(Some(touched)),
        Ok(Attempt::Outdated { now, .. }) => Ok(now),
        // This very apply may be what mends the webhook, so one that is in the way must not stop it.
        Err(error) if error.status().is_some() => {
            let warning = format!(
                "{}: a late write of the previous run might still reach it: {error}",
                live.id().in_cluster(&context.cluster_handle.name)
            );
            context.emit(Event::Warning(&warning));
            Ok(Some(live.clone()))
        }
        Err(error) => Err(error),
    }
}
