//! `status`

use super::{
    run::{Run, Settings},
    scope::{Intent, Scope},
    sink::Sink,
};
use crate::{
    cluster::DryRun,
    deploy::{
        engine::{Activity, Context, Purpose, Target},
        status::{StatusReport, rows},
    },
    plan::HookSelection,
};
use anyhow::Result;

pub struct StatusRequest {
    pub scope: Scope,
    pub settings: Settings,
    pub waits: bool,
}

pub async fn status(request: &StatusRequest, sink: &dyn Sink) -> Result<StatusReport> {
    let StatusRequest {
        scope,
        settings,
        waits,
    } = request;
    let loaded = scope
        .load(
            settings,
            Intent::new(Purpose::Inspect, HookSelection::NO_HOOKS),
            sink,
        )
        .await?;
    let run = Run::new(loaded, settings, sink)?;
    let target = if run.loaded.plan.nodes.is_empty() {
        run.loaded.target()
    } else {
        Target::Input(&run.loaded.plan)
    };
    let activity = if *waits {
        Activity::Waiting
    } else {
        Activity::Reading
    };
    let work = async |context: Context<'_>| rows::run(context, target, *waits).await;
    run.during(activity, DryRun::None, &run.start_clock(), work, |_| None)
        .await
}
