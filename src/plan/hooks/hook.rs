//! Helm's and Argo CD's hooks and waves, as an object's annotations give them.

use crate::manifest::{HOOK_ANNOTATIONS, Object};
use serde_json::Value;

/// A digest of a hook's own manifest, by which a changed hook is told from the one that last ran.
pub const DIGEST: &str = "kstack.dev/hook-digest";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HookEvent {
    Install,
    Upgrade,
    Rollback,
    /// An install, and then the test hooks.
    Test,
    /// An upgrade, whether or not anything changes, and then the test hooks.
    TestOfUpdate,
    /// After an apply that has failed.
    Failure,
    BeforeDelete,
    AfterDelete,
}

/// Where a hook stands to the ordinary objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Pre,
    Sync,
    Post,
    Test,
}

impl Phase {
    pub const ALL: [Self; 4] = [Self::Pre, Self::Sync, Self::Post, Self::Test];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HookTrigger {
    /// As its tool spells it.
    pub name: &'static str,
    pub phase: Phase,
    hook_events: &'static [HookEvent],
}

const fn trigger(
    name: &'static str,
    phase: Phase,
    hook_events: &'static [HookEvent],
) -> HookTrigger {
    HookTrigger {
        name,
        phase,
        hook_events,
    }
}

const INSTALL: &[HookEvent] = &[HookEvent::Install, HookEvent::Test];
const SYNC: &[HookEvent] = &[
    HookEvent::Install,
    HookEvent::Upgrade,
    HookEvent::Rollback,
    HookEvent::Test,
    HookEvent::TestOfUpdate,
];
const UPGRADE: &[HookEvent] = &[HookEvent::Upgrade, HookEvent::TestOfUpdate];
const TEST: &[HookEvent] = &[HookEvent::Test, HookEvent::TestOfUpdate];
const HELM: [HookTrigger; 11] = [
    trigger("pre-install", Phase::Pre, INSTALL),
    trigger("post-install", Phase::Post, INSTALL),
    trigger("pre-upgrade", Phase::Pre, UPGRADE),
    trigger("post-upgrade", Phase::Post, UPGRADE),
    trigger("pre-rollback", Phase::Pre, &[HookEvent::Rollback]),
    trigger("post-rollback", Phase::Post, &[HookEvent::Rollback]),
    trigger("pre-delete", Phase::Pre, &[HookEvent::BeforeDelete]),
    trigger("post-delete", Phase::Post, &[HookEvent::AfterDelete]),
    trigger("test", Phase::Test, TEST),
    // The next two are Helm 2's.
    trigger("test-success", Phase::Test, TEST),
    trigger("crd-install", Phase::Pre, SYNC),
];
const ARGO: [HookTrigger; 6] = [
    trigger("PreSync", Phase::Pre, SYNC),
    trigger("Sync", Phase::Sync, SYNC),
    trigger("PostSync", Phase::Post, SYNC),
    trigger("SyncFail", Phase::Post, &[HookEvent::Failure]),
    trigger("PreDelete", Phase::Pre, &[HookEvent::BeforeDelete]),
    trigger("PostDelete", Phase::Post, &[HookEvent::AfterDelete]),
];
const NEVER_RUN: [&str; 2] = ["Skip", "test-failure"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeletePolicy {
    BeforeCreation,
    Succeeded,
    Failed,
}

const POLICIES: [(&str, &str, DeletePolicy); 3] = [
    (
        "before-hook-creation",
        "BeforeHookCreation",
        DeletePolicy::BeforeCreation,
    ),
    ("hook-succeeded", "HookSucceeded", DeletePolicy::Succeeded),
    ("hook-failed", "HookFailed", DeletePolicy::Failed),
];

#[derive(Clone, Debug)]
pub struct Hook {
    triggers: Vec<HookTrigger>,
    pub policies: Vec<DeletePolicy>,
    /// Else it is Argo CD's, which runs the hooks of one weight at once and waits for all of them.
    pub is_helms: bool,
}

pub fn is_hook(object: &Value) -> bool {
    HOOK_ANNOTATIONS
        .iter()
        .any(|key| words(object, key).next().is_some())
}

pub fn runs_on(object: &Value, hook_events: &[HookEvent]) -> bool {
    matches!(Hook::read(object), Ok(Some(hook)) if hook.runs_on(hook_events))
}

pub fn runs_on_delete(object: &Value) -> bool {
    runs_on(object, &[HookEvent::BeforeDelete, HookEvent::AfterDelete])
}

/// Both tools read a number that they cannot parse as 0.
pub fn wave(object: &Value) -> i64 {
    let weight = || {
        object
            .annotation("helm.sh/hook-weight")
            .filter(|_| is_hook(object))
    };
    let text = object
        .annotation("argocd.argoproj.io/sync-wave")
        .or_else(weight);
    text.and_then(|text| text.trim().parse().ok()).unwrap_or(0)
}

/// Whether it runs to an end, rather than serving the hooks that do.
pub fn is_task(object: &Value) -> bool {
    matches!(
        (object.group(), object.kind()),
        ("batch", "Job") | ("", "Pod") | ("argoproj.io", "Workflow")
    )
}

pub fn has_failed(task: &Value) -> bool {
    is_task(task) && (task.has_condition("Failed") || task["status"]["phase"] == "Failed")
}

impl Hook {
    /// As in Argo CD, an object with both tools' annotations follows Argo CD's.
    pub fn read(object: &Value) -> Result<Option<Self>, String> {
        let [argo, helm] = HOOK_ANNOTATIONS;
        let is_argo = words(object, argo).next().is_some();
        let (key, known) = if is_argo {
            (argo, &ARGO[..])
        } else {
            (helm, &HELM[..])
        };
        let mut triggers = Vec::new();
        for word in words(object, key).filter(|word| !NEVER_RUN.contains(word)) {
            let Some(trigger) = known
                .iter()
                .find(|trigger| trigger.name.eq_ignore_ascii_case(word))
            else {
                let names: Vec<&str> = known.iter().map(|trigger| trigger.name).collect();
                return Err(format!(
                    "bad annotation {key}: {word:?} is none of {}",
                    names.join(", ")
                ));
            };
            triggers.push(*trigger);
        }
        let named = words(object, "helm.sh/hook-delete-policy")
            .chain(words(object, "argocd.argoproj.io/hook-delete-policy"));
        let mut policies = Vec::new();
        for word in named {
            let known = POLICIES
                .iter()
                .find(|(helm, argo, _)| word.eq_ignore_ascii_case(helm) || word == *argo);
            policies.extend(known.map(|(.., policy)| *policy));
        }
        if policies.is_empty() {
            policies.push(DeletePolicy::BeforeCreation);
        }
        Ok(is_hook(object).then_some(Self {
            triggers,
            policies,
            is_helms: !is_argo,
        }))
    }

    /// What makes it run in this phase on any of these events.
    pub fn triggers(
        &self,
        phase: Phase,
        hook_events: &[HookEvent],
    ) -> impl Iterator<Item = &HookTrigger> {
        self.triggers.iter().filter(move |trigger| {
            trigger.phase == phase
                && trigger
                    .hook_events
                    .iter()
                    .any(|hook_event| hook_events.contains(hook_event))
        })
    }

    pub fn runs_on(&self, hook_events: &[HookEvent]) -> bool {
        Phase::ALL
            .iter()
            .any(|phase| self.triggers(*phase, hook_events).next().is_some())
    }
}

fn words<'a>(object: &'a Value, key: &str) -> impl Iterator<Item = &'a str> {
    let list = object.annotation(key).unwrap_or_default();
    list.split(',')
        .map(str::trim)
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn read(annotations: Value) -> Result<Option<Hook>, String> {
        Hook::read(&json!({"metadata": {"annotations": annotations}}))
    }

    #[test]
    fn argo_cds_annotation_wins_and_skip_never_runs() {
        let both =
            read(json!({"helm.sh/hook": "pre-delete", "argocd.argoproj.io/hook": "PostSync"}))
                .unwrap()
                .unwrap();
        assert!(both.runs_on(&[HookEvent::Upgrade]) && !both.runs_on(&[HookEvent::BeforeDelete]));
        let skipped = read(json!({"argocd.argoproj.io/hook": "Skip"}))
            .unwrap()
            .unwrap();
        assert!(!skipped.runs_on(SYNC));
    }

    #[test]
    fn a_misspelt_hook_is_not_taken_for_an_ordinary_object() {
        assert!(read(json!({"helm.sh/hook": "pre-instal"})).is_err());
        assert!(read(json!({"helm.sh/hook": ""})).unwrap().is_none());
    }
}
