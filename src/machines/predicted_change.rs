//! What an object would become if a manifest were deployed.

use serde_json::Value;
use std::sync::Arc;

/// Its values are real, and only those that say so may be shown.
pub struct PredictedChange {
    /// For a new object, as it would be made.
    pub live: Arc<Value>,
    /// Without bookkeeping, as each version is. A new object has no spec here.
    pub before: Value,
    /// One for each way in which it may be deployed.
    pub versions: Vec<PredictedVersion>,
    pub is_new: bool,
}

#[derive(Default, Clone)]
pub struct PredictedVersion {
    /// Null if the object is deleted.
    pub after: Value,
    /// The object on both sides, with secret values masked.
    pub shown_before: Value,
    pub shown_after: Value,
    pub deployer: String,
    /// Whether the object is deleted first.
    pub is_made_anew: bool,
}
