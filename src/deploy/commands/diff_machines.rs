//! `diff machines -f`

use super::{
    run::{Run, Settings},
    scope::{Intent, Scope},
    sink::Sink,
};
use crate::{
    cluster::Query,
    deploy::{
        engine::{Event, Purpose, Report},
        prediction::{self, DeployerDryRun, Own},
        reconcile::{Apply, ApplyOptions, Mode},
    },
    machines::{FieldChange, PredictedChange, forecast, preview},
    manifest::{Manifest, Object, ObjectId, text::some_of},
    ownership::Conflicts,
    plan::{HookEvent, HookSelection, InputObject, Plan, hook},
    source::Source,
};
use anyhow::{Context as _, Result, bail, ensure};
use futures::future::try_join_all;
use std::collections::HashMap;

pub struct MachinesRequest {
    pub source: Source,
    /// `[NAMESPACE/]NAME`
    pub stack: Option<String>,
    /// Whether the stack's members that the input lacks would be deleted.
    pub prune: bool,
    /// Who deploys the edit, where the objects do not tell.
    pub field_manager: Option<String>,
    pub settings: Settings,
}

/// What an edit would do to Machines, whoever deploys it.
pub async fn diff_machines(request: &MachinesRequest, sink: &dyn Sink) -> Result<Vec<FieldChange>> {
    let scope = Scope {
        source: Some(request.source.clone()),
        stack: request.stack.clone(),
        ..Scope::default()
    };
    let loaded = scope
        .load(
            &request.settings,
            Intent::new(Purpose::Apply, HookSelection::NO_HOOKS),
            sink,
        )
        .await?;
    let run = &Run::announced(loaded, &request.settings, sink)?;
    let (plan, stop) = (&run.loaded.plan, &run.start_clock());
    refuse_hooks(plan)?;
    // The question is what the edit does, not whether it needs --force-conflicts.
    let options = &ApplyOptions {
        mode: Mode::Diff,
        conflicts: Conflicts::Force,
        prune: request.prune,
        ..ApplyOptions::default()
    };
    let context = run.context(stop, &|_| {});
    let mut report = Apply {
        context,
        plan,
        stack: run
            .loaded
            .stack
            .as_ref()
            .filter(|_| request.stack.is_some()),
        options,
    }
    .run()
    .await?;
    let proposing = changes_by_deployers(request.field_manager.as_deref(), run, &mut report);
    let predicted_changes = stop.or_fail(proposing).await?;
    run.emit(Event::Previewed(&report));
    ensure!(report.succeeded(), "the server would not take this edit");
    let is_placed = request
        .settings
        .connection
        .options
        .explicit_namespace()
        .is_some();
    stop.or_fail(note_new_objects(run, &predicted_changes, is_placed))
        .await?;
    stop.or_fail(forecast(run, predicted_changes)).await
}

/// Takes the objects that other tools deploy out of the report, since what kstack would do to them is beside the point.
async fn changes_by_deployers(
    manager: Option<&str>,
    run: &Run<'_>,
    report: &mut Report,
) -> Result<Vec<PredictedChange>> {
    let mut objects: Vec<&InputObject> = run.loaded.plan.objects().collect();
    objects.retain(|object| is_judged(object.id()) && !run.loaded.plan.has_late_kind(object.id()));
    let outcomes: HashMap<_, _> = report.outcomes.iter().map(|own| (&own.id, own)).collect();
    let by_kstack = |id: &ObjectId| {
        outcomes
            .get(id)
            .map_or(Own::Fails, |outcome| Own::of(outcome))
    };
    let warn = |text: &str| run.emit(Event::Warning(text));
    let dry_run = DeployerDryRun::new(&run.loaded.home.cluster, manager, &warn);
    let foreign = dry_run.predicted_changes(&objects, by_kstack).await?;
    report
        .outcomes
        .retain(|outcome| !foreign.contains_key(&outcome.id));
    let mut predicted_changes = changes_by_kstack(report);
    predicted_changes.extend(foreign.into_values());
    Ok(predicted_changes)
}

fn refuse_hooks(plan: &Plan) -> Result<()> {
    for Manifest { origin, body } in &plan.hooks {
        ensure!(
            !is_judged(&body.destined_id()) || !hook::runs_on(body, &[HookEvent::Upgrade]),
            "{origin}: {} is a hook, which an upgrade may delete and make anew along with any Machines under it",
            body.id().short()
        );
    }
    Ok(())
}

/// Deployers often add the namespace, and an object that is looked for in another would pass as new whatever it changes.
async fn note_new_objects(
    run: &Run<'_>,
    predicted_changes: &[PredictedChange],
    is_placed: bool,
) -> Result<()> {
    let cluster = &run.loaded.home.cluster;
    let new = predicted_changes
        .iter()
        .filter(|predicted_change| predicted_change.is_new);
    let new: Vec<&InputObject> = new
        .filter_map(|predicted_change| run.loaded.plan.object(&predicted_change.live.id()))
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

fn changes_by_kstack(report: &Report) -> Vec<PredictedChange> {
    let judged = report
        .outcomes
        .iter()
        .filter(|outcome| is_judged(&outcome.id));
    judged.filter_map(prediction::of_outcome).collect()
}

async fn forecast(
    run: &Run<'_>,
    predicted_changes: Vec<PredictedChange>,
) -> Result<Vec<FieldChange>> {
    let cluster_handle = &run.loaded.home;
    forecast::of_changes(
        &cluster_handle.cluster,
        &cluster_handle.catalog(),
        predicted_changes,
        &|text| run.emit(Event::Warning(text)),
    )
    .await
}

/// What the changes of kstack's own diff would do to Machines.
pub(super) async fn field_changes(run: &Run<'_>, report: &Report) -> Result<Vec<FieldChange>> {
    forecast(run, changes_by_kstack(report)).await
}
