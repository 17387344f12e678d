//! Which hooks a run has, by the stack's past.

use crate::harness::*;

fn hook(name: &str, on: &str) -> String {
    workload("Pod", name, "", "").annotated("helm.sh/hook", on)
}

fn both() -> String {
    [hook("seed", "pre-install"), hook("migrate", "pre-upgrade")].join("\n---\n")
}

#[test]
fn install_or_upgrade_goes_by_the_history_and_not_by_what_exists() {
    let case = Case::new();
    let kept = map("kept").annotated("helm.sh/resource-policy", "keep");
    let expect = |documents: &[&str], ran: &str, other: &str| {
        case.apply(&[&both(), &documents.join("\n---\n")], "--stack s --prune")
            .ok()
            .says(&[ran])
            .never_says(&[other]);
    };
    expect(&[&map("a")], "seed run", "migrate");
    expect(&[&map("renamed")], "migrate run", "seed");
    case.remove(&map("renamed"));
    expect(&[&map("renamed"), &kept], "migrate run", "seed");
    case.kstack("delete --stack s --yes").ok();
    expect(&[&map("renamed"), &kept], "seed run", "migrate");
}

#[test]
fn a_stack_that_takes_over_upgrades_and_the_old_one_goes_without_its_hooks() {
    let case = Case::new();
    let key = secret("key", "k: v").annotated("helm.sh/hook", "pre-install");
    let all = [
        both(),
        hook("uninstall", "pre-delete"),
        key.clone(),
        map("app"),
    ]
    .join("\n---\n");
    case.apply(&[&all], "--stack old").ok();
    case.apply(&[&all, &map("more")], "--stack new --adopt")
        .ok()
        .says(&["migrate run"])
        .never_says(&["seed"]);
    case.kstack("delete --stack old --yes")
        .ok()
        .never_says(&["uninstall"]);
    assert!(case.exists(&key) && case.exists(&map("app")) && !case.exists(&map("kstack-old")));
}

#[test]
fn a_delete_hook_outlasts_a_killed_apply_and_a_killed_deletion_finishes() {
    let case = Case::new();
    let killer = Killer::new(&case);
    case.apply(&[&map("a")], "--stack s").ok();
    case.write(
        "in.yaml",
        [config_map("a", "k: w"), hook("farewell", "pre-delete")].join("\n---\n"),
    );
    killer.after(&case, "apply -f in.yaml --stack s", "PATCH", "configmaps/a");
    killer.after(&case, "delete --stack s --yes", "DELETE", "kstack-s.r2");
    assert_eq!(killer.times_created("farewell"), 1);
    case.kstack("delete --stack s --yes").ok();
}

#[test]
fn a_job_with_a_ttl_runs_once_wherever_its_apply_is_killed() {
    let job = workload("Job", "once", "", "").with(json!({"spec": {"ttlSecondsAfterFinished": 0}}));
    for writes in 2..=6 {
        let case = Case::new();
        let killer = Killer::new(&case);
        case.write("in.yaml", &job);
        killer.after_writes(&case, "apply -f in.yaml --stack s", writes);
        eventually("its TTL is not about to remove it", || {
            case.live(&job)["spec"]["ttlSecondsAfterFinished"] != 0
        });
        case.kstack("apply -f in.yaml --stack s").ok();
        eventually("it is gone", || !case.exists(&job));
        assert_eq!(killer.times_created("once"), 1);
    }
}

#[test]
fn a_test_hook_with_a_random_name_is_no_change() {
    let case = Case::new();
    let render = |name| [both(), map("a"), hook(name, "test")].join("\n---\n");
    case.apply(&[&render("test-abc")], "--stack s").ok();
    case.assert_no_writes(|| _ = case.apply(&[&render("test-xyz")], "--stack s").ok());
    let plan = |name| {
        case.on(&[&render(name), &map("b")], "diff --stack s -o json")
            .json()["planId"]
            .clone()
    };
    assert!(plan("test-abc").is_string() && plan("test-abc") == plan("test-xyz"));
}

#[test]
fn a_hook_of_helms_that_is_no_task_is_written_and_judged_at_the_end() {
    let case = Case::new();
    let mut run = case.start_on(
        &[&gate().annotated("helm.sh/hook", "pre-install"), &map("a")],
        "apply --stack s",
    );
    run.until("the rest is written", || case.exists(&map("a")));
    assert!(run.so_far().code.is_none());
    case.open_gate();
    run.finish().ok();
}

#[test]
fn a_post_hooks_kind_is_looked_up_in_its_turn() {
    let case = Case::new();
    let late = widget("w", "")
        .ready_when("$.metadata.uid")
        .annotated("helm.sh/hook", "post-install");
    let mut run = case.start_on(&[&gate(), &late], "apply --stack s");
    run.until("it waits", || case.exists(&gate()));
    case.install(&widget_crd());
    case.open_gate();
    run.finish().ok().says(&["post-install hook"]);
    assert!(case.exists(&late));
}

#[test]
fn a_pre_hook_that_has_succeeded_goes_with_its_phase() {
    let case = Case::new();
    let early =
        hook("early", "pre-install").annotated("helm.sh/hook-delete-policy", "hook-succeeded");
    let mut run = case.start_on(&[&early, &gate()], "apply --stack s");
    run.until("the hook is gone", || {
        case.exists(&gate()) && !case.exists(&early)
    });
    case.open_gate();
    run.finish().ok();
}

#[test]
fn a_hook_that_its_ttl_has_removed_runs_on_its_next_occasion() {
    let case = Case::new();
    let killer = Killer::new(&case);
    let job = workload("Job", "migrate", "", "")
        .with(json!({"spec": {"ttlSecondsAfterFinished": 0}}))
        .annotated("helm.sh/hook", "pre-install,pre-upgrade");
    for round in 1..=3 {
        case.write(
            "in.yaml",
            format!("{job}\n---\n{}", config_map("app", &format!("k: v{round}"))),
        );
        killer
            .after_writes(&case, "apply -f in.yaml --stack s", usize::MAX)
            .ok()
            .never_says(&["unchecked"]);
        assert_eq!(killer.times_created("migrate"), round);
        eventually("the Job is gone", || !case.exists(&job));
    }
}
