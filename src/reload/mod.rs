//! Finding and restarting workloads that run on stale configuration, in the terms of Reloader's annotations.

mod applied;
mod apply_reloader;
mod assess;
mod baseline;
mod event;
mod index;
pub mod keeper;
pub mod keys;
mod lint;
mod marker;
mod mount;
mod pattern;
mod pause;
mod pod;
mod reader;
mod restart;
mod rules;
mod snapshot;
mod source;
mod staleness;
mod status;
mod target;
mod trigger;
mod usage;
mod usage_check;
mod watch;
pub mod workload;

pub use applied::{Applied, Fate};
pub use apply_reloader::{Affected, ApplyReloader, Search};
pub use assess::Assessor;
#[cfg(any(test, feature = "fuzz"))]
pub use assess::DEFAULT_TOLERANCE;
pub use baseline::FirstBaselines;
pub use event::{Event, Events};
pub use keeper::Update;
pub use keys::Keys;
pub use marker::whole_seconds;
#[cfg(any(test, feature = "fuzz"))]
pub use pod::Pod;
pub use reader::{ClusterSnapshot, SnapshotReader};
pub use restart::{Ending, Restart, Restarter, Strategy};
pub use rules::Rule;
#[cfg(any(test, feature = "fuzz"))]
pub use snapshot::{NamespaceSnapshot, PodCoverage, ReadCoverage, SourceCoverage};
#[cfg(any(test, feature = "fuzz"))]
pub use source::Source;
pub use source::SourceName;
pub use staleness::State;
pub use status::{Aim, RestartRequest, SourceStatus, WorkloadStatus};
pub use target::ReloadTarget;
pub use trigger::{DEFAULT_PARALLEL, Trigger};
pub use watch::{Alerts, CatchUp, Installation, Monitor, ReloadWatcher, WatchSettings};
pub use workload::{Workload, inertia, is_batch, is_workload, pending_restarts};
