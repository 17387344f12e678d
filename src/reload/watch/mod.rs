//! Reloader's job: restart the workloads that opted in whenever one of their sources changes.
//!
//! Reflectors keep a store of the cluster. The controller turns what changes there into jobs, through one queue, and the
//! worker carries them out.

mod alert;
mod cache;
mod controller;
mod dossier;
mod feed;
pub mod install;
mod mirror;
mod monitor;
mod outlook;
mod pacer;
mod queue;
mod record;
mod run;
mod settings;
mod worker;

pub use alert::Alerts;
pub use monitor::Monitor;
pub use run::ReloadWatcher;
pub use settings::{CatchUp, WatchSettings};
