//! Whether an apply runs its hooks, and on which event.

use super::hook::{self, HookEvent};
use crate::{
    manifest::{Json, Manifest, Object, text::to_json},
    ownership::marks,
    plan::{
        model::{Coverage, Plan},
        node::HookTurn,
    },
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a run was that has not succeeded. It is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Unfinished {
    Install,
    Upgrade,
    Delete,
}

/// All that the answer rests on.
pub struct HookSituation<'a> {
    pub plan: &'a Plan,
    /// By node.
    pub live: Vec<Option<&'a Value>>,
    /// Whether there is no record to tell of earlier runs.
    pub is_unrecorded: bool,
    /// Whether the stack has been installed, or takes over what something else has. `None` without a stack.
    pub is_installed: Option<bool>,
    pub unfinished: Option<Unfinished>,
    /// The [`digest`] of the last run's hooks.
    pub recorded_digest: Option<&'a str>,
    pub has_new_secrets: bool,
}

impl HookSituation<'_> {
    pub fn hook_event(&self) -> HookEvent {
        if let [only] = self.plan.hook_events {
            return *only;
        }
        let inputs = || self.plan.nodes.inputs();
        let is_new = match self.is_installed {
            Some(is_installed) => !is_installed,
            None => inputs().all(|(position, _)| self.live[position].is_none()),
        };
        // Without a record, only what it has left behind tells of a failed install.
        let has_failed_install = self.is_unrecorded
            && self.left_behind(HookEvent::Install).any(|(turn, live)| {
                hook::has_failed(live) && !turn.hook.runs_on(&[HookEvent::Upgrade])
            });
        if is_new || has_failed_install {
            HookEvent::Install
        } else {
            HookEvent::Upgrade
        }
    }

    /// Whether the hooks run even if no ordinary object changes.
    pub fn is_due(&self, hook_event: HookEvent) -> bool {
        let is_of_an_apply = matches!(
            hook_event,
            HookEvent::Install | HookEvent::Upgrade | HookEvent::Rollback
        );
        let has_failed_hook = self.is_unrecorded
            && self
                .left_behind(hook_event)
                .any(|(_, live)| hook::has_failed(live));
        !is_of_an_apply
            || self.unfinished.is_some()
            || has_failed_hook
            || self.have_changed(hook_event)
    }

    /// The record's digest leaves Secrets' values out, and without a record there are only the hooks that were left behind.
    pub fn have_changed(&self, hook_event: HookEvent) -> bool {
        let is_outdated = |(turn, live): (&HookTurn, &Value)| {
            (self.is_unrecorded || live.id().is_secret())
                && live
                    .annotation(hook::DIGEST)
                    .is_some_and(|digest| Some(digest) != turn.object.body.annotation(hook::DIGEST))
        };
        let is_all_hooks = self.is_unrecorded && self.plan.objects().next().is_none();
        let is_recorded_otherwise = !self.is_unrecorded
            && self.plan.coverage == Coverage::Whole
            && !has_digest(self.plan, self.recorded_digest);
        is_recorded_otherwise
            || self.has_new_secrets
            || self.left_behind(hook_event).any(is_outdated)
            || (is_all_hooks && self.left_behind(hook_event).next().is_none())
    }

    fn left_behind(&self, hook_event: HookEvent) -> impl Iterator<Item = (&HookTurn, &Value)> {
        let running = self
            .plan
            .nodes
            .hooks()
            .filter(move |(_, turn)| !turn.triggers(&[hook_event]).is_empty());
        running.filter_map(|(position, turn)| Some((turn, self.live[position]?)))
    }
}

pub fn has_hooks_for(plan: &Plan, hook_event: HookEvent) -> bool {
    plan.nodes
        .hooks()
        .any(|(_, turn)| !turn.triggers(&[hook_event]).is_empty())
}

/// Only a test runs a test hook, and charts give theirs a new name in each render.
pub fn without_tests(plan: &Plan) -> impl Iterator<Item = &Manifest> {
    let others = [
        HookEvent::Install,
        HookEvent::Upgrade,
        HookEvent::Rollback,
        HookEvent::Failure,
        HookEvent::BeforeDelete,
        HookEvent::AfterDelete,
    ];
    plan.hooks
        .iter()
        .filter(move |manifest| hook::runs_on(&manifest.body, &others))
}

pub fn digest(plan: &Plan) -> Option<String> {
    digest_of(without_tests(plan))
}

/// Records before format 4 have a digest that covers the test hooks too.
pub fn has_digest(plan: &Plan, recorded: Option<&str>) -> bool {
    digest(plan).as_deref() == recorded || digest_of(plan.hooks.iter()).as_deref() == recorded
}

/// Anyone who can read the record must not be able to test guesses of a Secret against it.
fn digest_of<'a>(hooks: impl Iterator<Item = &'a Manifest>) -> Option<String> {
    let mut texts = Vec::new();
    for manifest in hooks {
        let mut body = manifest.body.clone();
        for field in ["data", "stringData"]
            .iter()
            .filter(|_| manifest.body.id().is_secret())
        {
            let keys: Value = body[field].entries().map(|(key, _)| key.as_str()).collect();
            body.put(&[field], keys);
        }
        texts.push(to_json(&body));
    }
    texts.sort();
    (!texts.is_empty()).then(|| marks::digest(&texts.concat(), 12))
}
