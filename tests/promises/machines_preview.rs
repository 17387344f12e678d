//! `diff machines -f` shows what an object's own deployer would do to Machines.

use crate::harness::{management::*, *};
use xtask::{fleet::Fleet, programs::HELM};

fn with_api_server(fleet: &Fleet) -> Value {
    let config = json!({"serverConfig": {"cni": "calico", "kubeAPIServer": {"extraArgs": ["audit-log-maxage=30"]}}});
    edited(
        &fleet.control_plane(json!({"labels": {"k": "v"}}), TIMEOUTS),
        json!({"spec": config}),
    )
}

fn without_api_server(control_plane: &Value) -> Value {
    edited(
        control_plane,
        json!({"spec": {"serverConfig": {"kubeAPIServer": null}}}),
    )
}

fn add_machines(case: &Case, fleet: &Fleet, control_plane: &Value) {
    let live = case.live(&control_plane.to_string());
    for name in ["a", "b", "c"] {
        fleet.sync(&live, name).unwrap();
    }
}

/// Flux and Argo CD are played by kubectl, with their field managers and the marks that they add.
fn deploy(case: &Case, deployer: &str, object: &Value) {
    let marked =
        |metadata: Value| case.write("marked.json", edited(object, json!({"metadata": metadata})));
    let tracked = json!({"annotations": {"argocd.argoproj.io/tracking-id": "fleet:prod"}});
    let helm = format!(
        "{} upgrade --install fleet ./chart",
        HELM.path().unwrap().display()
    );
    case.write(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: fleet, version: 1.0.0}",
    );
    case.write("chart/templates/all.yaml", object);
    marked(json!({}));
    let line = match deployer {
        "kstack" => "kubectl-kstack apply --wait=false -f marked.json".into(),
        "kubectl" => "kubectl apply -f marked.json".into(),
        "kubectl --server-side" => "kubectl apply --server-side -f marked.json".into(),
        "Helm" => helm,
        "Helm, client-side" => format!("{helm} --server-side=false"),
        "Flux" => {
            marked(
                json!({"labels": {"kustomize.toolkit.fluxcd.io/name": "fleet", "kustomize.toolkit.fluxcd.io/namespace": "flux"}}),
            );
            "kubectl apply --server-side --field-manager kustomize-controller -f marked.json".into()
        }
        "Argo CD" => {
            marked(tracked);
            "kubectl apply --field-manager argocd-controller -f marked.json".into()
        }
        _ => panic!("{deployer} is not known"),
    };
    case.shell(&line).ok();
}

#[test]
fn a_removed_field_counts_whoever_deploys_it() {
    for deployer in [
        "kstack",
        "kubectl",
        "kubectl --server-side",
        "Helm",
        "Helm, client-side",
        "Flux",
        "Argo CD",
    ] {
        let (case, fleet) = start("v1beta2");
        let before = with_api_server(&fleet);
        deploy(&case, deployer, &before);
        add_machines(&case, &fleet, &before);
        // No deployer removes what a controller has added.
        let addition = fleet.object(
            "controlplane.",
            "RKE2ControlPlane",
            "prod",
            json!({"postRKE2Commands": ["agent"]}),
        );
        fleet.api.apply("an-addon", &addition).unwrap();

        case.on(&[&before.to_string()], "diff machines")
            .ok()
            .says(&["changes no existing"]);
        let after = without_api_server(&before);
        let spec = || case.live(&before.to_string())["spec"].clone();
        let stored = spec();
        preview(&case, &after)
            .exits(1)
            .says(&[
                "spec.serverConfig.kubeAPIServer.extraArgs",
                "replaces 3 Machines (a, b, c)",
            ])
            .never_says(&["postRKE2Commands", "deploys it"]);
        assert_eq!(spec(), stored, "the preview has written");

        deploy(&case, deployer, &after);
        assert!(
            spec()["serverConfig"]["kubeAPIServer"].is_null(),
            "{deployer}"
        );
        assert_eq!(spec()["postRKE2Commands"], json!(["agent"]), "{deployer}");
    }
}

#[test]
fn an_edit_by_hand_is_undone_by_flux_and_left_by_helm() {
    for (deployer, code) in [("Flux", 1), ("Helm, client-side", 0)] {
        let (case, fleet) = start("v1beta2");
        let manifest = with_api_server(&fleet);
        deploy(&case, deployer, &manifest);
        add_machines(&case, &fleet, &manifest);
        case.shell(r#"kubectl patch rke2controlplane prod --type merge -p '{"spec": {"preRKE2Commands": ["fix"]}}'"#).ok();
        preview(&case, &manifest).exits(code);
    }
}

#[test]
fn where_the_deployer_cannot_be_told_it_might_replace_until_one_is_named() {
    let (case, fleet) = start("v1beta2");
    let before = with_api_server(&fleet);
    fleet.api.apply("old-pipeline", &before).unwrap();
    fleet
        .api
        .apply(
            "new-pipeline",
            &edited(&before, json!({"spec": {"preRKE2Commands": ["x"]}})),
        )
        .unwrap();
    add_machines(&case, &fleet, &before);
    preview(&case, &before)
        .exits(1)
        .says(&["might replace 3 Machines", "if new-pipeline deploys it"]);
    let named = |manager: &str| {
        case.kstack(&format!(
            "diff machines -f in.yaml --expect-no-rollout --field-manager {manager}"
        ))
    };
    named("old-pipeline").ok();
    named("new-pipeline")
        .exits(1)
        .says(&["replaces 3 Machines"]);
    named("typo")
        .exits(1)
        .says(&["has no field manager \"typo\""]);
    case.kstack("diff machines --field-manager x").exits(2);
}

#[test]
fn an_object_that_was_only_created_might_lose_a_field() {
    let (case, fleet) = start("v1beta2");
    let before = with_api_server(&fleet);
    case.write("before.json", &before);
    case.shell("kubectl create -f before.json").ok();
    add_machines(&case, &fleet, &before);
    preview(&case, &without_api_server(&before))
        .exits(1)
        .says(&["kubeAPIServer", "might replace 3 Machines"]);
}

#[test]
fn a_value_from_a_secret_is_judged_as_it_is_and_never_shown() {
    let (case, fleet) = start("v1beta2");
    let manifest = edited(
        &with_api_server(&fleet),
        json!({"spec": {"preRKE2Commands": ["login TOKEN"]}}),
    );
    let fed = manifest.to_string().fed(&[(
        "kind: Secret, name: s",
        "$.data.t",
        "$.spec.preRKE2Commands[0]",
        "TOKEN",
    )]);
    case.put(&secret("s", "t: first-hush"));
    case.apply(&[&fed], "--wait=false").ok();
    add_machines(&case, &fleet, &manifest);
    case.on(&[&fed], "diff machines --expect-no-rollout").ok();
    case.put(&secret("s", "t: second-hush"));
    for format in ["text", "json"] {
        case.kstack(&format!(
            "diff machines -f in.yaml --expect-no-rollout -o {format}"
        ))
        .exits(1)
        .says(&["preRKE2Commands"])
        .never_says(&["hush", "Zmlyc3QtaHVzaA", "c2Vjb25kLWh1c2g"]);
    }
}

#[test]
fn scaling_down_says_how_many_machines_go() {
    let (case, fleet) = start("v1beta2");
    let sized = |replicas: u8| {
        edited(
            &with_api_server(&fleet),
            json!({"spec": {"replicas": replicas}}),
        )
    };
    put(&fleet, &sized(3));
    add_machines(&case, &fleet, &sized(3));
    preview(&case, &sized(5)).ok();
    preview(&case, &sized(1))
        .exits(1)
        .says(&["removes 2 Machines", "This edit removes Machines."]);
    let change = &case.kstack("diff machines -f in.yaml -o json").json()["changes"][0];
    assert_eq!(
        (&change["effect"], &change["removed"]),
        (&json!("replaces"), &json!(2))
    );
}

#[test]
fn a_label_that_never_reaches_nodes_gets_a_note() {
    let (case, fleet) = start("v1beta2");
    let labelled =
        |key: &str| fleet.control_plane(json!({"labels": {"k": "v", key: "x"}}), TIMEOUTS);
    put(&fleet, &labelled("k2"));
    add_machines(&case, &fleet, &labelled("k2"));
    preview(&case, &labelled("example.com/gpu"))
        .ok()
        .says(&["in place: it does not reach Nodes"]);
    preview(&case, &labelled("node.cluster.x-k8s.io/gpu"))
        .ok()
        .never_says(&["reach Nodes"]);
}

#[test]
fn an_edit_does_not_pass_by_being_taken_for_new_or_for_a_hook() {
    let ((case, fleet), (elsewhere, _)) = (start("v1beta2"), empty("v1beta2"));
    let manifest = with_api_server(&fleet);
    put(&fleet, &manifest);
    let unplaced = edited(&manifest, json!({"metadata": {"namespace": null}}));
    preview(&elsewhere, &unplaced)
        .exits(2)
        .says(&["say with -n where the edit goes"]);
    elsewhere
        .kstack("diff machines -f in.yaml --expect-no-rollout -n %ns")
        .ok()
        .says(&["new: rke2controlplane"]);
    let hooked = edited(
        &manifest,
        json!({"metadata": {"annotations": {"helm.sh/hook": "post-upgrade"}}}),
    );
    preview(&case, &hooked).exits(2).says(&["is a hook"]);
}

#[test]
fn an_edit_that_is_refused_under_every_deployer_is_an_error() {
    let (case, fleet) = start("v1beta2");
    let control_plane = with_api_server(&fleet);
    deploy(&case, "kstack", &control_plane);
    deploy(
        &case,
        "kubectl",
        &edited(&control_plane, json!({"spec": {"replicas": 5}})),
    );
    preview(
        &case,
        &edited(&control_plane, json!({"spec": {"replicas": "many"}})),
    )
    .exits(2);
}

#[test]
fn a_control_plane_at_a_new_version_has_a_rollout_pending() {
    let (case, fleet) = start("v1beta2");
    let control_plane = put(&fleet, &with_api_server(&fleet));
    let machine = fleet.sync(&control_plane, "a").unwrap();
    edit(&fleet, &machine, json!({"spec": {"version": "v1.33.1"}}));
    case.kstack("diff machines --nodes=false --expect-no-rollout")
        .ok();
    edit(
        &fleet,
        &control_plane,
        json!({"spec": {"version": "v1.40.0+rke2r1"}}),
    );
    case.kstack("diff machines --nodes=false --expect-no-rollout")
        .exits(1)
        .says(&["its replacement is pending"]);
}
