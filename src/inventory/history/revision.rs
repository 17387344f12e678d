//! What is known of a revision without unpacking it, and which revisions count.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RevisionResult {
    Succeeded,
    Failed,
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
}

impl Revision {
    pub fn is_good(&self) -> bool {
        self.result == RevisionResult::Succeeded
    }
}

/// The newest good revision before the last one. `revisions` are in order.
pub fn rollback_target(revisions: &[Revision]) -> Option<&Revision> {
    revisions
        .iter()
        .rev()
        .skip(1)
        .find(|revision| revision.is_good())
}

/// The numbers of the newest `limit` revisions, of which one is the last good one. A limit of 0 keeps all.
pub(super) fn retained(revisions: &[Revision], limit: usize) -> Vec<u32> {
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
    fn a_rollback_passes_over_failures() {
        let target = |results| rollback_target(&history(results)).map(|revision| revision.number);
        assert_eq!(
            [target("++"), target("++--"), target("+-+"), target("-+")],
            [Some(1), Some(2), Some(1), None]
        );
    }
}
