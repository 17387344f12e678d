//! `diff machines -f`

use super::{
    run::{Run, Scope, Settings},
    sink::Sink,
};
use crate::{
    cluster::Query,
    machines::{
        forecast,
        preview::{self, FieldChange},
    },
    manifest::{Manifest, Object, ObjectId, proposal::Proposal, text::some_of},
    source::Source,
    stack::{
        apply::{Apply, Mode, Options},
        event::Event,
        fields::managers::Conflicts,
        hook::{self, Occasion},
        load::{Programme, Purpose},
        node::InputObject,
        plan::Plan,
        proposal::{self, Own, Rehearsal},
        report::Report,
    },
};
use anyhow::{Context as _, Result, bail, ensure};
use futures::future::try_join_all;
use std::collections::HashMap;

pub struct MachinesRequest {
    pub source: Source,
    /// Who deploys the edit, where the objects do not tell.
    pub field_manager: Option<String>,
    pub settings: Settings,
}

/// What an edit would do to Machines, whoever deploys it.
pub async fn diff_machines(request: &MachinesRequest, sink: &dyn Sink) -> Result<Vec<FieldChange>> {
    let connection = &request.settings.connection;
    let scope = Scope {
        source: Some(request.source.clone()),
        ..Scope::default()
    };
    let loaded = scope
        .load(connection, Purpose::Apply, Programme::NO_HOOKS, sink)
        .await?;
    let run = &Run::announced(loaded, &request.settings, sink)?;
    let (plan, stop) = (&run.loaded.plan, &run.start_clock());
    refuse_hooks(plan)?;
    // The question is what the edit does, not whether it needs --force-conflicts.
    let options = &Options {
        mode: Mode::Diff,
        conflicts: Conflicts::Force,
        ..Options::default()
    };
    let context = run.context(stop, &|_| {});
    let mut report = Apply {
        context,
        plan,
        stack: None,
        options,
    }
    .run()
    .await?;
    let proposing = deployers_proposals(request.field_manager.as_deref(), run, &mut report);
    let proposals = stop.or_fail(proposing).await?;
    run.emit(Event::Previewed(&report));
    ensure!(report.succeeded(), "the server would not take this edit");
    let is_placed = connection.options.explicit_namespace().is_some();
    stop.or_fail(note_new_objects(run, &proposals, is_placed))
        .await?;
    stop.or_fail(forecast(run, proposals)).await
}

/// Takes the objects that other tools deploy out of the report, since what kstack would do to them is beside the point.
async fn deployers_proposals(
    manager: Option<&str>,
    run: &Run<'_>,
    report: &mut Report,
) -> Result<Vec<Proposal>> {
    let mut objects: Vec<&InputObject> = run.loaded.plan.objects().collect();
    objects.retain(|object| is_judged(object.id()) && !run.loaded.plan.has_late_kind(object.id()));
    let outcomes: HashMap<_, _> = report.outcomes.iter().map(|own| (&own.id, own)).collect();
    let by_kstack = |id: &ObjectId| {
        outcomes
            .get(id)
            .map_or(Own::Fails, |outcome| Own::of(outcome))
    };
    let warn = |text: &str| run.emit(Event::Warning(text));
    let rehearsal = Rehearsal::new(&run.loaded.site.cluster, manager, &warn);
    let foreign = rehearsal.proposals(&objects, by_kstack).await?;
    report
        .outcomes
        .retain(|outcome| !foreign.contains_key(&outcome.id));
    let mut proposals = own_proposals(report);
    proposals.extend(foreign.into_values());
    Ok(proposals)
}

fn refuse_hooks(plan: &Plan) -> Result<()> {
    for Manifest { origin, body } in &plan.hooks {
        ensure!(
            !is_judged(&body.destined_id()) || !hook::runs_on(body, &[Occasion::Upgrade]),
            "{origin}: {} is a hook, which an upgrade may delete and make anew along with any Machines under it",
            body.id().short()
        );
    }
    Ok(())
}

/// Deployers often add the namespace, and an object that is looked for in another would pass as new whatever it changes.
async fn note_new_objects(run: &Run<'_>, proposals: &[Proposal], is_placed: bool) -> Result<()> {
    let cluster = &run.loaded.site.cluster;
    let new = proposals.iter().filter(|proposal| proposal.is_new);
    let new: Vec<&InputObject> = new
        .filter_map(|proposal| run.loaded.plan.object(&proposal.live.id()))
        .collect();
    let defaulted = new
        .iter()
        .filter(|object| !is_placed && object.id().namespace == cluster.namespace());
    let searches = defaulted.map(async |InputObject { handle, .. }| {
        let query = Query::new(&handle.resource, "")
            .named(&handle.id.name)
            .metadata_only();
        cluster.list(&query).await.with_context(|| {
            format!("{} is not in namespace {}, and others cannot be searched; say with -n where the edit goes", handle.id.short(), cluster.namespace())
        })
    });
    if let Some(namesake) = try_join_all(searches).await?.concat().first() {
        bail!(
            "{} is not in namespace {}, but there is one in {}; say with -n where the edit goes",
            namesake.id().short(),
            cluster.namespace(),
            namesake.namespace()
        );
    }
    if !new.is_empty() {
        run.emit(Event::Note(&format!(
            "new: {}",
            some_of(new.iter().map(|object| object.id()), 5)
        )));
    }
    Ok(())
}

fn is_judged(id: &ObjectId) -> bool {
    id.cluster.is_home() && preview::is_relevant(id)
}

fn own_proposals(report: &Report) -> Vec<Proposal> {
    let judged = report
        .outcomes
        .iter()
        .filter(|outcome| is_judged(&outcome.id));
    judged.filter_map(proposal::of_outcome).collect()
}

async fn forecast(run: &Run<'_>, proposals: Vec<Proposal>) -> Result<Vec<FieldChange>> {
    let site = &run.loaded.site;
    forecast::of_proposals(&site.cluster, &site.catalog(), proposals, &|text| {
        run.emit(Event::Warning(text))
    })
    .await
}

/// What the changes of kstack's own diff would do to Machines.
pub(super) async fn field_changes(run: &Run<'_>, report: &Report) -> Result<Vec<FieldChange>> {
    forecast(run, own_proposals(report)).await
}
