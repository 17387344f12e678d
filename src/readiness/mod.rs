//! Whether an object has taken effect, waiting until it has, and finding out why it has not.

mod builtin;
mod commentary;
mod conditions;
mod connector;
mod conventions;
mod diagnosis;
mod doubts;
mod events;
mod freshness;
mod inspector;
mod judge;
pub mod karmada;
mod known;
mod kstatus;
mod logs;
mod phases;
mod pod_diagnosis;
mod pod_watches;
pub mod pods;
mod settling;
mod table;
mod verdict;
mod waiter;

pub use commentary::Remark;
pub use connector::is_managed;
pub use freshness::{Freshness, Writing, after_image_edit};
pub use inspector::Inspector;
pub use judge::judge;
pub use karmada::policy;
pub use settling::Suspects;
pub use verdict::{Cause, Logs, Readiness, ReadyLevel, Settle, WaitOptions, describe};
pub use waiter::{Goal, Unready, Waiter};
