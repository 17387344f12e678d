//! `kubectl kstack history`

use super::{Exit, Session, stack_flags};
use crate::{
    manifest::sensitive::redact_distinctive,
    output::{Format, history},
    stack::{load, remote::Binding},
};
use anyhow::Result;

/// List a stack's revisions, or print the manifests of one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack history --stack shop
  kubectl kstack history --stack shop --revision 3")]
pub struct Args {
    /// The stack
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    stack: String,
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
    let (site, stack) = stack_flags::open(session, &args.stack).await?;
    let (stored, _) = load::history_of(&site, &stack).await?;
    match args.revision {
        None => history::print_list(&stored.revisions()?, args.output),
        Some(number) => {
            let (mut revision, contents) = stored.read(number).await?;
            contents.register_withheld(&site.cluster).await;
            let manifests = contents.masked();
            revision.message = redact_distinctive(&revision.message);
            history::print_one(&revision, &manifests, args.output)?;
        }
    }
    Ok(Exit::Success)
}
