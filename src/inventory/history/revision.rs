//! What is known of a revision without unpacking it, and which revisions count.

use crate::inventory::stack_state::StackState;
use crate::manifest::ChartVersion;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RevisionResult {
    /// Stored before the first write.
    Pending,
    Succeeded,
    Failed,
    /// A pending one whose run has died. It is never stored.
    Interrupted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    #[serde(rename = "revision")]
    pub number: u32,
    pub time: Timestamp,
    pub user: String,
    pub message: String,
    pub result: RevisionResult,
    pub summary: String,
    /// Whether `-l` left some of the stack out.
    #[serde(rename = "partial")]
    pub is_partial: bool,
    pub field_manager: String,
    /// The revision that it goes back to, if it is a rollback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollback_to: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart: Option<ChartVersion>,
    /// The files, the kustomization and the chart, as they were named.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// What the revisions of one run of a project share. A rollback has that of the run which it takes back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

impl Revision {
    pub fn is_good(&self) -> bool {
        self.result == RevisionResult::Succeeded
    }
}

pub fn last_good(revisions: &[Revision]) -> Option<&Revision> {
    revisions.iter().rfind(|revision| revision.is_good())
}

/// Where a rollback goes unless it is told. After a rollback that is the same place, and never forward again.
pub fn rollback_target(revisions: &[Revision], state: &StackState) -> Option<u32> {
    let (last, earlier) = revisions.split_last()?;
    let is_stored = |number: &u32| revisions.iter().any(|own| own.number == *number);
    // An older record does not say which revision its unfinished run has.
    let has_unstored_run = state.unfinished.is_some() && state.revision != Some(last.number);
    if has_unstored_run && let Some(target) = state.rollback_to {
        return Some(target);
    }
    match last.rollback_to {
        _ if has_unstored_run && last.is_good() => Some(last.number),
        // A rollback has the same manifests as its target.
        Some(target) => Some(target).filter(is_stored).or(Some(last.number)),
        None => last_good(earlier).map(|revision| revision.number),
    }
}

/// The numbers of the newest `limit` revisions, of which one is the last good one. A limit of 0 keeps all.
pub fn retained(revisions: &[Revision], limit: usize) -> Vec<u32> {
    let limit = if limit == 0 { revisions.len() } else { limit };
    let mut numbers: Vec<u32> = revisions
        .iter()
        .rev()
        .take(limit)
        .map(|revision| revision.number)
        .collect();
    if let Some(good) = revisions.iter().rfind(|revision| revision.is_good())
        && !numbers.contains(&good.number)
    {
        numbers.truncate(limit.saturating_sub(1).max(1));
        numbers.push(good.number);
    }
    // A deletion takes its hooks from this one.
    if let Some(whole) = revisions.iter().rfind(|revision| !revision.is_partial)
        && !numbers.contains(&whole.number)
    {
        numbers.push(whole.number);
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `+` is a success and `-` a failure.
    fn history(results: &str) -> Vec<Revision> {
        let each = (1..).zip(results.chars()).map(|(number, result)| Revision {
            number,
            time: Timestamp::UNIX_EPOCH,
            user: String::new(),
            message: String::new(),
            result: if result == '+' {
                RevisionResult::Succeeded
            } else {
                RevisionResult::Failed
            },
            summary: String::new(),
            is_partial: false,
            field_manager: String::new(),
            rollback_to: None,
            chart: None,
            source: String::new(),
            run: None,
        });
        each.collect()
    }

    #[test]
    fn the_last_good_revision_outlasts_any_number_of_failures() {
        assert_eq!(retained(&history("++++"), 3), [4, 3, 2]);
        assert_eq!(retained(&history("++----"), 3), [6, 5, 2]);
        assert_eq!(retained(&history("+--"), 1), [3, 1]);
        assert_eq!(retained(&history("+-"), 0), [2, 1]);
    }

    #[test]
    fn the_last_whole_revision_outlasts_those_of_parts() {
        let mut revisions = history("+++++");
        for revision in &mut revisions[2..] {
            revision.is_partial = true;
        }
        assert_eq!(retained(&revisions, 2), [5, 4, 2]);
    }

    #[test]
    fn a_second_rollback_goes_where_the_first_did() {
        for results in ["++-", "+++"] {
            let mut revisions = history(results);
            revisions[2].rollback_to = Some(1);
            let state = &StackState::default();
            assert_eq!(rollback_target(&revisions, state), Some(1));
            assert_eq!(rollback_target(&revisions[1..], state), Some(3));
        }
    }

    #[test]
    fn a_run_that_left_no_revision_is_what_a_rollback_undoes() {
        let target = |revision, rollback_to| {
            let unfinished = Some(crate::plan::Unfinished::Upgrade);
            rollback_target(
                &history("+++"),
                &StackState {
                    unfinished,
                    revision,
                    rollback_to,
                    ..StackState::default()
                },
            )
        };
        assert_eq!(
            [target(Some(4), None), target(None, None)],
            [Some(3), Some(3)]
        );
        assert_eq!(target(Some(4), Some(1)), Some(1));
        // It was killed after its revision had been marked.
        assert_eq!(target(Some(3), None), Some(2));
    }

    #[test]
    fn a_rollback_passes_over_failures() {
        let target = |results| rollback_target(&history(results), &StackState::default());
        assert_eq!(
            [target("++"), target("++--"), target("+-+"), target("-+")],
            [Some(1), Some(2), Some(1), None]
        );
    }
}
