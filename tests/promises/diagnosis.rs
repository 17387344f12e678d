//! A stuck or failed object shows its cause.

use crate::harness::*;

fn crashing(kind: &str, name: &str, container: &str) -> String {
    let log: String = (1..=30).map(|line| format!("line {line}\n")).collect();
    let words = json!({
        "stand-in/log": format!("{log}this run: cannot reach the database\n"),
        "stand-in/previous-log": format!("{log}panic: no such table\n"),
        "stand-in/termination-message": "migration 42 failed",
    });
    printing(
        &workload(kind, name, &format!("image: crash, {container}"), ""),
        words,
    )
}

#[test]
fn six_ordinary_breakages_are_understood_from_the_output_alone() {
    let case = Case::new();
    case.put(&namespace("%ns-q"));
    let quota =
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {pods: '0'}}}"
            .within("%ns-q");
    case.put(&quota);
    eventually("the quota is counted", || {
        case.live(&quota)["status"]["used"].is_object()
    });
    let broken = [
        deployment(
            "probe",
            "readinessProbe: {httpGet: {path: /broken, port: 80}}",
        ),
        workload(
            "Deployment",
            "volume",
            "",
            "volumes: [{name: data, secret: {secretName: absent}}]",
        ),
        deployment("image", "image: missing"),
        deployment("quota", "").within("%ns-q"),
        crashing("Deployment", "crash", ""),
        workload("Deployment", "scheduling", "", "nodeSelector: {disk: gold}"),
    ];
    case.apply(&[&broken.join("\n---\n")], "--wait=false").ok();
    let causes = [
        "Readiness probe failed",
        "FailedMount",
        "ImagePullBackOff",
        "exceeded quota",
        "panic: no such table",
        "Unschedulable",
    ];
    eventually("all are stuck", || {
        let status = case.kstack("status -f in.yaml");
        causes.iter().all(|cause| status.has(cause))
    });
    let run = case.kstack("apply -f in.yaml --timeout 5s").exits(1);
    // What is remarked on during the wait comes in no fixed order.
    let lines = run.stderr.split_inclusive('\n');
    let screen: String = lines.filter(|line| !line.contains(" ! ")).collect();
    assert_screen(&case, "six-breakages", &screen);
}

#[test]
fn a_failed_job_shows_the_end_of_its_log_masked_and_escaped() {
    let case = Case::new();
    case.put(&secret("outside", "password: not-in-the-input"));
    let log = format!(
        "{}login not-in-the-input\n\u{1b}[2Jcleared\n{}end\n",
        "early\n".repeat(50),
        "x".repeat(5000)
    );
    let job = printing(
        &workload(
            "Job",
            "j",
            "image: crash, envFrom: [{secretRef: {name: outside}}]",
            "",
        ),
        json!({"stand-in/log": log}),
    );
    let run = case
        .apply(&[&job], "--logs none")
        .exits(1)
        .says(&["| login ***", "| \\u{1b}[2Jcleared", "xend"])
        .never_says(&["not-in-the-input", "\u{1b}"]);
    assert!(run.stderr.len() < 2000, "{run}");
    let entry = case
        .apply(&[&job], "-o json")
        .exits(1)
        .never_says(&["not-in-the-input"])
        .entry("objects", "j");
    assert!(
        entry["diagnosis"]
            .as_array()
            .unwrap()
            .contains(&json!("  | login ***"))
    );
    case.on(&[&crashing("Job", "tested", "")], "test --junit report.xml")
        .exits(1)
        .says(&["this run: cannot reach"]);
    assert!(case.read("report.xml").contains("migration 42 failed"));
}

#[test]
fn missing_rights_only_make_it_shorter() {
    let case = Case::new();
    case.put(&secret("s", "k: hush-hush"));
    let job = crashing("Job", "j", "envFrom: [{secretRef: {name: s}}]");
    let jobs = "{apiGroups: [batch], resources: [jobs], verbs: [get, create, patch]}";
    case.become_guest(&format!("[{jobs}]"));
    case.apply(&[&job], "")
        .exits(1)
        .says(&["BackoffLimitExceeded"])
        .never_says(&["forbidden", "exited"]);
    case.become_guest(&format!(
        "[{{apiGroups: [''], resources: [pods, pods/log], verbs: [list, get]}}, {jobs}]"
    ));
    case.apply(&[&job], "")
        .exits(1)
        .says(&["exited with 1", "it may quote secret/s"])
        .never_says(&["this run"]);
}

#[test]
fn fail_fast_ends_the_wait_on_pods_that_cannot_start() {
    let case = Case::new();
    let hopeless = [
        crashing("Deployment", "crash", ""),
        workload("StatefulSet", "image", "image: missing", ""),
        workload(
            "DaemonSet",
            "volume",
            "",
            "volumes: [{name: data, secret: {secretName: absent}}]",
        ),
        workload("Deployment", "account", "", "serviceAccountName: nobody"),
    ];
    case.apply(
        &[&hopeless.join("\n---\n")],
        "--fail-fast --failure-grace 1s --timeout 1h",
    )
    .exits(1)
    .says(&[
        "4 failed",
        "panic: no such table",
        "serviceaccount \"nobody\" not found",
    ]);
    // The old pod still crashes while the new one starts, and that is no reason to give up.
    let starting = deployment("crash", "image: slow");
    case.apply(&[&starting], "--fail-fast --failure-grace 0 --timeout 6s")
        .exits(1)
        .says(&["1 timed out"]);
}

#[test]
fn what_a_probe_printed_is_masked_with_the_pods_secrets() {
    let case = Case::new();
    // The stand-in's Event has these words.
    case.put(&secret("outside", "k: statuscode"));
    let probed = deployment(
        "d",
        "readinessProbe: {httpGet: {path: /broken, port: 80}}, envFrom: [{secretRef: {name: outside}}]",
    );
    case.start_on(&[&probed], "apply")
        .await_output("Readiness probe failed")
        .so_far()
        .says(&["failed with ***"])
        .never_says(&["statuscode"]);
}
