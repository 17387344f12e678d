//! `kubectl kstack history`

use super::project_flags::ProjectFlags;
use super::stack_flags::StackName;
use super::{Exit, Session, session::TimeoutFlag, terminal::Terminal};
use crate::project;
use crate::{
    cluster::Binding,
    deploy,
    output::{Format, history, run::RunFormat},
};
use anyhow::Result;

/// List a stack's revisions, or print the manifests of one
#[derive(clap::Args)]
#[command(mut_arg("name", |name| name.required_unless_present("env")))]
#[command(after_help = "Examples:
  kubectl kstack history shop
  kubectl kstack history --stack shop --revision 3
  kubectl kstack history -e prod")]
pub struct Args {
    #[command(flatten)]
    stack: StackName,
    /// Print this revision's manifests, with Secrets masked
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// Accepted so that one set of flags serves every command; no other cluster is asked
    #[arg(long, hide = true)]
    bind: Vec<Binding>,
    #[command(flatten)]
    project: ProjectFlags,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    if args.project.is_given() {
        let (timeout, terminal) = (
            &TimeoutFlag::default(),
            &Terminal::for_project(session, RunFormat::Text),
        );
        let request = &args.project.request(
            args.stack.given(),
            session.settings(timeout),
            Default::default(),
        );
        match args.revision {
            None => {
                history::print_project(&project::history(request, terminal).await?, args.output)
            }
            Some(number) => {
                let (revision, manifests) = project::revision(request, number, terminal).await?;
                history::print_one(&revision, &manifests, args.output)?;
            }
        }
        return Ok(Exit::Success);
    }
    let (connection, stack) = (&session.connection(), &args.stack.text());
    match args.revision {
        None => history::print_list(&deploy::revisions(connection, stack).await?, args.output),
        Some(number) => {
            let (revision, manifests) = deploy::revision(connection, stack, number).await?;
            history::print_one(&revision, &manifests, args.output)?;
        }
    }
    Ok(Exit::Success)
}
