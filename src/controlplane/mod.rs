//! A Karmada control plane as manifests, following karmada-operator v1.18.2. Nothing here talks to a cluster.

mod check;
mod command;
pub mod components;
pub mod crds;
mod embedded;
mod gates;
pub mod host;
pub mod inner;
pub mod load;
pub mod member;
pub mod pki;
mod plane;
mod references;
pub mod set;
mod spec;
pub mod whole;
mod workload;

pub const KARMADA_VERSION: &str = "v1.18.2";
