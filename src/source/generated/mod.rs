//! Keeping the values that a chart makes up anew in each render, such as passwords and certificates.
//!
//! What differs between two renders is generated. The text around it shows where the former value stands in the object as it
//! was, so the rest of a field can still change. All of this is pure.

mod certificates;
mod fields;
mod keep;
mod pattern;
mod resolve;
#[cfg(test)]
mod tests;
mod times;

pub use fields::{Rendered, could_be_named, take_from, with_both_spellings};
pub use keep::{Kept, keep};
pub use resolve::Inputs;
pub use times::shift_current_times;
