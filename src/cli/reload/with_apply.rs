//! Where `stack` and `reload` meet: `apply --reload`, and the workloads that a `diff` would leave stale.

use super::trigger::DEFAULT_PARALLEL;
use crate::{
    output::console,
    reload::{
        Event, Events,
        after_apply::{Applied, Fate, Forecast, Restarted},
        impact::Changed,
        restart::{Occasion, Restarter, Strategy},
        trigger::Trigger,
    },
    stack::{
        apply::{Options, Wait},
        context::Context,
        load::Loaded,
        plan::Plan,
        report::{Action, Report},
    },
};
use anyhow::Result;

pub async fn restart(
    context: Context<'_>,
    plan: &Plan,
    report: &Report,
    options: &Options,
    events: Events<'_>,
) -> Restarted {
    let restarter = Restarter {
        cluster: &context.home.cluster,
        catalog: &context.home.catalog(),
        strategy: Strategy::Annotations,
        dry_run: options.mode.dry_run(),
        includes_jobs: false,
        // In a dry run the sources have not changed, so every marker would match.
        occasion: if options.mode.is_preview() {
            Occasion::Request
        } else {
            Occasion::Apply
        },
    };
    let trigger = Trigger {
        restarter,
        stop: context.stop,
        events,
        wait: options.wait != Wait::Dependencies,
        max_parallel: DEFAULT_PARALLEL,
    };
    applied(plan, report).restart(&trigger).await
}

pub async fn forecast(loaded: &Loaded, report: &Report, reloads: bool) -> Result<Forecast> {
    let events = |event: Event| {
        if let Event::Warning(text) = event {
            console::warn(text);
        }
    };
    let site = &loaded.site;
    applied(&loaded.plan, report)
        .forecast(&site.cluster, &site.catalog(), reloads, &events)
        .await
}

/// An apply's report in the terms of `reload`.
fn applied(plan: &Plan, report: &Report) -> Applied {
    let mut applied = Applied::default();
    for outcome in report
        .outcomes
        .iter()
        .filter(|outcome| outcome.id.cluster.is_home())
    {
        let id = &outcome.id;
        if let Some(object) = plan.object(id)
            && let Some(changed) = Changed::new(id, &object.body, &outcome.effect.keys)
        {
            applied
                .changes
                .entry(id.namespace.clone())
                .or_default()
                .push(changed);
        }
        let fate = match outcome.action {
            _ if outcome.effect.template => Fate::LosesItsPods,
            Some(Action::Pruned) => Fate::LosesItsPods,
            Some(action) if action.is_applied() => Fate::KeepsItsPods,
            Some(_) => continue,
            None => Fate::NotApplied,
        };
        applied.fates.insert(id.clone(), fate);
    }
    applied
}
