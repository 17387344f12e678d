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
pub use inventory::{Inventory, Policy};
pub use ledger::Ledger;
pub use memo::Memo;
pub use roster::Roster;
pub use stack::{Objection, Record, Stack};
pub use tenure::under_hold;
pub use unread::{ReadError, Unread};
