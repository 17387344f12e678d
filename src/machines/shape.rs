//! The fields that propagate, read the same way from the v1beta1 and the v1beta2 shape.

use crate::manifest::{Json, Object, ObjectId, duration};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::BTreeMap;

pub const TIMEOUTS: [&str; 3] = [
    "nodeDrainTimeout",
    "nodeVolumeDetachTimeout",
    "nodeDeletionTimeout",
];

pub type Entries = BTreeMap<String, String>;

/// What one object hands to the next.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub labels: Entries,
    pub annotations: Entries,
    /// Whole seconds, by the names in [`TIMEOUTS`].
    pub timeouts: Entries,
    /// Polarity by condition type. `None` is a list that is not given, as opposed to an empty one.
    pub gates: Option<Entries>,
    /// `value (propagation)` by `key:effect`.
    pub taints: Option<Entries>,
    pub min_ready: Option<i64>,
}

pub fn entries(map: &Value) -> Entries {
    map.entries()
        .map(|(key, value)| (key.clone(), value.text().into()))
        .collect()
}

pub fn either<'a>(newer: &'a Value, older: &'a Value) -> &'a Value {
    if newer.is_null() { older } else { newer }
}

pub fn taint_key(taint: &Value) -> String {
    format!("{}:{}", taint["key"].text(), taint["effect"].text())
}

impl Settings {
    pub fn read(metadata: &Value, spec: &Value) -> Self {
        let timeout = |name: &str| {
            let older = || Some(duration::parse(spec[name].as_str()?).ok()?.as_secs());
            Some((
                name.to_owned(),
                format!(
                    "{}s",
                    spec["deletion"][format!("{name}Seconds")]
                        .as_u64()
                        .or_else(older)?
                ),
            ))
        };
        let gate = |gate: &Value| {
            (
                gate["conditionType"].text().into(),
                gate["polarity"].as_str().unwrap_or("Positive").into(),
            )
        };
        let taint = |taint: &Value| {
            (
                taint_key(taint),
                format!(
                    "{} ({})",
                    taint["value"].text(),
                    taint["propagation"].text()
                ),
            )
        };
        Self {
            labels: entries(&metadata["labels"]),
            annotations: entries(&metadata["annotations"]),
            timeouts: TIMEOUTS.into_iter().filter_map(timeout).collect(),
            gates: spec["readinessGates"]
                .as_array()
                .map(|gates| gates.iter().map(gate).collect()),
            taints: spec["taints"]
                .as_array()
                .map(|taints| taints.iter().map(taint).collect()),
            min_ready: spec["minReadySeconds"].as_i64(),
        }
    }

    /// What a control plane, MachineDeployment, MachineSet or MachinePool wants for its Machines.
    pub fn of_template(owner: &Value) -> Self {
        let mut settings = Self::read(owner.at(metadata_path(owner)), owner.at(spec_path(owner)));
        settings.min_ready = settings
            .min_ready
            .or(owner["spec"]["minReadySeconds"].as_i64());
        settings
    }

    /// Each field from `self` if it is there, else from `fallback`. Lists are taken whole.
    pub fn or(self, fallback: Self) -> Self {
        let merged = |own: Entries, other: Entries| other.into_iter().chain(own).collect();
        Self {
            labels: merged(self.labels, fallback.labels),
            annotations: merged(self.annotations, fallback.annotations),
            timeouts: merged(self.timeouts, fallback.timeouts),
            gates: self.gates.or(fallback.gates),
            taints: self.taints.or(fallback.taints),
            min_ready: self.min_ready.or(fallback.min_ready),
        }
    }

    pub fn with_label(mut self, key: &str, value: &str) -> Self {
        self.labels.insert(key.into(), value.into());
        self
    }
}

/// A MachineDeployment's own `paused` only holds rollouts back.
pub fn is_paused(object: &Value) -> bool {
    object.annotation("cluster.x-k8s.io/paused").is_some()
        || (object.kind() == "Cluster" && object["spec"]["paused"] == true)
}

pub fn is_on_delete(owner: &Value) -> bool {
    let spec = &owner["spec"];
    either(&spec["rollout"]["strategy"], &spec["strategy"])["type"] == "OnDelete"
}

pub fn is_control_plane(object: &Value) -> bool {
    object.group() != super::GROUP
}

pub fn metadata_path(owner: &Value) -> &'static [&'static str] {
    if is_control_plane(owner) {
        &["spec", "machineTemplate", "metadata"]
    } else {
        &["spec", "template", "metadata"]
    }
}

/// Where the fields of a Machine's spec stand.
pub fn spec_path(object: &Value) -> &'static [&'static str] {
    match object.kind() {
        "Machine" => &["spec"],
        _ if !is_control_plane(object) => &["spec", "template", "spec"],
        _ if object["spec"]["machineTemplate"]["spec"].is_object() => {
            &["spec", "machineTemplate", "spec"]
        }
        _ => &["spec", "machineTemplate"],
    }
}

/// The object that a reference points at, from `holder`'s namespace unless it names another.
pub fn referent(reference: &Value, holder: &Value) -> Option<ObjectId> {
    let group = reference["apiGroup"].as_str().unwrap_or(reference.group());
    let namespace = reference["namespace"]
        .as_str()
        .filter(|name| !name.is_empty())
        .unwrap_or(holder.namespace());
    Some(ObjectId::new(
        group,
        reference["kind"].as_str()?,
        namespace,
        reference["name"].as_str()?,
    ))
}

/// A Machine's InfraMachine and bootstrap config.
pub fn externals(machine: &Value) -> impl Iterator<Item = ObjectId> {
    let spec = machine.at(spec_path(machine));
    [&spec["infrastructureRef"], &spec["bootstrap"]["configRef"]]
        .into_iter()
        .filter_map(|reference| referent(reference, machine))
}

pub fn class_of(cluster: &Value) -> Option<ObjectId> {
    let topology = &cluster["spec"]["topology"];
    let namespace = either(
        &topology["classRef"]["namespace"],
        &topology["classNamespace"],
    )
    .as_str()
    .filter(|name| !name.is_empty());
    let name = either(&topology["classRef"]["name"], &topology["class"]).as_str()?;
    Some(ObjectId::new(
        super::GROUP,
        "ClusterClass",
        namespace.unwrap_or(cluster.namespace()),
        name,
    ))
}

pub fn control_plane_template(class: &Value) -> Option<ObjectId> {
    template_of(&class["spec"]["controlPlane"], class)
}

/// A class's templates for infrastructure machines and bootstrap configs.
pub fn machine_templates(class: &Value) -> Vec<ObjectId> {
    let spec = &class["spec"];
    let mut parts = vec![&spec["controlPlane"]["machineInfrastructure"]];
    for entry in spec["workers"].entries().flat_map(|(_, list)| list.items()) {
        let entry = either(&entry["template"], entry);
        parts.extend([&entry["bootstrap"], &entry["infrastructure"]]);
    }
    parts
        .into_iter()
        .filter_map(|part| template_of(part, class))
        .collect()
}

/// The template that a part of a class names.
pub fn template_of(part: &Value, class: &Value) -> Option<ObjectId> {
    referent(either(&part["templateRef"], &part["ref"]), class)
}

/// By the entries of its `managedFields` that count.
pub fn last_write(object: &Value, counts: impl Fn(&Value) -> bool) -> Option<Timestamp> {
    let entries = object["metadata"]["managedFields"].items().iter();
    entries
        .filter(|entry| counts(entry))
        .filter_map(|entry| entry["time"].time())
        .max()
}

/// In the new style if it is there, else in the old.
pub fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    let status = &object["status"];
    let lists = [
        &status["v1beta2"]["conditions"],
        &status["conditions"],
        &status["deprecated"]["v1beta1"]["conditions"],
    ];
    lists
        .into_iter()
        .flat_map(Json::items)
        .find(|condition| condition["type"] == kind)
}
