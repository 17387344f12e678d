//! Charts: fetched once, and rendered by the user's Helm as `helm upgrade --install` would render them.

mod cache;
mod contents;
mod crds;
mod dependencies;
mod fetch;
mod formers;
mod helm;
mod past;
mod release;
mod request;
mod staged;

pub use crds::{is_from_crds, unserved};
pub use fetch::resolve;
pub use release::render;
pub use request::{Chart, ChartLocation};
pub use staged::Staged;
