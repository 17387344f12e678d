//! Pruning comes last, and spans the stacks.

use super::*;

const CLAIM: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, annotations: {kstack.dev/wait: 'false'}},
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";

fn uid(case: &Case) -> Value {
    let live = case.live(CLAIM);
    assert!(live["metadata"]["deletionTimestamp"].is_null());
    live["metadata"]["uid"].clone()
}

#[test]
fn a_split_and_a_renamed_stack_hand_their_objects_over_and_a_rollback_hands_them_back() {
    let case = Case::new();
    write_stacks(
        &case,
        &[("shop", &[CLAIM, &map("web")]), ("db", &[&map("db")])],
    );
    case.kstack("apply -e e").ok();
    let before = uid(&case);
    write_stacks(
        &case,
        &[("shop", &[&map("web")]), ("db", &[&map("db"), CLAIM])],
    );
    case.kstack("diff -e e --prune").exits(1).says(&[
        "persistentvolumeclaim/data (%ns) moves from stack shop to stack db",
        "0 to prune",
    ]);
    case.kstack("apply -e e --prune")
        .ok()
        .never_says(&["pruned"]);
    case.assert_no_writes(|| _ = case.kstack("apply -e e --prune").ok());
    case.kstack("rollback -e e --yes").ok();
    case.kstack("status --stack shop")
        .ok()
        .says(&["persistentvolumeclaim/data"]);
    assert_eq!(uid(&case), before);

    write_stacks(
        &case,
        &[("store", &[CLAIM, &map("web")]), ("db", &[&map("db")])],
    );
    case.kstack("apply -e e --prune --yes").ok();
    case.kstack("status --stack shop").exits(1);
    assert_eq!(uid(&case), before);
    case.kstack("diff -e e --prune").ok();
}

#[test]
fn a_narrowed_run_prunes_nothing_outside_itself_nor_what_another_stack_wants() {
    let case = Case::new();
    write_stacks(
        &case,
        &[
            ("a", &[CLAIM, &map("a"), &map("old-a")]),
            ("b", &[&map("b"), &map("old-b")]),
            ("gone", &[&map("gone")]),
        ],
    );
    case.kstack("apply -e e").ok();
    let before = uid(&case);
    write_stacks(&case, &[("a", &[&map("a")]), ("b", &[&map("b"), CLAIM])]);
    case.kstack("apply -e e --stack a --prune --yes")
        .ok()
        .says(&["configmap/old-a pruned"]);
    assert!(case.exists(&map("old-b")) && case.exists(&map("gone")));
    case.kstack("apply -e e --stack b").ok();
    assert_eq!(uid(&case), before);
    write_stacks(
        &case,
        &[("a", &[&map("a"), CLAIM]), ("b", &[&map("b"), CLAIM])],
    );
    case.kstack("apply -e e --stack a")
        .exits(1)
        .says(&["both have it"]);
    write_stacks(
        &case,
        &[("a", &[&config_map("a", "k: new")]), ("b", &["not: [yaml"])],
    );
    case.kstack("apply -e e --stack a --prune").ok();
}

#[test]
fn a_dropped_stack_is_a_drastic_prune() {
    let case = Case::new();
    let farewell = map("farewell").annotated("helm.sh/hook", "pre-delete");
    write_stacks(
        &case,
        &[("a", &[&map("a")]), ("mail", &[&map("mail"), &farewell])],
    );
    case.write(
        "kstack.yaml",
        case.read("kstack.yaml")
            .replace("mail.yaml", "mail.yaml, namespace: %ns-mail"),
    );
    case.kstack("apply -e e").ok();
    write_stacks(&case, &[("a", &[&map("a")])]);
    case.assert_no_writes(|| {
        case.kstack("apply -e e")
            .ok()
            .says(&["mail: no longer in the project"]);
        case.kstack("status -e e --wait")
            .ok()
            .says(&["mail: no longer in the project"]);
        case.kstack("diff -e e --prune")
            .exits(1)
            .says(&["stack mail is no longer in the project", "1 to prune"]);
        case.kstack("apply -e e --prune")
            .exits(1)
            .says(&["prune  configmap/mail", "--yes"]);
        case.kstack("apply -e e --prune --yes --max-prune 0")
            .exits(1)
            .says(&["--max-prune is 0"]);
    });
    case.kstack(&format!(
        "apply -e e --prune --expect-plan {}",
        plan_id(&case, "-e e --prune")
    ))
    .ok()
    .says(&["configmap/farewell run"]);
    assert!(!case.exists(&map("mail").within("%ns-mail")));
    case.kstack("diff -e e --prune").ok();
}

#[test]
fn nothing_is_pruned_until_every_stack_is_ready_or_after_one_has_failed() {
    let case = Case::new();
    write_stacks(
        &case,
        &[("a", &[&map("a"), &map("old")]), ("b", &[&map("b")])],
    );
    case.kstack("apply -e e").ok();
    write_stacks(
        &case,
        &[("a", &[&map("a")]), ("b", &[&map("b"), &broken()])],
    );
    case.kstack("apply -e e --prune")
        .exits(1)
        .says(&["configmap/old not pruned: because another stack has failed"]);
    write_stacks(&case, &[("a", &[&map("a")]), ("b", &[&map("b"), &gate()])]);
    let mut run = case.start("apply -e e --prune");
    run.await_output("waiting: configmap/gate");
    assert!(case.exists(&map("old")));
    case.open_gate();
    run.finish().ok().says(&["a: configmap/old pruned"]);
}

#[test]
fn a_crd_goes_after_the_objects_that_other_stacks_have_of_it_and_stays_while_one_needs_it() {
    let case = Case::new();
    let (user, definition) = (
        [map("b"), widget("w", ""), consumer("web", "shared")],
        [map("a"), widget_crd(), map("shared")],
    );
    let write = |a: &[String], b: &[String]| {
        let [a, b] = [a, b].map(|documents| Vec::from_iter(documents.iter().map(String::as_str)));
        write_stacks(&case, &[("b", &b), ("a", &a)]);
    };
    write(&definition, &user);
    case.kstack("apply -e e").ok();
    write(&definition[..1], &user);
    case.kstack("apply -e e --prune --yes")
        .says(&["which the input needs", "deployment.apps/web uses it"]);
    assert!(case.exists(&widget("w", "")) && case.exists(&map("shared")));
    write(&definition[..1], &user[..1]);
    case.kstack("diff -e e --prune")
        .exits(1)
        .says(&["Plan for e: 0 to create, 0 to change, 4 to prune"]);
    case.kstack("apply -e e --prune --yes").ok();
    assert!(!case.exists(&widget_crd()));
}

#[test]
fn a_split_that_is_killed_at_any_write_loses_nothing() {
    for writes in (1..12).step_by(2) {
        let case = Case::new();
        write_stacks(&case, &[("shop", &[CLAIM, &map("web"), &map("old")])]);
        case.kstack("apply -e e").ok();
        let before = uid(&case);
        write_stacks(&case, &[("shop", &[&map("web")]), ("db", &[CLAIM])]);
        let killer = Killer::new(&case);
        killer.after_writes(&case, "apply -e e --prune", writes);
        case.kstack("apply -e e --prune").ok();
        assert!(
            uid(&case) == before && !case.exists(&map("old")),
            "after {writes} writes"
        );
        case.kstack("diff -e e --prune").ok();
    }
}

#[test]
fn a_rollback_never_passes_over_an_apply_that_only_deleted_a_stack() {
    let case = Case::new();
    let deploy = |value: &str, others: &[&str]| {
        let (own, other) = (
            config_map("a", &format!("k: {value}")),
            others.iter().map(|name| map(name)),
        );
        let documents = Vec::from_iter([own].into_iter().chain(other));
        let documents = Vec::from_iter(documents.iter().map(|own| [own.as_str()]));
        let names = ["a"].iter().chain(others);
        write_stacks(
            &case,
            &Vec::from_iter(names.zip(&documents).map(|(name, own)| (*name, &own[..]))),
        );
        case.kstack("apply -e e --prune --yes").ok();
    };
    deploy("one", &["b", "c"]);
    deploy("two", &["b", "c"]);
    deploy("two", &["b"]);
    case.assert_no_writes(|| {
        case.kstack("rollback -e e --yes")
            .exits(1)
            .says(&["changed no stack that is left", "deleted the stack c"]);
    });
    deploy("three", &[]);
    case.kstack("rollback -e e --yes")
        .ok()
        .says(&["the last apply also deleted the stack b"]);
    assert_eq!(value(&case, "a"), "two");
}
