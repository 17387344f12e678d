//! `kubectl kstack history`

use super::stack_flags::StackName;
use super::{Exit, Session};
use crate::{
    cluster::Binding,
    deploy,
    output::{Format, history},
};
use anyhow::Result;

/// List a stack's revisions, or print the manifests of one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack history shop
  kubectl kstack history --stack shop --revision 3")]
pub struct Args {
    #[command(flatten)]
    stack: StackName,
    /// Print this revision's manifests, with Secrets masked
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// Accepted so that one set of flags serves every command; no other cluster is asked
    #[arg(long, hide = true)]
    bind: Vec<Binding>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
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
