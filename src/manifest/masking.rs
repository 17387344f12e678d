//! An object before and after a write, in a form that is safe to show.

use super::{
    Json, Object,
    sensitive::{self, MASK},
    yaml,
};
use json_patch::jsonptr::PointerBuf;
use serde_json::Value;
use std::collections::BTreeMap;

/// Stands for a value in a preview.
pub const UNKNOWN: &str = "(known after apply)";

/// An object before and after a planned write, without bookkeeping and with secret values masked.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// A [`Change`] as YAML, which takes a fraction of the memory.
#[derive(Clone, Debug)]
pub struct WrittenChange {
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    pub fn written(self) -> WrittenChange {
        let text = |object: Value| yaml::write(&object).unwrap_or_default();
        WrittenChange {
            before: self.before.map(text),
            after: self.after.map(text),
        }
    }
}

/// A change that is safe to show. It masks a Secret's data and the nodes at `pointers`, keeping whether each one changes.
pub fn change(before: Option<Value>, after: Option<Value>, mut pointers: Vec<String>) -> Change {
    let mut change = Change { before, after };
    for secret in change
        .before
        .iter()
        .chain(&change.after)
        .filter(|object| object.id().is_secret())
    {
        sensitive::register_secret(secret);
        for field in ["data", "stringData"] {
            pointers.extend(
                secret[field]
                    .entries()
                    .map(|(key, _)| PointerBuf::from_tokens([field, key]).to_string()),
            );
        }
    }
    if pointers.is_empty() {
        mask_copies(&mut change);
        return change;
    }
    let original = change.clone();
    // What is about to be masked whole need not be searched.
    for object in change.before.iter_mut().chain(&mut change.after) {
        for pointer in &pointers {
            object.pointer_mut(pointer).map(Value::take);
        }
    }
    // Other tools copy values into annotations, and a list may have shifted under a pointer.
    change
        .before
        .iter_mut()
        .chain(&mut change.after)
        .for_each(redact_text);
    for pointer in &pointers {
        let node = |object: &Option<Value>| {
            object
                .as_ref()
                .and_then(|object| object.pointer(pointer))
                .cloned()
        };
        let (before, after) = (node(&original.before), node(&original.after));
        let differs = before.is_some() && after.is_some() && before != after;
        for (object, side) in [(&mut change.before, "before"), (&mut change.after, "after")] {
            if let Some(node) = object
                .as_mut()
                .and_then(|object| object.pointer_mut(pointer))
            {
                let is_unknown = side == "after"
                    && after
                        .as_ref()
                        .is_some_and(|after| after.text().contains(UNKNOWN));
                *node = if is_unknown {
                    UNKNOWN.into()
                } else if differs {
                    format!("{MASK} ({side})").into()
                } else {
                    MASK.into()
                };
            }
        }
    }
    change
}

/// Masks the Secrets' values that an object repeats, as a chart does with a password in a URL.
fn mask_copies(change: &mut Change) {
    let [before, after] = [&mut change.before, &mut change.after].map(|side| {
        let mut originals = BTreeMap::new();
        if let Some(object) = side {
            mask_below(object, &mut PointerBuf::new(), &mut originals);
        }
        originals
    });
    // A new value must still show as a change.
    for (pointer, old) in &before {
        if after.get(pointer).is_none_or(|new| new == old) {
            continue;
        }
        for (side, name) in [(&mut change.before, "before"), (&mut change.after, "after")] {
            if let Some(node) = side.as_mut().and_then(|side| side.pointer_mut(pointer)) {
                *node = node
                    .text()
                    .replace(MASK, &format!("{MASK} ({name})"))
                    .into();
            }
        }
    }
}

/// Notes in `originals` what each masked place held.
fn mask_below(node: &mut Value, place: &mut PointerBuf, originals: &mut BTreeMap<String, String>) {
    match node {
        Value::String(text) => {
            let masked = sensitive::redact_distinctive(text);
            if masked != *text {
                originals.insert(place.to_string(), std::mem::replace(text, masked));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                place.push_back(index);
                mask_below(item, place, originals);
                place.pop_back();
            }
        }
        Value::Object(map) => {
            let is_data = place.as_str() == "/data";
            for (key, value) in map.iter_mut().filter(|(key, _)| is_data || !is_name(key)) {
                place.push_back(key.as_str());
                mask_below(value, place, originals);
                place.pop_back();
            }
        }
        _ => {}
    }
}

/// A Secret often holds a name too, such as `postgres`. To mask that where it names something would only give it away.
fn is_name(field: &str) -> bool {
    const NAMES: [&str; 9] = [
        "apiVersion",
        "image",
        "key",
        "kind",
        "labels",
        "matchLabels",
        "name",
        "namespace",
        "selector",
    ];
    NAMES.contains(&field) || field.ends_with("Name")
}

fn redact_text(object: &mut Value) {
    fn walk(node: &mut Value) {
        match node {
            Value::String(text) => *text = sensitive::redact(text),
            Value::Array(items) => items.iter_mut().for_each(walk),
            Value::Object(map) => map.values_mut().for_each(walk),
            _ => {}
        }
    }
    let identity = [
        &["apiVersion"][..],
        &["kind"],
        &["metadata", "name"],
        &["metadata", "namespace"],
    ];
    let kept = identity.map(|path| (path, object.take_at(path)));
    walk(object);
    kept.into_iter()
        .filter_map(|(path, value)| Some((path, value?)))
        .for_each(|(path, value)| object.put(path, value));
}
