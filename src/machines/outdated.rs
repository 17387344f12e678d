//! Bootstrap configs that differ from their control plane, which therefore replaces their Machines.

use super::{
    CLONED_FROM,
    finding::{Field, Finding},
    fleet::Fleet,
    shape,
};
use crate::manifest::{Json, Object, likeness::is_same};
use serde_json::Value;

const RKE2_FIELDS: [&str; 6] = [
    "agentConfig",
    "files",
    "gzipUserData",
    "postRKE2Commands",
    "preRKE2Commands",
    "privateRegistriesConfig",
];
/// Those that the controller copies unchanged, in every version. It adjusts kubeadm's own three sections.
const KUBEADM_FIELDS: [&str; 10] = [
    "bootCommands",
    "diskSetup",
    "files",
    "ignition",
    "mounts",
    "ntp",
    "postKubeadmCommands",
    "preKubeadmCommands",
    "users",
    "verbosity",
];
const SERVER_CONFIG: &str = "controlplane.cluster.x-k8s.io/rke2-server-configuration";
/// Rancher Turtles adds its agent to a config with this annotation, and the provider overlooks that.
const TURTLES: &str = "cluster-api.cattle.io/turtles-system-agent";
const TURTLES_FILES: [&str; 3] = [
    "/etc/rancher/agent/connect-info-config.json",
    "/etc/rancher/agent/config.yaml",
    "/opt/system-agent-install.sh",
];
const TURTLES_COMMAND: &str = "sh /opt/system-agent-install.sh";

/// No value is named, since commands and files often hold credentials.
pub fn findings(fleet: &Fleet, control_plane: &Value, machine: &Value) -> Vec<Finding> {
    let spec = &control_plane["spec"];
    let (kind, wanted, fields) = match control_plane.kind() {
        "RKE2ControlPlane" => ("RKE2Config", spec, &RKE2_FIELDS[..]),
        "KubeadmControlPlane" => (
            "KubeadmConfig",
            &spec["kubeadmConfigSpec"],
            &KUBEADM_FIELDS[..],
        ),
        _ => return Vec::new(),
    };
    let finding = |object: &Value, field: &str| {
        Finding::new(
            &object.id(),
            Field::BootstrapSetting,
            field,
            Some("the control plane's"),
            Some("another"),
        )
    };
    let mut findings = Vec::new();
    if let Some(text) = machine.annotation(SERVER_CONFIG)
        && !serde_json::from_str(text).is_ok_and(|own| is_same(&own, &spec["serverConfig"]))
    {
        findings.push(finding(machine, "serverConfig"));
    }
    let config = shape::externals(machine).find(|id| id.kind == kind);
    if let Some(config) = config.and_then(|id| fleet.get(&id)) {
        let actual = without_turtles(config);
        for field in fields
            .iter()
            .filter(|field| !is_same(&actual[field], &wanted[field]))
        {
            findings.push(finding(config, field));
        }
    }
    findings
}

/// Whether a control plane or a pool is going to replace this Machine of its own.
pub fn is_outdated(fleet: &Fleet, owner: &Value, machine: &Value) -> bool {
    has_other_version(owner, machine)
        || is_behind_its_pool(owner, machine)
        || has_other_template(fleet, owner, machine)
        || !findings(fleet, owner, machine).is_empty()
}

/// Its version is its kubelet's, which a managed pool may have at a later patch, and with a suffix.
fn is_behind_its_pool(owner: &Value, machine: &Value) -> bool {
    let numbers = |version: &Value| -> Option<Vec<u32>> {
        let core = version
            .as_str()?
            .trim_start_matches('v')
            .split(['-', '+'])
            .next()?;
        core.split('.').map(|part| part.parse().ok()).collect()
    };
    let versions = numbers(&machine["spec"]["version"])
        .zip(numbers(&owner["spec"]["template"]["spec"]["version"]));
    owner.kind() == "MachinePool" && versions.is_some_and(|(own, wanted)| own < wanted)
}

fn has_other_template(fleet: &Fleet, owner: &Value, machine: &Value) -> bool {
    let wanted = owner.at(shape::spec_path(owner))["infrastructureRef"]["name"].as_str();
    let made = shape::referent(&machine["spec"]["infrastructureRef"], machine);
    let source = made.and_then(|id| fleet.get(&id)?.annotation(CLONED_FROM));
    shape::is_control_plane(owner)
        && wanted
            .zip(source)
            .is_some_and(|(wanted, source)| wanted != source)
}

fn has_other_version(owner: &Value, machine: &Value) -> bool {
    let versions = owner["spec"]["version"]
        .as_str()
        .zip(machine["spec"]["version"].as_str());
    // Some providers leave their own suffix, such as `+rke2r1`, off a Machine's.
    let is_other =
        |(wanted, own): (&str, &str)| wanted != own && wanted.split('+').next() != Some(own);
    shape::is_control_plane(owner) && versions.is_some_and(is_other)
}

fn without_turtles(config: &Value) -> Value {
    let mut spec = config["spec"].clone();
    if config.annotation(TURTLES).is_none() {
        return spec;
    }
    if let Some(Value::Array(files)) = spec.get_mut("files") {
        files.retain(|file| !TURTLES_FILES.contains(&file["path"].text()));
    }
    if let Some(Value::Array(commands)) = spec.get_mut("postRKE2Commands") {
        commands.retain(|command| command != TURTLES_COMMAND);
    }
    spec
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn zero_values_do_not_count_and_order_does() {
        assert!(is_same(
            &json!({"a": {"b": false, "c": []}, "d": ""}),
            &Value::Null
        ));
        assert!(!is_same(&json!(["a", "b"]), &json!(["b", "a"])));
        assert!(!is_same(&json!({"a": {"b": true}}), &json!({})));
    }

    #[test]
    fn what_turtles_adds_is_overlooked() {
        let spec =
            json!({"files": [{"path": TURTLES_FILES[0]}], "postRKE2Commands": [TURTLES_COMMAND]});
        let config = json!({"metadata": {"annotations": {TURTLES: ""}}, "spec": spec});
        assert!(is_same(&without_turtles(&config), &Value::Null));
        assert!(!is_same(
            &without_turtles(&json!({"spec": spec})),
            &Value::Null
        ));
    }

    #[test]
    fn a_pools_machine_is_outdated_only_by_an_older_version() {
        let pool = serde_json::json!({"kind": "MachinePool", "spec": {"template": {"spec": {"version": "v1.33.0"}}}});
        for (version, is_behind) in [
            ("v1.32.9-eks-1", true),
            ("v1.33.5-eks-1", false),
            ("v1.33.0", false),
            ("", false),
        ] {
            assert_eq!(
                is_behind_its_pool(&pool, &serde_json::json!({"spec": {"version": version}})),
                is_behind,
                "{version}"
            );
        }
    }
}
