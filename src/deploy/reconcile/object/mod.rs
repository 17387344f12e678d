//! The work on one object in its turn: decide, write or predict, and wait.

pub mod baseline;
pub mod claims;
mod execute;
mod ignored;
pub mod late;
mod node_output;
pub mod perform;
pub mod predict;
mod preview;
pub mod refusal;
mod replace;
mod replacer;
mod revert;
pub mod run_hook;
mod send;
mod slots;
mod sources;
mod stuck_pods;
mod transition;
mod wait;
mod walk_state;
mod write;

pub use execute::Executor;
pub use node_output::{Impact, NodeOutput, SourceState};
pub use preview::preview;
pub use transition::Transition;
pub use wait::{ReadinessWait, says_something};
pub use walk_state::WalkState;
