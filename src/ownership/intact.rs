//! Whether a live object is still as its manifest left it.

use crate::manifest::{
    Json, Object, is_builtin,
    ownership::{self, Element},
    quantity,
};
use serde_json::Value;

/// Whether applying `desired` would leave `live` as it is, given that kstack last applied this very manifest.
///
/// Whoever changes or removes a field takes it from kstack's field set, so it is enough that kstack still owns every
/// field. Values are compared too, since ownership does not see what admission webhooks do.
pub fn is_intact(desired: &Value, live: &Value, manager: &str) -> bool {
    let Some(entry) = ownership::entries(live).find(|entry| ownership::is_apply_by(entry, manager))
    else {
        return false;
    };
    let check = IntactCheck::of(desired);
    let (fields, identity) = (
        &entry["fieldsV1"],
        ["apiVersion", "kind", "name", "namespace"],
    );
    let intact_within = |desired: &Value, live: &Value, fields: &Value| {
        let mut entries = desired
            .entries()
            .filter(|(key, _)| !identity.contains(&key.as_str()) && *key != "metadata");
        entries.all(|(key, value)| check.node(value, &live[key], &fields[format!("f:{key}")]))
    };
    entry["apiVersion"] == desired["apiVersion"]
        && intact_within(desired, live, fields)
        && intact_within(
            &desired["metadata"],
            &live["metadata"],
            &fields["f:metadata"],
        )
}

pub(super) struct IntactCheck {
    /// Built-in types do not store empty values; custom resources do.
    drops_empty: bool,
}

impl IntactCheck {
    pub(super) fn of(object: &Value) -> Self {
        Self {
            drops_empty: is_builtin(object.group()),
        }
    }

    fn node(&self, desired: &Value, live: &Value, fields: &Value) -> bool {
        let is_leaf = fields.entries().all(|(name, _)| name == ".");
        match desired {
            Value::Object(map) if !is_leaf => map
                .iter()
                .all(|(key, value)| self.node(value, &live[key], &fields[format!("f:{key}")])),
            Value::Array(items) if !is_leaf => self.list(items, live.items(), fields),
            _ if fields.is_object() => self.holds(live, desired),
            // Nobody owns an empty list that merges by key, nor a map of only such lists. An empty map is owned.
            Value::Object(map) => {
                !map.is_empty()
                    && map
                        .iter()
                        .all(|(key, value)| self.node(value, &live[key], fields))
            }
            Value::Array(items) => items.is_empty() && self.holds(live, desired),
            _ => false,
        }
    }

    fn list(&self, desired: &[Value], live: &[Value], fields: &Value) -> bool {
        let elements: Vec<_> = fields
            .entries()
            .filter_map(|(name, below)| Some((Element::parse(name)?, below)))
            .collect();
        // The search only moves forward, because a reordering changes no ownership.
        let mut remaining = live.iter();
        desired.iter().all(|item| {
            let mut named = elements.iter().filter(|(element, _)| element.names(item));
            named.any(|(element, below)| {
                let mut ahead = remaining.clone();
                let fits = ahead
                    .find(|own| element.names(own))
                    .is_some_and(|own| self.node(item, own, below));
                if fits {
                    remaining = ahead;
                }
                fits
            })
        })
    }

    /// Whether `live` is `desired` plus defaults, in the server's spelling.
    pub(super) fn holds(&self, live: &Value, desired: &Value) -> bool {
        match (desired, live) {
            (Value::Null, _) => self.drops_empty || live.is_null(),
            (_, Value::Null) => self.drops_empty && is_zero(desired),
            (Value::Object(map), Value::Object(_)) => {
                map.iter().all(|(key, value)| self.holds(&live[key], value))
            }
            (Value::Array(items), Value::Array(own)) => {
                items.len() == own.len()
                    && items
                        .iter()
                        .zip(own)
                        .all(|(item, own)| self.holds(own, item))
            }
            _ if desired == live => true,
            // An empty string asks for the default, as with `clusterIP: ""`.
            _ if desired == "" => self.drops_empty,
            (_, Value::String(own)) if self.drops_empty => {
                let text = desired
                    .as_str()
                    .map_or_else(|| desired.to_string(), String::from);
                quantity::canonical(&text).is_some_and(|canonical| canonical == *own)
            }
            _ => false,
        }
    }
}

fn is_hollow(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.values().all(is_hollow),
        other => other.is_null(),
    }
}

fn is_zero(value: &Value) -> bool {
    is_hollow(value) || value == "" || value == 0 || value == false
}
