//! What a run of restarts says as it works.

use super::restart::Restart;
use crate::manifest::ObjectId;

pub enum Event<'a> {
    /// This many workloads will be restarted.
    Planned(usize),
    Restarted(&'a Restart),
    Waiting {
        id: &'a ObjectId,
        reason: &'a str,
    },
    /// The workload needs no more attention.
    Finished(&'a Restart),
    Warning(&'a str),
}

pub type Events<'a> = &'a dyn Fn(Event);
