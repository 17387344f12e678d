//! Applying, previewing, watching, testing and removing sets of manifests.
//!
//! `docs/architecture.md` explains the words: node, cluster handle, step, record and hold.

pub mod apply;
mod catalogs;
mod census;
mod compare;
pub mod connector;
pub mod context;
mod criteria;
pub mod delete;
mod desired;
pub mod directives;
pub mod drift;
pub mod event;
pub mod feed;
pub mod fields;
mod firing;
pub mod graph;
pub mod helm;
pub mod history;
pub mod hook;
mod ignore_list;
pub mod kind_rules;
pub mod load;
pub mod membership;
mod mutation;
pub mod node;
pub mod path;
pub mod plan;
mod planner;
pub mod proposal;
mod reading;
pub mod remote;
pub mod remove;
pub mod report;
mod schedule;
mod secrecy;
pub mod site;
mod stations;
pub mod status;
#[cfg(test)]
mod testing;
pub mod trial;
mod ttl;
