//! What a stack keeps in the cluster: its record with the member list and the lock, and its history.

mod applyset;
mod client;
mod facts;
pub mod helm;
mod history;
mod kpt;
mod lease;
pub mod listing;
mod member_list;
pub mod members;
pub mod rebuild;
mod stack;
mod stack_state;
mod unread;

pub use applyset::ApplySet;
pub use client::{InventoryClient, Notes};
pub use facts::{Copies, Facts, JobRun, MemberFacts};
pub use helm::Release;
pub use history::{
    Contents, History, NewValues, Packed, Revision, RevisionResult, SecretValues, is_history_of,
    is_of_values, is_withheld, last_good, quota, retained, rollback_target,
};
pub use kpt::{InventoryPolicy, KptInventory};
pub use listing::Summary;
pub use member_list::MemberList;
pub use members::Members;
pub use stack::{Objection, Record, Stack, user_labels};
pub use stack_state::{Renaming, StackState};
pub use unread::{ReadError, Unread};
