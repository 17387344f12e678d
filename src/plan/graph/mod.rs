//! What must come before what, and why.

pub mod cluster_access;
pub mod connector_references;
pub mod infer;
pub mod operators;
mod order;
mod policies;
pub mod providers;
pub mod references;
pub mod usage;
pub mod webhooks;

pub use connector_references::Targets;
pub use order::{Edge, Graph, Need};
pub use providers::Provision;
pub use usage::defined_kind;
