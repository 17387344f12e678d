//! What stops an apply before its first write.

pub mod consent;
pub mod crd_fields;
pub mod obstacles;
pub mod placement;
pub mod plan_id;
pub mod preflight;
pub mod provenance;
pub mod prune;
pub mod rollback;

pub use consent::ConsentRequest;
