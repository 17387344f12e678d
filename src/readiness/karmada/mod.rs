//! Readiness on a Karmada API server, where an object is a template that takes effect in member clusters.

mod arrival;
mod binding;
pub mod departure;
mod edits;
mod effect;
mod federation;
mod overrides;
pub mod placement;
pub mod policy;
mod propagation;
mod trail;

pub use binding::Member;
pub use federation::{Federation, is_served};
pub use trail::Trail;
