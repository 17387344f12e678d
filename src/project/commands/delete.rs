//! `delete -e`: an environment's stacks, the dependents first.

use super::report::{EnvironmentReport, StackReport};
use crate::{
    deploy::{Answer, ChangeRequest, Loaded, Mode, Question, Report, Siblings, Sink, Turns},
    inventory::{ApplySet, Stack},
    manifest::ValidationErrors,
    plan::Plan,
    project::{
        order::{self, Known},
        setup::{Request, Setup},
        site::Site,
    },
};
use anyhow::{Context, Result, bail, ensure};
use futures::future::join_all;
use std::rc::Rc;

struct Going {
    change: ChangeRequest,
    loaded: Loaded,
    members: Plan,
    preview: Report,
}

pub async fn delete(
    request: &Request,
    is_confirmed: bool,
    sink: &dyn Sink,
) -> Result<EnvironmentReport> {
    let setup = &Setup::open(request, sink)?;
    let name = &setup.only_environment("delete")?.name;
    let sites = Site::open_all(setup).await?;
    let site = sites.first().context("there is no environment")?;
    site.check_owners()?;
    let is_going = |set: &ApplySet| setup.selects(set) && site.found(set).is_some();
    let deleted = Vec::from_iter(
        site.existing
            .iter()
            .filter(|stack| matches!(stack, Stack::ApplySet(set) if is_going(set)))
            .cloned(),
    );
    ensure!(
        !deleted.is_empty(),
        "{} has no such stack to delete",
        site.place()
    );
    let siblings = Rc::new(Siblings::new(Vec::new(), deleted));

    let preparing = site.sets().map(async |set| match is_going(set) {
        true => prepare(site, set, &siblings)
            .await
            .map(Some)
            .map_err(|error| site.faults_of(set, error)),
        false => Ok(None),
    });
    let (mut going, mut faults) = (Vec::new(), Vec::new());
    for prepared in join_all(preparing).await {
        going.push(
            prepared
                .map_err(|own| faults.extend(own))
                .unwrap_or_default(),
        );
    }
    ValidationErrors::check(faults)?;
    if !is_confirmed && !request.options.mode.is_preview() {
        let outcomes = going
            .iter()
            .flatten()
            .flat_map(|own| own.preview.outcomes.clone())
            .collect();
        match sink
            .ask(
                Question::Delete {
                    preview: &Report {
                        outcomes,
                        ..Report::default()
                    },
                },
                &site.place(),
            )
            .await
        {
            Answer::Yes => {}
            Answer::No => bail!("nothing was deleted"),
            Answer::NobodyToAsk => {
                bail!("nothing was deleted: without a terminal to ask on, --yes is required")
            }
        }
    }

    let known = going.iter().map(|own| Known {
        plan: own.as_ref().map(|own| &own.members),
        looked_up: &[],
    });
    let reversed = order::for_removal(
        &Vec::from_iter(known),
        &site.environment.edges,
        &site.home.catalog(),
    );
    let (turns, sets) = (Turns::new(&reversed), Vec::from_iter(site.sets()));
    let visits = going.iter().enumerate().map(async |(position, own)| {
        let (turn, set) = (turns.wait(position, |_| {}).await, sets[position]);
        let sink = site.sink_for(set);
        let report = match (own, turn) {
            (None, _) => None,
            (Some(_), Err(later)) => Some(StackReport::skipped(
                set,
                format!("{} depends on it and is still there", sets[later].name),
                &sink,
            )),
            (
                Some(Going {
                    change,
                    loaded,
                    preview,
                    ..
                }),
                Ok(()),
            ) => {
                let approved = Some(preview).filter(|_| !is_confirmed);
                Some(StackReport::of(
                    set,
                    Box::pin(change.delete(loaded, approved, &sink)).await,
                    &sink,
                ))
            }
        };
        turns.end(
            position,
            report.as_ref().map_or(turn.is_ok(), StackReport::succeeded),
        );
        report
    });
    Ok(EnvironmentReport::new(
        name,
        join_all(visits).await.into_iter().flatten().collect(),
    ))
}

async fn prepare(site: &Site<'_>, set: &ApplySet, siblings: &Rc<Siblings>) -> Result<Going> {
    let mut change = site.change(set);
    change.settings.siblings = siblings.clone();
    let loaded = change.stack_alone(&site.home).await?;
    let mut previewing = change.clone();
    previewing.options.mode = Mode::Diff;
    let preview = Box::pin(previewing.delete(&loaded, None, &site.sink_for(set).quiet())).await?;
    let mut members = loaded.members().await?;
    // Its record must not go with another stack's Namespace.
    members.namespace.clone_from(&set.namespace);
    Ok(Going {
        change,
        loaded,
        members,
        preview,
    })
}
