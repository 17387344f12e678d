//! Applying one environment: each stack in its turn, then all prunes, and after a failure the way back.

use super::{
    check::Checked,
    last_run,
    report::{EnvironmentReport, StackReport},
};
use crate::{
    cluster::Stop,
    deploy::{Event, Loaded, PruneGate, Report, Turns},
    inventory::{ApplySet, Stack},
    manifest::{Object, ObjectId},
    project::{order, outputs, planning::Planned},
};
use anyhow::{Result, ensure};
use futures::future::join_all;
use std::{cell::RefCell, rc::Rc, time::Duration};

/// What has yet to go once all stacks are ready.
#[derive(Clone, Copy)]
enum Removal {
    /// The former members of the stack at this position.
    Prune(usize),
    /// This one of the dropped stacks.
    Delete(usize),
}

impl Planned<'_> {
    pub(super) async fn roll_out(
        &self,
        checked: &Checked,
        undoing: Option<Option<Duration>>,
    ) -> EnvironmentReport {
        for name in self.unpruned() {
            self.site
                .setup
                .sink_for(self.site.environment, &name)
                .note("no longer in the project; --prune deletes it");
        }
        let (turns, size) = (&Turns::new(&self.graph), self.slots.len());
        let gates = &Vec::from_iter((0..size).map(|_| Rc::new(PruneGate::default())));
        let visit = async |position: usize| {
            let (gate, set) = (&gates[position], &self.stack(position).set);
            let working = async {
                let (turn, sink) = (turns.wait(position, |_| {}).await, self.site.sink_for(set));
                let report = match turn {
                    _ if !self.is_selected(position) => None,
                    Err(earlier) => Some(StackReport::skipped(
                        set,
                        format!("it comes after {}", self.stack(earlier).name()),
                        &sink,
                    )),
                    Ok(()) if self.is_interrupted() => Some(StackReport::skipped(
                        set,
                        "interrupted before its turn".into(),
                        &sink,
                    )),
                    Ok(()) => Some(StackReport::of(
                        set,
                        Box::pin(self.apply_stack(position, checked, gate)).await,
                        &sink,
                    )),
                };
                gate.end(report.as_ref().map_or(turn.is_ok(), StackReport::succeeded));
                report
            };
            // Its dependents do not wait for its prune.
            tokio::join!(working, async {
                turns.end(position, gate.until_applied().await)
            })
            .0
        };
        let (mut reports, deleted) =
            tokio::join!(join_all((0..size).map(visit)), self.remove(gates, checked));
        let has_failed = reports
            .iter()
            .flatten()
            .chain(&deleted)
            .any(|report| !report.succeeded());
        if let Some(timeout) = undoing.filter(|_| has_failed && !self.is_interrupted()) {
            self.undo(&mut reports, timeout).await;
        }
        let mut stacks = Vec::new();
        for position in order::sorted(&self.graph) {
            if let Some(mut report) = reports[position].take() {
                let is_news =
                    report.succeeded() && report.report.has_changes() && report.rollback.is_none();
                report.notes = self
                    .loaded(position)
                    .filter(|_| is_news)
                    .and_then(|loaded| loaded.plan.provenance.notes.clone());
                stacks.push(report);
            }
        }
        stacks.extend(deleted);
        EnvironmentReport::new(&self.site.environment.name, stacks)
    }

    fn is_interrupted(&self) -> bool {
        self.site.setup.sink.interruption().is_cancelled()
    }

    fn loaded(&self, position: usize) -> Option<Loaded> {
        self.slots[position].borrow().loaded.clone()
    }

    async fn apply_stack(
        &self,
        position: usize,
        checked: &Checked,
        gate: &Rc<PruneGate>,
    ) -> Result<Report> {
        let (site, stack, slot) = (
            &self.site,
            self.stack(position),
            self.slots[position].borrow().clone(),
        );
        let (mut change, sink) = (self.change(&stack.set), site.sink_for(&stack.set));
        let stop = &Stop::new(change.settings.timeout, site.setup.sink.interruption());
        let lacks_kind = |loaded: &Loaded| {
            let catalog = site.home.catalog();
            loaded.plan.nodes.handles().any(|own| {
                own.id.cluster.is_home()
                    && catalog
                        .find(&own.id.group_kind(), Some(&own.resource.version))
                        .is_none()
            })
        };
        if !self.graph.of(position).is_empty()
            && (slot.later.is_some() || slot.loaded.as_ref().is_none_or(lacks_kind))
        {
            stop.or_fail(site.home.refresh()).await?;
        }
        let outputs = outputs::read(site, stack, stop, |why| sink.note(why)).await?;
        let is_as_planned = slot.later.is_none() && outputs == slot.outputs;
        ensure!(
            is_as_planned || slot.later.is_some() || !checked.is_reviewed,
            "an output that it takes is not what the reviewed plan had; run `kubectl kstack diff` again"
        );
        let loaded = match slot.loaded.filter(|_| is_as_planned) {
            Some(loaded) => loaded,
            None => stop.or_fail(self.reload(position, outputs, &[])).await?,
        };
        if checked.is_reviewed {
            let found = site
                .found(&stack.set)
                .map(|found| found.body.resource_version());
            change.options.expected_record = Some(found.unwrap_or_default().into());
        }
        change.options.consent = checked.consents[position].clone();
        change.options.prune_gate = Some(gate.clone());
        change.apply(&loaded, &sink).await
    }

    /// Dependents go first, and Namespaces and CRDs last, since others' objects may be in them.
    async fn remove(&self, gates: &[Rc<PruneGate>], checked: &Checked) -> Vec<StackReport> {
        let mut is_going_well = true;
        for gate in gates {
            is_going_well &= gate.until_applied().await;
        }
        let prunes = order::sorted(&self.graph)
            .into_iter()
            .rev()
            .map(Removal::Prune);
        let mut removals = Vec::from_iter((0..self.going.len()).map(Removal::Delete).chain(prunes));
        removals.sort_by_cached_key(|removal| match *removal {
            Removal::Prune(position) => gates[position].prunes_containers(),
            Removal::Delete(index) => checked.dropped[index]
                .outcomes
                .iter()
                .map(|own| &own.id)
                .any(ObjectId::is_container),
        });
        if is_going_well
            && !self.going.is_empty()
            && let Err(error) = last_run::note_deletion(&self.site, &self.going).await
        {
            let warning = format!(
                "cannot note this apply in the history, so `rollback -e` may undo the one before it: {error:#}"
            );
            self.site.setup.sink.emit(None, Event::Warning(&warning));
        }
        let mut reports = Vec::new();
        for removal in removals {
            is_going_well &= !self.is_interrupted();
            is_going_well &= match removal {
                Removal::Prune(position) => gates[position].open(is_going_well).await,
                Removal::Delete(index) => {
                    let (set, approved) = (&self.going[index], &checked.dropped[index]);
                    let sink = self.site.sink_for(set);
                    reports.push(match is_going_well {
                        true => {
                            StackReport::of(set, Box::pin(self.delete(set, approved)).await, &sink)
                        }
                        false => StackReport::skipped(
                            set,
                            "it is not deleted, since the run has not gone well".into(),
                            &sink,
                        ),
                    });
                    reports.last().is_some_and(StackReport::succeeded)
                }
            };
        }
        reports
    }

    async fn delete(&self, set: &ApplySet, approved: &Report) -> Result<Report> {
        let change = self.change(set);
        change
            .delete(
                &change.stack_alone(&self.site.home).await?,
                Some(approved),
                &self.site.sink_for(set),
            )
            .await
    }

    /// Takes back the stacks that the run has changed, the dependents first.
    async fn undo(&self, reports: &mut [Option<StackReport>], timeout: Option<Duration>) {
        let is_changed = |position: &usize| {
            reports[*position]
                .as_ref()
                .is_some_and(|own| own.report.has_changes() || own.report.revision.is_some())
        };
        let changed = Vec::from_iter((0..reports.len()).filter(is_changed));
        // An object that has moved goes back with the stack that it came from.
        let takes_from: Rc<[Stack]> = changed
            .iter()
            .filter_map(|position| self.loaded(*position)?.stack)
            .collect();
        let (reversed, undone) = (self.graph.reversed(), RefCell::new(Vec::new()));
        let turns = Turns::new(&reversed);
        let visit = async |position: usize| {
            let _ = turns.wait(position, |_| {}).await;
            if let Some((loaded, own)) = self
                .loaded(position)
                .zip(reports[position].as_ref())
                .filter(|_| changed.contains(&position))
            {
                let (mut change, sink) = (
                    self.site.change(&self.stack(position).set),
                    self.site.sink_for(&self.stack(position).set),
                );
                change.options.takes_from = takes_from.clone();
                if own.report.fallback.is_none() {
                    sink.note("not rolled back, since it has no earlier revision that succeeded");
                } else if !self.is_interrupted() {
                    let result = Box::pin(change.undo(
                        &loaded,
                        &own.report,
                        timeout.unwrap_or(change.settings.timeout),
                        &sink,
                    ))
                    .await;
                    undone.borrow_mut().push((
                        position,
                        StackReport::of(&self.stack(position).set, result, &sink).report,
                    ));
                }
            }
            turns.end(position, true);
        };
        join_all((0..reports.len()).map(visit)).await;
        for (position, rollback) in undone.into_inner() {
            if let Some(report) = &mut reports[position] {
                report.rollback = Some(rollback);
            }
        }
    }
}
