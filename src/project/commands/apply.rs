//! `apply -e`: check every environment, and then roll them out in their order.

use super::report::{EnvironmentReport, StackReport};
use crate::{
    deploy::{Event, Report, Sink, Turns},
    manifest::ValidationErrors,
    project::{
        planning::Planned,
        previews::Manner,
        setup::{Request, Setup},
        site::Site,
    },
};
use anyhow::Result;
use futures::future::join_all;
use std::time::Duration;

pub struct ApplyRequest {
    pub request: Request,
    /// The ID of each environment's plan, or none.
    pub expected_plans: Vec<String>,
    /// If set, a failure is rolled back: each stack within this time, or else within its own timeout.
    pub undoing: Option<Option<Duration>>,
}

/// An error means that nothing was written.
pub async fn apply(request: &ApplyRequest, sink: &dyn Sink) -> Result<Vec<EnvironmentReport>> {
    let setup = &Setup::open(&request.request, sink)?;
    let all = Planned::all(Site::open_all(setup).await?).await?;
    check_apart(&all)?;
    let mut reports = Vec::new();
    if request.request.options.mode.is_preview() {
        for planned in &all {
            if !request.expected_plans.is_empty() {
                planned.check(&request.expected_plans).await?;
            }
            reports.push(planned.dry_run().await?);
        }
        return Ok(reports);
    }
    let (mut checks, mut faults) = (Vec::new(), Vec::new());
    for checked in join_all(
        all.iter()
            .map(|planned| planned.check(&request.expected_plans)),
    )
    .await
    {
        match checked {
            Ok(checked) => checks.push(checked),
            Err(ValidationErrors(own)) => faults.extend(own),
        }
    }
    ValidationErrors::check(faults)?;
    for (planned, checked) in all.iter().zip(&checks) {
        planned.ask(checked).await?;
    }
    for planned in &all {
        planned.site.store_pins()?;
    }
    let turns = Turns::new(&setup.project.order);
    let visit = async |position: usize| {
        let turn = turns.wait(position, |_| {}).await;
        // One that was not named only passes on the fate of those before it.
        let Some(chosen) = setup.chosen.iter().position(|own| *own == position) else {
            turns.end(position, turn.is_ok());
            return None;
        };
        let report = match turn {
            Ok(()) => Box::pin(all[chosen].roll_out(&checks[chosen], request.undoing)).await,
            Err(earlier) => {
                let (name, earlier) = (
                    &setup.project.environments[position].name,
                    &setup.project.environments[earlier].name,
                );
                EnvironmentReport {
                    skipped: Some(format!("it comes after {earlier}")),
                    ..EnvironmentReport::new(name, Vec::new())
                }
            }
        };
        turns.end(position, report.succeeded());
        Some(report)
    };
    Ok(join_all((0..setup.project.environments.len()).map(visit))
        .await
        .into_iter()
        .flatten()
        .collect())
}

/// Before either has a record, nothing else would tell that two environments have the same stack.
fn check_apart(all: &[Planned]) -> Result<()> {
    let mut places = std::collections::HashMap::new();
    for Planned { site, .. } in all {
        for stack in site.stacks() {
            if let Some(other) = places.insert(
                (site.identity(), stack.set.full_name()),
                &site.environment.name,
            ) {
                anyhow::bail!(
                    "the environments {other} and {} are one cluster, and both have the stack {}; give each a context or a namespace of its own",
                    site.environment.name,
                    stack.set.full_name()
                );
            }
        }
    }
    Ok(())
}

impl Planned<'_> {
    async fn dry_run(&self) -> Result<EnvironmentReport> {
        let previews = self.preview(&Manner::Show).await?;
        let mut stacks = Vec::new();
        for (position, preview) in previews
            .stacks
            .into_iter()
            .enumerate()
            .filter(|(position, _)| self.is_selected(*position))
        {
            let (set, later) = (
                &self.stack(position).set,
                self.slots[position].borrow().later.clone(),
            );
            if let Some(why) = &later {
                self.site
                    .sink_for(set)
                    .emit(None, Event::Note(&format!("(known after apply): {why}")));
            }
            stacks.push(StackReport {
                later,
                ..StackReport::new(set, preview.map_or_else(Report::default, |own| own.report))
            });
        }
        stacks.extend(
            self.going
                .iter()
                .zip(previews.dropped)
                .map(|(set, report)| StackReport::new(set, report)),
        );
        Ok(EnvironmentReport::new(&self.site.environment.name, stacks))
    }
}
