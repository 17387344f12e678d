//! What is still in use stays, whoever uses it.

use crate::harness::*;

const ACCOUNT: &str = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}";

#[test]
fn what_another_stacks_workload_uses_is_kept_and_its_user_named() {
    let case = Case::new();
    case.apply(&[&map("stays"), &map("c"), ACCOUNT], "--stack s")
        .ok();
    let theirs = workload(
        "Deployment",
        "theirs",
        "envFrom: [{configMapRef: {name: c}}]",
        "serviceAccountName: runner",
    )
    .with(json!({"spec": {"replicas": 0}}));
    case.apply(&[&theirs], "--stack other").ok();
    let kept = [
        "configmap/c kept: deployment.apps/theirs uses it",
        "serviceaccount/runner kept: deployment.apps/theirs uses it",
    ];
    case.on(&[&map("stays")], "diff --stack s --prune")
        .ok()
        .says(&["deployment.apps/theirs uses it"]);
    case.apply(&[&map("stays")], "--stack s --prune")
        .ok()
        .says(&kept);
    case.kstack("delete --stack s --yes")
        .ok()
        .says(&["configmap/c detached: deployment.apps/theirs uses it"]);
    assert!(case.exists(&map("c")) && case.exists(ACCOUNT) && !case.exists(&map("stays")));
}

#[test]
fn what_old_pods_use_is_kept_until_they_are_gone() {
    let case = Case::new();
    let release = |config: &str, image: &str, flags: &str| {
        let container = format!("image: {image}, envFrom: [{{configMapRef: {{name: {config}}}}}]");
        case.apply(
            &[&map(config), &deployment("d", &container)],
            &format!("--stack s --prune {flags}"),
        )
    };
    release("one", "app", "").ok();
    release("two", "slow", "--wait=false")
        .ok()
        .says(&["configmap/one kept: pod/d-"]);
    release("three", "app", "")
        .ok()
        .says(&["configmap/one pruned", "configmap/two pruned"]);
    let requests = case.requests_of(|| _ = release("three", "app", "").ok());
    assert!(requests.iter().all(|request| request.resource != "pods"));
}

#[test]
fn nothing_is_deleted_where_it_cannot_be_told_what_is_in_use() {
    let case = Case::new();
    case.become_guest("[{apiGroups: [''], resources: [configmaps], verbs: ['*']}]");
    case.apply(&[&map("a"), &map("b")], "--stack s").ok();
    case.apply(&[&map("a")], "--stack s --prune")
        .ok()
        .says(&["configmap/b kept: cannot tell whether it is in use"]);
    case.apply(&[&map("a")], "--stack s --prune --force")
        .ok()
        .says(&["configmap/b pruned"]);
}

#[test]
#[ignore = "needs a recent Kubernetes"]
fn a_claim_template_stays_while_a_workload_names_it_on_a_recent_server() {
    let case = Case::new();
    let template = "{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: gpu}, \
        spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gpu.test}}]}}}}";
    let claims = "resourceClaims: [{name: a, resourceClaimTemplateName: gpu}]";
    let user = workload("Deployment", "d", "", claims).with(json!({"spec": {"replicas": 0}}));
    case.apply(&[template, &user], "--stack s --strict").ok();
    case.apply(&[&user], "--stack s --prune")
        .ok()
        .says(&["gpu kept: deployment.apps/d uses it"]);
}

#[test]
fn an_operator_stays_with_a_crd_that_holds_other_objects() {
    let case = Case::new();
    let rbac = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: operator}";
    let role = format!("{{{rbac}, kind: Role, rules: []}}");
    let binding = format!(
        "{{{rbac}, kind: RoleBinding, roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}}, \
         subjects: [{{kind: ServiceAccount, name: runner}}]}}"
    );
    let operator = workload("Deployment", "operator", "", "serviceAccountName: runner");
    let crd = widget_crd();
    let needed: [&str; 5] = [&crd, ACCOUNT, &role, &binding, &operator];
    case.apply(&[&needed[..], &[&map("other")]].concat(), "--stack s")
        .ok();
    case.put(&widget("theirs", "").finalized());
    case.kstack("delete --stack s --yes").exits(1).says(&[
        "it holds 1 object from outside the stack",
        "configmap/other deleted",
    ]);
    assert!(needed.iter().all(|manifest| case.exists(manifest)));
}
