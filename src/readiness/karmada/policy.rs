//! Which objects Karmada's policies select, and which it never propagates.

use super::placement;
use crate::manifest::{Json, Object, ObjectId};
use serde_json::Value;

pub const GROUP: &str = "policy.karmada.io";
pub const MEMBERS_GROUP: &str = "cluster.karmada.io";

pub fn is_propagation_policy(id: &ObjectId) -> bool {
    id.group == GROUP && id.kind.ends_with("PropagationPolicy")
}

pub fn is_override_policy(id: &ObjectId) -> bool {
    id.group == GROUP && id.kind.ends_with("OverridePolicy")
}

/// Whether the object is Karmada's own business. Namespaces are copied with no policy, and get no binding.
pub fn stays_in_karmada(id: &ObjectId) -> bool {
    let is_own_namespace = ["karmada-system", "karmada-cluster"].contains(&id.namespace.as_str())
        || id.namespace.starts_with("karmada-es-");
    is_own_namespace
        || id.is_namespace()
        || id.group.ends_with(".karmada.io")
        || id.group == "coordination.k8s.io"
}

/// Whether the object has an effect on the Karmada API server itself, if no policy sends it on.
pub fn acts_on_karmada(id: &ObjectId) -> bool {
    const GROUPS: [&str; 5] = [
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "flowcontrol.apiserver.k8s.io",
        "rbac.authorization.k8s.io",
    ];
    GROUPS.contains(&id.group.as_str())
}

/// The policy that has claimed a template or its binding.
pub fn claimant(object: &Value) -> Option<ObjectId> {
    if let Some(name) = object.annotation("propagationpolicy.karmada.io/name") {
        return Some(ObjectId::new(
            GROUP,
            "PropagationPolicy",
            object.namespace(),
            name,
        ));
    }
    let name = object.annotation("clusterpropagationpolicy.karmada.io/name")?;
    Some(ObjectId::new(GROUP, "ClusterPropagationPolicy", "", name))
}

pub fn selects(policy: &Value, object: &Value) -> bool {
    let is_in_reach = policy.namespace().is_empty() || policy.namespace() == object.namespace();
    if !is_in_reach || object.namespace().starts_with("kube-") {
        return false;
    }
    // Only an override policy may have none, and then it is about everything.
    let selectors = policy["spec"]["resourceSelectors"].items();
    selectors.is_empty() || selectors.iter().any(|selector| matches(selector, object))
}

fn matches(wanted: &Value, object: &Value) -> bool {
    let namespace = wanted["namespace"].text();
    if wanted["kind"] != object["kind"]
        || wanted["apiVersion"] != object["apiVersion"]
        || (!namespace.is_empty() && namespace != object.namespace())
    {
        return false;
    }
    match (wanted["name"].text(), &wanted["labelSelector"]) {
        ("", Value::Null) => true,
        ("", labels) => placement::has_labels(labels, object),
        (name, _) => name == object.name(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_selector_goes_by_name_before_labels_and_stays_in_its_namespace() {
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "ns", "labels": {"k": "v"}}});
        let other_labels = json!({"matchLabels": {"k": "other"}});
        let cases = [
            ("ns", json!({}), true),
            ("other", json!({}), false),
            ("", json!({"namespace": "ns"}), true),
            ("", json!({"namespace": "other"}), false),
            ("ns", json!({"kind": "Secret"}), false),
            ("ns", json!({"name": "b"}), false),
            (
                "ns",
                json!({"name": "a", "labelSelector": other_labels}),
                true,
            ),
            ("ns", json!({"labelSelector": other_labels}), false),
            (
                "ns",
                json!({"labelSelector": {"matchExpressions": [{"key": "k", "operator": "Exists"}]}}),
                true,
            ),
        ];
        for (namespace, more, expected) in cases {
            let mut selector = json!({"apiVersion": "v1", "kind": "ConfigMap"});
            json_patch::merge(&mut selector, &more);
            let policy = json!({"metadata": {"namespace": namespace}, "spec": {"resourceSelectors": [selector]}});
            assert_eq!(selects(&policy, &object), expected, "{policy}");
        }
    }
}
