//! The record lists its members, so that a missing one is noticed and a look-alike is left alone.

use crate::harness::*;

fn status_of(case: &Case, name: &str) -> Value {
    case.kstack("status --stack s -o json")
        .ok()
        .entry("objects", name)["status"]
        .clone()
}

#[test]
fn a_member_that_was_deleted_or_never_created_is_not_found() {
    let case = Case::new();
    let skipped = map("skipped").depends_on("/namespaces/%ns/ConfigMap/Invalid");
    case.apply(&[&map("a"), &map("Invalid"), &skipped], "--stack s")
        .exits(1);
    assert_eq!(
        ["a", "Invalid", "skipped"].map(|name| status_of(&case, name)),
        ["Ready", "NotFound", "NotFound"]
    );
    case.apply(&[&map("a")], "--stack s").ok();
    case.kstack("status --stack s --wait")
        .ok()
        .never_says(&["NotFound"]);
    case.remove(&map("a"));
    case.kstack("status --stack s --wait --timeout 1h")
        .exits(1)
        .says(&["NotFound", "1 member missing"]);
    case.put(&map("a"));
    case.kstack("status --stack s --wait")
        .exits(1)
        .says(&["an object outside the stack has its name"]);
}

#[test]
fn a_member_that_was_pruned_or_adopted_is_not_missed() {
    let case = Case::new();
    case.apply(
        &[&map("stays"), &map("moves"), &map("goes").finalized()],
        "--stack s",
    )
    .ok();
    case.apply(
        &[&map("stays"), &map("moves")],
        "--stack s --prune --wait=false",
    )
    .ok();
    case.edit(&map("goes"), json!({"metadata": {"finalizers": null}}));
    case.apply(&[&map("moves")], "--stack other --adopt").ok();
    case.kstack("status --stack s --wait")
        .ok()
        .says(&["Now in stack other: configmap/moves"])
        .never_says(&["goes"]);
    case.apply(&[&map("stays")], "--stack other --adopt").ok();
    case.kstack("status --stack s --wait")
        .exits(1)
        .says(&["it now belongs to stack other"]);
}

#[test]
fn status_waits_for_a_member_that_a_running_apply_has_yet_to_create() {
    let case = Case::new();
    let mut applying = case.start_on(&[&gate(), &after_gate(&map("later"))], "apply --stack s");
    applying.await_output("configmap/gate created");
    let mut waiting = case.start("status --stack s --wait");
    waiting.await_output("waiting: configmap/later");
    case.open_gate();
    waiting.finish().ok();
    applying.finish().ok();
}

#[test]
fn a_lost_record_is_warned_of_and_its_objects_are_left() {
    let case = Case::new();
    case.apply(&[&map("a"), &secret("old", "")], "--stack s --prune")
        .ok()
        .never_says(&["Warning"]);
    case.remove(&map("kstack-s"));
    case.apply(&[&map("b")], "--stack s --prune").ok().says(&[
        "stack s has no record",
        "secret/old",
        "configmap/a",
    ]);
    case.apply(&[&map("b")], "--stack s --prune")
        .ok()
        .says(&["left alone: configmap/a"]);
    assert!(case.exists(&map("a")) && case.exists(&secret("old", "")));
}

/// As Karmada makes one: the same name, label and annotation, written by someone else.
fn copy_of(live: &Value) -> String {
    let marks = json!({"labels": live["metadata"]["labels"], "annotations": live["metadata"]["annotations"]});
    map(live["metadata"]["name"].as_str().unwrap()).with(json!({"metadata": marks}))
}

#[test]
fn a_copy_from_a_stack_of_the_same_name_is_no_member() {
    let case = Case::new();
    case.apply(
        &[&map("own"), &map("unlisted"), &map("listed")],
        "--stack s",
    )
    .ok();
    let copies = ["unlisted", "listed"].map(|name| copy_of(&case.live(&map(name))));
    case.apply(&[&map("own"), &map("listed")], "--stack s --prune")
        .ok();
    case.remove(&map("listed"));
    for copy in &copies {
        case.put(copy);
    }
    case.kstack("status --stack s --wait")
        .exits(1)
        .says(&["a copy that someone else made"]);
    case.apply(&[&map("own")], "--stack s --prune")
        .ok()
        .never_says(&["pruned"]);
    case.kstack("delete --stack s --yes").ok();
    assert!(copies.iter().all(|copy| case.exists(copy)));
}

#[test]
fn a_damaged_list_is_refused_with_the_way_to_rebuild_it() {
    let case = Case::new();
    case.apply(&[&map("a"), &map("b")], "--stack s").ok();
    case.edit(
        &map("kstack-s"),
        json!({"binaryData": {"members.json.gz": "eA=="}}),
    );
    case.apply(&[&map("a")], "--stack s --prune")
        .exits(1)
        .says(&["damaged", "kubectl kstack repair %ns/s"]);
    case.kstack("repair s").ok();
    case.apply(&[&map("a")], "--stack s --prune")
        .ok()
        .says(&["configmap/b pruned"]);
}

#[test]
fn a_member_that_kubectl_replaces_with_itself_stays_one() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack s").ok();
    case.shell(
        "kubectl get configmap a -o yaml > saved.yaml && kubectl replace --force -f saved.yaml",
    )
    .ok();
    case.kstack("delete --stack s --yes")
        .ok()
        .says(&["configmap/a deleted"]);
}

#[test]
fn a_damaged_memo_stops_the_run() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack s").ok();
    let damage = json!({"metadata": {"annotations": {"kstack.dev/memo": "{"}}});
    case.edit(&map("kstack-s"), damage);
    case.assert_no_writes(|| {
        case.apply(&[&map("b")], "--stack s")
            .exits(1)
            .says(&["kstack.dev/memo is damaged"]);
    });
}
