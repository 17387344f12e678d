//! Making a revision of an apply that has changed something, or failed.

use super::options::{Chronicle, Options};
use crate::{
    cluster::Cluster,
    manifest::{sensitive::redact_distinctive, text::shorten},
    stack::{
        context::Context,
        history::{Contents, Ending, History, Packed, Revision},
        membership::ApplySet,
        plan::{Coverage, Plan},
        {
            event::Event,
            report::{Action, Report},
        },
    },
};
use anyhow::Result;
use serde_json::Value;

/// The description is an annotation, and every listing carries it.
const LONGEST_MESSAGE: usize = 1000;

/// What a new revision needs to know. Nobody else changes it under the hold, so it can be read during the work.
pub struct Background<'a> {
    history: History<'a>,
    caller: Value,
}

impl<'a> Background<'a> {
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
    options: &Options,
    adopted: Vec<String>,
    background: Option<Background<'_>>,
    report: &mut Report,
) {
    let Some(chronicle) = &options.chronicle else {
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
            match background {
                Some(background) => Ok(background),
                None => Background::read(&context.home.cluster, stack).await,
            }
        };
        let (background, packed) = tokio::join!(reading, contents.pack());
        add(
            context,
            background?,
            packed?,
            plan.coverage,
            chronicle,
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
    Background { history, caller }: Background<'_>,
    packed: Packed,
    coverage: Coverage,
    chronicle: &Chronicle,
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
        message: shorten(&redact_distinctive(&chronicle.message), LONGEST_MESSAGE),
        result: if report.succeeded() {
            Ending::Succeeded
        } else {
            Ending::Failed
        },
        summary: tally.join(", "),
        is_partial: coverage == Coverage::Part,
        field_manager: manager.into(),
    };
    history.add(revision, packed, chronicle.limit).await?;
    Ok(Some(number))
}
