//! Making a revision of an apply that has changed something, or failed.

use super::options::{ApplyOptions, HistoryOptions};
use crate::{
    cluster::Cluster,
    deploy::engine::{Action, Context, Event, Report},
    inventory::{ApplySet, Contents, History, Packed, Revision, RevisionResult},
    manifest::{sensitive::redact_distinctive, text::shorten},
    plan::{Coverage, Plan},
};
use anyhow::Result;
use serde_json::Value;

/// The description is an annotation, and every listing carries it.
const LONGEST_MESSAGE: usize = 1000;

/// What a new revision needs to know. Nobody else changes it under the lock, so it can be read during the work.
pub struct RevisionContext<'a> {
    history: History<'a>,
    caller: Value,
}

impl<'a> RevisionContext<'a> {
    pub async fn read(cluster: &'a Cluster, stack: &'a ApplySet) -> Result<Self> {
        let (history, caller) = tokio::join!(History::list(cluster, stack), cluster.user_info());
        Ok(Self {
            history: history?,
            caller,
        })
    }
}

/// The apply has taken effect either way, so a failure here is only a warning.
pub async fn record(
    context: Context<'_>,
    plan: &Plan,
    stack: &ApplySet,
    options: &ApplyOptions,
    adopted: Vec<String>,
    revision_context: Option<RevisionContext<'_>>,
    report: &mut Report,
) {
    let Some(history_options) = &options.history_options else {
        return;
    };
    let left = report
        .outcomes
        .iter()
        .filter(|outcome| matches!(outcome.action, Some(Action::Leftover | Action::Kept)));
    let unpruned = left
        .map(|outcome| &outcome.id)
        .chain(&plan.spared)
        .cloned()
        .collect();
    let contents = Contents {
        unpruned,
        adopted,
        ..Contents::of(plan, &stack.namespace)
    };
    let adding = async {
        let reading = async {
            match revision_context {
                Some(revision_context) => Ok(revision_context),
                None => RevisionContext::read(&context.home.cluster, stack).await,
            }
        };
        let (revision_context, packed) = tokio::join!(reading, contents.pack());
        add(
            context,
            revision_context?,
            packed?,
            plan.coverage,
            history_options,
            &options.manager.0,
            report,
        )
        .await
    };
    let why = match context.stop.finishing(adding).await {
        Ok(Ok(number)) => return report.revision = number,
        Ok(Err(error)) => format!("{error:#}"),
        Err(stopped) => stopped.to_string(),
    };
    context.emit(Event::Warning(&format!("the history of stack {} was not kept up, so this apply may not be there to roll back to: {why}", stack.name)));
}

async fn add(
    context: Context<'_>,
    RevisionContext { history, caller }: RevisionContext<'_>,
    packed: Packed,
    coverage: Coverage,
    history_options: &HistoryOptions,
    manager: &str,
    report: &Report,
) -> Result<Option<u32>> {
    let cluster = &context.home.cluster;
    if report.succeeded() && !report.has_changes() && history.ends_with(&packed)? {
        return Ok(None);
    }
    let tally: Vec<String> = report
        .tally()
        .iter()
        .map(|(word, number)| format!("{number} {word}"))
        .collect();
    let number = history.next_number();
    let revision = Revision {
        number,
        time: cluster.now(),
        user: caller["username"]
            .as_str()
            .map_or_else(whoami::username, String::from),
        message: shorten(
            &redact_distinctive(&history_options.message),
            LONGEST_MESSAGE,
        ),
        result: if report.succeeded() {
            RevisionResult::Succeeded
        } else {
            RevisionResult::Failed
        },
        summary: tally.join(", "),
        is_partial: coverage == Coverage::Part,
        field_manager: manager.into(),
    };
    history.add(revision, packed, history_options.limit).await?;
    Ok(Some(number))
}
