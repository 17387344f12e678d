//! The one client layer. Nothing outside this module knows about HTTP.

mod catalog;
mod client;
mod conditional;
pub mod config;
mod connect;
mod discovery;
pub mod download;
mod error;
#[cfg(test)]
pub mod fake;
pub mod follow;
mod log;
mod lookup;
mod operations;
mod resource;
mod retry;
mod sender;
pub mod serve;
mod stop;
mod throttle;
mod transport;
mod watches;
pub mod webhook;

pub use catalog::Catalog;
pub use client::Cluster;
pub use conditional::Attempt;
pub use error::{Cause, Details, Error, Status};
pub use lookup::{Found, Wanted};
pub use operations::{DryRun, Patch, Propagation, WriteOptions};
pub use resource::{Query, Resource};
pub use retry::{backoff, pauses};
pub use sender::{Notice, Notify, Permit};
pub use stop::{Stop, Stopped};
pub use watches::{Observation, Watches, watch_query};
