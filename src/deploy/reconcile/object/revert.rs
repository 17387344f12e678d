//! Noticing that someone has undone a write while it was being waited for.

use crate::{
    manifest::{Json, ownership},
    ownership::Tool,
};
use serde_json::Value;
use std::fmt;

/// A field of the manifest that no longer has the value which the write gave it.
#[derive(Debug, Default)]
pub struct Reverted(Vec<Segment>);

#[derive(Debug)]
enum Segment {
    Key(String),
    /// An item of a list, by its name.
    Named(String),
}

impl fmt::Display for Reverted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for segment in &self.0 {
            match segment {
                Segment::Key(key) => write!(f, ".{key}")?,
                Segment::Named(name) => write!(f, "[name={name:?}]")?,
            }
        }
        Ok(())
    }
}

/// The manifest only says which fields to look at. Their values come from `written`, in the server's own spelling.
pub fn find(manifest: &Value, written: &Value, now: &Value) -> Option<Reverted> {
    let mut fields = manifest
        .entries()
        .filter(|(key, _)| !["metadata", "status"].contains(&key.as_str()));
    let mut path = fields.find_map(|(key, shape)| {
        below(Segment::Key(key.clone()), shape, &written[key], &now[key])
    })?;
    path.reverse();
    Some(Reverted(path))
}

/// The path to the first difference, from its end.
fn below(segment: Segment, shape: &Value, written: &Value, now: &Value) -> Option<Vec<Segment>> {
    let is_named = |items: &[Value]| items.iter().all(|item| item["name"].is_string());
    let mut path = match shape {
        _ if written == now => return None,
        // An empty value is a placeholder for someone to fill.
        Value::Null => return None,
        Value::String(text) if text.trim().is_empty() => return None,
        // An injector fills `caBundle` in as soon as it sees the object.
        Value::Object(map) => {
            map.iter()
                .filter(|(key, _)| *key != "caBundle")
                .find_map(|(key, shape)| {
                    below(Segment::Key(key.clone()), shape, &written[key], &now[key])
                })?
        }
        Value::Array(items) if is_named(items) => items.iter().find_map(|shape| {
            let name = shape["name"].text();
            below(
                Segment::Named(name.into()),
                shape,
                named(written, name),
                named(now, name),
            )
        })?,
        // Others may add to a list, and to its items.
        Value::Array(_)
            if written
                .items()
                .iter()
                .all(|item| now.items().iter().any(|other| is_within(item, other)))
                && written.items().iter().any(Value::is_object) =>
        {
            return None;
        }
        _ => Vec::new(),
    };
    path.push(segment);
    Some(path)
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.items()
        .iter()
        .find(|item| item["name"] == name)
        .unwrap_or(&Value::Null)
}

fn is_within(part: &Value, whole: &Value) -> bool {
    part == whole
        || (part.is_object()
            && part
                .entries()
                .all(|(key, value)| is_within(value, &whole[key])))
}

/// Who changed a field.
#[derive(Debug, PartialEq)]
pub enum Author {
    /// The object's own controller or an autoscaler, which adjust a spec as part of their work.
    Controller,
    Other(String),
    Unknown,
}

impl Reverted {
    /// `live` has its field managers. A field that was removed has none, so then it is whoever wrote last.
    pub fn author(&self, live: &Value) -> Author {
        let entries = live["metadata"]["managedFields"].items();
        let edits = || {
            entries
                .iter()
                .filter(|entry| entry["subresource"] != "status")
        };
        let owner = edits()
            .filter(|entry| self.is_in(&entry["fieldsV1"]))
            .max_by_key(|entry| entry["time"].time());
        let last = || {
            edits()
                .filter(|entry| entry["manager"] != ownership::MANAGER)
                .max_by_key(|entry| entry["time"].time())
        };
        let Some(entry) = owner.or_else(last) else {
            return Author::Unknown;
        };
        let manager = entry["manager"].text();
        let writes_status = entries
            .iter()
            .any(|other| other["manager"] == manager && other["subresource"] == "status");
        let is_autoscaler = entry["subresource"] == "scale" && !Tool::of(entry).is_kubectl();
        match owner {
            Some(_) if is_autoscaler || (writes_status && !Tool::of(entry).is_kubectl()) => {
                Author::Controller
            }
            None if writes_status => Author::Unknown,
            _ => Author::Other(manager.into()),
        }
    }

    fn is_in(&self, mut fields: &Value) -> bool {
        for segment in &self.0 {
            let next = match segment {
                Segment::Key(key) => fields.get(format!("f:{key}")),
                Segment::Named(name) => {
                    ownership::element(fields, &serde_json::json!({"name": name}))
                }
            };
            match next {
                Some(next) => fields = next,
                // An atomic list or map is owned whole.
                None => return fields.as_object().is_some_and(|below| below.is_empty()),
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn with_containers(containers: Value) -> Value {
        json!({"spec": {"containers": containers, "bundle": ""}})
    }

    #[test]
    fn a_changed_or_removed_field_is_found_and_an_added_one_is_not() {
        let manifest = with_containers(json!([{"name": "app", "image": "new", "cpu": 0.5}]));
        let app = json!({"name": "app", "image": "new", "cpu": "500m"});
        let written = with_containers(json!([app]));
        let found = |now: Value| find(&manifest, &written, &now).map(|path| path.to_string());
        assert_eq!(
            found(json!({"spec": {"containers": [{"name": "sidecar"}, app], "bundle": "filled"}})),
            None
        );
        let old = with_containers(json!([{"name": "app", "image": "old", "cpu": "500m"}]));
        assert_eq!(found(old).unwrap(), r#".spec.containers[name="app"].image"#);
        assert!(found(with_containers(json!([]))).is_some());
    }

    #[test]
    fn an_autoscaler_is_no_revert_but_a_person_who_scales_is() {
        let replicas = |count| json!({"spec": {"replicas": count}});
        let reverted = find(&replicas(2), &replicas(2), &replicas(5)).unwrap();
        let author = |manager: &str| {
            let entry = json!({"manager": manager, "subresource": "scale", "fieldsV1": {"f:spec": {"f:replicas": {}}}});
            reverted.author(&json!({"metadata": {"managedFields": [entry]}}))
        };
        assert_eq!(author("kube-controller-manager"), Author::Controller);
        assert_eq!(author("kubectl"), Author::Other("kubectl".into()));
    }
}
