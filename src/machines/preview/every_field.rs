//! Every field of upstream's schemas, added, changed and removed. Only the fields listed here may be called harmless.

use super::changes;
use crate::{
    machines::{
        fleet::Fleet,
        predicted_change::{PredictedChange, PredictedVersion},
    },
    manifest::{Json, Object, read::Input},
};
use regex::Regex;
use serde_json::{Value, json};

const METADATA: &str = r"metadata\.(labels|annotations)\.example";
const HANDED_DOWN: &str = r"(node(Drain|VolumeDetach|Deletion)Timeout|deletion\.node(Drain|VolumeDetach|Deletion)TimeoutSeconds|readinessGates|taints|minReadySeconds)";
const PACE: &str = r"((strategy|rollout\.strategy|rolloutStrategy)\.(type|rollingUpdate\.(maxSurge|maxUnavailable|deletePolicy))|deletion\.order|(strategy\.|healthCheck\.)?remediation(Strategy)?\.(maxInFlight|maxRetry|minHealthyPeriod(Seconds)?|retryPeriod(Seconds)?))";
const NAMING: &str = r"machineNaming(Strategy)?\.template";
const REFERENCE_DETAIL: &str = "(namespace|uid|resourceVersion|fieldPath)";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Add,
    Change,
    Remove,
}

const ALWAYS: &[Operation] = &[Operation::Add, Operation::Change, Operation::Remove];
const ADDED: &[Operation] = &[Operation::Add];
const REMOVED: &[Operation] = &[Operation::Remove];

/// Patterns of fields below `spec`, written from the controllers' source apart from the product's table.
fn harmless(kind: &str) -> Vec<(String, &'static [Operation])> {
    let forced = r"(rolloutAfter|rollout\.after)";
    let of_control_planes = [
        (format!(r"machineTemplate\.{METADATA}"), ALWAYS),
        (format!(r"machineTemplate\.(spec\.)?{HANDED_DOWN}"), ALWAYS),
        (
            format!(r"machineTemplate\.(spec\.)?infrastructureRef\.{REFERENCE_DETAIL}"),
            ALWAYS,
        ),
        (PACE.into(), ALWAYS),
    ];
    let both = r"kubeadmConfigSpec\.(init|join)Configuration";
    let part = r"topology\.(controlPlane|workers\.machineDeployments\[w\])";
    match kind {
        "MachineDeployment" => vec![
            (format!(r"template\.{METADATA}"), ALWAYS),
            (format!(r"(template\.spec\.)?{HANDED_DOWN}"), ALWAYS),
            (format!(r"template\.spec\.(infrastructureRef|bootstrap\.configRef)\.{REFERENCE_DETAIL}"), ALWAYS),
            (format!("{PACE}|{NAMING}|progressDeadlineSeconds|revisionHistoryLimit"), ALWAYS),
            (forced.into(), REMOVED),
            ("paused".into(), ADDED),
        ],
        "KubeadmControlPlane" => [
            &of_control_planes[..],
            &[
                (NAMING.into(), ALWAYS),
                (format!(r"{forced}|(rolloutBefore|rollout\.before)\.certificatesExpiryDays"), REMOVED),
                (r"kubeadmConfigSpec\.clusterConfiguration\.dns\.image(Tag|Repository)".into(), ALWAYS),
                (r"kubeadmConfigSpec\.joinConfiguration\.discovery\.(bootstrapToken\..*|file\..*|tlsBootstrapToken)".into(), ALWAYS),
                (format!(r"{both}\.timeouts\.controlPlaneComponentHealthCheckSeconds"), ALWAYS),
            ],
        ]
        .concat(),
        "RKE2ControlPlane" => [
            &of_control_planes[..],
            &[(r"registration(Address|Method)|manifestsConfigMapReference\.\w+".into(), ALWAYS)],
        ]
        .concat(),
        _ => vec![
            (format!(r"{part}\.({METADATA}|{HANDED_DOWN}|{PACE})"), ALWAYS),
            (format!(r"{part}\.{forced}"), REMOVED),
            (format!(r"topology\.workers\.machinePools\[w\]\.{METADATA}"), ALWAYS),
            // A new entry, which is also the new half of one that is renamed.
            (r"topology\.workers\.\w+\[w\]".into(), ADDED),
            (r"topology\.workers\.\w+\[other\]".into(), &[Operation::Change]),
        ],
    }
}

/// A node in three states, which differ in one field somewhere inside it.
struct Variants {
    absent: Value,
    first: Value,
    second: Value,
}

impl Variants {
    fn map(self, wrap: impl Fn(Value) -> Value) -> Self {
        Self {
            absent: wrap(self.absent),
            first: wrap(self.first),
            second: wrap(self.second),
        }
    }
}

/// One for each leaf of the schema. A count goes down, since up is the harmless way.
fn variants(name: &str, schema: &Value) -> Vec<Variants> {
    let under = |key: &str, schema: &Value| -> Vec<Variants> {
        let wrap = |value: Value| {
            if value.is_null() {
                json!({})
            } else {
                json!({key: value})
            }
        };
        variants(key, schema)
            .into_iter()
            .map(|own| own.map(wrap))
            .collect()
    };
    if schema["properties"].is_object() {
        return schema["properties"]
            .entries()
            .flat_map(|(key, own)| under(key, own))
            .collect();
    }
    if schema["additionalProperties"].is_object() {
        return under("example", &schema["additionalProperties"]);
    }
    if schema["type"] == "array" {
        let is_named = schema["items"]["properties"]["name"].is_object();
        let listed = |mut own: Variants| {
            if is_named && own.first.get("name").is_some() {
                own.absent = Value::Null;
            }
            own.map(|mut item| {
                if is_named && item.is_object() && item.get("name").is_none() {
                    item["name"] = "w".into();
                }
                if item.is_null() { item } else { json!([item]) }
            })
        };
        return variants("", &schema["items"])
            .into_iter()
            .map(listed)
            .collect();
    }
    let (first, second) = match schema["type"].text() {
        "boolean" => (json!(true), json!(false)),
        "integer" | "number" => (json!(2), json!(1)),
        _ if name == "apiVersion" => (json!("one.io/v1"), json!("other.io/v1")),
        _ => (json!("w"), json!("other")),
    };
    vec![Variants {
        absent: Value::Null,
        first,
        second,
    }]
}

fn object(kind: &str, spec: Value) -> Value {
    let group = if kind.ends_with("ControlPlane") {
        "controlplane."
    } else {
        ""
    };
    json!({
        "apiVersion": format!("{group}cluster.x-k8s.io/v1beta2"), "kind": kind, "spec": spec,
        "metadata": {"name": "prod", "namespace": "n", "uid": kind},
    })
}

fn predicted_change(kind: &str, before: &Value, after: &Value) -> PredictedChange {
    let before = object(kind, before.clone());
    let version = PredictedVersion {
        after: object(kind, after.clone()),
        ..PredictedVersion::default()
    };
    PredictedChange {
        live: before.clone().into(),
        before,
        versions: vec![version],
        is_new: false,
    }
}

/// Three Machines for each kind of owner, under a class whose patch hands the variables to every part.
fn fleet() -> Fleet {
    let reference = |kind: &str| json!({"apiGroup": "controlplane.cluster.x-k8s.io", "kind": kind, "name": "prod"});
    let entry = json!({"name": "w", "class": "w", "templateRef": reference("DevMachineTemplate")});
    let workers = json!({"machineDeployments": [entry], "machinePools": [entry]});
    let all = json!({"names": ["*"]});
    let definition = json!({
        "selector": {"kind": "DevMachineTemplate", "matchResources": {"controlPlane": true, "machineDeploymentClass": all, "machinePoolClass": all}},
        "jsonPatches": [{"path": "/spec/template/spec/a", "valueFrom": {"template": "{{ .w }}{{ .other }}"}}],
    });
    let topology = json!({"class": "prod", "workers": workers});
    let mut objects = vec![
        object(
            "Cluster",
            json!({"controlPlaneRef": reference("KubeadmControlPlane"), "topology": topology}),
        ),
        object(
            "ClusterClass",
            json!({"controlPlane": entry, "workers": workers, "patches": [{"definitions": [definition]}]}),
        ),
    ];
    for kind in [
        "KubeadmControlPlane",
        "RKE2ControlPlane",
        "MachineDeployment",
        "MachinePool",
        "MachineSet",
    ] {
        let mut owner = object(
            kind,
            json!({"clusterName": "prod", "replicas": 3, "template": {"spec": {"version": "old"}}}),
        );
        owner.set_label("topology.cluster.x-k8s.io/deployment-name", "w");
        owner.set_label("topology.cluster.x-k8s.io/pool-name", "w");
        let controlled_by = |uid: &str| json!([{"uid": uid, "controller": true}]);
        if kind == "MachineSet" {
            owner["metadata"]["ownerReferences"] = controlled_by("MachineDeployment");
        }
        objects.push(owner);
        for number in (0..3).filter(|_| kind != "MachineDeployment") {
            let mut machine = object("Machine", json!({"clusterName": "prod"}));
            machine["metadata"]["name"] = format!("{kind}-{number}").into();
            machine["metadata"]["ownerReferences"] = controlled_by(kind);
            objects.push(machine);
        }
    }
    Fleet::of(objects)
}

fn spec_schemas(file: &str) -> Vec<Value> {
    let path = xtask::conformance::path(&format!("crds/machines/{file}.yaml"));
    let mut input = Input::default();
    input.add_text(file, &std::fs::read_to_string(path).unwrap());
    let versions = input.manifests[0].body["spec"]["versions"].items().iter();
    let current = versions.filter(|version| version["name"].text().starts_with("v1beta"));
    current
        .map(|version| version["schema"]["openAPIV3Schema"]["properties"]["spec"].clone())
        .collect()
}

#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn no_field_is_harmless_unless_a_rule_names_it() {
    let fleet = fleet();
    let mut errors = Vec::new();
    for (kind, file) in [
        ("MachineDeployment", "cluster.x-k8s.io_machinedeployments"),
        (
            "KubeadmControlPlane",
            "controlplane.cluster.x-k8s.io_kubeadmcontrolplanes",
        ),
        (
            "RKE2ControlPlane",
            "controlplane.cluster.x-k8s.io_rke2controlplanes",
        ),
        ("Cluster", "cluster.x-k8s.io_clusters"),
    ] {
        let compiled = |(pattern, operations)| {
            (
                Regex::new(&format!(r"^spec\.({pattern})$")).unwrap(),
                operations,
            )
        };
        let allowed: Vec<(Regex, &[Operation])> =
            harmless(kind).into_iter().map(compiled).collect();
        let mut leaves = Vec::new();
        for mut schema in spec_schemas(file) {
            if kind == "Cluster" {
                schema["properties"] = json!({"topology": schema["properties"]["topology"]});
            }
            leaves.extend(variants("spec", &schema));
        }
        println!("{kind}: {} fields", leaves.len());
        assert!(leaves.len() > 60, "{kind} has only {} fields", leaves.len());
        for Variants {
            absent,
            first,
            second,
        } in leaves
        {
            for (operation, before, after) in [
                (Operation::Add, &absent, &first),
                (Operation::Change, &first, &second),
                (Operation::Remove, &first, &absent),
            ] {
                let predicted_change = predicted_change(kind, before, after);
                let found = changes(&fleet, &predicted_change);
                assert!(
                    !found.is_empty(),
                    "{kind}: nothing is said of {before} becoming {after}"
                );
                for change in found {
                    let is_listed = allowed.iter().any(|(pattern, operations)| {
                        operations.contains(&operation) && pattern.is_match(&change.field)
                    });
                    if change.effect.is_harmless() != is_listed {
                        errors.push(format!(
                            "{kind} {operation:?} {}: {:?}",
                            change.field, change.effect
                        ));
                    }
                }
            }
        }
    }
    errors.dedup();
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}
