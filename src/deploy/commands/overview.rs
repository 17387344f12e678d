//! One line of `status` for a whole stack.

use super::{
    run::{Run, Settings},
    sink::Sink,
};
use crate::{
    cluster::ClusterHandle,
    deploy::{
        engine::{Loaded, Report, load},
        status::{Health, StatusRow, rows},
    },
    inventory::{ApplySet, History, Revision, RevisionResult, Stack, Summary, listing},
    manifest::ChartVersion,
};
use anyhow::Result;
use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

const AT_ONCE: usize = 16;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    #[serde(flatten)]
    pub summary: Summary,
    /// That of its worst member, and `NotFound` for a stack that has never been applied.
    pub health: Health,
    /// These are of its last revision, if the history may be read.
    pub revision: Option<u32>,
    pub result: Option<RevisionResult>,
    pub source: Option<String>,
    pub chart: Option<ChartVersion>,
    pub updated: Option<Timestamp>,
    /// The members that are not ready.
    pub problems: Vec<StatusRow>,
    pub errors: Vec<String>,
}

/// The stacks of a namespace, or of all if `is_everywhere`. Also gives that namespace, and the server's time.
pub async fn overviews(
    settings: &Settings,
    is_everywhere: bool,
    sink: &dyn Sink,
) -> Result<(Vec<Overview>, String, Timestamp)> {
    let home = &settings.connection.home().await?;
    let namespace = if is_everywhere {
        ""
    } else {
        home.cluster.namespace()
    };
    let summaries = stream::iter(listing::list(&home.cluster, namespace).await?);
    let each = summaries.map(|summary| Overview::read(summary, home, settings, false, sink));
    Ok((
        each.buffered(AT_ONCE).collect().await,
        namespace.into(),
        home.cluster.now(),
    ))
}

impl Overview {
    pub fn absent(set: &ApplySet) -> Self {
        Self::of(Summary::of_absent(set), Health::NotFound, None)
    }

    fn of(summary: Summary, health: Health, last: Option<Revision>) -> Self {
        Self {
            summary,
            health,
            revision: last.as_ref().map(|last| last.number),
            result: last.as_ref().map(|last| last.result),
            updated: last.as_ref().map(|last| last.time),
            chart: last.as_ref().and_then(|last| last.chart.clone()),
            source: last
                .map(|last| last.source)
                .filter(|source| !source.is_empty()),
            problems: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub async fn read(
        summary: Summary,
        home: &ClusterHandle,
        settings: &Settings,
        waits: bool,
        sink: &dyn Sink,
    ) -> Self {
        let set = ApplySet::new(&summary.name, &summary.namespace);
        let reading = async {
            let remotes = settings.connection.remotes(home).await?;
            let stack = Stack::ApplySet(load::at_home(set.clone(), home, &remotes).await?);
            let loaded = Loaded {
                home: home.clone(),
                remotes,
                plan: Default::default(),
                stack: Some(stack),
            };
            let run = Run::new(loaded, settings, sink)?;
            let (stop, events) = (run.start_clock(), |event: crate::deploy::Event| {
                run.emit(event)
            });
            rows::run(run.context(&stop, &events), run.loaded.target(), waits).await
        };
        let (status, history) = tokio::join!(Box::pin(reading), History::list(&home.cluster, &set));
        let mut last = history
            .ok()
            .and_then(|history| history.revisions().ok()?.pop());
        if let Some(last) = last
            .as_mut()
            .filter(|last| last.result == RevisionResult::Pending && summary.held_by.is_none())
        {
            last.result = RevisionResult::Interrupted;
        }
        let mut overview = Self::of(summary, Health::Ready, last);
        match status {
            Ok(status) => {
                overview.errors = status.errors.iter().map(ToString::to_string).collect();
                overview.problems = status
                    .rows
                    .into_iter()
                    .filter(|row| row.status != Health::Ready)
                    .collect();
            }
            Err(error) => overview.errors = Report::explain(&error),
        }
        let unknown = (!overview.errors.is_empty()).then_some(Health::Unknown);
        overview.health = overview
            .problems
            .iter()
            .map(|row| row.status)
            .chain(unknown)
            .max()
            .unwrap_or(Health::Ready);
        overview
    }
}
