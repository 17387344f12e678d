//! An object before and after a write, in a form that is safe to show.

use super::{
    Json, Object,
    sensitive::{self, MASK},
    yaml,
};
use json_patch::jsonptr::PointerBuf;
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};

/// Stands for a value in a preview.
pub const UNKNOWN: &str = "(known after apply)";

/// Every report shows these.
const IDENTITY: [&str; 4] = [
    "/apiVersion",
    "/kind",
    "/metadata/name",
    "/metadata/namespace",
];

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
    let original = (!pointers.is_empty()).then(|| change.clone());
    if sensitive::has_unknown_decrypted() {
        mask_what_goes(&mut change);
    }
    let Some(original) = original else {
        mask_copies(&mut change);
        return change;
    };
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
            mask_below(
                object,
                &mut PointerBuf::new(),
                sensitive::redact_distinctive,
                &mut originals,
            );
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
fn mask_below(
    node: &mut Value,
    place: &mut PointerBuf,
    redact: fn(&str) -> String,
    originals: &mut BTreeMap<String, String>,
) {
    match node {
        _ if IDENTITY.contains(&place.as_str()) => {}
        Value::String(text) => {
            let masked = redact(text);
            if masked != *text {
                originals.insert(place.to_string(), std::mem::replace(text, masked));
            }
        }
        Value::Number(_) if is_decrypted(node) => {
            originals.insert(
                place.to_string(),
                std::mem::replace(node, MASK.into()).to_string(),
            );
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                place.push_back(index);
                mask_below(item, place, redact, originals);
                place.pop_back();
            }
        }
        Value::Object(map) => {
            let is_data = place.as_str() == "/data";
            for (key, value) in map {
                place.push_back(key.as_str());
                let redact = if !is_data && is_name(key) {
                    sensitive::redact_decrypted
                } else {
                    redact
                };
                mask_below(value, place, redact, originals);
                place.pop_back();
            }
        }
        _ => {}
    }
}

fn is_decrypted(number: &Value) -> bool {
    sensitive::redact_decrypted(&number.to_string()) == MASK
}

/// Any line that the change takes away may be a value that was decrypted for an earlier run.
fn mask_what_goes(change: &mut Change) {
    fn each_leaf(node: &mut Value, visit: &mut impl FnMut(&mut Value)) {
        match node {
            Value::Array(items) => items.iter_mut().for_each(|item| each_leaf(item, visit)),
            Value::Object(map) => map.values_mut().for_each(|child| each_leaf(child, visit)),
            Value::String(_) | Value::Number(_) => visit(node),
            Value::Null | Value::Bool(_) => {}
        }
    }
    let text_of = |leaf: &Value| leaf.as_str().map_or_else(|| leaf.to_string(), String::from);
    let Some(before) = &mut change.before else {
        return;
    };
    let mut staying = HashSet::from([String::new()]);
    staying.extend(
        IDENTITY
            .iter()
            .filter_map(|pointer| before.pointer(pointer))
            .map(text_of),
    );
    if let Some(after) = &mut change.after {
        each_leaf(after, &mut |leaf| {
            staying.extend(text_of(leaf).split('\n').map(String::from))
        });
    }
    let former = format!("{MASK} (before)");
    each_leaf(before, &mut |leaf| {
        let text = text_of(leaf);
        let lines = text.split('\n').map(|line| {
            if staying.contains(line) {
                line
            } else {
                &former
            }
        });
        let masked = Vec::from_iter(lines).join("\n");
        if masked != text {
            *leaf = masked.into();
        }
    });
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
            Value::Number(_) if is_decrypted(node) => *node = MASK.into(),
            Value::Array(items) => items.iter_mut().for_each(walk),
            Value::Object(map) => map.values_mut().for_each(walk),
            _ => {}
        }
    }
    let kept = IDENTITY.map(|pointer| object.pointer_mut(pointer).map(Value::take));
    walk(object);
    for (pointer, value) in IDENTITY.into_iter().zip(kept) {
        if let Some((node, value)) = object.pointer_mut(pointer).zip(value) {
            *node = value;
        }
    }
}
