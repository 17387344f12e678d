//! `kubectl kstack apply`

use super::{
    Exit, Session,
    change_flags::{ChangeFlags, HistoryFlags},
    stack_flags::DryRunFlag,
    terminal::Terminal,
};
use crate::{
    deploy::{self, ApplyRequest, ChangeRequest, Consent},
    manifest::duration,
    output::{
        self, console,
        json::ApplyJson,
        run::{self, RunFormat},
    },
    project,
};
use anyhow::Result;
use std::time::Duration;

/// Apply manifests in dependency order, and wait until they are ready
#[derive(clap::Args)]
#[command(mut_arg("message", |message| message.requires("recorded")))]
#[command(after_help = "Examples:
  kubectl kstack apply -f manifests/
  kubectl kstack apply -k overlays/prod --stack shop --prune
  kubectl kstack apply --chart ./chart --values prod.yaml --stack shop --prune
  kubectl kstack apply -e staging,prod --prune")]
pub struct Args {
    #[command(flatten)]
    change: ChangeFlags,
    /// Write nothing unless the plan still has the ID that `diff` printed; with -e, one for each environment
    #[arg(long, value_name = "ID")]
    expect_plan: Option<String>,
    /// If it fails, go back to the last revision that succeeded; the exit code is still 1
    #[arg(long, alias = "atomic", requires = "recorded")]
    rollback_on_failure: bool,
    /// How long that rollback may take; by default as long as --timeout
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_flag, requires = "rollback_on_failure")]
    rollback_timeout: Option<Duration>,
    #[command(flatten)]
    history: HistoryFlags,
    #[command(flatten)]
    dry_run: DryRunFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: RunFormat,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let mut change = args.change.request(session, args.dry_run.dry_run.into());
    change.options.history_options = Some(args.history.options());
    if args.change.project.is_given() {
        return apply_project(&args, change, session).await;
    }
    change.options.expected_plan = args.expect_plan.as_ref().map(|id| id.trim().into());
    // A plan that was reviewed has said what it needs consent for.
    if args.change.yes || args.expect_plan.is_some() {
        change.options.consent = Consent::Given;
    }
    let rollback_timeout = args.rollback_timeout.unwrap_or(change.settings.timeout);
    let request = ApplyRequest {
        change,
        rollback_timeout: args.rollback_on_failure.then_some(rollback_timeout),
    };
    let terminal =
        Terminal::new(session, args.output).with_input_on_stdin(args.change.input.reads_stdin());
    let report = deploy::apply(&request, &terminal).await?;
    if args.output == RunFormat::Json {
        console::json(
            &ApplyJson::new(&report.apply, report.rollback.as_ref())
                .with_notes(report.notes.as_deref()),
        );
    } else if let Some(notes) = &report.notes {
        run::print_notes("NOTES", notes);
    }
    Ok(Exit::from_success(report.apply.succeeded()))
}

async fn apply_project(args: &Args, mut change: ChangeRequest, session: &Session) -> Result<Exit> {
    if args.change.yes {
        change.options.consent = Consent::Given;
    }
    let ids = args.expect_plan.iter().flat_map(|text| text.split(','));
    let request = project::ApplyRequest {
        request: args.change.for_project(change),
        expected_plans: ids.map(|id| id.trim().into()).collect(),
        undoing: args.rollback_on_failure.then_some(args.rollback_timeout),
    };
    let reports = project::apply(&request, &Terminal::for_project(session, args.output)).await?;
    output::project::print_reports(&reports, args.output, args.dry_run.dry_run);
    Ok(Exit::from_success(
        reports.iter().all(|report| report.succeeded()),
    ))
}
