//! Applying, previewing, watching, testing and removing sets of manifests.

pub mod apply;
mod compare;
mod connector;
mod desired;
pub mod directives;
mod fields;
pub mod graph;
pub mod membership;
mod mutation;
mod path;
pub mod plan;
pub mod remove;
pub mod report;
mod schedule;
mod secrecy;
pub mod status;
mod takeover;
pub mod trial;

use crate::cluster::{Catalog, Cluster, DryRun, Stop};
use std::time::Duration;

/// What every engine works with.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub cluster: &'a Cluster,
    pub catalog: &'a Catalog,
    pub stop: &'a Stop,
    pub events: report::Events<'a>,
    /// How many writes may be in flight.
    pub concurrency: usize,
    /// How long a failure that its controller retries may last.
    pub grace: Duration,
}
