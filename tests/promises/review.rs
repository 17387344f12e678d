//! A diff as CI uses it: reviewed, posted, and then applied.

use crate::harness::*;

fn plan_id(case: &Case, documents: &[&str], flags: &str) -> String {
    let diff = case
        .on(
            documents,
            &format!("diff --stack s --prune -o json {flags}"),
        )
        .exits(1);
    diff.json()["planId"].as_str().unwrap().into()
}

#[test]
fn an_apply_does_only_what_was_reviewed() {
    let case = Case::new();
    let web = |image: &str| deployment("web", &format!("image: {image}"));
    case.apply(
        &[
            &web("one"),
            &secret("s", "k: one"),
            &map("a"),
            &map("dropped"),
        ],
        "--stack s",
    )
    .ok();
    let reviewed = [web("two"), secret("s", "k: two"), map("a")];
    let reviewed = reviewed.each_ref().map(String::as_str);
    let id = plan_id(&case, &reviewed, "");
    case.on(&reviewed, "diff --stack s --prune")
        .exits(1)
        .says(&[&format!("Plan ID: {id}")]);
    let flags = format!("--stack s --prune --expect-plan {id}");
    let refused = |documents: &[&str], flags: &str| {
        case.assert_no_writes(|| {
            drop(
                case.apply(documents, flags)
                    .exits(1)
                    .says(&["the plan is no longer"]),
            )
        });
    };
    refused(&[&web("three"), reviewed[1], reviewed[2]], &flags);
    refused(
        &[reviewed[0], &secret("s", "k: three"), reviewed[2]],
        &flags,
    );
    refused(&reviewed, &format!("{flags} --prune=false"));
    refused(&reviewed, &format!("{flags} --reload=false"));
    case.remove(&map("a"));
    refused(&reviewed, &flags);
    let id = plan_id(&case, &reviewed, "");

    case.set_status(&web("one"), json!({"collisionCount": 3}));
    case.edit(
        &web("one"),
        json!({"metadata": {"annotations": {"operator": "busy"}}}),
    );
    case.apply(
        &[reviewed[2], reviewed[1], reviewed[0]],
        &format!("--stack s --prune --expect-plan {id}"),
    )
    .ok();
}

#[test]
fn a_reader_gets_a_local_diff_with_the_same_id() {
    let case = Case::new();
    case.apply(&[&map("a"), &deployment("web", "")], "--stack s")
        .ok();
    let edited = [config_map("a", "k: w"), deployment("web", "image: two")].join("\n---\n");
    let id = plan_id(&case, &[&edited], "");
    case.become_guest(
        "[{apiGroups: ['', apps], resources: [configmaps, deployments], verbs: [get, list]}]",
    );
    assert_eq!(plan_id(&case, &[&edited], ""), id);
    case.on(&[&edited, &secret("s", "k: v")], "diff --stack s")
        .exits(1)
        .says(&[
            "+  k: w",
            "+      - image: two",
            "compared locally",
            "secret/s: not compared",
        ])
        .never_says(&["Plan ID"]);
}

#[test]
fn a_summary_and_a_comment_stay_short_and_keep_text_as_text() {
    let case = Case::new();
    case.apply(&[&map("dropped"), &map("a")], "--stack s").ok();
    let lines: String = (0..400)
        .map(|number| format!("line {number} of a long text\n"))
        .collect();
    let long = |number| map(&format!("m{number}")).with(json!({"data": {"k": lines}}));
    let fenced = map("a").with(json!({"data": {"k": "```\n</details> @everyone\n"}}));
    let all: Vec<String> = (0..30).map(long).chain([fenced]).collect();
    let summary = case
        .on(&[&all.join("\n---\n")], "diff --stack s --prune --summary")
        .exits(1)
        .says(&["configmap/a (%ns) configured: +3 -1"]);
    assert_eq!(summary.stdout.lines().count(), 34);
    let comment = case
        .kstack("diff -f in.yaml --stack s --prune -o markdown")
        .exits(1)
        .says(&[
            "30 to create",
            "| pruned |",
            "````diff",
            "left out for space",
        ]);
    assert!(comment.stdout.len() < 65_536);
}

#[test]
fn a_namespace_is_created_on_request_and_is_no_member() {
    let case = Case::new();
    let flags = "-n %ns-new --stack s --create-namespace";
    case.assert_no_writes(|| {
        case.apply(&[&map("a")], &format!("{flags} --dry-run=client"))
            .ok();
        case.on(&[&map("a")], &format!("diff {flags}"))
            .exits(1)
            .says(&["namespace/%ns-new would be created"]);
    });
    case.apply(&[&map("a")], flags).ok();
    case.assert_no_writes(|| drop(case.apply(&[&map("a")], flags).ok()));
    case.kstack("delete --stack %ns-new/s --yes").ok();
    assert!(case.exists(&namespace("%ns-new")));
}

#[test]
fn with_helms_flags_a_chart_may_reach_into_other_namespaces() {
    let case = Case::new();
    let (near, far) = (map("near"), map("far").within("%ns"));
    let flags = "-n %ns-new --stack s";
    case.apply(&[&near, &far], flags)
        .exits(1)
        .says(&["which -n names"]);
    case.kstack(&format!("apply -f in.yaml {flags} --create-namespace"))
        .ok();
    assert!(case.exists(&near.within("%ns-new")) && case.exists(&far));
}

#[test]
fn a_plan_that_was_reviewed_on_one_cluster_fails_on_another() {
    let staging = Case::new();
    let other = xtask::sandbox::Sandbox::start_bare().unwrap();
    let production = staging.twin_in(std::sync::Arc::new(other.into()));
    let plan = staging.on(&[&map("a")], "diff --stack s -o json").json();
    let flags = format!(
        "--stack s --expect-plan {}",
        plan["planId"].as_str().unwrap()
    );
    production
        .apply(&[&map("a")], &flags)
        .exits(1)
        .says(&["the plan is no longer"]);
    let run = staging.apply(&[&map("a")], &flags).ok();
    assert_eq!(run.stderr.matches("context sandbox").count(), 1);
}

#[test]
fn a_drift_check_covers_the_secrets_of_other_namespaces_and_what_people_have_added() {
    let case = Case::new();
    case.put(&namespace("%ns-app"));
    let payments = secret("payments", "key: some-key").within("%ns-app");
    let deploy = || {
        case.apply(&[&map("a"), &payments], "--stack s --force-conflicts")
            .ok()
    };
    deploy();
    case.shell(r#"kubectl patch configmap a -p '{"data":{"SKIP_AUTH":"yes"}}'"#)
        .ok();
    case.kstack("diff --stack s -o markdown").ok().says(&[
        "SKIP_AUTH",
        "For <code>context sandbox</code>",
        "2 unchanged",
    ]);
    case.edit(&payments, json!({"stringData": {"key": "another"}}));
    case.kstack("diff --stack s")
        .exits(1)
        .says(&["*** (after)"]);
    case.shell("kubectl delete secrets -n %ns-app -l kstack.dev/values-of")
        .ok();
    case.kstack("diff --stack s")
        .exits(1)
        .says(&["secret/payments (%ns-app) configured: written since the revision: key"]);
    case.remove(&payments);
    case.kstack("diff --stack s -o markdown")
        .exits(1)
        .says(&["payments", "it is gone"]);
    deploy();
    case.become_guest("[{apiGroups: [''], resources: [configmaps, secrets], verbs: [get, list]}]");
    case.kstack("diff --stack s")
        .exits(1)
        .says(&["1 not compared"]);
}
