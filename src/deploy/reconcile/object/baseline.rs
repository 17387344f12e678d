//! A workload's reload baseline, where it travels with the workload's own write.

use super::execute::Executor;
use crate::{
    manifest::{BASELINE, Object, ownership},
    ownership::ManagerKind,
    readiness::karmada,
};
use serde_json::Value;

/// Takes in an object that the run has just written, for the workloads that follow it.
pub fn note_written(executor: &Executor<'_>, written: &Value) {
    let handle = executor.context.cluster_handle;
    // Karmada would send the annotation on to its members, whose sources have other identities.
    if executor.walk.rules.options.mode.is_test() || karmada::is_served(&handle.catalog()) {
        return;
    }
    let mut by_cluster = executor.walk.first_baselines.borrow_mut();
    let baselines = by_cluster.entry(handle.name.clone()).or_default();
    baselines.note_written(written, handle.cluster.now());
}

/// Gives a new workload its baseline. An update repeats the one that it was created with, or the server would remove it.
pub fn carry(executor: &Executor<'_>, desired: &mut Value, live: Option<&Value>) {
    let text = match live {
        Some(live) => {
            let identity = executor
                .walk
                .rules
                .apply_identity(&executor.object.id().cluster);
            let is_ours = identity.manager_kinds(live).any(|(kind, entry)| {
                matches!(kind, ManagerKind::Own | ManagerKind::Predecessor)
                    && ownership::owns(entry, &["metadata", "annotations", BASELINE])
            });
            live.annotation(BASELINE)
                .filter(|_| is_ours)
                .map(String::from)
        }
        None => {
            let by_cluster = executor.walk.first_baselines.borrow();
            let baselines = by_cluster.get(&executor.object.id().cluster);
            baselines.and_then(|baselines| baselines.of(desired))
        }
    };
    if let Some(text) = text {
        desired.set_annotation(BASELINE, &text);
    }
}
