//! One function for each command of a project: a request and a sink for events go in, and a report comes out.

mod apply;
mod check;
mod delete;
mod diff;
mod graph;
mod last_run;
mod lock;
mod report;
mod rollback;
mod rollout;
mod status;

pub use apply::{ApplyRequest, apply};
pub use delete::delete;
pub use diff::{EnvironmentDiff, StackDiff, diff};
pub use graph::{StackGraph, graph};
pub use lock::{LockChange, LockRequest, lock};
pub use report::{EnvironmentReport, StackReport};
pub use rollback::rollback;
pub use status::{StackHistory, StackStatus, history, revision, status};
