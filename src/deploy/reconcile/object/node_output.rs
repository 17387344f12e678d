//! What an object tells its dependents once it has had its turn.

use serde_json::Value;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct NodeOutput {
    pub impact: Impact,
    /// Whether it, or something before it, was not ready at once, so that the first read has aged.
    pub has_taken_time: bool,
    pub holds_secret: bool,
    /// Only for an object that mutations read, and only if something can be said of it.
    pub source: Option<SourceState>,
}

/// What the apply did to the object, or would do.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Impact {
    #[default]
    Unchanged,
    Changed,
    /// It was gone for a moment, and may have taken others with it.
    Replaced,
}

#[derive(Clone)]
pub enum SourceState {
    Ready(Arc<Value>),
    /// In a preview, a source that will change.
    Predicted {
        before: Arc<Value>,
        after: Arc<Value>,
    },
}
