//! On a node that runs containers, with what `exec` finds in them as the oracle. `cargo xtask test` runs these where it can.

mod configuration;
mod random;
mod seeing;
mod verdicts;

use crate::harness::*;
use std::sync::{Arc, LazyLock, RwLock};
use xtask::sandbox::Sandbox;

static NODE: LazyLock<Arc<RwLock<Sandbox>>> =
    LazyLock::new(|| Arc::new(Sandbox::start_real().unwrap().into()));

/// Stays up, and answers its probe.
const SERVE: &str = "trap exit TERM; httpd -f -h /tmp -p 8080 & wait";
const QUICK: &str = "--fail-fast --failure-grace 3s";

fn case() -> Case {
    Case::in_sandbox(NODE.clone())
}

/// With no probe, unless `container` has one.
fn running(kind: &str, name: &str, script: &str, container: &str, pod: &str) -> String {
    let mut fields =
        json!({"image": "app:1", "command": ["sh", "-c", script], "readinessProbe": null});
    fields.as_object_mut().unwrap().extend(
        parse(&format!("{{{container}}}"))
            .as_object()
            .unwrap()
            .clone(),
    );
    let fields = fields.to_string();
    let grace = if pod.contains("terminationGrace") {
        ""
    } else {
        "terminationGracePeriodSeconds: 1, "
    };
    workload(
        kind,
        name,
        &fields[1..fields.len() - 1],
        &format!("{grace}{pod}"),
    )
}

const PROBE: &str = "readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}";

/// What a script prints in each pod that is not on its way out.
fn in_pods(case: &Case, app: &str, script: &str) -> Vec<String> {
    let mut pods = case.pods(app);
    pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
    let run = |pod: &Value| {
        case.shell(&format!(
            "kubectl exec {} -c main -- sh -c '{script}'",
            pod["metadata"]["name"]
        ))
        .ok()
    };
    pods.iter()
        .map(|pod| run(pod).stdout.trim().to_owned())
        .collect()
}
