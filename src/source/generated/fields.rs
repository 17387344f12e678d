//! The fields in which an object differs from render to render, each beside what it was before.

use super::pattern::{Pattern, decoded, encoded};
use crate::manifest::{Json, Object};
use json_patch::jsonptr::PointerBuf;
use serde_json::Value;

pub struct Rendered {
    pub body: Value,
    /// The same object in other renders.
    pub others: Vec<Value>,
    /// As it is live, and as it was stored, the better one first.
    pub formers: Vec<Value>,
}

pub struct Field {
    pub pointer: String,
    /// Its key, or the name of the variable that it is the value of.
    pub label: String,
    pub value: Value,
    pub others: Vec<Value>,
    /// What may have been the same field.
    pub formers: Vec<Value>,
}

/// A Secret with each of its values in both `data` and `stringData`.
pub fn with_both_spellings(object: &Value) -> Value {
    let mut both = object.clone();
    if object.id().is_secret() {
        for (key, value) in object["data"].entries() {
            both.put(&["stringData", key], decoded(value.text()));
        }
        for (key, value) in object["stringData"].entries() {
            both.put(&["stringData", key], value.clone());
            both.put(&["data", key], encoded(value.text()));
        }
    }
    both
}

pub fn of(object: &Rendered) -> Vec<Field> {
    beside(
        object,
        &Vec::from_iter(object.formers.iter().map(with_both_spellings)),
    )
}

fn beside(object: &Rendered, formers: &[Value]) -> Vec<Field> {
    let mut walk = Walk::default();
    walk.visit(
        "",
        &object.body,
        object.others.iter().collect(),
        formers.iter().collect(),
    );
    walk.fields
}

/// Gives the object the generated values of another render.
pub fn take_from(object: &mut Rendered, render: &Value) {
    for field in beside(object, std::slice::from_ref(render)) {
        if let Some((node, value)) = object
            .body
            .pointer_mut(&field.pointer)
            .zip(field.formers.first())
        {
            node.clone_from(value);
        }
    }
}

/// Whether another render could have given it this name.
pub fn could_be_named(object: &Rendered, name: &str) -> bool {
    let others = Vec::from_iter(object.others.iter().map(|other| other.name().to_owned()));
    Pattern::of(object.body.name(), &others).fit(name).is_some()
}

#[derive(Default)]
struct Walk {
    pointer: PointerBuf,
    fields: Vec<Field>,
}

impl Walk {
    fn visit(
        &mut self,
        label: &str,
        node: &Value,
        mut others: Vec<&Value>,
        mut formers: Vec<&Value>,
    ) {
        others.retain(|other| *other != node && !other.is_null());
        formers.retain(|former| !former.is_null());
        if others.is_empty() {
            return;
        }
        match node {
            Value::Object(map) => {
                for (key, child) in map {
                    let label = node["name"]
                        .as_str()
                        .filter(|_| key == "value")
                        .unwrap_or(key);
                    self.pointer.push_back(key.as_str());
                    let others = others.iter().map(|other| &other[key]).collect();
                    self.visit(
                        label,
                        child,
                        others,
                        formers.iter().map(|former| &former[key]).collect(),
                    );
                    self.pointer.pop_back();
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    let changed = others.iter().filter(|other| !other.items().contains(item));
                    let others = changed
                        .filter_map(|other| counterparts(items, index, other).next())
                        .collect();
                    let formers = formers
                        .iter()
                        .flat_map(|former| counterparts(items, index, former))
                        .collect();
                    self.pointer.push_back(index);
                    self.visit(label, item, others, formers);
                    self.pointer.pop_back();
                }
            }
            Value::Null => {}
            _ => {
                formers.retain(|former| !former.is_array() && !former.is_object() && *former != "");
                self.fields.push(Field {
                    pointer: self.pointer.to_string(),
                    label: label.into(),
                    value: node.clone(),
                    others: others.into_iter().cloned().collect(),
                    formers: formers.into_iter().cloned().collect(),
                });
            }
        }
    }
}

/// What may be the same item in another list: its namesake, or else those that no other item accounts for, the nearest first.
fn counterparts<'a>(
    items: &[Value],
    index: usize,
    list: &'a Value,
) -> impl Iterator<Item = &'a Value> + use<'a> {
    let name = &items[index]["name"];
    let mut found = Vec::from_iter(
        list.items()
            .iter()
            .enumerate()
            .filter(|(_, own)| name.is_string() && own["name"] == *name),
    );
    if found.is_empty() {
        let is_accounted_for = |own: &Value| {
            items
                .iter()
                .any(|item| item == own || (own["name"].is_string() && item["name"] == own["name"]))
        };
        found.extend(
            list.items()
                .iter()
                .enumerate()
                .filter(|(_, own)| !is_accounted_for(own)),
        );
    }
    found.sort_by_key(|(position, _)| position.abs_diff(index));
    found.into_iter().map(|(_, own)| own)
}
