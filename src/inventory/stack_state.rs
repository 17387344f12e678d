//! What a stack's record remembers of earlier runs, beside its members.

use crate::{
    manifest::{Json, Object, text::to_json},
    plan::{Coverage, HookEvent, Plan, Unfinished, hook, trigger},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeSet;

pub(super) const MEMO: &str = "kstack.dev/memo";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StackState {
    /// Set before an apply's first write, and cleared by its success.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Unfinished>,
    /// The revision that the unfinished run meant to store. If there is none of this number, it could not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    /// Where the unfinished run was going, if it is a rollback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback_to: Option<u32>,
    /// The hooks of the unfinished install that have run to their end, each by its phase and digest.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub finished_hooks: BTreeSet<String>,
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
    /// The name under which its chart was rendered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// Whether decrypted values have been put outside Secrets, so that a diff must learn them from the history.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_decrypted: bool,
    /// On both records, for as long as the members may be split between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renaming: Option<Renaming>,
}

/// Each name is `NAMESPACE/NAME`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Renaming {
    pub from: String,
    pub to: String,
}

impl StackState {
    pub fn ensure_not_renaming(&self) -> anyhow::Result<()> {
        match &self.renaming {
            Some(Renaming { from, to }) => anyhow::bail!(
                "the stack is half renamed; `kubectl kstack rename {from} {to}` finishes that, and with the names swapped undoes it"
            ),
            None => Ok(()),
        }
    }

    /// What the record should say of the hooks while an apply on this event is under way.
    pub fn note_start(&mut self, plan: &Plan, hook_event: HookEvent) {
        self.unfinished = Some(if hook_event == HookEvent::Install {
            Unfinished::Install
        } else {
            Unfinished::Upgrade
        });
        self.note_hooks(plan);
        self.has_decrypted |= !plan.provenance.decrypted.is_empty();
        if let Some(chart) = &plan.provenance.chart {
            self.release = Some(chart.release.clone());
        }
    }

    pub fn note_hooks(&mut self, plan: &Plan) {
        if plan.coverage == Coverage::Part {
            return;
        }
        if !trigger::has_digest(plan, self.hooks.as_deref()) {
            self.hooks = trigger::digest(plan);
        }
        self.has_delete_hooks = plan
            .hooks
            .iter()
            .any(|manifest| hook::runs_on_delete(&manifest.body));
    }

    pub fn note_success(&mut self) {
        (self.unfinished, self.revision, self.rollback_to) = (None, None, None);
        self.finished_hooks.clear();
    }

    pub(super) fn on(record: &Value) -> Result<Self, String> {
        let stored = record
            .annotation(MEMO)
            .map(serde_json::from_str)
            .transpose();
        stored
            .map(Option::unwrap_or_default)
            .map_err(|error| format!("its annotation {MEMO} is damaged ({error})"))
    }

    /// Adds itself to a merge patch of the record.
    pub(super) fn add_to(&self, patch: &mut Value) {
        let text = (*self != Self::default()).then(|| to_json(self));
        patch.put(&["metadata", "annotations", MEMO], text);
    }
}
