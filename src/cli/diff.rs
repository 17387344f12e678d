//! `kubectl kstack diff`

use super::{Exit, Session, change_flags::ChangeFlags, machines, machines_preview, stack_flags};
use crate::{
    output::{
        self, console,
        diff::{self, Detail, DiffFormat},
        json::DiffJson,
        markdown, reload,
        run::{Reporter, print_need_for_consent, print_problems},
    },
    stack::{
        apply::{Apply, Consent, Mode, Rights},
        drift,
        fields::managers::{Conflicts, Manager},
        load::{self, Programme, Wanted},
        report::{Action, Event, Report},
    },
};
use anyhow::Result;

/// Show what an apply would change; exit 0 if nothing, 1 if something may, 2 on an error
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack diff -f manifests/
  kubectl kstack diff -f manifests/ --stack shop --prune
  kubectl kstack diff -f manifests/ -o markdown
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
            !args.change.input.is_given() && args.output == DiffFormat::Text && !args.summary,
            "put its flags after `machines`"
        );
        return machines::run(own, session).await;
    }
    let (loaded, revision) = match args
        .change
        .stack
        .as_ref()
        .filter(|_| !args.change.input.is_given())
    {
        Some(name) => {
            anyhow::ensure!(
                args.change.selector.is_none(),
                "-l chooses among manifests, so it needs -f FILE or -k DIR"
            );
            let (site, stack) = stack_flags::open(session, name).await?;
            let remotes = args.change.write.binds.open(&site.cluster, session).await?;
            let (loaded, revision) =
                load::revision(site, remotes, stack, Wanted::Last, Programme::NO_HOOKS).await?;
            let scope = if revision.is_partial {
                ", which was made with -l and has only part of the stack"
            } else {
                ""
            };
            console::note(&format!(
                "comparing with revision {}{scope}",
                revision.number
            ));
            (loaded, Some(revision))
        }
        None => (args.change.load(session).await?, None),
    };
    console::name_place(&loaded.place());
    let mut options = args
        .change
        .options(&loaded, Mode::Diff, Consent::default())
        .await?;
    options.rights = Rights::MayLack;
    if let Some(revision) = &revision {
        options.manager = Manager(revision.field_manager.clone());
        options.conflicts = Conflicts::Override;
    }
    let judging = args.change.write.readiness.read(&loaded)?;
    let stop = args.change.write.pace.timeout.start();
    let reporter = Reporter::progress_only("Comparing");
    let events = |event: Event| reporter.on(event);
    let apply = Apply {
        context: args
            .change
            .write
            .pace
            .context(&loaded, &stop, &events, &judging),
        plan: &loaded.plan,
        stack: loaded.stack.as_ref(),
        options: &options,
    };
    let mut withheld = Report::default();
    if let Some(revision) = &revision {
        withheld = stop
            .unless(drift::of_withheld(apply.context, &loaded.plan, revision))
            .await?;
    }
    let mut report = apply.run().await?;
    report.outcomes.append(&mut withheld.outcomes);
    report.uncompared.append(&mut withheld.uncompared);
    if revision
        .as_ref()
        .is_some_and(|revision| revision.is_partial)
    {
        report
            .uncompared
            .push("the members that -l left out of the revision".into());
    }
    // An object that a guard keeps is a difference that remains, not a failure to compare.
    let is_complete = report.errors.is_empty()
        && report
            .outcomes
            .iter()
            .all(|outcome| outcome.state.is_success() || outcome.action == Some(Action::Kept));
    // No apply takes a revision for its input.
    report
        .plan_id
        .take_if(|_| revision.is_some() || !is_complete);
    drop(reporter);
    let machine_changes = stop
        .or_fail(machines_preview::field_changes(&loaded, &report))
        .await;
    let mut consequences = reload::affected(&report);
    let machine_changes = machine_changes.unwrap_or_else(|error| {
        let doubt = format!("cannot tell whether Machines would be replaced: {error:#}");
        console::warn(&doubt);
        consequences.push(doubt);
        Vec::new()
    });
    let detail = if args.summary {
        Detail::Summary
    } else {
        Detail::Changes
    };
    match args.output {
        DiffFormat::Json => console::json(&DiffJson::new(&report, &machine_changes)),
        DiffFormat::Markdown => {
            consequences.splice(..0, output::machines::rollouts(&machine_changes));
            console::raw(&markdown::comment(
                &report,
                &loaded.place(),
                &consequences,
                detail,
            ));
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
