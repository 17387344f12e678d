//! A prune removes former members, in order, and nothing else.

use crate::harness::*;

#[test]
fn former_members_are_listed_until_a_prune_removes_them_in_reverse() {
    let case = Case::new();
    let (second, third) = (
        map("b").depends_on("/namespaces/%ns/ConfigMap/a"),
        map("c")
            .depends_on("/namespaces/%ns/ConfigMap/b")
            .finalized(),
    );
    case.apply(&[&map("a"), &second, &third, &map("stays")], "--stack s")
        .ok();
    case.apply(&[&map("stays")], "--stack s")
        .ok()
        .says(&["configmap/a not pruned: no longer in the input"]);
    let mut run = case.start("apply -f in.yaml --stack s --prune");
    run.await_output("held by finalizer example.com/hold");
    assert!(case.exists(&second));
    case.edit(&third, json!({"metadata": {"finalizers": null}}));
    run.finish().ok();
    case.assert_order("delete", &["configmaps/c", "configmaps/b", "configmaps/a"]);
    assert!(!case.exists(&map("a")));
}

#[test]
fn nothing_is_pruned_after_a_failure_or_for_empty_input() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack s").ok();
    case.apply(&[&map("Invalid")], "--stack s --prune")
        .exits(1)
        .says(&["because the apply failed"]);
    case.apply(&["# nothing"], "--stack s --prune")
        .exits(1)
        .says(&["holds no objects"]);
    case.apply(&[&map("b")], "--prune")
        .exits(1)
        .says(&["--prune needs --stack"]);
    case.apply(
        &[&map("b").depends_on("/namespaces/%ns/ConfigMap/a")],
        "--stack s --prune",
    )
    .ok()
    .says(&["kept: the input depends on it"]);
    assert!(case.exists(&map("a")));
}

#[test]
fn an_object_replaced_during_the_run_is_not_deleted() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack s").ok();
    let gate = map("gate").ready_when("$.data.open");
    let mut run = case.start_on(&[&gate], "apply --stack s --prune");
    run.await_output("configmap/gate created");
    case.remove(&map("a"));
    case.put(&map("a"));
    case.edit(&gate, json!({"data": {"open": "yes"}}));
    run.finish().ok();
    assert!(case.exists(&map("a")));
}

#[test]
fn lifecycle_annotations_are_honoured() {
    let case = Case::new();
    let keep = map("keep").annotated("cli-utils.sigs.k8s.io/on-remove", "keep");
    let detach = map("detach").annotated("client.lifecycle.config.k8s.io/deletion", "detach");
    let once = |data: &str| {
        config_map("once", data).annotated("client.lifecycle.config.k8s.io/mutation", "ignore")
    };
    case.apply(&[&keep, &detach, &once("k: first")], "--stack s")
        .ok();
    let dependent = map("dependent").depends_on("/namespaces/%ns/ConfigMap/once");
    case.apply(&[&once("k: second"), &dependent], "--stack s --prune")
        .ok()
        .says(&["configmap/keep detached", "configmap/dependent created"]);
    assert_eq!(case.live(&once(""))["data"]["k"], "first");
    for kept in [keep, detach] {
        assert!(case.exists(&kept) && case.live(&kept)["metadata"]["labels"].is_null());
    }
}

#[test]
fn an_inherited_label_does_not_make_a_member() {
    let case = Case::new();
    let endpoints =
        |name: &str| format!("{{apiVersion: v1, kind: Endpoints, metadata: {{name: {name}}}}}");
    case.apply(&[&service("s"), &endpoints("own"), &map("a")], "--stack s")
        .ok();
    assert!(
        case.await_live(&endpoints("s"))["metadata"]["labels"]["applyset.kubernetes.io/part-of"]
            .is_string()
    );
    let original = &case.live(&map("a"))["metadata"];
    case.put(&map("copy").with(
        json!({"metadata": {"labels": original["labels"], "annotations": original["annotations"]}}),
    ));
    case.apply(&[&service("s")], "--stack s --prune")
        .ok()
        .says(&["endpoints/own pruned"])
        .never_says(&["endpoints/s", "copy"]);
    assert!(case.exists(&map("copy")));
}

#[test]
fn a_kind_that_is_no_longer_served_does_not_block() {
    let case = Case::new();
    case.install(&widget_crd());
    case.apply(&[&widget("w", ""), &map("a")], "--stack s").ok();
    case.remove(&widget_crd());
    eventually("the CRD is gone", || !case.exists(&widget_crd()));
    case.apply(&[&map("a")], "--stack s --prune").ok();
}

#[test]
fn a_namespace_or_crd_that_holds_foreign_objects_is_kept() {
    let case = Case::new();
    let own = [
        namespace("%ns-x"),
        map("own").within("%ns-x"),
        widget_crd(),
        widget("own", ""),
        map("stays"),
    ];
    case.apply(&own.each_ref().map(String::as_str), "--stack s")
        .ok();
    case.put(&secret("theirs", "").within("%ns-x"));
    case.put(&widget("theirs", ""));
    case.apply(&[&map("stays")], "--stack s --prune --yes").exits(1).says(&[
        "kept: namespace/%ns-x: it holds 1 object from outside the stack: secret/theirs; --force",
        "from outside the stack: widget.%ns.test/theirs (%ns)",
    ]);
    assert!(
        !case.exists(&own[1])
            && !case.exists(&own[3])
            && case.exists(&own[0])
            && case.exists(&widget("theirs", ""))
    );
    case.apply(&[&map("stays")], "--stack s --prune --yes --force")
        .ok();
    assert!(!case.exists(&own[0]) && !case.exists(&own[2]));
}

#[test]
fn what_kubernetes_generates_does_not_keep_a_namespace() {
    let case = Case::new();
    let inner = [
        deployment("d", ""),
        service("d"),
        workload("StatefulSet", "s", "", ""),
    ]
    .map(|manifest| manifest.within("%ns-x"));
    case.apply(
        &[&namespace("%ns-x"), &inner[0], &inner[1], &inner[2]],
        "--stack s",
    )
    .ok();
    case.on(&[&map("a")], "diff --stack s --prune")
        .exits(1)
        .says(&["4 to prune"]);
    case.apply(&[&map("a")], "--stack s --prune --yes")
        .ok()
        .never_says(&["Warning"]);
    assert!(!case.exists(&namespace("%ns-x")));
}

#[test]
fn an_object_protected_during_the_run_keeps_its_namespace() {
    let case = Case::new();
    let (inner, gate) = (
        map("a").within("%ns-x"),
        map("gate").ready_when("$.data.open"),
    );
    case.apply(&[&namespace("%ns-x"), &inner], "--stack s").ok();
    let mut run = case.start_on(&[&gate], "apply --stack s --prune --yes");
    run.await_output("configmap/gate created");
    case.edit(
        &inner,
        json!({"metadata": {"annotations": {"cli-utils.sigs.k8s.io/on-remove": "keep"}}}),
    );
    case.edit(&gate, json!({"data": {"open": "yes"}}));
    run.finish().exits(1).says(&["kept: namespace/%ns-x"]);
    assert!(case.exists(&inner));
}

#[test]
fn other_tools_marks_are_honoured_as_each_means_them() {
    const ARGO: &str = "argocd.argoproj.io/sync-options";
    let marked = [
        map("helm").annotated("helm.sh/resource-policy", "keep"),
        map("kapp").annotated("kapp.k14s.io/delete-strategy", "orphan"),
        map("flux").with(
            json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}}),
        ),
        map("not-pruned").annotated(ARGO, "Validate=false,Prune=false"),
        map("not-deleted").annotated(ARGO, "Delete=false"),
    ];
    let all = marked.join("\n---\n");
    let survivors = |case: &Case| marked.each_ref().map(|manifest| case.exists(manifest));

    let case = Case::new();
    case.apply(&[&all], "--stack s").ok();
    case.apply(&[&map("new")], "--stack s --prune")
        .ok()
        .says(&["configmap/helm detached: it has helm.sh/resource-policy: keep"]);
    assert_eq!(survivors(&case), [true, true, true, true, false]);
    case.assert_no_writes(|| {
        _ = case
            .kstack("apply -f in.yaml --stack s --prune")
            .ok()
            .says(&["not-pruned kept"])
    });
    case.kstack("delete --stack s --yes")
        .ok()
        .says(&["configmap/not-pruned deleted"]);

    for target in ["--stack s", "-f in.yaml"] {
        let case = Case::new();
        case.apply(&[&all], "--stack s").ok();
        case.kstack(&format!("delete {target} --yes")).ok();
        assert_eq!(survivors(&case), [true, true, true, false, true]);
    }
}

#[test]
fn what_a_remaining_object_uses_is_kept_until_it_no_longer_does() {
    let case = Case::new();
    case.apply(&[&consumer("d", "c"), &map("c")], "--stack s")
        .ok();
    case.on(&[&consumer("d", "c")], "diff --stack s --prune")
        .ok()
        .says(&["0 to prune"]);
    case.kstack("apply -f in.yaml --stack s --prune")
        .ok()
        .says(&["configmap/c kept: deployment.apps/d uses it"]);
    case.apply(&[&deployment("d", "")], "--stack s --prune")
        .ok()
        .says(&["configmap/c pruned"]);

    let protected = consumer("d", "c").annotated("helm.sh/resource-policy", "keep");
    case.apply(&[&protected, &map("c"), &map("unused")], "--stack s")
        .ok();
    case.kstack("delete --stack s --yes")
        .ok()
        .says(&["configmap/c detached: deployment.apps/d stays and uses it"]);
    assert!(case.exists(&map("c")) && !case.exists(&map("unused")));
}

#[test]
fn the_last_mention_of_a_flag_wins() {
    let case = Case::new();
    case.apply(&[&map("a")], "--stack s").ok();
    let flags = "--stack other --stack s --prune --prune=false --timeout 1ms --timeout 1m --dry-run --dry-run=none -n x -n %ns";
    case.apply(&[&map("b")], flags)
        .ok()
        .says(&["configmap/a not pruned"]);
    assert!(case.exists(&map("a")) && case.exists(&map("b")));
}

#[test]
fn what_someone_else_has_made_a_member_use_is_kept() {
    let case = Case::new();
    case.apply(&[&deployment("d", ""), &map("c")], "--stack s")
        .ok();
    case.shell("kubectl set env deployment/d --from configmap/c")
        .ok();
    case.apply(&[&deployment("d", "")], "--stack s --prune")
        .ok()
        .says(&["configmap/c kept: deployment.apps/d uses it"]);
}

#[test]
fn a_protected_member_keeps_its_namespace_even_from_force() {
    let case = Case::new();
    let protected = map("a")
        .within("%ns-x")
        .annotated("helm.sh/resource-policy", "keep");
    case.apply(&[&namespace("%ns-x"), &protected], "--stack s")
        .ok();
    case.kstack("delete --stack s --yes --force")
        .ok()
        .says(&["namespace/%ns-x detached: configmap/a (%ns-x) stays"]);
    assert!(case.exists(&protected) && !case.exists(&map("kstack-s")));
}
