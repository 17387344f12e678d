//! Finding and restarting workloads that run on stale configuration, in the terms of Reloader's annotations.

pub mod applied;
pub mod apply_reloader;
pub mod assess;
mod baseline;
pub mod event;
pub mod finding;
mod index;
pub mod keeper;
pub mod keys;
mod lint;
pub mod marker;
mod mount;
mod pattern;
mod pause;
pub mod pod;
mod question;
pub mod restart;
pub mod rules;
pub mod scene;
pub mod snapshot;
pub mod source;
pub mod status;
pub mod target;
pub mod trigger;
mod usage;
pub mod watch;
pub mod workload;
