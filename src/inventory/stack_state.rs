//! What a stack's record remembers of earlier runs, beside its members.

use crate::{
    manifest::{Json, Object, text::to_json},
    plan::{Coverage, HookEvent, Plan, Unfinished, hook, trigger},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const MEMO: &str = "kstack.dev/memo";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StackState {
    /// Set before an apply's first write, and cleared by its success.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Unfinished>,
    /// A digest of the hooks, without any Secret's values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hooks: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_delete_hooks: bool,
    /// Whether the last good apply is missing from the history.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_revision: bool,
    /// Whether the last run left a workload on old configuration, so that the next one looks again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_stale_consumers: bool,
    /// Those of `finished_jobs` that were not waited for.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unawaited_jobs: BTreeSet<String>,
    /// By `[CLUSTER:]NAMESPACE/NAME`, the digest with which each Job that has a TTL last ran.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub finished_jobs: BTreeMap<String, String>,
}

impl StackState {
    /// What the record should say of the hooks while an apply on this event is under way.
    pub fn note_start(&mut self, plan: &Plan, hook_event: HookEvent) {
        self.unfinished = Some(if hook_event == HookEvent::Install {
            Unfinished::Install
        } else {
            Unfinished::Upgrade
        });
        if plan.coverage == Coverage::Whole {
            self.hooks = trigger::digest(plan);
            self.has_delete_hooks = plan
                .hooks
                .iter()
                .any(|manifest| hook::runs_on_delete(&manifest.body));
        }
    }

    pub(super) fn on(record: &Value) -> Result<Self, String> {
        let stored = record
            .annotation(MEMO)
            .map(serde_json::from_str)
            .transpose();
        stored.map(Option::unwrap_or_default).map_err(|error| {
            format!(
                "its annotation {MEMO} is damaged ({error}); without that annotation it can be used again, \
                 but hooks, and Jobs that their TTL has removed, then run once more"
            )
        })
    }

    /// Adds itself to a merge patch of the record.
    pub(super) fn add_to(&self, patch: &mut Value) {
        let text = (*self != Self::default()).then(|| to_json(self));
        patch.put(&["metadata", "annotations", MEMO], text);
    }
}
