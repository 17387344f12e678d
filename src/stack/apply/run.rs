//! One apply from start to end: survey, hold the stack, walk the graph, prune, and update the record.

use super::{
    chronicle::{self, Background},
    fence, late,
    options::{Mode, Options, Rights, Wait},
    restarts::Restarts,
    start::{Begun, Held, Start},
    step::Rules,
    survey::Survey,
    walk::Walk,
};
use crate::{
    cluster::{DryRun, Stopped},
    stack::{
        context::Context,
        helm,
        hook::Occasion,
        membership::{ApplySet, Ledger, ReadError, Stack, under_hold},
        plan::Plan,
        remove::{self, Containers, Doomed, Removal, Users},
        ttl,
        {
            event::Event,
            report::{Action, Outcome, Report},
        },
    },
};
use anyhow::{Context as _, Result};
use std::{
    collections::{BTreeSet, HashSet},
    time::Duration,
};

const FAILURE_HOOK_TIME: Duration = Duration::from_secs(120);

pub struct Apply<'a> {
    pub context: Context<'a>,
    pub plan: &'a Plan,
    pub stack: Option<&'a Stack>,
    pub options: &'a Options,
}

impl Apply<'_> {
    /// An error means that no object of the input was written.
    pub async fn run(&self) -> Result<Report> {
        let start = Start {
            context: self.context,
            plan: self.plan,
            rules: self.rules(),
        };
        let begun = self.context.stop.unless(start.begin()).await;
        let Begun {
            foreseen,
            survey,
            doomed,
            held,
            on_failure,
            plan_id,
            needs_consent,
        } = begun.context("stopped before the first write")??;
        let Some(Held {
            ledger,
            mut roster,
            mut memo,
        }) = held
        else {
            let mut report = self.act(survey, foreseen, doomed, None).await;
            self.after_failure(on_failure.as_ref(), &mut report).await;
            return Ok(Report {
                plan_id,
                needs_consent,
                ..report
            });
        };
        let work = async |context: Context<'_>| {
            let apply = Apply { context, ..*self };
            let mut adopted = BTreeSet::from_iter(survey.joining(self.plan, &ledger.stack));
            let acting = apply.act(survey, foreseen, doomed, Some(&ledger));
            let (mut report, background) = tokio::join!(acting, apply.read_background(&ledger));
            apply.after_failure(on_failure.as_ref(), &mut report).await;
            // The survey has not seen those in a cluster that answered late.
            adopted.extend(
                report
                    .outcomes
                    .iter()
                    .filter_map(|outcome| outcome.write.adopted.clone()),
            );
            apply
                .conclude(&ledger, Vec::from_iter(adopted), background, &mut report)
                .await;
            report
        };
        let mut report = under_hold(&ledger, self.context, work).await;
        if report.succeeded() {
            memo.unfinished = None;
            memo.has_stale_consumers = report.has_stale_consumers;
            if report.revision.is_some() || report.has_changes() {
                memo.lacks_revision = report.revision.is_none() && self.options.chronicle.is_some();
            }
        }
        for outcome in report
            .outcomes
            .iter()
            .filter(|outcome| remove::has_left(outcome))
        {
            roster.former.remove(&outcome.id);
        }
        ttl::note_finished(&mut memo, self.plan, &report.outcomes);
        ledger.remember(Some(memo));
        // Also of a cluster that answered late and needed no write.
        roster.identities.extend(self.context.remotes.identities());
        late::correct(&mut roster, self.plan, &report.outcomes);
        report
            .close(self.context.stop, ledger.release(&roster))
            .await;
        Ok(report)
    }

    /// A run whose hold has lapsed may still have a revision on its way.
    async fn read_background<'s>(&'s self, ledger: &'s Ledger) -> Option<Background<'s>> {
        let Stack::ApplySet(stack) = &ledger.stack else {
            return None;
        };
        if !ledger.is_held() || ledger.is_inherited() || self.options.chronicle.is_none() {
            return None;
        }
        let reading = Background::read(&self.context.home.cluster, stack);
        self.context.stop.unless(reading).await.ok()?.ok()
    }

    /// What is left to do under the hold once the outcome is known.
    async fn conclude(
        &self,
        ledger: &Ledger,
        adopted: Vec<String>,
        background: Option<Background<'_>>,
        report: &mut Report,
    ) {
        let context = self.context;
        if !report.succeeded() {
            // So that the record tells of the failure, even if nothing was written.
            let _ = context.stop.finishing(ledger.ensure_held()).await;
        }
        let Stack::ApplySet(stack) = &ledger.stack else {
            return;
        };
        if let Some(release) = &self.options.succeeds {
            self.retire(release, stack, report).await;
        }
        if ledger.is_held() {
            chronicle::record(
                context,
                self.plan,
                stack,
                self.options,
                adopted,
                background,
                report,
            )
            .await;
        }
    }

    async fn retire(&self, release: &helm::Release, stack: &ApplySet, report: &mut Report) {
        let context = self.context;
        if !report.succeeded() {
            let note =
                format!("{release} is not retired yet, so give the next try --from-helm too");
            return context.emit(Event::Note(&note));
        }
        let retiring = release.retire(&context.home.cluster, stack);
        let why = match context.stop.finishing(retiring).await {
            Ok(Ok(())) => {
                let note = format!(
                    "{release} is retired; its objects are in stack {} now",
                    stack.name
                );
                return context.emit(Event::Note(&note));
            }
            Ok(Err(error)) => error.to_string(),
            Err(stopped) => stopped.to_string(),
        };
        let risk = "`helm uninstall` would still delete its objects";
        report
            .errors
            .push(format!("{release} is not retired, so {risk}: {why}"));
    }

    /// Runs Argo CD's SyncFail hooks, on a clock of their own.
    async fn after_failure(&self, hooks: Option<&Plan>, report: &mut Report) {
        let is_cut_short = matches!(
            self.context.stop.reason(),
            Some(Stopped::Interrupted | Stopped::HoldLost)
        );
        let Some(plan) = hooks.filter(|_| !report.succeeded() && !is_cut_short) else {
            return;
        };
        let context = Context {
            stop: &self.context.stop.renewed(FAILURE_HOOK_TIME),
            ..self.context
        };
        let surveyed = context
            .stop
            .or_fail(Survey::take(context, plan, self.rules(), None))
            .await;
        match surveyed {
            Ok(mut survey) => {
                survey.firing = Some(Occasion::Failure);
                report
                    .outcomes
                    .extend(Walk::new(context, plan, self.rules(), &survey).run().await);
            }
            Err(error) => report
                .errors
                .push(format!("the SyncFail hooks did not run: {error}")),
        }
    }

    fn rules(&self) -> Rules<'_> {
        Rules {
            stack: self.stack,
            options: self.options,
        }
    }

    async fn act(
        &self,
        mut survey: Survey,
        foreseen: Vec<Outcome>,
        doomed: Option<Doomed<'_>>,
        ledger: Option<&Ledger>,
    ) -> Report {
        if let Some(ledger) = ledger.filter(|ledger| ledger.is_inherited()) {
            let fenced = self
                .context
                .stop
                .or_fail(fence::raise(
                    self.context,
                    self.plan,
                    &ledger.stack,
                    &mut survey,
                ))
                .await;
            if let Err(error) = fenced {
                let error = format!("cannot take over from the run whose hold lapsed: {error}");
                return Report {
                    errors: vec![error],
                    ..Report::default()
                };
            }
            // The members that could not be reached are left to the next run.
            if !survey.past.has_hidden_members {
                ledger.mark_fenced();
            }
        }
        if ledger.is_some() && !survey.former.recruits.is_empty() {
            let enlisting = helm::enlist(
                &self.context.home.cluster,
                &survey.former.recruits,
                &self.options.manager.0,
            );
            let enlisted = self.context.stop.or_fail(enlisting).await;
            if let Err(error) = enlisted {
                return Report {
                    errors: vec![format!("{error:#}")],
                    ..Report::default()
                };
            }
        }
        let restarts = Restarts::new(self.plan, self.options);
        if matches!(self.options.mode, Mode::Apply)
            && let Err(error) = restarts.prepare(self.context, &foreseen).await
        {
            return Report {
                errors: vec![format!("{error:#}")],
                ..Report::default()
            };
        }
        drop(foreseen);
        let walk = Walk::new(self.context, self.plan, self.rules(), &survey);
        let mut report = Report {
            outcomes: walk.restarting(&restarts).run().await,
            ..Report::default()
        };
        for (position, object) in self.plan.nodes.inputs() {
            if survey.is_hidden(position, self.rules()) {
                report.uncompared.push(object.id().short());
            }
        }
        if !self.options.mode.is_test() {
            let search = survey.search_for_consumers();
            report.has_stale_consumers = restarts.finish(self.context, search, &mut report).await;
        }
        match doomed {
            // A diff shows the prune that a successful apply would do.
            Some(doomed) if report.succeeded() || self.options.mode.is_diff() => {
                self.prune(&doomed, &survey, ledger, &mut report).await;
                restarts
                    .after_prune(self.context, &doomed, &mut report)
                    .await;
            }
            Some(_) => self.list_leftovers(&survey, "because the apply failed", &mut report),
            None => self.list_leftovers(
                &survey,
                "no longer in the input; --prune removes it",
                &mut report,
            ),
        }
        report
    }

    async fn prune(
        &self,
        doomed: &Doomed<'_>,
        survey: &Survey,
        ledger: Option<&Ledger>,
        report: &mut Report,
    ) {
        let mode = &self.options.mode;
        if !mode.is_preview() {
            // The old pods may still be there, as without waiting or behind a partition.
            let users = Users {
                context: self.context,
                ignored: &HashSet::new(),
                force: self.options.force,
            };
            // The removal reports a stop.
            let sparing = users.spare_what_they_use(doomed);
            let _ = self.context.stop.unless(sparing).await;
        }
        let options = remove::Options {
            // A diff should not need the right to delete.
            dry_run: if mode.is_diff() {
                DryRun::Client
            } else {
                mode.dry_run()
            },
            wait: self.options.wait != Wait::Dependencies,
            containers: Containers::forced_if(self.options.force),
            ..remove::Options::default()
        };
        let removal = Removal {
            context: self.context,
            doomed,
            ledger,
            options: &options,
            unread: &survey.former.unread,
            also_going: &[],
        };
        report.outcomes.extend(removal.run().await);
        for error in &survey.former.unread.errors {
            let why = self.as_of_now(error);
            let text = format!("some former members may remain: {why}");
            if self.options.rights == Rights::MayLack && error.is_forbidden() {
                self.context.warn(&text);
                report.uncompared.push(why);
            } else {
                report.errors.push(text);
            }
        }
    }

    /// A cluster may have come within reach since the survey.
    fn as_of_now(&self, error: &ReadError) -> String {
        match error.cluster_out_of_reach() {
            Some(cluster) if self.context.site_in(cluster).is_ok() => {
                format!("cluster {cluster} answered only after the start; run this again")
            }
            _ => error.to_string(),
        }
    }

    fn list_leftovers(&self, survey: &Survey, why: &str, report: &mut Report) {
        for leftover in &survey.former.leftovers {
            let mut outcome = Outcome::new(&leftover.id());
            outcome.set(Action::Leftover, why);
            self.context.emit(Event::Acted(&outcome));
            report.outcomes.push(outcome);
        }
        if let Some(error) = survey.former.unread.errors.first() {
            let why = self.as_of_now(error);
            self.context.emit(Event::Warning(&format!(
                "cannot tell whether the stack has former members: {why}"
            )));
        }
    }
}
