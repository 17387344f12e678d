//! What must come before what, and why.

pub mod anchors;
pub mod connector;
pub mod infer;
pub mod operators;
mod order;
mod policies;
pub mod providers;
pub mod stages;
pub mod usage;
pub mod webhooks;

pub use order::{Edge, Graph, Need};
