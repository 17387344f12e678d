//! An apply can restart the consumers of what it changes, and a diff says who would be left stale.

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
        .on(&input.each_ref().map(String::as_str), "diff -o json")
        .exits(1);
    let stale: Vec<_> = run.json()["leftStale"]
        .as_array()
        .unwrap()
        .iter()
        .map(|workload| workload["name"].clone())
        .collect();
    assert_eq!(stale, ["excluded", "foreign", "opted", "own"]);
    case.kstack("diff -f in.yaml --reload").exits(1).says(&[
        "own (%ns) would be restarted for configmap/c",
        "foreign (%ns) would be left stale",
    ]);

    case.kstack("apply -f in.yaml --reload")
        .ok()
        .says(&["deployment.apps/own rolled out"]);
    case.kstack("apply -f in.yaml --reload")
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
    case.apply(&[&map("c"), &consumer("d", "c")], "--reload --timeout 1m")
        .ok();
}

#[test]
fn nothing_is_pruned_if_a_restart_fails() {
    let case = Case::new();
    case.apply(&[&map("c"), &map("old"), &consumer("d", "c")], "--stack s")
        .ok();
    case.apply(
        &[&config_map("c", "crash: 'yes'"), &consumer("d", "c")],
        "--stack s --prune --reload --timeout 5s",
    )
    .exits(1)
    .says(&["1 restart did not succeed"]);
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
            "--stack s --prune --reload --timeout 5s",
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
        case.shell(
            "kubectl kstack apply -f in.yaml --stack s --reload --atomic --rules - < rules.yaml",
        )
    };
    apply(&[&map("c"), &consumer("d", "c")]).ok();
    let changed = config_map("c", "k: new");
    case.on(
        &[&changed, &consumer("d", "c")],
        "diff --stack s --reload -o markdown",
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
    let frozen = |data: &str| secret("s", data).with(json!({"immutable": true}));
    let web = deployment("d", "envFrom: [{secretRef: {name: s}}]");
    case.apply(&[&frozen("p: one"), &web], "").ok();
    outlast_the_tolerance();
    case.start_on(
        &[&frozen("p: two"), &web, &gate()],
        "apply --reload --replace",
    )
    .await_output("secret/s replaced")
    .signal("KILL")
    .finish();
    for _ in 0..2 {
        case.apply(&[&frozen("p: two"), &web], "--reload --replace")
            .ok();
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
    case.on(&[&source], "diff --reload")
        .exits(1)
        .never_says(&["would be restarted", "left stale"]);
    case.apply(&[&source], "--reload --timeout 3s")
        .exits(1)
        .says(&["deployment.apps/d"]);
    assert_eq!(case.rollouts("d"), 2);
}
