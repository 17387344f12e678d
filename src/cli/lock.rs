//! `kubectl kstack lock`

use super::{Exit, Session, project_flags::ProjectFlags, session::TimeoutFlag, terminal::Terminal};
use crate::{
    output::{self, Format, run::RunFormat},
    project::{self, LockRequest},
};
use anyhow::Result;

/// Pin a project's clusters and charts in kstack.lock, or move the charts on
#[derive(clap::Args)]
#[command(mut_arg("env", |env| env.help("Only these environments; by default all")))]
#[command(mut_arg("project", |project| project.requires(clap::builder::Resettable::Reset)))]
#[command(after_help = "Examples:
  kubectl kstack lock -e staging              # the newest charts that the ranges allow
  kubectl kstack lock -e prod --from staging  # a promotion
  kubectl kstack lock -e staging --repin      # the cluster has been rebuilt")]
pub struct Args {
    #[command(flatten)]
    project: ProjectFlags,
    /// Only the charts of these stacks
    #[arg(long, value_name = "NAME")]
    stack: Option<String>,
    /// Copy the chart versions of this environment
    #[arg(long, value_name = "ENV", requires = "env", conflicts_with = "repin")]
    from: Option<String>,
    /// Pin the cluster that the context leads to now, in place of the pinned one
    #[arg(long, requires = "env")]
    repin: bool,
    #[command(flatten)]
    timeout: TimeoutFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let request = LockRequest {
        request: args.project.request(
            args.stack.as_deref(),
            session.settings(&args.timeout),
            Default::default(),
        ),
        from: args.from,
        repins: args.repin,
    };
    let changes = project::lock(&request, &Terminal::for_project(session, RunFormat::Text)).await?;
    output::project::print_lock_changes(&changes, args.output);
    Ok(Exit::Success)
}
