//! A deletion shows what will go, asks, and says what is stuck.

use crate::harness::*;

#[test]
fn nothing_goes_without_consent() {
    let case = Case::new();
    case.apply(
        &[
            &map("a"),
            &map("b").annotated("cli-utils.sigs.k8s.io/on-remove", "keep"),
        ],
        "--stack s",
    )
    .ok();
    case.assert_no_writes(|| {
        case.kstack("delete --stack s").exits(1).says(&[
            "delete configmap/a",
            "detach configmap/b",
            "--yes is required",
        ]);
        case.kstack("delete --stack s --dry-run")
            .ok()
            .says(&["configmap/a deleted (dry run)"]);
        case.kstack("delete -f in.yaml --dry-run=server")
            .ok()
            .says(&["configmap/a deleted (server dry run)", "configmap/b kept"]);
        case.kstack("delete --stack typo --yes")
            .exits(1)
            .says(&["there is no stack typo"]);
    });
    assert!(case.exists(&map("a")));
    case.kstack("delete --stack s --yes").ok();
    assert!(!case.exists(&map("a")) && case.exists(&map("b")) && !case.exists(&map("kstack-s")));
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_terminal_it_shows_progress_and_asks() {
    let case = Case::new();
    let on_terminal =
        |keys: &str, args: &str| case.on_terminal(keys, &format!("kubectl kstack {args}"));
    case.write("in.yaml", deployment("d", "image: slow"));
    on_terminal("", "apply -f in.yaml --stack s --timeout 3s")
        .exits(1)
        .says(&["Applying 0/1", "\u{1b}["]);
    on_terminal("n", "delete --stack s").exits(1).says(&[
        "Delete 1 object from context sandbox?",
        "nothing was deleted",
    ]);
    assert!(case.exists(&deployment("d", "")));
    on_terminal("y", "delete --stack s")
        .ok()
        .says(&["1 object: 1 deleted in"]);
    assert!(!case.exists(&deployment("d", "")));
}

#[test]
fn manifests_are_deleted_in_reverse_and_again_without_complaint() {
    let case = Case::new();
    let all = [
        deployment("operator", "envFrom: [{configMapRef: {name: c}}]"),
        map("c"),
        widget_crd(),
        widget("w", ""),
    ];
    case.apply(&all.each_ref().map(String::as_str), "").ok();
    case.kstack("delete -f in.yaml --yes").ok();
    case.assert_order(
        "delete",
        &[
            "widgets/w",
            "customresourcedefinitions/widgets.%ns.test",
            "deployments/operator",
            "configmaps/c",
        ],
    );
    case.kstack("delete -f in.yaml --yes")
        .ok()
        .says(&["configmap/c already gone"]);
    case.on(&[&widget("w", "")], "delete --yes").ok();
}

#[test]
fn a_stuck_deletion_names_its_finalizer_and_stays_a_member() {
    let case = Case::new();
    case.apply(&[&map("a").finalized()], "--stack s").ok();
    case.kstack("delete --stack s --yes --timeout 3s")
        .exits(1)
        .says(&["timed out: being deleted, held by finalizer example.com/hold"]);
    case.kstack("status --stack s").ok().says(&["Terminating"]);
    // An apply waits for the old object to go, since that would take the new content with it.
    let mut run = case.start_on(&[&config_map("a", "k: new")], "apply --stack s");
    run.await_output("held by finalizer");
    case.edit(&map("a"), json!({"metadata": {"finalizers": null}}));
    run.finish().ok().says(&["configmap/a created"]);
}

#[test]
fn a_kind_in_the_wrong_group_is_an_error_and_a_removed_one_is_gone() {
    let case = Case::new();
    case.apply(&[&deployment("d", "")], "--wait=false").ok();
    for (version, kind) in [
        ("v1", "Deployment"),
        ("extensions/v1beta1", "Deployment"),
        ("apps/v1", "deployment"),
    ] {
        let mistaken = deployment("d", "").with(json!({"apiVersion": version, "kind": kind}));
        case.on(&[&mistaken], "delete --yes")
            .exits(1)
            .says(&["did you mean Deployment in apps/v1?"]);
    }
    let removed = "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: p}}";
    case.on(&[removed], "delete --yes")
        .ok()
        .says(&["already gone"]);
}

#[test]
fn a_reference_without_a_namespace_counts_in_a_removal_too() {
    let case = Case::new();
    let kept = map("kept")
        .annotated("helm.sh/resource-policy", "keep")
        .depends_on("/Secret/key");
    case.apply(&[&kept, &secret("key", "k: v"), &map("other")], "--stack s")
        .ok();
    case.kstack("delete --stack s --yes").ok();
    assert!(case.exists(&secret("key", "")) && !case.exists(&map("other")));
}

#[test]
fn a_crd_that_must_stay_keeps_its_conversion_webhook() {
    let case = Case::new();
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "%ns", "name": "converter"}}});
    let crd = widget_crd()
        .with(json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}}));
    let servers = [service("converter"), deployment("converter", "")];
    case.apply(&[&crd, &servers[0], &servers[1]], "--stack s")
        .ok();
    case.put(&widget("foreign", ""));
    case.kstack("delete --stack s --yes")
        .exits(1)
        .says(&["from outside the stack"]);
    assert!(servers.iter().all(|server| case.exists(server)));
    case.kstack("delete --stack s --yes --force").ok();
    assert!(!servers.iter().any(|server| case.exists(server)));
}

#[test]
fn a_role_goes_before_those_that_it_aggregates_and_a_partly_deleted_stack_is_not_ready() {
    let case = Case::new();
    let role = |name: &str, part_of: &str| {
        let selectors = json!([{"matchLabels": {"part-of": format!("%ns-{name}")}}]);
        let metadata =
            json!({"name": format!("%ns-{name}"), "labels": {"part-of": format!("%ns-{part_of}")}});
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": metadata, "aggregationRule": {"clusterRoleSelectors": selectors}}).to_string()
    };
    let roles = [role("a", "b"), role("b", "c"), role("c", "none")].join("\n---\n");
    case.apply(&[&roles, &namespace("%ns-own")], "--stack s")
        .ok();
    case.put(&map("foreign").within("%ns-own"));
    case.kstack("delete --stack s --yes").exits(1);
    case.assert_order(
        "delete",
        &[
            "clusterroles/%ns-c",
            "clusterroles/%ns-b",
            "clusterroles/%ns-a",
        ],
    );
    case.kstack("status --stack s --wait")
        .exits(1)
        .says(&["Terminating", "partly deleted"]);
}
