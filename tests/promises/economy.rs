//! An apply sends only the requests that it needs, and skipping a write never leaves drift behind.

use crate::harness::*;
use xtask::sandbox::Audited;

#[test]
fn an_unchanged_stack_gets_no_writes_even_where_the_server_rewrites_values() {
    let case = Case::new();
    let container = "args: [], resources: {limits: {cpu: 0.5, memory: 1024Mi}}, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}], \
        env: [{name: E, value: ''}, {name: P, valueFrom: {fieldRef: {fieldPath: status.podIP}}}], volumeMounts: []";
    let documents = [
        deployment("d", container).with(json!({"metadata": {"creationTimestamp": null, "labels": {}}, "spec": {"strategy": {}}, "status": {}})),
        secret("s", "k: v"),
        service("s").with(json!({"spec": {"clusterIP": ""}})),
        map("fed").fed(&[("kind: Service, name: s", "$.spec.clusterIP", "$.data.k", "")]),
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: u}]}".into(),
        widget_crd(),
        widget("w", "empty: [], nested: {a: {b: 1}}"),
    ];
    case.apply(&documents.each_ref().map(String::as_str), "--stack s")
        .ok();
    case.assert_no_writes(|| _ = case.kstack("apply -f in.yaml --stack s --prune").ok());
}

#[test]
fn an_empty_selector_that_someone_narrowed_is_put_right() {
    let case = Case::new();
    let deny_all = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p}, spec: {podSelector: {}}}";
    case.apply(&[deny_all], "--stack s").ok();
    case.assert_no_writes(|| _ = case.apply(&[deny_all], "--stack s").ok());
    case.edit(
        deny_all,
        json!({"spec": {"podSelector": {"matchLabels": {"app": "x"}}}}),
    );
    case.apply(&[deny_all], "--stack s --force-conflicts").ok();
    assert_eq!(case.live(deny_all)["spec"]["podSelector"], json!({}));
}

/// Two namespaces get the same edits and the same tampering. Only the stack may skip writes.
#[test]
fn skipping_ends_in_the_same_state_as_always_sending() {
    let (skipping, sending) = (Case::new(), Case::new());
    let mut random = fastrand::Rng::with_seed(1);
    let manifests = |random: &mut fastrand::Rng| {
        let mut some = |items: &[&str]| {
            items
                .iter()
                .filter(|_| random.u8(..4) > 0)
                .copied()
                .collect::<Vec<_>>()
                .join(", ")
        };
        let container = format!(
            "env: [{}], args: [{}]",
            some(&["{name: A, value: a}", "{name: B, value: b}"]),
            some(&["x", "z"])
        );
        [
            config_map("c", &some(&["a: '1'", "b: '2'"])),
            secret("s", &some(&["a: '1'", "b: '2'"])),
            deployment("d", &container).with(json!({"spec": {"replicas": 0}})),
            widget(
                "w",
                &some(&["list: [1, 2]", "map: {a: 1, b: {c: 2}}", "empty: []"]),
            ),
        ]
    };
    let containers = |env: Value, args: Value| json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "app", "env": env, "args": args}]}}}});
    let (a, b) = (
        json!({"name": "A", "value": "a"}),
        json!({"name": "B", "value": "b"}),
    );
    let tamperings = [
        (0, json!({"data": {"a": "other"}})),
        (0, json!({"data": null})),
        (
            0,
            json!({"metadata": {"managedFields": [{}]}, "data": {"b": "other"}}),
        ),
        (1, json!({"stringData": {"a": "other"}})),
        (1, json!({"data": {"b": null}})),
        (2, containers(json!([b, a]), json!(["x", "z"]))),
        (2, containers(json!([a]), json!(["x"]))),
        (3, json!({"spec": {"map": {"b": {"c": null}}}})),
        (3, json!({"spec": {"empty": null}})),
        (3, json!({"spec": {"list": [1, 2, 3]}})),
    ];
    [&skipping, &sending]
        .iter()
        .for_each(|case| case.install(&widget_crd()));
    let mut current = manifests(&mut random);
    for step in 0..40 {
        let (choice, victim) = (
            random.usize(..tamperings.len() + 3),
            random.usize(..current.len()),
        );
        if choice > tamperings.len() {
            current = manifests(&mut random);
        }
        let states = [(&skipping, "--stack s"), (&sending, "")].map(|(case, flags)| {
            match tamperings.get(choice) {
                Some((at, patch)) if step > 0 => case.edit(&current[*at], patch.clone()),
                None if step > 0 && choice == tamperings.len() => case.remove(&current[victim]),
                _ => {}
            }
            case.apply(
                &current.each_ref().map(String::as_str),
                &format!("--force-conflicts --wait=false {flags}"),
            )
            .ok();
            current
                .each_ref()
                .map(|manifest| case.live(manifest))
                .map(|live| [live["data"].clone(), live["spec"].clone()])
        });
        assert_eq!(states[0], states[1], "step {step}, choice {choice}");
    }
    assert!(
        skipping
            .audit()
            .iter()
            .filter(|request| request.is_object_write())
            .count()
            < 100
    );
}

#[test]
fn a_small_apply_lists_none_of_its_neighbours_and_a_long_list_is_paged() {
    let case = Case::new();
    let many: Vec<_> = (0..520).map(|n| map(&format!("m{n}"))).collect();
    case.apply(
        &many.iter().map(String::as_str).collect::<Vec<_>>(),
        "--stack many",
    )
    .ok();
    let again = case.requests_of(|| _ = case.kstack("apply -f in.yaml --stack many").ok());
    assert!(
        again.len() < 10
            && again
                .iter()
                .any(|request| request.uri.contains("continue=")),
        "{again:#?}"
    );
    for (flags, most_lists) in [("", 3), ("--stack few", 3), ("--stack few", 0)] {
        let requests = case.requests_of(|| {
            _ = case
                .apply(&[&map("a"), &map("b"), &deployment("d", "")], flags)
                .ok()
        });
        // Only a list finds the consumers of new configuration.
        let is_of_workloads = |request: &&Audited| request.uri.starts_with("/apis/apps/");
        let wide = requests
            .iter()
            .filter(|request| request.verb == "list" && !request.uri.contains("Selector="))
            .filter(|request| request.resource != "resourcequotas");
        let (workloads, others): (Vec<_>, Vec<_>) = wide.partition(is_of_workloads);
        assert!(
            workloads.len() <= most_lists && others.is_empty(),
            "{requests:#?}"
        );
    }
}

#[test]
fn any_drift_in_a_crd_is_repaired() {
    let case = Case::new();
    let crd = widget_crd();
    let apply = || case.apply(&[&crd], "--stack s --force-conflicts").ok();
    apply();
    // Releases that kept a fingerprint of each CRD have left it on the record.
    let memo = json!({"kstack.dev/memo": r#"{"sealedCrds":["0123456789abcdef"]}"#});
    case.edit(&map("kstack-s"), json!({"metadata": {"annotations": memo}}));
    case.assert_no_writes(|| _ = apply().says(&["unchanged", "all ready"]));

    // The first comes under kstack's own name and keeps its marks.
    for manager in ["kstack", "someone"] {
        let mut edited = case.live(&crd);
        edited["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = json!({"type": "object"});
        let (metadata, spec) = (&edited["metadata"], &edited["spec"]);
        let own = json!({"name": metadata["name"], "labels": metadata["labels"], "annotations": metadata["annotations"]});
        let mut spec = spec.clone();
        spec.as_object_mut().unwrap().remove("conversion");
        case.api.apply(manager, &json!({"apiVersion": edited["apiVersion"], "kind": edited["kind"], "metadata": own, "spec": spec})).unwrap();
        apply().says(&["configured"]);
        assert_eq!(
            case.live(&crd)["spec"]["versions"],
            case.object(&crd)["spec"]["versions"]
        );
    }
}

#[test]
fn pods_are_looked_for_unless_the_workload_is_new_and_wants_none() {
    let case = Case::new();
    let looks_for_pods = |name: &str, replicas: u32| {
        let consumer = deployment(name, "envFrom: [{configMapRef: {name: c}}]")
            .with(json!({"spec": {"replicas": replicas}}));
        let requests =
            case.requests_of(|| _ = case.apply(&[&map("c"), &consumer], "--wait=false").ok());
        requests.iter().any(|request| request.resource == "pods")
    };
    assert!(!looks_for_pods("d", 0));
    assert!(looks_for_pods("d", 1));
    assert!(looks_for_pods("e", 1));
}

#[test]
fn a_new_workload_gets_its_baseline_with_its_own_write_and_keeps_it_through_an_update() {
    let case = Case::new();
    let within = |manifest: &str| manifest.within("%ns-new");
    let (space, source, web) = (
        namespace("%ns-new"),
        within(&map("c")),
        within(&consumer("web", "c")),
    );
    let requests = case.requests_of(|| {
        _ = case
            .apply(&[&space, &source, &web], "--stack s --wait=false")
            .ok()
    });
    let of_workloads =
        |request: &&Audited| ["deployments", "pods"].contains(&request.resource.as_str());
    let verbs = Vec::from_iter(
        requests
            .iter()
            .filter(of_workloads)
            .map(|request| &request.verb),
    );
    assert_eq!(verbs, ["get", "patch"], "{requests:#?}");

    let baseline = || case.live(&web)["metadata"]["annotations"][reloading::BASELINE].clone();
    assert!(baseline().is_string());
    case.kstack("status --stack s --wait").ok();
    let labelled = web.with(json!({"metadata": {"labels": {"tier": "front"}}}));
    case.apply(
        &[&space, &source, &labelled],
        "--stack s --wait=false --field-manager ci",
    )
    .ok();
    assert!(baseline().is_string());

    case.edit(&source, json!({"data": {"k": "new"}}));
    let status = case.kstack("reload status -n %ns-new -o json").ok();
    let entry = status.entry("workloads", "web");
    assert_eq!(
        (&entry["state"], entry["likely"] == true),
        (&json!("stale"), false),
        "{status}"
    );
}

#[test]
fn after_a_hook_unchanged_objects_are_listed_and_one_that_it_has_deleted_comes_back() {
    let case = Case::new();
    let hook = gate().annotated("argocd.argoproj.io/hook", "PreSync");
    let many = maps(40, "k: v");
    case.apply(&[&many], "--stack s").ok();
    let requests = case.requests_of(|| {
        let mut run = case.start_on(&[&many, &hook, &map("new")], "apply --stack s");
        case.await_live(&hook);
        case.remove(&map("m7"));
        case.open_gate();
        run.finish().ok().says(&["configmap/m7 created"]);
    });
    let reads = requests
        .iter()
        .filter(|request| request.verb == "get" && request.name.starts_with('m'));
    assert_eq!(Vec::from_iter(reads.map(|request| &request.name)), ["m7"]);
}

#[test]
fn a_source_that_only_a_pattern_names_is_in_the_baseline_in_a_new_namespace_too() {
    let case = Case::new();
    let web = deployment("web", "")
        .annotated("configmap.reloader.stakater.com/reload", "app-.*")
        .within("%ns-new");
    case.apply(
        &[&namespace("%ns-new"), &map("app-a").within("%ns-new"), &web],
        "--wait=false",
    )
    .ok();
    let baseline = &case.live(&web)["metadata"]["annotations"][reloading::BASELINE];
    assert!(
        baseline.to_string().contains("configmap/app-a"),
        "{baseline}"
    );
}

#[test]
fn the_kept_values_of_many_namespaces_take_one_list_and_are_not_stored_twice() {
    let case = Case::new();
    let spaces = (0..5).map(|number| format!("%ns-{number}"));
    let secrets = Vec::from_iter(
        spaces.flat_map(|space| [namespace(&space), secret("s", "k: v").within(&space)]),
    );
    let secrets = secrets.join("\n---\n");
    case.apply(&[&secrets], "--stack s").ok();
    let requests = case.requests_of(|| _ = case.apply(&[&secrets, &map("new")], "--stack s").ok());
    let lists = requests
        .iter()
        .filter(|request| request.uri.contains("values-of"));
    let stored = requests
        .iter()
        .filter(|request| request.verb == "create" && request.resource == "secrets");
    assert_eq!((lists.count(), stored.count()), (1, 1), "{requests:#?}");
}
