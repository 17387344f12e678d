//! `reload trigger` restarts what it is asked to, once, and nothing else.

use crate::harness::*;

#[test]
fn one_patch_covers_every_changed_source_and_survives_a_later_apply() {
    let case = Case::new();
    let both = deployment(
        "both",
        "envFrom: [{configMapRef: {name: c}}, {secretRef: {name: s}}]",
    );
    case.apply(
        &[
            &map("c"),
            &secret("s", "p: one"),
            &map("other"),
            &both,
            &consumer("fine", "other"),
        ],
        "--stack s",
    )
    .ok();
    outlast_the_tolerance();
    case.edit(&map("c"), json!({"data": {"new": "x"}}));
    case.edit(&secret("s", ""), json!({"stringData": {"new": "x"}}));
    case.assert_no_writes(|| {
        _ = case
            .kstack("reload trigger --stale --dry-run")
            .ok()
            .says(&["both restarted for configmap/c, secret/s (dry run)"])
    });
    let writes = case.requests_of(|| {
        _ = case
            .kstack("reload trigger --stale --wait")
            .ok()
            .says(&["deployment.apps/both rolled out"])
    });
    assert_eq!(
        writes.iter().filter(|request| request.is_write()).count(),
        1
    );
    case.settle("both", 1);
    case.kstack("reload status --exit-code").ok();

    let markers = || case.live(&both)["spec"]["template"]["metadata"]["annotations"].clone();
    let before = markers();
    let last = before["reloader.stakater.com/last-reloaded-from"]
        .as_str()
        .unwrap();
    assert!(
        last.starts_with(&case.fill(r#"{"type":"SECRET","name":"s","namespace":"%ns","hash":""#))
            && last.contains(r#""containerRefs":["main"],"observedAt":"#)
    );
    assert!(["configmap/c", "secret/s"].iter().all(|source| {
        before["kstack.dev/reloaded-sources"]
            .as_str()
            .unwrap()
            .contains(source)
    }));
    case.apply(&[&both.annotated("edited", "yes")], "").ok();
    assert_eq!(
        (markers(), case.rollouts("both"), case.rollouts("fine")),
        (before, 2, 1)
    );
}

#[test]
fn a_source_stands_for_all_its_consumers_and_env_vars_work_as_in_reloader() {
    let case = Case::new();
    let uses = "env: [{name: OWN, value: x}], envFrom: [{configMapRef: {name: my-app.conf}}]";
    let all = [
        map("my-app.conf"),
        deployment("d", uses),
        workload("StatefulSet", "s", uses, ""),
        workload("DaemonSet", "ds", uses, ""),
        deployment("other", ""),
    ];
    case.apply(&all.each_ref().map(String::as_str), "").ok();
    case.kstack("reload trigger cm/my-app.conf --strategy=env-vars --wait")
        .ok()
        .never_says(&["other"]);
    case.kstack("apply -f in.yaml")
        .ok()
        .never_says(&["configured"]);
    for app in ["d", "s", "ds"] {
        case.settle(app, 1);
        let marker = json!({"name": "STAKATER_MY_APP_CONF_CONFIGMAP", "value": "b68eb7a45f9800a87b60f6ab40080bb3f3a5112d"});
        assert_eq!(
            case.pods(app)[0]["spec"]["containers"][0]["env"],
            json!([marker, {"name": "OWN", "value": "x"}])
        );
    }
}

#[test]
fn it_stops_at_the_first_rollout_that_fails() {
    let case = Case::new();
    let hasty =
        |name: &str| consumer(name, "c").with(json!({"spec": {"progressDeadlineSeconds": 2}}));
    case.apply(&[&map("c"), &hasty("a"), &hasty("b")], "--wait=false")
        .ok();
    ["a", "b"].iter().for_each(|app| case.settle(app, 1));
    case.edit(&map("c"), json!({"data": {"crash": "yes"}}));
    case.kstack("reload trigger cm/c --max-parallel 1")
        .exits(1)
        .says(&["ProgressDeadlineExceeded", "skipped: deployment.apps/b"]);
    assert_eq!((case.rollouts("a"), case.rollouts("b")), (2, 1));
}

#[test]
fn it_warns_where_a_patch_restarts_nothing() {
    let case = Case::new();
    let set = |name: &str, strategy: Value| {
        workload("StatefulSet", name, "", "").with(json!({"spec": {"updateStrategy": strategy}}))
    };
    case.put(&deployment("d", "").with(json!({"spec": {"paused": true}})));
    case.put(&set("manual", json!({"type": "OnDelete"})));
    case.put(&set("split", json!({"rollingUpdate": {"partition": 1}})));
    case.kstack("reload trigger deploy/d sts/manual sts/split --wait")
        .ok()
        .says(&["it is paused", "OnDelete", "below ordinal 1"]);
}

#[test]
fn jobs_run_again_only_when_asked_and_a_suspended_cron_job_never() {
    let case = Case::new();
    let batch =
        |kind: &str, name: &str| workload(kind, name, "envFrom: [{configMapRef: {name: c}}]", "");
    case.apply(
        &[
            &map("c"),
            &batch("Job", "job"),
            &batch("CronJob", "cron"),
            &batch("CronJob", "off").with(json!({"spec": {"suspend": true}})),
        ],
        "",
    )
    .ok();
    let uid = case.live(&batch("Job", "job"))["metadata"]["uid"].clone();
    case.assert_no_writes(|| {
        _ = case
            .kstack("reload trigger cm/c")
            .ok()
            .says(&["--include-jobs"])
    });
    case.kstack("reload trigger cm/c --include-jobs --wait")
        .ok()
        .says(&["started job/cron-", "off skipped: it is suspended"]);
    let jobs = case
        .api
        .list(&case.fill("/apis/batch/v1/namespaces/%ns/jobs"));
    assert!(
        jobs.len() == 2
            && jobs
                .iter()
                .all(|job| job["status"]["succeeded"] == 1 && job["metadata"]["uid"] != uid),
        "{jobs:?}"
    );
    case.kstack("apply -f in.yaml")
        .ok()
        .never_says(&["configured"]);
}

/// No controller runs for the Rollouts; the test writes the status that Argo's would.
#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn argo_rollouts_are_restarted_by_either_strategy() {
    let case = Case::new();
    case.install_upstream("crds/reload");
    let rollout = |name: &str| {
        workload("Rollout", name, "envFrom: [{configMapRef: {name: c}}]", "")
            .annotated(AUTO, "true")
    };
    case.put(&map("c"));
    case.put(&rollout("rolls"));
    case.put(&rollout("in-place").annotated("reloader.stakater.com/rollout-strategy", "restart"));
    let source = &case
        .kstack("reload status -o json")
        .ok()
        .entry("workloads", "rolls")["sources"][0];
    assert_eq!(
        [&source["optedIn"], &source["autoReload"]],
        [true, false],
        "Reloader needs a flag for Rollouts"
    );
    case.set_status(
        &rollout("rolls"),
        json!({"observedGeneration": "1", "phase": "Healthy"}),
    );
    let mut run = case.start("reload trigger cm/c --wait");
    run.await_output("waiting: rollout.argoproj.io/rolls");
    case.set_status(&rollout("rolls"), json!({"observedGeneration": "2"}));
    run.await_output("waiting: rollout.argoproj.io/in-place");
    let asked_at = case.live(&rollout("in-place"))["spec"]["restartAt"].take();
    case.set_status(
        &rollout("in-place"),
        json!({"observedGeneration": "2", "phase": "Healthy", "restartedAt": asked_at}),
    );
    run.finish().ok();
    let (rolls, in_place) = (
        case.live(&rollout("rolls")),
        case.live(&rollout("in-place")),
    );
    assert!(
        rolls["spec"]["template"]["metadata"]["annotations"].is_object()
            && rolls["spec"]["restartAt"].is_null()
    );
    assert!(
        in_place["spec"]["template"]["metadata"]["annotations"].is_null()
            && in_place["spec"]["restartAt"].is_string()
    );
}

#[test]
fn an_ignored_source_is_no_cause_for_stale() {
    let case = Case::new();
    let ignored = map("c").annotated("reloader.stakater.com/ignore", "true");
    case.apply(&[&ignored, &consumer("d", "c")], "").ok();
    outlast_the_tolerance();
    reloading::set(&case, "c", "new");
    case.kstack("reload trigger --stale")
        .ok()
        .says(&["Nothing to restart"]);
}
