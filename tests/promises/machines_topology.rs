//! `diff machines` on Clusters that have a topology and a class.

use crate::harness::{management::*, *};
use xtask::fleet::Fleet;

/// The workers `cpu` and `gpu`, each of a class of its own, with one set of two Machines.
struct Shop {
    case: Case,
    fleet: Fleet,
}

impl Shop {
    fn open() -> Self {
        let (case, fleet) = empty("v1beta2");
        let shop = Self { case, fleet };
        for object in [
            shop.class(json!([])),
            shop.cluster(),
            shop.template("cpu"),
            shop.template("gpu"),
        ] {
            put(&shop.fleet, &object);
        }
        for name in ["cpu", "gpu"] {
            let set = shop.sync_set(&shop.sync_deployment(name), name, "new");
            for number in 1..=2 {
                shop.sync_machine(&set, &format!("{name}-{number}"), "capi-machineset");
            }
        }
        shop
    }

    fn template(&self, name: &str) -> Value {
        let spec = json!({"template": {"spec": {"backend": {"inMemory": {}}}}});
        self.fleet
            .object("infrastructure.", "DevMachineTemplate", name, spec)
    }

    fn class(&self, patches: Value) -> Value {
        let reference = |prefix: &str, kind: &str, name: &str| json!({"templateRef": {"apiVersion": format!("{prefix}.cluster.x-k8s.io/v1beta2"), "kind": kind, "name": name}});
        let worker = |name: &str| {
            json!({
                "class": name, "metadata": {"labels": {"from": "class", "wins": "class"}}, "deletion": {"nodeDrainTimeoutSeconds": 30},
                "bootstrap": reference("bootstrap", "RKE2ConfigTemplate", name),
                "infrastructure": reference("infrastructure", "DevMachineTemplate", name),
            })
        };
        let mut spec = json!({
            "controlPlane": reference("controlplane", "KubeadmControlPlaneTemplate", "t"),
            "infrastructure": reference("infrastructure", "DevClusterTemplate", "t"),
            "workers": {"machineDeployments": [worker("cpu"), worker("gpu")]},
        });
        if patches != json!([]) {
            spec["patches"] = patches;
        }
        self.fleet.object("", "ClusterClass", "class", spec)
    }

    fn cluster(&self) -> Value {
        let entry = |name: &str| json!({"class": name, "name": name, "replicas": 2, "metadata": {"labels": {"wins": "topology"}}, "minReadySeconds": 5});
        let topology = json!({
            "classRef": {"name": "class"}, "version": "v1.33.0", "workers": {"machineDeployments": [entry("cpu"), entry("gpu")]},
            "variables": [{"name": "driver", "value": 1}, {"name": "unused", "value": 1}],
        });
        self.fleet
            .object("", "Cluster", "prod", json!({"topology": topology}))
    }

    /// The Cluster with another value at this pointer into its topology.
    fn cluster_with(&self, pointer: &str, value: Value) -> Value {
        let mut cluster = self.cluster();
        *cluster["spec"]["topology"].pointer_mut(pointer).unwrap() = value;
        cluster
    }

    /// A MachineDeployment or a MachineSet, as the topology wants it.
    fn worker(&self, kind: &str, name: &str, image: &str) -> Value {
        let labels = json!({
            "from": "class", "wins": "topology", "cluster.x-k8s.io/cluster-name": "prod",
            "topology.cluster.x-k8s.io/owned": "", "topology.cluster.x-k8s.io/deployment-name": name,
        });
        let machine = json!({
            "clusterName": "prod", "version": "v1.33.0", "minReadySeconds": 5, "deletion": {"nodeDrainTimeoutSeconds": 30},
            "bootstrap": {"dataSecretName": "s"}, "infrastructureRef": self.fleet.reference("infrastructure.", "DevMachineTemplate", image),
        });
        let spec = json!({"clusterName": "prod", "replicas": 2, "selector": {}, "template": {"metadata": {"labels": labels}, "spec": machine}});
        edited(
            &self.fleet.object("", kind, name, spec),
            json!({"metadata": {"labels": labels}}),
        )
    }

    fn sync_deployment(&self, name: &str) -> Value {
        self.fleet
            .api
            .apply(
                "capi-topology",
                &self.worker("MachineDeployment", name, "new"),
            )
            .unwrap()
    }

    fn sync_set(&self, deployment: &Value, name: &str, image: &str) -> Value {
        self.sync_set_with(deployment, name, image, json!({}))
    }

    fn sync_set_with(&self, deployment: &Value, name: &str, image: &str, patch: Value) -> Value {
        let metadata = json!({"name": format!("{name}-{image}"), "labels": {"cluster.x-k8s.io/deployment-name": name}});
        let set = edited(
            &self.worker("MachineSet", name, image),
            json!({"metadata": metadata}),
        );
        self.fleet
            .apply_under(
                "capi-machinedeployment",
                deployment,
                &json!({}),
                edited(&set, patch),
            )
            .unwrap()
    }

    fn sync_machine(&self, set: &Value, name: &str, manager: &str) {
        let machine = self.fleet.sync_machine(set, name).unwrap();
        self.fleet.sync_externals(manager, set, &machine).unwrap();
    }

    /// Gives the class a patch that writes this template's result to the `gpu` workers.
    fn patch_gpu_workers(&self, template: &str) {
        let selector = json!({
            "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2", "kind": "DevMachineTemplate",
            "matchResources": {"machineDeploymentClass": {"names": ["gpu"]}},
        });
        let operation = json!({"op": "add", "path": "/spec/template/spec/x", "valueFrom": {"template": template}});
        let patches = json!([{"name": "drivers", "definitions": [{"selector": selector, "jsonPatches": [operation]}]}]);
        put(&self.fleet, &self.class(patches));
    }
}

#[test]
fn a_topology_reaches_its_workers_unless_an_upgrade_is_pending() {
    let shop = Shop::open();
    shop.case.kstack("diff machines").ok();
    let relabelled = shop.cluster_with(
        "/workers/machineDeployments/0/metadata/labels/wins",
        json!("edit"),
    );
    preview(&shop.case, &relabelled)
        .ok()
        .says(&["machineDeployments[cpu].metadata.labels.wins", "in place"]);
    put(
        &shop.fleet,
        &edited(
            &relabelled,
            json!({"spec": {"topology": {"version": "v1.34.0"}}}),
        ),
    );
    assert_eq!(
        findings(&shop.case),
        [
            "cpu different label wins",
            "cpu different template label wins"
        ]
    );
    shop.case
        .kstack("diff machines")
        .exits(1)
        .says(&["an upgrade from v1.33.0 to v1.34.0 is pending"]);

    put(
        &shop.fleet,
        &shop.cluster_with("/workers/machineDeployments/1/name", json!("fresh")),
    );
    assert_eq!(
        findings(&shop.case),
        ["prod missing MachineDeployment for fresh"]
    );
}

#[test]
fn an_old_set_is_compared_only_where_cluster_api_syncs_it() {
    let shop = Shop::open();
    let lagging = json!({"metadata": {"labels": {"wins": "old"}}, "spec": {"template": {"metadata": {"labels": {"wins": "old"}}}}});
    let old = shop.sync_set_with(&shop.sync_deployment("cpu"), "cpu", "old", lagging);
    shop.sync_machine(&old, "m-old", "capi-machineset");
    shop.case.kstack("diff machines").ok().says(&["an old set"]);
    shop.case
        .kstack("diff machines --expect-no-rollout")
        .exits(1)
        .says(&["MachineSet/cpu-old"]);
    shop.sync_machine(&old, "m-old", "capi-machineset-metadata");
    assert_eq!(
        findings(&shop.case),
        [
            "cpu-old different label wins",
            "cpu-old different template label wins"
        ]
    );

    let reverted = shop.worker("MachineDeployment", "cpu", "old");
    preview(&shop.case, &reverted)
        .exits(1)
        .says(&["replaces 2 Machines (cpu-1, cpu-2)"]);
    shop.case
        .kstack("diff -f in.yaml --force-conflicts")
        .exits(1)
        .says(&["Warning: ", "infrastructureRef.name replaces 2 Machines"]);
}

#[test]
fn gates_and_taints_are_followed_to_sets_and_machines() {
    let shop = Shop::open();
    let extras = |key: &str| {
        let taint = json!({"key": key, "effect": "NoSchedule", "propagation": "Always"});
        json!({"template": {"spec": {"readinessGates": [{"conditionType": key}], "taints": [taint]}}})
    };
    let deployment = put(
        &shop.fleet,
        &shop
            .fleet
            .object("", "MachineDeployment", "cpu", extras("A")),
    );
    shop.sync_set_with(&deployment, "cpu", "new", json!({"spec": extras("B")}));
    assert_eq!(
        findings(&shop.case)[..6],
        [
            "cpu-new missing readiness gate A",
            "cpu-new leftBehind readiness gate B",
            "cpu-new missing taint A:NoSchedule",
            "cpu-new leftBehind taint B:NoSchedule",
            "cpu-1 missing readiness gate B",
            "cpu-1 missing taint B:NoSchedule",
        ]
    );
}

#[test]
fn lifting_a_pause_might_let_a_rollout_go_ahead() {
    let shop = Shop::open();
    let paused = |is_paused: bool| edited(&shop.cluster(), json!({"spec": {"paused": is_paused}}));
    preview(&shop.case, &paused(true)).ok();
    put(&shop.fleet, &paused(true));
    preview(&shop.case, &paused(false))
        .exits(1)
        .says(&["lets a rollout go ahead"]);
}

#[test]
fn a_variable_names_the_workers_that_its_patch_selects() {
    let shop = Shop::open();
    shop.patch_gpu_workers("v{{ .driver }}");
    preview(
        &shop.case,
        &shop.cluster_with("/variables/0/value", json!(2)),
    )
    .exits(1)
    .says(&[
        "spec.topology.variables[driver].value: 1 → 2",
        "(gpu-1, gpu-2) of MachineDeployment/gpu: the patch drivers reads it",
    ])
    .never_says(&["cpu", "unused"]);
    preview(
        &shop.case,
        &shop.cluster_with("/variables/1/value", json!(2)),
    )
    .ok();
}

#[test]
fn a_field_that_a_patch_reads_as_a_builtin_might_replace() {
    let shop = Shop::open();
    let scaled = |entry: u8| {
        shop.cluster_with(
            &format!("/workers/machineDeployments/{entry}/replicas"),
            json!(3),
        )
    };
    let labelled = edited(
        &shop.cluster(),
        json!({"metadata": {"labels": {"team": "a"}}}),
    );
    shop.patch_gpu_workers("{{ .builtin.machineDeployment.replicas }}");
    preview(&shop.case, &scaled(1))
        .exits(1)
        .says(&["might replace 2 Machines"]);
    preview(&shop.case, &scaled(0)).ok();
    preview(&shop.case, &labelled).ok();
    shop.patch_gpu_workers("{{ .builtin.cluster.metadata.labels.team }}");
    preview(&shop.case, &labelled).exits(1);

    let external = json!([{"name": "hook", "external": {"generatePatchesExtension": "x"}}]);
    put(&shop.fleet, &shop.class(external));
    preview(&shop.case, &scaled(0))
        .exits(1)
        .says(&["might replace 4 Machines", "the external patch hook"]);
}

#[test]
fn workers_that_are_dropped_or_scaled_to_zero_are_removed() {
    let shop = Shop::open();
    preview(
        &shop.case,
        &shop.cluster_with("/workers/machineDeployments/0/replicas", json!(0)),
    )
    .exits(1)
    .says(&["removes 2 Machines (cpu-1, cpu-2)"]);
    let dropped = edited(
        &shop.cluster(),
        json!({"spec": {"topology": {"workers": null}}}),
    );
    preview(&shop.case, &dropped).exits(1).says(&[
        "(cpu-1, cpu-2)",
        "(gpu-1, gpu-2)",
        "they are deleted",
    ]);
}

#[test]
fn any_change_under_the_spec_of_a_class_template_replaces() {
    let shop = Shop::open();
    let labels = json!({"metadata": {"labels": {"a": "b"}}});
    preview(
        &shop.case,
        &edited(&shop.template("gpu"), json!({"spec": {"template": labels}})),
    )
    .exits(1)
    .says(&["replaces 2 Machines (gpu-1, gpu-2)"]);
    preview(&shop.case, &edited(&shop.template("gpu"), labels)).ok();
}

#[test]
fn a_wait_lasts_until_the_class_has_been_processed() {
    let shop = Shop::open();
    let class = put(&shop.fleet, &shop.class(json!([])));
    let process = |generation: u8| {
        shop.fleet
            .api
            .set_status(&class, json!({"observedGeneration": generation}))
            .unwrap()
    };
    process(1);
    shop.patch_gpu_workers("v2");
    assert_eq!(
        findings(&shop.case),
        ["class different processed generation"]
    );
    let mut run = shop.case.start("diff machines --wait --expect-no-rollout");
    run.await_output("processed generation");
    // Stopped, it cannot outlast its patience with the topology before the test has played that.
    run.signal("STOP");
    process(2);
    shop.fleet
        .api
        .apply(
            "capi-topology",
            &shop.worker("MachineDeployment", "gpu", "rotated"),
        )
        .unwrap();
    run.signal("CONT")
        .finish()
        .exits(1)
        .says(&["a rollout is due"]);
}

#[test]
fn a_new_pace_might_release_a_rollout_that_is_under_way() {
    let shop = Shop::open();
    let strategy =
        json!({"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "100%"}}});
    let hasty = edited(
        &shop.worker("MachineDeployment", "cpu", "new"),
        json!({"spec": {"rollout": strategy}}),
    );
    preview(&shop.case, &hasty).ok();
    let old = shop.sync_set(&shop.sync_deployment("cpu"), "cpu", "old");
    shop.sync_machine(&old, "m-old", "capi-machineset");
    preview(&shop.case, &hasty)
        .exits(1)
        .says(&["lets a rollout go ahead"]);
}
