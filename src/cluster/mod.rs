//! The one client layer. Nothing outside this module knows about HTTP.

mod catalog;
mod catalogs;
mod client;
mod conditional;
mod config;
mod connect;
mod discovery;
pub mod download;
mod error;
#[cfg(test)]
pub mod fake;
mod feed;
pub mod follow;
mod front;
mod handle;
mod log;
mod lookup;
mod mirror;
mod operations;
mod remote;
mod resource;
mod retry;
mod sender;
pub mod serve;
mod stop;
mod throttle;
mod transport;
mod versions;
mod watch_pools;
mod watches;
mod webhook;

pub use catalog::Catalog;
pub use catalogs::{Catalogs, unbound};
pub use client::Cluster;
pub use conditional::Attempt;
pub use connect::{ConnectionOptions, Endpoint, Overrides};
pub use error::{Cause, Details, Error, Status};
#[cfg(test)]
pub use fake::{Reply, Store};
pub use feed::{Feeds, Filing, Group};
pub use follow::{LONG_RUNNING, WHILE_WAITING, WatchChange};
pub use front::{Front, Lookups};
pub use handle::ClusterHandle;
pub use lookup::{FEW_NAMESPACES, FEW_OBJECTS, Found, Wanted};
pub use mirror::Mirror;
pub use operations::{DryRun, Patch, Propagation, WriteOptions};
pub use remote::{Binding, Identities, Obstacle, Remotes};
pub use resource::{Query, Resource};
pub use retry::{backoff, pauses};
pub use sender::{Notice, Notify, Permit};
pub use serve::Page;
pub use stop::{Stop, Stopped};
pub use watches::{Observation, Watches, watch_query};
pub use webhook::Webhook;
