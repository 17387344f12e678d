//! Fields of which an object may have only one. Server-side apply does not know them, and leaves the old one in place.

use super::set::{Field, Pair};
use crate::manifest::Json;

const HANDLERS: &[&str] = &["exec", "grpc", "httpGet", "sleep", "tcpSocket"];
const VALUE_SOURCES: &[&str] = &[
    "configMapKeyRef",
    "fieldRef",
    "fileKeyRef",
    "resourceFieldRef",
    "secretKeyRef",
];

/// The live fields of a built-in object that cannot stand beside what the manifest has in this map.
pub fn displaced(pair: &Pair) -> Vec<Field> {
    let wanted = pair.wanted;
    let others_than = |field: &str, kept: &str| wanted[field].is_string() && wanted[field] != kept;
    let chosen_from = |branches: &'static [&'static str]| {
        let is_chosen = branches.iter().any(|branch| !wanted[branch].is_null());
        if is_chosen {
            branches.to_vec()
        } else {
            Vec::new()
        }
    };
    let rivals = match pair.field.keys()[..] {
        ["spec", "strategy" | "updateStrategy"] if others_than("type", "RollingUpdate") => {
            vec!["rollingUpdate"]
        }
        [.., "seccompProfile" | "appArmorProfile"] if others_than("type", "Localhost") => {
            vec!["localhostProfile"]
        }
        ["spec", "conversion"] if others_than("strategy", "Webhook") => vec!["webhook"],
        [
            ..,
            "livenessProbe" | "readinessProbe" | "startupProbe" | "postStart" | "preStop",
        ] => chosen_from(HANDLERS),
        [.., "spec", "volumes"] if wanted.entries().any(|(key, _)| key != "name") => {
            pair.live.entries().map(|(key, _)| key.as_str()).collect()
        }
        [.., "env"] => chosen_from(&["value", "valueFrom"]),
        [.., "valueFrom"] => chosen_from(VALUE_SOURCES),
        [.., "clientConfig"] => chosen_from(&["service", "url"]),
        ["spec", "defaultBackend"] => chosen_from(&["resource", "service"]),
        ["spec", "defaultBackend", "service", "port"] => chosen_from(&["name", "number"]),
        ["spec"] => chosen_from(&["maxUnavailable", "minAvailable"]),
        _ => Vec::new(),
    };
    let stale = rivals
        .into_iter()
        .filter(|key| wanted[key].is_null() && !pair.live[key].is_null());
    stale.map(|key| pair.field.key(key)).collect()
}
