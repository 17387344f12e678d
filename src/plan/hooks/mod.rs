//! Helm's and Argo CD's hooks: what they are, where they stand in the graph, and when they run.

pub mod hook;
mod selection;
pub mod stages;
pub mod trigger;

pub use hook::{DeletePolicy, Hook, HookEvent, Phase};
pub use selection::HookSelection;
pub use trigger::{HookSituation, Unfinished};
