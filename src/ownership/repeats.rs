//! Lists that have a key twice. Kubernetes stores them, and pods make use of them, but server-side apply refuses them.

use crate::manifest::{Object, is_builtin, text::to_json};
use serde_json::Value;
use std::collections::HashSet;

/// The manifest with only the last item of each key, or `None` if nothing is repeated.
pub fn without(manifest: &Value) -> Option<Value> {
    // A CRD's schema has properties of any name, and a custom resource's keyed lists allow no repeats.
    if !is_builtin(manifest.group()) || manifest.id().is_crd() || !has_any(manifest) {
        return None;
    }
    let mut single = manifest.clone();
    remove(&mut single);
    Some(single)
}

/// What tells the items of a list apart, for the lists in which validation allows repeats.
fn key(list: &str, item: &Value) -> Option<String> {
    let key = match list {
        "env" | "imagePullSecrets" | "secrets" => &item["name"],
        "hostAliases" => &item["ip"],
        "finalizers" => item,
        "ports" => {
            let protocol = item["protocol"].as_str().unwrap_or("TCP");
            return Some(format!("{}/{protocol}", item.get("containerPort")?));
        }
        _ => return None,
    };
    Some(to_json(key))
}

fn has_any(node: &Value) -> bool {
    match node {
        Value::Array(items) => items.iter().any(has_any),
        Value::Object(map) => map.iter().any(|(name, child)| {
            let mut seen = HashSet::new();
            let items = child.as_array().into_iter().flatten();
            items
                .filter_map(|item| key(name, item))
                .any(|key| !seen.insert(key))
                || has_any(child)
        }),
        _ => false,
    }
}

fn remove(node: &mut Value) {
    match node {
        Value::Array(items) => items.iter_mut().for_each(remove),
        Value::Object(map) => {
            for (name, child) in map {
                if let Value::Array(items) = child {
                    let mut seen = HashSet::new();
                    items.reverse();
                    items.retain(|item| key(name, item).is_none_or(|key| seen.insert(key)));
                    items.reverse();
                }
                remove(child);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn one_port_under_two_protocols_is_no_repeat() {
        let pod =
            |ports: Value| json!({"apiVersion": "v1", "spec": {"containers": [{"ports": ports}]}});
        let udp = json!({"containerPort": 53, "protocol": "UDP"});
        let tcp = json!({"containerPort": 53, "protocol": "TCP"});
        assert_eq!(without(&pod(json!([udp, tcp]))), None);
        assert_eq!(
            without(&pod(json!([{"containerPort": 53}, udp, tcp]))),
            Some(pod(json!([udp, tcp])))
        );
    }
}
