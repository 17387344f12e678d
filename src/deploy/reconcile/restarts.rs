//! Getting changed configuration to the pods, in each cluster of an apply.

use super::options::{ApplyOptions, Wait};
use crate::{
    cluster::{Catalog, ClusterHandle, DryRun, Error},
    deploy::{
        engine::{Action, Context, Event, ObjectError, Outcome, OutcomeState, Report},
        remove::DeletionSet,
    },
    manifest::{ClusterName, ObjectId, text::count},
    plan::{InputObject, Plan},
    reload::{
        Affected, Applied, ApplyReloader, DEFAULT_PARALLEL, Ending, Event as ReloadEvent,
        Events as ReloadEvents, Fate, Keys, Restart, Restarter, Search, SourceName, Strategy,
        Trigger, is_batch, is_workload, pending_restarts,
    },
};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
};

const CANNOT_FIND: &str = "cannot find the consumers of the changed configuration";

pub struct Restarts<'a> {
    plan: &'a Plan,
    options: &'a ApplyOptions,
    keys: Keys,
    reloaders: BTreeMap<ClusterName, ApplyReloader>,
    /// The keys that the walk has changed so far, by source.
    changed_keys: RefCell<HashMap<ObjectId, BTreeSet<String>>>,
    /// The restarts that the walk has made.
    made: RefCell<BTreeMap<ObjectId, Restart>>,
}

impl<'a> Restarts<'a> {
    pub fn new(plan: &'a Plan, options: &'a ApplyOptions) -> Self {
        let reloader =
            |cluster: &ClusterName| (cluster.clone(), ApplyReloader::new(options.reload));
        Self {
            plan,
            options,
            keys: Keys::default(),
            reloaders: plan.nodes.clusters().into_iter().map(reloader).collect(),
            changed_keys: RefCell::default(),
            made: RefCell::default(),
        }
    }

    /// For the plan ID.
    pub async fn candidates(
        &self,
        context: Context<'_>,
        foreseen: &[Outcome],
        search: Search,
    ) -> Result<Vec<ObjectId>, Error> {
        let mut all = Vec::new();
        for (cluster_handle, reloader) in self.reachable(context) {
            let catalog = cluster_handle.catalog();
            let trigger = self.trigger(context, &cluster_handle, &catalog, &|_| {});
            let applied = self.applied(&cluster_handle.name, foreseen, search);
            let found = reloader.candidates(&trigger, &applied, search).await?;
            all.extend(
                found
                    .into_iter()
                    .map(|id| id.in_cluster(&cluster_handle.name)),
            );
        }
        Ok(all)
    }

    /// Only reads.
    pub async fn look_ahead(&self, context: Context<'_>, foreseen: &[Outcome]) {
        for (cluster_handle, reloader) in self.reachable(context) {
            let catalog = cluster_handle.catalog();
            let trigger = self.trigger(context, &cluster_handle, &catalog, &|_| {});
            let applied = self.applied(&cluster_handle.name, foreseen, Search::Changes);
            reloader.look_ahead(&trigger, &applied).await;
        }
    }

    pub async fn prepare(&self, context: Context<'_>, foreseen: &[Outcome]) -> anyhow::Result<()> {
        for (cluster_handle, reloader) in self.reachable(context) {
            let (catalog, events) = (
                cluster_handle.catalog(),
                forward(context, &cluster_handle.name),
            );
            let trigger = self.trigger(context, &cluster_handle, &catalog, &events);
            let applied = self.applied(&cluster_handle.name, foreseen, Search::Changes);
            let prepared = context
                .stop
                .or_fail(reloader.prepare(&trigger, &applied))
                .await;
            prepared.map_err(|error| error.context(CANNOT_FIND))?;
        }
        Ok(())
    }

    /// Takes in an object that has had its write. Restarts it if it is a workload whose pods have missed a change, and
    /// then gives its new state.
    pub async fn after_write(
        &self,
        context: Context<'_>,
        position: usize,
        object: &InputObject,
        outcome: &Outcome,
        live: &Value,
    ) -> Result<Option<Value>, ObjectError> {
        let id = object.id();
        if !outcome.write.effect.keys.is_empty() {
            let keys = outcome.write.effect.keys.clone();
            self.changed_keys.borrow_mut().insert(id.clone(), keys);
        }
        let keeps_its_pods = is_workload(id) && !is_batch(id) && !outcome.write.effect.template;
        let follows_a_change = self.plan.graph.of(position).iter().any(|edge| {
            let earlier = self.plan.nodes[edge.to].id();
            earlier.is_some_and(|id| self.changed_keys.borrow().contains_key(id))
        });
        let may_be_due = follows_a_change || !pending_restarts(live).is_empty();
        let Some(reloader) = self
            .reloaders
            .get(&id.cluster)
            .filter(|_| keeps_its_pods && may_be_due)
        else {
            return Ok(None);
        };
        let applied = self.applied_around(position, object);
        let Some(part) = applied.parts.get(&id.namespace) else {
            return Ok(None);
        };
        let (catalog, events) = (
            context.cluster_handle.catalog(),
            forward(context, &id.cluster),
        );
        let trigger = self.trigger(context, context.cluster_handle, &catalog, &events);
        let restarting = context
            .stop
            .finishing(reloader.restart_one(&trigger, part, live));
        let made = restarting
            .await
            .map_err(|stopped| ObjectError::stopped(stopped, "it was not restarted"))?
            .map_err(|error| {
                ObjectError::failed(format!("cannot tell whether it needs a restart: {error}"))
            })?;
        // One that a newer template has overtaken is looked at again at the end.
        let Some(mut restart) = made.filter(|restart| restart.result != Ending::UpToDate) else {
            return Ok(None);
        };
        let restarted = restart.object.take().map(|(_, object)| object);
        let result = if restart.is_success() {
            events(ReloadEvent::Restarted(&restart));
            Ok(restarted)
        } else {
            let fate = match restart.result {
                Ending::HeldBack => "held back from a restart",
                _ => "not restarted",
            };
            Err(ObjectError::failed(format!("{fate}: {}", restart.message)))
        };
        restart.id = id.clone();
        self.made.borrow_mut().insert(id.clone(), restart);
        result
    }

    /// Makes the restarts that had no turn in the walk, and reports all. Says whether any consumer that the apply could
    /// restart is left stale.
    pub async fn finish(&self, context: Context<'_>, search: Search, report: &mut Report) -> bool {
        self.report_made(context, report);
        let applied = |cluster: &ClusterName, report: &Report| {
            self.applied(cluster, &report.outcomes, search)
        };
        self.restart_rest(context, applied, search, report).await
    }

    /// As [`Self::finish`], for those who could do without a source that has been pruned.
    pub async fn after_prune(
        &self,
        context: Context<'_>,
        deletion_set: &DeletionSet<'_>,
        report: &mut Report,
    ) {
        let applied = |cluster: &ClusterName, report: &Report| {
            let mut applied = Applied::default();
            for outcome in report
                .outcomes
                .iter()
                .filter(|outcome| outcome.id.cluster == *cluster)
            {
                let id = &outcome.id;
                if let Some(object) = self.plan.object(id).filter(|_| is_workload(id)) {
                    // In a preview, the live workload does not have the new template yet.
                    let is_outdated =
                        self.options.mode.is_preview() && outcome.write.effect.template;
                    let fate = if is_outdated {
                        Fate::LosesItsPods
                    } else {
                        Fate::Untouched
                    };
                    applied.add(&id.local(), &object.body, fate, &BTreeSet::new());
                } else if let Some(object) = deletion_set.plan.object(id)
                    && outcome.action == Some(Action::Pruned)
                {
                    applied.add_deleted(&id.local(), &object.body);
                }
            }
            applied.parts.retain(|_, part| part.has_changed_data());
            applied
        };
        self.restart_rest(context, applied, Search::Changes, report)
            .await;
    }

    async fn restart_rest(
        &self,
        context: Context<'_>,
        applied: impl Fn(&ClusterName, &Report) -> Applied,
        search: Search,
        report: &mut Report,
    ) -> bool {
        let mut has_stale_consumers = false;
        for (cluster_handle, reloader) in self.reachable(context) {
            let (catalog, events) = (
                cluster_handle.catalog(),
                forward(context, &cluster_handle.name),
            );
            let trigger = self.trigger(context, &cluster_handle, &catalog, &events);
            let applied = applied(&cluster_handle.name, report);
            let reloaded = match reloader.finish(&trigger, &applied, search).await {
                Ok(reloaded) => reloaded,
                Err(error) => {
                    report.errors.push(format!("{CANNOT_FIND}: {error}"));
                    continue;
                }
            };
            has_stale_consumers |= reloaded.has_stale_consumers;
            let failures = reloaded
                .restarts
                .iter()
                .filter(|restart| !restart.is_success())
                .count();
            if failures > 0 {
                report
                    .errors
                    .push(format!("{} did not succeed", count(failures, "restart")));
            }
            report.restarts.extend(
                reloaded
                    .restarts
                    .iter()
                    .map(|restart| placed(restart, &cluster_handle.name)),
            );
            for Affected { workload, sources } in reloaded.left_stale {
                let workload = workload.in_cluster(&cluster_handle.name);
                report.left_stale.push(Affected { workload, sources });
            }
        }
        for restart in &report.restarts {
            let is_listed = report
                .left_stale
                .iter()
                .any(|own| own.workload == restart.id);
            if restart.is_success() && !restart.reaches_the_pods() && !is_listed {
                has_stale_consumers = true;
                report.left_stale.push(Affected {
                    workload: restart.id.clone(),
                    sources: restart.causes.clone(),
                });
            }
        }
        has_stale_consumers
    }

    /// The walk has waited for them as for any other change.
    fn report_made(&self, context: Context<'_>, report: &mut Report) {
        let made = self.made.borrow();
        for outcome in &report.outcomes {
            let Some(mut restart) = made.get(&outcome.id).cloned() else {
                continue;
            };
            if restart.result == Ending::Restarted && !outcome.state.is_success() {
                (restart.result, restart.message) = (Ending::Failed, outcome.message.clone());
            } else if restart.reaches_the_pods() && outcome.state == OutcomeState::Ready {
                restart.result = Ending::Ready;
                context.emit(Event::Restart(ReloadEvent::Planned(1)));
                context.emit(Event::Restart(ReloadEvent::Finished(&restart)));
            }
            report.restarts.push(restart);
        }
    }

    fn reachable(&self, context: Context<'_>) -> Vec<(ClusterHandle, &ApplyReloader)> {
        let each = self.reloaders.iter();
        each.filter_map(|(cluster, reloader)| {
            Some((context.cluster_handle_of(cluster).ok()?, reloader))
        })
        .collect()
    }

    fn trigger<'t>(
        &'t self,
        context: Context<'t>,
        cluster_handle: &'t ClusterHandle,
        catalog: &'t Catalog,
        events: ReloadEvents<'t>,
    ) -> Trigger<'t> {
        let mode = &self.options.mode;
        Trigger {
            restarter: Restarter {
                cluster: &cluster_handle.cluster,
                keys: &self.keys,
                strategy: Strategy::Annotations,
                // A diff should not need the right to restart.
                dry_run: if mode.is_diff() {
                    DryRun::Client
                } else {
                    mode.dry_run()
                },
                includes_jobs: false,
                honours_pauses: false,
            },
            catalog,
            stop: context.stop,
            events,
            wait: self.options.wait == Wait::All && !mode.is_preview(),
            max_parallel: DEFAULT_PARALLEL,
            skips_forbidden: true,
            wait_options: context.wait_options,
            settles_in_turn: false,
        }
    }

    /// The outcomes of one cluster in the terms of `reload`.
    fn applied(&self, cluster: &ClusterName, outcomes: &[Outcome], search: Search) -> Applied {
        let mut applied = Applied::default();
        let (made, mut unmissed) = (self.made.borrow(), Vec::new());
        let of_cluster = || {
            outcomes
                .iter()
                .filter(|outcome| outcome.id.cluster == *cluster)
        };
        // A source reaches only its own namespace, so one in which nothing happens holds no work.
        let touched = of_cluster().filter(|outcome| {
            search == Search::All
                || outcome.action != Some(Action::Unchanged)
                || made.contains_key(&outcome.id)
        });
        let namespaces = BTreeSet::from_iter(touched.map(|outcome| &outcome.id.namespace));
        for outcome in of_cluster().filter(|outcome| namespaces.contains(&outcome.id.namespace)) {
            let effect = &outcome.write.effect;
            let fate = match outcome.action {
                _ if effect.starts_empty => Fate::NeedsNoLook,
                _ if effect.has_baseline && outcome.state == OutcomeState::Done => {
                    Fate::NeedsNoLook
                }
                _ if effect.template => fate_under_new_template(outcome),
                _ if let Some(restart) = made.get(&outcome.id) => match restart.result {
                    Ending::Restarted => Fate::LosesItsPods,
                    _ => Fate::NotApplied,
                },
                Some(Action::Unchanged) => Fate::Untouched,
                Some(action) if action.is_applied() => Fate::KeepsItsPods,
                Some(_) => continue,
                None => Fate::NotApplied,
            };
            if let Some(object) = self.plan.object(&outcome.id) {
                if effect.precedes_all_pods {
                    unmissed.push(outcome.id.local());
                }
                applied.add(&outcome.id.local(), &object.body, fate, &effect.keys);
            }
        }
        applied.forget_unmissed(&unmissed);
        applied
    }

    /// One workload, and the sources that have had their turn before it.
    fn applied_around(&self, position: usize, workload: &InputObject) -> Applied {
        let mut applied = Applied::default();
        let (changed_keys, none) = (self.changed_keys.borrow(), BTreeSet::new());
        for edge in self.plan.graph.of(position) {
            if let Some(source) = self.plan.nodes[edge.to].input()
                && SourceName::of(source.id()).is_some()
                && source.id().cluster == workload.id().cluster
            {
                let keys = changed_keys.get(source.id()).unwrap_or(&none);
                applied.add(&source.id().local(), &source.body, Fate::KeepsItsPods, keys);
            }
        }
        applied.add(
            &workload.id().local(),
            &workload.body,
            Fate::KeepsItsPods,
            &none,
        );
        applied
    }
}

fn fate_under_new_template(outcome: &Outcome) -> Fate {
    if outcome.write.effect.may_keep_pods && outcome.state.is_success() {
        Fate::MayKeepPods
    } else {
        Fate::LosesItsPods
    }
}

fn placed(restart: &Restart, cluster: &ClusterName) -> Restart {
    Restart {
        id: restart.id.clone().in_cluster(cluster),
        ..restart.clone()
    }
}

/// Passes on the events of `reload`, which knows of no other cluster than the one at hand.
fn forward(context: Context<'_>, cluster: &ClusterName) -> impl Fn(ReloadEvent) {
    let emit = move |event: ReloadEvent| context.emit(Event::Restart(event));
    move |event| match event {
        ReloadEvent::Restarted(restart) => emit(ReloadEvent::Restarted(&placed(restart, cluster))),
        ReloadEvent::Finished(restart) => emit(ReloadEvent::Finished(&placed(restart, cluster))),
        ReloadEvent::Waiting { id, reason } => {
            let id = &id.clone().in_cluster(cluster);
            emit(ReloadEvent::Waiting { id, reason });
        }
        ReloadEvent::Planned(_) | ReloadEvent::Warning(_) => emit(event),
    }
}
