//! `kubectl kstack graph`

use super::{Exit, Session, input::InputFlags, terminal::Terminal};
use crate::{
    cluster::Binding,
    deploy,
    manifest::duration,
    output::{
        graph::{self, GraphFormat},
        run::RunFormat,
    },
};
use anyhow::Result;
use std::time::Duration;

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
    /// How long helm, sops and Kustomize may take; 0 waits for ever
    #[arg(long, default_value = "5m", value_name = "DURATION", value_parser = duration::parse_flag)]
    timeout: Duration,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: GraphFormat,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let terminal = Terminal::new(session, RunFormat::Text);
    let plan = deploy::graph(
        &args.input.require()?,
        &session.connection(),
        args.timeout,
        &terminal,
    )
    .await?;
    graph::print(&plan, args.output);
    Ok(Exit::Success)
}
