//! `graph`

use super::{connection::Connection, sink::Sink};
use crate::{
    cluster::Stop,
    deploy::engine::{Event, load},
    inventory::ApplySet,
    plan::{Namespace, Plan},
    source::{Destination, Source},
};
use anyhow::Result;
use std::time::Duration;

/// Nobody should wait long for a cluster that is not needed.
pub const GRAPH_PATIENCE: Duration = Duration::from_secs(5);

/// Only a chart is rendered against the cluster, if that answers. `timeout` is for the renderers.
pub async fn graph(
    source: &Source,
    connection: &Connection,
    timeout: Duration,
    sink: &dyn Sink,
) -> Result<Plan> {
    let endpoint = connection.options.resolve().ok();
    let default = endpoint
        .as_ref()
        .map_or("default", |endpoint| endpoint.namespace());
    let mut namespace = connection.namespace_or(default);
    let note = |text: &str| sink.emit(None, Event::Note(text));
    let prepared = source.prepare(timeout).await?;
    let mut home = None;
    if source.chart.is_some() && prepared.input.errors.is_empty() {
        namespace = Namespace::Default(namespace.name());
        match Stop::new(GRAPH_PATIENCE, Default::default())
            .or_fail(connection.home())
            .await
        {
            Ok(handle) => home = Some((handle, Default::default())),
            Err(error) => note(&format!(
                "the chart is rendered without a cluster: {error:#}"
            )),
        }
    }
    let destination = Destination {
        clusters: home.as_ref().map(|(home, remotes)| (home, remotes)),
        adopts: true,
        ..Destination::without_cluster(namespace.name(), &note)
    };
    load::without_cluster(prepared.finish(destination).await?, namespace)
}

/// Good for its order alone.
pub async fn plan_without_cluster(
    source: &Source,
    stack: &ApplySet,
    timeout: Duration,
    sink: &dyn Sink,
) -> Result<Plan> {
    let note = |text: &str| sink.emit(None, Event::Note(text));
    let destination = Destination {
        stack: Some(stack),
        ..Destination::without_cluster(&stack.namespace, &note)
    };
    let input = source.prepare(timeout).await?.finish(destination).await?;
    load::without_cluster(input, Namespace::Default(&stack.namespace))
}
