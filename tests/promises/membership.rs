//! A stack always knows its members, and two stacks or two runs never take each other's.

use crate::harness::*;
use std::collections::{BTreeMap, BTreeSet};

const PART_OF: &str = "applyset.kubernetes.io/part-of";

#[test]
fn members_are_recorded_as_an_apply_set_before_they_are_written() {
    let case = Case::new();
    case.apply(
        &[
            &map("a"),
            &namespace("%ns-b"),
            &service("s").within("%ns-b"),
        ],
        "--stack shop",
    )
    .ok();
    let parent = &case.live(&map("kstack-shop"))["metadata"];
    assert_eq!(
        parent["annotations"]["applyset.kubernetes.io/contains-group-kinds"],
        "ConfigMap,Namespace,Service"
    );
    assert_eq!(
        parent["annotations"]["applyset.kubernetes.io/additional-namespaces"],
        case.fill("%ns-b")
    );
    assert_eq!(parent["annotations"]["kstack.dev/format-version"], "2");
    assert_eq!(
        case.audit()
            .iter()
            .find(|request| request.is_write())
            .unwrap()
            .verb,
        "create"
    );

    case.apply(&[&config_map("a", "k: edited")], "").ok();
    assert_eq!(
        case.live(&map("a"))["metadata"]["labels"][PART_OF],
        parent["labels"]["applyset.kubernetes.io/id"]
    );
    case.edit(
        &map("kstack-shop"),
        json!({"metadata": {"annotations": {"kstack.dev/format-version": "99"}}}),
    );
    case.apply(&[&map("a")], "--stack shop")
        .exits(1)
        .says(&["format version 99"]);
    case.put(&map("kstack-other"));
    case.apply(&[&map("z")], "--stack other")
        .exits(1)
        .says(&["is not a stack's record"]);
}

#[test]
fn another_stacks_object_is_refused_until_it_is_adopted() {
    let case = Case::new();
    case.apply(&[&map("shared"), &map("one")], "--stack one")
        .ok();
    case.assert_no_writes(|| {
        _ = case
            .apply(&[&map("shared"), &map("two")], "--stack two")
            .exits(1)
            .says(&["another stack", "--adopt"])
    });
    case.apply(&[&map("shared")], "--stack two --adopt").ok();
    case.apply(&[&map("one")], "--stack one --prune").ok();
    assert!(case.exists(&map("shared")));
}

#[test]
fn a_second_run_waits_for_the_first_and_says_for_whom() {
    let case = Case::new();
    case.install(&widget_crd());
    let slow = widget("slow", "").ready_when("$.status.up");
    let mut first = case.start_on(&[&slow, &map("first")], "apply --stack s --prune");
    first.await_output("configmap/first created");
    let mut second = case.start_on(&[&map("second")], "apply --stack s --prune");
    second
        .await_output("who is changing stack s")
        .await_output("(pid ");
    case.kstack("status").ok().says(&["(pid "]);
    assert!(case.exists(&map("first")) && !case.exists(&map("second")));
    case.set_status(&slow, json!({"up": true}));
    first.finish().ok();
    second.finish().ok().says(&["configmap/first pruned"]);
}

#[test]
fn a_killed_runs_hold_lapses_and_its_objects_are_found() {
    let case = Case::new();
    let mut killed = case.start_on(
        &[&deployment("d", "image: slow"), &secret("s", "")],
        "apply --stack s",
    );
    killed
        .await_output("deployment.apps/d created")
        .await_output("secret/s created")
        .signal("KILL")
        .finish();
    case.apply(&[&map("a")], "--stack s --prune").ok().says(&[
        "waiting for",
        "deployment.apps/d pruned",
        "secret/s pruned",
    ]);
}

#[test]
fn a_stack_may_create_and_delete_the_namespace_of_its_own_record() {
    let case = Case::new();
    case.apply(&[&namespace("%ns-own"), &map("a")], "--stack s -n %ns-own")
        .ok()
        .says(&["namespace/%ns-own created"]);
    case.apply(&[&map("b").within("%ns")], "--stack %ns-own/s --prune")
        .ok()
        .says(&["kept: it holds the stack's record"]);
    case.kstack("delete --stack %ns-own/s --yes").ok();
    assert!(!case.exists(&namespace("%ns-own")) && !case.exists(&map("b")));
}

/// Plays random applies, edits, interrupts and kills, then checks that one prune leaves exactly the wanted objects.
#[test]
fn any_history_ends_with_the_wanted_objects_and_all_foreign_ones() {
    for seed in 0..4 {
        let (case, mut random) = (Case::new(), fastrand::Rng::with_seed(seed));
        let elsewhere = case.put(&namespace("%ns-b"))["metadata"]["name"]
            .as_str()
            .unwrap()
            .to_owned();
        let pool: Vec<String> = (0..12)
            .map(|n| {
                let name = format!("o{n}");
                let role = || format!("{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: '%ns-{name}'}}}}");
                [map(&name), secret(&name, "k: v").within(&elsewhere), service(&name), role()][n % 4].clone()
            })
            .collect();
        case.put(&map("foreign"));
        case.apply(&[&secret("other-stack", "")], "--stack other")
            .ok();
        let mut wanted = BTreeMap::new();
        for step in 0..10 {
            let chosen: BTreeSet<usize> = (0..6).map(|_| random.usize(..pool.len())).collect();
            wanted = chosen
                .iter()
                .map(|at| {
                    (
                        *at,
                        pool[*at].annotated("edit", &random.u8(..2).to_string()),
                    )
                })
                .collect();
            let documents: Vec<&str> = wanted.values().map(String::as_str).collect();
            let is_last = step == 9;
            let flags = if is_last || random.bool() {
                "--prune --yes"
            } else {
                ""
            };
            let before = case.audit().len();
            let mut run = case.start_on(
                &documents,
                &format!("apply --stack s --concurrency 2 {flags}"),
            );
            if is_last || random.bool() {
                run.finish().ok();
                continue;
            }
            let (requests, signal) = (
                random.usize(3..16),
                if random.bool() { "INT" } else { "KILL" },
            );
            eventually("it has come far enough", || {
                case.audit().len() > before + requests || run.so_far().code.is_some()
            });
            run.signal(signal).finish();
            case.lapse_locks();
        }
        for (at, manifest) in pool.iter().enumerate() {
            let expected = wanted.get(&at).map_or(Value::Null, |manifest| {
                parse(manifest)["metadata"]["annotations"]["edit"].clone()
            });
            assert_eq!(
                case.live(manifest)["metadata"]["annotations"]["edit"],
                expected,
                "seed {seed}: {manifest}"
            );
        }
        assert!(case.exists(&map("foreign")) && case.exists(&secret("other-stack", "")));
    }
}

#[test]
fn the_advice_for_objects_in_two_namespaces_keeps_the_record_where_it_is() {
    let case = Case::new();
    let home = [namespace("%ns-a"), map("a").within("%ns-a")].join("\n---\n");
    case.apply(&[&home], "--stack s -n %ns-a").ok();
    case.apply(&[&home, &map("b").within("%ns")], "--stack s -n %ns-a")
        .exits(1)
        .says(&["instead of -n, pass --stack %ns-a/s,"]);
    case.kstack("apply -f in.yaml --stack %ns-a/s")
        .ok()
        .says(&["configmap/a unchanged"]);
    assert!(!case.exists(&map("kstack-s")));
}
