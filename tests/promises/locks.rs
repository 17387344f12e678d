//! A run writes only while it has its stack's lock, and fails if it loses the lock or the record.

use crate::harness::*;
use std::sync::{
    Arc, Once,
    atomic::{AtomicBool, Ordering::SeqCst},
};
use xtask::server::Reply;

const HOLD: &str = "kstack.dev/held-by";

fn record() -> String {
    map("kstack-s")
}

#[test]
fn a_run_stops_when_its_record_is_deleted_or_its_lock_taken() {
    let theirs =
        json!({"holder": "ann", "run": "other", "renewed": jiff::Timestamp::now()}).to_string();
    for (hold, message) in [
        (None, "the record of stack s was deleted"),
        (Some(json!(theirs)), "ann has taken over stack s"),
        (Some(Value::Null), "another run has changed stack s"),
    ] {
        let case = Case::new();
        let mut run = case.start_on(&[&gate(), &after_gate(&map("later"))], "apply --stack s");
        run.await_output("configmap/gate created");
        match &hold {
            None => case.remove(&record()),
            Some(hold) => case.edit(
                &record(),
                json!({"metadata": {"annotations": {HOLD: hold}}}),
            ),
        }
        run.finish().exits(1).says(&[message]);
        assert!(!case.exists(&map("later")));
        assert_eq!(
            case.live(&record())["metadata"]["annotations"][HOLD],
            hold.unwrap_or_default()
        );
    }
}

#[test]
fn a_run_that_only_waits_fails_too_when_its_record_goes() {
    let case = Case::new();
    case.apply(&[&gate()], "--stack s --wait=false").ok();
    let mut run = case.start("apply -f in.yaml --stack s");
    run.await_output("configmap/gate unchanged");
    case.remove(&record());
    run.finish().exits(1).says(&["was deleted during this run"]);
}

#[test]
fn a_record_that_goes_just_before_the_end_fails_the_run() {
    let case = Case::new();
    let path = case.path_of(&record());
    let _proxy = just_before(&case, "PATCH", "/kstack-s", move |api| {
        drop(api.delete(&path).unwrap())
    });
    case.apply(&[&map("a")], "--stack s")
        .exits(1)
        .says(&["was deleted during this run"]);
}

#[test]
fn retries_end_with_the_lock() {
    let case = Case::new();
    case.apply(&[&maps(20, "k: old"), &map("dropped")], "--stack s")
        .ok();
    let direct = case.read("kubeconfig");
    case.write("direct", direct);
    let is_down = Arc::new(AtomicBool::new(false));
    let has_fallen = Once::new();
    let link = is_down.clone();
    let _proxy = intercept(&case, move |_, request, _| {
        let is_member_write = request.method == "PATCH"
            && request.target.contains("/configmaps/m")
            && !request.target.contains("dryRun");
        if is_member_write {
            has_fallen.call_once(|| link.store(true, SeqCst));
        }
        link.load(SeqCst).then_some(Reply::HangUp)
    });
    let mut cut_off = case.start_on(&[&maps(20, "k: new")], "apply --stack s --prune");
    cut_off.until("the link is down", || is_down.load(SeqCst));
    case.write(
        "old.yaml",
        [maps(20, "k: old"), map("dropped"), map("added")].join("\n---\n"),
    );
    case.kstack("apply -f old.yaml --stack s --kubeconfig direct")
        .ok();
    let after_return = case.requests_of(|| {
        is_down.store(false, SeqCst);
        cut_off.finish().exits(1);
    });
    assert!(
        after_return
            .iter()
            .all(|request| !request.is_write() || request.name == "kstack-s"),
        "{after_return:#?}"
    );
    assert!(case.exists(&map("dropped")));
}

#[test]
fn a_suspended_delete_leaves_the_record_of_the_apply_that_overtook_it() {
    let case = Case::new();
    case.apply(&[&map("old").finalized()], "--stack s").ok();
    let mut deleting = case.start("delete --stack s --yes");
    deleting
        .await_output("configmap/old deleted")
        .signal("STOP");
    case.edit(&map("old"), json!({"metadata": {"finalizers": null}}));
    case.apply(&[&map("new")], "--stack s").ok();
    deleting
        .signal("CONT")
        .finish()
        .exits(1)
        .says(&["another run has changed stack s"]);
    case.kstack("status --stack s")
        .ok()
        .says(&["configmap/new"]);
}

#[test]
fn writes_that_wait_in_a_dead_link_do_not_land_after_a_takeover() {
    let case = Case::new();
    case.write("old.yaml", [map("edited"), map("dropped")].join("\n---\n"));
    case.kstack("apply -f old.yaml --stack s").ok();
    let (sender, held_back) = std::sync::mpsc::channel();
    let proxy = intercept(&case, move |_, request, _| {
        let is_member_write = request.method != "GET"
            && request.target.contains("/configmaps/")
            && !request.target.contains("dryRun")
            && !request.target.contains("/kstack-s");
        is_member_write.then(|| {
            sender.send(request.clone()).unwrap();
            Reply::new(403, "held back")
        })
    });
    let mut late = Vec::new();
    for documents in [
        [config_map("edited", "k: late"), map("dropped")],
        [map("edited"), String::new()],
    ] {
        case.apply(
            &documents.each_ref().map(String::as_str),
            "--stack s --prune",
        )
        .exits(1);
        late.extend(held_back.try_iter());
    }
    assert_eq!(
        late.iter()
            .map(|request| &request.method)
            .collect::<Vec<_>>(),
        ["PATCH", "DELETE"]
    );
    drop(proxy);

    case.connect_through(&case.sandbox().url());
    let lapsed = json!({"holder": "ann", "run": "cut off", "renewed": "2020-01-01T00:00:00Z"});
    case.edit(
        &record(),
        json!({"metadata": {"annotations": {HOLD: lapsed.to_string()}}}),
    );
    case.kstack("apply -f old.yaml --stack s")
        .ok()
        .says(&["edited unchanged", "dropped unchanged"]);
    for request in &late {
        assert!(matches!(
            case.api.forward(request),
            Reply::Answer { status: 409, .. }
        ));
    }
    case.assert_no_writes(|| _ = case.kstack("apply -f old.yaml --stack s --prune").ok());
}

#[test]
fn a_run_that_comes_back_from_an_outage_finds_the_stack_taken() {
    let case = Case::new();
    let relay = relayed(&case);
    let later = after_gate(&config_map("a", "k: cut off"));
    let mut cut_off = case.start_on(&[&gate(), &later], "apply --stack s --kubeconfig relayed");
    cut_off.await_output("configmap/gate created");
    relay.set_down(true);
    case.open_gate();
    case.apply(&[&map("a")], "--stack s")
        .ok()
        .says(&["waiting for"]);
    relay.set_down(false);
    cut_off
        .finish()
        .exits(1)
        .says(&["another run has changed stack s"]);
    assert_eq!(case.live(&map("a"))["data"]["k"], "v");
}

#[test]
fn output_that_nobody_reads_holds_up_neither_the_run_nor_its_release() {
    let case = Case::new();
    case.write("in.yaml", maps(3, "k: v"));
    // The pipe is full before kstack starts, and its reader waits for the file `read`.
    let unread = |flags: &str| {
        case.start_shell(&format!(
            "{{ head -c 65536 /dev/zero; kubectl-kstack apply -f in.yaml --stack s {flags}; echo $? > code; }} | \
             {{ until test -e read -o ! -e in.yaml; do sleep 0.1; done; tr -d '\\0'; }}"
        ))
    };
    let mut patient = unread("--timeout 0");
    patient.until("the lock is released", || {
        case.exists(&map("m2")) && case.live(&record())["metadata"]["annotations"][HOLD].is_null()
    });
    case.write("read", "");
    patient.finish().says(&["configmap/m2 created"]);
    assert_eq!(case.read("code"), "0\n");

    case.shell("rm read code").ok();
    let mut bounded = unread("--timeout 3s");
    bounded.await_output("cannot write the output: nothing is reading it");
    case.write("read", "");
    bounded.finish();
    assert_eq!(case.read("code"), "1\n");
}

#[test]
fn a_late_write_that_lands_just_before_the_fence_is_undone() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack s").ok();
    let lapsed =
        json!({"holder": "a run that has died", "run": "0", "renewed": "2020-01-01T00:00:00Z"});
    case.edit(
        &record(),
        json!({"metadata": {"annotations": {"kstack.dev/held-by": lapsed.to_string()}}}),
    );
    let path = case.path_of(&map("a"));
    let _proxy = just_before(&case, "PATCH", "/configmaps/a", move |api| {
        api.merge(&path, &json!({"data": {"k": "late"}})).unwrap();
    });
    case.apply(&[&map("a")], "--stack s --force-conflicts").ok();
    assert_eq!(case.live(&map("a"))["data"]["k"], "v");
}
