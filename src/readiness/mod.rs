//! Whether an object has taken effect, waiting until it has, and finding out why it has not.

mod builtin;
mod conditions;
mod connector;
mod conventions;
mod diagnosis;
mod doubts;
mod events;
mod freshness;
mod judge;
pub mod karmada;
mod known;
mod kstatus;
mod logs;
mod phases;
mod pod_diagnosis;
mod pods;
mod table;
mod verdict;
mod waiter;

pub use connector::is_managed;
pub use freshness::{Freshness, Writing};
pub use judge::judge;
pub use karmada::policy;
pub use verdict::{Cause, Readiness, ReadyLevel, WaitOptions};
pub use waiter::{Goal, Unready, Waiter};
