//! Reloader's job: restart the workloads that opted in whenever one of their sources changes.
//!
//! Reflectors keep a store of the cluster. The controller turns what changes there into jobs, through one queue, and the
//! worker carries them out.

mod alert;
mod cache;
mod controller;
mod install;
mod monitor;
mod pacer;
mod queue;
mod record;
mod reflector;
mod run;
mod settings;
mod settling;
mod store;
mod sync_status;
mod worker;
mod workload_state;

pub use alert::Alerts;
pub use install::Installation;
pub use monitor::Monitor;
pub use run::ReloadWatcher;
pub use settings::{CatchUp, WatchSettings};
