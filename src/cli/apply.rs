//! `kubectl kstack apply`

use super::{
    Exit, Session,
    reload::with_apply,
    stack_flags::{ChangeFlags, DryRunFlag, Loaded},
};
use crate::{
    cluster::{DryRun, Stop},
    output::{
        console,
        reload::restart_json,
        run::{Reporter, RunFormat, report_json},
    },
    reload::restart::Restart,
    stack::{
        apply::Apply,
        remove::Target,
        report::{Event, Report, State},
        status::{self, Health},
    },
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
    let events = |event: Event| reporter.on(event);
    let context = loaded.context(&args.change.pace, &stop, &events);
    let report = Apply { context, plan: &loaded.plan, stack: loaded.stack.as_ref(), options: &options }.run().await?;
    reporter.finish(&report);
    let mut document = (args.output == RunFormat::Json).then(|| report_json(&report));
    let mut succeeded = report.succeeded();
    if args.change.reload {
        let prints = args.output == RunFormat::Text;
        let restarts = with_apply::restart(&loaded, &report, &stop, options.dry_run, options.wait, prints).await?;
        succeeded &= restarts.iter().all(Restart::is_success);
        if succeeded && options.wait && options.dry_run == DryRun::None {
            succeeded = await_deferred(&loaded, &args, &stop, &report).await?;
        }
        if let Some(document) = &mut document {
            document["restarts"] = restarts.iter().map(restart_json).collect();
            document["success"] = succeeded.into();
        }
    }
    document.iter().for_each(console::json);
    Ok(Exit::from_success(succeeded))
}

/// The apply leaves the consumers of changed data to the restart, but one that opted out is not restarted.
async fn await_deferred(loaded: &Loaded, args: &Args, stop: &Stop, report: &Report) -> Result<bool> {
    if !report.outcomes.iter().any(|outcome| outcome.state == State::Done && outcome.id.group == "apps") {
        return Ok(true);
    }
    let reporter = Reporter::progress_only("Waiting");
    let events = |event: Event| reporter.on(event);
    let rows =
        status::run(loaded.context(&args.change.pace, stop, &events), Target::Input(&loaded.plan), true).await?.rows;
    let unready: Vec<_> = rows.iter().filter(|row| row.status != Health::Ready).collect();
    unready.iter().for_each(|row| console::problem("error", None, Some(&row.id), &row.message));
    Ok(unready.is_empty())
}
