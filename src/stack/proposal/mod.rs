//! What an object would become if a manifest were deployed, by kstack or by the tool that deploys it now.

mod deployer;
mod own;
mod patch;
mod rehearsal;

pub use own::{Own, of_outcome};
pub use rehearsal::DeployerDryRun;
