//! What a run shows of its pods, as it happens and afterwards.

use super::*;

#[test]
#[ignore = "needs a real node"]
fn a_hooks_log_is_shown_as_it_is_written_and_masked() {
    let case = case();
    case.put(&secret("outside", "PASSWORD: hunter-two"));
    let script = r"echo using $PASSWORD; printf '\033[2Jwiped\n'; until [ -e /tmp/go ]; do sleep 1; done; echo finished";
    let hook = running(
        "Job",
        "migrate",
        script,
        "envFrom: [{secretRef: {name: outside}}]",
        "",
    )
    .annotated("helm.sh/hook", "pre-install");
    let mut run = case.start_on(&[&hook, &map("a")], "apply --stack s");
    run.await_output("job.batch/migrate | using ***");
    in_pods(&case, "migrate", "touch /tmp/go");
    let run = run
        .finish()
        .ok()
        .says(&["wiped", "job.batch/migrate | finished"])
        .never_says(&["hunter", "\x1b"]);
    assert!(!run.stdout.contains("finished"));
}

#[test]
#[ignore = "needs a real node"]
fn a_log_is_bounded_and_servers_are_shown_only_if_asked_for() {
    let case = case();
    let flood = running("Job", "flood", "seq 100000", "", "");
    let slow = |name| {
        running(
            "Deployment",
            name,
            &format!("echo warming up; sleep 6; {SERVE}"),
            PROBE,
            "",
        )
    };
    case.apply(&[&flood, &slow("quiet")], "")
        .ok()
        .says(&[
            "flood | 1000\n",
            "the rest of the log is not shown",
            "Readiness probe failed",
        ])
        .never_says(&["1001", "warming"]);
    case.apply(&[&slow("loud")], "--logs all")
        .ok()
        .says(&["deployment.apps/loud | warming up"]);
}

#[test]
#[ignore = "needs a real node"]
fn a_job_that_deletes_its_pod_does_not_take_its_log_along() {
    let case = case();
    let retried = running(
        "Job",
        "retried",
        "echo migration 42 failed; sleep 2; exit 1",
        "",
        "",
    )
    .with(json!({"spec": {"template": {"spec": {"restartPolicy": "OnFailure"}}}}));
    case.apply(&[&retried], "--logs none")
        .exits(1)
        .says(&["  | migration 42 failed"])
        .never_says(&["retried | "]);
    let late = running("Job", "late", "echo waiting for a lock; sleep 600", "", "")
        .with(json!({"spec": {"activeDeadlineSeconds": 15}}));
    case.apply(&[&late], "--logs none")
        .exits(1)
        .says(&["  | waiting for a lock"]);
}

#[test]
#[ignore = "needs a real node"]
fn the_container_that_failed_first_is_named() {
    let case = case();
    let sidecar = "initContainers: [{name: proxy, image: 'app:1', restartPolicy: Always, command: [sleep, '600']}]";
    case.apply(
        &[&running(
            "Job",
            "job",
            "echo no such table; exit 3",
            "",
            sidecar,
        )],
        "--logs none",
    )
    .exits(1)
    .says(&["container main: exited with 3", "| no such table"])
    .never_says(&["container proxy"]);
}

#[test]
#[ignore = "needs a real node"]
fn a_probe_that_kills_and_an_init_container_that_hangs_are_named() {
    let case = case();
    let killing = format!(
        "{PROBE}, livenessProbe: {{tcpSocket: {{port: 8080}}, periodSeconds: 1, failureThreshold: 2}}"
    );
    let slow = running("Deployment", "slow", "sleep 600", &killing, "");
    let hanging = running(
        "Deployment",
        "hanging",
        SERVE,
        "",
        "initContainers: [{name: wait-for-db, image: 'app:1', command: [sleep, '600']}]",
    );
    let run = case
        .apply(&[&slow, &hanging], "--timeout 30s -o json")
        .exits(1)
        .says(&["container main restarted"]);
    let message = |name| run.entry("objects", name)["message"].to_string();
    assert!(
        message("slow").contains("by a probe: Unhealthy: Liveness"),
        "{run}"
    );
    assert!(
        message("hanging").contains("init container wait-for-db"),
        "{run}"
    );
}
