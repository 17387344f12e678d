//! `rollback`, and the one that follows a failed apply.

use super::{
    run::{Run, Settings},
    sink::{Answer, Question, Sink},
};
use crate::{
    deploy::{
        engine::{Action, Activity, Event, Rejection, Report, WantedRevision, load},
        reconcile::{ApplyOptions, Consent, HistoryOptions, Mode},
    },
    inventory::{Revision, Stack},
    manifest::text::some_of,
    ownership::Manager,
    plan::HookEvent,
};
use anyhow::{Result, bail, ensure};
use std::time::Duration;

pub struct RollbackRequest {
    /// `[NAMESPACE/]NAME`
    pub stack: String,
    /// `None` is the last that succeeded before the present one, or where the last run went if that was a rollback.
    pub revision: Option<u32>,
    pub is_confirmed: bool,
    pub settings: Settings,
    pub options: ApplyOptions,
}

pub async fn rollback(request: &RollbackRequest, sink: &dyn Sink) -> Result<Report> {
    let connection = &request.settings.connection;
    let (home, stack) = connection.find_stack(&request.stack).await?;
    let remotes = connection.remotes(&home).await?;
    let wanted = request
        .revision
        .map_or(WantedRevision::Previous, WantedRevision::Number);
    let hook_selection = request.options.hook_selection(&[HookEvent::Rollback]);
    let (loaded, revision) = load::revision(home, remotes, stack, wanted, hook_selection).await?;
    let run = Run::announced(loaded, &request.settings, sink)?;
    run.emit(Event::Note(&format!(
        "going back to revision {}",
        revision.number
    )));
    let mut options = options_for(&revision, &request.options);
    let previewing = ApplyOptions {
        mode: Mode::Diff,
        consent: Consent::default(),
        ..options.clone()
    };
    let mut preview = run
        .reconcile(Activity::Comparing, &run.start_clock(), &previewing)
        .await?;
    let is_asking = !request.is_confirmed && !options.mode.is_preview();
    // What was agreed to is what is done.
    options.expected_plan = preview.plan_id.take().filter(|_| is_asking);
    run.emit(Event::Previewed(&preview));
    refuse_conflicts(&preview)?;
    let is_there = !preview.has_changes() && preview.count(Action::Kept) == 0;
    if request.revision.is_none() && preview.succeeded() && is_there {
        run.emit(Event::Note(
            "the stack is there already; --to N goes further back",
        ));
    }
    if is_asking {
        let question = Question::RollBack {
            stack: &request.stack,
            revision: revision.number,
            preview: &preview,
        };
        match run.ask(question).await {
            Answer::Yes => {}
            Answer::No => bail!("nothing was written"),
            Answer::NobodyToAsk => {
                bail!("nothing was written: without a terminal to ask on, --yes is required")
            }
        }
    }
    run.reconcile(Activity::RollingBack, &run.start_clock(), &options)
        .await
}

/// Other failures may be just what going back mends, as with a webhook that is down.
pub fn refuse_conflicts(preview: &Report) -> Result<()> {
    let conflicting: Vec<String> = preview
        .outcomes
        .iter()
        .filter(|outcome| outcome.preview.rejection == Some(Rejection::Conflict))
        .map(|outcome| outcome.id.short())
        .collect();
    ensure!(
        conflicting.is_empty(),
        "nothing was written: others have changed fields of {}; --force-conflicts overwrites them",
        some_of(conflicting, 5)
    );
    Ok(())
}

/// `asked` are the options of the apply that has failed.
pub(super) async fn after_failure(
    run: &Run<'_>,
    asked: &ApplyOptions,
    timeout: Duration,
    failed: &Report,
) -> Report {
    undo(run, asked, timeout, failed)
        .await
        .unwrap_or_else(|error| {
            let errors = Report::explain(&error);
            for why in &errors {
                run.emit(Event::Error(&format!("not rolled back: {why}")));
            }
            Report {
                errors,
                ..Report::default()
            }
        })
}

async fn undo(
    run: &Run<'_>,
    asked: &ApplyOptions,
    timeout: Duration,
    failed: &Report,
) -> Result<Report> {
    let stop = run.start_clock_for(timeout);
    let (Some(Stack::ApplySet(stack)), Some(fallback)) = (&run.loaded.stack, failed.fallback)
    else {
        bail!("there is no earlier revision that succeeded");
    };
    let loading = async {
        let home = run.loaded.home.clone();
        home.refresh().await?;
        let remotes = run.settings.connection.remotes(&home).await?;
        let hook_selection = asked.hook_selection(&[HookEvent::Rollback]);
        load::revision(
            home,
            remotes,
            stack.clone(),
            WantedRevision::Fallback(fallback),
            hook_selection,
        )
        .await
    };
    let (loaded, revision) = stop.or_fail(loading).await?;
    run.emit(Event::Note(&format!(
        "rolling back to revision {}",
        revision.number
    )));
    let created = failed
        .outcomes
        .iter()
        .filter(|outcome| outcome.action == Some(Action::Created));
    let options = ApplyOptions {
        consent: Consent::ToUndo(created.map(|outcome| outcome.id.clone()).collect()),
        // It was given for the apply, whose consequences the user could foresee.
        force: false,
        ..options_for(&revision, asked)
    };
    run.with(loaded)
        .reconcile(Activity::RollingBack, &stop, &options)
        .await
}

/// Nothing that was said of an input holds for a revision.
pub(super) fn options_for(revision: &Revision, asked: &ApplyOptions) -> ApplyOptions {
    let history_options = asked.history_options.as_ref().map(
        |HistoryOptions {
             message,
             limit,
             run,
         }| {
            let note = if message.is_empty() {
                String::new()
            } else {
                format!(" ({message})")
            };
            HistoryOptions {
                message: format!("rollback to {}{note}", revision.number),
                limit: *limit,
                run: run.clone(),
            }
        },
    );
    ApplyOptions {
        manager: Manager(revision.field_manager.clone()),
        prune: true,
        // A rollback always asks, or takes --yes.
        consent: Consent::Given,
        history_options,
        claim: Default::default(),
        expected_plan: None,
        expected_record: None,
        needs_fallback: false,
        prune_gate: None,
        ..asked.clone()
    }
}
