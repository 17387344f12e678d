//! `kubectl kstack diff`

use super::{Exit, Session, change_flags::ChangeFlags, machines, terminal::Terminal};
use crate::{
    deploy::{self, DiffReport, Mode},
    output::{
        self, console,
        diff::{self, Detail, DiffFormat},
        json::DiffJson,
        markdown, project_diff,
        run::{RunFormat, print_need_for_consent, print_problems},
    },
    project,
};
use anyhow::Result;

/// Show what an apply would change; exit 0 if nothing, 1 if something may, 2 on an error
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack diff -f manifests/
  kubectl kstack diff -f manifests/ --stack shop --prune
  kubectl kstack diff --chart ./chart --stack shop -o markdown
  kubectl kstack diff -e prod --prune
  kubectl kstack diff --stack shop    # drift from the last revision")]
#[command(disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    change: ChangeFlags,
    /// Print a line for each object that would change, and not the changes
    #[arg(long)]
    summary: bool,
    /// The output format; markdown fits a pull request's comment
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: DiffFormat,
}

#[derive(clap::Subcommand)]
enum Command {
    Machines(machines::Args),
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    if let Some(Command::Machines(own)) = args.command {
        anyhow::ensure!(
            !args.change.input.is_given()
                && !args.change.project.is_given()
                && args.output == DiffFormat::Text
                && !args.summary,
            "put its flags after `machines`"
        );
        return machines::run(own, session).await;
    }
    let request = args.change.request(session, Mode::Diff);
    let detail = if args.summary {
        Detail::Summary
    } else {
        Detail::Changes
    };
    if args.change.project.is_given() {
        let terminal = Terminal::for_project(session, RunFormat::Text);
        let diffs = project::diff(&args.change.for_project(request), &terminal).await?;
        project_diff::print(&diffs, args.output, detail);
        if !diffs.iter().all(project_diff::is_complete) {
            return Ok(Exit::Error);
        }
        return Ok(Exit::from_success(
            !diffs.iter().any(project_diff::may_differ),
        ));
    }
    let DiffReport {
        report,
        is_complete,
        place,
        machine_changes,
    } = deploy::diff(&request, &Terminal::new(session, RunFormat::Text)).await?;
    let mut consequences = diff::consequences(&report);
    let machine_changes = machine_changes.unwrap_or_else(|error| {
        let doubt = format!("cannot tell whether Machines would be replaced: {error:#}");
        console::warn(&doubt);
        consequences.push(doubt);
        Vec::new()
    });
    match args.output {
        DiffFormat::Json => console::json(&DiffJson::new(&report, &machine_changes)),
        DiffFormat::Markdown => {
            consequences.splice(..0, output::machines::rollouts(&machine_changes));
            console::raw(&markdown::comment(&report, &place, &consequences, detail));
            output::machines::warn_of_rollouts(&machine_changes);
            print_problems(&report);
        }
        DiffFormat::Text => {
            diff::print_changes(&report, detail);
            output::machines::warn_of_rollouts(&machine_changes);
            print_need_for_consent(&report);
            diff::print_plan(&report);
        }
    }
    Ok(if is_complete {
        Exit::from_success(report.succeeded() && !diff::Tally::of(&report).may_differ())
    } else {
        Exit::Error
    })
}
