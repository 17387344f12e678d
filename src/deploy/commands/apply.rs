//! `apply`

use super::{
    rollback,
    run::{Run, Settings},
    scope::{Intent, Scope},
    sink::{Answer, Question, Sink},
};
use crate::{
    deploy::{
        engine::{Activity, Event, Loaded, Purpose, Report},
        reconcile::{ApplyOptions, Claim, Consent, ConsentRequest},
    },
    inventory::{Release, Stack},
    manifest::ObjectId,
    ownership::Conflicts,
    plan::HookSelection,
};
use anyhow::{Result, bail, ensure};
use std::time::Duration;

/// What `apply` does, and so what `diff` previews.
#[derive(Clone)]
pub struct ChangeRequest {
    pub scope: Scope,
    pub settings: Settings,
    pub options: ApplyOptions,
    pub creates_namespace: bool,
    /// The `[NAMESPACE/]NAME` of a Helm release to take over.
    pub helm_release: Option<String>,
}

pub struct ApplyRequest {
    pub change: ChangeRequest,
    /// If set, a failure is rolled back, within this time.
    pub rollback_timeout: Option<Duration>,
}

pub struct ApplyReport {
    pub apply: Report,
    pub rollback: Option<Report>,
    /// The chart's, after a success.
    pub notes: Option<String>,
}

/// An error means that no object of the input was written.
pub async fn apply(request: &ApplyRequest, sink: &dyn Sink) -> Result<ApplyReport> {
    let change = &request.change;
    let run = &Run::announced(change.load(sink).await?, &change.settings, sink)?;
    let apply = apply_with_consent(run, change, request.rollback_timeout.is_some()).await?;
    let has_failed = !apply.succeeded() && !change.options.mode.is_preview();
    let mut rollback = None;
    if let Some(timeout) = request
        .rollback_timeout
        .filter(|_| has_failed && !run.is_interrupted())
    {
        rollback = Some(rollback::after_failure(run, &change.options, timeout, &apply).await);
    }
    let is_in_effect = apply.succeeded() && !change.options.mode.is_preview();
    let notes = run
        .loaded
        .plan
        .provenance
        .notes
        .clone()
        .filter(|_| is_in_effect);
    Ok(ApplyReport {
        apply,
        rollback,
        notes,
    })
}

/// After each question, the apply starts afresh.
async fn apply_with_consent(
    run: &Run<'_>,
    change: &ChangeRequest,
    needs_fallback: bool,
) -> Result<Report> {
    let mut consent = change.options.consent.clone();
    loop {
        let options = &ApplyOptions {
            consent,
            needs_fallback,
            ..change.options_in(run).await?
        };
        let request: ConsentRequest = match run
            .reconcile(Activity::Applying, &run.start_clock(), options)
            .await
        {
            Ok(report) => return Ok(report),
            Err(error) => error.downcast()?,
        };
        consent = match run.ask(Question::Apply(&request)).await {
            Answer::Yes => Consent::For(request.objects()),
            Answer::No => bail!("nothing was written"),
            Answer::NobodyToAsk => bail!(
                "nothing was written: {request}; if that is meant, pass --yes, or --expect-plan with the ID that `diff` prints"
            ),
        };
    }
}

impl ChangeRequest {
    pub(super) async fn load(&self, sink: &dyn Sink) -> Result<Loaded> {
        let prunes = self.options.prune;
        ensure!(
            self.scope.source.is_some(),
            "no input: pass -f FILE, -k DIR or --chart CHART"
        );
        ensure!(
            !prunes || self.scope.selector.is_none(),
            "-l cannot go with --prune, which would delete all that -l leaves out"
        );
        let intent = self.intent();
        let loaded = self.scope.load(&self.settings, intent, sink).await?;
        ensure!(
            !prunes || loaded.stack.is_some(),
            "--prune needs --stack NAME, or an inventory in the input"
        );
        Ok(loaded)
    }

    pub(super) fn intent(&self) -> Intent<'_> {
        let purpose = if self.creates_namespace || self.helm_release.is_some() {
            Purpose::Release
        } else {
            Purpose::Apply
        };
        Intent {
            helm_release: self.helm_release.as_deref(),
            is_for_writing: !self.options.mode.is_preview(),
            adopts: matches!(self.options.claim, Claim::Adopt),
            takes_from: &self.options.takes_from,
            ..Intent::new(
                purpose,
                self.options
                    .hook_selection(HookSelection::APPLY.hook_events),
            )
        }
    }

    /// Its options, with what only the input and the cluster can tell.
    pub(super) async fn options_in(&self, run: &Run<'_>) -> Result<ApplyOptions> {
        let Loaded {
            home, plan, stack, ..
        } = &run.loaded;
        let mut options = self.options.clone();
        if self.creates_namespace {
            options
                .namespaces
                .push(ObjectId::of_namespace(&plan.namespace));
            options
                .namespaces
                .extend(stack.as_ref().map(Stack::record_namespace));
        }
        if let Some((name, stack)) = self.helm_release.as_ref().zip(stack.as_ref()) {
            let namespace = stack.record_id().namespace;
            options.succeeds = Release::find(&home.cluster, name, &namespace, plan).await?;
            if options.succeeds.is_none() {
                run.emit(Event::Note(&format!(
                    "the Helm release {name} has been taken over already"
                )));
            } else if options.conflicts == Conflicts::Refuse {
                options.conflicts = Conflicts::SucceedHelm;
            }
        }
        Ok(options)
    }
}
