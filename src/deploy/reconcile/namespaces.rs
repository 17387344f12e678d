//! The namespaces that must exist before the stack's record and its objects can.

use super::{state::LiveState, step::ApplyRules};
use crate::{
    cluster::{Resource, WriteOptions},
    deploy::engine::{Context, Event, desired},
    manifest::ObjectId,
    plan::Plan,
};
use anyhow::{Context as _, Result};
use serde_json::{Value, json};

/// As with Helm, these are no members, so no prune or delete ever takes them.
pub async fn create_missing(context: Context<'_>, live_state: &LiveState) -> Result<()> {
    for id in &live_state.new_namespaces {
        let resource = Resource::builtin("", "Namespace");
        let created = context
            .home
            .cluster
            .create_new(&resource, &bare(id), WriteOptions::REAL)
            .await;
        created.with_context(|| format!("cannot create {id}"))?;
        context.emit(Event::Note(&format!("{id} created")));
    }
    Ok(())
}

/// A stack may keep its record in a namespace of its own making.
pub async fn create_for_record(
    context: Context<'_>,
    plan: &Plan,
    rules: ApplyRules<'_>,
    live_state: &LiveState,
) -> Result<()> {
    let Some(id) = rules.stack.map(|stack| stack.record_namespace()) else {
        return Ok(());
    };
    let position = plan.nodes.position(&id);
    let is_missing = position.is_some_and(|position| matches!(live_state.live[position], Ok(None)));
    let Some(namespace) = plan.object(&id).filter(|_| is_missing) else {
        return Ok(());
    };
    let body = if namespace.directives.substitutions.is_empty() {
        namespace.body.clone()
    } else {
        bare(&id)
    };
    let resource = &namespace.handle.resource;
    let desired = desired::prepare(body, resource, rules.apply_identity(&id.cluster), None);
    // If someone has made it meanwhile, the walk finds that and decides again.
    let options = WriteOptions::by(&rules.options.manager.0);
    let attempt = context
        .home
        .cluster
        .apply_over(resource, desired, None, false, options)
        .await;
    attempt
        .map(drop)
        .with_context(|| format!("cannot create {id}"))
}

fn bare(id: &ObjectId) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": id.name}})
}
