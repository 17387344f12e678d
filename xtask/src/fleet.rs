//! A stand-in for Cluster API's controllers: it writes an RKE2 cluster's objects as they do, under their managers.

use crate::sandbox::Api;
use anyhow::Result;
use serde_json::{Value, json};

/// The same kinds as upstream's CRDs. Their schemas say only which lists are merged by key, and that `replicas` is a
/// number.
pub fn install_small_crds(api: &Api, version: &str) -> Result<()> {
    let open = |properties: Value| json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": properties});
    let keyed = |keys: &[&str]| {
        let mut item = open(
            keys.iter()
                .map(|key| (*key, json!({"type": "string"})))
                .collect(),
        );
        item["required"] = json!(keys);
        json!({"type": "array", "items": item, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys})
    };
    let machine = open(
        json!({"spec": open(json!({"readinessGates": keyed(&["conditionType"]), "taints": keyed(&["key", "effect"])}))}),
    );
    let number = json!({"type": "integer"});
    let maker = open(json!({"spec": open(json!({"replicas": number, "template": machine}))}));
    let control_plane = open(json!({"spec": open(json!({"replicas": number}))}));
    let any = open(json!({}));
    for (prefix, kind, schema) in [
        ("", "Cluster", &any),
        ("", "ClusterClass", &any),
        ("", "Machine", &machine),
        ("", "MachineSet", &maker),
        ("", "MachineDeployment", &maker),
        ("controlplane.", "RKE2ControlPlane", &control_plane),
        ("controlplane.", "KubeadmControlPlane", &control_plane),
        ("controlplane.", "KubeadmControlPlaneTemplate", &any),
        ("infrastructure.", "DevMachine", &any),
        ("infrastructure.", "DevMachineTemplate", &any),
        ("bootstrap.", "RKE2Config", &any),
        ("bootstrap.", "KubeadmConfig", &any),
        ("bootstrap.", "KubeadmConfigTemplate", &any),
    ] {
        api.define_with(&format!("{prefix}cluster.x-k8s.io"), version, kind, schema)?;
    }
    Ok(())
}

fn agent_config() -> Value {
    json!({"nodeAnnotations": {"from": "rke2"}})
}

pub struct Fleet {
    pub api: Api,
    pub namespace: String,
    /// `v1beta1` or `v1beta2`.
    pub version: &'static str,
}

impl Fleet {
    pub fn object(&self, prefix: &str, kind: &str, name: &str, spec: Value) -> Value {
        let metadata = json!({"name": name, "namespace": self.namespace});
        json!({"apiVersion": format!("{prefix}cluster.x-k8s.io/{}", self.version), "kind": kind, "metadata": metadata, "spec": spec})
    }

    pub fn reference(&self, prefix: &str, kind: &str, name: &str) -> Value {
        match self.version {
            "v1beta1" => {
                json!({"apiVersion": format!("{prefix}cluster.x-k8s.io/v1beta1"), "kind": kind, "name": name})
            }
            _ => {
                json!({"apiGroup": format!("{prefix}cluster.x-k8s.io"), "kind": kind, "name": name})
            }
        }
    }

    /// The fields of a Machine's spec for drain, volume detach and deletion timeouts of so many seconds.
    pub fn timeouts(&self, seconds: [u32; 3]) -> Value {
        let named = [
            "nodeDrainTimeout",
            "nodeVolumeDetachTimeout",
            "nodeDeletionTimeout",
        ]
        .into_iter()
        .zip(seconds);
        match self.version {
            "v1beta1" => named
                .map(|(name, seconds)| (name, format!("{}m{}s", seconds / 60, seconds % 60)))
                .collect(),
            _ => {
                json!({"deletion": named.map(|(name, seconds)| (format!("{name}Seconds"), seconds)).collect::<Value>()})
            }
        }
    }

    pub fn cluster(&self) -> Value {
        self.object(
            "",
            "Cluster",
            "prod",
            json!({"controlPlaneRef": self.reference("controlplane.", "RKE2ControlPlane", "prod")}),
        )
    }

    pub fn control_plane(&self, metadata: Value, timeouts: [u32; 3]) -> Value {
        let mut machine = self.timeouts(timeouts);
        machine["infrastructureRef"] =
            self.reference("infrastructure.", "DevMachineTemplate", "small");
        let mut template = if self.version == "v1beta1" {
            machine
        } else {
            json!({"spec": machine})
        };
        template["metadata"] = metadata;
        let spec = json!({"version": "v1.33.1+rke2r1", "rolloutStrategy": {"type": "RollingUpdate"}, "machineTemplate": template, "agentConfig": agent_config()});
        self.object("controlplane.", "RKE2ControlPlane", "prod", spec)
    }

    /// The labels and annotations that a control plane or a MachineSet hands down.
    fn handed_down(owner: &Value) -> Value {
        let is_set = owner["kind"] == "MachineSet";
        let mut metadata = owner["spec"][if is_set {
            "template"
        } else {
            "machineTemplate"
        }]["metadata"]
            .clone();
        let labels = &mut metadata["labels"];
        labels["cluster.x-k8s.io/cluster-name"] = "prod".into();
        if is_set {
            labels["cluster.x-k8s.io/set-name"] = owner["metadata"]["name"].clone();
            labels["cluster.x-k8s.io/deployment-name"] =
                owner["metadata"]["labels"]["cluster.x-k8s.io/deployment-name"].clone();
        } else {
            labels["cluster.x-k8s.io/control-plane"] = "".into();
            labels["cluster.x-k8s.io/control-plane-name"] = owner["metadata"]["name"].clone();
        }
        metadata
    }

    /// Applies `object` with this metadata, as a child of `owner`.
    pub fn apply_under(
        &self,
        manager: &str,
        owner: &Value,
        metadata: &Value,
        mut object: Value,
    ) -> Result<Value> {
        metadata
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| object["metadata"][key] = value.clone());
        let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
        object["metadata"]["ownerReferences"] = json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid, "controller": true}]);
        self.api.apply(manager, &object)
    }

    /// The first hop: from the owner's template to one Machine.
    pub fn sync_machine(&self, owner: &Value, name: &str) -> Result<Value> {
        let (manager, template) = if owner["kind"] == "MachineSet" {
            ("capi-machineset", "template")
        } else {
            ("rke2controlplane", "machineTemplate")
        };
        let template = &owner["spec"][template];
        let mut spec = template.get("spec").unwrap_or(template).clone();
        spec.as_object_mut().map(|spec| spec.remove("metadata"));
        spec["clusterName"] = "prod".into();
        spec["infrastructureRef"] =
            self.reference("infrastructure.", "DevMachine", &format!("{name}-vm"));
        spec["bootstrap"] = json!({"configRef": self.reference("bootstrap.", "RKE2Config", &format!("{name}-boot"))});
        self.apply_under(
            manager,
            owner,
            &Self::handed_down(owner),
            self.object("", "Machine", name, spec),
        )
    }

    /// The second hop: to the Machine's InfraMachine and bootstrap config.
    pub fn sync_externals(&self, manager: &str, owner: &Value, machine: &Value) -> Result<()> {
        let name = machine["metadata"]["name"].as_str().unwrap_or_default();
        let externals = [
            self.object(
                "infrastructure.",
                "DevMachine",
                &format!("{name}-vm"),
                json!({"backend": {"inMemory": {}}}),
            ),
            self.object(
                "bootstrap.",
                "RKE2Config",
                &format!("{name}-boot"),
                json!({"agentConfig": agent_config()}),
            ),
        ];
        externals.into_iter().try_for_each(|object| {
            self.apply_under(manager, machine, &Self::handed_down(owner), object)
                .map(drop)
        })
    }

    /// Both hops, for a control plane.
    pub fn sync(&self, control_plane: &Value, name: &str) -> Result<Value> {
        let machine = self.sync_machine(control_plane, name)?;
        self.sync_externals("rke2controlplane-metadata", control_plane, &machine)
            .map(|()| machine)
    }
}
