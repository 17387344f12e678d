//! Keeping a status from before a write from passing or failing it.

use super::{
    known, pods,
    verdict::{Doubt, Readiness},
};
use crate::manifest::{Json, Object, is_builtin};
use serde_json::Value;

/// What this run has done to an object that it waits for.
#[derive(Clone, Copy, PartialEq)]
pub enum Writing {
    Untouched,
    Created,
    Edited {
        /// The `resourceVersion` that the edit got.
        version: Option<u128>,
        is_new_generation: bool,
    },
}

impl Writing {
    pub fn between(before: Option<&Value>, written: &Value) -> Self {
        let Some(before) = before else {
            return Self::Created;
        };
        // A write that only rearranges the field managers is nothing for a controller to act on.
        let is_same_metadata = ["labels", "annotations"]
            .iter()
            .all(|key| before["metadata"][key] == written["metadata"][key]);
        let is_same_field = |key: &String| {
            ["metadata", "status"].contains(&key.as_str()) || before[key] == written[key]
        };
        if before.resource_version() == written.resource_version()
            || (is_same_metadata
                && before
                    .entries()
                    .chain(written.entries())
                    .all(|(key, _)| is_same_field(key)))
        {
            return Self::Untouched;
        }
        Self::Edited {
            version: written.resource_version().parse().ok(),
            is_new_generation: before.generation() != written.generation(),
        }
    }
}

/// What is known of when an object's status was written.
#[derive(Clone, Copy)]
pub enum Freshness<'a> {
    /// This run did not change the spec.
    Unknown,
    /// The object as a write that changed its spec returned it, with the status from before.
    Since(&'a Value),
    /// The same for a write that lifted a pause, which the status may go on telling of.
    Resumed(&'a Value),
}

/// What the names of the annotations have that make an operator leave an object alone.
const PAUSING: [&str; 3] = ["/hibernation", "/managed", "/pause"];

fn lifts_a_pause(before: &Value, written: &Value) -> bool {
    let is_lifted = |(key, value): (&String, &Value)| {
        PAUSING.iter().any(|word| key.contains(word)) && written.annotation(key) != value.as_str()
    };
    let annotations = &before["metadata"]["annotations"];
    known::idleness(before).is_some() && annotations.entries().any(is_lifted)
}

/// A pod's status names no generation, so only its containers tell whether an edit of their images has reached them.
pub fn after_image_edit(verdict: Readiness, before: Option<&Value>, now: &Value) -> Readiness {
    match before.and_then(|before| pods::awaits_new_image(before, now)) {
        Some(name) if matches!(verdict, Readiness::Ready | Readiness::Failed(_)) => {
            Readiness::Waiting(format!(
                "container {name} has not started with its new image"
            ))
        }
        _ => verdict,
    }
}

impl<'a> Freshness<'a> {
    pub fn after(before: Option<&Value>, written: &'a Value) -> Self {
        match before {
            Some(before) if lifts_a_pause(before, written) => Self::Resumed(written),
            Some(before) if before.generation() != written.generation() => Self::Since(written),
            _ => Self::Unknown,
        }
    }

    /// Whether the spec has changed, and the status cannot show whether it is from before that.
    pub fn is_undated(self, now: &Value) -> bool {
        !matches!(self, Self::Unknown)
            && !is_builtin(now.group())
            && !now["status"].is_null()
            && !names_a_generation(&now["status"])
    }

    pub fn qualify(self, verdict: Readiness, now: &Value) -> Readiness {
        let (Self::Since(written) | Self::Resumed(written)) = self else {
            return verdict;
        };
        let is_old_status = !is_builtin(now.group()) && now["status"] == written["status"];
        // A Deployment's controller notes a new generation at once, and corrects this condition only with progress.
        let is_old_deadline = now.id().is("apps", "Deployment")
            && now.condition("Progressing") == written.condition("Progressing");
        match verdict {
            Readiness::Ready if is_old_status && !now["status"].is_null() => {
                Readiness::InDoubt(Doubt::OldStatus)
            }
            Readiness::Noted(why) if is_old_status && matches!(self, Self::Resumed(_)) => {
                Readiness::Unchecked(format!("its status still says that {why}"))
            }
            Readiness::Failed(_) if is_old_deadline => Readiness::Waiting("rolling out".into()),
            Readiness::Failed(why) | Readiness::Faltering(why) | Readiness::Troubled(why)
                if is_old_status =>
            {
                Readiness::Waiting(format!(
                    "its status is still from before this change ({why})"
                ))
            }
            verdict => verdict,
        }
    }
}

fn names_a_generation(node: &Value) -> bool {
    node.entries()
        .any(|(key, child)| key == "observedGeneration" || names_a_generation(child))
        || node.items().iter().any(names_a_generation)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_unchanged_status_is_old_whatever_generation_it_names() {
        let conditions = json!([{"type": "Ready", "status": "True"}, {"type": "Synced", "status": "True", "observedGeneration": 1}]);
        let written = json!({"apiVersion": "a.test/v1", "metadata": {"generation": 2}, "status": {"conditions": conditions}});
        assert_eq!(
            Freshness::Since(&written).qualify(Readiness::Ready, &written),
            Readiness::InDoubt(Doubt::OldStatus)
        );
    }

    #[test]
    fn a_pause_that_was_just_lifted_does_not_end_the_wait() {
        let paused = json!({
            "apiVersion": "s3.aws.upbound.io/v1", "kind": "Bucket", "spec": {"forProvider": {}},
            "metadata": {"annotations": {"crossplane.io/paused": "true"}},
            "status": {"conditions": [{"type": "Synced", "status": "False", "reason": "ReconcilePaused"}]},
        });
        let mut resumed = paused.clone();
        resumed.take_at(&["metadata", "annotations"]);
        let verdict = |written: &Value| {
            let usual = crate::readiness::judge(written, jiff::Timestamp::UNIX_EPOCH);
            Freshness::after(Some(&paused), written).qualify(usual, written)
        };
        assert!(matches!(verdict(&paused), Readiness::Noted(_)));
        assert!(matches!(verdict(&resumed), Readiness::Unchecked(_)));
    }

    #[test]
    fn a_status_that_names_no_generation_counts_only_once_it_has_changed() {
        let thing = |status: Value| json!({"apiVersion": "a.test/v1", "status": status});
        let written = thing(json!({"phase": "Running"}));
        let since = Freshness::Since(&written);
        let failed = || Readiness::Failed("broken".into());
        assert_eq!(
            since.qualify(Readiness::Ready, &written),
            Readiness::InDoubt(Doubt::OldStatus)
        );
        assert!(matches!(
            since.qualify(failed(), &written),
            Readiness::Waiting(_)
        ));
        assert_eq!(
            since.qualify(failed(), &thing(json!({"phase": "Failed"}))),
            failed()
        );
        assert_eq!(
            Freshness::Unknown.qualify(Readiness::Ready, &written),
            Readiness::Ready
        );
    }
}
