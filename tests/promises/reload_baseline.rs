//! With a baseline, `status` is exact, and every command that restarts goes by that same assessment.

use crate::harness::{reloading::*, *};
use sha2::Digest;

const USED_KEY: &str = "env: [{name: K, valueFrom: {configMapKeyRef: {name: c, key: used}}}]";

#[test]
fn no_write_that_leaves_the_data_alone_makes_a_pod_stale() {
    let case = Case::new();
    let both = deployment(
        "d",
        "envFrom: [{configMapRef: {name: c}}, {secretRef: {name: s}}]",
    )
    .annotated(AUTO, "true");
    let sources = [map("c"), secret("s", "p: hush")];
    deploy_without_kstack(&case, &[&sources[0], &sources[1], &both]);
    assert_eq!(verdict(&case, "d"), "likely current");
    let generation = || case.live(&both)["metadata"]["generation"].clone();
    let before = generation();
    case.kstack("reload trigger --stale")
        .ok()
        .says(&["Nothing to restart"]);
    assert_eq!(
        generation(),
        before,
        "storing a baseline is no change of the Deployment"
    );
    outlast_the_tolerance();

    for source in &sources {
        let labelled = source.with(json!({"metadata": {"labels": {"chart": "2"}}}));
        case.put(&labelled);
        assert_eq!(
            verdict(&case, "d"),
            "current",
            "a label by the data's own manager"
        );
        case.api
            .apply(
                "kustomize-controller",
                &case.object(&labelled.annotated("adopted", "yes")),
            )
            .unwrap();
        assert_eq!(verdict(&case, "d"), "current", "adoption");
        case.apply(&[source], "--stack s --force-conflicts").ok();
        assert_eq!(
            verdict(&case, "d"),
            "current",
            "a first apply of the same data"
        );
    }
    watch(&case, "--catch-up=likely")
        .so_far()
        .never_says(&["restarted"]);
    assert_eq!(case.rollouts("d"), 1);
}

#[test]
fn a_change_that_leaves_no_time_is_seen_all_the_same() {
    let case = Case::new();
    let mounting = workload(
        "Deployment",
        "dotted",
        "volumeMounts: [{name: v, mountPath: /k, subPath: ./k}]",
        "volumes: [{name: v, configMap: {name: dotted}}]",
    );
    let names = ["patched", "replaced", "emptied", "dotted"];
    let mut documents: Vec<String> = names.map(|name| config_map(name, "k: v, other: v")).into();
    documents.extend(
        names[..3]
            .iter()
            .map(|name| consumer(name, name))
            .chain([mounting]),
    );
    case.apply(
        &documents.iter().map(String::as_str).collect::<Vec<_>>(),
        "",
    )
    .ok();

    case.edit(&map("patched"), json!({"data": {"other": null}}));
    case.write("replaced.yaml", map("replaced"));
    case.shell("kubectl replace -f replaced.yaml").ok();
    case.edit(&map("emptied"), json!({"data": null}));
    set(&case, "dotted", "new");
    assert_eq!(names.map(|name| verdict(&case, name)), ["stale"; 4]);
}

#[test]
fn a_restart_by_another_tool_counts_and_so_does_data_that_is_changed_back() {
    let case = Case::new();
    case.apply(&[&map("c"), &consumer("d", "c")], "").ok();
    case.put(&map("c"));
    case.put(&config_map("c", "k: new"));
    assert_eq!(verdict(&case, "d"), "stale");
    case.put(&map("c"));
    assert_eq!(verdict(&case, "d"), "current");

    case.apply(
        &[&config_map("c", "k: new"), &consumer("d", "c")],
        "--force-conflicts",
    )
    .ok();
    case.shell("kubectl rollout restart deployment/d").ok();
    await_rollout(&case, "d");
    outlast_the_tolerance();
    let labelled =
        |data: &str| config_map("c", data).with(json!({"metadata": {"labels": {"chart": "2"}}}));
    case.put(&labelled("k: new"));
    assert!(verdict(&case, "d").ends_with("current"));
    case.kstack("reload trigger --stale")
        .ok()
        .says(&["Nothing to restart"]);
    case.put(&labelled("k: v"));
    assert_eq!(verdict(&case, "d"), "stale");
}

#[test]
fn a_time_alone_restarts_nothing_unless_asked_to() {
    let case = Case::new();
    case.apply(&[&map("known"), &opted("certain", "known")], "")
        .ok();
    deploy_without_kstack(&case, &[&map("c"), &opted("likely", "c")]);
    outlast_the_tolerance();
    case.put(&map("c").with(json!({"metadata": {"labels": {"chart": "2"}}})));
    set(&case, "known", "new");
    assert_eq!(
        ["certain", "likely"].map(|name| verdict(&case, name)),
        ["stale", "likely stale"]
    );

    for (flags, expected) in [
        ("--catch-up=off", [1, 1]),
        ("", [2, 1]),
        ("--catch-up=likely", [2, 2]),
    ] {
        let mut run = watch(&case, flags);
        run.until("it has caught up", || {
            ["certain", "likely"].map(|name| case.rollouts(name)) == expected
        });
    }
}

#[test]
fn an_unused_key_restarts_nothing_and_data_with_an_image_rolls_once() {
    let case = Case::new();
    let web = |image: &str| {
        deployment("d", &format!("image: {image}, {USED_KEY}")).annotated(AUTO, "true")
    };
    deploy_with_canary(
        &case,
        &[&config_map("c", "used: a, unused: a"), &web("one")],
    );
    let mut run = watch(&case, "");
    case.apply(
        &[&config_map("c", "used: a, unused: b"), &web("one")],
        "--reload",
    )
    .ok();
    case.kstack("reload trigger --stale").ok();
    drain(&case, &mut run);
    assert_eq!(case.rollouts("d"), 1);

    // Stopped, the watcher gets both writes together, however slow the machine.
    run.signal("STOP");
    case.apply(&[&config_map("c", "used: b, unused: b"), &web("two")], "")
        .ok();
    run.signal("CONT");
    drain(&case, &mut run);
    assert_eq!(case.rollouts("d"), 2);
    assert!(!has_stale_pod(&case, "d"));
}

#[test]
fn an_apply_that_is_cut_short_makes_its_restarts_when_it_is_run_again() {
    for old in ["k: old", "crash: 'yes'"] {
        let case = Case::new();
        case.put(&config_map("c", old));
        case.put(&consumer("d", "c"));
        case.settle("d", 1);
        let input = [map("c"), after_gate(&consumer("d", "c")), gate()];
        let flags = "apply --reload --stack s --force-conflicts";
        case.edit(&map("c"), json!({"metadata": {"managedFields": [{}]}}));
        case.kstack("reload trigger deploy/d").ok();
        eventually("the new pod runs", || {
            case.pods("d").iter().any(|pod| {
                pod["metadata"]["annotations"].is_object() && pod["status"]["phase"] == "Running"
            })
        });
        let mut first = case.start_on(&input.each_ref().map(String::as_str), flags);
        first
            .await_output("configmap/c configured")
            .signal("INT")
            .finish()
            .exits(1);
        assert_eq!(case.rollouts("d"), 2);

        case.await_live(&gate());
        case.open_gate();
        case.edit(&map("c"), json!({"data": {"crash": null}}));
        case.kstack(&format!("{flags} -f in.yaml"))
            .ok()
            .says(&["deployment.apps/d rolled out"]);
        case.settle("d", 1);
        assert!(!has_stale_pod(&case, "d"));
        case.assert_no_writes(|| _ = case.kstack(&format!("{flags} -f in.yaml")).ok());
    }
}

#[test]
fn a_restart_that_would_break_the_pods_is_held_back_until_it_would_not() {
    let case = Case::new();
    let web = deployment("d", USED_KEY)
        .annotated(AUTO, "true")
        .with(json!({"spec": {"strategy": {"type": "Recreate"}}}));
    deploy_with_canary(&case, &[&config_map("c", "used: a, other: a"), &web]);
    let mut run = watch(&case, "--debounce 100ms");
    case.apply(&[&config_map("c", "other: a"), &web], "--reload")
        .exits(1)
        .says(&["held back", "it has no key used"]);
    case.kstack("reload trigger --stale")
        .exits(1)
        .says(&["held back"]);
    case.kstack("reload trigger deploy/d --force --dry-run")
        .ok();
    run.until("it says so", || {
        !events(&case, "ReloadHeldBack", "d").is_empty()
    });
    drain(&case, &mut run);
    assert_eq!(
        (
            case.rollouts("d"),
            events(&case, "ReloadHeldBack", "d").len()
        ),
        (1, 1)
    );

    case.edit(&map("c"), json!({"data": {"used": "b"}}));
    run.until("it is restarted", || case.rollouts("d") == 2);
}

#[test]
fn what_is_written_on_a_workload_tells_nothing_of_a_secret() {
    let case = Case::new();
    let key = |name: &str| {
        format!("{{name: {name}, valueFrom: {{secretKeyRef: {{name: {name}, key: p}}}}}}")
    };
    let container = format!(
        "envFrom: [{{configMapRef: {{name: c}}}}], env: [{}, {}]",
        key("same"),
        key("ignored")
    );
    let web = deployment("d", &container);
    let twin = deployment("twin", &format!("env: [{}]", key("twin")));
    let ignored = secret("ignored", "p: hush").annotated("reloader.stakater.com/ignore", "true");
    case.apply(
        &[
            &map("c"),
            &secret("same", "p: hush"),
            &secret("twin", "p: hush"),
            &ignored,
            &web,
            &twin,
        ],
        "",
    )
    .ok();
    for strategy in ["annotations", "env-vars"] {
        case.kstack(&format!(
            "reload trigger deploy/d deploy/twin --strategy {strategy} --wait"
        ))
        .ok();
    }

    let written = |manifest: &str| {
        let live = case.live(manifest);
        let template = &live["spec"]["template"];
        json!([
            live["metadata"]["annotations"][BASELINE],
            template["metadata"],
            template["spec"]["containers"][0]["env"][0]["value"]
        ])
        .to_string()
    };
    let digests = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_ascii_hexdigit());
        words
            .filter(|word| word.len() >= 16)
            .map(String::from)
            .collect()
    };
    let (own, other) = (written(&web), written(&twin));
    assert!(
        !own.contains("ignored") && !own.contains(&hex::encode(sha1::Sha1::digest("p=hush"))),
        "{own}"
    );
    // The same value in another Secret has other digests, so no guess can be tested.
    assert!(
        !digests(&other).is_empty() && digests(&other).iter().all(|digest| !own.contains(digest)),
        "{own}\n{other}"
    );

    let reads = case.requests_of(|| {
        let mut run = watch(&case, "--auto-reload-all --resources-to-ignore secrets");
        set(&case, "c", "new");
        run.await_output("restarted for configmap/c");
    });
    assert!(reads.iter().all(|request| request.resource != "secrets"));
}

#[test]
fn a_pod_that_crashes_on_what_its_init_container_copied_is_stale_once_that_is_mended() {
    let case = Case::new();
    let init = "initContainers: [{name: copy, image: app, volumeMounts: [{name: v, mountPath: /c}]}], volumes: [{name: v, configMap: {name: c}}]";
    let web = workload("Deployment", "d", "image: crash", init).annotated(AUTO, "true");
    case.apply(&[&map("c"), &web], "--wait=false").ok();
    case.settle("d", 1);
    let mut run = watch(&case, "--catch-up=off");
    run.signal("TERM").finish();
    set(&case, "c", "mended");
    assert_eq!(verdict(&case, "d"), "stale");
    watch(&case, "").await_output("restarted for configmap/c");
}

/// The test writes the pod's status itself, since the stand-in node never waits for a Secret.
#[test]
fn a_pod_that_waited_for_its_secret_is_current() {
    let case = Case::new();
    let spec = "nodeName: elsewhere, volumes: [{name: v, secret: {secretName: s}}]";
    let pod = |name: &str, mount: &str| {
        workload(
            "Pod",
            name,
            &format!("volumeMounts: [{{name: v, mountPath: /s, {mount}}}]"),
            spec,
        )
    };
    let pods = [pod("part", "subPath: p"), pod("whole", "")];
    let scheduled = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    pods.iter().for_each(|pod| _ = case.put(pod));
    outlast_the_tolerance();
    let created = &case.put(&secret("s", "p: hush").with(json!({"immutable": true})))["metadata"]["creationTimestamp"];
    let container = json!({"name": "main", "image": "app", "imageID": "", "ready": true, "restartCount": 0, "state": {"running": {"startedAt": created}}});
    for pod in &pods {
        case.set_status(
            pod,
            json!({"phase": "Running", "startTime": scheduled, "containerStatuses": [container]}),
        );
    }
    let run = case.kstack("reload status -o json --exit-code").ok();
    assert_eq!(
        ["part", "whole"].map(|name| state(&run, name)),
        ["current", "current"]
    );
}

#[test]
fn a_secret_that_is_made_anew_restarts_only_if_its_data_differs() {
    let case = Case::new();
    let web = deployment("d", "envFrom: [{secretRef: {name: s}}]").annotated(AUTO, "true");
    deploy_with_canary(&case, &[&secret("s", "p: one"), &web]);
    let mut run = watch(&case, "--debounce 100ms");
    for (data, rollouts) in [("p: one", 1), ("p: two", 2)] {
        case.remove(&secret("s", ""));
        drain(&case, &mut run);
        case.put(&secret("s", data));
        drain(&case, &mut run);
        run.until("it has acted", || case.rollouts("d") == rollouts);
        run.until("the baseline says so", || verdict(&case, "d") == "current");
    }
}
