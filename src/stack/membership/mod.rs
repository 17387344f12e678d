//! Which objects belong to a stack, in either of the two formats that can record it.

mod applyset;
mod hold;
mod inventory;
mod ledger;
pub mod listing;
pub mod marks;
pub mod members;
mod memo;
mod roster;
mod stack;
mod tenure;
mod unread;

pub use applyset::ApplySet;
pub use inventory::{InventoryPolicy, KptInventory};
pub use ledger::InventoryClient;
pub use memo::StackState;
pub use roster::MemberList;
pub use stack::{Objection, Record, Stack};
pub use tenure::under_lock;
pub use unread::{ReadError, Unread};
