//! Pod templates, and the configuration that a pod spec consumes.

use super::{Json, Object, ObjectId};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// Where a workload keeps its pod template; empty for a Pod, which is its own.
pub fn template_path(object: &Value) -> Option<&'static [&'static str]> {
    match (object.group(), object.kind()) {
        ("", "Pod") => Some(&[]),
        ("batch", "CronJob") => Some(&["spec", "jobTemplate", "spec", "template"]),
        _ if object["spec"]["template"]["spec"]["containers"].is_array() => {
            Some(&["spec", "template"])
        }
        _ => None,
    }
}

pub fn template(object: &Value) -> Option<&Value> {
    template_path(object).map(|path| object.at(path))
}

/// The workload that a pod is of. A bare pod is its own.
pub fn owner(pod: &Value) -> ObjectId {
    let controller = pod.controller_id().unwrap_or_else(|| pod.id());
    named_owner(&controller, pod).unwrap_or(controller)
}

/// The workload after which a ReplicaSet is named. `labelled` is the set or one of its pods.
pub fn named_owner(set: &ObjectId, labelled: &Value) -> Option<ObjectId> {
    let makers = [
        ("pod-template-hash", "apps", "Deployment"),
        ("rollouts-pod-template-hash", "argoproj.io", "Rollout"),
    ];
    if set.kind != "ReplicaSet" {
        return None;
    }
    makers.into_iter().find_map(|(label, group, kind)| {
        let name = set
            .name
            .strip_suffix(labelled.label(label)?)?
            .strip_suffix('-')?;
        Some(ObjectId::new(group, kind, &set.namespace, name))
    })
}

pub fn has_readiness_probe(workload: &Value) -> bool {
    let spec = &template(workload).unwrap_or(&Value::Null)["spec"];
    containers(spec).any(|container| container["readinessProbe"].is_object())
}

pub fn has_ended(pod: &Value) -> bool {
    ["Succeeded", "Failed"].contains(&pod["status"]["phase"].text())
}

/// A `LabelSelector`, or a ReplicationController's plain map, in the syntax of a query.
pub fn selector_text(selector: &Value) -> Option<String> {
    let parsed = match BTreeMap::<String, String>::deserialize(selector) {
        Ok(labels) => Selector::from_iter(labels),
        Err(_) => LabelSelector::deserialize(selector).ok()?.try_into().ok()?,
    };
    Some(parsed.to_string())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub enum SourceKind {
    ConfigMap,
    Secret,
    SecretProviderClass,
}

impl SourceKind {
    pub const ALL: [Self; 3] = [Self::ConfigMap, Self::Secret, Self::SecretProviderClass];

    pub fn group(self) -> &'static str {
        if self == Self::SecretProviderClass {
            "secrets-store.csi.x-k8s.io"
        } else {
            ""
        }
    }

    pub fn group_kind(self) -> super::GroupKind {
        super::GroupKind::new(self.group(), self.kind())
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::ConfigMap => "configmaps",
            Self::Secret => "secrets",
            Self::SecretProviderClass => "secretproviderclasses",
        }
    }

    pub fn kind(self) -> &'static str {
        match self {
            Self::ConfigMap => "ConfigMap",
            Self::Secret => "Secret",
            Self::SecretProviderClass => "SecretProviderClass",
        }
    }
}

/// One mention of a source in a volume or a container's environment.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference<'a> {
    pub kind: SourceKind,
    pub name: &'a str,
    /// The keys that it names, each with its path or variable. Empty means all keys.
    pub keys: Vec<(&'a str, &'a str)>,
    pub optional: bool,
}

fn reference<'a>(kind: SourceKind, node: &'a Value, name_field: &str) -> Option<Reference<'a>> {
    let keys = node["items"]
        .items()
        .iter()
        .map(|item| (item["key"].text(), item["path"].text()))
        .collect();
    let name = node[name_field].as_str().filter(|name| !name.is_empty())?;
    Some(Reference {
        kind,
        name,
        keys,
        optional: node["optional"] == true,
    })
}

pub fn volume_references(volume: &Value) -> Vec<Reference<'_>> {
    let direct = [
        reference(SourceKind::ConfigMap, &volume["configMap"], "name"),
        reference(SourceKind::Secret, &volume["secret"], "secretName"),
        reference(
            SourceKind::SecretProviderClass,
            &volume["csi"]["volumeAttributes"],
            "secretProviderClass",
        ),
    ];
    let projected = volume["projected"]["sources"]
        .items()
        .iter()
        .flat_map(|source| {
            [
                reference(SourceKind::ConfigMap, &source["configMap"], "name"),
                reference(SourceKind::Secret, &source["secret"], "name"),
            ]
        });
    direct.into_iter().chain(projected).flatten().collect()
}

pub fn env_references(container: &Value) -> Vec<Reference<'_>> {
    let single = container["env"].items().iter().flat_map(|variable| {
        [
            (SourceKind::ConfigMap, "configMapKeyRef"),
            (SourceKind::Secret, "secretKeyRef"),
        ]
        .map(|(kind, field)| {
            let node = &variable["valueFrom"][field];
            let keys = vec![(node["key"].as_str()?, variable["name"].text())];
            Some(Reference {
                keys,
                ..reference(kind, node, "name")?
            })
        })
    });
    let whole = container["envFrom"].items().iter().flat_map(|from| {
        [
            reference(SourceKind::ConfigMap, &from["configMapRef"], "name"),
            reference(SourceKind::Secret, &from["secretRef"], "name"),
        ]
    });
    single.chain(whole).flatten().collect()
}

/// Regular containers first, then init containers.
pub fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    spec["containers"]
        .items()
        .iter()
        .chain(spec["initContainers"].items())
}

/// Every mention of a source in a pod spec, mounted or not.
pub fn references(spec: &Value) -> impl Iterator<Item = Reference<'_>> {
    spec["volumes"]
        .items()
        .iter()
        .flat_map(volume_references)
        .chain(containers(spec).flat_map(env_references))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn both_forms_of_selector_become_a_query() {
        let text = |selector| selector_text(&selector);
        assert_eq!(text(json!({"app": "web"})).unwrap(), "app=web");
        let tiers = json!({"key": "tier", "operator": "In", "values": ["a", "b"]});
        let full = json!({"matchLabels": {"app": "web"}, "matchExpressions": [tiers]});
        assert_eq!(text(full).unwrap(), "app=web,tier in (a,b)");
        let unknown = json!({"key": "tier", "operator": "Near"});
        assert_eq!(text(json!({"matchExpressions": [unknown]})), None);
    }
}
