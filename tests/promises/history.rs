//! Revisions, and going back to one.

use crate::harness::*;

fn secrets(case: &Case) -> Vec<Value> {
    case.api
        .list(&format!("/api/v1/namespaces/{}/secrets", case.ns))
}

fn broken() -> String {
    workload("Job", "broken", "image: crash", "")
}

#[test]
fn each_change_and_each_failure_is_a_revision_and_the_last_good_one_stays() {
    let case = Case::new();
    case.apply(
        &[&map("a"), &secret("s", "password: hunter-two")],
        "--stack s --message 'first one'",
    )
    .ok();
    case.kstack("apply -f in.yaml --stack s").ok();
    case.kstack("history --stack s")
        .ok()
        .says(&["first one: 2 created", &case.user]);
    for format in ["text", "json"] {
        case.kstack(&format!("history --stack s --revision 1 -o {format}"))
            .ok()
            .says(&["password", "***"])
            .never_says(&["hunter", "aHVudGVy"]);
    }
    for _ in 0..3 {
        case.apply(&[&map("a"), &broken()], "--stack s --history-max 3")
            .exits(1);
    }
    assert_eq!(
        case.revisions("s"),
        [
            (1, "succeeded".into()),
            (3, "failed".into()),
            (4, "failed".into())
        ]
    );
    case.kstack("history --stack s --revision 2")
        .exits(1)
        .says(&["no revision 2"]);
    case.kstack("delete --stack s --yes").ok();
    assert!(secrets(&case).is_empty());
}

#[test]
fn a_rollback_shows_the_diff_and_asks() {
    let case = Case::new();
    let hook = |name, on| map(name).annotated("helm.sh/hook", on);
    case.apply(
        &[
            &map("a"),
            &hook("on-rollback", "pre-rollback"),
            &hook("on-upgrade", "pre-upgrade"),
        ],
        "--stack s",
    )
    .ok();
    case.kstack("rollback --stack s --yes")
        .exits(1)
        .says(&["no earlier revision"]);
    case.apply(&[&config_map("a", "k: w"), &map("b")], "--stack s")
        .ok();
    case.assert_no_writes(|| {
        case.kstack("rollback --stack s")
            .exits(1)
            .says(&["-  k: w", "1 to prune", "--yes"]);
        case.on_terminal("n", "kubectl-kstack rollback --stack s")
            .exits(1)
            .says(&["back to revision 1"]);
    });
    case.on_terminal("y", "kubectl-kstack rollback --stack s")
        .ok();
    assert_eq!(case.live(&map("a"))["data"]["k"], "v");
    assert!(
        !case.exists(&map("b"))
            && case.exists(&map("on-rollback"))
            && !case.exists(&map("on-upgrade"))
    );
    case.kstack("history --stack s")
        .ok()
        .says(&["rollback to 1"]);
}

#[test]
fn a_failed_apply_goes_back_by_itself_and_spares_what_was_left_unpruned() {
    let case = Case::new();
    case.apply(&[&map("a"), &map("unpruned")], "--stack s").ok();
    case.apply(&[&config_map("a", "k: good")], "--stack s").ok();
    let stuck = [config_map("a", "k: bad"), gate()];
    let run = case
        .apply(
            &[&stuck[0], &stuck[1]],
            "--stack s --timeout 3s --rollback-on-failure --rollback-timeout 1m -o json",
        )
        .exits(1);
    assert_eq!(
        (&run.json()["success"], &run.json()["rollback"]["success"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(case.live(&map("a"))["data"]["k"], "good");
    assert!(!case.exists(&gate()) && case.exists(&map("unpruned")));
    assert_eq!(
        case.revisions("s").last().unwrap(),
        &(4, "succeeded".into())
    );
}

#[test]
fn another_namespaces_secret_is_kept_there_once_for_each_value_and_comes_back() {
    let case = Case::new();
    case.put(&namespace("%ns-other"));
    let far = |data: &str| secret("far", data).within("%ns-other");
    let apply = |near: &str, value: &str| {
        let documents = [
            secret("near", &format!("k: {near}")),
            far(&format!("k: far-{value}")),
        ];
        case.apply(
            &[&documents[0], &documents[1]],
            "--stack s --prune --history-max 3",
        )
        .ok()
    };
    let kept = || {
        let path = format!(
            "/api/v1/namespaces/{}-other/secrets?labelSelector=kstack.dev/values-of",
            case.ns
        );
        let each = case.api.list(&path);
        each.iter()
            .map(|own| own["data"].as_object().unwrap().len())
            .sum::<usize>()
    };
    apply("one", "old-value");
    apply("old-value", "old-value");
    apply("new-value", "new-value");
    assert_eq!(kept(), 2);
    let unpack = r#"kubectl get secret kstack-s.r2 -o jsonpath='{.data.contents\.json\.gz}' | base64 -d | gunzip"#;
    case.shell(unpack)
        .ok()
        .says(&["old-value"])
        .never_says(&["far-old-value"]);
    case.kstack("rollback s --yes")
        .ok()
        .never_says(&["-value", "Warning"]);
    assert_eq!(case.live(&secret("near", ""))["data"]["k"], "b2xkLXZhbHVl");
    assert_eq!(case.live(&far(""))["data"]["k"], "ZmFyLW9sZC12YWx1ZQ==");
    case.kstack("diff --stack s").ok();
    case.edit(&far(""), json!({"data": {"k": "ZWRpdGVk"}}));
    case.kstack("diff --stack s")
        .exits(1)
        .says(&["secret/far"])
        .never_says(&["ZWRpdGVk", "-value"]);
    case.remove(&far(""));
    for near in ["a", "b", "c"] {
        apply(near, "last-value");
    }
    assert_eq!(kept(), 1);
    case.kstack("delete --stack s --yes").ok();
    assert_eq!(kept(), 0);
}

#[test]
fn without_rights_on_secrets_an_apply_warns() {
    let case = Case::new();
    case.become_guest("[{apiGroups: [''], resources: [configmaps], verbs: ['*']}]");
    case.apply(&[&map("a")], "--stack s")
        .ok()
        .says(&["Warning", "history"]);
    case.kstack("apply -f in.yaml --stack s")
        .ok()
        .never_says(&["Warning"]);
    case.kstack("delete --stack s --yes").ok();
}

#[test]
fn a_diff_without_input_shows_drift() {
    let case = Case::new();
    case.apply(&[&map("a"), &map("b")], "--stack s").ok();
    case.kstack("diff --stack s").ok();
    case.edit(&map("a"), json!({"data": {"k": "drifted"}}));
    case.remove(&map("b"));
    case.kstack("diff --stack s")
        .exits(1)
        .says(&["-  k: drifted", "1 to create, 1 to change"]);
}

#[test]
fn a_revision_larger_than_a_secret_comes_back_whole() {
    let case = Case::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = |name| {
        config_map(
            name,
            &format!(
                "k: x{}",
                (0..700_000)
                    .map(|_| random.alphanumeric())
                    .collect::<String>()
            ),
        )
    };
    let large = ["a", "b", "c"].map(&mut noise);
    case.apply(&[&large.join("\n---\n")], "--stack s").ok();
    assert!(secrets(&case).len() > 1);
    case.apply(&[&map("a")], "--stack s --prune").ok();
    case.kstack("rollback --stack s --yes -o name").ok();
    for manifest in &large {
        assert!(case.live(manifest)["data"] == parse(manifest)["data"]);
    }
}

/// Some of a few objects, each in one of its forms. The Job and the frozen ConfigMap cannot be edited.
fn release(random: &mut fastrand::Rng) -> String {
    let mut pick = |forms: &[&str]| forms[random.usize(..forms.len())].to_owned();
    let fed = map("fed").fed(&[("kind: ConfigMap, name: base", "$.data.k", "$.data.k", "")]);
    let optional = [
        config_map("plain", &pick(&["a: x", "a: z, b: x", ""])),
        secret("key", &pick(&["a: one", "b: two"])),
        config_map("frozen", &pick(&["a: x", "a: z"])).with(json!({"immutable": true})),
        workload("Job", "job", &pick(&["image: one", "image: two"]), ""),
        deployment(
            "web",
            &pick(&["", "env: [{name: A, value: a}]", "args: [a]"]),
        )
        .with(json!({"spec": {"replicas": 0}})),
        fed,
    ];
    let base = config_map("base", &pick(&["k: one", "k: two"]));
    let chosen = optional.into_iter().filter(|_| random.f32() < 0.7);
    chosen.chain([base]).collect::<Vec<_>>().join("\n---\n")
}

fn state(case: &Case) -> Vec<Value> {
    let listed = case.shell("kubectl get configmaps,secrets,jobs,deployments -l applyset.kubernetes.io/part-of -o json").ok().json();
    let essence = |object: &Value| {
        let metadata = &object["metadata"];
        let pod = &object["spec"]["template"]["spec"];
        json!([
            metadata["name"],
            metadata["annotations"]["kstack.dev/applied"],
            object["data"],
            pod
        ])
    };
    listed["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(essence)
        .collect()
}

#[test]
fn apply_a_apply_b_and_rollback_ends_as_apply_a_did() {
    let case = Case::new();
    let random = &mut fastrand::Rng::with_seed(7);
    for round in 0..6 {
        let (a, b) = (release(random), release(random));
        case.apply(&[&a], "--stack s --prune --replace").ok();
        let expected = state(&case);
        case.apply(
            &[&b, &config_map("round", &format!("k: r{round}"))],
            "--stack s --prune --replace",
        )
        .ok();
        case.kstack("rollback --stack s --yes --replace").ok();
        assert_eq!(state(&case), expected, "{a}\n\nthen\n\n{b}");
        case.assert_no_writes(|| drop(case.apply(&[&a], "--stack s --prune").ok()));
    }
}

#[test]
fn a_rollback_lets_go_of_what_was_adopted_since() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack s").ok();
    case.apply(&[&map("older")], "").ok();
    case.apply(
        &[&map("a"), &map("older"), &map("new"), &broken()],
        "--stack s --rollback-on-failure",
    )
    .exits(1)
    .says(&["configmap/older detached", "configmap/new pruned"]);
    case.apply(&[&map("a")], "--stack s --prune").ok();
    assert!(case.exists(&map("older")));
}

#[test]
fn a_conflict_stops_a_rollback_before_it_starts() {
    let case = Case::new();
    for data in ["k: one", "k: two"] {
        case.apply(
            &[&config_map("a", data), &config_map("b", data)],
            "--stack s",
        )
        .ok();
    }
    case.edit(&map("a"), json!({"data": {"k": "by hand"}}));
    case.assert_no_writes(|| {
        case.kstack("rollback --stack s --yes -o json")
            .exits(1)
            .says(&["configmap/a", "--force-conflicts"]);
    });
    case.kstack("rollback --stack s --yes --force-conflicts")
        .ok();
}

#[test]
fn no_rollback_passes_over_an_apply_that_the_history_lacks() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack s").ok();
    let admin = case.read("kubeconfig");
    case.become_guest("[{apiGroups: [''], resources: [configmaps], verbs: ['*']}]");
    case.apply(&[&map("a"), &map("b")], "--stack s").ok();
    case.write("kubeconfig", admin);
    case.apply(
        &[&map("a"), &map("b"), &broken()],
        "--stack s --rollback-on-failure",
    )
    .exits(1)
    .says(&["not rolled back", "could not be stored as a revision"]);
    assert!(case.exists(&map("b")));
    case.kstack("rollback --stack s --to 1 --yes").ok();
    case.kstack("diff --stack s").ok();
}
