//! Applying to a Karmada API server. A sandbox with the bindings' CRDs stands in for it, and the tests write the bindings.

use crate::harness::*;
use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock, RwLock},
};
use xtask::{karmada, sandbox::Sandbox, server::Reply};

static KARMADA: LazyLock<Arc<RwLock<Sandbox>>> = LazyLock::new(|| {
    let case = Case::alone(Sandbox::start_bare());
    if cfg!(conformance) {
        case.install_upstream("karmada/bindings");
    } else {
        karmada::install_schemaless_binding(&case.api).unwrap();
        let names = json!({"kind": "PropagationPolicy", "plural": "propagationpolicies"});
        let crd = widget_crd().with(json!({
            "metadata": {"name": "propagationpolicies.policy.karmada.io"}, "spec": {"group": "policy.karmada.io", "names": names},
        }));
        case.install(&crd.replace("\"v1\"", "\"v1alpha1\""));
    }
    case.sandbox.clone()
});

fn case() -> Case {
    Case::in_sandbox(KARMADA.clone())
}

/// It selects every Deployment, and the ConfigMap `cfg`.
fn policy(members: &[&str]) -> String {
    let selectors = json!([{"apiVersion": "apps/v1", "kind": "Deployment"}, {"apiVersion": "v1", "kind": "ConfigMap", "name": "cfg"}]);
    let spec = json!({"resourceSelectors": selectors, "placement": {"clusterAffinity": {"clusterNames": members}}});
    json!({"apiVersion": "policy.karmada.io/v1alpha1", "kind": "PropagationPolicy", "metadata": {"name": "all"}, "spec": spec}).to_string()
}

fn bind_healthy(case: &Case, manifest: &str, members: &[&str]) {
    let template = case.await_live(manifest);
    let entries = members
        .iter()
        .map(|member| karmada::healthy(member, &template));
    karmada::bind(&case.api, &template, entries.collect()).unwrap();
}

fn recording(name: &str) -> Vec<Value> {
    let all = xtask::conformance::json("karmada/propagation.json");
    let objects = all[name].as_array().unwrap().iter();
    objects
        .filter(|object| object["kind"] == "ResourceBinding")
        .cloned()
        .collect()
}

#[test]
fn an_object_is_ready_once_every_member_has_it() {
    let case = case();
    let web = deployment("web", "");
    let mut run = case.start_on(
        &[&web, &map("cfg"), &map("lonely"), &policy(&["a", "b"])],
        "apply --stack s",
    );
    run.await_output(
        "propagationpolicy.policy.karmada.io/all selects it, but Karmada has not bound it yet",
    );
    case.assert_order("patch", &["propagationpolicies/all", "deployments/web"]);
    case.assert_order("patch", &["propagationpolicies/all", "configmaps/cfg"]);
    bind_healthy(&case, &map("cfg"), &["a", "b"]);
    let template = case.live(&web);
    let refusing = json!({"clusterName": "b", "appliedMessage": "no quota left"});
    karmada::bind(
        &case.api,
        &template,
        vec![karmada::healthy("a", &template), refusing],
    )
    .unwrap();
    run.await_output("member b: no quota left");

    let status = case.kstack("status --stack s").ok().says(&["↳ a", "↳ b"]);
    assert!(
        status.stdout.lines().any(|line| line.contains("↳ b")
            && line.contains("Failing")
            && line.contains("no quota left")),
        "{status}"
    );
    let members = &case
        .kstack("status --stack s -o json")
        .ok()
        .entry("objects", "web")["members"];
    assert_eq!(
        members[0],
        json!({"name": "a", "status": "Ready", "message": ""})
    );

    bind_healthy(&case, &web, &["a", "b"]);
    run.finish().ok().says(&[
        "configmap/lonely: no propagation policy matches it",
        "1 unchecked",
    ]);
}

#[test]
fn an_edit_of_a_config_map_is_looked_for_in_the_members() {
    let case = case();
    let policy = policy(&["a"]);
    case.apply(
        &[&config_map("cfg", "k: old"), &policy],
        "--stack s --wait=false",
    )
    .ok();
    bind_healthy(&case, &map("cfg"), &["a"]);
    let copy = Arc::new(RwLock::new(case.live(&map("cfg"))));
    let served = copy.clone();
    let _proxy = intercept(&case, move |_, request, _| {
        request
            .target
            .contains("/clusters/a/proxy/")
            .then(|| Reply::new(200, served.read().unwrap().to_string()))
    });

    let mut run = case.start_on(
        &[&config_map("cfg", "k: new"), &policy],
        "apply --stack s --strict",
    );
    run.await_output("Karmada has not noticed this change yet");
    bind_healthy(&case, &map("cfg"), &["a"]);
    run.await_output("member a: it does not have this change yet");
    *copy.write().unwrap() = case.live(&map("cfg"));
    run.finish().ok().says(&["all ready"]);

    // Without the proxy there is no telling.
    case.connect_through(&case.sandbox().url());
    let mut run = case.start_on(
        &[&config_map("cfg", "k: newer"), &policy],
        "apply --stack s",
    );
    run.until("it is written", || {
        case.live(&map("cfg"))["data"]["k"] == "newer"
    });
    bind_healthy(&case, &map("cfg"), &["a"]);
    run.finish()
        .ok()
        .says(&["unchecked: configmap/cfg", "member a cannot be asked"]);
}

#[test]
fn many_objects_share_their_watches() {
    let case = case();
    let webs: Vec<String> = (0..12)
        .map(|n| deployment(&format!("web{n}"), ""))
        .collect();
    let names: Vec<String> = (0..20).map(|n| format!("member{n}")).collect();
    let members: Vec<&str> = names.iter().map(String::as_str).collect();
    let mut run = case.start_on(&[&webs.join("\n---\n"), &policy(&members)], "apply");
    for web in &webs {
        bind_healthy(&case, web, &members);
    }
    run.finish().ok().says(&["all ready"]);
    // A watch is opened anew from time to time, so they are counted by what they cover.
    let watches = case
        .audit()
        .into_iter()
        .filter(|request| request.verb == "watch");
    let covered: BTreeSet<_> = watches.map(|watch| (watch.resource, watch.name)).collect();
    assert!(covered.len() <= 3, "{covered:?}");
    case.kstack("status -f in.yaml")
        .ok()
        .says(&["↳ 20 members"])
        .never_says(&["member7"]);
}

#[test]
fn reload_status_says_that_the_pods_are_in_the_members() {
    let case = case();
    case.put(&map("cfg"));
    case.put(&consumer("web", "cfg"));
    case.kstack("reload status")
        .ok()
        .says(&["unknown", "its pods live in Karmada's member clusters"])
        .never_says(&["current", "0/0"]);
}

#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn a_recorded_rollout_is_ready_only_at_its_last_step() {
    let case = case();
    let mut steps = recording("rollout-of-an-edit");
    steps.retain(|binding| binding["spec"]["resource"]["kind"] == "Deployment");
    let web = |image: &str| deployment("web", &format!("image: '{image}'"));
    // The recording goes from generation 2 to 3.
    for image in ["app:0", "app:1"] {
        case.apply(&[&web(image), &policy(&["member1"])], "--wait=false")
            .ok();
    }
    karmada::replay(&case.api, &case.live(&web("")), &steps[0]).unwrap();
    let state = || {
        case.kstack("status -f in.yaml -o json")
            .ok()
            .entry("objects", "web")["status"]
            .clone()
    };
    assert_eq!(state(), "Ready");

    let mut run = case.start_on(&[&web("app:2")], "apply");
    run.until("it is written", || {
        case.live(&web(""))["metadata"]["generation"] == 3
    });
    let template = case.live(&web(""));
    for step in &steps[1..] {
        assert_eq!(state(), "InProgress", "before {step}");
        assert_eq!(run.so_far().code, None, "before {step}");
        karmada::replay(&case.api, &template, step).unwrap();
    }
    run.finish().ok().says(&["all ready"]);
}

#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn recorded_refusals_fail_with_the_members_or_the_schedulers_words() {
    for (name, words) in [
        (
            "refused-by-the-member",
            "member member1: Failed to apply all manifests",
        ),
        (
            "no-cluster-fits",
            "not scheduled: NoClusterFit: 0/1 clusters are available",
        ),
    ] {
        let case = case();
        let mut run = case.start_on(
            &[&map("cfg"), &policy(&["member1"])],
            "apply --failure-grace 0",
        );
        karmada::replay(
            &case.api,
            &case.await_live(&map("cfg")),
            &recording(name)[0],
        )
        .unwrap();
        run.finish().exits(1).says(&["configmap/cfg", words]);
    }
}
