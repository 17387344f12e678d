//! The edges below a control plane, MachineDeployment or MachinePool: what each hands down, and who writes it.

use super::{
    CLUSTER_NAME,
    compare::{BOOKKEEPING, DEFAULT_DELETION_TIMEOUT, Target},
    finding::{Field, Finding},
    fleet::Fleet,
    shape::{Settings, entries, externals, is_control_plane},
};
use crate::manifest::{Json, LAST_APPLIED, Object, ownership};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::Value;

const CONTROL_PLANE: &str = "cluster.x-k8s.io/control-plane";
const DEPLOYMENT_NAME: &str = "cluster.x-k8s.io/deployment-name";
/// A deployment's annotations that do not reach its sets. The last stops the controller before it could copy it.
const NEVER_COPIED: [&str; 3] = [
    LAST_APPLIED,
    "cluster.x-k8s.io/conversion-data",
    "cluster.x-k8s.io/paused",
];
pub const SET_METADATA_MANAGER: &str = "capi-machineset-metadata";

/// For each kind that owns Machines: the label that carries its name, and its field managers.
const OWNERS: [(&str, &str, &[&str]); 4] = [
    (
        "MachineSet",
        "cluster.x-k8s.io/set-name",
        &["capi-machineset", SET_METADATA_MANAGER],
    ),
    (
        "MachinePool",
        "cluster.x-k8s.io/pool-name",
        &["machinepool-controller"],
    ),
    (
        "KubeadmControlPlane",
        "cluster.x-k8s.io/control-plane-name",
        &[
            "capi-kubeadmcontrolplane",
            "capi-kubeadmcontrolplane-metadata",
        ],
    ),
    (
        "RKE2ControlPlane",
        "cluster.x-k8s.io/control-plane-name",
        &["rke2controlplane", "rke2controlplane-metadata"],
    ),
];

/// A name as a label value: hashed with FNV-1a if it is too long for one.
fn label_value(name: &str) -> String {
    if name.len() <= 63 {
        return name.into();
    }
    let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    });
    format!("hash_{}_z", URL_SAFE_NO_PAD.encode(hash.to_be_bytes()))
}

pub fn deployment_to_set(deployment: &Value, set: &Value, findings: &mut Vec<Finding>) {
    let wanted = Settings::of_template(deployment);
    let mut target = Target {
        object: set,
        managers: &["capi-machinedeployment"],
        findings,
    };
    let mut annotations = entries(&deployment["metadata"]["annotations"]);
    let own = [
        "revision",
        "revision-history",
        "desired-replicas",
        "max-replicas",
    ]
    .map(|name| format!("machinedeployment.clusters.x-k8s.io/{name}"));
    annotations.retain(|key, _| {
        !NEVER_COPIED.contains(&key.as_str()) && !own.contains(key) && !key.starts_with(BOOKKEEPING)
    });
    target.metadata(
        &["metadata"],
        &Settings {
            annotations,
            ..wanted
                .clone()
                .with_label(DEPLOYMENT_NAME, deployment.name())
        },
    );
    target.metadata(&["spec", "template", "metadata"], &wanted);
    target.spec(&wanted);
}

/// A Machine and its InfraMachine and bootstrap config. Without an owner there is nothing to compare them with.
pub fn owner_to_machine(
    fleet: &Fleet,
    owner: Option<&Value>,
    machine: &Value,
    findings: &mut Vec<Finding>,
) {
    let edge = owner.map(|owner| wanted_by(owner, machine));
    let is_pool = owner.is_some_and(|owner| owner.kind() == "MachinePool");
    if let Some((wanted, managers)) = &edge {
        let mut target = Target {
            object: machine,
            managers,
            findings,
        };
        target.metadata(&["metadata"], wanted);
        if !is_pool {
            target.spec(wanted);
        }
    }
    for id in externals(machine).filter(|id| fleet.has_read(id)) {
        let Some(object) = fleet.get(&id) else {
            findings.push(Finding::new(&id, Field::Object, "", Some("to exist"), None));
            continue;
        };
        if object
            .controller()
            .is_none_or(|owner| owner["uid"] != machine.uid())
        {
            let actual = object
                .controller()
                .map(|owner| format!("{}/{}", owner.kind(), owner["name"].text()));
            findings.push(Finding::new(
                &id,
                Field::Owner,
                "",
                Some("its Machine"),
                actual.as_deref(),
            ));
        }
        if let Some((wanted, managers)) = edge.as_ref().filter(|_| !is_pool) {
            Target {
                object,
                managers,
                findings,
            }
            .metadata(&["metadata"], wanted);
        }
    }
}

/// What may free a Machine that is stuck in its deletion still reaches it. Its metadata does not change any more.
pub fn owner_to_deleting_machine(owner: &Value, machine: &Value, findings: &mut Vec<Finding>) {
    let other_fields: &[Field] = match owner.kind() {
        "MachineSet" => &[Field::Taint, Field::ReadinessGate, Field::Plain],
        "KubeadmControlPlane" => &[Field::Taint],
        "RKE2ControlPlane" => &[],
        _ => return,
    };
    let (wanted, managers) = &wanted_by(owner, machine);
    let mut found = Vec::new();
    Target {
        object: machine,
        managers,
        findings: &mut found,
    }
    .spec(wanted);
    found.retain(|finding| other_fields.contains(&finding.field));
    // These are patched and not applied, so they go whoever has set them.
    let actual = Settings::read(&Value::Null, &machine["spec"]).timeouts;
    let is_left = |_: &Target, key: &str| (key, actual[key].as_str()) != DEFAULT_DELETION_TIMEOUT;
    Target {
        object: machine,
        managers,
        findings,
    }
    .compare(Field::Timeout, &wanted.timeouts, &actual, is_left);
    findings.extend(found);
}

fn wanted_by<'a>(owner: &Value, machine: &'a Value) -> (Settings, Vec<&'a str>) {
    let mut wanted = Settings::of_template(owner)
        .with_label(CLUSTER_NAME, machine["spec"]["clusterName"].text());
    if is_control_plane(owner) {
        wanted = wanted.with_label(CONTROL_PLANE, "");
    } else if let Some(deployment) = owner.label(DEPLOYMENT_NAME) {
        wanted = wanted.with_label(DEPLOYMENT_NAME, deployment);
    }
    match OWNERS.iter().find(|(kind, ..)| *kind == owner.kind()) {
        Some((_, label, managers)) => (
            wanted.with_label(label, &label_value(owner.name())),
            managers.to_vec(),
        ),
        // Another provider's manager is the one that applies the label that the contract asks for.
        None => {
            let appliers = ownership::entries(machine)
                .filter(|entry| ownership::owns(entry, &["metadata", "labels", CONTROL_PLANE]));
            // The contract asks for the label, and leaves its value to the provider.
            let wanted = wanted.with_label(
                CONTROL_PLANE,
                machine.label(CONTROL_PLANE).unwrap_or_default(),
            );
            (
                wanted,
                appliers.map(|entry| entry["manager"].text()).collect(),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_name_is_hashed_as_cluster_api_hashes_it() {
        assert_eq!(super::label_value(&"a".repeat(64)), "hash_2W8PhQ_z");
        assert_eq!(super::label_value(&"a".repeat(63)), "a".repeat(63));
    }
}
