//! `kubectl kstack delete`

use super::project_flags::ProjectFlags;
use super::readiness_flags::LogsFlag;
use super::{
    Exit, Session,
    bind_flags::BindFlags,
    input::FileFlags,
    readiness_flags::ReadinessFlags,
    stack_flags::{DryRunFlag, PaceFlags},
    terminal::Terminal,
};
use crate::project;
use crate::{
    deploy::{self, ApplyOptions, Containers, DeleteRequest, RemoveOptions, Scope, Wait},
    inventory::InventoryPolicy,
    output::{console, json::ReportJson, run::RunFormat},
};
use anyhow::Result;

/// Delete a stack, or the objects of some manifests, in reverse dependency order
#[derive(clap::Args)]
#[command(mut_arg("env", |env| env.conflicts_with_all(["filename", "recursive", "kustomize"])))]
#[command(after_help = "Examples:
  kubectl kstack delete --stack shop
  kubectl kstack delete -f manifests/ --dry-run
  kubectl kstack delete -f manifests/ --yes
  kubectl kstack delete -e staging")]
pub struct Args {
    #[command(flatten)]
    input: FileFlags,
    /// The stack to delete
    #[arg(long, value_name = "[NAMESPACE/]NAME", conflicts_with_all = ["filename", "kustomize"])]
    stack: Option<String>,
    /// Do not ask; required without a terminal
    #[arg(short, long)]
    yes: bool,
    /// Delete even what objects outside the stack use or live in
    #[arg(long)]
    force: bool,
    /// Which objects of a kpt or cli-utils inventory may be deleted
    #[arg(long, value_enum, default_value_t, value_name = "POLICY")]
    inventory_policy: InventoryPolicy,
    /// Wait until every object is gone, not just those that others wait for
    #[arg(long, default_value_t = true, value_name = "BOOL", action = clap::ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    wait: bool,
    /// Leave the delete hooks out
    #[arg(long)]
    no_hooks: bool,
    /// For what a test left: lift Config Connector's deletion-defender finalizer
    #[arg(long, requires = "stack")]
    remove_deletion_defender: bool,
    #[command(flatten)]
    dry_run: DryRunFlag,
    #[command(flatten)]
    binds: BindFlags,
    #[command(flatten)]
    pace: PaceFlags,
    #[command(flatten)]
    logs: LogsFlag,
    #[command(flatten)]
    project: ProjectFlags,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: RunFormat,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let request = DeleteRequest {
        scope: Scope {
            source: args.input.source(),
            stack: args.stack.clone(),
            selector: None,
        },
        settings: args
            .pace
            .settings(args.binds.connection(session), &ReadinessFlags::default())
            .showing(args.logs.logs),
        options: RemoveOptions {
            dry_run: args.dry_run.dry_run,
            wait: args.wait,
            containers: Containers::forced_if(args.force),
            remove_deletion_defender: args.remove_deletion_defender,
        },
        policy: args.inventory_policy,
        skips_hooks: args.no_hooks,
        is_confirmed: args.yes,
    };
    if args.project.is_given() {
        let options = ApplyOptions {
            mode: args.dry_run.dry_run.into(),
            wait: if args.wait {
                Wait::All
            } else {
                Wait::Dependencies
            },
            force: args.force,
            skips_hooks: args.no_hooks,
            ..ApplyOptions::default()
        };
        let request = args
            .project
            .request(args.stack.as_deref(), request.settings, options);
        let report = [project::delete(
            &request,
            args.yes,
            &Terminal::for_project(session, args.output),
        )
        .await?];
        crate::output::project::print_reports(&report, args.output, args.dry_run.dry_run);
        return Ok(Exit::from_success(report[0].succeeded()));
    }
    let terminal =
        Terminal::new(session, args.output).with_input_on_stdin(args.input.reads_stdin());
    let report = deploy::delete(&request, &terminal).await?;
    if args.output == RunFormat::Json {
        console::json(&ReportJson::new(&report));
    }
    Ok(Exit::from_success(report.succeeded()))
}
