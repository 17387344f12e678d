//! Restarting one workload: a single patch, however many of its sources changed.

mod batch;
mod report;
mod restarter;

pub use report::{Ending, Restart};
pub use restarter::{Restarter, Strategy};
