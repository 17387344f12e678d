//! One plan over all stacks.

use super::*;

fn if_served(kind: &str, manifest: &str) -> String {
    format!(
        "{{{{ if .Capabilities.APIVersions.Has \"%ns.test/v1/{kind}\" }}}}\n{manifest}\n{{{{ end }}}}"
    )
}

#[test]
fn a_first_diff_is_right_and_its_plan_goes_in_by_the_inferred_order() {
    let case = Case::new();
    let inside = |manifest: &str| manifest.within("%ns-app");
    case.write(
        "app.yaml",
        [
            inside(&consumer("web", "settings")),
            inside(&widget("plain", "")),
        ]
        .join("\n---\n"),
    );
    case.write(
        "late.yaml",
        map("late").fed(&[(
            "kind: ConfigMap, name: settings, namespace: %ns-app",
            "$.data.k",
            "$.data.k",
            "v",
        )]),
    );
    case.write("settings.yaml", inside(&map("settings")));
    case.write(
        "base.yaml",
        [namespace("%ns-app"), widget_crd()].join("\n---\n"),
    );
    case.write_chart(
        "chart",
        "1.0.0",
        &[
            &map("of-chart"),
            &if_served("Widget", &widget("monitor", "")),
        ],
    );
    case.write("chart/templates/NOTES.txt", "Hello.");
    let entries =
        ["late", "app", "settings", "base"].map(|name| format!("{name}: {{files: [{name}.yaml]}}"));
    write_project(
        &case,
        &[
            &Vec::from_iter(entries.iter().map(String::as_str))[..],
            &["chart: {chart: chart}"],
        ]
        .concat(),
    );
    let graph = case.kstack("graph -e e -o json").ok().json();
    let edges =
        graph["edges"].as_array().unwrap().iter().map(|edge| {
            format!("{} {} {}", edge["from"], edge["to"], edge["reason"]).replace('"', "")
        });
    assert_eq!(
        Vec::from_iter(edges),
        [
            "late settings depends on configmap/settings",
            "app settings uses configmap/settings",
            "app base its kind Widget",
            "settings base namespace/%ns-app",
            "chart base its kind Widget",
        ]
        .map(|edge| case.fill(edge))
    );
    case.shell("KUBECONFIG=none kubectl-kstack graph -e e --stack app")
        .ok()
        .says(&["without their cluster", "─ base"])
        .never_says(&["late"]);
    case.assert_no_writes(|| {
        case.kstack("diff -e e")
            .exits(1)
            .says(&["widget.%ns.test/monitor", "Plan for e: 8 to create"]);
        case.kstack("diff -e e -o markdown")
            .exits(1)
            .says(&["**Plan: 8 to create", "stack app: 2 to create"]);
        case.kstack("apply -e e --dry-run")
            .ok()
            .says(&["chart: widget.%ns.test/monitor created (dry run)"]);
        case.kstack("apply -e e --expect-plan 0")
            .exits(1)
            .says(&["the plan for e is not 0"]);
    });
    assert!(!case.path("kstack.lock").exists());
    case.kstack(&format!(
        "apply -e e --expect-plan {}",
        plan_id(&case, "-e e")
    ))
    .ok()
    .says(&["e: 5 stacks: 5 changed", "NOTES of chart:\nHello."]);
    case.assert_order(
        "patch",
        &[
            "customresourcedefinitions/widgets.%ns.test",
            "widgets/monitor",
        ],
    );
    case.assert_no_writes(|| {
        case.shell("cd chart/templates && kubectl-kstack apply -e e --prune")
            .ok()
            .says(&["5 unchanged"])
            .never_says(&["Hello"]);
        case.kstack("diff -e e --prune").ok();
    });
    case.kstack("delete -e e")
        .exits(1)
        .says(&["delete namespace/%ns-app", "--yes is required"])
        .never_says(&["keep "]);
    case.kstack("delete -e e --yes").ok();
    assert!(!case.exists(&widget_crd()) && !case.exists(&map("late")));
}

#[test]
fn charts_that_share_crds_and_use_each_others_kinds_install_together() {
    let case = Case::new();
    let gadgets = widget_crd()
        .replace("idget", "izmo")
        .replace("wizmo", "gizmo")
        .replace("Wizmo", "Gizmo");
    case.write_chart(
        "one",
        "1.0.0",
        &[
            &map("one"),
            &if_served("Gizmo", &widget("of-one", "").replace("Widget", "Gizmo")),
        ],
    );
    case.write_chart(
        "two",
        "1.0.0",
        &[&map("two"), &if_served("Widget", &widget("of-two", ""))],
    );
    case.write("one/crds/widgets.yaml", widget_crd());
    case.write(
        "two/crds/both.yaml",
        format!("{gadgets}\n---\n{}", widget_crd()),
    );
    write_project(&case, &["one: {chart: one}", "two: {chart: two}"]);
    case.kstack("apply -e e")
        .ok()
        .says(&["two: widget.%ns.test/of-two created"]);
    case.kstack("apply -e e")
        .ok()
        .says(&["one: gizmo.%ns.test/of-one created"]);
    case.assert_no_writes(|| _ = case.kstack("apply -e e --prune").ok());
}

#[test]
fn a_fault_in_any_stack_stops_all_before_the_first_write() {
    let case = Case::new();
    case.put(&config_map("taken", "k: theirs"));
    for (documents, why) in [
        (map("b").replace("ConfigMap", "Unheard"), "b.yaml:1"),
        (map("a"), "duplicate: the stacks a and b both have it"),
        (map("taken"), "conflict"),
        (service("Capital"), "(stack b)"),
        (
            map("b").depends_on("/ConfigMap/absent"),
            "neither in the input nor in the cluster",
        ),
    ] {
        write_stacks(&case, &[("a", &[&map("a")]), ("b", &[&documents])]);
        case.assert_no_writes(|| {
            _ = case
                .kstack("apply -e e")
                .exits(1)
                .says(&[why, "nothing was written"])
        });
    }
    write_stacks(
        &case,
        &[
            ("a", &[&map("a").depends_on("/ConfigMap/b")]),
            ("b", &[&map("b").depends_on("/ConfigMap/a")]),
        ],
    );
    case.kstack("diff -e e").exits(2).says(&[
        "kstack.yaml:",
        "a cycle: a needs b (depends on configmap/b), b needs a",
    ]);
    case.kstack("apply -e f")
        .exits(1)
        .says(&["unknown environment f"]);
    case.kstack("apply -e e --stack c")
        .exits(1)
        .says(&["unknown stack c"]);
    case.kstack("apply -e e -n other")
        .exits(1)
        .says(&["-n cannot go with a project"]);
    case.kstack("apply -e e -f a.yaml")
        .exits(1)
        .says(&["cannot be used with"]);
    assert!(!case.path("kstack.lock").exists());
}

#[test]
fn independent_stacks_go_at_once_and_a_failure_skips_only_its_dependents() {
    let case = Case::new();
    write_stacks(
        &case,
        &[
            ("slow", &[&gate()]),
            ("bad", &[&broken()]),
            ("next", &[&map("next")]),
            ("free", &[&map("free")]),
        ],
    );
    case.write(
        "kstack.yaml",
        case.read("kstack.yaml")
            .replace("next.yaml", "next.yaml, after: bad"),
    );
    let mut run = case.start("apply -e e");
    run.await_output("next: skipped: it comes after bad")
        .await_output("free: configmap/free created");
    case.await_live(&gate());
    case.open_gate();
    run.finish()
        .exits(1)
        .says(&["4 stacks: 2 changed, 1 failed (bad), 1 skipped"]);
    let status = case.kstack("status -e e -o json").ok();
    let row = |name: &str| {
        ["health", "revision", "result", "source"]
            .map(|field| status.entry("stacks", name)[field].clone())
    };
    assert_eq!(
        json!([row("free"), row("bad"), row("next")]),
        json!([
            ["Ready", 1, "succeeded", "free.yaml"],
            ["Failed", 1, "failed", "bad.yaml"],
            ["NotFound", null, null, null]
        ])
    );
    case.kstack("status -e e --wait")
        .exits(1)
        .says(&["bad: job.batch/broken is Failed"]);
    case.kstack("status -e e --stack free,slow --wait").ok();
    assert_eq!(
        case.kstack("status -o json").ok().entry("stacks", "bad")["health"],
        "Failed"
    );
    case.kstack("history -e e").ok().says(&["slow", "failed"]);
    case.kstack("history -e e --stack free --revision 1")
        .ok()
        .says(&["name: free"]);
}

#[test]
fn what_an_operator_brings_and_what_a_chart_looks_up_are_waited_for() {
    let case = Case::new();
    case.write(
        "operator.yaml",
        [gate(), secret("db", "p: the-word")].join("\n---\n"),
    );
    case.write("uses.yaml", widget("w", ""));
    let looked_up =
        r#"{{ (lookup "v1" "Secret" .Release.Namespace "db").data.p | required "no password" }}"#;
    case.write_chart(
        "chart",
        "1.0.0",
        &[&secret("copy", &format!("p: '{looked_up}'"))],
    );
    write_project(
        &case,
        &[
            "uses: {files: uses.yaml, after: operator}",
            "chart: {chart: chart}",
            "operator: {files: operator.yaml}",
        ],
    );
    case.kstack("diff -e e").exits(1).says(&[
        "stack uses (known after apply): it needs what operator brings",
        "stack chart (known after apply): it looks up secret/db",
    ]);
    let mut run = case.start("apply -e e");
    case.await_live(&gate());
    case.install(&widget_crd());
    case.open_gate();
    run.finish().ok();
    assert!(case.exists(&widget("w", "")) && case.exists(&secret("copy", "")));
}
