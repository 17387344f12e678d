//! Kubernetes values inside a `Karmada` resource, as they come out of the operator's Go types.

use super::spec::Problems;
use crate::manifest::{Json, quantity};
use serde_json::{Map, Value};

/// The settings that hold Kubernetes' own types.
const EMBEDDED: [&str; 7] = [
    "resources",
    "tolerations",
    "affinity",
    "volumeData",
    "extraVolumes",
    "extraVolumeMounts",
    "sidecarContainers",
];
/// Maps whose keys are the user's.
const FREE_MAPS: [&str; 7] = [
    "limits",
    "requests",
    "labels",
    "annotations",
    "matchLabels",
    "volumeAttributes",
    "options",
];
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

/// What the schema, or Go's encoding, fills in: the parent's field, the field, and the value as JSON.
const DEFAULTS: [(&str, &str, &str); 12] = [
    ("ports", "protocol", r#""TCP""#),
    ("grpc", "service", r#""""#),
    ("resourceFieldRef", "divisor", r#""0""#),
    ("fileKeyRef", "optional", "false"),
    ("azureDisk", "fsType", r#""ext4""#),
    ("azureDisk", "readOnly", "false"),
    ("iscsi", "iscsiInterface", r#""default""#),
    ("rbd", "keyring", r#""/etc/ceph/keyring""#),
    ("rbd", "pool", r#""rbd""#),
    ("rbd", "user", r#""admin""#),
    ("scaleIO", "fsType", r#""xfs""#),
    ("scaleIO", "storageMode", r#""ThinProvisioned""#),
];

/// Calls `visit` on every map of the embedded values, parents first, with its field's name and its path.
fn each_map(
    settings: &mut Value,
    path: &str,
    visit: &mut impl FnMut(&mut Map<String, Value>, &str, &str),
) {
    fn walk(
        node: &mut Value,
        name: &str,
        path: &str,
        visit: &mut impl FnMut(&mut Map<String, Value>, &str, &str),
    ) {
        match node {
            Value::Array(items) => items
                .iter_mut()
                .enumerate()
                .for_each(|(at, item)| walk(item, name, &format!("{path}[{at}]"), visit)),
            Value::Object(map) => {
                visit(map, name, path);
                map.iter_mut()
                    .for_each(|(key, value)| walk(value, key, &format!("{path}.{key}"), visit));
            }
            _ => {}
        }
    }
    for key in EMBEDDED {
        settings
            .get_mut(key)
            .into_iter()
            .for_each(|value| walk(value, key, &format!("{path}.{key}"), visit));
    }
}

pub fn canonicalize_quantities(settings: &mut Value, path: &str, problems: &mut Problems) {
    each_map(settings, path, &mut |map, name, path| {
        let is_quantity = |key: &str| {
            matches!(
                (name, key),
                ("limits" | "requests", _)
                    | ("emptyDir", "sizeLimit")
                    | ("resourceFieldRef", "divisor")
            )
        };
        for (key, value) in map.iter_mut().filter(|(key, _)| is_quantity(key)) {
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), String::from);
            let canonical = quantity::canonical(&text);
            problems.extend(canonical.is_none().then(|| {
                (
                    format!("{path}.{key}"),
                    format!("{text} is not a quantity such as 500m or 2Gi"),
                )
            }));
            *value = canonical.unwrap_or(text).into();
        }
    });
}

/// Drops what Go omits, and adds the defaults.
pub fn round_trip(settings: &mut Value) {
    each_map(settings, "", &mut |map, name, _| {
        map.retain(|key, value| {
            let is_empty_map =
                FREE_MAPS.contains(&key.as_str()) && value.entries().next().is_none();
            let is_zero = *value == false
                || *value == 0
                || *value == ""
                || value.as_array().is_some_and(Vec::is_empty);
            let is_pointer_here = matches!(
                (name, key.as_str()),
                ("hostPath", "type")
                    | ("csi" | "azureDisk", "readOnly" | "fsType")
                    | ("httpHeaders", "value")
            );
            FREE_MAPS.contains(&name)
                || (!is_empty_map
                    && (!is_zero || is_pointer_here || KEPT_WHEN_ZERO.contains(&key.as_str())))
        });
        for (_, key, default) in DEFAULTS.iter().filter(|(parent, ..)| *parent == name) {
            map.entry(*key)
                .or_insert_with(|| serde_json::from_str(default).unwrap_or_default());
        }
    });
}
