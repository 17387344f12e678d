//! What an object would become if a manifest were deployed, by kstack or by the tool that deploys it now.

mod deployer;
mod dry_run;
mod own;
mod patch;

pub use dry_run::DeployerDryRun;
pub use own::{Own, of_outcome};
