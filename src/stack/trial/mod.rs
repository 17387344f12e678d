//! What `kstack test` adds to an apply: a namespace of its own, a verdict on each object, and a clean-up.

pub mod namespace;
mod results;
mod run;
mod stability;
mod verdict;

pub use results::Results;
pub use run::{Cleanup, Trial, TrialName, Update};
pub use verdict::{Case, Verdict};
