//! `kubectl kstack rename`

use super::{
    Exit, Session, bind_flags::BindFlags, session::TimeoutFlag, stack_flags::DryRunFlag,
    terminal::Terminal,
};
use crate::{
    cluster::DryRun,
    deploy::{self, RenameRequest},
    output::{Format, record, run::RunFormat},
};
use anyhow::Result;

/// Rename a stack or move its record to another namespace, with its history
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack rename shop store
  kubectl kstack rename default/shop platform/shop")]
pub struct Args {
    /// The stack
    #[arg(value_name = "[NAMESPACE/]NAME")]
    from: String,
    /// Its new name; without a namespace, the record stays where it is
    #[arg(value_name = "[NAMESPACE/]NEW")]
    to: String,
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
    let request = RenameRequest {
        from: args.from,
        to: args.to,
        connection: args.binds.connection(session),
        timeout: args.timeout.duration(),
        is_preview: dry_run != DryRun::None,
    };
    let report = deploy::rename(&request, &Terminal::new(session, RunFormat::Text)).await?;
    record::print_rename(&report, dry_run, args.output);
    Ok(Exit::Success)
}
