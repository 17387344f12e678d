//! An apply restarts the consumers of what it changes, and says who is left stale.

use crate::harness::*;

#[test]
fn consumers_in_the_input_or_opted_in_roll_exactly_once() {
    let case = Case::new();
    let excluded =
        consumer("excluded", "c").annotated("configmaps.exclude.reloader.stakater.com/reload", "c");
    case.apply(
        &[
            &map("c"),
            &map("same"),
            &consumer("own", "c"),
            &consumer("edited", "c"),
            &consumer("unrelated", "same"),
            &excluded,
        ],
        "",
    )
    .ok();
    case.put(&consumer("opted", "c").annotated(AUTO, "true"));
    case.put(&consumer("foreign", "c"));
    let edited = deployment("edited", "image: new, envFrom: [{configMapRef: {name: c}}]");
    let input = [
        config_map("c", "k: new"),
        map("same").annotated("only", "metadata"),
        consumer("own", "c"),
        edited,
        consumer("unrelated", "same"),
        excluded,
    ];
    let run = case
        .on(
            &input.each_ref().map(String::as_str),
            "diff --reload=false -o json",
        )
        .exits(1);
    let stale: Vec<_> = run.json()["leftStale"]
        .as_array()
        .unwrap()
        .iter()
        .map(|workload| workload["name"].clone())
        .collect();
    assert_eq!(stale, ["excluded", "foreign", "opted", "own"]);
    case.kstack("diff -f in.yaml").exits(1).says(&[
        "own (%ns) would be restarted for configmap/c",
        "foreign (%ns) would be left stale",
    ]);

    case.kstack("apply -f in.yaml")
        .ok()
        .says(&["deployment.apps/own rolled out"]);
    case.kstack("apply -f in.yaml")
        .ok()
        .never_says(&["restarted"]);
    assert_eq!(
        ["own", "edited", "opted", "foreign", "unrelated", "excluded"]
            .map(|name| case.rollouts(name)),
        [2, 2, 2, 1, 1, 1]
    );
}

#[test]
fn pods_that_crash_on_the_old_configuration_are_mended() {
    let case = Case::new();
    case.apply(
        &[&config_map("c", "crash: 'yes'"), &consumer("d", "c")],
        "--wait=false",
    )
    .ok();
    case.settle("d", 1);
    case.apply(&[&map("c"), &consumer("d", "c")], "--timeout 1m")
        .ok();
}

#[test]
fn nothing_is_pruned_if_a_restart_fails() {
    let case = Case::new();
    case.apply(&[&map("c"), &map("old"), &consumer("d", "c")], "--stack s")
        .ok();
    case.apply(
        &[&config_map("c", "crash: 'yes'"), &consumer("d", "c")],
        "--stack s --prune --timeout 5s",
    )
    .exits(1)
    .says(&["d restarted for configmap/c", "CrashLoopBackOff"]);
    assert!(case.exists(&map("old")) && case.rollouts("d") == 2);
}

#[test]
fn a_second_try_waits_for_the_rollout_that_the_first_began() {
    let case = Case::new();
    case.apply(&[&map("c"), &map("old")], "--stack s").ok();
    reloading::deploy_without_kstack(&case, &[&reloading::opted("outside", "c")]);
    for _ in 0..2 {
        case.apply(
            &[&config_map("c", "crash: 'yes'")],
            "--stack s --prune --timeout 5s",
        )
        .exits(1)
        .says(&["deployment.apps/outside"]);
    }
    assert!(case.exists(&map("old")));
}

#[test]
fn going_back_after_a_failure_restarts_what_the_apply_restarted() {
    let case = Case::new();
    let apply = |documents: &[&str]| {
        case.write("in.yaml", documents.join("\n---\n"));
        case.write(
            "rules.yaml",
            "- {kind: ConfigMap, failed-when: $.data.broken}",
        );
        case.shell("kubectl kstack apply -f in.yaml --stack s --atomic --rules - < rules.yaml")
    };
    apply(&[&map("c"), &consumer("d", "c")]).ok();
    let changed = config_map("c", "k: new");
    case.on(
        &[&changed, &consumer("d", "c")],
        "diff --stack s -o markdown",
    )
    .exits(1)
    .says(&["- <code>deployment.apps/d (%ns) would be restarted for configmap/c"]);
    apply(&[
        &changed,
        &consumer("d", "c"),
        &config_map("bad", "broken: 'yes'"),
    ])
    .exits(1)
    .says(&["rolling back to revision 1"])
    .never_says(&["not rolled back"]);
    case.settle("d", 1);
    assert!(case.rollouts("d") == 3 && !reloading::has_stale_pod(&case, "d"));
}

#[test]
fn a_replaced_secret_gets_its_restarts_when_a_run_that_was_cut_short_is_run_again() {
    let case = Case::new();
    let retyped = secret("s", "p: two").with(json!({"type": "example.com/other"}));
    let web = deployment("d", "envFrom: [{secretRef: {name: s}}]");
    case.apply(&[&secret("s", "p: one"), &web], "").ok();
    outlast_the_tolerance();
    case.start_on(&[&retyped, &web, &gate()], "apply --replace")
        .await_output("secret/s replaced")
        .signal("KILL")
        .finish();
    for _ in 0..2 {
        case.apply(&[&retyped, &web], "--replace").ok();
        assert_eq!(case.rollouts("d"), 2);
    }
}

#[test]
fn a_rollout_that_has_started_no_pod_yet_is_followed_and_not_restarted() {
    let case = Case::new();
    case.apply(&[&map("c"), &reloading::opted("d", "c")], "")
        .ok();
    let slow_to_pull = deployment("d", "image: missing, envFrom: [{configMapRef: {name: c}}]");
    case.edit(&slow_to_pull, json!({"spec": parse(&slow_to_pull)["spec"]}));
    eventually("the new pod waits for its image", || {
        case.pods("d").len() == 2
    });
    let source = config_map("c", "k: new");
    case.on(&[&source], "diff")
        .exits(1)
        .never_says(&["would be restarted", "left stale"]);
    case.apply(&[&source], "--timeout 3s")
        .exits(1)
        .says(&["deployment.apps/d"]);
    assert_eq!(case.rollouts("d"), 2);
}

#[test]
fn what_is_left_stale_is_counted_until_it_is_restarted_and_no_later_apply_restarts_it() {
    for stack in ["", "--stack s"] {
        let case = Case::new();
        let web = consumer("d", "c");
        case.apply(&[&map("c"), &web], stack).ok();
        let input = [&config_map("c", "k: new"), web.as_str()];
        for flags in ["--reload=false", ""] {
            case.apply(&input, &format!("{stack} {flags}"))
                .ok()
                .says(&["stale: deployment.apps/d", "1 workload left stale"])
                .never_says(&["all ready"]);
        }
        assert_eq!(case.rollouts("d"), 1);
        case.kstack("reload trigger --stale --wait").ok();
        case.apply(&input, stack).ok().says(&["all ready"]);
    }
}

#[test]
fn a_workload_that_cannot_be_restarted_is_counted_as_stale() {
    let case = Case::new();
    let on_delete = workload(
        "StatefulSet",
        "s",
        "envFrom: [{configMapRef: {name: c}}]",
        "",
    )
    .with(json!({"spec": {"updateStrategy": {"type": "OnDelete"}}}));
    case.apply(&[&map("c"), &on_delete], "").ok();
    case.apply(&[&config_map("c", "k: new"), &on_delete], "")
        .ok()
        .says(&["OnDelete", "1 workload left stale"]);

    case.put(&map("other"));
    reloading::deploy_without_kstack(&case, &[&reloading::opted("outside", "other")]);
    case.become_guest(
        "[{apiGroups: [''], resources: [configmaps], verbs: ['*']}, {apiGroups: ['*'], resources: ['*'], verbs: [get, list]}]",
    );
    case.apply(&[&config_map("other", "k: new")], "--force-conflicts")
        .ok()
        .says(&["outside skipped", "1 workload left stale"])
        .never_says(&["all ready"]);
}

#[test]
fn a_file_that_the_kubelet_refreshes_restarts_only_who_opted_in_or_read_it_once() {
    let case = Case::new();
    let mount = "volumeMounts: [{name: v, mountPath: /v}]";
    let volume = "volumes: [{name: v, configMap: {name: c}}]";
    let with_init = format!("{volume}, initContainers: [{{name: init, image: app, {mount}}}]");
    let workloads = [
        workload("Deployment", "plain", mount, volume),
        workload("Deployment", "opted", mount, volume).annotated(AUTO, "true"),
        workload("Deployment", "once", "", &with_init),
    ]
    .join("\n---\n");
    for data in ["k: v", "k: new"] {
        case.apply(&[&config_map("c", data), &workloads], "--stack s")
            .ok()
            .says(&["all ready"]);
    }
    assert_eq!(
        ["plain", "opted", "once"].map(|name| case.rollouts(name)),
        [1, 2, 2]
    );
}

#[test]
fn a_post_hook_and_a_rollback_meet_pods_with_their_own_configuration() {
    let case = Case::new();
    let hook = workload("Job", "check", "", "").annotated("helm.sh/hook", "post-upgrade");
    let spent =
        workload("Job", "spent", "", "").with(json!({"spec": {"ttlSecondsAfterFinished": 0}}));
    let rest = [hook, spent, consumer("d", "c")].join("\n---\n");
    case.apply(&[&map("c"), &rest], "--stack s").ok();
    let run = case
        .apply(&[&config_map("c", "k: new"), &rest], "--stack s")
        .ok();
    let place = |text: &str| run.stdout.find(text).unwrap();
    assert!(place("d restarted") < place("check run"), "{run}");
    case.kstack("rollback --stack s --yes")
        .ok()
        .says(&["would be restarted for configmap/c", "d rolled out"]);
    case.settle("d", 1);
    assert!(!reloading::has_stale_pod(&case, "d"));
}

#[test]
fn the_plan_id_covers_the_restarts() {
    let case = Case::new();
    case.apply(&[&map("c")], "--stack s").ok();
    let id = || {
        let run = case.on(&[&config_map("c", "k: new")], "diff --stack s -o json");
        run.json()["planId"].clone()
    };
    let before = id();
    case.put(&consumer("foreign", "c"));
    assert_eq!(id(), before);
    case.put(&reloading::opted("opted", "c"));
    assert_ne!(id(), before);
}

#[test]
fn a_diff_that_cannot_find_the_consumers_is_shown_and_is_an_error() {
    let case = Case::new();
    case.apply(&[&map("c")], "").ok();
    let _proxy = intercept(&case, |_, request, _| {
        let is_it = request.target.contains("/deployments");
        is_it.then(|| xtask::server::Reply::new(400, "broken"))
    });
    case.on(&[&config_map("c", "k: new")], "diff")
        .exits(2)
        .says(&["+  k: new", "cannot find the consumers"]);
}

#[test]
fn a_template_that_returns_to_running_pods_gets_them_the_new_data() {
    for stack in ["", "--stack s"] {
        let case = Case::new();
        let (web, new) = (consumer("d", "c"), config_map("c", "k: new"));
        case.apply(&[&map("c"), &web], stack).ok();
        let broken = web.replace(r#""image":"app""#, r#""image":"missing""#);
        case.apply(
            &[&new, &broken],
            &format!("{stack} --fail-fast --failure-grace 0s"),
        )
        .exits(1);
        case.apply(&[&new, &web], stack).ok().says(&["all ready"]);
        reloading::await_rollout(&case, "d");
        assert!(!reloading::has_stale_pod(&case, "d"));
    }
}

#[test]
fn pods_that_a_new_template_does_not_reach_are_counted_as_stale() {
    let case = Case::new();
    let env = "envFrom: [{configMapRef: {name: c}}]";
    let set = |image: &str| {
        workload("StatefulSet", "s", &format!("image: {image}, {env}"), "").with(
            json!({"spec": {"replicas": 2, "updateStrategy": {"rollingUpdate": {"partition": 1}}}}),
        )
    };
    let pod = workload("Pod", "p", env, "").with(json!({"spec": {"restartPolicy": "Always"}}));
    case.apply(&[&map("c"), &set("old"), &pod], "--stack s")
        .ok();
    case.apply(
        &[&config_map("c", "k: new"), &set("new"), &pod],
        "--stack s",
    )
    .ok()
    .says(&[
        "stale: statefulset.apps/s",
        "stale: pod/p",
        "2 workloads left stale",
    ]);
}

#[test]
fn the_prune_of_an_optional_source_reaches_the_pods() {
    let case = Case::new();
    let web = deployment("d", "envFrom: [{configMapRef: {name: c, optional: true}}]");
    case.apply(&[&map("c"), &web], "--stack s").ok();
    case.on(&[&web], "diff --stack s --prune")
        .exits(1)
        .says(&["would be restarted for configmap/c"]);
    case.apply(&[&web], "--stack s --prune")
        .ok()
        .says(&["1 pruned", "all ready"]);
    reloading::await_rollout(&case, "d");
    assert!(!reloading::has_stale_pod(&case, "d"));
}
