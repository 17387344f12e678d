//! `graph`

use super::{connection::Connection, sink::Sink};
use crate::{
    deploy::engine::{Event, load},
    plan::Plan,
    source::Source,
};
use anyhow::Result;

/// Asks no cluster. The connection gives only the default namespace.
pub fn graph(source: &Source, connection: &Connection, sink: &dyn Sink) -> Result<Plan> {
    let endpoint = connection.options.resolve().ok();
    let default = endpoint
        .as_ref()
        .map_or("default", |endpoint| endpoint.namespace());
    let input = source.read();
    for remark in &input.remarks {
        sink.emit(None, Event::Note(remark));
    }
    load::without_cluster(input, connection.namespace_or(default))
}
