//! The start of an apply: read the cluster, find all that is wrong, and take the stack's lock if anything needs writing.

use super::checks::placement;
use super::{
    checks::rollback,
    lock::{Locked, Locking},
    recorder::Surroundings,
};
use super::{
    checks::{
        ConsentRequest, consent, crd_fields, obstacles, plan_id, preflight, provenance, prune,
    },
    namespaces,
    object::{refusal, run_hook},
    options::Mode,
    restarts::Restarts,
    state::LiveState,
    step::ApplyRules,
};
use crate::deploy::engine::PlacementChange;
use crate::{
    deploy::{
        engine::{Context, Event, Outcome},
        remove::{self, DeletionSet},
    },
    inventory::{InventoryClient, Record, Stack, members},
    manifest::{Object, ValidationError, ValidationErrors, text::some_of},
    plan::{HookEvent, Plan, planner, trigger},
};
use anyhow::Result;
use std::{collections::BTreeSet, sync::Arc};

pub struct Start<'a> {
    pub context: Context<'a>,
    pub plan: &'a Plan,
    pub rules: ApplyRules<'a>,
}

pub struct Begun<'a> {
    pub live_state: LiveState,
    pub foreseen: Vec<Outcome>,
    pub restarts: Restarts<'a>,
    /// What a prune works on; `None` if none was asked for.
    pub deletion_set: Option<DeletionSet<'a>>,
    /// `None` in a preview, and without a stack.
    pub locked: Option<Locked<'a>>,
    /// The hooks to run if the apply fails.
    pub on_failure: Option<Plan>,
    pub plan_id: Option<String>,
    /// In a preview, what the apply would need consent for.
    pub needs_consent: Option<String>,
    pub placements: Vec<PlacementChange>,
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
            let mut live_state = self.live_state(None).await?;
            provenance::mask_former_values(self.context, self.plan, self.rules, None).await;
            // Without a stack there is no digest, and so nothing is known to be current.
            let Forecast { foreseen, .. } = self.look_ahead(&mut live_state, None, true).await?;
            let plan_id = self.identify(&live_state, None, None).await?;
            let placements = placement::changes(self.context, self.plan, &live_state).await;
            let needs_consent = self.check_consent(&live_state, None, &placements)?;
            self.prepare(&live_state).await?;
            return Ok(Begun {
                foreseen,
                restarts: Restarts::new(self.plan, self.rules.options),
                plan_id,
                on_failure: self.plan_failure_hooks(&live_state)?,
                live_state,
                deletion_set: None,
                locked: None,
                needs_consent,
                placements,
            });
        };
        let inventory_client = InventoryClient::new(stack, &self.context.home.cluster);
        let is_preview = self.rules.options.mode.is_preview();
        loop {
            let mut record = if is_preview {
                inventory_client.read().await?
            } else {
                inventory_client
                    .read_when_free(&|text| self.context.note(text))
                    .await?
            };
            if let Some(record) = &mut record {
                record.stack_state.ensure_not_renaming()?;
                record.agree_with(self.context.remotes, &|text| self.context.warn(text))?;
            }
            let record = record.as_ref();
            if !is_preview {
                provenance::check_is_current(self.plan, self.rules, record)?;
            }
            // Each in its own turn would be one more round trip in a row.
            let (live_state, early) = tokio::join!(
                self.live_state(record),
                self.surroundings_if(record.is_none())
            );
            let mut live_state = live_state?;
            let deletion_set =
                prune::plan(self.context, self.plan, self.rules, &live_state).await?;
            let has_writes = !live_state.find_current(self.plan, self.rules);
            if has_writes || !live_state.former.prune_candidates.is_empty() {
                provenance::mask_former_values(self.context, self.plan, self.rules, record).await;
            }
            let (forecast, late) = tokio::join!(
                self.look_ahead(&mut live_state, deletion_set.as_ref(), has_writes),
                self.surroundings_if(record.is_some() && has_writes)
            );
            let (Forecast { has_work, foreseen }, surroundings) = (forecast?, early.or(late));
            let plan_id = self
                .identify(&live_state, deletion_set.as_ref(), record)
                .await?;
            let placements = placement::changes(self.context, self.plan, &live_state).await;
            let needs_consent =
                self.check_consent(&live_state, deletion_set.as_ref(), &placements)?;
            let on_failure = self.plan_failure_hooks(&live_state)?;
            let locking = Locking {
                context: self.context,
                plan: self.plan,
                rules: self.rules,
                inventory_client: &inventory_client,
                record,
                live_state: &live_state,
                has_work,
            };
            let restarts = Restarts::new(self.plan, self.rules.options);
            let ((), locked) = tokio::join!(
                biased;
                self.look_for_consumers(&restarts, &foreseen, record),
                locking.prepare(on_failure.as_ref(), deletion_set.as_ref(), surroundings)
            );
            let mut locked = locked?;
            let mut warnings =
                Vec::from_iter(self.unlisted_warning(stack, record, &live_state).await);
            self.prepare(&live_state).await?;
            if !is_preview && !locking.take_if_needed(&mut locked).await? {
                continue;
            }
            if self.plan.rollback_to.is_some() {
                warnings.extend(self.withheld_warnings(&live_state));
            }
            for warning in warnings {
                self.context.warn(&warning);
            }
            return Ok(Begun {
                foreseen,
                restarts,
                live_state,
                deletion_set,
                locked: (!is_preview).then_some(locked),
                on_failure,
                plan_id,
                needs_consent,
                placements,
            });
        }
    }

    async fn look_for_consumers(
        &self,
        restarts: &Restarts<'_>,
        foreseen: &[Outcome],
        record: Option<&Record>,
    ) {
        // The writes of a run whose lock has lapsed may still be landing.
        let is_settled = record.is_none_or(|record| !record.is_abandoned());
        if is_settled && matches!(self.rules.options.mode, Mode::Apply) {
            restarts.look_ahead(self.context, foreseen).await;
        }
    }

    async fn surroundings_if(&self, is_due: bool) -> Option<Surroundings> {
        let options = self.rules.options;
        let is_wanted = is_due && !options.mode.is_preview() && options.history_options.is_some();
        match self.rules.stack? {
            Stack::ApplySet(set) if is_wanted => {
                Surroundings::read(self.context, self.plan, set).await.ok()
            }
            _ => None,
        }
    }

    async fn live_state(&self, record: Option<&Record>) -> Result<LiveState> {
        let mut live_state = LiveState::take(self.context, self.plan, self.rules, record).await?;
        let mut errors = Vec::new();
        if self.plan.rollback_to.is_some() {
            rollback::leave_what_has_moved(self.context, self.plan, self.rules, &mut live_state)
                .await;
            errors = rollback::missing_secrets(self.context, self.plan).await;
        }
        errors.extend(
            obstacles::in_live_state(&live_state, self.context, self.plan, self.rules).await,
        );
        errors.extend(
            obstacles::missing_namespaces(self.context, self.plan, &live_state, self.rules).await,
        );
        errors.extend(obstacles::held_allocations(self.plan, &live_state));
        errors.extend(obstacles::members_of_a_namesake(
            self.plan,
            &live_state,
            self.rules,
            record,
            self.context.remotes.forgotten(),
        ));
        ValidationErrors::check(errors)?;
        Ok(live_state)
    }

    /// The plan's ID, if anyone asks for it. It fails if that is not the expected one.
    async fn identify(
        &self,
        live_state: &LiveState,
        deletion_set: Option<&DeletionSet<'_>>,
        record: Option<&Record>,
    ) -> Result<Option<String>, ValidationErrors> {
        let options = self.rules.options;
        if !options.mode.is_diff() && options.expected_plan.is_none() {
            return Ok(None);
        }
        let (digest, identities) = tokio::join!(
            plan_id::digest(
                self.context,
                self.plan,
                self.rules,
                live_state,
                deletion_set
            ),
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
        Err(ValidationErrors(vec![ValidationError::new(format!(
            "the plan is no longer {expected}: the input, the flags or the cluster have changed since it was reviewed; run `kubectl kstack diff` again"
        ))]))
    }

    async fn prepare(&self, live_state: &LiveState) -> Result<()> {
        if !self.rules.options.mode.is_preview() {
            return namespaces::create_missing(self.context, live_state).await;
        }
        let siblings = self.context.siblings;
        for id in live_state
            .new_namespaces
            .iter()
            .filter(|id| !siblings.is_changing(id))
        {
            self.context
                .emit(Event::Note(&format!("{id} would be created")));
        }
        Ok(())
    }

    fn withheld_warnings(&self, live_state: &LiveState) -> Vec<String> {
        let withheld = self.plan.withheld.iter().map(Object::destined_id);
        let (there, gone): (Vec<_>, Vec<_>) =
            withheld.partition(|id| live_state.former.spared.contains(id));
        let groups = [(there, "left as they are"), (gone, "not brought back")]
            .into_iter()
            .filter(|(ids, _)| !ids.is_empty());
        let cause = "the revision's values of some Secrets were not kept";
        groups
            .map(|(ids, fate)| format!("{cause}, so these are {fate}: {}", some_of(ids, 10)))
            .collect()
    }

    /// Refuses edits that cannot be made, and settles whether the hooks run.
    async fn look_ahead(
        &self,
        live_state: &mut LiveState,
        deletion_set: Option<&DeletionSet<'_>>,
        has_writes: bool,
    ) -> Result<Forecast, ValidationErrors> {
        let plan = self.plan;
        let mut removals = deletion_set.into_iter().flat_map(DeletionSet::forecast);
        let prunes = removals.any(|(_, step)| !matches!(step, remove::RemoveStep::Keep { .. }));
        let hook_event = live_state.for_hooks(plan).hook_event();
        let has_hooks = plan.nodes.hooks().next().is_some() || planner::has_failure_hooks(plan);
        let mut fires = has_hooks && (prunes || live_state.for_hooks(plan).is_due(hook_event));
        let must_tell_changes = has_hooks && !fires && has_writes;
        let (options, is_rollback) = (self.rules.options, plan.rollback_to.is_some());
        let must_check_edits = (matches!(options.mode, Mode::Apply) || is_rollback)
            && preflight::is_needed(plan, live_state);
        if has_writes && !options.force && !options.mode.is_test() {
            let losses = crd_fields::losses(self.context, plan, live_state, deletion_set).await;
            if is_rollback {
                rollback::leave_definitions(plan, losses, live_state);
            } else {
                ValidationErrors::check(losses)?;
            }
        }
        let mut foreseen = Vec::new();
        if must_tell_changes || must_check_edits {
            let outcomes =
                preflight::run_dry(self.context, plan, self.rules, live_state, Mode::Preflight)
                    .await;
            if is_rollback {
                rollback::leave_what_is_refused(plan, self.rules, &outcomes, live_state);
            } else if must_check_edits {
                preflight::check(plan, &outcomes)?;
            }
            fires |= has_hooks
                && outcomes
                    .iter()
                    .any(|outcome| outcome.is_changed() || !outcome.state.is_success());
            foreseen = outcomes;
        }
        live_state.hook_event = fires.then_some(hook_event);
        if fires {
            if self.rules.options.mode.is_diff()
                && !live_state.past.is_unrecorded
                && live_state.for_hooks(plan).have_changed(hook_event)
            {
                self.context.emit(Event::Note("the hooks are not those of the last apply; only the ones that run now are shown"));
            }
            self.check_hooks(live_state, hook_event).await?;
        }
        Ok(Forecast {
            has_work: has_writes || prunes || (fires && trigger::has_hooks_for(plan, hook_event)),
            foreseen,
        })
    }

    async fn check_hooks(
        &self,
        live_state: &LiveState,
        hook_event: HookEvent,
    ) -> Result<(), ValidationErrors> {
        let mut errors = Vec::new();
        for (position, turn) in self
            .plan
            .nodes
            .hooks()
            .filter(|(_, turn)| !turn.triggers(&[hook_event]).is_empty())
        {
            if let Some(refused) = run_hook::refusal(
                turn,
                live_state.object(position).map(Arc::as_ref),
                self.rules,
            ) {
                let why =
                    refusal::explain_own(&refused, self.rules.stack, &self.context.home.cluster)
                        .await;
                errors.push(turn.object.handle.error(why));
            }
        }
        ValidationErrors::check(errors)
    }

    fn plan_failure_hooks(&self, live_state: &LiveState) -> Result<Option<Plan>, ValidationErrors> {
        let applies = live_state.hook_event.is_some()
            && matches!(self.rules.options.mode, Mode::Apply)
            && planner::has_failure_hooks(self.plan);
        applies
            .then(|| planner::hooks_alone(self.plan, &[HookEvent::Failure]))
            .transpose()
    }

    /// An apply fails with the request, and a preview only reports it.
    fn check_consent(
        &self,
        live_state: &LiveState,
        deletion_set: Option<&DeletionSet>,
        placements: &[PlacementChange],
    ) -> Result<Option<String>, ConsentRequest> {
        let options = self.rules.options;
        let request = ConsentRequest::of(
            &prune::scope(deletion_set, self.plan, self.rules, live_state),
            consent::secrets_overwritten_by_takeover(self.plan, live_state, self.rules),
            placements,
        );
        match request.filter(|request| !request.is_covered_by(&options.consent)) {
            Some(request) if options.mode.is_preview() => Ok(Some(request.to_string())),
            Some(request) => Err(request),
            None => Ok(None),
        }
    }

    /// About objects that look like members, and that a prune will not reach.
    async fn unlisted_warning(
        &self,
        stack: &Stack,
        record: Option<&Record>,
        live_state: &LiveState,
    ) -> Option<String> {
        let prunes = self.rules.options.prune;
        if record.is_some() {
            return members::unlisted_warning(stack, &live_state.former.unlisted)
                .filter(|_| prunes);
        }
        let mut labelled = BTreeSet::new();
        if prunes {
            labelled = members::find_unrecorded(stack, self.context.home, self.plan).await;
        }
        labelled.extend(
            live_state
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
            "{stack} has no record, but labelled objects exist; those that are not in the input will not be pruned{examples}; `kubectl kstack repair` makes them members again"
        ))
    }
}
