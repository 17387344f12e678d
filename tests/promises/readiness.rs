//! Exit 0 means ready, and anything else says why not.

use crate::harness::*;

#[test]
fn every_kind_of_workload_is_ready_when_apply_returns() {
    let case = Case::new();
    let all = ["Deployment", "StatefulSet", "DaemonSet", "Job", "Pod"]
        .map(|kind| workload(kind, &kind.to_lowercase(), "", ""));
    case.apply(&all.each_ref().map(String::as_str), "").ok();
    let fields = ["readyReplicas", "readyReplicas", "numberReady", "succeeded"];
    all.iter().zip(fields).for_each(|(manifest, field)| {
        assert_eq!(case.live(manifest)["status"][field], 1, "{manifest}")
    });
}

#[test]
fn a_timeout_says_why_down_to_the_pod() {
    let case = Case::new();
    let stuck = [
        deployment("pull", "image: missing"),
        workload("StatefulSet", "loop", "image: crash", ""),
        workload("Deployment", "nowhere", "", "nodeSelector: {disk: gold}"),
        workload("Job", "long", "image: slow", ""),
    ];
    case.apply(&stuck.each_ref().map(String::as_str), "--wait=false")
        .ok();
    let causes = [
        "container main: ImagePullBackOff",
        "pod loop-0: container main: CrashLoopBackOff, exited with 1",
        "Unschedulable: 0/1 nodes",
        "running",
    ];
    eventually("the pods are stuck", || {
        causes
            .iter()
            .all(|cause| case.kstack("status -f in.yaml").has(cause))
    });
    case.kstack("apply -f in.yaml --timeout 5s")
        .exits(1)
        .says(&causes)
        .says(&["job.batch/long (%ns): timed out: running", "4 timed out"]);
}

#[test]
fn a_failed_job_or_pod_fails_without_waiting_for_the_timeout() {
    let case = Case::new();
    let run = case.apply(
        &[
            &workload("Job", "j", "image: crash", ""),
            &workload("Pod", "p", "image: crash", ""),
        ],
        "--timeout 1h",
    );
    run.exits(1).says(&[
        "job.batch/j (%ns): BackoffLimitExceeded",
        "pod/p (%ns): the pod failed: container main: exited with 1",
    ]);
}

#[test]
fn a_condition_from_before_the_change_does_not_count() {
    let case = Case::new();
    case.install(&widget_crd());
    let status = |seen: u8, ready: &str| json!({"observedGeneration": seen, "conditions": [{"type": "Ready", "status": ready, "reason": "Warming"}]});
    case.apply(&[&widget("w", "size: 1")], "").ok();
    case.set_status(&widget("w", ""), status(1, "True"));
    let mut run = case.start_on(&[&widget("w", "size: 2")], "apply");
    run.await_output("its controller has not seen this change");
    case.set_status(&widget("w", ""), status(2, "False"));
    run.await_output("Warming");
    case.remove(&widget("w", ""));
    run.finish().exits(1).says(&["it was deleted while"]);
}

#[test]
fn many_waiters_share_one_watch() {
    let case = Case::new();
    case.install(&widget_crd());
    let spaces: Vec<_> = (0..20).map(|n| format!("%ns-{n}")).collect();
    let widgets: Vec<_> = spaces
        .iter()
        .map(|space| widget("w", "").ready_when("$.status.up").within(space))
        .collect();
    let documents: Vec<_> = spaces
        .iter()
        .map(|space| namespace(space))
        .chain(widgets.clone())
        .collect();
    let mut run = case.start_on(
        &documents.iter().map(String::as_str).collect::<Vec<_>>(),
        "apply",
    );
    run.until("it watches", || {
        case.audit().iter().any(|request| request.verb == "watch")
    });
    widgets
        .iter()
        .for_each(|widget| case.set_status(widget, json!({"up": true})));
    run.finish().ok();
    let watches = case
        .audit()
        .into_iter()
        .filter(|request| request.verb == "watch");
    assert!(watches.count() < widgets.len());
    // A watch that is reopened has the same address.
    let watched: std::collections::BTreeSet<_> = case
        .audit()
        .into_iter()
        .filter(|request| request.verb == "watch")
        .map(|request| request.uri.split('?').next().unwrap().to_owned())
        .collect();
    assert_eq!(
        Vec::from_iter(watched),
        [case.fill("/apis/%ns.test/v1/widgets")]
    );
}

#[test]
fn a_job_that_removes_itself_is_judged_by_how_it_ended() {
    let case = Case::new();
    for (name, phase, code) in [("good", "Succeeded", 0), ("bad", "Failed", 1)] {
        let job = workload("Job", name, "image: slow", "")
            .with(json!({"spec": {"ttlSecondsAfterFinished": 0}}));
        let mut run = case.start_on(&[&job], "apply");
        run.await_output("running").until("it watches", || {
            case.audit()
                .iter()
                .any(|request| request.verb == "watch" && request.name == name)
        });
        case.settle(name, 1);
        case.set_status(
            &workload(
                "Pod",
                case.pods(name)[0]["metadata"]["name"].as_str().unwrap(),
                "",
                "",
            ),
            json!({"phase": phase}),
        );
        run.finish().exits(code).never_says(&["was deleted"]);
    }
}
