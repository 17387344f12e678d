//! `diff machines` finds what has not propagated and nothing else. A stand-in plays Cluster API's controllers.

use crate::harness::{management::*, *};
use xtask::{fleet::Fleet, sandbox::Api, server::Listener};

const NODE_LABEL: &str = "node.cluster.x-k8s.io/tier";

fn give_kubeconfig(case: &Case, kubeconfig: &Value) {
    case.put(
        &secret("prod-kubeconfig", "")
            .with(json!({"stringData": {"value": kubeconfig.to_string()}})),
    );
}

/// Three Machines whose Nodes are in the shared sandbox, a second API server.
struct Prod {
    case: Case,
    fleet: Fleet,
    workload: Case,
    names: [String; 3],
}

impl Prod {
    fn start(version: &'static str) -> Self {
        let ((case, fleet), workload) = (start(version), Case::new());
        let kubeconfig = workload.inline_kubeconfig(&workload.sandbox().url());
        give_kubeconfig(&case, &kubeconfig);
        let names = ["a", "b", "c"].map(|name| format!("{}-{name}", case.ns));
        let prod = Self {
            case,
            fleet,
            workload,
            names,
        };
        let control_plane = put(
            &prod.fleet,
            &prod
                .fleet
                .control_plane(json!({"labels": {"old": "x"}}), TIMEOUTS),
        );
        for name in &prod.names {
            let machine = prod.fleet.sync(&control_plane, name).unwrap();
            prod.fleet
                .api
                .set_status(&machine, json!({"nodeRef": {"name": name}}))
                .unwrap();
            prod.sync_node(name, json!({"foreign": "x"}), "");
        }
        prod
    }

    fn sync_node(&self, name: &str, labels: Value, recorded: &str) -> Value {
        let annotations = json!({"from": "rke2", "cluster.x-k8s.io/labels-from-machine": recorded});
        let metadata = json!({"name": name, "labels": labels, "annotations": annotations});
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata});
        self.workload.api.apply("manager", &node).unwrap()
    }

    fn edited_in_place(&self) -> Value {
        let metadata = json!({"labels": {NODE_LABEL: "gold"}, "annotations": {"note": "hi"}});
        self.fleet.control_plane(metadata, [240, 240, 480])
    }
}

impl Drop for Prod {
    fn drop(&mut self) {
        for name in &self.names {
            let _ = self.workload.api.delete(&format!("/api/v1/nodes/{name}"));
        }
    }
}

#[test]
fn an_edit_in_place_is_previewed_and_then_missed_in_both_shapes() {
    for version in ["v1beta1", "v1beta2"] {
        let prod = Prod::start(version);
        let case = &prod.case;
        case.kstack("diff machines prod").ok().says(&[
            "No drift. Checked 1 cluster, 3 Machines, 6 provider objects, 3 Nodes.",
            "labels that do not reach Nodes: old",
        ]);
        case.assert_no_writes(|| {
            let preview = preview(case, &prod.edited_in_place())
                .ok()
                .says(&["No Machine is replaced."]);
            assert_eq!(preview.stdout.matches("in place").count(), 6, "{preview}");
            case.kstack("diff machines -f in.yaml").exits(1);
        });
        put(&prod.fleet, &prod.edited_in_place());
        case.kstack("diff machines").exits(1).says(&[
            "3 Machines: %ns-a, %ns-b, %ns-c",
            "label node.cluster.x-k8s.io/tier is missing, wanted \"gold\"",
            "label old is left behind as \"x\"",
            "timeout nodeDeletionTimeout is \"10s\", wanted \"480s\"",
            "DevMachine/%ns-a-vm, %ns-b-vm, %ns-c-vm",
        ]);
    }
}

#[test]
fn a_wait_follows_an_edit_down_to_the_nodes_in_both_shapes() {
    for version in ["v1beta1", "v1beta2"] {
        let prod = Prod::start(version);
        let control_plane = put(&prod.fleet, &prod.edited_in_place());
        let mut run = prod
            .case
            .start("diff machines prod --wait --expect-no-rollout");
        run.await_output("and 8 more: label node.cluster.x-k8s.io/tier is missing");
        for name in &prod.names {
            prod.fleet.sync(&control_plane, name).unwrap();
        }
        run.await_output("waiting: node/");
        for name in &prod.names {
            prod.sync_node(name, json!({NODE_LABEL: "gold"}), NODE_LABEL);
        }
        run.finish().ok().says(&["No drift"]);
    }
}

#[test]
fn a_node_can_lag_by_itself_and_a_machine_that_goes_ends_the_wait() {
    let prod = Prod::start("v1beta2");
    let [a, b, c] = &prod.names;
    let unannotated = json!({"metadata": {"annotations": {"from": null}}});
    prod.workload
        .api
        .merge(&format!("/api/v1/nodes/{a}"), &unannotated)
        .unwrap();
    prod.sync_node(b, json!({"gone": "x"}), "gone");
    assert_eq!(
        findings(&prod.case),
        [
            format!("{a} missing RKE2 nodeAnnotation from"),
            format!("{b} leftBehind label gone")
        ]
    );
    let mut run = prod.case.start("diff machines --wait --expect-no-rollout");
    run.await_output("waiting: node/");
    prod.case
        .remove(&prod.fleet.object("", "Machine", c, json!({})).to_string());
    run.finish()
        .exits(1)
        .says(&["Machine/%ns-c: it was replaced"]);
}

#[test]
fn what_others_add_is_not_drift() {
    let (case, fleet) = start("v1beta2");
    let control_plane = put(
        &fleet,
        &fleet.control_plane(json!({"labels": {"k": "v"}}), TIMEOUTS),
    );
    let [a, d] = ["a", "d"].map(|name| fleet.sync(&control_plane, name).unwrap());
    edit(
        &fleet,
        &a,
        json!({"metadata": {"labels": {"theirs": "x"}}, "spec": {"readinessGates": [{"conditionType": "Theirs"}]}}),
    );
    edit(
        &fleet,
        &d,
        json!({"metadata": {"labels": {"k": "old"}, "finalizers": ["example.com/hold"]}}),
    );
    fleet.api.delete(&Api::path_of(&d)).unwrap();
    let requests =
        case.requests_of(|| _ = case.kstack("diff machines").ok().says(&["being deleted"]));
    assert!(
        requests.len() <= 12
            && requests
                .iter()
                .all(|request| !request.is_write()
                    && request.resource != "customresourcedefinitions"),
        "{requests:#?}"
    );
}

#[test]
fn what_is_broken_is_drift() {
    let (case, fleet) = start("v1beta2");
    let control_plane = put(
        &fleet,
        &fleet.control_plane(json!({"labels": {"k": "v"}}), TIMEOUTS),
    );
    let [a, _, c] = ["a", "b", "c"].map(|name| fleet.sync(&control_plane, name).unwrap());
    let condition = json!({"type": "NodeMetadataUpToDate", "status": "Unknown", "reason": "NodePatchFailed", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    fleet
        .api
        .set_status(&a, json!({"conditions": [condition]}))
        .unwrap();
    fleet
        .api
        .delete(&Api::path_of(&fleet.object(
            "infrastructure.",
            "DevMachine",
            "b-vm",
            json!({}),
        )))
        .unwrap();
    edit(
        &fleet,
        &fleet.object("bootstrap.", "RKE2Config", "c-boot", json!({})),
        json!({"metadata": {"ownerReferences": null}}),
    );
    edit(
        &fleet,
        &c,
        json!({"spec": {"deletion": {"nodeDrainTimeoutSeconds": null}}}),
    );
    edit(&fleet, &fleet.cluster(), json!({"spec": {"paused": true}}));
    assert_eq!(
        findings(&case),
        [
            "a different condition NodeMetadataUpToDate",
            "b-vm missing object",
            "c missing timeout nodeDrainTimeout",
            "c-boot missing owner"
        ]
    );
    case.kstack("diff machines --wait --timeout 2s")
        .exits(1)
        .says(&["paused", "timed out"]);
    case.kstack("diff machines typo").exits(2);
}

#[test]
fn a_workload_cluster_that_cannot_be_read_is_never_called_clean() {
    let (case, fleet) = start("v1beta2");
    let control_plane = put(
        &fleet,
        &fleet.control_plane(json!({"labels": {"k": "v"}}), TIMEOUTS),
    );
    fleet
        .api
        .set_status(
            &fleet.sync(&control_plane, "a").unwrap(),
            json!({"nodeRef": {"name": "absent"}}),
        )
        .unwrap();
    let not_checked = |why: &str| {
        case.kstack("diff machines")
            .exits(2)
            .says(&["not checked", why])
            .never_says(&["No drift"])
    };
    not_checked("prod-kubeconfig does not exist");
    let silent = Listener::start(0, |mut stream| {
        std::io::copy(&mut stream, &mut std::io::sink()).map(drop)
    });
    let users = [
        (
            json!({"exec": {"command": "touch", "args": ["ran"]}}),
            "credential plugin",
        ),
        (json!({"tokenFile": "kubeconfig"}), "local file"),
        (json!({"token": "t"}), "did not answer"),
    ];
    for (user, why) in users {
        let mut kubeconfig = case.kubeconfig("u");
        kubeconfig["users"][0]["user"] = user;
        kubeconfig["clusters"][0]["cluster"] = json!({"server": format!("https://127.0.0.1:{}", silent.port), "insecure-skip-tls-verify": true});
        give_kubeconfig(&case, &kubeconfig);
        not_checked(why);
    }
    assert!(!case.path("ran").exists());
    case.kstack("diff machines --nodes=false").ok();
    case.kstack("diff machines --workload-kubeconfig kubeconfig")
        .exits(1)
        .says(&["Node/absent", "does not exist"]);
}

#[test]
fn a_timeout_must_reach_a_machine_that_is_stuck_deleting() {
    let (case, fleet) = start("v1beta2");
    let labels = |value: &str| json!({"labels": {"k": value}});
    let machine = fleet
        .sync(
            &put(&fleet, &fleet.control_plane(labels("old"), TIMEOUTS)),
            "a",
        )
        .unwrap();
    edit(
        &fleet,
        &machine,
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    fleet.api.delete(&Api::path_of(&machine)).unwrap();
    put(&fleet, &fleet.control_plane(labels("new"), [1, 300, 10]));
    assert_eq!(findings(&case), ["a different timeout nodeDrainTimeout"]);
    edit(
        &fleet,
        &machine,
        json!({"spec": {"deletion": {"nodeDrainTimeoutSeconds": 1}}}),
    );
    case.kstack("diff machines").ok();
}

#[test]
fn a_bootstrap_config_that_lags_is_a_pending_replacement() {
    let (case, fleet) = start("v1beta2");
    let control_plane = fleet.control_plane(json!({"labels": {"k": "v"}}), TIMEOUTS);
    let machine = fleet.sync(&put(&fleet, &control_plane), "a").unwrap();
    let recorded = json!({"controlplane.cluster.x-k8s.io/rke2-server-configuration": r#"{"etcd":{"backupConfig":{}}}"#});
    edit(
        &fleet,
        &machine,
        json!({"metadata": {"annotations": recorded}}),
    );
    case.kstack("diff machines --expect-no-rollout").ok();
    let settings = json!({"preRKE2Commands": ["login hush"], "serverConfig": {"cni": "cilium"}});
    edit(&fleet, &control_plane, json!({"spec": settings}));
    assert_eq!(
        findings(&case),
        [
            "a different bootstrap setting serverConfig",
            "a-boot different bootstrap setting preRKE2Commands"
        ]
    );
    case.kstack("diff machines --expect-no-rollout")
        .exits(1)
        .says(&["so a replacement is pending", "a rollout was not expected"])
        .never_says(&["hush"]);
}

#[test]
fn a_kubeadm_config_that_lags_is_one_too() {
    let (case, fleet) = start("v1beta2");
    let commands = |command: &str| json!({"preKubeadmCommands": [command]});
    let template =
        fleet.control_plane(json!({"labels": {"k": "v"}}), TIMEOUTS)["spec"]["machineTemplate"]
            .clone();
    let spec = json!({"version": "v1.33.0", "machineTemplate": template, "kubeadmConfigSpec": commands("new")});
    let control_plane = put(
        &fleet,
        &fleet.object("controlplane.", "KubeadmControlPlane", "prod", spec),
    );
    edit(
        &fleet,
        &fleet.cluster(),
        json!({"spec": {"controlPlaneRef": {"kind": "KubeadmControlPlane"}}}),
    );
    let machine = fleet.sync(&control_plane, "a").unwrap();
    edit(
        &fleet,
        &machine,
        json!({"spec": {"bootstrap": {"configRef": {"kind": "KubeadmConfig"}}}}),
    );
    let labels = json!({"labels": machine["metadata"]["labels"]});
    for (command, lags) in [("old", 1), ("new", 0)] {
        let config = fleet.object("bootstrap.", "KubeadmConfig", "a-boot", commands(command));
        fleet
            .apply_under("capi-kubeadmcontrolplane", &machine, &labels, config)
            .unwrap();
        assert_eq!(
            findings(&case),
            vec!["a-boot different bootstrap setting preKubeadmCommands"; lags]
        );
    }
}
