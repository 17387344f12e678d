//! Predictions from kstack's own diff, and the masking that all versions get.

use crate::{
    deploy::engine::{Action, Outcome, States, compare},
    machines::{PredictedChange, PredictedVersion},
    manifest::{Json, masking},
};
use serde_json::Value;
use std::sync::Arc;

/// What kstack's own diff has found for an object.
pub enum Own {
    Changes(Box<PredictedVersion>),
    Leaves,
    Fails,
}

impl Own {
    pub fn of(outcome: &Outcome) -> Self {
        match of_outcome(outcome).and_then(|mut predicted_change| predicted_change.versions.pop()) {
            Some(version) => Self::Changes(Box::new(version)),
            None if outcome.state.is_success() => Self::Leaves,
            None => Self::Fails,
        }
    }
}

/// `None` if the diff has found no change.
pub fn of_outcome(outcome: &Outcome) -> Option<PredictedChange> {
    if let Some(live) = &outcome.preview.deleted {
        return Some(PredictedChange {
            live: live.clone(),
            before: compare::without_server_fields(live, true),
            versions: vec![PredictedVersion::default()],
            is_new: false,
        });
    }
    let States {
        before,
        after,
        secret_fields,
    } = outcome.preview.states.as_deref()?;
    let after: &Arc<Value> = &Arc::new(serde_json::from_str(after).ok()?);
    let live = before.as_ref().unwrap_or(after).clone();
    let mut comparable = compare::without_server_fields(&live, true);
    if before.is_none() {
        comparable.take_at(&["spec"]);
    }
    let version = PredictedVersion {
        is_made_anew: outcome.action == Some(Action::Replaced),
        ..version("kstack".into(), &comparable, after, secret_fields.clone())
    };
    Some(PredictedChange {
        live,
        before: comparable,
        versions: vec![version],
        is_new: before.is_none(),
    })
}

pub fn version(
    deployer: String,
    before: &Value,
    after: &Value,
    secret_fields: Vec<String>,
) -> PredictedVersion {
    let after = compare::without_server_fields(after, true);
    let shown = masking::change(Some(before.clone()), Some(after.clone()), secret_fields);
    PredictedVersion {
        after,
        shown_before: shown.before.unwrap_or_default(),
        shown_after: shown.after.unwrap_or_default(),
        deployer,
        is_made_anew: false,
    }
}
