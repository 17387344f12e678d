//! A stack's revisions: what each apply was given, and how it ended.

mod contents;
pub mod quota;
mod revision;
mod secret;
mod store;
mod values;

pub use contents::{Contents, NewValues, is_withheld};
pub use revision::{Revision, RevisionResult, last_good, retained, rollback_target};
pub use store::{HISTORY_OF, History, Packed, is_history_of};
pub use values::{SecretValues, is_of_values};
