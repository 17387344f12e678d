//! What a person sees, held by snapshots at 80 columns.

use crate::harness::*;

/// What stays on a terminal of 80 columns, without colours and without the live view.
fn screen(case: &Case, keys: &str, args: &str) -> String {
    case.on_terminal(
        keys,
        &format!("stty cols 80 rows 40 -echo; NO_COLOR=1 TERM=dumb kubectl kstack {args}"),
    )
    .stdout
    .trim_start()
    .into()
}

#[test]
#[cfg(target_os = "linux")]
fn status_fits_the_terminal_and_ends_on_its_problems_and_a_total() {
    let case = Case::alone(xtask::sandbox::Sandbox::start_bare());
    let crd = declaring_crd().replace("%ns.test", "a-group-with-a-very-long-name.example.com");
    let untouched =
        widget("main", "").replace("%ns.test", "a-group-with-a-very-long-name.example.com");
    let all = [
        gate(),
        crd,
        map("gone"),
        untouched,
        map(&format!("{}name", "long-".repeat(15))),
    ];
    case.apply(&[&all.join("\n---\n")], "--stack s --wait=false")
        .ok();
    case.remove(&map("gone"));
    let shown = screen(&case, "", "status --stack s");
    assert!(
        shown
            .lines()
            .all(|line| line.trim_end().chars().count() <= 80),
        "{shown}"
    );
    assert_screen(&case, "status", &shown);
}

#[test]
#[cfg(target_os = "linux")]
fn an_apply_says_what_it_could_not_check() {
    let case = Case::new();
    let paused = deployment("d", "").with(json!({"spec": {"paused": true}}));
    let unclear = widget("w", "").depends_on("apps/namespaces/%ns/Deployment/d");
    case.install(&widget_crd());
    case.put(&widget("w", ""));
    let status = json!({"conditions": [{"type": "Purple", "status": "True"}]});
    case.set_status(&unclear, status);
    case.write("in.yaml", [paused, unclear].join("\n---\n"));
    // Where a line breaks depends on the length of this case's namespace.
    let unwrapped = screen(&case, "", "apply -f in.yaml").replace("\r\n    ", " ");
    assert_screen(&case, "unchecked", &unwrapped);
    assert_screen(
        &case,
        "unchecked-in-a-pipe",
        &case
            .shell("kubectl kstack apply -f in.yaml 2>&1 | sort")
            .stdout,
    );
}

#[test]
fn a_log_ends_on_the_result_and_not_on_a_wait() {
    let case = Case::new();
    let mut run = case.start_on(&[&gate()], "apply");
    run.await_output("waiting: configmap/gate");
    case.open_gate();
    let run = run.finish().ok();
    assert_eq!(run.stdout, "configmap/gate created\n");
    assert!(
        run.stderr
            .lines()
            .last()
            .unwrap()
            .starts_with("1 object: 1 created; all ready in"),
        "{run}"
    );
}

#[test]
fn a_kustomization_under_f_gets_the_right_advice() {
    let desk = Desk::new();
    desk.write("app/kustomization.yaml", "namePrefix: a-");
    desk.write("overlay.yaml", "resources: [../app]");
    let run = desk.kstack("graph -f app -f overlay.yaml").exits(1);
    assert_generated("tests/snapshots/input-advice.txt", &run.stderr);
}

#[test]
fn a_line_that_would_wrap_on_a_narrow_terminal_leaves_the_group_out() {
    let case = Case::new();
    case.write("in.yaml", widget_crd());
    case.on_terminal("", "stty cols 60 rows 20; kubectl-kstack apply -f in.yaml")
        .says(&["crd/widgets.%ns.test created"]);
}

#[test]
fn an_error_is_wrapped_between_words_on_a_terminal_and_not_in_a_pipe() {
    let desk = Desk::new();
    desk.write("in.yaml", "{apiVersion: v1, kind: LIST, items: []}");
    let whole = r#"in.yaml:1: kind LIST must end in "List", spelt so"#;
    desk.kstack("graph -f in.yaml").exits(1).says(&[whole]);
    desk.on_terminal("", "stty cols 30; kubectl-kstack graph -f in.yaml")
        .says(&["in.yaml:1: kind LIST\r\n    must end in \"List\", spelt\r\n    so"]);
}
