//! `kubectl kstack graph`

use super::{Exit, Session, input::InputFlags, terminal::Terminal};
use crate::{
    cluster::Binding,
    deploy,
    output::{
        graph::{self, GraphFormat},
        run::RunFormat,
    },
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
    let terminal = Terminal::new(session, RunFormat::Text);
    let plan = deploy::graph(&args.input.require()?, &session.connection(), &terminal)?;
    graph::print(&plan, args.output);
    Ok(Exit::Success)
}
