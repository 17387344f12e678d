//! Whoever sees to the pods that run on the configuration which an apply changes.

use crate::stack::{context::Context, node::InputObject, report::Report};

/// An object of the input that is in the cluster already.
pub struct Existing<'a> {
    pub object: &'a InputObject,
    /// Whether it is known to need no write.
    pub is_current: bool,
}

/// Both are called while the stack is held.
pub trait Companion {
    async fn before_writes(&self, context: Context<'_>, existing: &[Existing<'_>]);

    /// Any error that it returns stops the prune.
    async fn after_writes(&self, context: Context<'_>, report: &Report) -> Vec<String>;
}

pub struct Alone;

impl Companion for Alone {
    async fn before_writes(&self, _: Context<'_>, _: &[Existing<'_>]) {}

    async fn after_writes(&self, _: Context<'_>, _: &Report) -> Vec<String> {
        Vec::new()
    }
}
