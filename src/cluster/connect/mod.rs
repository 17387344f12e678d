//! Reaching the same server, by the same route and as the same user, as kubectl would.
//!
//! `kubeconfig` reads the files, `selection` lays the flags over them, and `endpoint` decides what that means. The
//! other files carry its decisions out.

mod address;
mod credentials;
mod endpoint;
mod exec;
mod flags;
mod grant;
mod home;
mod insecure;
mod kubeconfig;
mod kuberc;
mod oidc;
mod oidc_store;
mod pem;
mod proxy;
mod route;
mod selection;
mod surroundings;
pub mod tls;
mod verifier;
pub mod web;

pub use endpoint::Endpoint;
pub use flags::{ConnectionOptions, Overrides};
pub use grant::Grant;
pub use kubeconfig::Kubeconfig;
pub use route::{Body, Protocol, Route, Service, USER_AGENT};
pub use selection::Selection;
pub use surroundings::Surroundings;
pub use tls::Trust;
