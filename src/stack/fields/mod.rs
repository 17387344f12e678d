//! Who owns which field of an object, and what a write does to them. Nothing here asks the server.

pub mod foreign;
pub mod intact;
pub mod managers;
pub mod merge;
mod one_of;
pub mod repeats;
pub mod set;
pub mod shared;
pub mod takeover;
pub mod tool;
