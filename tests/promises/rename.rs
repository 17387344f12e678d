//! Renaming a stack, and moving its record.

use crate::harness::*;

fn release(value: &str) -> String {
    let data = format!("k: {value}");
    let job = workload("Job", "once", "", "").with(json!({"spec": {"ttlSecondsAfterFinished": 0}}));
    let hook = map("hook").annotated("helm.sh/hook", "pre-install,pre-upgrade,pre-delete");
    [hook, job, config_map("app", &data), secret("key", &data)].join("\n---\n")
}

fn deploy(case: &Case) {
    case.put(&namespace("%ns-records"));
    case.apply(&[&release("old-value")], "--stack s -m first")
        .ok();
    case.apply(&[&release("new-value")], "--stack s").ok();
    eventually("the Job is gone", || {
        !case.exists(&workload("Job", "once", "", ""))
    });
}

#[test]
fn a_stack_moves_with_its_history_and_no_hook_or_job_runs() {
    let case = Case::new();
    let killer = Killer::new(&case);
    deploy(&case);
    case.assert_no_writes(|| _ = case.kstack("rename s %ns-records/t --dry-run").ok());
    case.kstack("rename s %ns-records/t")
        .ok()
        .says(&["2 revisions"]);
    case.kstack("history s")
        .exits(1)
        .says(&["there is no stack s"])
        .never_says(&["repair"]);
    case.kstack("history %ns-records/t").ok().says(&["first"]);
    // Whoever reads Secrets in the new namespace must not learn the old one's.
    let unpack = r#"kubectl get secret kstack-t.r1 -n %ns-records -o jsonpath='{.data.contents\.json\.gz}' | base64 -d | gunzip"#;
    case.shell(unpack).ok().says(&[r#""stringData":{"k":""}"#]);
    case.kstack("diff --stack %ns-records/t").ok();
    case.kstack("apply -f in.yaml --stack %ns-records/t --prune")
        .ok()
        .never_says(&[" run", "configured", "created"]);
    case.kstack("rollback %ns-records/t --yes").ok();
    assert_eq!(case.live(&secret("key", ""))["data"]["k"], "b2xkLXZhbHVl");
    assert_eq!(
        [killer.times_created("hook"), killer.times_created("once")],
        [2, 1]
    );
}

#[test]
fn a_rename_that_is_killed_after_any_write_can_be_finished_or_undone() {
    let case = Case::new();
    let killer = Killer::new(&case);
    deploy(&case);
    let mut names = ["s", "t"];
    for writes in 1.. {
        let [from, to] = names;
        if killer
            .after_writes(&case, &format!("rename {from} {to}"), writes)
            .code
            == Some(0)
        {
            assert!(writes > 8);
            break;
        }
        let has_ended = case.live(&map(&format!("kstack-{to}")))["metadata"].to_string();
        if has_ended.contains("renaming") || case.exists(&map(&format!("kstack-{from}"))) {
            let there = if case.exists(&map(&format!("kstack-{from}"))) {
                from
            } else {
                to
            };
            case.kstack(&format!("delete --stack {there} --yes"))
                .exits(1)
                .says(&["half renamed"]);
            if writes % 2 == 1 {
                names.reverse();
            }
            case.kstack(&format!("rename {} {}", names[0], names[1]))
                .ok();
        }
        names.reverse();
        assert!(!case.exists(&map(&format!("kstack-{}", names[1]))));
        assert_eq!(case.revisions(names[0]).len(), 2);
        case.kstack(&format!("diff -f in.yaml --stack {}", names[0]))
            .ok();
    }
}

#[test]
fn what_would_stop_it_half_way_is_refused_at_the_start() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack s").ok();
    case.apply(&[&map("b")], "--stack taken").ok();
    case.assert_no_writes(|| {
        case.kstack("rename s taken")
            .exits(1)
            .says(&["there is a stack %ns/taken already"]);
        case.kstack("rename s %ns-absent/s")
            .exits(1)
            .says(&["not found"]);
        case.kstack("rename s s").exits(1);
        case.kstack("rename unknown t")
            .exits(1)
            .says(&["there is no stack unknown"]);
    });
}
