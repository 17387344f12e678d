//! Who owns which field of an object, and what a write does to them. Nothing here asks the server.

pub mod foreign;
pub mod ignored;
pub mod intact;
mod managers;
pub mod marks;
pub mod merge;
mod migration;
mod one_of;
pub mod repeats;
pub mod set;
mod shared;
mod tool;

pub use foreign::Addition;
pub use managers::{ApplyIdentity, Conflicts, Manager, ManagerKind};
#[cfg(test)]
pub use marks::owner;
pub use marks::{APPLIER, FENCE, OWNING_INVENTORY, Owner, PART_OF};
pub use merge::Extras;
pub use migration::{Conflict, OwnershipMigration};
pub use shared::{Scaling, Shared};
pub use tool::{CLIENT_SIDE, Command, Tool, UNTRACKED};
