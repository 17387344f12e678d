//! `kubectl kstack rollback`

use super::project_flags::ProjectFlags;
use super::stack_flags::StackName;
use super::{
    Exit, Session,
    change_flags::{HistoryFlags, WriteFlags},
    stack_flags::DryRunFlag,
    terminal::Terminal,
};
use crate::project;
use crate::{
    cluster::DryRun,
    deploy::{self, ApplyOptions, Event, RollbackRequest},
    output::{console, diff, json::ApplyJson, run::RunFormat},
};
use anyhow::Result;

/// Bring a stack back to an earlier revision: show the diff, ask, apply and prune
#[derive(clap::Args)]
#[command(mut_arg("name", |name| name.required_unless_present("env")))]
#[command(after_help = "Examples:
  kubectl kstack rollback --stack shop
  kubectl kstack rollback --stack shop --to 3 --yes
  kubectl kstack rollback -e prod    # all that its last run changed")]
pub struct Args {
    #[command(flatten)]
    stack: StackName,
    /// The revision; by default the last good one before the present, or where the last rollback went
    #[arg(long, value_name = "N")]
    to: Option<u32>,
    /// Do not ask; required without a terminal
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    history: HistoryFlags,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    dry_run: DryRunFlag,
    #[command(flatten)]
    project: ProjectFlags,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: RunFormat,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let dry_run = args.dry_run.dry_run;
    let request = RollbackRequest {
        stack: args.stack.text(),
        revision: args.to,
        is_confirmed: args.yes,
        settings: args.write.settings(session),
        options: ApplyOptions {
            history_options: Some(args.history.options()),
            ..args.write.options(dry_run.into())
        },
    };
    let is_asked = !args.yes && dry_run == DryRun::None;
    let show_preview = |event: &Event| {
        if let Event::Previewed(preview) = event
            && (is_asked || args.output == RunFormat::Text)
        {
            diff::print_changes(preview, diff::Detail::Changes);
            diff::print_plan(preview);
        }
    };
    if args.project.is_given() {
        let request = args
            .project
            .request(args.stack.given(), request.settings, request.options);
        let terminal = Terminal::for_project(session, args.output).observed_by(&show_preview);
        let report = [project::rollback(&request, args.to, args.yes, &terminal).await?];
        crate::output::project::print_reports(&report, args.output, dry_run);
        return Ok(Exit::from_success(report[0].succeeded()));
    }
    let terminal = Terminal::new(session, args.output).observed_by(&show_preview);
    let report = deploy::rollback(&request, &terminal).await?;
    if args.output == RunFormat::Json {
        console::json(&ApplyJson::new(&report, None));
    }
    Ok(Exit::from_success(report.succeeded()))
}
