//! What the clusters hold before the first write.

mod autoscalers;
mod former;
pub mod grants;
mod live;
pub mod past;

pub use grants::Grants;
pub use live::{Left, LiveState};
