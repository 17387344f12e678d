//! What each stack of an environment would do. They go in their order, so that each can count on those before it.

use super::{
    file::Output,
    outputs::{self, Foreseen, Prospect},
    planning::Planned,
};
use crate::{
    deploy::{Action, DiffReport, Mode, Report, Turns},
    inventory::ApplySet,
    manifest::{Object, ValidationError, ValidationErrors, text::to_json},
};
use anyhow::Result;
use futures::future::join_all;
use sha2::{Digest, Sha256};
use std::cell::RefCell;

const ID_BYTES: usize = 12;

pub struct Previews {
    /// By the stack's position. `None` for one that the run leaves out, or that is known only later.
    pub stacks: Vec<Option<DiffReport>>,
    /// For each dropped stack that goes.
    pub dropped: Vec<Report>,
}

/// How the stacks are previewed.
#[derive(Clone)]
pub enum Manner {
    /// As `diff` does.
    Compare,
    /// In this mode, without a word.
    Check(Mode),
    /// As the dry run that the user has asked for.
    Show,
}

impl Planned<'_> {
    pub async fn preview(&self, manner: &Manner) -> Result<Previews, ValidationErrors> {
        let (turns, faults) = (Turns::new(&self.graph), RefCell::new(Vec::new()));
        let reports = RefCell::new(Vec::from_iter(self.slots.iter().map(|_| None)));
        let visit = async |position: usize| {
            let is_clear = turns.wait(position, |_| {}).await.is_ok();
            let mut has_passed = is_clear;
            // After a fault, the faults of its dependents would only repeat it.
            if is_clear && self.is_selected(position) {
                match Box::pin(self.preview_stack(position, manner, &reports)).await {
                    Ok(report) => reports.borrow_mut()[position] = report,
                    Err(error) => {
                        let own = self.site.faults_of(&self.stack(position).set, error);
                        match self.excuse(position, &own) {
                            Some(why) => self.slots[position].borrow_mut().later = Some(why),
                            None => {
                                has_passed = false;
                                faults.borrow_mut().extend(own);
                            }
                        }
                    }
                }
            }
            turns.end(position, has_passed);
        };
        join_all((0..self.slots.len()).map(visit)).await;
        let (mut faults, mut dropped) = (faults.into_inner(), Vec::new());
        for (set, report) in self.going.iter().zip(
            join_all(
                self.going
                    .iter()
                    .map(|set| self.preview_deletion(set, manner)),
            )
            .await,
        ) {
            match report {
                Ok(report) => dropped.push(report),
                Err(error) => faults.extend(self.site.faults_of(set, error)),
            }
        }
        let previews = Previews {
            stacks: reports.into_inner(),
            dropped,
        };
        let pruned: usize = previews
            .reports()
            .map(|report| report.count(Action::Pruned))
            .sum();
        if let Some(limit) = self
            .site
            .setup
            .request
            .options
            .max_prune
            .filter(|limit| pruned > *limit)
        {
            faults.push(ValidationError::new(format!(
                "this would prune {pruned} objects in {}, but --max-prune is {limit}",
                self.site.environment.name
            )));
        }
        ValidationErrors::check(faults).map(|()| previews)
    }

    async fn preview_stack(
        &self,
        position: usize,
        manner: &Manner,
        reports: &RefCell<Vec<Option<DiffReport>>>,
    ) -> Result<Option<DiffReport>> {
        let (stack, slot) = (self.stack(position), self.slots[position].borrow().clone());
        let put_off = |why: String| {
            self.slots[position].borrow_mut().later = Some(why);
            Ok(None)
        };
        let prospect = |source: usize, output: &Output| {
            self.prospect(source, output, reports.borrow()[source].as_ref())
        };
        let outputs = match outputs::foresee(&self.site, stack, prospect).await? {
            Foreseen::Known(outputs) => outputs,
            Foreseen::Unknown(why) => return put_off(why),
        };
        let is_anothers = |id| {
            self.siblings
                .holder_of(id)
                .is_some_and(|holder| *holder.stack != stack.set.full_name())
        };
        if let Some(id) = slot
            .looked_up
            .iter()
            .find(|id| is_anothers(id) && self.siblings.is_changing(id))
        {
            return put_off(format!("it looks up {}", id.short()));
        }
        let loaded = match slot.loaded {
            _ if outputs != slot.outputs => self.reload(position, outputs, &self.coming).await?,
            Some(loaded) => loaded,
            None => return Ok(None),
        };
        let (mut change, sink) = (self.change(&stack.set), self.site.sink_for(&stack.set));
        let compared = match manner {
            Manner::Compare => change.compare(&loaded, &sink).await?,
            Manner::Show => DiffReport::of_dry_run(change.apply(&loaded, &sink).await?),
            Manner::Check(mode) => {
                (change.options.mode, change.options.consent) = (mode.clone(), Default::default());
                DiffReport::of_dry_run(change.apply(&loaded, &sink.quiet()).await?)
            }
        };
        for outcome in compared
            .report
            .outcomes
            .iter()
            .filter(|outcome| outcome.is_changed())
        {
            if outcome.action != Some(Action::Configured) || outcome.write.effect.is_beyond_metadata
            {
                self.siblings.note_changing(&outcome.id);
            }
        }
        Ok(Some(compared))
    }

    fn prospect(&self, source: usize, output: &Output, preview: Option<&DiffReport>) -> Prospect {
        if !self.is_selected(source) {
            return Prospect::default();
        }
        let (slot, namespace) = (
            self.slots[source].borrow(),
            &self.stack(source).set.namespace,
        );
        let written = slot.loaded.as_ref().and_then(|loaded| {
            let object = loaded
                .plan
                .objects()
                .find(|object| output.is_of(object.id(), namespace))?;
            output.written_in(
                &object.body,
                object.handle.origin.as_ref(),
                &loaded.plan.provenance,
            )
        });
        let action = preview.map(|preview| output.action_in(&preview.report.outcomes, namespace));
        Prospect {
            written,
            action,
            is_unknown: slot.later.is_some(),
        }
    }

    async fn preview_deletion(&self, set: &ApplySet, manner: &Manner) -> Result<Report> {
        let (mut change, mut sink) = (self.change(set), self.site.sink_for(set));
        if !matches!(manner, Manner::Show) {
            change.options.mode = Mode::Diff;
        }
        sink.is_quiet = matches!(manner, Manner::Check(_));
        let loaded = change.stack_alone(&self.site.home).await?;
        let mut report = change.delete(&loaded, None, &sink).await?;
        for outcome in report
            .outcomes
            .iter_mut()
            .filter(|outcome| outcome.action == Some(Action::Deleted))
        {
            outcome.action = Some(Action::Pruned);
        }
        report.needs_consent =
            Some("this deletes the stack, which the project no longer has".into());
        Ok(report)
    }

    /// `None` if that of any stack is. A stack that is known only later counts by its name alone.
    pub fn plan_id(&self, previews: &Previews) -> Option<String> {
        let mut digest = Sha256::new();
        digest.update(to_json(&(
            &self.site.setup.project.name,
            &self.site.environment.name,
        )));
        let mut entries = Vec::new();
        for (position, preview) in previews
            .stacks
            .iter()
            .enumerate()
            .filter(|(position, _)| self.is_selected(*position))
        {
            let id = match preview {
                Some(preview) => preview.report.plan_id.as_deref()?,
                None => "later",
            };
            entries.push(to_json(&(self.stack(position).set.full_name(), id)));
        }
        for (set, report) in self.going.iter().zip(&previews.dropped) {
            let uid = self.site.found(set).map(|found| found.body.uid());
            let fates = Vec::from_iter(
                report
                    .outcomes
                    .iter()
                    .map(|outcome| (&outcome.id, outcome.action)),
            );
            entries.push(to_json(&(set.full_name(), uid, fates)));
        }
        entries.sort();
        digest.update(entries.concat());
        Some(hex::encode(&digest.finalize()[..ID_BYTES]))
    }
}

impl Previews {
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.stacks
            .iter()
            .flatten()
            .map(|preview| &preview.report)
            .chain(&self.dropped)
    }
}
