//! The project file, read and checked. Nothing here asks a cluster.

mod document;
mod entries;
mod model;
mod read;
mod stack;
#[cfg(test)]
mod tests;
mod variables;

pub use document::{Document, unknown};
pub use model::{Environment, Project};
pub use read::describe_cycle;
pub use stack::{Output, Stack};
pub use variables::OutputValues;
