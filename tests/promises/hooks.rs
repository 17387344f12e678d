//! Helm's and Argo CD's hooks and waves.

use crate::harness::*;

const HELM: &str = "helm.sh/hook";
const POLICY: &str = "helm.sh/hook-delete-policy";
const ARGO: &str = "argocd.argoproj.io/hook";

fn job(name: &str, image: &str) -> String {
    workload("Job", name, &format!("image: {image}"), "")
}

fn hook(name: &str, on: &str) -> String {
    job(name, "app").annotated(HELM, on)
}

/// The names of what a run has written, in order.
fn written(case: &Case, documents: &[&str], command: &str) -> Vec<String> {
    let requests = case.requests_of(|| drop(case.on(documents, command).ok()));
    let writes = requests
        .into_iter()
        .filter(|request| request.is_object_write() && request.verb != "delete");
    writes.map(|request| request.name).collect()
}

#[test]
fn hooks_run_on_their_occasions_in_order_and_only_for_a_change() {
    for flags in ["--stack s", ""] {
        let case = Case::new();
        let hooks = [
            hook("after", "post-install,post-upgrade"),
            hook("b-second", "pre-install"),
            hook("a-third", "pre-install").annotated("helm.sh/hook-weight", "5"),
            map("z-first").annotated(HELM, "pre-install"),
            hook("migrate", "pre-upgrade"),
            hook("uninstall", "pre-delete"),
            hook("smoke", "test"),
        ]
        .join("\n---\n");
        let apply = |data, more: &str| {
            written(
                &case,
                &[&hooks, &config_map("app", data)],
                &format!("apply {flags} {more}"),
            )
        };
        assert_eq!(
            apply("k: v", ""),
            ["z-first", "b-second", "a-third", "app", "after"]
        );
        assert!(
            apply("k: v", "")
                .iter()
                .all(|name| name == "app" && flags.is_empty())
        );
        case.on(
            &[&hooks, &config_map("app", "k: v")],
            &format!("diff {flags}"),
        )
        .ok();
        case.on(
            &[&hooks, &config_map("app", "k: w")],
            &format!("diff {flags}"),
        )
        .exits(1)
        .says(&["job.batch/migrate (%ns) run: pre-upgrade hook", "2 to run"]);
        assert_eq!(apply("k: w", ""), ["migrate", "app", "after"]);
        assert_eq!(apply("k: x", "--no-hooks"), ["app"]);
        case.kstack("graph -f in.yaml")
            .ok()
            .says(&["job.batch/migrate (%ns), pre-upgrade hook"])
            .never_says(&["uninstall"]);
    }
}

#[test]
fn a_changed_hook_is_a_change_and_an_unchanged_apply_writes_nothing() {
    let case = Case::new();
    let all = |image| {
        [
            map("app"),
            job("h", image)
                .annotated(HELM, "pre-install,pre-upgrade")
                .annotated(POLICY, "hook-succeeded"),
        ]
        .join("\n---\n")
    };
    case.apply(&[&all("one")], "--stack s").ok();
    assert!(!case.exists(&job("h", "app")));
    case.assert_no_writes(|| drop(case.apply(&[&all("one")], "--stack s --prune").ok()));
    assert_eq!(written(&case, &[&all("two")], "apply --stack s"), ["h"]);
    case.kstack("status --stack s --wait").ok();
}

#[test]
fn a_failed_hook_stops_the_rest_and_the_next_apply_is_still_an_install() {
    let case = Case::new();
    let gatekeeper = job("check", "app")
        .with(json!({"spec": {"template": {"spec": {"containers": [
        {"name": "main", "image": "app", "envFrom": [{"configMapRef": {"name": "switch"}}]}]}}}}));
    let all = [
        namespace("%ns"),
        gatekeeper.annotated(HELM, "pre-install"),
        map("app"),
        job("alarm", "app").annotated(ARGO, "SyncFail"),
    ];
    let fresh = all[1..].join("\n---\n");
    case.put(&config_map("switch", "crash: x"));
    case.apply(
        &[
            &fresh,
            &namespace("%ns-own"),
            &map("early")
                .annotated(HELM, "pre-install")
                .within("%ns-own"),
        ],
        "--stack s",
    )
    .exits(1)
    .says(&[
        "job.batch/check",
        "it depends on the pre hook check",
        "job.batch/alarm run: SyncFail hook",
    ]);
    assert!(!case.exists(&map("app")));
    case.put(&config_map("switch", "k: v"));
    case.kstack("apply -f in.yaml --stack s")
        .ok()
        .says(&[
            "job.batch/check run: pre-install hook",
            "configmap/app created",
        ])
        .never_says(&["alarm"]);
    case.assert_no_writes(|| drop(case.kstack("apply -f in.yaml --stack s --prune").ok()));
}

#[test]
fn waves_wait_and_generated_names_are_new_each_time() {
    let case = Case::new();
    let wave = |manifest: String, wave| manifest.annotated("argocd.argoproj.io/sync-wave", wave);
    let generated = job("x", "app")
        .annotated(ARGO, "PostSync")
        .with(json!({"metadata": {"name": null, "generateName": "notify-"}}));
    let mut run = case.start_on(
        &[&generated, &wave(map("late"), "1"), &wave(gate(), "-1")],
        "apply --stack s",
    );
    case.await_live(&gate());
    run.await_output("waiting");
    assert!(!case.exists(&map("late")));
    case.open_gate();
    run.finish().ok().says(&["job.batch/notify-"]);
    case.assert_no_writes(|| drop(case.kstack("apply -f in.yaml --stack s --prune").ok()));
    case.apply(&[&generated, &map("late")], "--stack s").ok();
    let jobs = || {
        case.api
            .list(&format!("/apis/batch/v1/namespaces/{}/jobs", case.ns))
            .len()
    };
    assert_eq!(jobs(), 2);
    case.kstack("delete --stack s --yes").ok();
    assert_eq!(jobs(), 0);
}

#[test]
fn no_policy_removes_what_holds_data_or_what_no_hook_made() {
    let case = Case::new();
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
        .ready_when("$.metadata.uid");
    let held = [claim, namespace("%ns-hook"), widget_crd()];
    let hooks = held
        .each_ref()
        .map(|manifest| {
            manifest
                .annotated(HELM, "pre-install,pre-upgrade")
                .annotated(POLICY, "before-hook-creation,hook-succeeded")
        })
        .join("\n---\n");
    case.apply(&[&hooks, &widget("w", "")], "--stack s --dry-run=server")
        .ok();
    case.apply(&[&hooks, &widget("w", "")], "--stack s").ok();
    let uids = || {
        held.each_ref()
            .map(|manifest| case.live(manifest)["metadata"]["uid"].clone())
    };
    let before = uids();
    case.apply(&[&hooks, &widget("w", "a: 1")], "--stack s --prune")
        .ok();
    case.kstack("delete --stack s --yes").ok();
    assert!(before.iter().all(Value::is_string) && uids() == before);

    case.put(&map("theirs"));
    case.apply(
        &[&map("theirs").annotated(HELM, "pre-install"), &map("a")],
        "",
    )
    .exits(1)
    .says(&["that no hook has made", "nothing was written"]);
}

#[test]
fn delete_hooks_come_from_the_last_revision_and_run_around_the_deletion() {
    let case = Case::new();
    let own = |manifest: String| manifest.within("%ns-own");
    let all = [
        namespace("%ns-own"),
        own(map("app")),
        own(hook("before", "pre-delete")),
        own(hook("after", "post-delete")),
    ]
    .join("\n---\n");
    case.apply(&[&all], "--stack %ns-own/s").ok();
    case.kstack("delete --stack %ns-own/s")
        .exits(1)
        .says(&["run    job.batch/before", "--yes"]);
    let requests = case.requests_of(|| drop(case.kstack("delete --stack %ns-own/s --yes").ok()));
    let writes = requests.iter().filter(|request| request.is_object_write());
    let names: Vec<&str> = writes.map(|request| request.name.as_str()).collect();
    assert_eq!(names, ["before", "app", "after", &case.fill("%ns-own")]);

    case.apply(
        &[
            &map("app"),
            &job("refuses", "crash").annotated(HELM, "pre-delete"),
        ],
        "",
    )
    .ok();
    case.kstack("delete -f in.yaml --yes")
        .exits(1)
        .says(&["--no-hooks"]);
    assert!(case.exists(&map("app")));
    case.kstack("delete -f in.yaml --yes --no-hooks").ok();
}

#[test]
fn a_protected_object_spares_the_namespace_that_a_later_hook_uses() {
    let case = Case::new();
    let kept = map("kept")
        .annotated("helm.sh/resource-policy", "keep")
        .within("%ns-own");
    let after = hook("after", "post-delete").within("%ns-own");
    case.apply(&[&namespace("%ns-own"), &kept, &after], "--stack s")
        .ok();
    case.kstack("delete --stack s --yes --force")
        .ok()
        .says(&["job.batch/after run"]);
    assert!(case.exists(&kept));
    assert_eq!(
        case.live(&namespace("%ns-own"))["status"]["phase"],
        "Active"
    );
}

#[test]
fn a_hook_with_a_generated_name_moves_into_an_ephemeral_namespace() {
    let case = Case::new();
    let mut generated = parse(&hook("unused", "pre-install"));
    generated["metadata"]["name"].take();
    let generated = generated
        .to_string()
        .with(json!({"metadata": {"generateName": "migrate-", "namespace": "%ns"}}));
    case.on(&[&generated, &map("a")], "test --ephemeral-namespace")
        .ok();
    let mut writes = case.audit();
    writes.retain(|request| request.is_write() && request.resource == "jobs");
    assert!(!writes.is_empty());
    assert!(
        writes
            .iter()
            .all(|request| request.uri.contains("/namespaces/kstack-test-")),
        "{writes:#?}"
    );
}

#[test]
fn test_hooks_run_in_a_test() {
    let case = Case::new();
    let probe = |image: &str| {
        workload("Pod", "probe", &format!("image: {image}"), "").annotated(HELM, "test")
    };
    case.on(
        &[&map("app"), &probe("app"), &hook("uninstall", "pre-delete")],
        "test",
    )
    .ok()
    .says(&["pod/probe"])
    .never_says(&["uninstall"]);
    case.on(&[&map("app"), &probe("crash")], "test")
        .exits(1)
        .says(&["pod/probe"]);
    assert!(!case.exists(&probe("app")));
}

#[test]
fn a_failed_hook_after_a_deletion_runs_again_with_the_next() {
    let case = Case::new();
    let failing = job("after", "crash")
        .annotated(HELM, "post-delete")
        .with(json!({"spec": {"backoffLimit": 0}}));
    case.apply(
        &[&map("a"), &hook("before", "pre-delete"), &failing],
        "--stack s",
    )
    .ok();
    case.kstack("delete --stack s --yes")
        .exits(1)
        .says(&["job.batch/before run"]);
    case.kstack("delete --stack s --yes")
        .exits(1)
        .says(&["job.batch/after run"])
        .never_says(&["job.batch/before"]);
    case.kstack("delete --stack s --yes --no-hooks").ok();
}

#[test]
fn a_new_value_in_a_hook_that_is_gone_is_a_change() {
    let case = Case::new();
    let apply = |data| {
        let key = secret("key", data)
            .annotated(HELM, "pre-install,pre-upgrade")
            .annotated(POLICY, "hook-succeeded");
        case.apply(&[&key, &map("a")], "--stack s").ok()
    };
    apply("k: one");
    case.assert_no_writes(|| drop(apply("k: one")));
    apply("k: two").says(&["secret/key run"]);
    case.assert_no_writes(|| drop(apply("k: two")));
}

#[test]
fn hooks_take_neither_a_marked_member_nor_the_whole_stack() {
    let case = Case::new();
    case.apply(
        &[
            &map("a").annotated("helm.sh/resource-policy", "keep"),
            &map("b"),
        ],
        "--stack s",
    )
    .ok();
    case.assert_no_writes(|| {
        case.apply(
            &[&map("a").annotated(HELM, "pre-upgrade"), &map("b")],
            "--stack s",
        )
        .exits(1)
        .says(&["no hook has made"]);
        case.apply(&[&hook("smoke", "test")], "--stack s --prune")
            .exits(1)
            .says(&["only hooks"]);
    });
}

#[test]
fn a_delete_hook_in_another_namespace_has_its_values() {
    let case = Case::new();
    case.put(&namespace("%ns-other"));
    let far = secret("far", "k: v")
        .within("%ns-other")
        .annotated(HELM, "pre-delete");
    case.apply(&[&map("a"), &far], "--stack s").ok();
    case.kstack("delete --stack s --yes")
        .ok()
        .says(&["secret/far run"]);
    assert_eq!(case.live(&far)["data"]["k"], "dg==");
}
