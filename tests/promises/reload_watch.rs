//! `reload watch` does Reloader's job, and does not miss what happens while it is down.

use crate::harness::{reloading::*, *};
use xtask::sandbox::Sandbox;

/// The role is the one in the manual.
#[test]
fn opted_in_workloads_restart_once_for_changes_close_together() {
    let case = Case::new();
    let both = deployment(
        "both",
        "envFrom: [{configMapRef: {name: c}}, {secretRef: {name: s}}]",
    )
    .annotated(AUTO, "true");
    deploy_with_canary(
        &case,
        &[
            &map("c"),
            &secret("s", "p: hush-one"),
            &both,
            &consumer("not-opted", "c"),
        ],
    );
    let role = parse(
        &std::fs::read_to_string(xtask::root().join("fixtures/rbac/reload-watch.yaml")).unwrap(),
    );
    case.become_guest(&role["rules"].to_string());
    let mut run = watch(&case, "-v 9");
    case.edit(
        &map("c"),
        json!({"metadata": {"labels": {"only": "metadata"}}}),
    );
    drain(&case, &mut run);
    assert_eq!(case.rollouts("both"), 1);

    // So that it learns of both within one debounce, however slow the machine is.
    run.signal("STOP");
    set(&case, "c", "new");
    case.edit(&secret("s", ""), json!({"stringData": {"p": "hush-two"}}));
    run.signal("CONT");
    run.await_output("both (%ns) restarted for configmap/c, secret/s");
    case.remove(&map("c"));
    drain(&case, &mut run);
    assert_eq!(case.rollouts("both"), 2);
    case.put(&config_map("c", "k: recreated"));
    run.until("the return restarts it", || case.rollouts("both") == 3);
    assert_eq!(case.rollouts("not-opted"), 1);
    run.until("it records Events", || {
        events(&case, "Reloaded", "both").len() == 2
    });
    run.signal("TERM")
        .finish()
        .ok()
        .never_says(&["hush", "aHVzaC", "Warning"]);
}

#[test]
fn two_copies_catch_up_and_react_with_one_restart_each_time() {
    let case = Case::new();
    deploy_with_canary(
        &case,
        &[
            &map("c"),
            &map("same"),
            &opted("stale", "c"),
            &opted("fresh", "same"),
            &consumer("not-opted", "c"),
        ],
    );
    outlast_the_tolerance();
    set(&case, "c", "while down");
    case.assert_no_writes(|| {
        _ = watch(&case, "--dry-run")
            .await_output("stale (%ns) restarted for configmap/c (dry run)")
    });
    let mut copies = [case.start("reload watch"), case.start("reload watch")];
    copies
        .iter_mut()
        .for_each(|run| _ = run.await_output(" watching "));
    assert_eq!(
        ["stale", "fresh", "not-opted"].map(|name| case.rollouts(name)),
        [2, 1, 1]
    );
    set(&case, "same", "new");
    copies
        .iter_mut()
        .for_each(|run| _ = run.await_output("deployment.apps/fresh"));
    assert_eq!(case.rollouts("fresh"), 2);
}

#[test]
fn a_pause_period_gathers_changes_and_outlives_the_watcher() {
    let case = Case::new();
    let pausing = opted("d", "c").annotated("deployment.reloader.stakater.com/pause-period", "1h");
    deploy_with_canary(&case, &[&map("c"), &pausing]);
    let mut run = watch(&case, "--debounce 100ms");
    for value in ["one", "two"] {
        set(&case, "c", value);
        drain(&case, &mut run);
    }
    assert!(case.live(&pausing)["spec"]["paused"] == true && case.rollouts("d") == 1);
    run.signal("KILL").finish();
    let almost_an_hour_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_secs(3597);
    case.edit(
        &pausing,
        json!({"metadata": {"annotations": {"deployment.reloader.stakater.com/paused-at": almost_an_hour_ago}}}),
    );
    watch(&case, "").await_output("resumed after its pause period");
    assert!(case.live(&pausing)["spec"]["paused"].is_null() && case.rollouts("d") == 2);
}

#[test]
fn reloaders_flags_widen_and_narrow_what_restarts() {
    let case = Case::new();
    let watched = |name: &str| map(name).with(json!({"metadata": {"labels": {"watched": "yes"}}}));
    let refusing = consumer("refusing", "c").annotated(AUTO, "false");
    let with_secret = deployment("with-secret", "envFrom: [{secretRef: {name: s}}]");
    let elsewhere = [
        namespace("%ns-b"),
        watched("c").within("%ns-b"),
        consumer("far", "c").within("%ns-b"),
    ];
    let own = [
        watched("c"),
        map("unwatched"),
        consumer("plain", "c"),
        refusing,
        consumer("unselected", "unwatched"),
        deployment(
            "late",
            "envFrom: [{configMapRef: {name: late, optional: true}}]",
        ),
        with_secret,
    ];
    deploy_with_canary(
        &case,
        &own.iter()
            .chain(&elsewhere)
            .map(String::as_str)
            .collect::<Vec<_>>(),
    );
    case.put(&secret("s", "").with(json!({"metadata": {"labels": {"watched": "yes"}}})));
    let flags = "--auto-reload-all --reload-on-create=true --reload-on-delete --resources-to-ignore=secrets --resource-label-selector watched:*";
    let namespaces = "--namespace-selector 'kubernetes.io/metadata.name in (%ns,%ns-b)' --namespaces-to-ignore %ns-b";
    let mut run = watch(&case, &format!("{flags} {namespaces} --debounce 100ms"));
    ["c", "unwatched"]
        .iter()
        .for_each(|name| set(&case, name, "new"));
    case.edit(&elsewhere[1], json!({"data": {"k": "new"}}));
    case.edit(&secret("s", ""), json!({"stringData": {"k": "new"}}));
    case.put(&watched("late"));
    drain(&case, &mut run);
    run.until("both have restarted", || {
        ["plain", "late"].map(|name| case.rollouts(name)) == [2, 2]
    });
    case.remove(&map("late"));
    run.until("the deletion restarts it", || case.rollouts("late") == 3);
    run.so_far()
        .never_says(&["refusing", "unselected", "with-secret", "/far"]);
}

#[test]
fn it_survives_a_restart_of_the_api_server() {
    let case = Case::alone(Sandbox::start_bare());
    case.put(&map("c"));
    case.put(&opted("d", "c"));
    let mut run = watch(&case, "--debounce 100ms");
    case.sandbox.write().unwrap().stop_api_server();
    run.await_output("trying again");
    case.sandbox.write().unwrap().start_api_server().unwrap();
    set(&case, "c", "new");
    run.await_output("restarted for configmap/c");
}

/// The test stands in for the CSI driver: it keeps a status object for each pod.
#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn a_csi_rotation_restarts_once_however_many_pods_see_it() {
    let case = Case::new();
    case.install_upstream("crds/reload");
    let group = "apiVersion: secrets-store.csi.x-k8s.io/v1";
    let volume = "volumes: [{name: v, csi: {driver: secrets-store.csi.k8s.io, volumeAttributes: {secretProviderClass: vault}}}]";
    let mounting = |name: &str, key: &str, value: &str| {
        let manifest = workload(
            "Deployment",
            name,
            "envFrom: [{configMapRef: {name: c}}], volumeMounts: [{name: v, mountPath: /s}]",
            volume,
        );
        manifest
            .with(json!({"spec": {"replicas": 3}}))
            .annotated(key, value)
    };
    let named = mounting(
        "named",
        "secretproviderclass.reloader.stakater.com/reload",
        "vault",
    );
    let (typed, auto) = (
        mounting(
            "typed",
            "secretproviderclass.reloader.stakater.com/auto",
            "true",
        ),
        mounting("auto", AUTO, "true"),
    );
    let class = format!(
        "{{{group}, kind: SecretProviderClass, metadata: {{name: vault}}, spec: {{provider: vault}}}}"
    );
    deploy_with_canary(&case, &[&class, &map("c"), &named, &typed, &auto]);
    let names = ["named", "typed", "auto"];
    // As with Vault's dynamic credentials, each pod has versions of its own.
    let mount_all = |version: &str| {
        case.kstack("status -f in.yaml --wait").ok();
        names.iter().for_each(|name| case.settle(name, 3));
        for pod in names
            .iter()
            .flat_map(|name| case.pods(name))
            .collect::<Vec<_>>()
        {
            let name = pod["metadata"]["name"].as_str().unwrap();
            let status = format!(
                "{{podName: {name}, secretProviderClassName: vault, mounted: true, objects: [{{id: db, version: {version}-{name}}}]}}"
            );
            case.put(&format!(
                "{{{group}, kind: SecretProviderClassPodStatus, metadata: {{name: {name}}}, status: {status}}}"
            ));
        }
    };
    let marker = || {
        case.live(&named)["spec"]["template"]["metadata"]["annotations"]["reloader.stakater.com/last-reloaded-from"]
            .clone()
    };
    let rollouts = || names.map(|name| case.rollouts(name));
    mount_all("v1");
    case.kstack("reload status spc/vault --exit-code").ok();
    let mut run = watch(&case, "--catch-up=likely");
    set(&case, "c", "new");
    drain(&case, &mut run);
    run.until("the ConfigMap's change is seen", || rollouts() == [1, 1, 2]);

    mount_all("v1");
    mount_all("v2");
    run.until("the first rotation is seen", || rollouts() == [2, 2, 3]);
    let first = marker();
    mount_all("v2");
    drain(&case, &mut run);
    assert_eq!(rollouts(), [2, 2, 3]);
    case.kstack("reload status spc/vault --exit-code").ok();
    mount_all("v3");
    run.until("the second rotation is seen", || rollouts() == [3, 3, 4]);
    assert!(first.as_str().unwrap().contains("SECRETPROVIDERCLASS") && marker() != first);
}

#[test]
fn a_rollback_to_what_the_marker_holds_still_restarts() {
    let case = Case::new();
    deploy_with_canary(&case, &[&map("c"), &opted("d", "c")]);
    case.kstack("reload trigger deploy/d --wait").ok();
    outlast_the_tolerance();
    set(&case, "c", "unseen");
    case.shell("kubectl delete pods -l app=d").ok();
    case.settle("d", 1);
    let mut run = watch(&case, "--debounce 100ms");
    assert_eq!(case.rollouts("d"), 2);
    set(&case, "c", "v");
    run.until("the rollback restarts it", || case.rollouts("d") == 3);
}

#[test]
fn a_deleted_source_still_matches_a_workload_that_searches() {
    let case = Case::new();
    let matching = map("c").annotated("reloader.stakater.com/match", "true");
    let searching = deployment("d", "envFrom: [{configMapRef: {name: c, optional: true}}]")
        .annotated("reloader.stakater.com/search", "true");
    case.apply(&[&matching, &searching], "").ok();
    let mut run = watch(&case, "--reload-on-delete --debounce 100ms");
    case.remove(&matching);
    run.until("it restarts", || case.rollouts("d") == 2);
}

#[test]
fn a_pause_does_not_end_in_pods_that_cannot_start() {
    let case = Case::new();
    let period = "deployment.reloader.stakater.com/pause-period";
    let pausing = deployment(
        "d",
        "env: [{name: K, valueFrom: {configMapKeyRef: {name: c, key: k}}}]",
    )
    .annotated(AUTO, "true")
    .annotated(period, "1h");
    deploy_with_canary(&case, &[&map("c"), &pausing]);
    let mut run = watch(&case, "--debounce 100ms");
    set(&case, "c", "one");
    run.until("it is paused", || {
        case.live(&pausing)["spec"]["paused"] == true
    });
    case.edit(&map("c"), json!({"data": {"k": null}}));
    drain(&case, &mut run);
    case.edit(
        &pausing,
        json!({"metadata": {"annotations": {period: "1s"}}}),
    );
    run.await_output("held back");
    drain(&case, &mut run);
    drain(&case, &mut run);
    assert!(case.live(&pausing)["spec"]["paused"] == true && case.rollouts("d") == 1);
    set(&case, "c", "two");
    run.await_output("resumed after its pause period");
}

#[test]
fn a_cron_job_whose_run_exists_is_not_started_again() {
    let case = Case::new();
    let nightly = workload(
        "CronJob",
        "nightly",
        "envFrom: [{configMapRef: {name: c}}]",
        "",
    )
    .annotated(AUTO, "true");
    deploy_with_canary(&case, &[&map("c"), &nightly]);
    // As if another watcher had been first.
    let _proxy = intercept(&case, |api, request, _| {
        if request.method == "POST" && request.target.contains("/jobs") {
            api.forward(request);
        }
        None
    });
    let mut run = watch(&case, "--include-jobs --debounce 100ms");
    set(&case, "c", "new");
    run.await_output("nightly (%ns) is already up to date");
}

#[test]
fn a_pod_that_was_starting_at_a_change_and_is_reported_late_is_restarted() {
    let case = Case::new();
    case.apply(&[&map("c"), &opted("d", "c")], "").ok();
    let unstarted = json!({"containers": [{"name": "main", "image": "missing", "envFrom": [{"configMapRef": {"name": "c"}}]}]});
    case.edit(
        &opted("d", "c"),
        json!({"spec": {"template": {"spec": unstarted}}}),
    );
    let waiting = || {
        let mut pods = case.pods("d").into_iter();
        pods.find(|pod| {
            pod["status"]["phase"] == "Pending" && pod["status"]["startTime"].is_string()
        })
    };
    eventually("the new pod waits for its image", || waiting().is_some());
    let mut run = watch(&case, "--debounce 100ms --clock-tolerance 1m");
    set(&case, "c", "new");
    let started = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    run.await_output("is already up to date");
    let container = json!({
        "name": "main", "image": "missing", "imageID": "", "ready": false, "restartCount": 0,
        "state": {"waiting": null, "running": {"startedAt": started}},
    });
    let status = json!({"phase": "Running", "containerStatuses": [container]});
    let name = waiting().unwrap()["metadata"]["name"].take();
    case.set_status(&workload("Pod", name.as_str().unwrap(), "", ""), status);
    run.await_output("restarted for configmap/c");
}
