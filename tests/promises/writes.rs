//! Server-side apply: what is written, who owns it, and what a dry run can say.

use crate::harness::*;

#[test]
fn a_pipe_gets_kubectls_lines() {
    let case = Case::new();
    assert_eq!(
        case.apply(&[&map("a")], "").ok().stdout,
        "configmap/a created\n"
    );
    assert_eq!(
        case.apply(&[&map("a")], "--server-side=true").ok().stdout,
        "configmap/a unchanged\n"
    );
    assert_eq!(
        case.apply(&[&config_map("a", "k: w")], "").ok().stdout,
        "configmap/a configured\n"
    );
    let metadata = &case.live(&map("a"))["metadata"];
    assert!(
        metadata["labels"].is_null() && metadata["annotations"].is_null(),
        "nothing is recorded without --stack"
    );
    assert_eq!(metadata["managedFields"][0]["manager"], "kstack");
    assert_eq!(
        case.shell("kubectl kstack apply -f in.yaml | true").stderr,
        "Using context sandbox.\n"
    );
}

#[test]
fn a_conflict_names_the_field_and_its_manager() {
    let case = Case::new();
    case.put(&config_map("a", "k: theirs"));
    case.apply(&[&map("a")], "")
        .exits(1)
        .says(&[".data.k is managed by \"someone\"", "--force-conflicts"]);
    case.apply(&[&map("a")], "--force-conflicts").ok();
    assert_eq!(case.live(&map("a"))["data"]["k"], "v");
}

#[test]
fn client_side_apply_is_taken_over_and_dropped_fields_go() {
    let case = Case::new();
    let web = |env: &str| {
        deployment("d", &format!("env: [{env}]")).with(json!({"spec": {"replicas": 0}}))
    };
    case.write(
        "old.yaml",
        [
            config_map("a", "k: old, dropped: x"),
            web("{name: A, value: a}, {name: B, value: b}"),
            service("s"),
        ]
        .join("\n---\n"),
    );
    case.shell("kubectl apply -f old.yaml && kubectl label configmap a theirs=kept")
        .ok();
    case.kstack("diff -f old.yaml").ok();
    let new = [
        config_map("a", "k: new"),
        web("{name: A, value: a}"),
        service("s"),
    ];
    let new = new.each_ref().map(String::as_str);
    let preview = case.on(&new, "diff").exits(1).says(&[
        "-  dropped: x",
        "+  k: new",
        "- name: B",
        "2 to change",
    ]);
    assert_eq!(
        preview
            .stdout
            .lines()
            .filter(|line| line.starts_with("- "))
            .count(),
        4,
        "{preview}"
    );
    case.apply(&new, "").ok().says(&["service/s unchanged"]);
    let live = case.live(&map("a"));
    assert_eq!(
        (&live["data"], &live["metadata"]["labels"]),
        (&json!({"k": "new"}), &json!({"theirs": "kept"}))
    );
    assert!(live["metadata"]["annotations"].is_null());
    assert_eq!(
        case.live(&web(""))["spec"]["template"]["spec"]["containers"][0]["env"],
        json!([{"name": "A", "value": "a"}])
    );
}

#[test]
fn a_key_dropped_from_string_data_goes() {
    let case = Case::new();
    case.apply(&[&secret("s", "a: one, b: two")], "").ok();
    case.apply(&[&secret("s", "a: one")], "").ok();
    assert_eq!(case.live(&secret("s", ""))["data"], json!({"a": "b25l"}));
}

#[test]
fn a_manifest_saved_from_the_cluster_applies() {
    let case = Case::new();
    case.apply(&[&service("s")], "--stack s").ok();
    case.shell("kubectl get service s -o yaml --show-managed-fields > saved.yaml && kubectl delete -f saved.yaml").ok();
    case.kstack("apply -f saved.yaml").ok();
    assert!(case.live(&service("s"))["metadata"]["labels"].is_null());
}

#[test]
fn dry_runs_work_on_a_stack_of_which_nothing_exists() {
    let case = Case::new();
    let target = map("t").fed(&[("kind: Service, name: s", "$.spec.clusterIP", "$.data.k", "")]);
    let all = [
        namespace("%ns-new"),
        widget_crd(),
        widget("w", ""),
        service("s").within("%ns-new"),
        target.within("%ns-new"),
    ];
    let all = all.each_ref().map(String::as_str);
    case.assert_no_writes(|| {
        case.apply(&all, "--dry-run=client --stack s")
            .ok()
            .says(&["configmap/t created (dry run)", "known only after apply"]);
        case.apply(&all, "--dry-run=server --stack s").ok().says(&[
            "widget.%ns.test/w created (server dry run)",
            "not fully checked: widget.%ns.test/w: customresourcedefinition",
            "namespace/%ns-new has to be applied first",
        ]);
        let misspelt = map("m").with(json!({"dta": {}})).within("%ns-new");
        case.apply(&[all[0], &misspelt], "--dry-run=server")
            .exits(1)
            .says(&[".dta"]);
    });
}

#[test]
fn what_a_running_controller_applies_is_a_conflict_and_not_an_inheritance() {
    let case = Case::new();
    let inventoried = |name| {
        config_map(name, "k: theirs, other: theirs")
            .annotated("config.k8s.io/owning-inventory", "root-sync")
    };
    for (name, manager) in [("a", "configsync.gke.io"), ("b", "an-operator")] {
        case.api
            .apply(manager, &case.object(&inventoried(name)))
            .unwrap();
    }
    case.write("argo.yaml", config_map("c", "k: theirs, other: theirs"));
    case.shell("kubectl apply -f argo.yaml --field-manager argocd-controller")
        .ok();
    for name in ["a", "b", "c"] {
        let before = case.live(&map(name));
        case.on(&[&map(name)], "diff")
            .exits(2)
            .says(&[".data.k is managed by"]);
        case.apply(&[&map(name)], "")
            .exits(1)
            .says(&[".data.k is managed by"]);
        assert_eq!(case.live(&map(name)), before);
        case.apply(&[&map(name)], "--force-conflicts").ok();
        assert_eq!(
            case.live(&map(name))["data"],
            json!({"k": "v", "other": "theirs"})
        );
    }
}
