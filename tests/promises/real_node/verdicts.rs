//! Exit 0 rests on the containers.

use super::*;

#[test]
#[ignore = "needs a real node"]
fn a_release_that_dies_after_a_moment_fails_and_is_rolled_back() {
    let case = case();
    let release = |script: &str| running("Deployment", "web", script, "", "");
    case.apply(&[&release(SERVE)], "--stack s")
        .ok()
        .says(&["must stay up for 10s"]);
    let hook = map("announce").annotated("helm.sh/hook", "post-upgrade");
    case.apply(
        &[&release("sleep 3; echo panic; exit 1"), &hook],
        &format!("--stack s {QUICK} --rollback-on-failure"),
    )
    .exits(1)
    .says(&[
        "did not stay up: it exited with 1",
        "| panic",
        "rolling back to revision 1",
    ]);
    assert!(!case.exists(&hook));
    assert_eq!(
        in_pods(&case, "web", "pidof httpd > /dev/null && echo up"),
        ["up"]
    );
}

#[test]
#[ignore = "needs a real node"]
fn a_test_fails_on_that_too_and_a_timeout_only_ends_the_settling() {
    let case = case();
    case.on(
        &[&running("Deployment", "dies", "sleep 3; exit 1", "", "")],
        &format!("test {QUICK}"),
    )
    .exits(1)
    .says(&["did not stay up"]);
    let web = running("Deployment", "web", SERVE, "", "");
    case.apply(&[&web], "--settle 1h --timeout 25s")
        .ok()
        .says(&["all ready"]);
}

#[test]
#[ignore = "needs a real node"]
fn a_workload_that_crashes_while_the_run_waits_for_another_fails() {
    let case = case();
    let web = running(
        "Deployment",
        "web",
        "httpd -h /tmp -p 8080; until [ -e /tmp/die ]; do sleep 1; done; killall httpd; sleep 600",
        PROBE,
        "",
    );
    let mut run = case.start_on(
        &[
            &web,
            &after_gate(&map("last")),
            &gate().depends_on("apps/namespaces/%ns/Deployment/web"),
        ],
        "apply --timeout 40s",
    );
    run.until("it has called web ready", || case.exists(&gate()));
    in_pods(&case, "web", "touch /tmp/die");
    run.until("web is down", || {
        case.live(&web)["status"]["readyReplicas"].is_null()
    });
    case.open_gate();
    run.await_output("0/1 pods ready")
        .signal("INT")
        .finish()
        .exits(1)
        .never_says(&["all ready"]);
}

#[test]
#[ignore = "needs a real node"]
fn a_stateful_set_keeps_its_min_ready_seconds_and_a_daemon_set_without_nodes_is_noted() {
    let case = case();
    let db = running("StatefulSet", "db", "sleep 2; exit 1", "", "")
        .with(json!({"spec": {"minReadySeconds": 30}}));
    case.apply(&[&db], &format!("--settle 0 {QUICK}")).exits(1);
    let nowhere = running("DaemonSet", "agent", SERVE, "", "nodeSelector: {gpu: big}");
    case.apply(&[&nowhere], "")
        .ok()
        .says(&["it matches no node"])
        .never_says(&["all ready"]);
}

#[test]
#[ignore = "needs a real node"]
fn a_pod_is_judged_by_the_container_of_its_new_image() {
    let case = case();
    let pod = |image: &str| {
        running("Pod", "p", SERVE, &format!("image: '{image}'"), "").with(
            json!({"metadata": {"labels": {"app": "p"}}, "spec": {"restartPolicy": "Always"}}),
        )
    };
    case.apply(&[&pod("app:1")], "--settle 0").ok();
    case.apply(&[&pod("app:2")], "--settle 2s").ok();
    assert_eq!(in_pods(&case, "p", "echo $VERSION"), ["2"]);
    case.apply(&[&pod("app:missing")], &format!("--settle 0 {QUICK}"))
        .exits(1)
        .says(&["app:missing"]);
}

#[test]
#[ignore = "needs a real node"]
fn old_pods_go_before_post_hooks_and_before_what_they_depend_on() {
    let case = case();
    let draining = "httpd -h /tmp -p 8080; trap 'sleep 6; exit' TERM; sleep 600 & wait";
    let web = |image: &str| {
        let web = running(
            "Deployment",
            "web",
            draining,
            &format!("image: '{image}', {PROBE}"),
            "terminationGracePeriodSeconds: 30",
        );
        web.depends_on("apps/namespaces/%ns/Deployment/db")
    };
    let (db, hook) = (
        running("Deployment", "db", SERVE, PROBE, ""),
        map("after").annotated("helm.sh/hook", "post-upgrade"),
    );
    let running_pods = || {
        case.pods("web")
            .iter()
            .filter(|pod| pod["status"]["phase"] == "Running")
            .count()
    };
    case.apply(&[&db, &web("app:1"), &hook], "--stack s").ok();
    let mut run = case.start_on(&[&db, &web("app:2"), &hook], "apply --stack s");
    eventually("the hook has run", || case.exists(&hook));
    assert_eq!(running_pods(), 1);
    run.finish().ok();

    let mut run = case.start("delete --stack s --yes");
    eventually("the database is gone", || !case.exists(&db));
    assert_eq!(running_pods(), 0);
    run.finish().ok();
}

#[test]
#[ignore = "needs a real node"]
fn a_stateful_set_gets_past_the_pod_of_a_bad_revision() {
    let case = case();
    let db = |image: &str| {
        running(
            "StatefulSet",
            "db",
            SERVE,
            &format!("image: '{image}', {PROBE}"),
            "",
        )
        .with(json!({"spec": {"replicas": 2}}))
    };
    case.apply(&[&db("app:missing")], &format!("--stack s {QUICK}"))
        .exits(1);
    case.apply(&[&db("app:1")], "--stack s")
        .ok()
        .says(&["deleted pod db-0"]);
    case.apply(
        &[&db("app:missing")],
        &format!("--stack s {QUICK} --rollback-on-failure"),
    )
    .exits(1)
    .says(&["deleted pod db-1"])
    .never_says(&["deleted pod db-0"]);
    assert_eq!(in_pods(&case, "db", "echo $VERSION"), ["1", "1"]);
}

#[test]
#[ignore = "needs a real node"]
fn the_shop_serves_a_page_with_the_address_of_its_database() {
    let case = case();
    case.shell(&format!("sed 's/\\(namespace\\|^  name\\): shop$/\\1: %ns/; s,/shop/\\([SJ]\\),/%ns/\\1,' {}/fixtures/shop/*.yaml > shop.yaml", xtask::root().display())).ok();
    case.kstack("apply -f shop.yaml --stack shop")
        .ok()
        .says(&["job.batch/migrate | migrating postgres://"]);
    let address = case.live(&service("db"))["spec"]["clusterIP"].take();
    case.shell("kubectl get --raw /api/v1/namespaces/%ns/services/web:http/proxy/")
        .ok()
        .says(&[address.as_str().unwrap()]);
}
