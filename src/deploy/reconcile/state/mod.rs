//! What the clusters hold before the first write.

mod autoscalers;
mod former;
pub mod grants;
mod live;

pub use grants::Grants;
pub use live::LiveState;
