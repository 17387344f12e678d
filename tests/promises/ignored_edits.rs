//! Edits that the server accepts, and that would change nothing.

use crate::harness::*;

fn idle(kind: &str, pod: &str) -> String {
    workload(kind, "w", "", pod).with(json!({"spec": {"replicas": 0}}))
}

fn claim(name: &str, size: &str) -> String {
    let spec = json!({"storageClassName": "%ns", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}).to_string()
}

/// With no controllers, so that a status stays as it is set.
fn with_storage() -> Case {
    let case = Case::alone(xtask::sandbox::Sandbox::start_bare());
    case.put("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: '%ns'}, provisioner: example.com/none, allowVolumeExpansion: true}");
    case
}

fn bound(size: &str) -> Value {
    json!({"phase": "Bound", "capacity": {"storage": size}})
}

#[test]
fn a_dropped_service_account_goes() {
    let case = Case::new();
    case.apply(
        &[&idle("Deployment", "serviceAccountName: mighty")],
        "--stack s",
    )
    .ok();
    case.on(&[&idle("Deployment", "")], "diff --stack s")
        .exits(1)
        .says(&["-      serviceAccountName: mighty"]);
    case.kstack("apply -f in.yaml --stack s")
        .ok()
        .says(&["configured"]);
    assert!(
        !case.live(&idle("Deployment", ""))["spec"]
            .to_string()
            .contains("mighty")
    );
    case.assert_no_writes(|| _ = case.kstack("apply -f in.yaml --stack s").ok());
}

#[test]
fn a_headless_service_gets_an_address_only_by_replacement() {
    let case = Case::new();
    case.apply(
        &[&service("s").with(json!({"spec": {"clusterIP": "None"}}))],
        "--stack s",
    )
    .ok();
    case.assert_no_writes(|| {
        _ = case
            .apply(&[&service("s")], "--stack s")
            .exits(1)
            .says(&["spec.clusterIP, which is immutable", "--replace"])
    });
    case.apply(&[&service("s")], "--stack s --replace").ok();
    assert_ne!(case.live(&service("s"))["spec"]["clusterIP"], "None");
}

#[test]
fn a_key_that_kubectl_applied_as_string_data_goes_in_the_takeover() {
    let case = Case::new();
    case.write("old.yaml", secret("s", "user: a, password: b"));
    case.shell("kubectl apply --server-side -f old.yaml").ok();
    case.apply(&[&secret("s", "password: b")], "--stack s").ok();
    assert_eq!(
        case.live(&secret("s", ""))["data"],
        json!({"password": "Yg=="})
    );
}

#[test]
fn what_the_server_leaves_out_or_keeps_is_never_unchanged() {
    let case = Case::new();
    case.apply(&[&idle("StatefulSet", "")], "--stack s").ok();
    // Its feature gate is off.
    let gated = idle("StatefulSet", "").with(json!({"spec": {"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 2}}}}));
    for _ in 0..2 {
        case.apply(&[&gated], "--stack s")
            .ok()
            .says(&[
                "w ignored",
                "ignores the edit of .spec.updateStrategy.rollingUpdate.maxUnavailable",
            ])
            .never_says(&["all ready"]);
    }
    case.apply(&[&gated], "--stack s --strict").exits(1);

    let pinned = |port: Value| {
        service("s").with(json!({"spec": {"type": "NodePort", "sessionAffinity": "None", "ports": [{"port": 80, "nodePort": port}]}}))
    };
    case.apply(&[&pinned(30_017.into())], "--stack t").ok();
    let loose = pinned(Value::Null).with(json!({"spec": {"sessionAffinity": null}}));
    case.apply(&[&loose], "--stack t")
        .ok()
        .says(&["s ignored", "nodePort"])
        .never_says(&["sessionAffinity"]);
}

#[test]
fn a_claim_is_ready_at_its_new_size() {
    let case = with_storage();
    case.apply(&[&claim("data", "1Gi")], "--wait=false").ok();
    case.set_status(&claim("data", ""), bound("1Gi"));
    let mut run = case.start_on(&[&claim("data", "2Gi")], "apply");
    run.await_output("growing from 1Gi to 2Gi");
    case.set_status(
        &claim("data", ""),
        json!({"conditions": [{"type": "FileSystemResizePending", "status": "True"}]}),
    );
    run.finish().ok().says(&["once a pod uses it"]);
}

#[test]
#[ignore = "needs a recent Kubernetes"]
fn a_claim_that_cannot_grow_fails_on_a_recent_server() {
    let case = with_storage();
    case.apply(&[&claim("data", "1Gi")], "--wait=false").ok();
    case.set_status(&claim("data", ""), bound("1Gi"));
    case.set_status(
        &claim("data", ""),
        json!({"allocatedResourceStatuses": {"storage": "ControllerResizeInfeasible"}}),
    );
    case.apply(&[&claim("data", "3Gi")], "")
        .exits(1)
        .says(&["it cannot grow from 1Gi to 3Gi"]);
}

#[test]
fn a_larger_claim_template_grows_the_claims_and_says_what_stays() {
    let case = with_storage();
    let set = |size, class: &str| {
        let template =
            parse(&claim("data", size).with(json!({"spec": {"storageClassName": class}})));
        workload("StatefulSet", "db", "", "")
            .with(json!({"spec": {"volumeClaimTemplates": [template]}}))
            .ready_when("$.metadata.uid")
    };
    let data = claim("data-db-0", "1Gi");
    case.put(&data);
    case.set_status(&data, bound("1Gi"));
    case.on(&[&set("2Gi", "%ns")], "diff -o json")
        .exits(1)
        .says(&["its claims grow: data-db-0"]);
    let mut run = case.start("apply -f in.yaml");
    run.await_output("persistentvolumeclaim/data-db-0: growing from 1Gi to 2Gi");
    case.set_status(&data, bound("2Gi"));
    run.finish().ok();
    case.remove(&set("", ""));
    case.apply(&[&set("1Gi", "fast")], "")
        .ok()
        .says(&["storageClassName stays", "cannot shrink"])
        .never_says(&["all ready"]);
}

#[test]
fn a_store_that_refuses_a_version_on_a_new_object_gets_a_plain_create() {
    let case = Case::new();
    let _proxy = intercept(&case, |_, request, _| {
        let has_version =
            String::from_utf8_lossy(&request.body).contains(r#""resourceVersion":"1""#);
        let status = json!({"kind": "Status", "code": 400, "message": "field must not be set for a Create request: ResourceVersion"});
        has_version.then(|| xtask::server::Reply::new(400, status.to_string()))
    });
    case.apply(&[&map("a")], "--stack s")
        .ok()
        .says(&["configmap/a created"]);
    case.assert_no_writes(|| _ = case.apply(&[&map("a")], "--stack s").ok());
}

#[test]
fn a_job_that_admission_has_changed_at_its_creation_is_unchanged() {
    let case = Case::new();
    let is_first = std::sync::atomic::AtomicBool::new(true);
    let _proxy = intercept(&case, move |api, request, _| {
        let creates = request.method == "PATCH"
            && request.target.contains("/jobs/")
            && is_first.swap(false, std::sync::atomic::Ordering::SeqCst);
        let body = String::from_utf8_lossy(&request.body)
            .replace(r#""image":"app""#, r#""image":"mirror/app""#)
            .into();
        creates.then(|| {
            api.forward(&xtask::server::Request {
                body,
                ..request.clone()
            })
        })
    });
    let job = workload("Job", "j", "", "").with(json!({"spec": {"ttlSecondsAfterFinished": 600}}));
    case.apply(&[&job], "--stack s").ok();
    assert_eq!(case.live(&job)["spec"]["ttlSecondsAfterFinished"], 600);
    case.kstack("diff -f in.yaml --stack s").ok();
    case.apply(&[&job], "--stack s --replace")
        .ok()
        .says(&["job.batch/j unchanged"]);
}
