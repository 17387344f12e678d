//! Removing objects in reverse dependency order. Prune, delete and a test's clean-up all come through here.

mod copies;
mod deletion_set;
mod execute;
mod guard;
mod options;
mod retention;
mod step;
mod users;
mod walk;

pub use copies::await_earlier_copies;
pub use deletion_set::DeletionSet;
pub use options::{Containers, DeleteReason, RemoveOptions};
pub use retention::protection;
pub use step::{RemoveRules, RemoveStep};
pub use users::Users;
pub use walk::{Removal, has_left};
