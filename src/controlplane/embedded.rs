//! Kubernetes values inside a `Karmada` resource, as they come out of the operator's Go types.

use crate::manifest::{Json, quantity};
use serde_json::Value;

/// The settings that hold Kubernetes' own types.
const EMBEDDED: [&str; 7] =
    ["resources", "tolerations", "affinity", "volumeData", "extraVolumes", "extraVolumeMounts", "sidecarContainers"];
/// Maps whose keys are the user's.
const FREE_MAPS: [&str; 7] =
    ["limits", "requests", "labels", "annotations", "matchLabels", "volumeAttributes", "options"];
/// Fields that Go writes even at their zero value, because they are pointers or required.
const KEPT_WHEN_ZERO: [&str; 22] = [
    "optional",
    "privileged",
    "runAsNonRoot",
    "readOnlyRootFilesystem",
    "allowPrivilegeEscalation",
    "hostProcess",
    "runAsUser",
    "runAsGroup",
    "defaultMode",
    "mode",
    "tolerationSeconds",
    "terminationGracePeriodSeconds",
    "expirationSeconds",
    "lun",
    "weight",
    "seconds",
    "storageClassName",
    "volumeAttributesClassName",
    "apiGroup",
    "service",
    "topologyKey",
    "nodeSelectorTerms",
];

/// Makes quantities canonical, drops what Go omits, and adds the schema's defaults.
pub fn normalize(settings: &mut Value, path: &str, problems: &mut Vec<(String, String)>) {
    for key in EMBEDDED {
        settings.get_mut(key).into_iter().for_each(|value| walk(value, key, &format!("{path}.{key}"), problems));
    }
}

fn canonicalize(value: &mut Value, path: &str, problems: &mut Vec<(String, String)>) {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    let canonical = quantity::canonical(&text);
    problems
        .extend(canonical.is_none().then(|| (path.into(), format!("{text} is not a quantity such as 500m or 2Gi"))));
    *value = canonical.unwrap_or(text).into();
}

fn walk(node: &mut Value, name: &str, path: &str, problems: &mut Vec<(String, String)>) {
    match node {
        _ if name == "sizeLimit" || name == "divisor" => canonicalize(node, path, problems),
        Value::Object(map) if name == "limits" || name == "requests" => {
            map.iter_mut().for_each(|(key, value)| canonicalize(value, &format!("{path}.{key}"), problems));
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(at, item)| walk(item, name, &format!("{path}[{at}]"), problems))
        }
        Value::Object(map) if !FREE_MAPS.contains(&name) => {
            map.retain(|key, value| {
                let is_empty_map =
                    FREE_MAPS.contains(&key.as_str()) && value.is_object() && value.entries().next().is_none();
                let is_zero =
                    *value == false || *value == 0 || *value == "" || value.as_array().is_some_and(Vec::is_empty);
                let is_pointer_here = matches!(
                    (name, key.as_str()),
                    ("hostPath", "type") | ("csi" | "azureDisk", "readOnly" | "fsType") | ("httpHeaders", "value")
                );
                !is_empty_map && (!is_zero || is_pointer_here || KEPT_WHEN_ZERO.contains(&key.as_str()))
            });
            let default = match name {
                "ports" => Some(("protocol", "TCP")),
                "grpc" => Some(("service", "")),
                _ => None,
            };
            default.into_iter().for_each(|(key, value)| _ = map.entry(key).or_insert(value.into()));
            map.iter_mut().for_each(|(key, value)| walk(value, key, &format!("{path}.{key}"), problems));
        }
        _ => {}
    }
}
