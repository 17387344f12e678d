//! "Ready" means that this write took effect, and kstack says so where it cannot know.

use crate::harness::*;

fn ready(status: &str) -> Value {
    json!({"conditions": [{"type": "Ready", "status": status, "message": "its own words"}]})
}

const NO_STATUS: &str = "no controller has given it a status";

#[test]
fn evidence_that_is_due_is_waited_for_unless_the_object_is_exempt() {
    let case = Case::new();
    case.install(&declaring_crd());
    let balancer = service("lb").with(json!({"spec": {"type": "LoadBalancer"}}));
    case.apply(&[&widget("w", ""), &balancer], "--timeout 2s")
        .exits(1)
        .says(&[
            NO_STATUS,
            "it has no load balancer address",
            "2 timed out",
            r#"kstack.dev/wait: "false""#,
        ]);
    let row = case.kstack("status -f in.yaml -o json");
    assert_eq!(row.entry("objects", "w")["status"], "InProgress");

    case.write("rules.yaml", "- {kind: Widget.%ns.test, wait: false}");
    let exempt = balancer.annotated("kstack.dev/wait", "false");
    case.apply(&[&widget("w", ""), &exempt], "--rules rules.yaml --strict")
        .ok()
        .says(&["it is exempt from waiting"])
        .never_says(&["all ready"]);

    let mut run = case.start_on(&[&widget("w", "")], "apply");
    run.await_output(NO_STATUS);
    case.set_status(&widget("w", ""), ready("True"));
    run.finish().ok().says(&["all ready"]);
}

#[test]
fn a_user_who_may_not_read_the_crd_waits_all_the_same() {
    let case = Case::new();
    case.install(&declaring_crd());
    let document = case.fill("/openapi/v3/apis/%ns.test/v1");
    eventually("the schema is published", || {
        case.api.get(&document).is_some()
    });
    case.become_guest("[{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]");
    case.apply(&[&widget("w", "")], "--timeout 3s")
        .exits(1)
        .says(&[NO_STATUS]);
}

#[test]
fn a_kind_whose_older_objects_have_no_status_is_unchecked_and_fails_only_when_strict() {
    let case = Case::new();
    case.install(&declaring_crd());
    case.put(&widget("old", ""));
    // Only the server sets a creation time.
    let _proxy = intercept(&case, |api, request, _| {
        let path = request.target.strip_suffix("/widgets?&limit=100")?;
        let mut list = api.get(&format!("{path}/widgets"))?;
        for item in list["items"].as_array_mut()? {
            item["metadata"]["creationTimestamp"] = "2020-01-01T00:00:00Z".into();
        }
        Some(xtask::server::Reply::new(200, list.to_string()))
    });
    let why = format!("{NO_STATUS}, nor the older objects of its kind");
    let run = case
        .apply(&[&widget("w", "")], "-o json")
        .ok()
        .says(&["unchecked: widget"]);
    let entry = run.entry("objects", "w");
    assert_eq!(
        [&entry["state"], &entry["readiness"], &entry["unchecked"]],
        ["ready", "unchecked", &why]
    );
    let row = case
        .kstack("status -f in.yaml --wait -o json")
        .ok()
        .entry("objects", "w");
    assert_eq!([&row["status"], &row["unchecked"]], ["Ready", &why]);
    for command in ["apply", "status --wait"] {
        case.kstack(&format!("{command} -f in.yaml --strict --timeout 2s"))
            .exits(1)
            .says(&[&why]);
    }
    // Objects of the input say nothing, and one with a status shows that a controller runs.
    case.apply(&[&widget("old", ""), &widget("w", "")], "--timeout 2s")
        .exits(1);
    case.set_status(&widget("old", ""), ready("True"));
    case.apply(&[&widget("w", "")], "--timeout 2s").exits(1);
}

#[test]
fn plain_data_costs_no_wait() {
    let case = Case::new();
    case.install(&widget_crd());
    let requests = case.requests_of(|| {
        case.apply(&[&widget("a", ""), &widget("b", ""), &map("c")], "--strict")
            .ok()
            .says(&["all ready"]);
    });
    assert!(requests.iter().all(|request| request.verb != "watch"));
    assert_eq!(
        requests
            .iter()
            .filter(|request| request.resource == "customresourcedefinitions")
            .count(),
        1
    );
}

#[test]
fn a_status_from_before_the_write_neither_passes_nor_fails_it() {
    let case = Case::new();
    case.install(&widget_crd());
    case.apply(&[&widget("w", "size: 1")], "").ok();
    case.set_status(&widget("w", ""), ready("True"));
    case.apply(&[&widget("w", "size: 2")], "")
        .ok()
        .says(&["unchecked", "has not changed since this write"]);
    case.set_status(
        &widget("w", ""),
        json!({"conditions": [{"type": "Stalled", "status": "True"}]}),
    );
    let mut run = case.start_on(&[&widget("w", "size: 3")], "apply");
    run.await_output("still from before this change");
    case.set_status(&widget("w", ""), ready("False"));
    run.await_output("its own words");
    case.set_status(&widget("w", ""), ready("True"));
    run.finish().ok().never_says(&["unchecked"]);
}

#[test]
fn going_back_after_a_missed_deadline_succeeds() {
    let case = Case::new();
    let web = |image: &str, deadline: u32| {
        deployment("d", &format!("image: {image}"))
            .with(json!({"spec": {"progressDeadlineSeconds": deadline}}))
    };
    case.apply(&[&web("good", 600)], "").ok();
    case.apply(&[&web("slow", 1)], "")
        .exits(1)
        .says(&["ProgressDeadlineExceeded"]);
    case.apply(&[&web("good", 600)], "").ok();
}

#[test]
fn a_spec_that_is_reverted_during_the_wait_fails_it() {
    let case = Case::new();
    case.apply(&[&deployment("d", "image: good")], "").ok();
    let mut run = case.start_on(&[&deployment("d", "image: slow")], "apply");
    run.await_output("configured");
    case.shell("kubectl set image deployment/d main=good").ok();
    run.finish().exits(1).says(&[
        r#".spec.template.spec.containers[name="main"].image was changed by "kubectl-set""#,
    ]);
}

#[test]
fn what_waiting_cannot_change_is_done_with_a_note() {
    let case = Case::new();
    let set = |image: &str| {
        workload("StatefulSet", "s", &format!("image: {image}"), "")
            .with(json!({"spec": {"updateStrategy": {"type": "OnDelete"}}}))
    };
    case.apply(&[&set("first"), &map("old")], "--stack s")
        .ok()
        .never_says(&["note:"]);
    case.put("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: '%ns'}, provisioner: a.test/disk, volumeBindingMode: WaitForFirstConsumer}");
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, \
        spec: {storageClassName: '%ns', accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    let paused = deployment("d", "").with(json!({"spec": {"paused": true}}));
    case.apply(&[&set("second"), claim, &paused], "--stack s --prune --strict").ok().says(&[
        "statefulset.apps/s: its strategy is OnDelete, so the change reaches 1 pod only on deletion",
        "persistentvolumeclaim/c: it is bound only once a pod uses it",
        "deployment.apps/d: it is paused",
        "configmap/old pruned",
    ]);
    let never_starts = set("slow").replace("\"s\"", "\"t\"");
    case.apply(&[&never_starts], "--timeout 3s").exits(1);
}

#[test]
fn a_kind_in_the_table_waits_in_full() {
    let case = Case::alone(xtask::sandbox::Sandbox::start_bare());
    let dead = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.dead.test}, spec: {group: dead.test, \
        version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: absent, namespace: default}}}";
    case.api
        .define("argoproj.io", "v1alpha1", "Rollout")
        .unwrap();
    let mut run = case.start_on(&[dead, &workload("Rollout", "r", "", "")], "apply");
    run.await_output("ServiceNotFound")
        .await_output("its controller has not reported on it yet");
    case.set_status(
        &workload("Rollout", "r", "", ""),
        json!({"observedGeneration": "1", "phase": "Degraded", "message": "aborted"}),
    );
    case.remove(dead);
    run.finish().exits(1).says(&["phase is Degraded: aborted"]);
}

#[test]
fn failed_when_and_rules_say_what_a_kind_means() {
    let case = Case::new();
    case.install(&widget_crd());
    case.write("rules.yaml", "- kind: Widget.%ns.test\n  ready-when: $.status.step == 'done'\n  failed-when: $.status.step == 'lost'\n- {kind: Deployment, ready-when: $.x}");
    let own = widget("own", "").annotated("kstack.dev/failed-when", "$.status.step == 'done'");
    let mut run = case.start_on(
        &[&widget("good", ""), &widget("bad", ""), &own],
        "apply --rules rules.yaml -o json",
    );
    for (name, step) in [("good", "done"), ("bad", "lost"), ("own", "done")] {
        case.set_status(&widget(name, ""), json!({"step": step}));
    }
    let run = run.finish().exits(1).says(&[
        "failed-when $.status.step == 'lost'",
        "did you mean Deployment in apps/v1?",
    ]);
    assert_eq!(
        ["good", "bad", "own"].map(|name| run.entry("objects", name)["state"].clone()),
        ["ready", "failed", "failed"]
    );
    assert_eq!(
        case.kstack("status -f in.yaml --rules rules.yaml -o json")
            .entry("objects", "bad")["status"],
        "Failed"
    );
    case.write("rules.yaml", "- {kind: Widget}");
    case.assert_no_writes(|| {
        _ = case
            .apply(&[&map("a")], "--rules rules.yaml")
            .exits(1)
            .says(&["rules.yaml: rule 1"])
    });
}
