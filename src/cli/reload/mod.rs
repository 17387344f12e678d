//! `kubectl kstack reload`

mod flags;
mod key_flags;
mod selection;
mod status;
mod trigger;
mod watch;
pub mod watch_flags;

use super::{Exit, Session};
use anyhow::Result;

/// Find and restart workloads that run on stale configuration
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack reload status -A
  kubectl kstack reload trigger --stale --wait
  kubectl kstack reload watch -A")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Status(status::Args),
    Trigger(trigger::Args),
    Watch(Box<watch::Args>),
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    match args.command {
        Command::Status(args) => status::run(args, session).await,
        Command::Trigger(args) => trigger::run(args, session).await,
        Command::Watch(args) => watch::run(*args, session).await,
    }
}
