//! What the tests of `reload` share.

use super::{AUTO, Case, Manifest, Run, Running, Value, consumer, eventually, json, map};
use xtask::sandbox::environment_digest;

pub const BASELINE: &str = "kstack.dev/reload-baseline";

pub fn watch(case: &Case, flags: &str) -> Running {
    let mut run = case.start(&format!("reload watch {flags}"));
    run.await_output(" watching ");
    run
}

pub fn opted(name: &str, source: &str) -> String {
    consumer(name, source).annotated(AUTO, "true")
}

pub fn set(case: &Case, config_map: &str, value: &str) {
    case.edit(&map(config_map), json!({"data": {"k": value}}));
}

pub fn canary() -> [String; 2] {
    [
        map("canary").with(json!({"metadata": {"labels": {"watched": "yes"}}})),
        opted("canary", "canary"),
    ]
}

pub fn deploy_with_canary(case: &Case, documents: &[&str]) {
    let [source, workload] = canary();
    case.apply(&[documents, &[&source, &workload]].concat(), "")
        .ok();
}

/// Shows that the watcher has dealt with all that came before, by having it deal with one more change.
pub fn drain(case: &Case, run: &mut Running) {
    let restarts = |run: &mut Running| run.so_far().stdout.matches("/canary").count();
    let before = restarts(run);
    // A pod that starts after the change has the new data, and needs no restart.
    if case.live(&opted("canary", "canary"))["spec"]["replicas"] != 0 {
        await_rollout(case, "canary");
    }
    set(case, "canary", &format!("change-{}", fastrand::u64(..)));
    eventually("the canary is restarted", || restarts(run) > before);
}

/// As another tool would, which leaves no baseline.
pub fn deploy_without_kstack(case: &Case, documents: &[&str]) {
    for document in documents {
        case.put(document);
    }
    case.on(documents, "status --wait").ok();
}

/// Of `reload status -o json`.
pub fn state(run: &Run, workload: &str) -> String {
    run.entry("workloads", workload)["state"]
        .as_str()
        .unwrap()
        .into()
}

/// The state now, with `likely` before it if it is only that.
pub fn verdict(case: &Case, workload: &str) -> String {
    let run = case.kstack("reload status -o json").ok();
    let prefix = if run.entry("workloads", workload)["likely"] == true {
        "likely "
    } else {
        ""
    };
    format!("{prefix}{}", state(&run, workload))
}

pub fn events(case: &Case, reason: &str, workload: &str) -> Vec<Value> {
    let selector = format!("reason%3D{reason},involvedObject.name%3D{workload}");
    case.api.list(&format!(
        "/api/v1/namespaces/{}/events?fieldSelector={selector}",
        case.ns
    ))
}

/// The truth, from the stand-in node: whether a pod started with another environment than it would get now.
pub fn has_stale_pod(case: &Case, workload: &str) -> bool {
    case.pods(workload).iter().any(|pod| {
        let now = environment_digest(&case.api, pod, &pod["spec"]["containers"][0]);
        pod["status"]["containerStatuses"][0]["containerID"] != now
    })
}

/// Waits until a Deployment of one replica has only the pod of its present template.
pub fn await_rollout(case: &Case, name: &str) {
    eventually("the rollout has ended", || {
        let live = case.live(&consumer(name, "any"));
        let status = &live["status"];
        status["observedGeneration"] == live["metadata"]["generation"]
            && ["replicas", "updatedReplicas", "readyReplicas"]
                .iter()
                .all(|count| status[count] == 1)
    });
    case.settle(name, 1);
}

/// The address that a watcher with `--listen` has logged.
pub fn address(run: &mut Running) -> String {
    let log = run.await_output("listening on ").so_far().stderr;
    let (_, rest) = log.split_once("listening on ").unwrap();
    rest.split(['\n', '"']).next().unwrap().into()
}

/// The status line and all that follows it.
pub fn page(address: &str, path: &str) -> String {
    use std::io::{Read, Write};
    let mut stream = std::net::TcpStream::connect(address).unwrap();
    write!(
        stream,
        "GET {path} HTTP/1.1\r\nHost: watcher\r\nConnection: close\r\n\r\n"
    )
    .unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}
