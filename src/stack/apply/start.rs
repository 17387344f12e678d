//! The start of an apply: read the cluster, find all that is wrong, and take the stack's hold if anything needs writing.

use super::{
    consent::{self, ConsentRequest},
    crd_fields, enrolment, hooks, namespaces, obstacles,
    options::Mode,
    plan_id, preflight, prune, refusal,
    step::Rules,
    survey::Survey,
};
use crate::{
    manifest::{Fault, Faults, Object, text::some_of},
    stack::{
        context::Context,
        firing,
        hook::Occasion,
        membership::{Ledger, Memo, Record, Roster, Stack, members},
        plan::Plan,
        planner,
        remove::{self, Doomed},
        {event::Event, report::Outcome},
    },
};
use anyhow::Result;
use std::{collections::BTreeSet, sync::Arc};

pub struct Start<'a> {
    pub context: Context<'a>,
    pub plan: &'a Plan,
    pub rules: Rules<'a>,
}

pub struct Begun<'a> {
    pub survey: Survey,
    pub foreseen: Vec<Outcome>,
    /// What a prune works on; `None` if none was asked for.
    pub doomed: Option<Doomed<'a>>,
    /// `None` in a preview, and without a stack.
    pub held: Option<Held>,
    /// The hooks to run if the apply fails.
    pub on_failure: Option<Plan>,
    pub plan_id: Option<String>,
    /// In a preview, what the apply would need consent for.
    pub needs_consent: Option<String>,
}

/// A run with nothing to write has not taken the hold yet. Its first write would.
pub struct Held {
    pub ledger: Arc<Ledger>,
    pub roster: Roster,
    /// What the record is to say if the run fails.
    pub memo: Memo,
}

struct Forecast {
    /// Whether anything needs writing.
    has_work: bool,
    /// What the walk is expected to do, if any object that exists may be updated.
    foreseen: Vec<Outcome>,
}

impl<'a> Start<'a> {
    pub async fn begin(&self) -> Result<Begun<'a>> {
        let Some(stack) = self.rules.stack else {
            let mut survey = self.survey(None).await?;
            let Forecast { foreseen, .. } = self.look_ahead(&mut survey, None).await?;
            let plan_id = self.identify(&survey, None, None).await?;
            self.prepare(&survey).await?;
            return Ok(Begun {
                foreseen,
                plan_id,
                on_failure: self.plan_failure_hooks(&survey)?,
                survey,
                doomed: None,
                held: None,
                needs_consent: None,
            });
        };
        let ledger = Ledger::new(stack, &self.context.home.cluster);
        let is_preview = self.rules.options.mode.is_preview();
        loop {
            let mut record = if is_preview {
                ledger.read().await?
            } else {
                ledger
                    .read_when_free(&|text| self.context.note(text))
                    .await?
            };
            if let Some(record) = &mut record {
                record.agree_with(self.context.remotes, &|text| self.context.warn(text))?;
            }
            let record = record.as_ref();
            let mut survey = self.survey(record).await?;
            let doomed = prune::plan(self.context, self.plan, self.rules, &survey).await?;
            let Forecast { has_work, foreseen } =
                self.look_ahead(&mut survey, doomed.as_ref()).await?;
            let plan_id = self.identify(&survey, doomed.as_ref(), record).await?;
            let needs_consent = self.check_consent(&survey, doomed.as_ref())?;
            let mut roster =
                enrolment::roster(&survey, self.plan, stack, record, self.context.remotes);
            let on_failure = self.plan_failure_hooks(&survey)?;
            let failure_hooks = on_failure.iter().flat_map(|plan| plan.nodes.handles());
            roster
                .former
                .extend(failure_hooks.map(|handle| handle.id.clone()));
            ledger.remember(None);
            let mut memo = survey.past.memo.clone();
            memo.note_start(self.plan, survey.for_hooks(self.plan).occasion());
            let is_record_outdated = match record {
                Some(record) if record.is_abandoned() => true,
                Some(_)
                    if survey.past.memo.unfinished.is_some()
                        || survey.past.memo.hooks != memo.hooks =>
                {
                    true
                }
                Some(record) if record.roster.already_lists(&roster) => {
                    ledger.would_change(&record.roster).await?
                }
                _ => ledger.would_change(&roster).await?,
            };
            let mut warnings = Vec::from_iter(self.stray_warning(stack, record, &survey).await);
            self.prepare(&survey).await?;
            if !is_preview
                && (is_record_outdated || has_work || self.rules.options.succeeds.is_some())
            {
                if record.is_none() {
                    namespaces::create_for_record(self.context, self.plan, self.rules, &survey)
                        .await?;
                }
                ledger.remember(Some(memo.clone()));
                if !ledger
                    .take(&roster, &|text| self.context.note(text))
                    .await?
                {
                    continue;
                }
            }
            if self.rules.options.chronicle.is_some() {
                warnings.extend(self.withheld_warnings(&survey));
            }
            for warning in warnings {
                self.context.emit(Event::Warning(&warning));
            }
            let held = (!is_preview).then_some(Held {
                ledger,
                roster,
                memo,
            });
            return Ok(Begun {
                foreseen,
                survey,
                doomed,
                held,
                on_failure,
                plan_id,
                needs_consent,
            });
        }
    }

    async fn survey(&self, record: Option<&Record>) -> Result<Survey> {
        let site = self.context.home;
        let survey = Survey::take(self.context, self.plan, self.rules, record).await?;
        let mut faults = obstacles::in_survey(&survey, self.context, self.plan, self.rules).await;
        faults.extend(obstacles::missing_namespaces(site, self.plan, &survey, self.rules).await);
        faults.extend(obstacles::held_allocations(self.plan, &survey));
        faults.extend(obstacles::members_of_a_namesake(
            self.plan,
            &survey,
            self.rules,
            record,
            self.context.remotes.forgotten(),
        ));
        Faults::check(faults)?;
        Ok(survey)
    }

    /// The plan's ID, if anyone asks for it. It fails if that is not the expected one.
    async fn identify(
        &self,
        survey: &Survey,
        doomed: Option<&Doomed<'_>>,
        record: Option<&Record>,
    ) -> Result<Option<String>, Faults> {
        let options = self.rules.options;
        if !options.mode.is_diff() && options.expected_plan.is_none() {
            return Ok(None);
        }
        let (digest, identities) = tokio::join!(
            plan_id::digest(self.context, self.plan, self.rules, survey, doomed),
            plan_id::identities(self.context.home, self.plan, self.rules, record),
        );
        let mut ids = identities
            .iter()
            .filter_map(|identity| Some(digest.as_ref()?.id_in(identity)));
        let Some(expected) = &options.expected_plan else {
            return Ok(ids.next());
        };
        if ids.any(|id| id == *expected) {
            return Ok(Some(expected.clone()));
        }
        Err(Faults(vec![Fault::new(format!(
            "the plan is no longer {expected}: the input, the flags or the cluster have changed since it was reviewed; run `kubectl kstack diff` again"
        ))]))
    }

    async fn prepare(&self, survey: &Survey) -> Result<()> {
        if !self.rules.options.mode.is_preview() {
            return namespaces::create_missing(self.context, survey).await;
        }
        for id in &survey.new_namespaces {
            self.context
                .emit(Event::Note(&format!("{id} would be created")));
        }
        Ok(())
    }

    fn withheld_warnings(&self, survey: &Survey) -> Vec<String> {
        let withheld = self.plan.withheld.iter().map(Object::destined_id);
        let (there, gone): (Vec<_>, Vec<_>) =
            withheld.partition(|id| survey.former.spared.contains(id));
        let groups = [(there, "left as they are"), (gone, "not brought back")]
            .into_iter()
            .filter(|(ids, _)| !ids.is_empty());
        let cause = "a revision has no values for Secrets of other namespaces or clusters";
        groups
            .map(|(ids, fate)| format!("{cause}, so these are {fate}: {}", some_of(ids, 10)))
            .collect()
    }

    /// Refuses edits that cannot be made, and settles whether the hooks run.
    async fn look_ahead(
        &self,
        survey: &mut Survey,
        doomed: Option<&Doomed<'_>>,
    ) -> Result<Forecast, Faults> {
        let plan = self.plan;
        let mut removals = doomed.into_iter().flat_map(Doomed::forecast);
        let prunes = removals.any(|(_, step)| !matches!(step, remove::Step::Keep { .. }));
        // Without a stack there is no digest, and so nothing is known to be current.
        let has_writes = self.rules.stack.is_none() || !survey.find_current(plan, self.rules);
        let occasion = survey.for_hooks(plan).occasion();
        let has_hooks = plan.nodes.hooks().next().is_some() || planner::has_failure_hooks(plan);
        let mut fires = has_hooks && (prunes || survey.for_hooks(plan).is_due(occasion));
        let must_tell_changes = has_hooks && !fires && has_writes;
        let must_check_edits =
            matches!(self.rules.options.mode, Mode::Apply) && preflight::is_needed(plan, survey);
        if has_writes && !self.rules.options.force && !self.rules.options.mode.is_test() {
            Faults::check(crd_fields::losses(self.context, plan, survey, doomed).await)?;
        }
        let mut foreseen = Vec::new();
        if must_tell_changes || must_check_edits {
            let outcomes =
                preflight::rehearse(self.context, plan, self.rules, survey, Mode::Preflight).await;
            if must_check_edits {
                preflight::check(plan, &outcomes)?;
            }
            fires |= has_hooks
                && outcomes
                    .iter()
                    .any(|outcome| outcome.is_changed() || !outcome.state.is_success());
            foreseen = outcomes;
        }
        survey.firing = fires.then_some(occasion);
        if fires {
            if self.rules.options.mode.is_diff()
                && !survey.past.is_unrecorded
                && survey.for_hooks(plan).have_changed(occasion)
            {
                self.context.emit(Event::Note("the hooks are not those of the last apply; only the ones that run now are shown"));
            }
            self.check_hooks(survey, occasion).await?;
        }
        Ok(Forecast {
            has_work: has_writes || prunes || (fires && firing::has_hooks_for(plan, occasion)),
            foreseen,
        })
    }

    async fn check_hooks(&self, survey: &Survey, occasion: Occasion) -> Result<(), Faults> {
        let mut faults = Vec::new();
        for (position, turn) in self
            .plan
            .nodes
            .hooks()
            .filter(|(_, turn)| !turn.triggers(&[occasion]).is_empty())
        {
            if let Some(refused) =
                hooks::refusal(turn, survey.object(position).map(Arc::as_ref), self.rules)
            {
                let why =
                    refusal::explain_own(&refused, self.rules.stack, &self.context.home.cluster)
                        .await;
                faults.push(turn.object.handle.fault(why));
            }
        }
        Faults::check(faults)
    }

    fn plan_failure_hooks(&self, survey: &Survey) -> Result<Option<Plan>, Faults> {
        let applies = survey.firing.is_some()
            && matches!(self.rules.options.mode, Mode::Apply)
            && planner::has_failure_hooks(self.plan);
        applies
            .then(|| planner::hooks_alone(self.plan, &[Occasion::Failure]))
            .transpose()
    }

    /// An apply fails with the request, and a preview only reports it.
    fn check_consent(
        &self,
        survey: &Survey,
        doomed: Option<&Doomed>,
    ) -> Result<Option<String>, ConsentRequest> {
        let options = self.rules.options;
        let request = ConsentRequest::of(
            &prune::scope(doomed, self.plan, self.rules, survey),
            consent::secrets_overwritten_by_takeover(self.plan, survey, self.rules),
        );
        match request.filter(|request| !request.is_covered_by(&options.consent)) {
            Some(request) if options.mode.is_preview() => Ok(Some(request.to_string())),
            Some(request) => Err(request),
            None => Ok(None),
        }
    }

    /// About objects that look like members, and that a prune will not reach.
    async fn stray_warning(
        &self,
        stack: &Stack,
        record: Option<&Record>,
        survey: &Survey,
    ) -> Option<String> {
        let prunes = self.rules.options.prune;
        if record.is_some() {
            return members::stray_warning(stack, &survey.former.strays).filter(|_| prunes);
        }
        let mut labelled = BTreeSet::new();
        if prunes {
            labelled = members::find_unrecorded(stack, self.context.home, self.plan).await;
        }
        labelled.extend(
            survey
                .marked_inputs(self.plan, stack)
                .map(|(_, object, _)| object.id().clone()),
        );
        // A run that was killed early leaves just this, and it is found again without a record.
        labelled.remove(&stack.record_namespace());
        if labelled.is_empty() {
            return None;
        }
        labelled.retain(|id| self.plan.object(id).is_none());
        let examples = if labelled.is_empty() {
            String::new()
        } else {
            format!(": {}", some_of(&labelled, 5))
        };
        Some(format!(
            "{stack} has no record, but labelled objects exist; those that are not in the input will not be pruned{examples}"
        ))
    }
}
