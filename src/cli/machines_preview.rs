//! `kubectl kstack diff machines -f`

use super::{Exit, Session, input::InputFlags, session::TimeoutFlag, stack_flags};
use crate::{
    cluster::Query,
    machines::{
        forecast,
        preview::{self, Effect, FieldChange},
    },
    manifest::{Manifest, Object, ObjectId, proposal::Proposal, text::some_of},
    output::{self, Format, console, run::print_problems},
    stack::{
        apply::{Apply, Mode, Options},
        context::Context,
        fields::managers::Conflicts,
        hook::{self, Occasion},
        load::{Loaded, Purpose},
        node::InputObject,
        plan::Plan,
        proposal::{self, Own, Rehearsal},
        report::Report,
    },
};
use anyhow::{Context as _, Result, bail, ensure};
use futures::future::try_join_all;
use std::collections::HashMap;

pub struct Request<'a> {
    pub input: &'a InputFlags,
    pub field_manager: Option<&'a str>,
    pub timeout: &'a TimeoutFlag,
    pub expect_no_rollout: bool,
    pub format: Format,
}

pub async fn run(request: Request<'_>, session: &Session) -> Result<Exit> {
    let loaded = stack_flags::load(
        session,
        request.input,
        &Default::default(),
        None,
        Purpose::Apply,
    )
    .await?;
    console::name_place(&loaded.place());
    refuse_hooks(&loaded.plan)?;
    let stop = &request.timeout.start();
    let context = Context {
        site: &loaded.site,
        remotes: &loaded.remotes,
        home: &loaded.site,
        stop,
        events: &|_| {},
        concurrency: 16,
        patience: Default::default(),
        kind_rules: &Default::default(),
    };
    // The question is what the edit does, not whether it needs --force-conflicts.
    let options = &Options {
        mode: Mode::Diff,
        conflicts: Conflicts::Force,
        ..Options::default()
    };
    let mut report = Apply {
        context,
        plan: &loaded.plan,
        stack: None,
        options,
    }
    .run()
    .await?;
    let proposals = stop
        .or_fail(deployers_proposals(
            request.field_manager,
            &loaded,
            &mut report,
        ))
        .await?;
    print_problems(&report);
    ensure!(report.succeeded(), "the server would not take this edit");
    let is_placed = session.connection.explicit_namespace().is_some();
    stop.or_fail(note_new_objects(&loaded, &proposals, is_placed))
        .await?;
    let changes = stop.or_fail(forecast(&loaded, proposals)).await?;
    match request.format {
        Format::Json => console::json(&output::machines::PreviewJson { changes: &changes }),
        Format::Text => output::machines::print_preview(&changes),
    }
    let counts =
        |change: &FieldChange| !request.expect_no_rollout || change.effect >= Effect::MightReplace;
    Ok(Exit::from_success(!changes.iter().any(counts)))
}

/// Takes the objects that other tools deploy out of the report, since what kstack would do to them is beside the point.
async fn deployers_proposals(
    manager: Option<&str>,
    loaded: &Loaded,
    report: &mut Report,
) -> Result<Vec<Proposal>> {
    let mut objects: Vec<&InputObject> = loaded.plan.objects().collect();
    objects.retain(|object| is_judged(object.id()) && !loaded.plan.has_late_kind(object.id()));
    let outcomes: HashMap<_, _> = report.outcomes.iter().map(|own| (&own.id, own)).collect();
    let by_kstack = |id: &ObjectId| {
        outcomes
            .get(id)
            .map_or(Own::Fails, |outcome| Own::of(outcome))
    };
    let rehearsal = Rehearsal::new(&loaded.site.cluster, manager, &console::warn);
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
async fn note_new_objects(loaded: &Loaded, proposals: &[Proposal], is_placed: bool) -> Result<()> {
    let cluster = &loaded.site.cluster;
    let new = proposals.iter().filter(|proposal| proposal.is_new);
    let new: Vec<&InputObject> = new
        .filter_map(|proposal| loaded.plan.object(&proposal.live.id()))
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
        console::note(&format!(
            "new: {}",
            some_of(new.iter().map(|object| object.id()), 5)
        ));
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

async fn forecast(loaded: &Loaded, proposals: Vec<Proposal>) -> Result<Vec<FieldChange>> {
    let site = &loaded.site;
    forecast::of_proposals(&site.cluster, &site.catalog(), proposals, &console::warn).await
}

/// What the changes of kstack's own diff would do to Machines.
pub async fn field_changes(loaded: &Loaded, report: &Report) -> Result<Vec<FieldChange>> {
    forecast(loaded, own_proposals(report)).await
}
