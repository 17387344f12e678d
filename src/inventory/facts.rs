//! What is true of a member for as long as it is one.

use super::stack_state::MEMO;
use crate::manifest::{Json, Object, ObjectId, text::to_json};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// Where a kpt inventory has them, since its list has no room.
const ANNOTATION: &str = "kstack.dev/member-facts";

pub type Facts = BTreeMap<ObjectId, MemberFacts>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MemberFacts {
    /// It was there before the stack, so no rollback deletes it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub adopted: bool,
    /// For a Job with a TTL, which may be gone without having to run again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ran: Option<JobRun>,
    /// It is being replaced, and its autoscaler had given it this many replicas.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<u64>,
    /// It is being deleted through Karmada, and its copies have not been seen to go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copies: Option<Copies>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Copies {
    /// Of the object that they are copies of.
    pub uid: String,
    /// The member clusters that had one.
    pub members: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobRun {
    /// Of the manifest with which it was started.
    pub digest: String,
    /// Whether it was seen to succeed.
    pub succeeded: bool,
    /// The digest covers the stack's label, which was this one if the stack has been renamed since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// Records before format 4 have their Jobs in the memo, by `[CLUSTER:]NAMESPACE/NAME`.
pub(super) fn in_memo(record: &Value) -> Facts {
    let memo: Value =
        serde_json::from_str(record.annotation(MEMO).unwrap_or_default()).unwrap_or_default();
    let mut facts = Facts::new();
    for (key, digest) in memo["finishedJobs"].entries() {
        let (cluster, place) = key.split_once(':').unwrap_or(("home", key));
        let (namespace, name) = place.split_once('/').unwrap_or_default();
        let id =
            ObjectId::new("batch", "Job", namespace, name).in_cluster(&cluster.to_owned().into());
        let succeeded = !memo["unawaitedJobs"].items().iter().any(|own| own == key);
        facts.entry(id).or_default().ran = Some(JobRun {
            digest: digest.text().into(),
            succeeded,
            label: None,
        });
    }
    facts
}

pub(super) fn in_annotation(record: &Value) -> Result<Facts, String> {
    let stored = serde_json::from_str::<Vec<(ObjectId, MemberFacts)>>(
        record.annotation(ANNOTATION).unwrap_or("[]"),
    );
    stored
        .map(Facts::from_iter)
        .map_err(|_| format!("its annotation {ANNOTATION} is damaged"))
}

/// Adoption matters only to a rollback, which an inventory does not have. Copies would not fit in an annotation.
pub(super) fn put_in_annotation(facts: &Facts, patch: &mut Value) {
    let stored = Vec::from_iter(
        facts
            .iter()
            .filter(|(_, own)| own.ran.is_some() || own.replicas.is_some()),
    );
    let text = (!stored.is_empty()).then(|| to_json(&stored));
    patch.put(&["metadata", "annotations", ANNOTATION], text);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::ClusterName;
    use serde_json::json;

    #[test]
    fn the_jobs_of_an_older_memo_are_read_in_every_cluster() {
        let memo = json!({"finishedJobs": {"ns/a": "1", "edge:ns/b": "2"}, "unawaitedJobs": ["edge:ns/b"]});
        let facts = in_memo(&json!({"metadata": {"annotations": {MEMO: memo.to_string()}}}));
        let ran = |name, cluster: &ClusterName| {
            let run = facts[&ObjectId::new("batch", "Job", "ns", name).in_cluster(cluster)]
                .ran
                .clone()
                .unwrap();
            (run.digest, run.succeeded)
        };
        assert_eq!(ran("a", &ClusterName::Home), ("1".into(), true));
        assert_eq!(ran("b", &ClusterName::new("edge")), ("2".into(), false));
    }
}
