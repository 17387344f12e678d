//! `test` follows objects through updates, and sees whether they come to rest.

use crate::harness::*;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const EXPECT: &str = "kstack.dev/expect";

#[test]
fn each_step_is_applied_over_the_last_with_its_own_expectations_and_suite() {
    let case = Case::new();
    let web = |replicas: u8, container: &str| {
        deployment("d", container)
            .with(json!({"spec": {"replicas": replicas}}))
            .annotated(EXPECT, &format!("- $.status.readyReplicas == {replicas}"))
    };
    case.write("grow.yaml", web(2, ""));
    case.write("shrink.yaml", web(1, "image: other"));
    case.on(
        &[&map("c"), &web(1, "args: [dropped]")],
        "test --then grow.yaml --then shrink.yaml --junit report.xml --cleanup never",
    )
    .ok()
    .says(&[
        "Step 2: grow.yaml",
        "4 passed",
        "Really checked: 1 of 2 objects",
    ]);
    let container = &case.live(&web(1, ""))["spec"]["template"]["spec"]["containers"][0];
    assert!(container["image"] == "other" && container["args"].is_null() && case.exists(&map("c")));
    let report = case.read("report.xml");
    assert_eq!(report.matches("<testsuite ").count(), 3, "{report}");
    assert!(
        report.contains(r#"name="kstack step 3: shrink.yaml" tests="1" failures="0""#),
        "{report}"
    );
}

#[test]
fn a_step_that_fails_ends_the_test_and_all_is_cleaned_up() {
    let case = Case::new();
    case.write(
        "bad.yaml",
        format!(
            "{}\n---\n{}",
            map("c").annotated(EXPECT, "- $.data.k == 'other'"),
            map("added")
        ),
    );
    case.write("never.yaml", map("never"));
    let report = case
        .on(
            &[&map("c")],
            "test --then bad.yaml --then never.yaml -o json",
        )
        .exits(1)
        .json();
    let results: Vec<String> = (report["objects"].as_array().unwrap().iter())
        .map(|case| {
            format!("{} {} {}", case["step"], case["name"], case["result"]).replace('"', "")
        })
        .collect();
    assert_eq!(results.len(), 4);
    for expected in ["1 c passed", "2 c failed", "2 added passed", "3  skipped"] {
        assert!(results.iter().any(|own| own == expected), "{results:?}");
    }
    assert!(!case.exists(&map("c")) && !case.exists(&map("added")));

    case.assert_no_writes(|| {
        _ = case
            .kstack("test -f in.yaml --then absent.yaml")
            .exits(1)
            .says(&["absent.yaml"])
    });
    case.put(&map("never"));
    case.kstack("test -f in.yaml --then never.yaml")
        .exits(1)
        .says(&["already exists", "cleaned up"]);
    assert!(case.exists(&map("never")));
}

#[test]
fn an_expected_error_is_about_the_last_step() {
    let case = Case::new();
    let frozen = |data: &str| {
        config_map("c", data)
            .with(json!({"immutable": true}))
            .within("shop")
    };
    case.write("edit.yaml", frozen("k: other"));
    case.on(
        &[&frozen("k: v")],
        "test --then edit.yaml --expect-error 'field is immutable' --ephemeral-namespace",
    )
    .ok()
    .says(&["failed as expected", "cleaned up"]);
}

#[test]
fn an_update_is_waited_for_at_its_new_generation() {
    for names_generation in [true, false] {
        let case = Case::new();
        let sized = |size: u8| {
            widget("w", &format!("size: {size}"))
                .annotated(EXPECT, &format!("- $.status.size == {size}"))
        };
        let reconcile = |size: u8| {
            let generation = names_generation.then_some(size);
            let conditions = json!([{"type": "Ready", "status": "True"}]);
            case.set_status(
                &sized(size),
                json!({"size": size, "observedGeneration": generation, "conditions": conditions}),
            );
        };
        // The kind comes with the first step.
        case.write("update.yaml", sized(2));
        let mut run = case.start_on(&[&widget_crd(), &sized(1)], "test --then update.yaml");
        reconcile(1);
        run.until("it is updated", || {
            case.live(&sized(2))["spec"]["size"] == 2
        });
        run.await_output(if names_generation {
            "has not seen this change yet"
        } else {
            "expected $.status.size == 2"
        });
        reconcile(2);
        run.finish().ok().says(&["3 passed"]);
    }
}

#[test]
fn a_step_runs_its_upgrade_and_test_hooks_even_if_nothing_else_changes() {
    let case = Case::new();
    let hook =
        workload("Job", "migrate", "", "").annotated("helm.sh/hook", "pre-install,pre-upgrade");
    let check = workload("Job", "check", "", "").annotated("helm.sh/hook", "test");
    case.write(
        "update.yaml",
        [hook.clone(), map("c"), check].join("\n---\n"),
    );
    let run = case.on(&[&hook, &map("c")], "test --then update.yaml").ok();
    assert_eq!(run.stdout.matches("job.batch/migrate").count(), 2, "{run}");
    assert!(run.has("job.batch/check") && !case.exists(&hook), "{run}");
}

#[test]
fn a_hot_loop_fails_a_test_that_expects_stability() {
    let case = Case::new();
    case.install(&widget_crd());
    let (looping, quiet) = (widget("looping", "size: 1"), widget("quiet", "size: 1"));
    let is_over = AtomicBool::new(false);
    let mut run = case.start_on(
        &[&looping, &quiet],
        "test --expect-stable 4s --cleanup never",
    );
    let result = std::thread::scope(|scope| {
        scope.spawn(|| {
            case.await_live(&quiet);
            for round in (0..).take_while(|round| *round < 2000 && !is_over.load(SeqCst)) {
                case.set_status(&looping, json!({"round": round}));
                case.edit(
                    &quiet,
                    json!({"metadata": {"annotations": {"seen": round.to_string()}}}),
                );
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
        });
        let result = run.finish();
        is_over.store(true, SeqCst);
        result
    });
    result.exits(1).says(&[
        "not stable: rewritten",
        ".status.round",
        "1 passed",
        "1 failed",
    ]);
    case.on(
        &[&map("c"), &deployment("d", "")],
        "test --expect-stable 1s",
    )
    .ok();
}

#[test]
fn an_object_that_broke_before_the_watch_began_does_not_pass() {
    let case = Case::new();
    let early = map("early").ready_when("$.data.k == 'v'");
    let last = gate().depends_on("/ConfigMap/early");
    let mut run = case.start_on(&[&early, &last], "test --expect-stable 1s");
    case.await_live(&gate());
    case.edit(&early, json!({"data": {"k": "other"}}));
    case.open_gate();
    run.await_output("($.data.k is \"other\")");
    case.remove(&early);
    run.finish().exits(1).says(&["1 passed", "1 failed"]);
}

#[test]
fn stability_that_cannot_be_watched_does_not_pass() {
    let case = Case::new();
    let _proxy = intercept(&case, |_, request, _| {
        let is_watch = request.target.contains("watch=true") && !request.target.contains("kstack-");
        is_watch
            .then(|| xtask::server::Reply::new(403, r#"{"code": 403, "message": "no watching"}"#))
    });
    case.on(&[&map("c")], "test --expect-stable 1m")
        .exits(1)
        .says(&["cannot tell whether it is stable", "no watching"]);
}

#[test]
fn a_deletion_that_does_not_finish_fails_the_test_and_names_the_finalizer() {
    let case = Case::new();
    case.write("held.yaml", map("c").finalized());
    let mut runs = ["", "--ephemeral-namespace"].map(|flag| {
        case.start(&format!(
            "test -f held.yaml --timeout 10s --junit 'report{flag}.xml' {flag}"
        ))
    });
    for run in &mut runs {
        run.finish()
            .exits(1)
            .says(&["clean-up failed", "example.com/hold"]);
    }
    assert!(case.read("report.xml").contains("example.com/hold"));
}

#[test]
fn an_object_that_has_lost_its_label_is_not_called_cleaned_up() {
    let case = Case::new();
    let mut run = case.start_on(&[&map("c"), &gate()], "test");
    run.await_output("waiting: configmap/gate");
    case.await_live(&map("c"));
    case.edit(&map("c"), json!({"metadata": {"labels": null}}));
    case.open_gate();
    run.finish()
        .exits(1)
        .says(&["configmap/c (%ns) is left", "clean-up failed"]);
}
