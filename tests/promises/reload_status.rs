//! `reload status` tells which pods run on old configuration, with no controller and no earlier run.

use crate::harness::{reloading::*, *};

#[test]
fn each_container_is_judged_by_the_keys_that_it_consumes_and_how() {
    let case = Case::new();
    let key = |key: &str| {
        format!("env: [{{name: K, valueFrom: {{configMapKeyRef: {{name: c, key: {key}}}}}}}]")
    };
    let mounting = |name: &str, mount: &str| {
        workload(
            "Deployment",
            name,
            &format!("volumeMounts: [{{name: v, mountPath: /c, {mount}}}]"),
            "volumes: [{name: v, configMap: {name: c}}]",
        )
    };
    let cases = [
        (
            "all",
            consumer("all", "c").with(json!({"spec": {"replicas": 2}})),
            "stale",
        ),
        (
            "used",
            workload("StatefulSet", "used", &key("changed"), ""),
            "stale",
        ),
        (
            "unused",
            workload("DaemonSet", "unused", &key("same"), ""),
            "current",
        ),
        ("files", mounting("files", ""), "refreshed"),
        (
            "opted",
            mounting("opted", "").annotated(AUTO, "true"),
            "stale",
        ),
        ("part", mounting("part", "subPath: changed"), "stale"),
        (
            "other-part",
            mounting("other-part", "subPath: same"),
            "current",
        ),
        (
            "init",
            workload(
                "Deployment",
                "init",
                "",
                &format!(
                    "initContainers: [{{name: i, image: app, {}}}]",
                    key("changed")
                ),
            ),
            "stale",
        ),
        (
            "named",
            deployment("named", "").annotated("configmap.reloader.stakater.com/reload", "c"),
            "stale",
        ),
        ("labelled", consumer("labelled", "labelled"), "current"),
        ("no-key", deployment("no-key", &key("absent")), "missing"),
        ("no-source", consumer("no-source", "absent"), "missing"),
        ("wiped", consumer("wiped", "wiped"), "unknown"),
        (
            "cron",
            workload("CronJob", "cron", &key("changed"), ""),
            "current",
        ),
    ];
    let sources = [
        config_map("c", "changed: a, same: a"),
        map("labelled"),
        map("wiped"),
        deployment("plain", ""),
    ];
    let all = sources
        .iter()
        .chain(cases.iter().map(|(_, manifest, _)| manifest));
    deploy_without_kstack(&case, &all.map(String::as_str).collect::<Vec<_>>());
    case.kstack("reload status deploy/all --exit-code").ok();
    outlast_the_tolerance();
    case.edit(&map("c"), json!({"data": {"changed": "b"}}));
    case.shell("kubectl label configmap labelled touched=yes")
        .ok();
    case.edit(&map("wiped"), json!({"metadata": {"managedFields": [{}]}}));

    let run = case
        .kstack("reload status -o json")
        .ok()
        .never_says(&["plain", "kube-root-ca"]);
    cases
        .iter()
        .for_each(|(name, _, expected)| assert_eq!(state(&run, name), *expected, "{name}: {run}"));
    let automatic = |name: &str| run.entry("workloads", name)["sources"][0]["autoReload"].clone();
    assert_eq!(
        ["all", "opted", "named"].map(automatic),
        [false, true, true]
    );
    case.kstack("reload status deployment/all --exit-code")
        .exits(1)
        .says(&["stale  2/2    configmap/c  no", "likely: written"]);
    case.kstack("reload status deployment/all --exit-code --clock-tolerance 1h")
        .ok();
    case.kstack("reload status cm/labelled")
        .ok()
        .says(&["deployment/labelled"])
        .never_says(&["deployment/all"]);
    case.kstack("reload status deployment/typo")
        .exits(1)
        .says(&["was not found"]);
}

#[test]
fn markers_outweigh_times_and_a_replacement_pod_is_not_stale() {
    let case = Case::new();
    let web = consumer("d", "c");
    deploy_without_kstack(&case, &[&config_map("c", "used: a"), &web]);
    case.kstack("reload trigger deploy/d --wait").ok();
    case.settle("d", 1);
    case.edit(&web, json!({"metadata": {"annotations": {BASELINE: null}}}));
    outlast_the_tolerance();
    case.put(&config_map("c", "used: a").annotated("only", "metadata"));
    case.kstack("reload status --exit-code")
        .ok()
        .says(&["marker matches"]);
    case.put(&config_map("c", "used: b"));
    case.kstack("reload status --exit-code")
        .exits(1)
        .says(&["marker differs"])
        .never_says(&["likely"]);
    case.shell("kubectl delete pods --all").ok();
    case.settle("d", 1);
    assert_eq!(
        state(&case.kstack("reload status -o json").ok(), "d"),
        "current"
    );
}

#[test]
fn reloaders_own_markers_are_understood() {
    let case = Case::new();
    let hash = "b68eb7a45f9800a87b60f6ab40080bb3f3a5112d";
    let last = json!({"type": "CONFIGMAP", "name": "c", "namespace": "x", "hash": hash, "containerRefs": ["main"], "observedAt": 1}).to_string();
    let annotated = consumer("annotated", "c").with(json!({"spec": {"template": {"metadata": {"annotations": {"reloader.stakater.com/last-reloaded-from": last}}}}}));
    let variable = deployment(
        "variable",
        &format!(
            "envFrom: [{{configMapRef: {{name: c}}}}], env: [{{name: STAKATER_C_CONFIGMAP, value: {hash}}}]"
        ),
    );
    deploy_without_kstack(
        &case,
        &[&map("c"), &annotated, &variable, &consumer("bare", "c")],
    );
    outlast_the_tolerance();
    case.put(&map("c").annotated("only", "metadata"));
    let run = case.kstack("reload status -o json").ok();
    assert_eq!(
        ["annotated", "variable", "bare"].map(|name| state(&run, name)),
        ["current", "current", "stale"]
    );
}

#[test]
fn annotations_that_can_never_act_get_a_warning() {
    let case = Case::new();
    let exclude = json!({"spec": {"template": {"metadata": {"annotations": {"secrets.exclude.reloader.stakater.com/reload": "s"}}}}});
    case.put(
        &deployment("d", "")
            .with(exclude)
            .annotated("reloader.stakatar.com/auto", "true")
            .annotated("secret.reloader.stakater.com/reload", "a(,gone"),
    );
    case.kstack("reload status").ok().says(&[
        "did you mean reloader.stakater.com/auto?",
        "\"a(\" is not a valid pattern",
        "names \"gone\", but no such Secret exists",
        "is never read from the pod template",
    ]);
}

#[test]
fn without_the_right_to_read_secrets_it_reports_the_rest() {
    let case = Case::new();
    case.apply(
        &[
            &map("c"),
            &secret("s", "p: hush"),
            &deployment(
                "d",
                "envFrom: [{configMapRef: {name: c}}, {secretRef: {name: s}}]",
            ),
        ],
        "",
    )
    .ok();
    case.become_guest("[{apiGroups: ['*'], resources: [pods, configmaps, deployments, statefulsets, daemonsets, jobs, cronjobs], verbs: [list]}]");
    let run = case
        .kstack("reload status -o json --exit-code")
        .exits(1)
        .says(&["no permission to list objects of kind Secret"]);
    let sources = &run.entry("workloads", "d")["sources"];
    assert_eq!(
        [&sources[0]["state"], &sources[1]["state"]],
        ["current", "unknown"]
    );
    case.kstack("reload status --exit-code --resources-to-ignore secrets")
        .ok();
}

#[test]
fn pods_of_no_workload_are_listed_and_trigger_says_that_it_cannot_help_them() {
    let case = Case::new();
    let pod = |name: &str| {
        workload(
            "Pod",
            name,
            "image: slow, envFrom: [{configMapRef: {name: c}}]",
            "",
        )
    };
    let owner = case.put(&map("operator"));
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "operator", "uid": owner["metadata"]["uid"], "controller": true});
    case.put(&map("c"));
    case.put(&pod("bare"));
    case.put(&pod("made").with(json!({"metadata": {"ownerReferences": [reference]}})));
    eventually("they run", || {
        ["bare", "made"]
            .iter()
            .all(|name| case.live(&pod(name))["status"]["phase"] == "Running")
    });
    outlast_the_tolerance();
    set(&case, "c", "new");
    let run = case.kstack("reload status -o json --exit-code").exits(1);
    assert_eq!(
        ["bare", "operator"].map(|name| state(&run, name)),
        ["stale", "stale"]
    );
    case.assert_no_writes(|| {
        _ = case
            .kstack("reload trigger --stale")
            .says(&["pod/bare skipped"])
    });
    case.kstack("reload trigger pod/bare")
        .exits(1)
        .says(&["cannot be restarted"]);
}

#[test]
fn the_table_fits_80_columns_and_ends_with_a_total() {
    let case = Case::new();
    let source = "checkout-service-configuration";
    case.apply(&[&map(source), &opted("checkout-service", source)], "")
        .ok();
    case.kstack("reload trigger deploy/checkout-service --wait")
        .ok();
    case.settle("checkout-service", 1);
    set(&case, source, "new");
    let run = case
        .on_terminal(
            "",
            "stty cols 80 rows 24; NO_COLOR=1 kubectl-kstack reload status",
        )
        .ok();
    assert!(
        run.stdout
            .lines()
            .all(|line| line.trim_end().chars().count() <= 80),
        "{run}"
    );
    run.says(&[
        "deployment/checkout-service",
        source,
        "reloaded",
        "1 workload: 1 stale",
    ]);
}
