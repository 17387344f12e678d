//! Config Connector's objects, with its real CRDs and a stand-in for its controller.

use crate::harness::*;
use std::{sync::Once, thread, time::Duration};
use xtask::sandbox::{Api, Controller};

const FINALIZER: &str = "cnrm.cloud.google.com/finalizer";
const DEFENDER: &str = "cnrm.cloud.google.com/deletion-defender";
/// Tells the stand-in which `Ready` reason to report.
const REASON: &str = "stand-in/reason";

fn resource(service: &str, kind: &str, name: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: {service}.cnrm.cloud.google.com/v1beta1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{spec}}}}}"
    )
}

fn topic(name: &str) -> String {
    resource("pubsub", "PubSubTopic", name, "")
}

fn subscription(name: &str, reference: &str) -> String {
    resource(
        "pubsub",
        "PubSubSubscription",
        name,
        &format!("topicRef: {{{reference}}}"),
    )
}

fn start(runs_defender: bool) -> (Case, Vec<Controller>) {
    static INSTALLED: Once = Once::new();
    let case = Case::new();
    INSTALLED.call_once(|| case.install_upstream("crds/config-connector"));
    let kinds = [
        ("pubsub", "pubsubtopics"),
        ("pubsub", "pubsubsubscriptions"),
        ("resourcemanager", "projects"),
        ("iam", "iampolicymembers"),
    ];
    let controllers = kinds.map(|(service, plural)| {
        let collection = format!(
            "/apis/{service}.cnrm.cloud.google.com/v1beta1/namespaces/{}/{plural}",
            case.ns
        );
        case.api.control(&collection, move |api, object| {
            reconcile(api, object, runs_defender)
        })
    });
    (case, controllers.into())
}

fn reconcile(api: &Api, object: &Value, runs_defender: bool) -> anyhow::Result<()> {
    let metadata = &object["metadata"];
    let set_finalizers = |names: Value| {
        api.merge(
            &Api::path_of(object),
            &json!({"metadata": {"resourceVersion": metadata["resourceVersion"], "finalizers": names}}),
        )
    };
    if metadata["deletionTimestamp"].is_string() {
        if runs_defender || metadata["finalizers"] == json!([FINALIZER]) {
            thread::sleep(Duration::from_millis(200));
            set_finalizers(Value::Null)?;
        }
    } else if metadata["finalizers"].is_null() {
        set_finalizers(json!([FINALIZER, DEFENDER]))?;
    } else {
        thread::sleep(Duration::from_millis(200));
        let reason = metadata["annotations"][REASON]
            .as_str()
            .unwrap_or("UpToDate");
        let ready = json!({"type": "Ready", "status": if reason == "UpToDate" { "True" } else { "False" }, "reason": reason, "message": "the cloud says no"});
        api.set_status(
            object,
            json!({"observedGeneration": metadata["generation"], "conditions": [ready], "number": "42"}),
        )?;
    }
    Ok(())
}

#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn references_order_creation_and_deletion_with_no_annotation() {
    let (case, _controllers) = start(true);
    let abandoned = topic("t")
        .annotated("cnrm.cloud.google.com/deletion-policy", "abandon")
        .annotated("cnrm.cloud.google.com/reconcile-interval-in-seconds", "30");
    let documents = [
        subscription("s", "name: t"),
        subscription("outside", "external: projects/p/topics/t"),
        abandoned,
    ];
    let graph = case
        .on(&documents.each_ref().map(String::as_str), "graph -o json")
        .ok()
        .json();
    assert_eq!(
        (
            graph["edges"].as_array().unwrap().len(),
            &graph["edges"][0]["reason"]
        ),
        (1, &json!("topicRef"))
    );
    case.kstack("apply -f in.yaml --stack s").ok();
    assert_eq!(
        case.live(&documents[0])["status"]["conditions"][0]["status"],
        "True"
    );
    case.assert_order("patch", &["pubsubtopics/t", "pubsubsubscriptions/s"]);
    case.kstack("status --stack s")
        .ok()
        .says(&["RECONCILE", "30s", "default"]);
    case.on(&[&map("other")], "diff --stack s --prune")
        .exits(1)
        .says(&["the cloud resource stays"]);
    case.kstack("delete --stack s --yes")
        .ok()
        .says(&["deletion-policy: abandon"]);
    case.assert_order("delete", &["pubsubsubscriptions/s", "pubsubtopics/t"]);
    let invalid = topic("t").annotated("cnrm.cloud.google.com/reconcile-interval-in-seconds", "-1");
    case.assert_no_writes(|| {
        _ = case
            .apply(&[&map("a"), &invalid], "")
            .exits(1)
            .says(&["not a whole number of seconds"])
    });
}

#[test]
fn ambiguous_references_never_make_a_cycle() {
    let desk = Desk::new();
    let password = "password: {valueFrom: {secretKeyRef: {name: s, key: k}}}";
    let documents = [
        resource(
            "a",
            "AThing",
            "x",
            &format!("otherRef: {{name: x}}, {password}"),
        ),
        resource("b", "BThing", "x", "otherRef: {name: x}"),
        secret("s", ""),
    ];
    let graph = desk
        .on(&documents.each_ref().map(String::as_str), "graph -o json")
        .ok()
        .json();
    let reasons: Vec<_> = graph["edges"]
        .as_array()
        .unwrap()
        .iter()
        .map(|edge| edge["reason"].as_str().unwrap())
        .collect();
    assert_eq!(reasons, ["otherRef, perhaps", "secretKeyRef"]);
}

#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn a_failure_counts_only_once_it_has_lasted_or_is_expected() {
    let (case, _controllers) = start(true);
    let failing = |name: &str| topic(name).annotated(REASON, "UpdateFailed");
    let mut run = case.start_on(
        &[
            &failing("passing"),
            &topic("waiting").annotated(REASON, "DependencyNotFound"),
        ],
        "apply",
    );
    run.await_output("UpdateFailed: the cloud says no")
        .await_output("DependencyNotFound: the cloud says no");
    case.kstack("status -f in.yaml")
        .ok()
        .says(&["Failing", "InProgress"]);
    ["passing", "waiting"].iter().for_each(|name| {
        case.edit(
            &topic(name),
            json!({"metadata": {"annotations": {REASON: null}}}),
        )
    });
    run.finish().ok();
    let lasting = |flags: &str| {
        case.apply(&[&failing("lasting")], &format!("-o json {flags}"))
            .exits(1)
            .entry("objects", "lasting")["state"]
            .clone()
    };
    assert_eq!(
        [
            "--failure-grace 1s --timeout 1h",
            "--failure-grace 1h --timeout 2s"
        ]
        .map(lasting),
        ["failed", "failed"]
    );
    case.on(
        &[&failing("expected")],
        "test --expect-error 'cloud says no' --failure-grace 1h --timeout 1h",
    )
    .ok();
}

#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn a_projects_number_reaches_a_policy_and_only_the_defender_is_lifted() {
    let (case, _controllers) = start(false);
    let project = resource(
        "resourcemanager",
        "Project",
        "p",
        "name: p, organizationRef: {external: '1'}",
    );
    let member = resource(
        "iam",
        "IAMPolicyMember",
        "m",
        "role: roles/viewer, member: 'serviceAccount:${n}@x', resourceRef: {kind: Project, name: p}",
    )
    .fed(&[(
        "group: resourcemanager.cnrm.cloud.google.com, kind: Project, name: p",
        "$.status.number",
        "$.spec.member",
        "${n}",
    )])
    .annotated("kstack.dev/expect", "$.spec.member == 'serviceAccount:42@x'");
    case.on(&[&member, &project], "test --remove-deletion-defender")
        .ok();
    assert!(!case.exists(&project));

    let stuck = case
        .on(&[&topic("t")], "test --timeout 10s")
        .exits(1)
        .says(&["1 passed", "clean-up failed", DEFENDER]);
    case.edit(
        &topic("t"),
        json!({"metadata": {"finalizers": [FINALIZER, DEFENDER]}}),
    );
    case.shell(&format!(
        "{} --remove-deletion-defender",
        stuck.cleanup_command()
    ))
    .ok();
    case.on(
        &[&map("held").finalized()],
        "test --timeout 10s --remove-deletion-defender",
    )
    .exits(1)
    .says(&["example.com/hold"]);
}

#[test]
fn a_context_is_ready_when_it_is_healthy() {
    let case = Case::new();
    case.api
        .define(
            "core.cnrm.cloud.google.com",
            "v1beta1",
            "ConfigConnectorContext",
        )
        .unwrap();
    let context = resource("core", "ConfigConnectorContext", "c", "");
    eventually("it is discovered", || {
        case.apply(&[&context], "--dry-run").code == Some(0)
    });
    let mut run = case.start("apply -f in.yaml");
    run.await_output("not healthy yet");
    case.set_status(&context, json!({"healthy": true}));
    run.finish().ok();
}
