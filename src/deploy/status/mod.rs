//! How ready the objects of a stack or of some manifests are.

pub mod rows;
mod targets;

pub use rows::{Health, MemberRow, StatusReport, StatusRow};
