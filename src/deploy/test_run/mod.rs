//! What `kstack test` adds to an apply: a namespace of its own, a verdict on each object, and a clean-up.

mod results;
mod run;
mod stability;
mod verdict;

pub use results::TestResults;
pub use run::{Cleanup, TestName, TestRun, TestUpdate};
pub use verdict::{Case, TestVerdict};
