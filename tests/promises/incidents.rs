//! Rolling back when something has already gone wrong.

use crate::harness::*;

fn version(number: u32) -> String {
    config_map("app", &format!("k: v{number}"))
}

fn broken() -> String {
    workload("Pod", "broken", "image: crash", "")
}

fn quota(case: &Case, secrets: usize) {
    let quota = format!(
        "{{apiVersion: v1, kind: ResourceQuota, metadata: {{name: q}}, spec: {{hard: {{secrets: '{secrets}'}}}}}}"
    );
    case.put(&quota);
    eventually("the quota counts", || {
        case.live(&quota)["status"]["used"].is_object()
    });
}

#[test]
fn a_rollback_that_is_run_again_goes_to_the_same_place() {
    let case = Case::new();
    let mut first = case.start_on(&[&version(1), &gate()], "apply --stack s");
    case.await_live(&gate());
    case.open_gate();
    first.finish().ok();
    case.apply(&[&version(2)], "--stack s --prune").ok();
    case.kstack("rollback s --yes --timeout 2s").exits(1);
    case.await_live(&gate());
    case.open_gate();
    for _ in 0..2 {
        case.kstack("rollback s --yes")
            .ok()
            .says(&["going back to revision 1"]);
        assert_eq!(case.live(&version(1))["data"]["k"], "v1");
    }
}

#[test]
fn a_killed_apply_is_in_the_history_and_what_it_adopted_stays() {
    let case = Case::new();
    let killer = Killer::new(&case);
    case.apply(&[&version(1)], "--stack s").ok();
    case.apply(&[&version(2)], "--stack s").ok();
    case.apply(&[&secret("older", "k: v")], "").ok();
    case.write(
        "in.yaml",
        [version(3), secret("older", "k: v")].join("\n---\n"),
    );
    killer.after(
        &case,
        "apply -f in.yaml --stack s",
        "PATCH",
        "secrets/older",
    );
    assert_eq!(case.revisions("s")[2], (3, "interrupted".into()));
    case.kstack("rollback s --yes")
        .ok()
        .says(&["going back to revision 2", "secret/older detached"]);
}

#[test]
fn a_member_that_another_stack_has_now_is_left_and_holds_nothing_back() {
    let case = Case::new();
    case.apply(&[&version(1), &map("moved")], "--stack s").ok();
    case.apply(
        &[&config_map("moved", "k: theirs")],
        "--stack other --adopt",
    )
    .ok();
    case.apply(&[&version(2)], "--stack s --prune").ok();
    case.kstack("rollback s --dry-run")
        .ok()
        .says(&["configmap/moved", "stack other"]);
    case.kstack("rollback s --yes")
        .ok()
        .says(&["configmap/moved", "stack other"]);
    assert_eq!(case.live(&version(1))["data"]["k"], "v1");
    assert_eq!(case.live(&map("moved"))["data"]["k"], "theirs");
}

#[test]
fn a_claim_that_has_grown_is_left_and_holds_nothing_back() {
    let case = Case::new();
    case.put("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: '%ns'}, provisioner: example.com/none, allowVolumeExpansion: true}");
    let claim = |size: &str| {
        format!("{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data}}, spec: {{storageClassName: '%ns', accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}}}")
            .ready_when("$.metadata.uid")
    };
    let user = |number| version(number).depends_on("/namespaces/%ns/PersistentVolumeClaim/data");
    case.apply(&[&claim("1Gi"), &user(1)], "--stack s").ok();
    let bound = |size| json!({"phase": "Bound", "capacity": {"storage": size}});
    eventually("it has grown", || {
        case.set_status(&claim("1Gi"), bound("2Gi"));
        case.apply(&[&claim("2Gi"), &user(2)], "--stack s").code == Some(0)
    });
    case.kstack("rollback s --yes")
        .ok()
        .says(&["persistentvolumeclaim/data", "cannot be rolled back"]);
    assert_eq!(case.live(&version(1))["data"]["k"], "v1");
}

#[test]
fn no_rollback_leaves_a_workload_without_its_secret() {
    let case = Case::new();
    case.put(&namespace("%ns-app"));
    let release = |name: &str| {
        let web = deployment(
            "web",
            &format!("envFrom: [{{secretRef: {{name: {name}}}}}]"),
        );
        let web = web.with(json!({"spec": {"replicas": 0}}));
        [secret(name, "k: v"), web]
            .map(|own| own.within("%ns-app"))
            .join("\n---\n")
    };
    case.apply(&[&release("key-one")], "--stack s").ok();
    case.apply(&[&release("key-two")], "--stack s --prune").ok();
    case.kstack("rollback s --yes")
        .ok()
        .says(&["secret/key-one created"]);
    case.shell("kubectl delete secrets -n %ns-app -l kstack.dev/values-of")
        .ok();
    case.assert_no_writes(|| {
        _ = case
            .kstack("rollback s --to 2 --yes")
            .exits(1)
            .says(&["secret/key-two", "nothing was written"])
    });
}

#[test]
fn the_history_makes_room_and_leaves_the_input_its_quota() {
    let case = Case::new();
    quota(&case, 3);
    for number in 1..=4 {
        case.apply(&[&version(number)], "--stack s")
            .ok()
            .never_says(&["Warning"]);
    }
    case.apply(
        &[&version(5), &secret("own", "k: v"), &broken()],
        "--stack s --rollback-on-failure",
    )
    .exits(1)
    .says(&["secret/own created", "rolling back to revision 4"]);
    assert_eq!(case.live(&version(1))["data"]["k"], "v4");
}

#[test]
fn a_failure_goes_back_even_if_its_own_revision_cannot_be_stored() {
    let case = Case::new();
    quota(&case, 1);
    case.apply(&[&version(1)], "--stack s --rollback-on-failure")
        .ok()
        .says(&["no revision to go back to"]);
    case.apply(&[&version(2), &broken()], "--stack s --rollback-on-failure")
        .exits(1)
        .says(&["rolling back to revision 1"]);
    assert_eq!(case.live(&version(1))["data"]["k"], "v1");
}

#[test]
fn a_revision_whose_contents_were_edited_is_refused() {
    let case = Case::new();
    case.apply(&[&version(1), &map("b")], "--stack s").ok();
    case.apply(&[&version(2), &map("b")], "--stack s").ok();
    let empty = case
        .shell(
            r#"echo '{"manifests":[],"withheld":[],"unpruned":[]}' | gzip | base64 | tr -d '\n'"#,
        )
        .ok()
        .stdout;
    let stored = secret("kstack-s.r1", "");
    let mut edited = case.live(&stored);
    case.remove(&stored);
    edited["data"]["contents.json.gz"] = empty.into();
    for field in ["uid", "resourceVersion", "managedFields"] {
        edited["metadata"].as_object_mut().unwrap().remove(field);
    }
    case.put(&edited.to_string());
    case.assert_no_writes(|| {
        _ = case
            .kstack("rollback s --yes")
            .exits(1)
            .says(&["revision 1 of stack s is damaged"])
    });
}

#[test]
fn a_replacement_that_is_killed_half_way_keeps_the_autoscaled_count() {
    let case = Case::new();
    let killer = Killer::new(&case);
    let scaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}";
    let (scaler, web) = (scaler.ready_when("$.metadata.uid"), deployment("web", ""));
    case.apply(&[&web, &scaler], "--stack s").ok();
    case.shell("kubectl scale deployment web --replicas 3").ok();
    let labels = json!({"tier": "front"});
    let moved = web.with(json!({"spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}}));
    case.write("in.yaml", format!("{moved}\n---\n{scaler}"));
    killer.after(
        &case,
        "apply -f in.yaml --stack s --replace",
        "DELETE",
        "deployments/web",
    );
    case.kstack("apply -f in.yaml --stack s --replace").ok();
    assert_eq!(case.live(&web)["spec"]["replicas"], 3);
}

#[test]
fn the_first_signal_lets_a_replacement_finish() {
    let case = Case::new();
    let frozen = |data| config_map("frozen", data).with(json!({"immutable": true}));
    case.apply(&[&frozen("k: old").finalized()], "--stack s")
        .ok();
    let mut run = case.start_on(&[&frozen("k: new")], "apply --stack s --replace");
    run.until("it is being deleted", || {
        case.live(&frozen(""))["metadata"]["deletionTimestamp"].is_string()
    });
    run.signal("TERM").await_output("again");
    case.edit(&frozen(""), json!({"metadata": {"finalizers": null}}));
    run.finish();
    assert_eq!(case.live(&frozen(""))["data"]["k"], "new");
}

#[test]
#[ignore = "needs a recent Kubernetes"]
fn the_record_and_the_revisions_have_the_labels_that_a_policy_asks_for_on_a_recent_server() {
    let case = Case::new();
    let header = "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: '%ns'}";
    case.put(&format!(
        "{header}\nkind: ValidatingAdmissionPolicy\nspec: {{matchConstraints: {{resourceRules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps, secrets]}}]}}, \
         validations: [{{expression: \"has(object.metadata.labels) && 'team' in object.metadata.labels\", message: the label team is required}}]}}"
    ));
    case.put(&format!(
        "{header}\nkind: ValidatingAdmissionPolicyBinding\nspec: {{policyName: '%ns', validationActions: [Deny], matchResources: {{namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: '%ns'}}}}}}}}"
    ));
    eventually("the policy holds", || {
        case.shell("kubectl create configmap probe --dry-run=server")
            .code
            != Some(0)
    });
    let of = |name, team| map(name).with(json!({"metadata": {"labels": {"team": team}}}));
    case.apply(&[&of("a", "one"), &of("b", "one")], "--stack shared")
        .ok()
        .never_says(&["Warning"]);
    let mixed = [of("c", "one"), of("d", "two")].join("\n---\n");
    case.on(&[&mixed], "diff --stack s")
        .exits(2)
        .says(&["--record-label"]);
    case.apply(&[&mixed], "--stack s --dry-run=server")
        .exits(1)
        .says(&["--record-label"]);
    case.apply(&[&mixed], "--stack s --record-label team=platform")
        .ok()
        .never_says(&["Warning"]);
    case.apply(&[&mixed, &of("e", "two")], "--stack s").ok();
    assert_eq!(case.revisions("s").len(), 2);
}

#[test]
fn a_stack_that_is_not_found_is_looked_for_elsewhere() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack %ns").ok();
    case.kstack("rollback default/%ns --yes")
        .exits(1)
        .says(&["did you mean --stack %ns/%ns?"]);
}
