//! Once kstack has an object, its manifest is the truth; and the fields that stay with others.

use crate::harness::*;

fn web(container: &str) -> String {
    deployment("web", container).with(json!({"spec": {"replicas": 0}}))
}

fn old() -> String {
    web(
        "env: [{name: OLD, value: x}], livenessProbe: {httpGet: {port: 80}}, readinessProbe: {httpGet: {port: 80}}",
    )
}

fn new() -> String {
    web("livenessProbe: {tcpSocket: {port: 80}}, readinessProbe: null")
        .with(json!({"spec": {"strategy": {"type": "Recreate"}}}))
}

#[track_caller]
fn assert_is_new(case: &Case) {
    let live = case.live(&new());
    let container = &live["spec"]["template"]["spec"]["containers"][0];
    for gone in [
        &container["env"],
        &container["readinessProbe"],
        &container["livenessProbe"]["httpGet"],
    ] {
        assert!(gone.is_null(), "{container}");
    }
    assert_eq!(live["spec"]["strategy"], json!({"type": "Recreate"}));
    assert_eq!(live["metadata"]["annotations"]["operator"], "stays");
}

const UNTRACK: &str = r#"kubectl create -f old.yaml && kubectl patch deploy web --type=merge -p '{"metadata":{"managedFields":[{}]}}'"#;
const NEED_A_FLAG: [&str; 4] = [
    "kubectl create -f old.yaml",
    "kubectl create -f old.yaml --field-manager=helm",
    "kubectl apply -f old.yaml --server-side --field-manager=helm",
    UNTRACK,
];

fn made_by(command: &str) -> Case {
    let case = Case::new();
    case.write("old.yaml", format!("---\n{}", old()));
    case.shell(command).ok();
    case
}

fn annotate_as_operator(case: &Case) {
    case.edit(
        &old(),
        json!({"metadata": {"annotations": {"operator": "stays"}}}),
    );
}

#[test]
fn kubectls_own_applies_are_taken_over_without_a_flag() {
    for command in [
        "kubectl apply -f old.yaml",
        "kubectl apply -f old.yaml --server-side",
        "kubectl apply -f old.yaml && kubectl apply -f old.yaml --server-side",
        "kubectl create -f old.yaml && kubectl apply -f old.yaml",
    ] {
        let case = made_by(command);
        annotate_as_operator(&case);
        case.on(&[&new()], "diff")
            .exits(1)
            .says(&["- name: OLD", "+    type: Recreate"]);
        case.apply(&[&new()], "").ok();
        assert_is_new(&case);
    }
}

#[test]
fn other_deployers_are_taken_over_with_the_flag() {
    for command in NEED_A_FLAG {
        let case = made_by(command);
        let before = case.live(&old())["spec"].clone();
        for refused in ["diff", "apply --dry-run=server", "apply"] {
            let run = case
                .on(&[&new()], refused)
                .says(&["conflict", "--force-conflicts"]);
            assert_ne!(run.code, Some(0), "{run}");
        }
        assert_eq!(case.live(&old())["spec"], before);
        case.on(&[&new()], "diff --force-conflicts")
            .exits(1)
            .says(&["- name: OLD"]);
        case.apply(&[&new()], "--force-conflicts").ok();
        annotate_as_operator(&case);
        case.apply(&[&new()], "").ok().says(&["unchanged"]);
        assert_is_new(&case);
    }
}

#[test]
fn a_field_that_kstack_has_applied_goes_whoever_shared_it() {
    for command in NEED_A_FLAG {
        let case = made_by(command);
        case.apply(&[&old()], "--stack s").ok();
        annotate_as_operator(&case);
        let edited = web("livenessProbe: {tcpSocket: {port: 80}}, readinessProbe: null");
        case.on(&[&edited], "diff --stack s")
            .exits(1)
            .says(&["- name: OLD"]);
        case.apply(&[&edited], "--stack s").ok();
        case.apply(&[&new()], "--stack s --force-conflicts").ok();
        assert_is_new(&case);
    }
}

#[test]
fn what_rollout_undo_brought_back_is_noted_and_goes_with_the_flag() {
    let case = Case::new();
    case.apply(&[&web("env: [{name: OLD, value: x}]")], "--stack s")
        .ok();
    case.apply(&[&web("")], "--stack s").ok();
    case.shell("kubectl rollout undo deploy/web").ok();
    case.on(&[&web("")], "diff --stack s")
        .says(&["only --force-conflicts drops", r#".env[name="OLD"]"#])
        .ok();
    case.apply(&[&web("")], "--stack s").ok();
    case.apply(&[&web("")], "--stack s --force-conflicts")
        .ok()
        .says(&["configured"]);
    assert!(case.live(&web(""))["spec"]["template"]["spec"]["containers"][0]["env"].is_null());
}

#[test]
fn diff_notes_what_a_person_added_and_a_null_removes_it() {
    let case = Case::new();
    case.apply(&[&web("")], "--stack s").ok();
    case.shell("kubectl set env deploy/web DEBUG=hunter2 && kubectl rollout restart deploy/web")
        .ok();
    case.on(&[&web("")], "diff --stack s")
        .ok()
        .says(&["kubectl-set", r#".env[name="DEBUG"]"#])
        .never_says(&["hunter2", "restartedAt"]);
    let additions = &case.on(&[&web("")], "diff -o json").entry("objects", "web")["additions"];
    assert_eq!(additions[0]["manager"], "kubectl-set");
    case.apply(&[&web("env: null")], "--stack s")
        .ok()
        .says(&["configured"]);
    assert!(case.live(&web(""))["spec"]["template"]["spec"]["containers"][0]["env"].is_null());
}

#[test]
fn ignored_fields_are_set_once() {
    let case = Case::new();
    let ignoring = |data| {
        config_map("a", data).annotated("kstack.dev/ignore-fields", "$.data.theirs, .data.once")
    };
    case.apply(
        &[&ignoring("theirs: first, once: first, k: v")],
        "--stack s",
    )
    .ok();
    case.edit(&map("a"), json!({"data": {"theirs": "edited"}}));
    case.assert_no_writes(|| drop(case.kstack("apply -f in.yaml --stack s").ok()));
    case.apply(
        &[&ignoring("theirs: second, once: second, k: w")],
        "--stack s --force-conflicts",
    )
    .ok();
    case.apply(&[&ignoring("k: w")], "--stack s").ok();
    assert_eq!(
        case.live(&map("a"))["data"],
        json!({"theirs": "edited", "once": "first", "k": "w"})
    );
}

#[test]
fn a_shared_field_that_kubectl_applied_and_a_person_changed_outlasts_the_takeover() {
    let case = Case::new();
    let sized = |name| deployment(name, "").with(json!({"spec": {"replicas": 2}}));
    let (scaled, ignoring) = (
        sized("scaled"),
        sized("ignoring").annotated("kstack.dev/ignore-fields", ".spec.replicas"),
    );
    case.write("in.yaml", [&*scaled, &ignoring].join("\n---\n"));
    case.shell("kubectl apply -f in.yaml && kubectl autoscale deployment scaled --max 9 && kubectl scale deployment --all --replicas 3").ok();
    case.kstack("diff -f in.yaml").ok();
    case.kstack("apply -f in.yaml --wait=false").ok();
    for manifest in [scaled, ignoring] {
        assert_eq!(case.live(&manifest)["spec"]["replicas"], 3);
    }
}

#[test]
fn an_autoscaled_workload_keeps_its_count_while_it_has_an_autoscaler() {
    let case = Case::new();
    let scaler =
        "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}}"
            .replace('\n', "");
    let sized = |replicas: Value| web("").with(json!({"spec": {"replicas": replicas}}));
    let count = || case.live(&web(""))["spec"]["replicas"].clone();
    let apply = |replicas: Value| {
        case.apply(&[&sized(replicas)], "--stack s --wait=false")
            .ok()
    };
    apply(json!(2));
    case.put(&scaler);
    apply(Value::Null);
    assert_eq!(count(), 2);
    let scale = format!(
        "{}/scale?fieldManager=kube-controller-manager",
        case.path_of(&web(""))
    );
    case.api
        .call(
            "PATCH",
            &scale,
            "application/merge-patch+json",
            Some(&json!({"spec": {"replicas": 3}})),
        )
        .unwrap();
    case.on(&[&sized(json!(2))], "diff --stack s")
        .ok()
        .says(&["left to its autoscaler"]);
    apply(json!(2));
    assert_eq!(count(), 3);
    case.remove(&scaler);
    apply(json!(2));
    assert_eq!(count(), 2);
}

#[test]
fn what_set_last_applied_let_go_stays() {
    let case = Case::new();
    case.write(
        "old.yaml",
        format!("---\n{}", config_map("a", "k: v, let-go: x")),
    );
    case.write("in.yaml", format!("---\n{}", map("a")));
    case.shell("kubectl apply -f old.yaml && kubectl apply set-last-applied -f in.yaml")
        .ok();
    case.kstack("apply -f in.yaml").ok();
    assert_eq!(case.live(&map("a"))["data"]["let-go"], "x");
}

#[test]
fn an_injected_bundle_outlasts_its_placeholder() {
    let case = Case::new();
    let hook = |bundle: &str, seconds: u32| {
        format!(
            "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {{name: %ns}}, webhooks: [{{
            name: a.b.test, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: {seconds},
            clientConfig: {{caBundle: '{bundle}', service: {{name: none, namespace: %ns}}}}}}]}}"
        ).replace('\n', "")
    };
    for placeholder in ["", "Cg=="] {
        case.apply(&[&hook(placeholder, 5)], "").ok();
        let patch =
            r#"[{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"cmVhbA=="}]"#;
        case.shell(&format!("kubectl patch validatingwebhookconfiguration %ns --field-manager=injector --type=json -p '{patch}'")).ok();
        case.apply(&[&hook(placeholder, 6)], "").ok();
        case.apply(&[&hook(placeholder, 7)], "--force-conflicts")
            .ok();
        assert_eq!(
            case.live(&hook("", 0))["webhooks"][0]["clientConfig"]["caBundle"],
            "cmVhbA=="
        );
        case.remove(&hook("", 0));
    }
}

#[test]
fn a_stack_under_another_field_manager_keeps_its_members() {
    let case = Case::new();
    case.apply(
        &[&config_map("a", "k: v, old: x"), &map("b")],
        "--stack s --field-manager ci",
    )
    .ok();
    assert_eq!(
        case.live(&map("a"))["metadata"]["managedFields"][0]["manager"],
        "ci"
    );
    case.assert_no_writes(|| {
        drop(
            case.kstack("apply -f in.yaml --stack s --field-manager ci")
                .ok(),
        )
    });
    case.apply(&[&map("a")], "--stack s --prune")
        .ok()
        .says(&["configmap/b pruned"]);
    assert_eq!(case.live(&map("a"))["data"], json!({"k": "v"}));
}
