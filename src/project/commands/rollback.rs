//! `rollback -e`: take back the environment's last run, or each of the stacks that are named.

use super::{
    last_run::{Last, last_revisions},
    report::{EnvironmentReport, StackReport},
};
use crate::{
    deploy::{
        Answer, ChangeRequest, Consent, Event, Loaded, Mode, Question, Report, Sink, Turns,
        refuse_conflicts,
    },
    inventory::Stack,
    manifest::ValidationErrors,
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
    number: u32,
    preview: Report,
}

pub async fn rollback(
    request: &Request,
    to: Option<u32>,
    is_confirmed: bool,
    sink: &dyn Sink,
) -> Result<EnvironmentReport> {
    let setup = &Setup::open(request, sink)?;
    let name = &setup.only_environment("rollback")?.name;
    let sites = Site::open_all(setup).await?;
    let site = sites.first().context("there is no environment")?;
    site.check_owners()?;
    let mut stacks = last_revisions(site).await?;
    ensure!(
        to.is_none() || (setup.is_narrowed() && stacks.len() == 1),
        "--to is a revision of one stack; name it with --stack"
    );
    let newest = stacks
        .iter()
        .max_by_key(|last| last.version)
        .with_context(|| format!("{name} has no revision to take back"))?;
    if !setup.is_narrowed() {
        let (position, run) = (newest.position, newest.revision.run.clone());
        if let Some(deletion) = newest
            .deletion
            .as_ref()
            .filter(|own| Some(&own.run) != run.as_ref())
        {
            bail!(
                "the last apply in {name} changed no stack that is left, and {}; `rollback --stack NAME` undoes an earlier change",
                deletion.describe()
            );
        }
        let deletions = stacks.iter().filter_map(|last| last.deletion.as_ref());
        for deletion in deletions.filter(|own| Some(&own.run) == run.as_ref()) {
            sink.emit(
                None,
                Event::Warning(&format!("the last apply also {}", deletion.describe())),
            );
        }
        stacks.retain(|last| {
            last.position == position || (run.is_some() && last.revision.run == run)
        });
    }
    let is_in_run = |stack: &&Stack| {
        stacks
            .iter()
            .any(|last| last.set.full_name() == stack.full_name())
    };
    let takes_from: Rc<[Stack]> = site.existing.iter().filter(is_in_run).cloned().collect();
    for last in stacks.extract_if(.., |last| !last.can_go_back && !setup.is_narrowed()) {
        site.sink_for(last.set).note("it stays, since it has no earlier revision that succeeded; `delete --stack` removes it");
    }
    ensure!(
        !stacks.is_empty(),
        "no stack of the last run in {name} has an earlier revision that succeeded"
    );

    let (mut going, mut faults) = (Vec::from_iter(site.sets().map(|_| None)), Vec::new());
    for (last, prepared) in stacks.iter().zip(
        join_all(
            stacks
                .iter()
                .map(|last| prepare(site, last, to, &takes_from)),
        )
        .await,
    ) {
        match prepared {
            Ok(prepared) => going[last.position] = Some(prepared),
            Err(error) => faults.extend(site.faults_of(last.set, error)),
        }
    }
    ValidationErrors::check(faults)?;
    let mut summary = Vec::new();
    for (set, own) in site
        .sets()
        .zip(&going)
        .filter_map(|(set, own)| Some((set, own.as_ref()?)))
    {
        site.sink_for(set)
            .note(&format!("going back to revision {}", own.number));
        site.sink_for(set)
            .emit(None, Event::Previewed(&own.preview));
        summary.push((set.name.as_str(), own.number, &own.preview));
    }
    if !is_confirmed && !request.options.mode.is_preview() {
        match sink
            .ask(Question::RollBackStacks(&summary), &site.place())
            .await
        {
            Answer::Yes => {}
            Answer::No => bail!("nothing was written"),
            Answer::NobodyToAsk => {
                bail!("nothing was written: without a terminal to ask on, --yes is required")
            }
        }
    }
    Ok(EnvironmentReport::new(name, go_back(site, &going).await))
}

async fn prepare(
    site: &Site<'_>,
    last: &Last<'_>,
    to: Option<u32>,
    takes_from: &Rc<[Stack]>,
) -> Result<Going> {
    let mut asked = site.change(last.set);
    asked.options.takes_from = takes_from.clone();
    // So that a rollback that is cut short finds the same stacks again.
    if let Some(history) = &mut asked.options.history_options {
        history.run = last
            .revision
            .run
            .clone()
            .filter(|_| !site.setup.is_narrowed());
    }
    let (change, loaded, revision) = asked.back_to(&site.home, last.set, to).await?;
    let mut previewing = change.clone();
    (previewing.options.mode, previewing.options.consent) = (Mode::Diff, Consent::default());
    let mut preview = Box::pin(previewing.apply(&loaded, &site.sink_for(last.set).quiet())).await?;
    preview.plan_id = None;
    refuse_conflicts(&preview)?;
    Ok(Going {
        change,
        loaded,
        number: revision.number,
        preview,
    })
}

/// The dependents first. One that fails holds no other back.
async fn go_back(site: &Site<'_>, going: &[Option<Going>]) -> Vec<StackReport> {
    let known = going.iter().map(|own| Known {
        plan: own.as_ref().map(|own| &*own.loaded.plan),
        looked_up: &[],
    });
    let reversed = order::for_removal(
        &Vec::from_iter(known),
        &site.environment.edges,
        &site.home.catalog(),
    );
    let turns = Turns::new(&reversed);
    let visits = site.sets().enumerate().map(async |(position, set)| {
        let _ = turns.wait(position, |_| {}).await;
        let mut report = None;
        if let Some(Going { change, loaded, .. }) = &going[position] {
            let sink = site.sink_for(set);
            report = Some(StackReport::of(
                set,
                Box::pin(change.apply(loaded, &sink)).await,
                &sink,
            ));
        }
        turns.end(position, true);
        report
    });
    join_all(visits).await.into_iter().flatten().collect()
}
