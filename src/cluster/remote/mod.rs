//! The clusters besides home that a run may work in.

mod binding;
mod link;
mod remotes;

pub use binding::Binding;
pub use link::Obstacle;
pub use remotes::{Identities, Remotes};
