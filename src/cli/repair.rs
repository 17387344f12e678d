//! `kubectl kstack repair`

use super::{
    Exit, Session,
    bind_flags::BindFlags,
    session::TimeoutFlag,
    stack_flags::{DryRunFlag, StackName},
    terminal::Terminal,
};
use crate::{
    cluster::DryRun,
    deploy::{self, RepairRequest},
    output::{Format, record, run::RunFormat},
};
use anyhow::Result;

/// Rebuild a stack's damaged or deleted record from its revisions and labels
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack repair shop --dry-run
  kubectl kstack repair shop --bind edge=context:edge")]
pub struct Args {
    #[command(flatten)]
    stack: StackName,
    #[command(flatten)]
    dry_run: DryRunFlag,
    #[command(flatten)]
    binds: BindFlags,
    #[command(flatten)]
    timeout: TimeoutFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let dry_run = args.dry_run.dry_run;
    let request = RepairRequest {
        stack: args.stack.text(),
        connection: args.binds.connection(session),
        timeout: args.timeout.duration(),
        is_preview: dry_run != DryRun::None,
    };
    let report = deploy::repair(&request, &Terminal::new(session, RunFormat::Text)).await?;
    record::print_repair(&report, dry_run, args.output);
    Ok(Exit::Success)
}
