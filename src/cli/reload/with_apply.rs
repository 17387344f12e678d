//! Where `stack` and `reload` meet: baselines, `apply --reload`, and the workloads that a `diff` would leave stale.

use super::trigger::DEFAULT_PARALLEL;
use crate::{
    output::console,
    reload::{
        applied::{Applied, Fate},
        escort::{Escort, Forecast, Reach},
        event::{Event, Events},
        keys::Keys,
        restart::{Restart, Restarter, Strategy},
        source::SourceName,
        trigger::Trigger,
    },
    stack::{
        apply::{Companion, Existing, Options, Wait},
        context::Context,
        load::Loaded,
        plan::Plan,
        report::{Action, Report},
    },
};
use anyhow::Result;
use serde_json::Value;
use std::{cell::RefCell, collections::BTreeSet};

pub struct Reloads<'a> {
    plan: &'a Plan,
    options: &'a Options,
    events: Events<'a>,
    escort: Escort<'a>,
    restarts: RefCell<Vec<Restart>>,
}

impl<'a> Reloads<'a> {
    pub fn new(plan: &'a Plan, options: &'a Options, events: Events<'a>) -> Self {
        let escort = Escort::new(options.restarts_consumers, events);
        Self {
            plan,
            options,
            events,
            escort,
            restarts: RefCell::default(),
        }
    }

    pub fn into_restarts(self) -> Vec<Restart> {
        self.restarts.into_inner()
    }

    async fn keep_baselines(&self, context: Context<'_>, applied: &Applied) {
        let reach = Reach {
            cluster: &context.home.cluster,
            catalog: &context.home.catalog(),
        };
        // The apply itself reports a stop.
        let _ = context
            .stop
            .unless(self.escort.keep_baselines(reach, applied))
            .await;
    }
}

impl Companion for Reloads<'_> {
    async fn before_writes(&self, context: Context<'_>, existing: &[Existing<'_>]) {
        let is_due = |own: &Existing| !own.is_current && SourceName::of(own.object.id()).is_some();
        if !existing.iter().any(is_due) {
            return;
        }
        let mut applied = Applied::default();
        for own in existing
            .iter()
            .filter(|own| own.object.id().cluster.is_home())
        {
            let fate = if is_due(own) {
                Fate::KeepsItsPods
            } else {
                Fate::Untouched
            };
            applied.add(own.object.id(), &own.object.body, fate, &BTreeSet::new());
        }
        self.keep_baselines(context, &applied).await;
    }

    async fn after_writes(&self, context: Context<'_>, report: &Report) -> Vec<String> {
        let options = self.options;
        if !options.restarts_consumers {
            if report.has_changes() && !options.mode.is_preview() {
                self.keep_baselines(context, &applied(self.plan, report))
                    .await;
            }
            return Vec::new();
        }
        let trigger = Trigger {
            restarter: Restarter {
                cluster: &context.home.cluster,
                keys: &Keys::default(),
                strategy: Strategy::Annotations,
                dry_run: options.mode.dry_run(),
                includes_jobs: false,
                honours_pauses: false,
            },
            catalog: &context.home.catalog(),
            stop: context.stop,
            events: self.events,
            wait: options.wait != Wait::Dependencies,
            max_parallel: DEFAULT_PARALLEL,
        };
        let restarted = self
            .escort
            .restart(&trigger, &applied(self.plan, report))
            .await;
        self.restarts.replace(restarted.restarts);
        restarted.errors
    }
}

pub async fn forecast(loaded: &Loaded, report: &Report, reloads: bool) -> Result<Forecast> {
    if !reloads
        && report
            .outcomes
            .iter()
            .all(|outcome| outcome.effect.keys.is_empty())
    {
        return Ok(Forecast::default());
    }
    let events = |event: Event| {
        if let Event::Warning(text) = event {
            console::warn(text);
        }
    };
    let reach = Reach {
        cluster: &loaded.site.cluster,
        catalog: &loaded.site.catalog(),
    };
    Escort::new(reloads, &events)
        .forecast(reach, &applied(&loaded.plan, report))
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
        let fate = match outcome.action {
            _ if outcome.effect.starts_empty => Fate::StartsEmpty,
            _ if outcome.effect.template => Fate::LosesItsPods,
            Some(Action::Pruned) => Fate::LosesItsPods,
            Some(Action::Unchanged) => Fate::Untouched,
            Some(action) if action.is_applied() => Fate::KeepsItsPods,
            Some(_) => continue,
            None => Fate::NotApplied,
        };
        let manifest = plan
            .object(&outcome.id)
            .map_or(&Value::Null, |object| &object.body);
        applied.add(&outcome.id, manifest, fate, &outcome.effect.keys);
    }
    applied
}
