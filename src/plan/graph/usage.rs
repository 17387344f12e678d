//! What an object names, and needs at the moment it is admitted or started.

use super::references;
use crate::manifest::{GroupKind, Json, Object, ObjectId, pod};
use serde_json::Value;

const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";
const NETWORKING: &str = "networking.k8s.io";

/// A field that is not set gives an identity with no name, which no object has.
pub fn prerequisites(object: &Value) -> Vec<ObjectId> {
    if let Some(template) = pod::template(object) {
        return of_workload(object, &template["spec"]);
    }
    let spec = &object["spec"];
    let role = &object["roleRef"];
    match (object.group(), object.kind()) {
        (RBAC, _) if role["kind"] == "Role" => {
            vec![ObjectId::new(
                RBAC,
                "Role",
                object.namespace(),
                role["name"].text(),
            )]
        }
        (RBAC, _) => vec![global(RBAC, "ClusterRole", &role["name"])],
        ("", "PersistentVolumeClaim") => {
            vec![
                storage_class(object),
                global("", "PersistentVolume", &spec["volumeName"]),
            ]
        }
        // The token controller deletes a token Secret whose ServiceAccount does not exist.
        ("", "Secret") => {
            let account = &object["metadata"]["annotations"]["kubernetes.io/service-account.name"];
            vec![local(object, "ServiceAccount", account)]
        }
        (NETWORKING, "Ingress") => vec![global(
            NETWORKING,
            "IngressClass",
            &spec["ingressClassName"],
        )],
        (ADMISSION, "ValidatingAdmissionPolicyBinding") => {
            vec![global(
                ADMISSION,
                "ValidatingAdmissionPolicy",
                &spec["policyName"],
            )]
        }
        _ => references::of_cluster_api(object),
    }
}

/// What the object would stop working without: its prerequisites, and what it calls on later.
pub fn dependencies(object: &Value) -> Vec<ObjectId> {
    let mut used = prerequisites(object);
    let spec = &object["spec"];
    if let Some(template) = pod::template(object) {
        let required = |id: &ObjectId| {
            let mut mentions = pod::references(&template["spec"])
                .filter(|source| source.kind.kind() == id.kind && source.name == id.name)
                .peekable();
            mentions.peek().is_none() || mentions.any(|source| !source.optional)
        };
        used.retain(required);
        used.push(local(object, "Service", &spec["serviceName"]));
        for volume in template["spec"]["volumes"].items() {
            used.push(local(
                object,
                "Secret",
                &volume["csi"]["nodePublishSecretRef"]["name"],
            ));
        }
    }
    match (object.group(), object.kind()) {
        ("", "ServiceAccount") => {
            let secrets = object["imagePullSecrets"].items().iter();
            used.extend(secrets.map(|secret| local(object, "Secret", &secret["name"])));
        }
        ("", "PersistentVolume") => used.push(storage_class(object)),
        (NETWORKING, "Ingress") => {
            let paths = spec["rules"]
                .items()
                .iter()
                .flat_map(|rule| rule["http"]["paths"].items());
            let backends = paths
                .map(|path| &path["backend"])
                .chain([&spec["defaultBackend"]]);
            used.extend(
                backends.map(|backend| local(object, "Service", &backend["service"]["name"])),
            );
            used.extend(
                spec["tls"]
                    .items()
                    .iter()
                    .map(|tls| local(object, "Secret", &tls["secretName"])),
            );
        }
        (ADMISSION, _) => {
            let webhooks = object["webhooks"].items().iter();
            used.extend(webhooks.map(|webhook| called_service(&webhook["clientConfig"])));
        }
        ("apiregistration.k8s.io", "APIService") => used.push(called_service(spec)),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            used.push(called_service(
                &spec["conversion"]["webhook"]["clientConfig"],
            ));
        }
        _ => {}
    }
    used
}

fn of_workload(workload: &Value, pod_spec: &Value) -> Vec<ObjectId> {
    let namespace = workload.namespace();
    let account = pod_spec["serviceAccountName"]
        .as_str()
        .or(pod_spec["serviceAccount"].as_str())
        .unwrap_or("default");
    let mut used = vec![
        ObjectId::new("", "ServiceAccount", namespace, account),
        global(
            "scheduling.k8s.io",
            "PriorityClass",
            &pod_spec["priorityClassName"],
        ),
        global("node.k8s.io", "RuntimeClass", &pod_spec["runtimeClassName"]),
    ];
    for source in pod::references(pod_spec) {
        used.push(ObjectId::new(
            source.kind.group(),
            source.kind.kind(),
            namespace,
            source.name,
        ));
    }
    for secret in pod_spec["imagePullSecrets"].items() {
        used.push(local(workload, "Secret", &secret["name"]));
    }
    for volume in pod_spec["volumes"].items() {
        let claim = &volume["persistentVolumeClaim"]["claimName"];
        used.push(local(workload, "PersistentVolumeClaim", claim));
        used.push(storage_class(&volume["ephemeral"]["volumeClaimTemplate"]));
    }
    for claim in pod_spec["resourceClaims"].items() {
        for (kind, field) in [
            ("ResourceClaim", "resourceClaimName"),
            ("ResourceClaimTemplate", "resourceClaimTemplateName"),
        ] {
            let name = claim[field].text();
            used.push(ObjectId::new("resource.k8s.io", kind, namespace, name));
        }
    }
    for claim in workload["spec"]["volumeClaimTemplates"].items() {
        used.push(storage_class(claim));
    }
    used
}

pub fn defined_kind(crd: &Value) -> GroupKind {
    GroupKind::new(
        crd["spec"]["group"].text(),
        crd["spec"]["names"]["kind"].text(),
    )
}

/// The Service in a webhook's `clientConfig` or an APIService's `spec`.
pub fn called_service(parent: &Value) -> ObjectId {
    let service = &parent["service"];
    ObjectId::new(
        "",
        "Service",
        service["namespace"].text(),
        service["name"].text(),
    )
}

/// A core object in the namespace of `referrer`.
fn local(referrer: &Value, kind: &str, name: &Value) -> ObjectId {
    ObjectId::new("", kind, referrer.namespace(), name.text())
}

fn global(group: &str, kind: &str, name: &Value) -> ObjectId {
    ObjectId::new(group, kind, "", name.text())
}

fn storage_class(claim: &Value) -> ObjectId {
    global(
        "storage.k8s.io",
        "StorageClass",
        &claim["spec"]["storageClassName"],
    )
}
