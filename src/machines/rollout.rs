//! Telling current MachineSets from old ones, and seeing that Machines are being replaced.

use super::{
    edges::SET_METADATA_MANAGER,
    fleet::Fleet,
    shape::{condition, either, externals},
};
use crate::manifest::{Json, Object, ownership};
use jiff::Timestamp;
use serde_json::Value;
use std::cmp::Reverse;

/// Whether a MachineSet makes the Machines that a deployment's template asks for.
pub fn has_same_machines(deployment: &Value, set: &Value) -> bool {
    let plain = |object: &Value| {
        let spec = &object["spec"]["template"]["spec"];
        let texts = ["version", "failureDomain"].map(|field| spec[field].text().to_owned());
        (texts, spec["bootstrap"]["dataSecretName"].clone())
    };
    let references = |object| {
        externals(object)
            .map(|id| (id.group, id.kind, id.name))
            .collect::<Vec<_>>()
    };
    plain(deployment) == plain(set) && references(deployment) == references(set)
}

pub fn current_set<'a>(
    deployment: &Value,
    sets: &[&'a Value],
    now: Timestamp,
) -> Option<&'a Value> {
    let forced = either(
        &deployment["spec"]["rollout"]["after"],
        &deployment["spec"]["rolloutAfter"],
    )
    .time()
    .filter(|time| *time <= now);
    let fitting = sets.iter().copied().filter(|set| {
        has_same_machines(deployment, set) && (forced.is_none() || set.created() >= forced)
    });
    fitting.min_by_key(|set| {
        (
            Reverse(set["spec"]["replicas"].as_i64()),
            set.created(),
            set.name(),
        )
    })
}

/// From Cluster API 1.12 old sets get in-place changes too, and that version has a manager of its own for metadata.
pub fn syncs_old_set(fleet: &Fleet, set: &Value) -> bool {
    let mut objects = fleet
        .children(set)
        .into_iter()
        .flat_map(externals)
        .filter_map(|id| fleet.get(&id));
    objects.any(|object| {
        ownership::entries(object).any(|entry| entry["manager"] == SET_METADATA_MANAGER)
    })
}

/// By its status, or by an old set that still has Machines.
pub fn is_under_way(fleet: &Fleet, owner: &Value) -> bool {
    let owner = fleet.get(&owner.id()).unwrap_or(owner);
    let is_old_set =
        |child: &&Value| child.kind() == "MachineSet" && !has_same_machines(owner, child);
    let mut old_sets = fleet.children(owner).into_iter().filter(is_old_set);
    sign(owner).is_some() || old_sets.any(|set| !fleet.children(set).is_empty())
}

/// A sign in the object's own status that Machines are being replaced.
pub fn sign(object: &Value) -> Option<String> {
    let signs = [
        ("RollingOut", "True"),
        ("UpToDate", "False"),
        ("MachinesSpecUpToDate", "False"),
    ];
    let found = signs
        .into_iter()
        .find(|(kind, status)| condition(object, kind).is_some_and(|own| own["status"] == *status));
    let status = &object["status"];
    let counts = either(&status["upToDateReplicas"], &status["updatedReplicas"])
        .as_i64()
        .zip(status["replicas"].as_i64());
    let behind = counts
        .filter(|(current, all)| current < all)
        .map(|(current, all)| format!("{current} of {all} Machines are up to date"));
    found
        .map(|(kind, status)| format!("{kind} is {status}"))
        .or(behind)
}
