//! Where `stack` and `reload` meet: `apply --reload`, and the workloads that a `diff` would leave stale.

use super::trigger::DEFAULT_PARALLEL;
use crate::{
    cli::stack_flags::Loaded,
    cluster::{DryRun, Stop},
    manifest::{ObjectId, text::some_of},
    output::{console, reload::RestartReporter},
    reload::{
        Event,
        impact::{self, Changed, Impact},
        restart::{Causes, Restart, Restarter, Strategy},
        source::SourceName,
        trigger::Trigger,
    },
    stack::report::{Action, Outcome, Report},
};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, HashMap};

/// The workloads that the apply's changes reach, each with its own outcome if it is in the input.
///
/// One whose template changes is left out: it rolls anyway, and its new pods read the new data.
async fn impacts<'r>(loaded: &Loaded, report: &'r Report) -> Result<Vec<(Impact, Option<&'r Outcome>)>> {
    let mut changes: BTreeMap<String, Vec<Changed>> = BTreeMap::new();
    for outcome in &report.outcomes {
        let changed =
            loaded.plan.get(&outcome.id).and_then(|node| Changed::new(&outcome.id, &node.body, &outcome.effect.keys));
        changed.into_iter().for_each(|changed| changes.entry(outcome.id.namespace.clone()).or_default().push(changed));
    }
    let assessed = impact::assess(&loaded.cluster, &loaded.catalog, &changes).await;
    let (impacts, unreadable) = assessed.context("cannot find the consumers of the changed configuration")?;
    if !unreadable.is_empty() {
        console::warn(&format!(
            "no permission to list {}, so some consumers of the changes may be missed",
            some_of(unreadable, 6)
        ));
    }
    let outcomes: HashMap<&ObjectId, &Outcome> = report.outcomes.iter().map(|outcome| (&outcome.id, outcome)).collect();
    let paired = impacts.into_iter().map(|impact| (outcomes.get(&impact.id).copied(), impact));
    let staying = paired.filter(|(outcome, _)| {
        outcome.is_none_or(|outcome| !outcome.effect.template && outcome.action != Some(Action::Pruned))
    });
    Ok(staying
        .map(|(outcome, impact)| (impact, outcome.filter(|outcome| outcome.action <= Some(Action::Unchanged))))
        .collect())
}

/// What `--reload` restarts a workload for. One that the apply failed on or skipped is not restarted.
fn causes(impact: &Impact, outcome: Option<&Outcome>) -> Causes {
    match outcome {
        Some(outcome) if outcome.action.is_none() => Causes::new(),
        Some(_) => impact.consumed.clone(),
        None => impact.opted_in.clone(),
    }
}

pub async fn restart(
    loaded: &Loaded,
    report: &Report,
    stop: &Stop,
    dry_run: DryRun,
    wait: bool,
    prints: bool,
) -> Result<Vec<Restart>> {
    let impacts = impacts(loaded, report).await?;
    let chosen = impacts.iter().map(|(impact, outcome)| (impact.id.clone(), causes(impact, *outcome)));
    let chosen: Vec<_> = chosen.filter(|(_, causes)| !causes.is_empty()).collect();
    let (cluster, catalog) = (&loaded.cluster, &loaded.catalog);
    let restarter = Restarter {
        cluster,
        catalog,
        strategy: Strategy::Annotations,
        dry_run,
        includes_jobs: false,
        is_automatic: false,
    };
    let reporter = RestartReporter::for_run(prints, dry_run);
    Ok(Trigger { restarter, stop, events: &|event: Event| reporter.on(event), wait, max_parallel: DEFAULT_PARALLEL }
        .run(&chosen)
        .await)
}

pub type Affected = Vec<(ObjectId, Vec<SourceName>)>;

/// The workloads that the apply would restart, and those that it would leave stale.
pub async fn forecast(loaded: &Loaded, report: &Report, reloads: bool) -> Result<(Affected, Affected)> {
    let (mut restarted, mut stale) = (Vec::new(), Vec::new());
    for (impact, outcome) in impacts(loaded, report).await? {
        let causes: Vec<_> = causes(&impact, outcome).into_keys().collect();
        if reloads && !causes.is_empty() {
            restarted.push((impact.id, causes));
        } else if !impact.stale.is_empty() {
            stale.push((impact.id, impact.stale));
        }
    }
    Ok((restarted, stale))
}
