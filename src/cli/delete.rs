//! `kubectl kstack delete`

use super::{
    Exit, Session,
    bind_flags::BindFlags,
    input::InputFlags,
    readiness_flags::Judging,
    session::confirm,
    stack_flags::{self, DryRunFlag, PaceFlags},
};
use crate::{
    cluster::DryRun,
    manifest::text::count,
    output::{
        console,
        json::ReportJson,
        run::{Reporter, RunFormat, print_intent},
    },
    stack::{
        load::{Loaded, Purpose},
        membership::Policy,
        remove::{Containers, Delete, Options},
        report::{Action, Event, Report},
        uninstall::DeleteHooks,
    },
};
use anyhow::{Result, ensure};

/// Delete a stack, or the objects of some manifests, in reverse dependency order
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack delete --stack shop
  kubectl kstack delete -f manifests/ --dry-run
  kubectl kstack delete -f manifests/ --yes")]
pub struct Args {
    #[command(flatten)]
    input: InputFlags,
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
    inventory_policy: Policy,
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
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: RunFormat,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    ensure!(
        args.stack.is_some() || args.input.is_given(),
        "nothing to delete: pass --stack NAME, -f FILE or -k DIR"
    );
    let loaded = stack_flags::load(
        session,
        &args.input,
        &args.binds,
        args.stack.as_deref(),
        Purpose::Inspect,
    )
    .await?;
    console::name_place(&loaded.place());
    let options = Options {
        dry_run: args.dry_run.dry_run,
        wait: args.wait,
        containers: Containers::forced_if(args.force),
        remove_deletion_defender: args.remove_deletion_defender,
    };
    let hooks = &if args.no_hooks {
        DeleteHooks::default()
    } else {
        DeleteHooks::load(&loaded).await?
    };
    let approved = if args.yes || options.dry_run != DryRun::None {
        None
    } else {
        Some(ask(&args, &loaded, &options, hooks).await?)
    };
    let stop = session.start_change(&args.pace.timeout, options.dry_run);
    let reporter = Reporter::new("Deleting", args.output, options.dry_run);
    let events = |event: Event| reporter.on(event);
    let judging = Judging::default();
    let context = args.pace.context(&loaded, &stop, &events, &judging);
    let report = Delete {
        hooks,
        context,
        target: loaded.target(),
        options: &options,
        policy: args.inventory_policy,
        approved: approved.as_ref(),
    }
    .run()
    .await?;
    reporter.finish(&report);
    if args.output == RunFormat::Json {
        console::json(&ReportJson::new(&report));
    }
    Ok(Exit::from_success(report.succeeded()))
}

/// Shows what would go, and returns that if the user agrees.
async fn ask(
    args: &Args,
    loaded: &Loaded,
    options: &Options,
    hooks: &DeleteHooks,
) -> Result<Report> {
    let stop = args.pace.timeout.start();
    let judging = Judging::default();
    let context = args.pace.context(loaded, &stop, &|_| {}, &judging);
    let delete = Delete {
        hooks,
        context,
        target: loaded.target(),
        options,
        policy: args.inventory_policy,
        approved: None,
    };
    let preview = delete.preview().await?;
    print_intent(&preview);
    ensure!(
        console::can_ask(args.input.reads_stdin()),
        "nothing was deleted: without a terminal to ask on, --yes is required"
    );
    let objects = count(preview.count(Action::Deleted), "object");
    let question = format!("Delete {objects} from {}?", console::plain(loaded.place()));
    ensure!(confirm(question).await, "nothing was deleted");
    Ok(preview)
}
