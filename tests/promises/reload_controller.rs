//! The watcher as a controller: it paces itself and carries on through trouble.

use crate::harness::{reloading::*, *};
use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering::SeqCst},
    mpsc,
};
use xtask::{
    sandbox::Sandbox,
    server::{Reply, Request},
};

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

fn restarts(run: &mut Running) -> usize {
    run.so_far()
        .stdout
        .matches("restarted for configmap/c\n")
        .count()
}

/// No controller runs in this sandbox, so a rollout lasts until the test says that it has ended.
#[test]
fn no_more_roll_at_once_than_max_parallel() {
    let case = Case::alone(Sandbox::start_bare());
    let [source, canary] = canary();
    for manifest in [
        map("c"),
        source,
        canary.with(json!({"spec": {"replicas": 0}})),
    ]
    .into_iter()
    .chain(NAMES.map(|name| opted(name, "c")))
    {
        case.put(&manifest);
    }
    let mut run = watch(&case, "--max-parallel 2 --debounce 100ms");
    set(&case, "c", "new");
    for (ended, expected) in [(None, 2), (Some("a"), 3), (Some("b"), 4)] {
        if let Some(name) = ended {
            let generation = &case.live(&opted(name, "c"))["metadata"]["generation"];
            let conditions = json!([
                {"type": "Available", "status": "True"},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
            ]);
            let status = json!({
                "observedGeneration": generation, "conditions": conditions,
                "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
            });
            case.set_status(&opted(name, "c"), status);
        }
        eventually("the next is restarted", || restarts(&mut run) >= expected);
        drain(&case, &mut run);
        assert_eq!(restarts(&mut run), expected);
    }
    case.remove(&opted("c", "c"));
    eventually("a deletion frees a slot", || restarts(&mut run) == 5);
}

#[test]
fn repeated_failures_stop_the_rest_until_the_source_is_mended() {
    for (spec, flags) in [
        (json!({"progressDeadlineSeconds": 2}), ""),
        (json!({}), "--rollout-timeout 3s"),
    ] {
        let case = Case::new();
        case.put(&map("c"));
        let names = &NAMES[..4];
        for name in names {
            case.put(&opted(name, "c").with(json!({"spec": spec})));
            await_rollout(&case, name);
        }
        let mut run = watch(&case, &format!("--max-parallel 1 --debounce 100ms {flags}"));
        case.edit(&map("c"), json!({"data": {"crash": "yes"}}));
        run.until("the rest are stopped", || {
            ["c", "d"]
                .iter()
                .all(|name| events(&case, "ReloadHeldBack", name).len() == 1)
        });
        run.so_far()
            .says(&["2 rollouts have failed since configmap/c changed"]);
        assert_eq!(
            names
                .iter()
                .map(|name| case.rollouts(name))
                .collect::<Vec<_>>(),
            [2, 2, 1, 1]
        );

        case.edit(&map("c"), json!({"data": {"crash": null, "k": "mended"}}));
        run.until("they are tried again", || {
            case.rollouts("a") == 3 && case.rollouts("c") == 2
        });
    }
}

#[test]
fn a_namespace_whose_writes_hang_stalls_no_other() {
    let case = Case::new();
    case.put(&namespace("%ns-slow"));
    case.put(&map("c").within("%ns-slow"));
    for number in 0..20 {
        case.put(
            &opted(&format!("d{number}"), "c")
                .within("%ns-slow")
                .with(json!({"spec": {"replicas": 0}})),
        );
    }
    deploy_with_canary(&case, &[]);
    let (release, released) = mpsc::channel::<()>();
    let (released, is_hanging) = (Mutex::new(released), Arc::new(AtomicBool::new(false)));
    let notice = is_hanging.clone();
    let _proxy = intercept(&case, move |_, request, _| {
        if request.method == "PATCH" && request.target.contains("-slow/") {
            notice.store(true, SeqCst);
            let _ = released.lock().unwrap().recv();
        }
        None
    });
    let mut run = watch(&case, "--namespaces %ns,%ns-slow --debounce 100ms");
    case.edit(&map("c").within("%ns-slow"), json!({"data": {"k": "new"}}));
    run.until("a write hangs", || is_hanging.load(SeqCst));
    drain(&case, &mut run);
    assert_eq!(restarts(&mut run), 0);
    drop(release);
    eventually("the slow ones are restarted too", || {
        restarts(&mut run) == 20
    });
}

#[test]
fn it_outlives_refusals_and_catches_up_on_what_it_missed() {
    let case = Case::new();
    case.apply(&[&map("c"), &opted("d", "c")], "").ok();
    let is_refusing = Arc::new(AtomicBool::new(false));
    let refuses = is_refusing.clone();
    let _proxy = intercept(&case, move |api, request, _| {
        if refuses.load(SeqCst) {
            return Some(Reply::new(
                403,
                r#"{"code": 403, "message": "not just now"}"#,
            ));
        }
        // Watches end soon, so that they have to be opened again.
        let target = request
            .target
            .replace("timeoutSeconds=290", "timeoutSeconds=3");
        Some(api.forward(&Request {
            target,
            ..request.clone()
        }))
    });
    let mut run = watch(&case, "--debounce 100ms -v 6");
    run.await_output("configmaps?&watch=true")
        .await_output("secrets?&watch=true");
    is_refusing.store(true, SeqCst);
    run.await_output("cannot watch configmaps");
    set(&case, "c", "new");
    is_refusing.store(false, SeqCst);
    run.until("it restarts", || case.rollouts("d") == 2);

    is_refusing.store(true, SeqCst);
    case.kstack("reload watch").exits(1).says(&["not just now"]);
}

/// The role of earlier releases.
#[test]
fn it_makes_do_with_the_right_to_list_workloads_and_pods() {
    let case = Case::new();
    case.apply(&[&map("c"), &opted("d", "c")], "").ok();
    case.become_guest(
        "[{apiGroups: [''], resources: [configmaps, secrets], verbs: [get, list, watch]},
          {apiGroups: ['', apps], resources: [pods, replicasets], verbs: [list]},
          {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get, list, patch]}]",
    );
    let mut run = watch(&case, "--debounce 100ms");
    for (value, rollouts) in [("first", 2), ("second", 3)] {
        set(&case, "c", value);
        run.until("it restarts", || case.rollouts("d") == rollouts);
        await_rollout(&case, "d");
    }
    run.so_far().says(&["cannot watch pods"]);
}

#[test]
fn a_refused_restart_is_reported_once_and_tried_again() {
    let case = Case::new();
    case.apply(&[&map("c"), &opted("d", "c")], "").ok();
    let refusals = Mutex::new(0..2);
    let _proxy = intercept(&case, move |_, request, _| {
        let is_restart = request.method == "PATCH" && request.target.contains("/deployments/d?");
        (is_restart && refusals.lock().unwrap().next().is_some())
            .then(|| Reply::new(403, r#"{"code": 403, "message": "a change freeze"}"#))
    });
    let mut run = watch(&case, "--debounce 100ms --listen 127.0.0.1:0");
    set(&case, "c", "new");
    run.until("it gets through", || {
        events(&case, "Reloaded", "d").len() == 1
    });
    assert_eq!(events(&case, "ReloadFail", "d").len(), 1);
    assert!(
        page(&address(&mut run), "/metrics")
            .contains("reloader_reload_executed_total{success=\"false\"} 1")
    );
}

/// The CRD is a stand-in without a schema, and no controller runs for it.
#[test]
fn rollouts_are_watched_for_as_long_as_their_crd_is_there() {
    let case = Case::alone(Sandbox::start_bare());
    case.put(&map("c"));
    case.put(&consumer("template", "c").with(json!({"spec": {"replicas": 0}})));
    let reference = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "template"});
    let rollout = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "metadata": {"name": "r"}, "spec": {"workloadRef": reference}});
    let rollout = rollout.to_string().annotated(AUTO, "true");
    let definition = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/rollouts.argoproj.io";
    let mut run = watch(&case, "--debounce 100ms");
    for value in ["first", "second"] {
        case.api
            .define("argoproj.io", "v1alpha1", "Rollout")
            .unwrap();
        eventually("it can be made", || {
            case.api.apply("someone", &case.object(&rollout)).is_ok()
        });
        run.until("it is seen", || {
            case.live(&rollout)["metadata"]["annotations"][BASELINE].is_string()
        });
        set(&case, "c", value);
        run.until("it is restarted", || {
            case.live(&rollout)["spec"]["restartAt"].is_string()
        });
        case.kstack("reload trigger cm/c")
            .ok()
            .says(&["rollout.argoproj.io/r restarted"])
            .never_says(&["deployment"]);
        case.api.delete(definition).unwrap();
        eventually("the CRD is gone", || case.api.get(definition).is_none());
    }
    assert!(
        case.live(&consumer("template", "c"))["spec"]["template"]["metadata"]["annotations"]
            .is_null()
    );
}

#[test]
fn a_kind_that_cannot_be_listed_stalls_no_other() {
    let case = Case::new();
    deploy_with_canary(&case, &[]);
    let _proxy = intercept(&case, |_, request, _| {
        let broken = Reply::new(500, r#"{"code": 500, "message": "cannot decrypt"}"#);
        request.target.contains("/secrets").then_some(broken)
    });
    let mut run = watch(&case, "--debounce 100ms");
    drain(&case, &mut run);
    run.so_far().says(&["cannot decrypt"]);
}

#[test]
fn a_restart_that_another_template_overtakes_is_decided_again() {
    let case = Case::new();
    deploy_with_canary(&case, &[&map("c"), &opted("d", "c")]);
    let (deployment, is_first) = (case.path_of(&opted("d", "c")), AtomicBool::new(true));
    // The other template is taken back at once, so it brings no pod.
    let _proxy = intercept(&case, move |api, request, _| {
        if request.method != "GET" || request.target != deployment || !is_first.swap(false, SeqCst)
        {
            return None;
        }
        let mut live = api.get(&deployment)?;
        live["spec"]["template"]["spec"]["containers"][0]["image"] = "other".into();
        Some(Reply::new(200, live.to_string()))
    });
    let mut run = watch(&case, "--debounce 100ms");
    set(&case, "c", "new");
    run.until("it is restarted after all", || {
        // Any write shows the watcher the true template again.
        case.edit(
            &opted("d", "c"),
            json!({"metadata": {"labels": {"n": fastrand::u32(..).to_string()}}}),
        );
        !has_stale_pod(&case, "d")
    });
}

#[test]
fn pods_that_start_while_a_watch_has_expired_are_not_taken_for_stale() {
    let case = Case::new();
    deploy_with_canary(&case, &[&map("c"), &opted("d", "c")]);
    let (has_expired, is_listing) = (
        Arc::new(AtomicBool::new(false)),
        Arc::new(AtomicBool::new(false)),
    );
    let (expired, listing) = (has_expired.clone(), is_listing.clone());
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let _proxy = intercept(&case, move |_, request, _| {
        if !request.target.contains("/configmaps?") {
            return None;
        }
        if request.target.contains("watch=true") && !expired.swap(true, SeqCst) {
            let event = json!({"type": "ERROR", "object": {"code": 410, "message": "too old"}});
            return Some(Reply::new(200, format!("{event}\n")));
        }
        if expired.load(SeqCst) {
            listing.store(true, SeqCst);
            let _ = released.lock().unwrap().recv();
        }
        None
    });
    let mut run = watch(&case, "--debounce 100ms --log-level trace");
    run.until("it lists again", || is_listing.load(SeqCst));
    // Write times are in whole seconds, so an edit in the second of the creation would leave no date.
    outlast_the_tolerance();
    set(&case, "c", "new");
    outlast_the_tolerance();
    case.edit(
        &opted("d", "c"),
        json!({"spec": {"template": {"metadata": {"annotations": {"by": "hand"}}}}}),
    );
    await_rollout(&case, "d");
    let looks = |run: &mut Running| run.so_far().stderr.matches("deployment.apps/d ").count();
    let before = looks(&mut run);
    eventually("it has looked at the new pod", || {
        case.edit(
            &opted("d", "c"),
            json!({"metadata": {"labels": {"n": fastrand::u32(..).to_string()}}}),
        );
        looks(&mut run) > before
    });
    drop(release);
    drain(&case, &mut run);
    drain(&case, &mut run);
    assert_eq!(case.rollouts("d"), 2);
}

#[test]
fn failures_stop_the_workloads_that_come_out_of_a_pause_too() {
    let case = Case::new();
    case.put(&map("c"));
    let pausing = |name: &str| {
        opted(name, "c")
            .annotated("deployment.reloader.stakater.com/pause-period", "3s")
            .with(json!({"spec": {"progressDeadlineSeconds": 2}}))
    };
    let names = &NAMES[..3];
    for name in names {
        case.put(&pausing(name));
        await_rollout(&case, name);
    }
    let mut run = watch(
        &case,
        "--max-parallel 1 --debounce 100ms --rollout-timeout 5s",
    );
    case.edit(&map("c"), json!({"data": {"crash": "yes"}}));
    run.await_output("2 rollouts have failed since configmap/c changed");
    assert_eq!(
        names.iter().filter(|name| case.rollouts(name) == 2).count(),
        2
    );

    case.edit(&map("c"), json!({"data": {"crash": null, "k": "mended"}}));
    run.until("all are mended", || {
        names.iter().all(|name| !has_stale_pod(&case, name))
    });
}
