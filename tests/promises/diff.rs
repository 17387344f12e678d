//! A diff shows exactly what the apply would do, and writes nothing.

use crate::harness::*;

#[test]
fn it_shows_only_real_changes_and_exits_as_kubectl_diff_does() {
    let case = Case::new();
    let web = |image: &str| {
        deployment(
            "d",
            &format!("image: {image}, resources: {{limits: {{cpu: 0.5}}}}"),
        )
    };
    case.apply(
        &[
            &web("one"),
            &map("same"),
            &map("old"),
            &secret("s", "a: hush-1, b: hush-2"),
        ],
        "--stack s",
    )
    .ok();
    case.assert_no_writes(|| {
        case.kstack("diff -f in.yaml --stack s --prune")
            .ok()
            .says(&["0 to create, 0 to change, 0 to prune, 4 unchanged"]);
        case.kstack("diff -f in.yaml").ok();
        let run = case.on(
            &[
                &web("two"),
                &map("same"),
                &map("new"),
                &secret("s", "a: hush-1, b: hush-3"),
            ],
            "diff --stack s --prune",
        );
        let run = run.exits(1).says(&[
            "Plan: 1 to create, 2 to change, 1 to prune, 1 unchanged.",
            "(before)",
            "(after)",
        ]);
        let run = run.never_says(&[
            "hush",
            "aHVzaC0",
            "managedFields",
            "applyset",
            "kstack.dev",
            "generation",
            "status",
        ]);
        let changed: Vec<_> = run
            .stdout
            .lines()
            .filter(|line| line.starts_with("+ "))
            .take(1)
            .map(|line| line[1..].trim())
            .collect();
        assert_eq!(changed, ["- image: two"], "{run}");
        case.kstack("diff --no-such-flag").exits(2);
        case.kstack("diff -f absent.yaml").exits(2);
    });
    case.kstack("apply --no-such-flag").exits(1);
}

#[test]
fn a_value_is_resolved_only_if_its_source_is_live_and_settled() {
    let case = Case::new();
    let target = |source: &str| {
        config_map("t", "k: 'ip=${ip}'").fed(&[(
            &format!("kind: Service, name: {source}"),
            "$.spec.clusterIP",
            "$.data.k",
            "${ip}",
        )])
    };
    case.on(&[&service("s"), &target("s")], "diff")
        .exits(1)
        .says(&["k: ip=(known after apply)"]);
    case.apply(&[&service("s")], "").ok();
    let address = case.live(&service("s"))["spec"]["clusterIP"]
        .as_str()
        .unwrap()
        .to_owned();
    case.on(&[&service("s"), &target("s")], "diff")
        .exits(1)
        .says(&[&format!("+  k: ip={address}")]);
    case.kstack("apply -f in.yaml").ok();
    case.kstack("diff -f in.yaml").ok();
    case.on(&[&service("other"), &target("other")], "diff")
        .exits(1)
        .says(&[
            &format!("-  k: ip={address}"),
            "+  k: ip=(known after apply)",
        ]);
}

#[test]
fn it_works_before_the_namespace_and_crd_exist() {
    let case = Case::new();
    let run = case.on(
        &[
            &namespace("%ns-new"),
            &widget_crd(),
            &widget("w", "size: 3").within("%ns-new"),
        ],
        "diff --stack %ns-new/s --prune",
    );
    run.exits(1).says(&["+  size: 3", "3 to create"]);
}

#[test]
fn an_edit_to_an_immutable_field_is_flagged() {
    let case = Case::new();
    case.apply(&[&workload("Job", "j", "", "")], "").ok();
    case.on(&[&workload("Job", "j", "image: new", "")], "diff")
        .exits(2)
        .says(&["- image: new", "spec.template, which is immutable"]);
}
