//! One apply from start to end: read, lock the stack, walk the graph, prune, and update the record.

use super::{
    fence,
    lock::Locked,
    object::late,
    options::{ApplyOptions, Mode, Rights, Wait},
    restarts::Restarts,
    secret_values,
    start::{Begun, Start},
    state::LiveState,
    step::ApplyRules,
    walk::Walk,
};
use crate::readiness::pods;
use crate::{
    cluster::{DryRun, Stopped},
    deploy::{
        engine::{Action, Context, Event, Outcome, Report, under_lock},
        remove::{self, Containers, DeletionSet, Removal, Users},
    },
    inventory::{ApplySet, InventoryClient, ReadError, Stack, helm},
    manifest::ObjectId,
    plan::{HookEvent, Plan},
};
use anyhow::{Context as _, Result};
use std::{collections::HashSet, time::Duration};

const FAILURE_HOOK_TIME: Duration = Duration::from_secs(120);

pub struct Apply<'a> {
    pub context: Context<'a>,
    pub plan: &'a Plan,
    pub stack: Option<&'a Stack>,
    pub options: &'a ApplyOptions,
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
            restarts,
            live_state,
            deletion_set,
            locked,
            on_failure,
            plan_id,
            needs_consent,
            placements,
        } = begun.context("stopped before the first write")??;
        let Some(mut locked) = locked else {
            let mut report = self
                .act(live_state, foreseen, restarts, deletion_set, None)
                .await;
            self.after_failure(on_failure.as_ref(), &mut report).await;
            return Ok(Report {
                plan_id,
                needs_consent,
                placements,
                ..report
            });
        };
        let inventory_client = &locked.inventory_client.clone();
        let acting = async |context: Context<'_>| {
            let apply = Apply { context, ..*self };
            let mut report = apply
                .act(
                    live_state,
                    foreseen,
                    restarts,
                    deletion_set,
                    Some(inventory_client),
                )
                .await;
            apply.after_failure(on_failure.as_ref(), &mut report).await;
            apply.conclude(inventory_client, &mut report).await;
            report
        };
        let work = async |context: Context<'_>| {
            Apply { context, ..*self }
                .recorded(&mut locked, acting)
                .await
        };
        let mut report = under_lock(inventory_client, self.context, work).await;
        self.release(locked, &mut report).await;
        Ok(report)
    }

    /// Does `work` between the storing of its revision and the marking.
    async fn recorded(
        &self,
        locked: &mut Locked<'_>,
        work: impl AsyncFnOnce(Context<'_>) -> Report,
    ) -> Report {
        let (context, client) = (self.context, &locked.inventory_client);
        let Some(recorder) = &mut locked.recorder else {
            return work(context).await;
        };
        if locked.needs_revision {
            recorder.store(context).await;
            if recorder
                .number()
                .is_some_and(|number| Some(number) != locked.stack_state.revision)
            {
                if let Some(state) = &mut client.notes().stack_state {
                    state.revision = recorder.number();
                }
                // The next write says what is wrong.
                let _ = context.stop.finishing(client.store_notes()).await;
            }
            if self.options.needs_fallback
                && (locked.stack_state.lacks_revision || !recorder.has_fallback())
            {
                context.warn("there is no revision to go back to, so a failure of this apply will not be rolled back");
            }
        }
        let values = recorder.take_new_values();
        let mut report = secret_values::keep_beside(context, &recorder.intent, values, work).await;
        if client.is_held() && recorder.is_missed_by(&report) {
            recorder.store(context).await;
            locked.stack_state.revision = recorder.number();
            let values = recorder.take_new_values();
            report =
                secret_values::keep_beside(context, &recorder.intent, values, async |_| report)
                    .await;
        }
        if client.is_held() {
            recorder.conclude(context, &mut report).await;
        }
        report
    }

    /// What is left to do under the lock once the outcome is known.
    async fn conclude(&self, inventory_client: &InventoryClient, report: &mut Report) {
        if !report.succeeded() {
            // So that the record tells of the failure, even if nothing was written.
            let _ = self
                .context
                .stop
                .finishing(inventory_client.ensure_held())
                .await;
        }
        if let (Some(release), Stack::ApplySet(stack)) =
            (&self.options.succeeds, &inventory_client.stack)
        {
            self.retire(release, stack, report).await;
        }
    }

    async fn release(&self, locked: Locked<'_>, report: &mut Report) {
        let Locked {
            inventory_client,
            mut member_list,
            stack_state,
            ..
        } = locked;
        let noted = inventory_client.notes().stack_state.take();
        let mut stack_state = noted.unwrap_or(stack_state);
        stack_state.revision = report.revision.or(stack_state.revision);
        if report.succeeded() {
            stack_state.note_success();
            stack_state.has_stale_consumers = report.has_stale_consumers;
            if report.revision.is_some() || report.has_changes() {
                stack_state.lacks_revision =
                    report.revision.is_none() && self.options.history_options.is_some();
            }
        }
        inventory_client.notes().stack_state = Some(stack_state);
        for outcome in report
            .outcomes
            .iter()
            .filter(|outcome| remove::has_left(outcome))
        {
            member_list.former.remove(&outcome.id);
        }
        for id in &report.handed_over {
            member_list.former.remove(id);
        }
        // Also of a cluster that answered late and needed no write.
        member_list
            .identities
            .extend(self.context.remotes.identities());
        late::correct(&mut member_list, self.plan, &report.outcomes);
        report
            .close(self.context.stop, inventory_client.release(&member_list))
            .await;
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
            Some(Stopped::Interrupted | Stopped::LockLost)
        );
        let Some(plan) = hooks.filter(|_| !report.succeeded() && !is_cut_short) else {
            return;
        };
        let context = Context {
            stop: &self.context.stop.renewed(FAILURE_HOOK_TIME),
            ..self.context
        };
        let observed = context
            .stop
            .or_fail(LiveState::take(context, plan, self.rules(), None))
            .await;
        match observed {
            Ok(mut live_state) => {
                live_state.hook_event = Some(HookEvent::Failure);
                report.outcomes.extend(
                    Walk::new(context, plan, self.rules(), &live_state)
                        .run()
                        .await,
                );
            }
            Err(error) => report
                .errors
                .push(format!("the SyncFail hooks did not run: {error}")),
        }
    }

    fn rules(&self) -> ApplyRules<'_> {
        ApplyRules {
            stack: self.stack,
            options: self.options,
        }
    }

    async fn act(
        &self,
        mut live_state: LiveState,
        foreseen: Vec<Outcome>,
        restarts: Restarts<'_>,
        deletion_set: Option<DeletionSet<'_>>,
        inventory_client: Option<&InventoryClient>,
    ) -> Report {
        if let Some(inventory_client) =
            inventory_client.filter(|inventory_client| inventory_client.is_inherited())
        {
            let fenced = self
                .context
                .stop
                .or_fail(fence::raise(
                    self.context,
                    self.plan,
                    &inventory_client.stack,
                    &mut live_state,
                ))
                .await;
            if let Err(error) = fenced {
                let error = format!("cannot take over from the run whose lock lapsed: {error}");
                return Report {
                    errors: vec![error],
                    ..Report::default()
                };
            }
            // The members that could not be reached are left to the next run.
            if !live_state.past.has_hidden_members {
                inventory_client.mark_fenced();
            }
        }
        if inventory_client.is_some() && !live_state.former.helm_leftovers.is_empty() {
            let marking = helm::mark_as_members(
                &self.context.home.cluster,
                &live_state.former.helm_leftovers,
                &self.options.manager.0,
            );
            let marked = self.context.stop.or_fail(marking).await;
            if let Err(error) = marked {
                return Report {
                    errors: vec![format!("{error:#}")],
                    ..Report::default()
                };
            }
        }
        let preparing = async {
            match self.options.mode {
                Mode::Apply => restarts.prepare(self.context, &foreseen).await,
                _ => Ok(()),
            }
        };
        let (prepared, walk) = tokio::join!(preparing, async {
            Walk::new(self.context, self.plan, self.rules(), &live_state)
        });
        if let Err(error) = prepared {
            return Report {
                errors: vec![format!("{error:#}")],
                ..Report::default()
            };
        }
        drop(foreseen);
        let walk = walk.restarting(&restarts).noting(inventory_client);
        let mut report = Report {
            outcomes: walk.run().await,
            ..Report::default()
        };
        for (position, object) in self.plan.nodes.inputs() {
            if live_state.is_hidden(position, self.rules()) {
                report.uncompared.push(object.id().short());
            }
        }
        if !self.options.mode.is_test() {
            let search = live_state.search_for_consumers();
            report.has_stale_consumers = restarts.finish(self.context, search, &mut report).await;
        }
        let going = Vec::from_iter(deletion_set.iter().flat_map(|set| set.plan.objects()));
        if report.succeeded() {
            // Old pods may be talking to what is about to go.
            let drains = going
                .iter()
                .any(|object| pods::has_pods(&object.body) || object.id().is("", "Service"));
            walk.confirm(&mut report.outcomes, !report.restarts.is_empty(), drains)
                .await;
        }
        let prunes = !going.is_empty();
        let is_cleared = self
            .await_siblings(deletion_set.as_ref(), &live_state, &mut report)
            .await;
        match deletion_set {
            Some(_) if !is_cleared => {
                self.list_unpruned(&live_state, "because another stack has failed", &mut report)
            }
            // A diff shows the prune that a successful apply would do.
            Some(deletion_set) if report.succeeded() || self.options.mode.is_diff() => {
                self.prune(&deletion_set, &live_state, inventory_client, &mut report)
                    .await;
                restarts
                    .after_prune(self.context, &deletion_set, &mut report)
                    .await;
                if prunes && report.succeeded() {
                    walk.confirm(&mut report.outcomes, true, false).await;
                }
            }
            Some(_) => self.list_unpruned(&live_state, "because the apply failed", &mut report),
            None => self.list_unpruned(
                &live_state,
                "no longer in the input; --prune removes it",
                &mut report,
            ),
        }
        for (position, left) in live_state.left.iter().filter(|(_, left)| left.is_failure) {
            let name = self.plan.nodes[*position].short();
            report.errors.push(format!("{name}: {}", left.reason));
        }
        report
    }

    /// In a project, nothing goes until all stacks have been applied. Says whether they have.
    async fn await_siblings(
        &self,
        deletion_set: Option<&DeletionSet<'_>>,
        live_state: &LiveState,
        report: &mut Report,
    ) -> bool {
        let going = Vec::from_iter(deletion_set.iter().flat_map(|set| set.plan.objects()));
        let (leaving, siblings) = (&live_state.former.handed_over, self.context.siblings);
        let has_to_wait = report.succeeded() && !(going.is_empty() && leaving.is_empty());
        let Some(gate) = self.options.prune_gate.as_ref().filter(|_| has_to_wait) else {
            return true;
        };
        let passing = gate.pass(going.iter().any(|object| object.id().is_container()));
        if !self.context.stop.paused_for(passing).await {
            return false;
        }
        // Some inputs have become known only since the start.
        deletion_set.inspect(|set| set.spare_for_siblings(siblings));
        let is_taken = |id: &&ObjectId| {
            siblings
                .holder_of(id)
                .is_some_and(|holder| holder.is_applied)
        };
        report.handed_over = leaving
            .iter()
            .chain(going.iter().map(|object| object.id()))
            .filter(is_taken)
            .cloned()
            .collect();
        true
    }

    async fn prune(
        &self,
        deletion_set: &DeletionSet<'_>,
        live_state: &LiveState,
        inventory_client: Option<&InventoryClient>,
        report: &mut Report,
    ) {
        let mode = &self.options.mode;
        let wait = self.options.wait != Wait::Dependencies;
        if let Some(client) = inventory_client {
            report
                .outcomes
                .extend(remove::await_earlier_copies(self.context, client, wait).await);
            if !report.succeeded() {
                return self.list_unpruned(
                    live_state,
                    "because an earlier prune has not ended",
                    report,
                );
            }
        }
        if !mode.is_preview() {
            // The old pods may still be there, as without waiting or behind a partition.
            let users = Users {
                context: self.context,
                ignored: &HashSet::new(),
                force: self.options.force,
                is_foreseeing: false,
            };
            // The removal reports a stop.
            let sparing = users.spare_what_they_use(deletion_set);
            let _ = self.context.stop.unless(sparing).await;
        }
        let options = remove::RemoveOptions {
            // A diff should not need the right to delete.
            dry_run: if mode.is_diff() {
                DryRun::Client
            } else {
                mode.dry_run()
            },
            wait,
            containers: Containers::forced_if(self.options.force),
            ..remove::RemoveOptions::default()
        };
        let removal = Removal {
            context: self.context,
            deletion_set,
            inventory_client,
            options: &options,
            unread: &live_state.former.unread,
            also_going: &[],
        };
        report.outcomes.extend(removal.run().await);
        for error in &live_state.former.unread.errors {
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

    /// A cluster may have come within reach since the live state was read.
    fn as_of_now(&self, error: &ReadError) -> String {
        match error.cluster_out_of_reach() {
            Some(cluster) if self.context.cluster_handle_of(cluster).is_ok() => {
                format!("cluster {cluster} answered only after the start; run this again")
            }
            _ => error.to_string(),
        }
    }

    fn list_unpruned(&self, live_state: &LiveState, why: &str, report: &mut Report) {
        for prune_candidate in &live_state.former.prune_candidates {
            let mut outcome = Outcome::new(&prune_candidate.id());
            outcome.set(Action::Leftover, why);
            self.context.emit(Event::Acted(&outcome));
            report.outcomes.push(outcome);
        }
        if let Some(error) = live_state.former.unread.errors.first() {
            let why = self.as_of_now(error);
            self.context.emit(Event::Warning(&format!(
                "cannot tell whether the stack has former members: {why}"
            )));
        }
    }
}
