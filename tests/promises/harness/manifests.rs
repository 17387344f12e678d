//! Short ways to write the manifests that many tests need.

use super::{Value, json, parse};

pub fn namespace(name: &str) -> String {
    format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: '{name}'}}}}")
}

pub fn config_map(name: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{{data}}}}}")
}

/// A ConfigMap whose content does not matter.
pub fn map(name: &str) -> String {
    config_map(name, "k: v")
}

pub fn secret(name: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}, stringData: {{{data}}}}}")
}

pub fn service(name: &str) -> String {
    let ports = "[{name: web, port: 80}, {name: dns, port: 53, protocol: UDP}]";
    format!(
        "{{apiVersion: v1, kind: Service, metadata: {{name: {name}}}, spec: {{selector: {{app: {name}}}, ports: {ports}}}}}"
    )
}

/// `container` is more fields of the one container, and `pod` more fields of the pod spec.
pub fn workload(kind: &str, name: &str, container: &str, pod: &str) -> String {
    let mut spec = parse(&format!("{{{pod}}}"));
    spec["containers"] = json!([merged(
        json!({"name": "main", "image": "app"}),
        &parse(&format!("{{{container}}}"))
    )]);
    let is_batch = kind.ends_with("Job") || kind == "Pod";
    if is_batch {
        spec["restartPolicy"] = "Never".into();
    } else if spec["containers"][0].get("readinessProbe").is_none() {
        // Without one, each apply would wait for it to settle.
        spec["containers"][0]["readinessProbe"] =
            json!({"tcpSocket": {"port": 8080}, "periodSeconds": 1});
    }
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": spec});
    let (version, spec) = match kind {
        "Pod" => ("v1", spec),
        "Job" => ("batch/v1", json!({"backoffLimit": 0, "template": template})),
        "CronJob" => (
            "batch/v1",
            json!({"schedule": "0 0 29 2 *", "jobTemplate": {"spec": {"template": template}}}),
        ),
        _ => (
            if kind == "Rollout" {
                "argoproj.io/v1alpha1"
            } else {
                "apps/v1"
            },
            json!({"selector": {"matchLabels": {"app": name}}, "template": template}),
        ),
    };
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})
        .to_string()
}

pub fn deployment(name: &str, container: &str) -> String {
    workload("Deployment", name, container, "")
}

/// A CRD of the case's own, so that tests can install and delete it side by side.
pub fn widget_crd() -> String {
    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%ns.test}, spec: {
        group: '%ns.test', scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true,
        storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}"
        .replace('\n', "")
}

pub fn widget(name: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: '%ns.test/v1', kind: Widget, metadata: {{name: {name}}}, spec: {{{spec}}}}}"
    )
}

fn merged(mut base: Value, patch: &Value) -> Value {
    let Some(entries) = patch.as_object().filter(|_| base.is_object()) else {
        return patch.clone();
    };
    for (key, value) in entries {
        base[key] = merged(base[key].take(), value);
    }
    base
}

/// Edits a manifest in passing.
pub trait Manifest {
    fn with(&self, patch: Value) -> String;

    fn annotated(&self, key: &str, value: &str) -> String {
        self.with(json!({"metadata": {"annotations": {key: value}}}))
    }

    fn within(&self, namespace: &str) -> String {
        self.with(json!({"metadata": {"namespace": namespace}}))
    }

    fn depends_on(&self, target: &str) -> String {
        self.annotated("config.kubernetes.io/depends-on", target)
    }

    fn ready_when(&self, test: &str) -> String {
        self.annotated("kstack.dev/ready-when", test)
    }

    fn finalized(&self) -> String {
        self.with(json!({"metadata": {"finalizers": ["example.com/hold"]}}))
    }

    /// Each substitution is its `sourceRef` fields, source path, target path and token.
    fn fed(&self, substitutions: &[(&str, &str, &str, &str)]) -> String {
        let entries = substitutions.iter().map(|(source, from, to, token)| {
            format!(
                "- sourceRef: {{{source}}}\n  sourcePath: {}\n  targetPath: {}\n  token: {}\n",
                json!(from),
                json!(to),
                json!(token)
            )
        });
        self.annotated(
            "config.kubernetes.io/apply-time-mutation",
            &entries.collect::<String>(),
        )
    }
}

impl Manifest for str {
    fn with(&self, patch: Value) -> String {
        merged(parse(self), &patch).to_string()
    }
}

pub const AUTO: &str = "reloader.stakater.com/auto";

/// A Deployment with all of a ConfigMap in its environment.
pub fn consumer(name: &str, config_map: &str) -> String {
    deployment(
        name,
        &format!("envFrom: [{{configMapRef: {{name: {config_map}}}}}]"),
    )
}

/// A ConfigMap that holds a run up until [`Case::open_gate`](super::Case::open_gate).
pub fn gate() -> String {
    map("gate").ready_when("$.data.open")
}

pub fn after_gate(manifest: &str) -> String {
    manifest.depends_on("/namespaces/%ns/ConfigMap/gate")
}

/// `size` ConfigMaps, `m0` and up, as one stream.
pub fn maps(size: usize, data: &str) -> String {
    let each: Vec<_> = (0..size)
        .map(|n| config_map(&format!("m{n}"), data))
        .collect();
    each.join("\n---\n")
}

/// A workload whose pods have these annotations, which tell the stand-in node what they print.
pub fn printing(workload: &str, annotations: Value) -> String {
    workload.with(json!({"spec": {"template": {"metadata": {"annotations": annotations}}}}))
}

/// As [`widget_crd`], with a schema that promises conditions.
pub fn declaring_crd() -> String {
    let mut crd = parse(&widget_crd());
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let mut status = open.clone();
    status["properties"] = json!({"conditions": {"type": "array", "items": open}});
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] =
        json!({"status": status});
    crd.to_string()
}
