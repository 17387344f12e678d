//! A write goes only to the version of an object that it was decided on.

use crate::harness::*;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const PART_OF: &str = "applyset.kubernetes.io/part-of";

#[test]
fn objects_that_another_stack_adopts_during_a_prune_survive() {
    let case = Case::new();
    let moving = maps(20, "k: v");
    case.apply(&[&moving], "--stack a").ok();
    let mut pruning = case.start_on(&[&gate()], "apply --stack a --prune --yes");
    pruning.await_output("configmap/gate created");
    case.apply(&[&moving], "--stack b --adopt").ok();
    case.open_gate();
    pruning
        .finish()
        .ok()
        .says(&["configmap/m19 kept: it has left the stack"])
        .never_says(&["pruned"]);
    assert_eq!(
        case.kstack("status --stack b -o json").json()["objects"]
            .as_array()
            .unwrap()
            .len(),
        20
    );
}

#[test]
fn a_delete_that_is_overtaken_on_its_way_deletes_nothing() {
    let case = Case::new();
    case.apply(&[&map("a"), &map("stays")], "--stack s").ok();
    let path = case.path_of(&map("a"));
    let _proxy = just_before(&case, "DELETE", "/a", move |api| {
        api.merge(&path, &json!({"metadata": {"labels": {PART_OF: "other"}}}))
            .unwrap();
    });
    case.apply(&[&map("stays")], "--stack s --prune")
        .ok()
        .says(&["configmap/a kept"]);
    assert!(case.exists(&map("a")));
}

#[test]
fn a_detach_that_is_overtaken_leaves_the_new_owners_label() {
    let case = Case::new();
    let kept = map("a").annotated("cli-utils.sigs.k8s.io/on-remove", "keep");
    case.apply(&[&kept], "--stack s").ok();
    let path = case.path_of(&kept);
    let _proxy = just_before(&case, "PATCH", "/a", move |api| {
        api.merge(&path, &json!({"metadata": {"labels": {PART_OF: "other"}}}))
            .unwrap();
    });
    case.kstack("delete --stack s --yes").ok();
    assert_eq!(case.live(&kept)["metadata"]["labels"][PART_OF], "other");
}

#[test]
fn an_object_that_another_stack_makes_or_adopts_during_a_wait_is_refused() {
    let case = Case::new();
    case.apply(&[&config_map("old", "k: first")], "--stack a")
        .ok();
    let ours = ["new", "old"].map(|name| after_gate(&config_map(name, "k: a")));
    let mut waiting = case.start_on(
        &[&gate(), &ours[0], &ours[1]],
        "apply --stack a --force-conflicts",
    );
    waiting.await_output("configmap/gate created");
    case.apply(
        &[&config_map("new", "k: b"), &config_map("old", "k: b")],
        "--stack b --adopt",
    )
    .ok();
    case.open_gate();
    waiting.finish().exits(1).says(&[
        "configmap/new (%ns): it belongs to stack b;",
        "configmap/old (%ns): it belongs to stack b;",
    ]);
    assert!(
        ours.iter()
            .all(|manifest| case.live(manifest)["data"]["k"] == "b")
    );
}

#[test]
fn a_conflict_means_deciding_again_on_what_is_there() {
    let case = Case::new();
    let theirs = case.object(&config_map("a", "theirs: kept"));
    let _proxy = just_before(&case, "PATCH", "/a", move |api| {
        drop(api.apply("someone", &theirs).unwrap())
    });
    case.apply(&[&map("a")], "--stack s")
        .ok()
        .says(&["configmap/a configured"]);
    assert_eq!(
        case.live(&map("a"))["data"],
        json!({"k": "v", "theirs": "kept"})
    );

    let path = case.path_of(&map("a"));
    let _proxy = just_before(&case, "PATCH", "/a", move |api| {
        drop(api.delete(&path).unwrap())
    });
    case.apply(&[&config_map("a", "k: w")], "--stack s")
        .ok()
        .says(&["configmap/a created"]);
}

#[test]
fn an_object_whose_status_never_rests_is_still_updated_and_deleted() {
    let case = Case::new();
    case.install(&widget_crd());
    case.apply(&[&widget("w", "n: 1")], "--stack s").ok();
    let live = case.live(&widget("w", ""));
    let is_over = AtomicBool::new(false);
    let runs = std::thread::scope(|scope| {
        scope.spawn(|| {
            for tick in (0..5000).take_while(|_| !is_over.load(SeqCst)) {
                let _ = case.api.set_status(&live, json!({"tick": tick}));
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        });
        let runs = [
            case.apply(&[&widget("w", "n: 2")], "--stack s"),
            case.kstack("delete --stack s --yes"),
        ];
        is_over.store(true, SeqCst);
        runs
    });
    let [updated, deleted] = runs;
    updated.ok().says(&["test/w configured"]);
    deleted.ok().says(&["test/w deleted"]);
}

#[test]
fn an_unchanged_object_that_goes_during_a_wait_is_made_again() {
    let case = Case::new();
    case.apply(&[&map("gate"), &after_gate(&map("x"))], "--stack s")
        .ok();
    case.apply(&[&gate(), &after_gate(&map("x"))], "--stack s --timeout 1s");
    let mut run = case.start("apply -f in.yaml --stack s");
    run.await_output("waiting: configmap/gate");
    case.remove(&map("x"));
    case.open_gate();
    run.finish().ok().says(&["configmap/x created"]);
}
