//! A Karmada control plane as manifests, following karmada-operator v1.18.2. Nothing here talks to a cluster.

mod check;
mod command;
pub mod components;
mod crds;
mod embedded;
mod gates;
pub mod host;
pub mod inner;
mod load;
mod member;
mod pki;
mod plane;
mod references;
mod set;
mod spec;
#[cfg(test)]
mod tests;
pub mod whole;
mod workload;

pub use components::Component;
pub use crds::Bundle;
pub use load::{Overrides, load};
pub use member::Member;
#[cfg(any(test, feature = "fuzz"))]
pub use pki::Pair;
pub use pki::{Outside, Pki, Request};
pub use set::Assignment;
pub use whole::Reach;

pub const KARMADA_VERSION: &str = "v1.18.2";
