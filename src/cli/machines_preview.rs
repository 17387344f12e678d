//! `kubectl kstack diff machines -f`

use super::{Exit, Session, input::InputFlags, session::TimeoutFlag, stack_flags};
use crate::{
    machines::{
        forecast,
        preview::{self, Effect, FieldChange},
    },
    manifest::{ObjectId, proposal::Proposal},
    output::{self, Format, console, run::print_problems},
    stack::{
        apply::{Apply, Mode, Options},
        context::Context,
        fields::managers::Conflicts,
        load::{Loaded, Purpose},
        node::InputObject,
        proposal::{self, Rehearsal},
        report::Report,
    },
};
use anyhow::{Result, ensure};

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
        .unless(deployers_proposals(
            request.field_manager,
            &loaded,
            &mut report,
        ))
        .await??;
    print_problems(&report);
    ensure!(report.succeeded(), "the server would not take this edit");
    let changes = stop.unless(forecast(&loaded, proposals)).await??;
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
    let by_kstack =
        |id: &ObjectId| proposal::of_outcome(report.outcomes.iter().find(|own| own.id == *id)?);
    let rehearsal = Rehearsal::new(&loaded.site.cluster, manager, &console::warn);
    let foreign = rehearsal.proposals(&objects, by_kstack).await?;
    report
        .outcomes
        .retain(|outcome| !foreign.contains_key(&outcome.id));
    let mut proposals = own_proposals(report);
    proposals.extend(foreign.into_values());
    Ok(proposals)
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
