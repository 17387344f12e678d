//! Readiness on a Karmada API server, where an object is a template that takes effect in member clusters.

mod arrival;
mod binding;
mod federation;
pub mod policy;
mod trail;

pub use binding::Member;
pub use federation::{Federation, is_served};
pub use trail::Trail;
