//! An update that would be refused, or would lose data, stops the apply before its first write.

use crate::harness::*;

fn crd_with(fields: Value) -> String {
    let mut crd = parse(&widget_crd());
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
        json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
    crd.to_string()
}

#[test]
fn a_refused_update_of_a_crd_a_claim_or_a_workload_writes_nothing() {
    let case = Case::new();
    let claim = |size: &str| {
        format!(
            "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: c, annotations: {{kstack.dev/wait: 'false'}}}}, \
             spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}}}"
        )
    };
    let first = [map("a"), widget_crd(), claim("1Gi"), deployment("d", "")];
    case.apply(&first.each_ref().map(String::as_str), "--stack s")
        .ok();
    let refused = [
        (
            widget_crd().replace("name: v1", "name: v2"),
            "storedVersions",
        ),
        (claim("2Gi"), "immutable"),
        (deployment("d", "imagePullPolicy: Sometimes"), "Sometimes"),
    ];
    for (manifest, cause) in refused {
        case.assert_no_writes(|| {
            case.apply(&[&config_map("a", "k: new"), &manifest], "--stack s")
                .exits(1)
                .says(&[cause, "nothing was written"]);
        });
    }
}

#[test]
fn only_an_object_that_changes_costs_a_dry_run() {
    for stack in ["", "--stack s"] {
        let case = Case::new();
        let dry_runs = |value: &str| {
            let input = [&config_map("a", value), &service("s"), &deployment("d", "")];
            let requests =
                case.requests_of(|| _ = case.apply(&input.map(String::as_str), stack).ok());
            let patches = requests.iter().filter(|request| request.verb == "patch");
            patches.filter(|request| !request.is_write()).count()
        };
        assert_eq!(["k: v", "k: v", "k: new"].map(dry_runs), [0, 0, 1]);
    }
}

#[test]
fn a_field_that_stored_objects_have_is_dropped_from_a_crd_only_by_force() {
    let case = Case::new();
    let text = json!({"type": "string"});
    let narrow = crd_with(json!({"a": text}));
    case.apply(&[&narrow], "--stack s").ok();
    case.apply(
        &[&crd_with(json!({"a": text, "b": text, "unused": text}))],
        "--stack s",
    )
    .ok();
    case.apply(&[&widget("theirs", "b: kept")], "").ok();
    let loss = [
        "it drops .spec.b, which 1 stored object would lose",
        "/theirs (%ns)",
        "--force",
    ];
    case.assert_no_writes(|| _ = case.apply(&[&narrow], "--stack s").exits(1).says(&loss));
    case.kstack("rollback --stack s --yes")
        .ok()
        .says(&loss)
        .says(&["it cannot be rolled back"]);
    assert_eq!(case.live(&widget("theirs", ""))["spec"]["b"], "kept");
    case.apply(&[&crd_with(json!({"a": text, "b": text}))], "--stack s")
        .ok();
    case.apply(&[&narrow], "--stack s --force").ok();
}

#[test]
fn a_service_is_not_replaced_where_its_new_address_cannot_be_checked() {
    let case = Case::new();
    let taken = case.put(&service("other"))["spec"]["clusterIP"].clone();
    case.become_guest("[{apiGroups: [''], resources: [services], verbs: ['*']}]");
    case.apply(&[&service("mine")], "").ok();
    let moved = service("mine").with(json!({"spec": {"clusterIP": taken}}));
    case.apply(&[&moved], "--replace")
        .exits(1)
        .says(&["cannot be checked"]);
    assert!(case.exists(&moved));
}

#[test]
fn a_stateful_set_is_not_replaced_by_one_that_would_miss_its_pods() {
    let case = Case::new();
    let set = workload("StatefulSet", "db", "", "");
    case.apply(&[&set], "").ok();
    let labels = json!({"chart": "two"});
    let relabelled = set.with(json!({"spec": {
        "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}},
    }}));
    case.assert_no_writes(|| {
        case.apply(&[&relabelled], "--replace")
            .exits(1)
            .says(&["the new selector misses its pods"]);
    });
    case.shell("kubectl label pod db-0 chart=two").ok();
    case.apply(&[&relabelled], "--replace").ok();
}

#[test]
fn new_labels_on_the_namespace_do_not_excuse_a_quotas_refusal() {
    let case = Case::new();
    let labelled = |version: &str| {
        namespace("%ns").with(json!({"metadata": {"labels": {"version": version}}}))
    };
    let quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {services.nodeports: '0'}}}";
    case.apply(&[&labelled("1"), quota, &service("s")], "").ok();
    let exposed = service("s").with(json!({"spec": {"type": "NodePort"}}));
    case.assert_no_writes(|| {
        case.apply(&[&labelled("2"), quota, &exposed], "")
            .exits(1)
            .says(&["quota", "nothing was written"]);
    });
}
