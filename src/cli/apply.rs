//! `kubectl kstack apply`

use super::{
    Exit, Session,
    stack_flags::{ChangeFlags, DryRunFlag},
};
use crate::{
    output::{
        console,
        run::{Reporter, RunFormat, report_json},
    },
    stack::apply::Apply,
};
use anyhow::Result;

/// Apply manifests in dependency order, and wait until they are ready
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack apply -f manifests/
  kubectl kstack apply -k overlays/prod --stack shop --prune
  helm template shop ./chart | kubectl kstack apply -f - --dry-run=server")]
pub struct Args {
    #[command(flatten)]
    change: ChangeFlags,
    #[command(flatten)]
    dry_run: DryRunFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: RunFormat,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let loaded = args.change.load(session).await?;
    let (stop, options) = (args.change.pace.timeout.start(), args.change.options(args.dry_run.dry_run));
    let reporter = Reporter::new("Applying", args.output, options.dry_run);
    let events = |event: crate::stack::report::Event| reporter.on(event);
    let context = loaded.context(&args.change.pace, &stop, &events);
    let report = Apply { context, plan: &loaded.plan, stack: loaded.stack.as_ref(), options: &options }.run().await?;
    reporter.finish(&report);
    if args.output == RunFormat::Json {
        console::json(&report_json(&report));
    }
    Ok(Exit::from_success(report.succeeded()))
}
