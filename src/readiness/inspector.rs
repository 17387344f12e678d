//! Evidence that only a higher layer can gather.

use super::{freshness::Writing, verdict::Readiness};
use crate::manifest::ObjectId;
use futures::future::LocalBoxFuture;
use serde_json::Value;

/// Knows the Machines of the objects that it covers. It is asked again every second while one is waited for.
pub trait Inspector {
    fn covers(&self, id: &ObjectId) -> bool;

    /// `own` is what the object's status says.
    fn verdict<'a>(
        &'a self,
        object: &'a Value,
        own: Readiness,
        writing: Writing,
    ) -> LocalBoxFuture<'a, Readiness>;
}
