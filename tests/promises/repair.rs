//! Rebuilding a stack's record.

use crate::harness::*;
use xtask::sandbox::Sandbox;

fn record() -> String {
    map("kstack-s")
}

#[test]
fn a_damaged_or_deleted_record_comes_back_with_what_it_knew() {
    let damages = [
        Some(json!({"binaryData": {"members.json.gz": "AAAA"}})),
        Some(json!({"metadata": {"annotations": {"kstack.dev/memo": "{"}}})),
        None,
    ];
    for damage in damages {
        let case = Case::new();
        let job =
            workload("Job", "once", "", "").with(json!({"spec": {"ttlSecondsAfterFinished": 0}}));
        let hooks = ["pre-install", "pre-upgrade", "pre-delete"]
            .map(|on| map(on).annotated("helm.sh/hook", on));
        let base = [&hooks[..], &[job.clone(), map("a")]]
            .concat()
            .join("\n---\n");
        case.apply(&[&map("older")], "").ok();
        case.apply(&[&base], "--stack s").ok();
        case.apply(&[&base, &service("dropped")], "--stack s").ok();
        // Times are in whole seconds.
        std::thread::sleep(std::time::Duration::from_millis(1100));
        case.apply(&[&base, &map("older"), &map("new")], "--stack s")
            .ok();
        eventually("the Job is gone", || !case.exists(&job));
        case.assert_no_writes(|| _ = case.kstack("repair s").ok().says(&["is in order"]));
        match damage {
            Some(patch) => case.edit(&record(), patch),
            None => case.remove(&record()),
        }
        case.kstack("history s")
            .exits(1)
            .says(&["kubectl kstack repair %ns/s"]);
        case.assert_no_writes(|| _ = case.kstack("repair s --dry-run").ok());
        case.kstack("repair s").ok().says(&["is rebuilt"]);
        case.assert_no_writes(|| {
            _ = case
                .kstack("apply -f in.yaml --stack s")
                .ok()
                .says(&["service/dropped not pruned"])
        });
        case.kstack("rollback s --to 1 --yes").ok().says(&[
            "configmap/older detached",
            "configmap/new pruned",
            "service/dropped pruned",
        ]);
        case.kstack("delete --stack s --yes")
            .ok()
            .says(&["configmap/pre-delete run"]);
    }
}

#[test]
fn it_takes_back_what_an_apply_without_the_record_has_missed() {
    let case = Case::new();
    case.apply(&[&map("a"), &map("b")], "--stack s").ok();
    case.shell("kubectl delete configmap/kstack-s secret/kstack-s.r1")
        .ok();
    case.apply(&[&map("a")], "--stack s --prune")
        .ok()
        .says(&["kubectl kstack repair"]);
    let report = case.kstack("repair s -o json").ok();
    assert_eq!(report.entry("former", "b")["kind"], "ConfigMap");
    case.apply(&[&map("a")], "--stack s --prune")
        .ok()
        .says(&["configmap/b pruned"]);

    case.kstack("repair nothing")
        .exits(1)
        .says(&["there is no stack nothing"]);
    case.put(&map("kstack-theirs"));
    case.kstack("repair theirs")
        .exits(1)
        .says(&["is not a stack's record"]);
}

#[test]
fn members_in_other_clusters_come_back_too_and_follow_a_rename() {
    let edge = Case::new();
    let home = edge.twin_in(std::sync::Arc::new(Sandbox::start_bare().unwrap().into()));
    home.write("edge.json", edge.kubeconfig(&edge.user));
    let bind = "--bind edge=kubeconfig:edge.json";
    let there = |manifest: String| manifest.annotated("kstack.dev/cluster", "edge");
    home.apply(
        &[
            &map("here"),
            &there(secret("key", "k: old")),
            &there(map("dropped")),
        ],
        &format!("--stack s {bind}"),
    )
    .ok();
    home.apply(
        &[&map("here"), &there(secret("key", "k: new"))],
        &format!("--stack s {bind}"),
    )
    .ok();
    home.edit(
        &record(),
        json!({"binaryData": {"members.json.gz": "AAAA"}}),
    );
    for command in ["repair s", "rename s t"] {
        home.assert_no_writes(|| {
            _ = home
                .kstack(command)
                .exits(1)
                .says(&["--bind", "--forget-cluster edge"])
        });
        home.kstack(&format!("{command} {bind}")).ok();
    }
    home.kstack(&format!("apply -f in.yaml --stack t --prune {bind}"))
        .ok()
        .says(&["dropped pruned"]);
    home.kstack(&format!("rollback t --to 1 --yes {bind}")).ok();
    assert_eq!(edge.live(&secret("key", ""))["data"]["k"], "b2xk");
    home.kstack(&format!("delete --stack t --yes {bind}")).ok();
    assert_eq!(edge.shell("kubectl get secrets -o name").ok().stdout, "");
}
