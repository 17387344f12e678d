//! Objects that cannot be edited.

use crate::harness::*;

fn job(image: &str) -> String {
    workload("Job", "j", &format!("image: {image}"), "")
}

fn uid(case: &Case, manifest: &str) -> Value {
    case.live(manifest)["metadata"]["uid"].clone()
}

#[test]
fn an_immutable_edit_is_refused_before_any_write_or_replaced_on_request() {
    for stack in ["--stack s", ""] {
        let case = Case::new();
        case.apply(&[&job("one"), &map("a")], stack).ok();
        let first = uid(&case, &job("one"));
        let edited = [job("two"), config_map("a", "k: w")].join("\n---\n");
        case.assert_no_writes(|| {
            case.apply(&[&edited], stack).exits(1).says(&[
                "spec.template, which is immutable",
                "--replace",
                "nothing was written",
            ]);
            case.apply(&[&edited], &format!("{stack} --dry-run=client"))
                .ok()
                .says(&["might change an immutable field"]);
            case.on(&[&edited], &format!("diff {stack} --replace"))
                .exits(1)
                .says(&["+      - image: two", "1 to replace"]);
        });
        case.apply(&[&edited], &format!("{stack} --replace"))
            .ok()
            .says(&["job.batch/j replaced"]);
        assert_ne!(uid(&case, &job("two")), first);
    }
}

#[test]
fn each_tools_annotation_allows_it() {
    let case = Case::new();
    let frozen = |data: &str| config_map("a", data).with(json!({"immutable": true}));
    case.apply(&[&frozen("k: first")], "").ok();
    for (key, value) in [
        ("kstack.dev/replace", "true"),
        ("kustomize.toolkit.fluxcd.io/force", "Enabled"),
        (
            "argocd.argoproj.io/sync-options",
            "Force=true, Replace=true",
        ),
    ] {
        case.apply(&[&frozen(&format!("k: {key}")).annotated(key, value)], "")
            .ok()
            .says(&["replaced"]);
    }
    case.apply(
        &[&frozen("k: v").annotated("argocd.argoproj.io/sync-options", "Replace=true")],
        "",
    )
    .exits(1);
    case.apply(
        &[&frozen("k: v").annotated("kstack.dev/replace", "false")],
        "--replace",
    )
    .exits(1);
}

#[test]
fn a_stateful_set_keeps_its_pods_and_a_claim_needs_its_own_annotation() {
    let case = Case::new();
    let set = |service: &str| {
        workload("StatefulSet", "db", "", "").with(json!({"spec": {"serviceName": service}}))
    };
    case.apply(&[&set("one")], "").ok();
    let pod = || case.pods("db")[0]["metadata"]["uid"].clone();
    let before = pod();
    case.apply(&[&set("two")], "--replace")
        .ok()
        .says(&["replaced"]);
    assert_eq!(pod(), before);

    let claim = |mode: &str| {
        format!(
            "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: c}}, spec: {{accessModes: [{mode}], resources: {{requests: {{storage: 1Gi}}}}}}}}"
        )
    };
    case.apply(&[&claim("ReadWriteOnce")], "--wait=false").ok();
    case.apply(&[&claim("ReadWriteMany")], "--wait=false --replace")
        .exits(1)
        .says(&["deletes all that it holds"]);
    case.apply(
        &[&claim("ReadWriteMany").annotated("kstack.dev/replace", "true")],
        "--wait=false",
    )
    .ok()
    .says(&["replaced"]);
}

#[test]
fn the_old_object_stays_unless_the_server_would_take_the_new_one() {
    let case = Case::new();
    case.apply(&[&job("one"), &map("a")], "").ok();
    let invalid = job("two").with(json!({"spec": {"backoffLimit": -1}}));
    case.assert_no_writes(|| {
        drop(
            case.apply(&[&invalid], "--replace")
                .exits(1)
                .says(&["the new one would be refused", "backoffLimit"]),
        )
    });
    let worded = map("a").with(json!({"metadata": {"labels": {"a": "field is immutable"}}}));
    let before = uid(&case, &map("a"));
    case.apply(&[&worded], "--replace")
        .exits(1)
        .says(&["a valid label"]);
    assert_eq!(uid(&case, &map("a")), before);
}

#[test]
fn a_job_that_its_ttl_removed_runs_again_only_if_it_changed() {
    let case = Case::new();
    let brief = |image| job(image).with(json!({"spec": {"ttlSecondsAfterFinished": 3600}}));
    case.apply(&[&brief("one"), &map("a")], "--stack s").ok();
    case.shell("kubectl delete job j").ok();
    case.assert_no_writes(|| {
        drop(
            case.kstack("apply -f in.yaml --stack s")
                .ok()
                .says(&["job.batch/j unchanged"]),
        )
    });
    case.kstack("status --stack s --wait")
        .ok()
        .says(&["its TTL has removed it"]);
    case.apply(&[&brief("one"), &config_map("a", "k: w")], "--stack s")
        .ok();
    assert!(!case.exists(&brief("one")));
    case.apply(&[&brief("two"), &map("a")], "--stack s")
        .ok()
        .says(&["job.batch/j created"]);
}

#[test]
fn a_diff_shows_all_that_a_replacement_loses_and_an_autoscaled_count_is_carried_over() {
    let case = Case::new();
    let web = |tier: &str| {
        let labels = json!({"tier": tier});
        deployment("web", "").with(json!({"spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}}))
    };
    case.apply(&[&web("one")], "--wait=false").ok();
    case.shell("kubectl autoscale deployment web --max 9 && kubectl scale deployment web --replicas 2 && kubectl set env deployment/web HAND=made").ok();
    case.on(&[&web("two")], "diff --replace")
        .exits(1)
        .says(&["-        - name: HAND", "1 to replace"])
        .never_says(&["-  replicas"]);
    case.kstack("apply -f in.yaml --replace --wait=false").ok();
    assert_eq!(case.live(&web("two"))["spec"]["replicas"], 2);

    case.become_guest("[{apiGroups: ['*'], resources: ['*'], verbs: [get, list, watch]}]");
    case.on(&[&web("three")], "diff --replace")
        .exits(1)
        .says(&["1 to replace", "might change an immutable field"]);
}

#[test]
fn nothing_is_written_without_the_right_to_delete() {
    let case = Case::new();
    case.become_guest(
        "[{apiGroups: ['*'], resources: ['*'], verbs: [get, list, watch, create, patch]}]",
    );
    case.apply(&[&job("one"), &map("a")], "").ok();
    case.assert_no_writes(|| {
        case.apply(&[&job("two"), &config_map("a", "k: w")], "--replace")
            .exits(1)
            .says(&["cannot be replaced", "cannot delete"]);
    });
}

#[test]
fn a_replacement_fits_a_full_quota_and_does_not_start_under_one_that_is_exceeded() {
    let case = Case::new();
    case.apply(&[&job("one")], "").ok();
    let limit = |jobs: &str| {
        let quota = format!(
            "{{apiVersion: v1, kind: ResourceQuota, metadata: {{name: q}}, spec: {{hard: {{count/jobs.batch: '{jobs}'}}}}}}"
        );
        case.put(&quota);
        eventually("the quota to count", || {
            let status = &case.live(&quota)["status"];
            status["hard"]["count/jobs.batch"] == jobs && status["used"]["count/jobs.batch"] == "1"
        });
    };
    limit("1");
    case.apply(&[&job("two")], "--replace").ok();
    limit("0");
    case.apply(&[&job("three")], "--replace")
        .exits(1)
        .says(&["is not replaced", "exceeded quota"]);
    assert!(case.exists(&job("two")));
}

#[test]
fn a_service_is_not_replaced_by_one_whose_address_is_taken() {
    let case = Case::new();
    let taken = case.put(&service("other"))["spec"]["clusterIP"].clone();
    case.apply(&[&service("web")], "").ok();
    let moved = service("web").with(json!({"spec": {"clusterIP": taken}}));
    case.assert_no_writes(|| {
        case.apply(&[&moved], "--replace")
            .exits(1)
            .says(&["already allocated"]);
    });
}

#[test]
fn a_job_that_went_unseen_is_unchecked() {
    let case = Case::new();
    let brief = job("slow").with(json!({"spec": {"ttlSecondsAfterFinished": 3600}}));
    case.apply(&[&brief], "--stack s --wait=false").ok();
    case.shell("kubectl delete job j").ok();
    case.kstack("apply -f in.yaml --stack s")
        .ok()
        .says(&["1 unchecked", "whether it succeeded is not known"]);
    case.kstack("apply -f in.yaml --stack s --strict").exits(1);
    case.kstack("status --stack s")
        .ok()
        .says(&["whether it succeeded is not known"]);
}
