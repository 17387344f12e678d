//! Keeping the values of a revision's Secrets in their own namespaces, while the apply goes on.

use super::recorder::Intent;
use crate::{
    deploy::engine::{Context, Event, Report},
    inventory::{NewValues, SecretValues},
    manifest::ObjectId,
};
use futures::future::join_all;
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashSet},
};
use tokio_util::sync::CancellationToken;

/// A namespace's turn comes once it exists. Where its quota may be short, the input's Secrets go first.
pub async fn keep_beside(
    context: Context<'_>,
    intent: &Intent<'_>,
    values: NewValues<'_>,
    work: impl AsyncFnOnce(Context<'_>) -> Report,
) -> Report {
    let mut turns: BTreeMap<&ObjectId, (RefCell<HashSet<&ObjectId>>, CancellationToken)> = values
        .keys()
        .map(|namespace| (namespace, Default::default()))
        .collect();
    for object in intent.plan.objects() {
        let (id, namespace) = (object.id(), namespace_of(object.id()));
        let is_awaited = if intent.new_secrets.is_fresh(&namespace) {
            id.is_namespace()
        } else {
            id.is_secret() && !intent.roomy_namespaces.contains(&namespace)
        };
        if is_awaited && let Some((awaited, _)) = turns.get_mut(&namespace) {
            awaited.get_mut().insert(id);
        }
    }
    for namespace in &intent.roomy_namespaces {
        turns.get(namespace).inspect(|(_, turn)| turn.cancel());
    }
    let events = |event: Event| {
        if let Event::Acted(outcome) = event
            && let Some((awaited, turn)) = turns.get(&namespace_of(&outcome.id))
            && awaited.borrow_mut().remove(&outcome.id)
            && awaited.borrow().is_empty()
        {
            turn.cancel();
        }
        context.emit(event);
    };
    let working = async {
        let report = work(Context {
            events: &events,
            ..context
        })
        .await;
        turns.values().for_each(|(_, turn)| turn.cancel());
        report
    };
    let keeping = values.iter().map(async |(namespace, manifests)| {
        turns[namespace].1.cancelled().await;
        let adding = async {
            let handle = context.cluster_handle_of(&namespace.cluster)?;
            anyhow::Ok(
                SecretValues::add(&handle, intent.set, namespace, manifests, &intent.labels)
                    .await?,
            )
        };
        let added = context
            .stop
            .finishing(adding)
            .await
            .unwrap_or_else(|stopped| Err(stopped.into()));
        Some((namespace, added.err()?))
    });
    let (report, failures) = tokio::join!(working, join_all(keeping));
    // Nobody goes back to a run that has failed.
    for (namespace, error) in failures
        .into_iter()
        .flatten()
        .filter(|_| report.succeeded())
    {
        context.warn(&format!("the values of the Secrets in {namespace} were not kept, so no rollback can bring them back: {error:#}"));
    }
    report
}

fn namespace_of(id: &ObjectId) -> ObjectId {
    if id.is_namespace() {
        id.clone()
    } else {
        id.namespace_id()
    }
}
