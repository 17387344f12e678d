//! `test` checks that manifests reconcile or fail as expected, and leaves nothing behind.

use crate::harness::*;

const EXPECT: &str = "kstack.dev/expect";
const EXPECT_ERROR: &str = "kstack.dev/expect-error";

#[test]
fn it_creates_checks_and_cleans_up_in_reverse() {
    let case = Case::new();
    let checked = consumer("d", "c").annotated(
        EXPECT,
        "- $.status.readyReplicas == 1\n- $.status.conditions[?(@.type=='Available')].status == 'True'",
    );
    let kept = secret("s", "k: v").annotated("cli-utils.sigs.k8s.io/on-remove", "keep");
    case.on(&[&checked, &map("c"), &kept], "test").ok().says(&[
        "PASS    deployment.apps/d",
        "3 passed, 0 failed, 0 skipped",
        "cleaned up",
    ]);
    case.assert_order("delete", &["deployments/d", "configmaps/c"]);
    assert!(!case.exists(&kept));
    assert_eq!(
        case.kstack("status -o json").ok().json()["stacks"],
        json!([])
    );
}

#[test]
fn it_never_touches_what_it_did_not_create() {
    let case = Case::new();
    case.put(&map("theirs"));
    case.assert_no_writes(|| {
        _ = case
            .on(&[&map("new"), &map("theirs")], "test")
            .exits(1)
            .says(&["configmap/theirs (%ns): already exists"])
    });
    let gate = map("gate").ready_when("$.data.open");
    let mut run = case.start_on(
        &[
            &gate,
            &config_map("raced", "k: ours").depends_on("/namespaces/%ns/ConfigMap/gate"),
        ],
        "test",
    );
    run.await_output("waiting: configmap/gate");
    case.put(&map("raced"));
    case.edit(&gate, json!({"data": {"open": "yes"}}));
    run.finish().exits(1).says(&["already exists"]);
    assert_eq!(case.live(&map("raced"))["data"]["k"], "v");
}

#[test]
fn an_expected_error_must_happen_and_match() {
    let case = Case::new();
    let invalid = |name: &str| deployment(name, "").with(json!({"spec": {"replicas": -1}}));
    let documents = [
        invalid("matches").annotated(EXPECT_ERROR, "greater than or equal to 0"),
        deployment("pulls", "image: missing").annotated(EXPECT_ERROR, "ImagePullBackOff"),
        invalid("differs").annotated(EXPECT_ERROR, "quota <&>"),
        map("succeeds").annotated(EXPECT_ERROR, "anything"),
        secret("unmet", "k: hush-hush").annotated(EXPECT, "$.data.k == 'eA=='"),
    ];
    let run = case
        .on(
            &documents.each_ref().map(String::as_str),
            "test -o json --junit report.xml",
        )
        .exits(1)
        .never_says(&["hush-hush", "aHVzaC1odXNo"]);
    let results = ["matches", "pulls", "differs", "succeeds", "unmet"]
        .map(|name| run.entry("objects", name)["result"].clone());
    assert_eq!(results, ["passed", "passed", "failed", "failed", "failed"]);
    run.says(&[
        "matching `quota <&>`, but got: Deployment.apps",
        "but it succeeded",
        "but $.data.k is",
    ]);
    let report = case.read("report.xml");
    assert!(
        report.contains(r#"tests="6" failures="3""#) && report.contains("quota &lt;&amp;&gt;"),
        "{report}"
    );
    case.on(
        &[&invalid("d"), &map("c")],
        "test --expect-error 'spec\\.replicas'",
    )
    .ok();
    case.on(
        &[&map("c").ready_when("$.data.never")],
        "test --expect-error . --timeout 2s",
    )
    .exits(1);
    case.on(&[&map("c")], "test --expect-error replicas")
        .exits(1)
        .says(&["but the run succeeded"]);
}

#[test]
fn runs_in_ephemeral_namespaces_go_side_by_side() {
    let case = Case::new();
    let target = map("t")
        .fed(&[(
            "kind: Service, name: s, namespace: app",
            "$.spec.clusterIP",
            "$.data.k",
            "",
        )])
        .depends_on("/namespaces/app/Service/s");
    case.write(
        "in.yaml",
        [
            namespace("app")
                .annotated("own", "kept")
                .annotated(EXPECT, "$.metadata.annotations.own"),
            service("s").within("app"),
            target.within("app"),
        ]
        .join("\n---\n"),
    );
    let runs = [0, 1].map(|_| case.start("test -f in.yaml --ephemeral-namespace -o json"));
    let spaces = runs.map(|mut run| {
        run.finish().ok().json()["namespace"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    assert!(
        spaces[0] != spaces[1]
            && !case.exists(&namespace(&spaces[0]))
            && !case.exists(&namespace("app"))
    );
}

#[test]
fn it_cleans_up_after_a_timeout_or_an_interrupt_and_prints_how_after_a_kill() {
    let case = Case::new();
    let stuck = map("stuck").ready_when("$.data.never");
    case.on(&[&stuck], "test --timeout 2s")
        .exits(1)
        .says(&["timed out", "cleaned up"]);
    case.start("test -f in.yaml")
        .await_output("waiting: configmap/stuck")
        .signal("INT")
        .finish()
        .exits(1)
        .says(&["cleaned up"]);
    assert!(!case.exists(&stuck));
    let failed = case
        .kstack("test -f in.yaml --timeout 2s --cleanup=on-success")
        .exits(1)
        .says(&["objects kept", "To remove what is left"]);
    case.shell(&failed.cleanup_command())
        .ok()
        .says(&["configmap/stuck deleted"]);
    let passed = case.on(&[&map("fine")], "test --cleanup=never").ok();
    case.shell(&passed.cleanup_command())
        .ok()
        .says(&["configmap/fine deleted"]);
    let killed = case
        .start_on(&[&stuck], "test")
        .await_output("waiting: configmap/stuck")
        .signal("KILL")
        .finish();
    case.shell(&killed.cleanup_command())
        .ok()
        .says(&["configmap/stuck deleted"]);
}

#[test]
fn a_hangup_is_an_orderly_stop_except_under_nohup() {
    let case = Case::new();
    case.write("in.yaml", gate());
    let mut run = case.start_shell(
        "exec env --default-signal=HUP kubectl-kstack test -f in.yaml --junit report.xml",
    );
    run.await_output("waiting: configmap/gate")
        .signal("HUP")
        .signal("HUP")
        .finish()
        .exits(1)
        .says(&["cleaned up"]);
    assert!(!case.exists(&gate()) && case.read("report.xml").contains("interrupted"));

    let mut run = case.start_shell("exec nohup kubectl-kstack test -f in.yaml");
    run.await_output("waiting: configmap/gate").signal("HUP");
    case.open_gate();
    run.finish().ok();
}
