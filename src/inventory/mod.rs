//! What a stack keeps in the cluster: its record with the member list and the lock, and its history.

mod applyset;
mod client;
pub mod helm;
mod history;
mod kpt;
mod lease;
pub mod listing;
mod member_list;
pub mod members;
mod stack;
mod stack_state;
mod unread;

pub use applyset::ApplySet;
pub use client::InventoryClient;
pub use helm::Release;
pub use history::{
    Contents, History, Packed, Revision, RevisionResult, is_history_of, rollback_target,
};
pub use kpt::{InventoryPolicy, KptInventory};
pub use listing::Summary;
pub use member_list::MemberList;
pub use members::Members;
pub use stack::{Objection, Record, Stack};
pub use stack_state::StackState;
pub use unread::{ReadError, Unread};
