//! `kubectl kstack render`

mod controlplane;
mod watcher;

use super::{Exit, Session};
use anyhow::Result;

/// Write manifests, without a cluster
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack render controlplane --pki-dir pki/
  kubectl kstack render watcher --image registry.example.com/kstack:v1 -n ops -A")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Controlplane(Box<controlplane::ControlPlane>),
    Watcher(Box<watcher::Args>),
}

pub fn run(args: Args, session: &Session) -> Result<Exit> {
    match args.command {
        Command::Controlplane(args) => controlplane::run(*args, session),
        Command::Watcher(args) => watcher::run(*args, session),
    }
}
