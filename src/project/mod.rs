//! Many stacks in many environments, from one `kstack.yaml`. This decides which stack is worked on when, and with which
//! values; the work itself is `deploy`'s.

mod commands;
mod file;
mod inputs;
mod lock;
mod order;
mod outputs;
mod pins;
mod planning;
mod previews;
mod setup;
mod sink;
mod site;

pub use commands::{
    ApplyRequest, EnvironmentDiff, EnvironmentReport, LockChange, LockRequest, StackDiff,
    StackGraph, StackHistory, StackReport, StackStatus, apply, delete, diff, graph, history, lock,
    revision, rollback, status,
};
pub use setup::{Request, Selection};
