//! Whether a policy that the run has written or deleted has taken effect in the members.

use super::{federation::Federation, policy};
use crate::{
    cluster::Error,
    manifest::{Object, likeness},
    readiness::verdict::Readiness,
};
use serde_json::{Value, json};

impl Federation {
    /// Takes note of what will no longer be known once the manifest is written. It is null for a deletion.
    pub async fn before_write(&self, live: &Value, manifest: &Value) {
        let is_deletion = manifest.is_null();
        if live.group() != policy::GROUP
            || (!is_deletion && likeness::is_within(&manifest["spec"], &live["spec"]))
        {
            return;
        }
        if policy::is_override_policy(&live.id()) {
            self.before_overriding().await;
        } else if policy::is_propagation_policy(&live.id()) && !is_deletion {
            self.before_moving(live).await;
        }
    }

    pub fn follows(&self, object: &Value) -> bool {
        object.group() == policy::GROUP
            && !object.is_deleting()
            && self.edits.before.borrow().contains_key(&object.id())
    }

    pub async fn effect_of(&self, policy: &Value) -> Readiness {
        let verdict = if policy::is_override_policy(&policy.id()) {
            self.of_override(policy, self.edits.before(policy).as_deref())
                .await
        } else {
            self.of_propagation(policy).await
        };
        verdict.unwrap_or_else(unreadable)
    }

    /// For an override policy, that is as if it had been left with no rule.
    pub async fn effect_of_deleting(&self, policy: &Value) -> Readiness {
        let emptied = json!({"metadata": policy["metadata"]});
        self.of_override(&emptied, Some(policy))
            .await
            .unwrap_or_else(unreadable)
    }
}

fn unreadable(error: Error) -> Readiness {
    if error.is_refusal() {
        Readiness::Unchecked(format!("what it selects cannot be read: {error}"))
    } else {
        Readiness::Waiting(error.to_string())
    }
}
