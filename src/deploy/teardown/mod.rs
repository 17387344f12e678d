//! Deleting a whole stack, or the objects of some manifests, between their hooks.

mod hooked;
mod hooks;
mod run;

pub use hooks::DeleteHooks;
pub use run::Delete;
