//! The fields in which two states of an object differ.

use crate::manifest::Json;
use serde_json::Value;
use std::collections::BTreeSet;

/// The lists whose entries are compared one by one, with the field that names an entry.
const KEYED_LISTS: [(&str, &str); 6] = [
    ("spec.topology.workers.*", "name"),
    ("spec.topology.variables", "name"),
    ("spec.topology.controlPlane.variables.overrides", "name"),
    ("spec.topology.workers.*.*.variables.overrides", "name"),
    ("spec.workers.*", "class"),
    ("spec.variables|patches", "name"),
];
/// Cluster API keeps a copy of the object here when it is read in an older version.
const CONVERSION_DATA: [&str; 3] = [
    "metadata",
    "annotations",
    "cluster.x-k8s.io/conversion-data",
];

/// One changed field.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    /// Keys of maps, and names of the entries of keyed lists.
    pub path: Vec<String>,
    /// The path as it is shown: `spec.topology.variables[size].value`.
    pub field: String,
    pub before: Value,
    pub after: Value,
}

impl Edit {
    pub fn steps(&self) -> Vec<&str> {
        self.path.iter().map(String::as_str).collect()
    }

    /// Whether it goes from absent to empty, or back.
    pub fn is_blank(&self) -> bool {
        is_blank(&self.before) && is_blank(&self.after)
    }

    fn below(&self, step: &str, field: String) -> Self {
        let mut path = self.path.clone();
        path.push(step.into());
        Self {
            path,
            field,
            ..Self::default()
        }
    }

    fn key(&self, key: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        self.below(key, format!("{}{dot}{key}", self.field))
    }

    fn entry(&self, name: &str) -> Self {
        self.below(name, format!("{}[{name}]", self.field))
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// What is left of `path` after the steps of `pattern`, in which `a|b` is either key, `*` is any one, and a last `**`
/// takes all the rest.
pub fn after_prefix<'p, 's>(pattern: &str, path: &'p [&'s str]) -> Option<&'p [&'s str]> {
    let mut rest = path;
    for choices in pattern.split_terminator('.') {
        if choices == "**" {
            return Some(&[]);
        }
        let (step, later) = rest.split_first()?;
        if choices != "*" && !choices.split('|').any(|choice| choice == *step) {
            return None;
        }
        rest = later;
    }
    Some(rest)
}

pub fn fits(pattern: &str, path: &[&str]) -> bool {
    after_prefix(pattern, path).is_some_and(<[_]>::is_empty)
}

pub fn between(before: &Value, after: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    collect(Edit::default(), before, after, &mut edits);
    edits.retain(|edit| edit.path != CONVERSION_DATA && !fits("status.**", &edit.steps()));
    edits
}

fn collect(place: Edit, before: &Value, after: &Value, edits: &mut Vec<Edit>) {
    if before == after {
        return;
    }
    let keys: BTreeSet<&String> = (before.entries().chain(after.entries()))
        .map(|(key, _)| key)
        .collect();
    let are_maps = [before, after]
        .iter()
        .all(|side| side.is_object() || side.is_null());
    if are_maps && !keys.is_empty() {
        for key in keys {
            collect(place.key(key), &before[key], &after[key], edits);
        }
    } else if let Some((old, new)) = entries_by_name(&place, before, after) {
        collect_entries(&place, &old, &new, edits);
    } else {
        edits.push(Edit {
            before: before.clone(),
            after: after.clone(),
            ..place
        });
    }
}

type Named<'a> = Vec<(&'a str, &'a Value)>;

/// `None` unless both sides are a keyed list in which no name is repeated.
fn entries_by_name<'a>(
    place: &Edit,
    before: &'a Value,
    after: &'a Value,
) -> Option<(Named<'a>, Named<'a>)> {
    let steps = place.steps();
    let (_, key) = KEYED_LISTS.iter().find(|(list, _)| fits(list, &steps))?;
    let named = |list: &'a Value| {
        let entries: Named = (list.items().iter())
            .map(|entry| (entry[key].text(), entry))
            .collect();
        let names: BTreeSet<&str> = entries.iter().map(|(name, _)| *name).collect();
        ((list.is_array() || list.is_null()) && names.len() == entries.len()).then_some(entries)
    };
    named(before).zip(named(after))
}

fn collect_entries(place: &Edit, old: &Named, new: &Named, edits: &mut Vec<Edit>) {
    fn find<'a>(entries: &Named<'a>, wanted: &str) -> Option<&'a Value> {
        let (_, entry) = entries.iter().find(|(name, _)| *name == wanted)?;
        Some(entry)
    }
    let names: BTreeSet<&str> = old.iter().chain(new).map(|(name, _)| *name).collect();
    for name in names {
        match (find(old, name), find(new, name)) {
            (Some(before), Some(after)) => collect(place.entry(name), before, after, edits),
            (before, after) => edits.push(Edit {
                before: before.cloned().unwrap_or_default(),
                after: after.cloned().unwrap_or_default(),
                ..place.entry(name)
            }),
        }
    }
    // Patches run in their order.
    if place.path == ["spec", "patches"] {
        let order = |own: &Named, other: &Named| -> Value {
            let names = own.iter().map(|(name, _)| *name);
            names.filter(|name| find(other, name).is_some()).collect()
        };
        let (before, after) = (order(old, new), order(new, old));
        if before != after {
            edits.push(Edit {
                before,
                after,
                ..place.clone()
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn fields(before: Value, after: Value) -> Vec<String> {
        let edits = between(&json!({"spec": before}), &json!({"spec": after}));
        edits.into_iter().map(|edit| edit.field).collect()
    }

    #[test]
    fn one_changed_variable_is_named() {
        let topology = |size: u8| {
            let variables =
                json!([{"name": "zone", "value": "a"}, {"name": "disk", "value": {"size": size}}]);
            json!({"topology": {"variables": variables}})
        };
        assert_eq!(
            fields(topology(1), topology(2)),
            ["spec.topology.variables[disk].value.size"]
        );
    }

    #[test]
    fn a_removed_map_is_each_of_its_entries() {
        let workers = json!({"machineDeployments": [{"name": "a"}, {"name": "b"}]});
        assert_eq!(
            fields(json!({"topology": {"workers": workers}}), json!({})),
            [
                "spec.topology.workers.machineDeployments[a]",
                "spec.topology.workers.machineDeployments[b]"
            ]
        );
    }

    #[test]
    fn an_empty_map_differs_from_none() {
        assert_eq!(fields(json!({"a": {}}), json!({})), ["spec.a"]);
    }

    #[test]
    fn only_patches_have_an_order() {
        let (a, b) = (json!({"name": "a"}), json!({"name": "b"}));
        assert_eq!(
            fields(
                json!({"patches": [a, b], "variables": [a, b]}),
                json!({"patches": [b, a], "variables": [b, a]})
            ),
            ["spec.patches"]
        );
    }

    #[test]
    fn a_list_with_a_repeated_name_is_compared_whole() {
        let twice = |value: u8| json!({"variables": [{"name": "a"}, {"name": "a", "x": value}]});
        assert_eq!(fields(twice(1), twice(2)), ["spec.variables"]);
    }
}
