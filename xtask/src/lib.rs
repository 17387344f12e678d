//! The sandbox cluster and its stand-ins, shared by the tests, the demo and the benchmark. Never shipped.

pub mod conformance;
mod debian;
pub mod dist;
pub mod fleet;
pub mod generated;
pub mod karmada;
pub mod process;
pub mod programs;
pub mod relay;
pub mod replay;
pub mod sandbox;
pub mod server;
pub mod terminal;

use std::path::{Path, PathBuf};

/// The root of the checkout.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask lies inside the checkout")
        .into()
}

/// ureq leaves the choice of cryptography to the process.
pub fn install_crypto() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    #[allow(
        deprecated,
        reason = "ring is what kube uses, and rustls refuses to choose between two providers"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let _ = provider.clone().install_default();
    provider.into()
}

/// Where cargo builds.
pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}
