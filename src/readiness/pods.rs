//! What a pod's status says about why it is not running.

use super::verdict::describe;
use crate::manifest::{Json, Object, pod};
use serde_json::Value;

/// Reasons for a container's waiting that do not pass by themselves.
const BLOCKING: [&str; 8] = [
    "CrashLoopBackOff",
    "CreateContainerConfigError",
    "CreateContainerError",
    "ErrImageNeverPull",
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "RunContainerError",
];

/// Whether the object is a pod, or selects some.
pub fn has_pods(object: &Value) -> bool {
    object.id().is("", "Pod")
        || (pod::template(object).is_some() && object["spec"]["selector"].is_object())
}

pub fn trouble(pod: &Value) -> Option<String> {
    if let Some(condition) = pod
        .condition("PodScheduled")
        .filter(|condition| condition["status"] == "False")
    {
        return Some(describe(condition));
    }
    let status = &pod["status"];
    first_to_fail(pod)
        .find_map(container_trouble)
        .or_else(|| status["reason"].is_string().then(|| describe(status)))
}

/// Whether it is in a crash loop, or lacks its image or something that it refers to.
pub fn is_blocked(pod: &Value) -> bool {
    let lacks_a_claim = pod
        .condition("PodScheduled")
        .is_some_and(|condition| is_about_an_absence(condition["message"].text()));
    lacks_a_claim
        || containers(pod).any(|container| {
            // Between two back-offs, a container in a crash loop is running or has just ended.
            let keeps_ending =
                container["restartCount"].as_u64() > Some(1) && failed_run(container).is_some();
            keeps_ending || BLOCKING.contains(&container["state"]["waiting"]["reason"].text())
        })
}

/// Kubernetes words a missing Secret, ConfigMap, claim or ServiceAccount in these ways.
pub fn is_about_an_absence(message: &str) -> bool {
    message.contains("\" not found") || message.contains("non-existent")
}

/// A run of a container that ended in failure.
pub struct FailedRun<'a> {
    pub container: &'a str,
    /// Its `terminated` state.
    pub end: &'a Value,
    /// Whether the container has been restarted since, or is about to be.
    pub is_previous: bool,
}

pub fn first_failed_run(pod: &Value) -> Option<FailedRun<'_>> {
    first_to_fail(pod).find_map(failed_run)
}

/// A sidecar that is stopped because another container has failed ends with a code of its own, and later.
fn first_to_fail(pod: &Value) -> impl Iterator<Item = &Value> {
    let mut all = Vec::from_iter(containers(pod));
    all.sort_by_key(|container| {
        let ended = failed_run(container).and_then(|run| run.end["finishedAt"].time());
        (ended.is_none(), ended, is_sidecar(pod, container))
    });
    all.into_iter()
}

fn is_sidecar(pod: &Value, container: &Value) -> bool {
    let mut declared = pod["spec"]["initContainers"].items().iter();
    declared.any(|own| own["name"] == container["name"] && own["restartPolicy"] == "Always")
}

/// The statuses of the containers that are meant to keep running.
pub fn lasting_containers(pod: &Value) -> impl Iterator<Item = &Value> {
    let status = &pod["status"];
    let sidecars = status["initContainerStatuses"]
        .items()
        .iter()
        .filter(|own| is_sidecar(pod, own));
    sidecars.chain(status["containerStatuses"].items())
}

/// The one that the others are waiting for.
pub fn running_init_container(pod: &Value) -> Option<&str> {
    let mut all = pod["status"]["initContainerStatuses"].items().iter();
    all.find(|own| own["state"]["running"].is_object() && !is_sidecar(pod, own))?["name"].as_str()
}

pub fn restarts(pod: &Value) -> u64 {
    containers(pod)
        .filter_map(|container| container["restartCount"].as_u64())
        .fold(0, u64::saturating_add)
}

/// A container whose image has been edited, and whose status is still that of its old run.
pub fn awaits_new_image<'a>(before: &Value, now: &'a Value) -> Option<&'a str> {
    let named = |list: &Value, name: &Value| {
        list.items()
            .iter()
            .find(|own| own["name"] == *name)
            .cloned()
            .unwrap_or_default()
    };
    let is_old = |container: &&Value| {
        let name = &container["name"];
        let [then, present] = [before, now]
            .map(|pod| named(&pod["status"]["containerStatuses"], name)["containerID"].take());
        named(&before["spec"]["containers"], name)["image"] != container["image"]
            && then.is_string()
            && then == present
    };
    let is_running_pod =
        now.id().is("", "Pod") && before.uid() == now.uid() && !pod::has_ended(now);
    now["spec"]["containers"]
        .items()
        .iter()
        .filter(|_| is_running_pod)
        .find(is_old)?["name"]
        .as_str()
}

/// The first container that has started and is not ready.
pub fn first_unready_container(pod: &Value) -> Option<&str> {
    let mut running = containers(pod).filter(|container| container["state"]["running"].is_object());
    running.find(|container| container["ready"] != true)?["name"].as_str()
}

pub fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    let status = &pod["status"];
    status["initContainerStatuses"]
        .items()
        .iter()
        .chain(status["containerStatuses"].items())
}

fn failed_run(container: &Value) -> Option<FailedRun<'_>> {
    let present = &container["state"]["terminated"];
    let is_previous = present.is_null();
    let end = if is_previous {
        &container["lastState"]["terminated"]
    } else {
        present
    };
    let has_failed = end["exitCode"].as_i64().is_some_and(|code| code != 0)
        || container["state"]["waiting"]["reason"] == "CrashLoopBackOff";
    (has_failed && container["ready"] != true).then(|| FailedRun {
        container: container["name"].text(),
        end,
        is_previous,
    })
}

pub fn container_trouble(container: &Value) -> Option<String> {
    let exit = failed_run(container).and_then(|run| {
        let reason = run.end["reason"].as_str().unwrap_or("Error");
        Some(format!(
            "exited with {} ({reason})",
            run.end["exitCode"].as_i64()?
        ))
    });
    let waiting = &container["state"]["waiting"];
    let problem = match (waiting["reason"].text(), exit) {
        ("ContainerCreating" | "PodInitializing", _) | ("", None) => return None,
        ("", Some(exit)) => exit,
        (reason @ "CrashLoopBackOff", Some(exit)) => format!("{reason}, {exit}"),
        _ => describe(waiting),
    };
    Some(format!("container {}: {problem}", container["name"].text()))
}
