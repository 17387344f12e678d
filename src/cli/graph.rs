//! `kubectl kstack graph`

use super::project_flags::ProjectFlags;
use super::session::TimeoutFlag;
use super::{Exit, Session, input::InputFlags, terminal::Terminal};
use crate::project;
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
#[command(mut_arg("env", |env| env.conflicts_with_all(super::input::NOT_WITH_PROJECT)))]
#[command(after_help = "Examples:
  kubectl kstack graph -f manifests/
  kubectl kstack graph -f manifests/ -o dot | dot -Tsvg > graph.svg
  kubectl kstack graph -e prod")]
pub struct Args {
    #[command(flatten)]
    input: InputFlags,
    /// Accepted so that one set of flags serves every command; no other cluster is asked
    #[arg(long, hide = true)]
    bind: Vec<Binding>,
    /// With -e, only these stacks and what they need
    #[arg(long, value_name = "NAME", requires = "env")]
    stack: Option<String>,
    #[command(flatten)]
    timeout: TimeoutFlag,
    #[command(flatten)]
    project: ProjectFlags,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: GraphFormat,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    if args.project.is_given() {
        let request = args.project.request(
            args.stack.as_deref(),
            session.settings(&args.timeout),
            Default::default(),
        );
        let graph =
            project::graph(&request, &Terminal::for_project(session, RunFormat::Text)).await?;
        crate::output::project::print_graph(graph, args.output);
        return Ok(Exit::Success);
    }
    let terminal = Terminal::new(session, RunFormat::Text);
    let plan = deploy::graph(
        &args.input.require()?,
        &session.connection(),
        args.timeout.duration(),
        &terminal,
    )
    .await?;
    graph::print(&plan, args.output);
    Ok(Exit::Success)
}
