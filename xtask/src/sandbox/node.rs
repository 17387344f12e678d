//! A stand-in for the scheduler and the kubelet. It runs nothing, and reports each pod as its spec suggests:
//!
//! | The pod has | It is reported as |
//! |---|---|
//! | a `nodeSelector` other than the operating system | unschedulable |
//! | an image with `missing` in its name | failing to pull |
//! | an image with `crash` in its name, or a ConfigMap with the key `crash` in `envFrom` | crash looping, or failed if it never restarts |
//! | an image with `slow` in its name | running, and never ready |
//! | a readiness probe with `broken` in its path | the same, with an `Unhealthy` Event |
//! | a volume of a Secret with `absent` in its name | being created, with a `FailedMount` Event |
//! | anything else | ready, or succeeded if it never restarts |
//!
//! A failed container ends with the message in its pod's annotation `stand-in/termination-message`. Each
//! container's ID is the [`environment_digest`] with which it started.

use super::{Api, Controller, kubelet};
use crate::server::Server;
use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const NAME: &str = "stand-in";

pub struct Node {
    _controller: Controller,
    _kubelet: Server,
}

pub fn start(api: &Api) -> Result<Node> {
    let kubelet = kubelet::serve(api);
    let labels = json!({"kubernetes.io/os": "linux", "kubernetes.io/hostname": NAME});
    let node = api.apply(
        "node",
        &json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NAME, "labels": labels}}),
    )?;
    api.set_status(
        &node,
        json!({
            "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.port()}},
        }),
    )?;
    api.merge(&Api::path_of(&node), &json!({"spec": {"taints": null}}))?;
    Ok(Node {
        _controller: api.control("/api/v1/pods", reconcile),
        _kubelet: kubelet,
    })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn reconcile(api: &Api, pod: &Value) -> Result<()> {
    let (path, metadata, spec) = (Api::path_of(pod), &pod["metadata"], &pod["spec"]);
    if metadata["deletionTimestamp"].is_string() {
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}});
        api.call("DELETE", &path, "application/json", Some(&options))?;
    } else if spec["nodeSelector"]
        .as_object()
        .is_some_and(|selector| selector.keys().any(|key| key != "kubernetes.io/os"))
    {
        let message =
            "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.";
        api.set_status(pod, json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}]}))?;
    } else if spec["nodeName"].is_null() {
        let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": metadata["name"]}, "target": {"name": NAME}});
        api.call(
            "POST",
            &format!("{path}/binding"),
            "application/json",
            Some(&binding),
        )?;
    } else if spec["nodeName"] == NAME
        && (pod["status"]["startTime"].is_null() || has_new_image(pod))
    {
        if let Some(secret) = absent_secret(pod) {
            warn(
                api,
                pod,
                "FailedMount",
                &format!(
                    "MountVolume.SetUp failed for volume \"data\" : secret \"{secret}\" not found"
                ),
            )?;
        } else if has_broken_probe(pod) {
            warn(
                api,
                pod,
                "Unhealthy",
                "Readiness probe failed: HTTP probe failed with statuscode: 503",
            )?;
        }
        api.set_status(pod, status(api, pod))?;
    }
    Ok(())
}

/// A kubelet restarts a container whose image has been edited.
fn has_new_image(pod: &Value) -> bool {
    let mut pairs =
        items(&pod["spec"]["containers"]).zip(items(&pod["status"]["containerStatuses"]));
    pod["spec"]["restartPolicy"] == "Always"
        && pairs.any(|(container, status)| container["image"] != status["image"])
}

fn absent_secret(pod: &Value) -> Option<&str> {
    items(&pod["spec"]["volumes"]).find_map(|volume| {
        volume["secret"]["secretName"]
            .as_str()
            .filter(|name| name.contains("absent"))
    })
}

fn has_broken_probe(pod: &Value) -> bool {
    items(&pod["spec"]["containers"]).any(|container| {
        container["readinessProbe"]["httpGet"]["path"]
            .as_str()
            .is_some_and(|path| path.contains("broken"))
    })
}

fn warn(api: &Api, pod: &Value, reason: &str, message: &str) -> Result<()> {
    let metadata = &pod["metadata"];
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "type": "Warning", "reason": reason, "message": message,
        "metadata": {"name": metadata["uid"], "namespace": metadata["namespace"]},
        "involvedObject": {"kind": "Pod", "name": metadata["name"], "namespace": metadata["namespace"], "uid": metadata["uid"]},
    });
    api.apply("node", &event).map(drop)
}

/// Of its image and of what the container would get from ConfigMaps and Secrets into its environment, if it started now.
pub fn environment_digest(api: &Api, pod: &Value, container: &Value) -> String {
    let data = |plural: &str, reference: &Value| {
        let (namespace, name) = (
            pod["metadata"]["namespace"].as_str()?,
            reference["name"].as_str()?,
        );
        Some(api.get(&format!("/api/v1/namespaces/{namespace}/{plural}/{name}"))?["data"].take())
    };
    let mut values = Vec::new();
    for (plural, whole, one) in [
        ("configmaps", "configMapRef", "configMapKeyRef"),
        ("secrets", "secretRef", "secretKeyRef"),
    ] {
        values.extend(items(&container["envFrom"]).filter_map(|from| data(plural, &from[whole])));
        for reference in items(&container["env"]).map(|variable| &variable["valueFrom"][one]) {
            values.extend(
                data(plural, reference)
                    .map(|data| data[reference["key"].as_str().unwrap_or_default()].clone()),
            );
        }
    }
    values.push(container["image"].clone());
    format!(
        "stand-in://{}",
        hex::encode(Sha256::digest(Value::from(values).to_string()))
    )
}

fn status(api: &Api, pod: &Value) -> Value {
    let (spec, now) = (
        &pod["spec"],
        jiff::Timestamp::now().strftime("%FT%TZ").to_string(),
    );
    let has_image = |word: &str| {
        items(&spec["containers"]).any(|container| {
            container["image"]
                .as_str()
                .is_some_and(|image| image.contains(word))
        })
    };
    let mut config_maps = items(&spec["containers"])
        .flat_map(|container| items(&container["envFrom"]))
        .filter_map(|from| {
            api.get(&format!(
                "/api/v1/namespaces/{}/configmaps/{}",
                pod["metadata"]["namespace"].as_str()?,
                from["configMapRef"]["name"].as_str()?
            ))
        });
    let crashes = has_image("crash") || config_maps.any(|map| map["data"]["crash"].is_string());
    let last_words = &pod["metadata"]["annotations"]["stand-in/termination-message"];
    let exited = |code: i32, reason: &str| json!({"terminated": {"exitCode": code, "reason": reason, "message": last_words, "startedAt": now, "finishedAt": now}});
    let (phase, state) = match (spec["restartPolicy"] == "Always", crashes) {
        _ if has_image("missing") => (
            "Pending",
            json!({"waiting": {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}}),
        ),
        _ if absent_secret(pod).is_some() => (
            "Pending",
            json!({"waiting": {"reason": "ContainerCreating"}}),
        ),
        (true, true) => (
            "Running",
            json!({"waiting": {"reason": "CrashLoopBackOff"}}),
        ),
        (false, true) => ("Failed", exited(1, "Error")),
        (false, false) if !has_image("slow") => ("Succeeded", exited(0, "Completed")),
        _ => ("Running", json!({"running": {"startedAt": now}})),
    };
    let is_ready = state["running"].is_object() && !has_image("slow") && !has_broken_probe(pod);
    let report = |container: &Value, state: &Value| {
        let last = if state["waiting"]["reason"] == "CrashLoopBackOff" {
            exited(1, "Error")
        } else {
            json!({})
        };
        let has_started = state["waiting"].is_null() || last["terminated"].is_object();
        let id = has_started.then(|| environment_digest(api, pod, container));
        let restarts = u8::from(last["terminated"].is_object());
        json!({"name": container["name"], "containerID": id, "image": container["image"], "imageID": "", "ready": is_ready, "restartCount": restarts, "state": state, "lastState": last})
    };
    let init = |container: &Value| {
        report(
            container,
            &if container["restartPolicy"] == "Always" {
                state.clone()
            } else {
                exited(0, "Completed")
            },
        )
    };
    let condition = |kind: &str, holds: bool| json!({"type": kind, "status": if holds { "True" } else { "False" }, "lastTransitionTime": now});
    json!({
        "phase": phase,
        "startTime": now,
        "conditions": [condition("PodScheduled", true), condition("Ready", is_ready)],
        "containerStatuses": items(&spec["containers"]).map(|container| report(container, &state)).collect::<Vec<_>>(),
        "initContainerStatuses": items(&spec["initContainers"]).map(init).collect::<Vec<_>>(),
    })
}
