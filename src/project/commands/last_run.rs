//! What an environment's histories tell of its last apply.

use crate::{
    inventory::{ApplySet, History, Revision, rollback_target},
    manifest::{
        Object,
        text::{some_of, to_json},
    },
    project::site::Site,
};
use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};

/// On a revision. A deleted stack takes its history along, so the apply that deleted it would leave no trace.
const DELETION: &str = "kstack.dev/deleted-stacks";

#[derive(Serialize, Deserialize)]
pub struct Deletion {
    pub run: String,
    stacks: Vec<String>,
}

impl Deletion {
    pub fn describe(&self) -> String {
        let names = some_of(&self.stacks, 5);
        format!(
            "deleted the stack {names}, which only an apply with it in the project file brings back"
        )
    }
}

pub struct Last<'a> {
    /// Among the environment's stacks, with the dropped ones last.
    pub position: usize,
    pub set: &'a ApplySet,
    pub revision: Revision,
    /// The `resourceVersion` of that revision, which tells the order of two runs where their clocks would not.
    pub version: Option<u128>,
    pub can_go_back: bool,
    /// What was deleted while this was the environment's newest revision.
    pub deletion: Option<Deletion>,
    history: History,
}

pub async fn last_revisions<'a>(site: &'a Site<'_>) -> Result<Vec<Last<'a>>> {
    let existing = site
        .sets()
        .enumerate()
        .filter(|(_, set)| site.setup.selects(set) && site.found(set).is_some());
    let reads = existing.map(async |(position, set)| {
        let history = History::list(&site.home.cluster, set)
            .await
            .with_context(|| format!("cannot read the history of stack {}", set.name))?;
        let mut revisions = history.revisions()?;
        let state = site
            .record(set)
            .map(|record| record.stack_state.clone())
            .unwrap_or_default();
        let can_go_back = rollback_target(&revisions, &state).is_some();
        anyhow::Ok(revisions.pop().map(|revision| {
            let secret = history.metadata(revision.number);
            let version = secret.and_then(|secret| secret.resource_version().parse().ok());
            let deletion =
                secret.and_then(|secret| serde_json::from_str(secret.annotation(DELETION)?).ok());
            Last {
                position,
                set,
                revision,
                version,
                can_go_back,
                deletion,
                history,
            }
        }))
    });
    Ok(try_join_all(reads).await?.into_iter().flatten().collect())
}

/// Before this run deletes them, says so on the newest revision of the stacks that stay.
pub async fn note_deletion(site: &Site<'_>, going: &[ApplySet]) -> Result<()> {
    let mut staying = last_revisions(site).await?;
    staying.retain(|last| {
        going
            .iter()
            .all(|set| set.full_name() != last.set.full_name())
    });
    let Some(newest) = staying.iter().max_by_key(|last| last.version) else {
        return Ok(());
    };
    let deletion = Deletion {
        run: site.setup.run.clone(),
        stacks: going.iter().map(|set| site.name_of(set)).collect(),
    };
    newest
        .history
        .annotate(newest.revision.number, DELETION, &to_json(&deletion))
        .await
}
