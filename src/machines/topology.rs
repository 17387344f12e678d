//! The edges from a Cluster's topology and its class to the control plane, deployments and pools.

use super::{
    CLUSTER_NAME, GROUP,
    compare::Target,
    finding::{Field, Finding},
    fleet::Fleet,
    shape::{self, Settings, either, is_control_plane, metadata_path},
};
use crate::{
    manifest::{Json, Object, ObjectId},
    readiness::describe,
};
use jiff::SignedDuration;
use serde_json::Value;

/// Each kind of worker: its list in the topology, and the label that names its entry.
pub const WORKERS: [(&str, &str, &str); 2] = [
    (
        "MachineDeployment",
        "machineDeployments",
        "topology.cluster.x-k8s.io/deployment-name",
    ),
    (
        "MachinePool",
        "machinePools",
        "topology.cluster.x-k8s.io/pool-name",
    ),
];

/// Annotations on a topology entry that keep its upgrade waiting. They are not propagated.
pub const UPGRADE_HOLDS: [&str; 2] = [
    "topology.cluster.x-k8s.io/defer-upgrade",
    "topology.cluster.x-k8s.io/hold-upgrade-sequence",
];

/// A Cluster does not show which generation of its class it has seen, so it gets this long to follow.
pub const TOPOLOGY_LAG: SignedDuration = SignedDuration::from_secs(5);

pub const MANAGER: &str = "capi-topology";
const OWNED: &str = "topology.cluster.x-k8s.io/owned";

/// Whether a topology has made the object.
pub fn is_owned(object: &Value) -> bool {
    object.label(OWNED).is_some()
}

/// A MachineDeployment's or MachinePool's entry in the topology, and that of its class.
pub fn entries<'a>(
    cluster: &'a Value,
    class: &'a Value,
    workers: &Value,
) -> Option<(&'a Value, &'a Value)> {
    let (_, list, label) = WORKERS.iter().find(|(kind, ..)| *kind == workers.kind())?;
    let name = workers.label(label)?;
    let entry = cluster["spec"]["topology"]["workers"][list]
        .items()
        .iter()
        .find(|entry| entry["name"] == name)?;
    let class_entry = class["spec"]["workers"][list]
        .items()
        .iter()
        .find(|own| own["class"] == entry["class"])?;
    Some((entry, class_entry))
}

/// How far the topology controller has come with a Cluster.
#[derive(PartialEq)]
pub enum State {
    Reconciled,
    /// It has last seen this generation.
    Behind(i64),
    /// These have the condition's words.
    Failed(String),
    UnderWay(String),
    /// All that is left are upgrades that the user holds back.
    Deferred,
}

pub fn state(cluster: &Value) -> State {
    let has_topology = cluster["spec"]["topology"].is_object() && !cluster.is_deleting();
    let Some(condition) = shape::condition(cluster, "TopologyReconciled").filter(|_| has_topology)
    else {
        return State::Reconciled;
    };
    let (reason, seen) = (
        condition["reason"].text(),
        condition["observedGeneration"].as_i64(),
    );
    let words = || {
        Vec::from_iter(
            describe(condition)
                .split_whitespace()
                .filter(|word| *word != "*"),
        )
        .join(" ")
    };
    match seen {
        Some(seen) if Some(seen) < cluster.generation() => State::Behind(seen),
        _ if condition["status"] != "False" || reason.ends_with("Paused") => State::Reconciled,
        _ if reason.ends_with("Failed") => State::Failed(words()),
        _ if reason.ends_with("Deferred") => State::Deferred,
        _ => State::UnderWay(words()),
    }
}

/// A topology that has not seen the last edit, or cannot carry it out.
pub fn unreconciled(cluster: &Value) -> Option<Finding> {
    let id = &cluster.id();
    match state(cluster) {
        State::Behind(seen) => {
            let [actual, wanted] =
                [seen, cluster.generation()?].map(|generation| generation.to_string());
            Some(Finding::new(
                id,
                Field::ProcessedGeneration,
                "of its topology",
                Some(&wanted),
                Some(&actual),
            ))
        }
        State::Failed(why) => Some(Finding::new(
            id,
            Field::Topology,
            "",
            Some("reconciled"),
            Some(&why),
        )),
        _ => None,
    }
}

/// Compares `object` with the topology, if that is what manages it.
pub fn compare(
    fleet: &Fleet,
    cluster: &Value,
    object: &Value,
    findings: &mut Vec<Finding>,
) -> Option<()> {
    let (topology, class) = (
        &cluster["spec"]["topology"],
        fleet.get(&shape::class_of(cluster)?)?,
    );
    let read = |entry: &Value| {
        Settings::read(
            either(&entry["metadata"], &entry["template"]["metadata"]),
            entry,
        )
    };
    let owned = |settings: Settings| {
        settings
            .with_label(CLUSTER_NAME, cluster.name())
            .with_label(OWNED, "")
    };
    let mut target = Target {
        object,
        managers: &[MANAGER],
        findings,
    };
    if !is_control_plane(object) {
        let (_, _, label) = WORKERS.iter().find(|(kind, ..)| *kind == object.kind())?;
        let (name, (entry, class_entry)) = (object.label(label)?, entries(cluster, class, object)?);
        let mut wanted = owned(read(entry).or(read(class_entry))).with_label(label, name);
        wanted
            .annotations
            .retain(|key, _| !UPGRADE_HOLDS.contains(&key.as_str()));
        target.metadata(&["metadata"], &wanted);
        target.metadata(metadata_path(object), &wanted);
        target.spec(&wanted);
        return Some(());
    }
    let class_entry = &class["spec"]["controlPlane"];
    let wanted = owned(read(&topology["controlPlane"]).or(read(class_entry)));
    let template = shape::control_plane_template(class).and_then(|id| fleet.get(&id));
    // Without the template, nothing can be called left behind.
    if template.is_none() {
        target.managers = &[];
    }
    let template = template.map_or(&Value::Null, |template| &template["spec"]["template"]);
    let machine = &template["spec"]["machineTemplate"];
    let for_machines = wanted.clone().or(Settings::read(
        &machine["metadata"],
        either(&machine["spec"], machine),
    ));
    if class_entry["machineInfrastructure"].is_object() {
        target.metadata(metadata_path(object), &for_machines);
    }
    target.spec(&for_machines);
    // A patch may change the control plane's own metadata in any way.
    if !class["spec"]["patches"]
        .items()
        .iter()
        .any(may_patch_metadata)
    {
        target.metadata(
            &["metadata"],
            &wanted.or(Settings::read(&template["metadata"], &Value::Null)),
        );
    }
    Some(())
}

fn may_patch_metadata(patch: &Value) -> bool {
    let definitions = patch["definitions"]
        .items()
        .iter()
        .filter(|own| own["selector"]["matchResources"]["controlPlane"] == true);
    let mut operations = definitions.flat_map(|definition| definition["jsonPatches"].items());
    patch["external"].is_object()
        || operations.any(|operation| {
            operation["path"]
                .text()
                .starts_with("/spec/template/metadata")
        })
}

/// The topology's workers that nothing stands for yet, and those whose class is not in the ClusterClass.
pub fn unmatched_workers(
    fleet: &Fleet,
    cluster: &Value,
    findings: &mut Vec<Finding>,
    not_checked: &mut Vec<String>,
) {
    let Some(class) = shape::class_of(cluster)
        .and_then(|id| fleet.get(&id))
        .filter(|_| !cluster.is_deleting())
    else {
        return;
    };
    for (kind, list, label) in WORKERS
        .into_iter()
        .filter(|(kind, ..)| fleet.has_read(&ObjectId::new(GROUP, kind, "", "")))
    {
        for entry in cluster["spec"]["topology"]["workers"][list].items() {
            let name = entry["name"].text();
            if !class["spec"]["workers"][list]
                .items()
                .iter()
                .any(|own| own["class"] == entry["class"])
            {
                not_checked.push(format!(
                    "the workers {name} of {}: the ClusterClass has no class {}",
                    cluster.name(),
                    entry["class"]
                ));
            } else if !fleet
                .members(cluster, kind)
                .iter()
                .any(|object| object.label(label) == Some(name))
            {
                findings.push(Finding::new(
                    &cluster.id(),
                    Field::Worker(kind),
                    name,
                    Some("to exist"),
                    None,
                ));
            }
        }
    }
}

/// No topology follows an edit of its class until the class's own controller has processed that.
pub fn unprocessed(class: &Value) -> Option<Finding> {
    let (seen, latest) = (
        class["status"]["observedGeneration"].as_i64()?,
        class.generation()?,
    );
    let [actual, wanted] = [seen, latest].map(|generation| generation.to_string());
    (seen < latest).then(|| {
        Finding::new(
            &class.id(),
            Field::ProcessedGeneration,
            "",
            Some(&wanted),
            Some(&actual),
        )
    })
}

/// The topology writes nothing to an object that waits for its turn in an upgrade.
pub fn pending_upgrade(cluster: &Value, object: &Value) -> Option<String> {
    let wanted = cluster["spec"]["topology"]["version"].as_str()?;
    let own = either(
        &object["spec"]["version"],
        &object["spec"]["template"]["spec"]["version"],
    )
    .as_str()?;
    let is_managed = is_owned(object) && object.kind() != "MachineSet";
    (is_managed && own != wanted).then(|| {
        format!(
            "an upgrade from {own} to {wanted} is pending, and nothing is written to it until then"
        )
    })
}

/// Whether a pending upgrade may be waiting on purpose.
pub fn holds_upgrades(cluster: &Value) -> bool {
    let mut entries = WORKERS
        .iter()
        .flat_map(|(_, list, _)| cluster["spec"]["topology"]["workers"][list].items());
    entries.any(|entry| {
        UPGRADE_HOLDS
            .iter()
            .any(|key| entry.annotation(key).is_some())
    })
}
