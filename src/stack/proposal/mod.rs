//! What an object would become if a manifest were deployed, by kstack or by the tool that deploys it now.

mod deployer;
mod patch;
mod rehearsal;

pub use rehearsal::Rehearsal;

use super::{
    compare,
    report::{Action, Outcome, States},
};
use crate::manifest::Json;
use serde_json::Value;
use std::sync::Arc;

/// Its values are real, and only [`Proposal::masked`] may be shown.
pub struct Proposal {
    /// For a new object, as it would be made.
    pub live: Arc<Value>,
    /// Without bookkeeping, as each version is. A new object has no spec here.
    pub before: Value,
    /// One for each way in which it may be deployed.
    pub versions: Vec<Version>,
    pub is_new: bool,
    secret_fields: Vec<String>,
}

pub struct Version {
    pub after: Value,
    pub deployer: String,
    /// Whether the object is deleted first.
    pub is_made_anew: bool,
}

impl Proposal {
    /// What kstack itself would do. `None` if a diff has found no change.
    pub fn of_outcome(outcome: &Outcome) -> Option<Self> {
        let States {
            before,
            after,
            secret_fields,
        } = outcome.states.as_deref()?;
        let live = before.as_ref().unwrap_or(after).clone();
        let mut essence = compare::essence(&live, true);
        if before.is_none() {
            essence.take_at(&["spec"]);
        }
        Some(Self {
            live,
            before: essence,
            versions: vec![Version {
                after: compare::essence(after, true),
                deployer: "kstack".into(),
                is_made_anew: outcome.action == Some(Action::Replaced),
            }],
            is_new: before.is_none(),
            secret_fields: secret_fields.clone(),
        })
    }

    /// The object before and after.
    pub fn masked(&self, version: &Version) -> (Value, Value) {
        let change = compare::change(
            Some(self.before.clone()),
            Some(version.after.clone()),
            self.secret_fields.clone(),
        );
        (
            change.before.unwrap_or_default(),
            change.after.unwrap_or_default(),
        )
    }
}
