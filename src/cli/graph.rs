//! `kubectl kstack graph`

use super::{Exit, Session, input::InputFlags};
use crate::{
    output::graph::{self, GraphFormat},
    stack::{load, remote::Binding},
};
use anyhow::Result;

/// Show what depends on what, and why; needs no cluster
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack graph -f manifests/
  kubectl kstack graph -f manifests/ -o dot | dot -Tsvg > graph.svg")]
pub struct Args {
    #[command(flatten)]
    input: InputFlags,
    /// Accepted so that one set of flags serves every command; no other cluster is asked
    #[arg(long, hide = true)]
    bind: Vec<Binding>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: GraphFormat,
}

pub fn run(args: Args, session: &Session) -> Result<Exit> {
    args.input.require()?;
    let endpoint = session.connection.resolve().ok();
    let default = endpoint
        .as_ref()
        .map_or("default", |endpoint| endpoint.namespace());
    let plan = load::without_cluster(args.input.read(), session.namespace_or(default))?;
    graph::print(&plan, args.output);
    Ok(Exit::Success)
}
