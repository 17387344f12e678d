//! A stack's revisions: what each apply was given, and how it ended.

mod contents;
mod revision;
mod store;

pub use contents::Contents;
pub use revision::{Revision, RevisionResult, rollback_target};
pub use store::{HISTORY_OF, History, Packed, is_history_of};
