//! `kubectl kstack`: gets a change into a cluster and shows that it took effect.
//!
//! The library is for the program and its tests, and promises no Rust API.

#![forbid(unsafe_code)]
#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::print_stdout,
        clippy::print_stderr
    )
)]

mod cli;
mod cluster;
mod controlplane;
mod deploy;
#[cfg(any(test, feature = "fuzz"))]
mod fuzz;
mod inventory;
mod jsonpath;
mod machines;
mod manifest;
mod output;
mod ownership;
mod plan;
mod project;
mod readiness;
mod reload;
mod source;
#[cfg(test)]
mod testing;

pub use cli::{STACK_BYTES, main};
pub use deploy::{
    Answer, ApplyRequest, ChangeRequest, Connection, Event, Question, Scope, Settings, Sink, apply,
};
pub use source::Source;
