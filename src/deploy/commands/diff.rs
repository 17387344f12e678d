//! `diff`

use super::{apply::ChangeRequest, diff_machines, run::Run, sink::Sink};
use crate::{
    cluster::DryRun,
    deploy::{
        drift,
        engine::{Action, Activity, Context, Event, Loaded, Report, WantedRevision, load},
        reconcile::{Apply, ApplyOptions, Consent, Mode, Rights},
    },
    inventory::Revision,
    machines::FieldChange,
    ownership::{Conflicts, Manager},
    plan::HookSelection,
};
use anyhow::{Result, ensure};

pub struct DiffReport {
    pub report: Report,
    /// Whether nothing has failed. An object that a guard keeps is a difference that remains, and no failure.
    pub is_complete: bool,
    /// As in [`Event::Connected`].
    pub place: String,
    /// What the changes would do to Cluster API's Machines, or why that is not known.
    pub machine_changes: Result<Vec<FieldChange>>,
}

impl DiffReport {
    pub fn of_dry_run(report: Report) -> Self {
        Self {
            is_complete: report.succeeded(),
            place: String::new(),
            machine_changes: Ok(Vec::new()),
            report,
        }
    }
}

/// Given only a stack, it compares the cluster with the last revision.
pub async fn diff(request: &ChangeRequest, sink: &dyn Sink) -> Result<DiffReport> {
    let (loaded, revision) = match (&request.scope.source, &request.scope.stack) {
        (None, Some(stack)) => {
            let (loaded, revision) = last_revision(request, stack, sink).await?;
            (loaded, Some(revision))
        }
        _ => (request.load(sink).await?, None),
    };
    compare_loaded(
        request,
        &Run::announced(loaded, &request.settings, sink)?,
        revision,
    )
    .await
}

pub(super) async fn compare_loaded(
    request: &ChangeRequest,
    run: &Run<'_>,
    revision: Option<Revision>,
) -> Result<DiffReport> {
    let mut options = ApplyOptions {
        mode: Mode::Diff,
        consent: Consent::default(),
        rights: Rights::MayLack,
        ..request.options_in(run).await?
    };
    if let Some(revision) = &revision {
        options.manager = Manager(revision.field_manager.clone());
        options.conflicts = Conflicts::Override;
    }
    let stop = &run.start_clock();
    let work = async |context: Context<'_>| {
        compare(context, &run.loaded, &options, revision.as_ref()).await
    };
    let mut report = run
        .during(Activity::Comparing, DryRun::Server, stop, work, |report| {
            Some(report)
        })
        .await?;
    let is_complete = report.errors.is_empty()
        && report
            .outcomes
            .iter()
            .all(|outcome| outcome.state.is_success() || outcome.action == Some(Action::Kept));
    // No apply takes a revision for its input.
    report
        .plan_id
        .take_if(|_| revision.is_some() || !is_complete);
    Ok(DiffReport {
        machine_changes: stop
            .or_fail(diff_machines::field_changes(run, &report))
            .await,
        place: run.loaded.place(),
        report,
        is_complete,
    })
}

async fn last_revision(
    request: &ChangeRequest,
    stack: &str,
    sink: &dyn Sink,
) -> Result<(Loaded, Revision)> {
    ensure!(
        request.scope.selector.is_none(),
        "-l chooses among manifests, so it needs -f FILE, -k DIR or --chart CHART"
    );
    let connection = &request.settings.connection;
    let (home, stack) = connection.find_stack(stack).await?;
    let remotes = connection.remotes(&home).await?;
    let (loaded, revision) = load::revision(
        home,
        remotes,
        stack,
        WantedRevision::Last,
        HookSelection::NO_HOOKS,
    )
    .await?;
    let scope = if revision.is_partial {
        ", which was made with -l and has only part of the stack"
    } else {
        ""
    };
    let note = format!("comparing with revision {}{scope}", revision.number);
    sink.emit(loaded.stack_name().as_deref(), Event::Note(&note));
    Ok((loaded, revision))
}

async fn compare(
    context: Context<'_>,
    loaded: &Loaded,
    options: &ApplyOptions,
    revision: Option<&Revision>,
) -> Result<Report> {
    let (plan, stack) = (&loaded.plan, loaded.stack.as_ref());
    let mut withheld = Report::default();
    if let Some(revision) = revision {
        withheld = context
            .stop
            .unless(drift::of_withheld(context, plan, revision))
            .await?;
    }
    let mut report = Apply {
        context,
        plan,
        stack,
        options,
    }
    .run()
    .await?;
    report.outcomes.append(&mut withheld.outcomes);
    report.uncompared.append(&mut withheld.uncompared);
    if revision.is_some_and(|revision| revision.is_partial) {
        report
            .uncompared
            .push("the members that -l left out of the revision".into());
    }
    Ok(report)
}
