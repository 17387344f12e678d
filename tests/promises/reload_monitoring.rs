//! What the watcher's operator sees and sets: probes, metrics, logs, alerts and the chart's arguments.

use crate::harness::{reloading::*, *};
use std::sync::mpsc;
use xtask::server::{Reply, Server};

#[test]
fn probes_and_metrics_tell_how_it_is_doing_and_a_change_costs_no_list() {
    let case = Case::new();
    case.apply(
        &[&map("c"), &opted("d", "c"), &consumer("not-opted", "c")],
        "",
    )
    .ok();
    let relay = relayed(&case);
    let flags = "--kubeconfig relayed --listen 127.0.0.1:0 --debounce 100ms";
    let mut run = case.start_shell(&format!(
        "METRICS_COUNT_BY_NAMESPACE=enabled exec kubectl-kstack reload watch {flags}"
    ));
    let address = address(run.await_output(" watching "));
    let answers =
        || ["/live", "/ready", "/other"].map(|path| page(&address, path)[9..12].to_owned());
    let has = |line: &str| page(&address, "/metrics").contains(&format!("\n{}\n", case.fill(line)));
    assert_eq!(answers(), ["200", "200", "404"]);
    assert!(
        has("reloader_reload_executed_total{success=\"true\"} 0")
            && has("kstack_stale_workloads 0")
    );

    let requests = case.requests_of(|| {
        set(&case, "c", "new");
        run.until("it has counted", || {
            has("reloader_reload_executed_total{success=\"true\"} 1")
                && has("kstack_stale_workloads 1")
        });
    });
    assert!(
        requests.iter().all(|request| request.verb != "list"),
        "{requests:#?}"
    );
    assert!(has(
        "reloader_reload_executed_total_by_namespace{success=\"true\",namespace=\"%ns\"} 1"
    ));

    relay.set_down(true);
    run.until("it is unready", || answers()[1] == "503");
    relay.set_down(false);
    run.until("it is ready again", || answers() == ["200", "200", "404"]);
    case.kstack(&format!("reload watch --listen {address}"))
        .exits(1)
        .says(&["cannot listen on"]);
}

#[test]
fn the_log_can_be_json_or_quiet() {
    let case = Case::new();
    case.apply(
        &[
            &map("c"),
            &opted("d", "c").annotated("reloader.stakater.com/atuo", "true"),
        ],
        "",
    )
    .ok();
    let mut run =
        case.start("reload watch --log-format=json --log-level=debug --debounce 100ms -v 6");
    run.await_output("watching %ns");
    set(&case, "c", "new");
    let run = run
        .await_output("restarted for")
        .signal("TERM")
        .finish()
        .ok();
    let lines: Vec<Value> = run
        .stderr
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let has = |level: &str, text: &str| {
        lines
            .iter()
            .any(|line| line["level"] == level && line["message"].as_str().unwrap().contains(text))
    };
    assert!(
        run.stdout.is_empty()
            && has("WARN", "did you mean")
            && has("DEBUG", "configmap/c")
            && has("INFO", "GET "),
        "{run}"
    );
    assert!(
        lines
            .iter()
            .any(|line| line["kind"] == "Deployment" && line["name"] == "d")
    );

    await_rollout(&case, "d");
    outlast_the_tolerance();
    set(&case, "c", "newer");
    let mut run = case.start("reload watch --log-level=error");
    run.until("it restarts", || case.rollouts("d") == 3);
    let run = run.signal("TERM").finish().ok();
    assert!(run.stdout.is_empty() && run.stderr.is_empty(), "{run}");
}

/// A server that hands on the body of each request.
fn listener() -> (Server, mpsc::Receiver<String>) {
    let (sender, bodies) = mpsc::channel();
    let server = Server::http(move |request| {
        let _ = sender.send(String::from_utf8_lossy(&request.body).into());
        Reply::new(200, "{}")
    });
    (server, bodies)
}

fn next(bodies: &mpsc::Receiver<String>) -> String {
    bodies
        .recv_timeout(std::time::Duration::from_secs(90))
        .unwrap()
}

#[test]
fn each_restart_is_announced_as_reloaders_variables_ask() {
    let case = Case::new();
    case.apply(&[&map("c"), &opted("d", "c")], "").ok();
    let (server, bodies) = listener();
    let text = case
        .fill("prod : Restarted Deployment *d* in namespace *%ns* because ConfigMap *c* changed");
    let slack = json!({"attachments": [{"color": "good", "author_name": "kstack", "text": text}]});
    for (sink, expected) in [
        ("slack", slack.to_string()),
        ("teams", json!({"text": text}).to_string()),
        ("raw", text.replace('*', "")),
    ] {
        let variables = format!(
            "ALERT_ON_RELOAD=true ALERT_SINK={sink} ALERT_ADDITIONAL_INFO=prod ALERT_WEBHOOK_URL={}/token",
            server.url
        );
        let mut run = case.start_shell(&format!(
            "{variables} exec kubectl-kstack reload watch --debounce 100ms"
        ));
        run.await_output(" watching ");
        set(&case, "c", sink);
        assert_eq!(next(&bodies), expected);
        await_rollout(&case, "d");
    }
}

#[test]
fn with_a_webhook_it_calls_that_and_restarts_nothing() {
    let case = Case::new();
    case.apply(&[&map("c"), &opted("d", "c")], "").ok();
    let (server, bodies) = listener();
    case.assert_no_writes(|| {
        let _run = watch(
            &case,
            &format!("--webhook-url {} --debounce 100ms", server.url),
        );
        set(&case, "c", "new");
        assert_eq!(next(&bodies), r#"{"webhook":"update successful"}"#);
    });
}

#[test]
fn it_takes_the_arguments_of_reloaders_chart() {
    let case = Case::new();
    let renamed = consumer("renamed", "c").annotated("example.com/auto", "true");
    case.apply(&[&map("c"), &renamed, &opted("usual", "c")], "")
        .ok();
    let idle = "--enable-pprof --pprof-addr=:6060 --enable-csi-integration=true --is-Argo-Rollouts=true --sync-after-restart=true --enable-ha=true";
    let keys = [
        "configmap",
        "secret",
        "secret-auto",
        "configmap-auto",
        "auto-search",
        "search-match",
        "ignore",
        "pause-deployment",
        "pause-deployment-time",
        "auto",
    ];
    let keys = keys
        .map(|key| format!("--{key}-annotation example.com/{key}"))
        .join(" ");
    let others = "--log-level=info --resources-to-ignore=secrets --ignored-workload-types=jobs,cronjobs --reload-on-create=true --reload-strategy=env-vars";
    let selector = r#"'--namespace-selector="kubernetes.io/metadata.name=%ns"' --namespaces-to-ignore=kube-system"#;
    let mut run = watch(&case, &format!("{idle} {keys} {others} {selector}"));
    set(&case, "c", "new");
    run.await_output("renamed (%ns) restarted");
    run.so_far()
        .says(&["--enable-ha has no effect", "a flag has renamed it"])
        .never_says(&["usual (%ns) restarted"]);

    for (variables, scope) in [
        ("RELOADER_NAMESPACE=x", "all namespaces"),
        ("RELOADER_NAMESPACE=x KUBERNETES_NAMESPACE=other", "other"),
    ] {
        let mut run = case.start_shell(&format!(
            "{variables} exec kubectl-kstack reload watch --dry-run"
        ));
        run.await_output(&format!("watching {scope}"));
    }
}
