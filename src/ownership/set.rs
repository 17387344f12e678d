//! Field sets, as `fieldsV1` has them: trees whose names are `f:KEY`, `k:{…}`, `v:VALUE`, and `.` for the node itself.

use crate::manifest::{
    Json,
    ownership::{self, Element},
};
use serde_json::{Map, Value, json};
use std::fmt;

/// One member of a field set, as the names that lead to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field(Vec<String>);

impl Field {
    pub fn of_keys(keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| format!("f:{key}")).collect())
    }

    pub fn join(&self, name: &str) -> Self {
        let mut names = self.0.clone();
        names.push(name.into());
        Self(names)
    }

    pub fn key(&self, key: &str) -> Self {
        self.join(&format!("f:{key}"))
    }

    /// The map keys on the way, without the list items.
    pub fn keys(&self) -> Vec<&str> {
        let names = self.0.iter();
        names.filter_map(|name| name.strip_prefix("f:")).collect()
    }

    pub fn is_item(&self) -> bool {
        self.0.last().is_some_and(|name| !name.starts_with("f:"))
    }

    /// What the set has of this field; null if nothing.
    pub fn within<'a>(&self, set: &'a Value) -> &'a Value {
        self.0.iter().fold(set, |set, name| &set[name])
    }

    pub fn value_in<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        self.0
            .iter()
            .try_fold(object, |node, name| child(node, name))
    }

    /// Whether the set has this field, or anything inside it.
    pub fn is_in(&self, set: &Value) -> bool {
        !self.within(set).is_null()
    }

    /// Whether the set has a node around this field as a whole.
    pub fn is_inside_a_leaf_of(&self, set: &Value) -> bool {
        let mut ancestors = self.0.iter().scan(set, |set, name| {
            *set = &set[name];
            Some(*set)
        });
        ancestors.any(|node| node.is_object() && is_empty(node))
    }

    pub fn add_to(&self, set: &mut Value) {
        if !self.is_in(set) {
            let names: Vec<&str> = self.0.iter().map(String::as_str).collect();
            set.put(&names, json!({}));
        }
    }

    /// Takes the field out with all that is inside it.
    pub fn remove_from(&self, set: &mut Value) {
        fn remove(set: &mut Value, names: &[String]) {
            let (Some(members), [name, rest @ ..]) = (set.as_object_mut(), names) else {
                return;
            };
            if let Some(below) = members.get_mut(name).filter(|_| !rest.is_empty()) {
                remove(below, rest);
                // An empty node would say that the set has that node as a whole.
                if !is_empty(below) {
                    return;
                }
            }
            members.remove(name);
        }
        if self.is_in(set) {
            remove(set, &self.0);
        }
    }
}

/// As the server names a field: `.spec.containers[name="web"].image`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for name in &self.0 {
            match Element::parse(name) {
                Some(Element::Keyed(key)) => {
                    let pairs = key.entries().map(|(key, value)| format!("{key}={value}"));
                    write!(f, "[{}]", pairs.collect::<Vec<_>>().join(","))?;
                }
                Some(Element::Whole(value)) => write!(f, "[={value}]")?,
                None => write!(f, ".{}", name.strip_prefix("f:").unwrap_or(name))?,
            }
        }
        Ok(())
    }
}

pub fn is_empty(set: &Value) -> bool {
    set.entries().next().is_none()
}

/// Whether the set names nothing inside its node.
pub fn is_leaf(set: &Value) -> bool {
    members(set).next().is_none()
}

/// The names inside a node, with what the set has of each.
pub fn members(set: &Value) -> impl Iterator<Item = (&String, &Value)> {
    set.entries().filter(|(name, _)| *name != ".")
}

/// The part of the set that is about one key of a map.
pub fn below<'a>(set: &'a Value, key: &str) -> &'a Value {
    &set[format!("f:{key}")]
}

/// The part of the set that is about one item of a list.
pub fn below_item<'a>(set: &'a Value, item: &Value) -> &'a Value {
    ownership::element(set, item).unwrap_or(&Value::Null)
}

/// What a member's name points at in a map or a list.
pub fn child<'a>(node: &'a Value, name: &str) -> Option<&'a Value> {
    if let Some(key) = name.strip_prefix("f:") {
        return node.get(key).filter(|child| !child.is_null());
    }
    let element = Element::parse(name)?;
    node.items().iter().find(|item| element.names(item))
}

pub fn union<'a>(sets: impl IntoIterator<Item = &'a Value>) -> Value {
    let mut all = json!({});
    for set in sets.into_iter().filter(|set| set.is_object()) {
        json_patch::merge(&mut all, set);
    }
    all
}

/// The members that `content` has too.
pub fn within(set: &Value, content: &Value) -> Value {
    let mut kept = Map::new();
    for (name, below) in members(set) {
        if let Some(child) = child(content, name) {
            kept.insert(name.clone(), within(below, child));
        }
    }
    if set.get(".").is_some() && !kept.is_empty() {
        kept.insert(".".into(), json!({}));
    }
    kept.into()
}

/// The node with only what the set has of it.
pub fn select(node: &Value, set: &Value) -> Value {
    match node {
        Value::Object(map) if !is_leaf(set) => {
            let owned = map.iter().filter_map(|(key, child)| {
                Some((key, select(child, set.get(format!("f:{key}"))?)))
            });
            owned.collect()
        }
        Value::Array(items) if !is_leaf(set) => {
            let owned = items
                .iter()
                .filter_map(|item| Some(select(item, ownership::element(set, item)?)));
            owned.collect()
        }
        _ => node.clone(),
    }
}

/// The item of a live list that a manifest's item stands for, with its name in the list's set.
pub fn counterpart<'a>(
    item: &Value,
    live: &'a Value,
    set: &'a Value,
) -> Option<(&'a str, &'a Value)> {
    members(set).find_map(|(name, _)| {
        let element = Element::parse(name).filter(|element| element.names(item))?;
        let own = live.items().iter().find(|own| element.names(own))?;
        Some((name.as_str(), own))
    })
}

/// A map of a manifest beside the same map of the live object.
pub struct Pair<'a> {
    pub field: Field,
    pub wanted: &'a Value,
    pub live: &'a Value,
}

/// Every map that both objects have. `known` is all managers' fields, which tell how the items of a list are matched.
pub fn pairs<'a>(wanted: &'a Value, live: &'a Value, known: &'a Value) -> Vec<Pair<'a>> {
    let mut found = Vec::new();
    let mut open = vec![(Field::default(), wanted, live, known)];
    while let Some((field, wanted, live, known)) = open.pop() {
        for item in wanted.items() {
            if let Some((name, own)) = counterpart(item, live, known) {
                open.push((field.join(name), item, own, &known[name]));
            }
        }
        if !wanted.is_object() || !live.is_object() {
            continue;
        }
        for (key, value) in wanted.entries() {
            if value.is_object() || value.is_array() {
                open.push((field.key(key), value, &live[key], below(known, key)));
            }
        }
        found.push(Pair {
            field,
            wanted,
            live,
        });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_reads_as_the_server_writes_it() {
        let port = Field::of_keys(&["spec", "ports"]).join(r#"k:{"port":80,"protocol":"TCP"}"#);
        assert_eq!(
            port.key("name").to_string(),
            r#".spec.ports[port=80,protocol="TCP"].name"#
        );
    }

    #[test]
    fn removing_a_field_leaves_no_claim_on_its_parent() {
        let mut set = json!({"f:a": {"f:b": {}}, "f:c": {}});
        Field::of_keys(&["a", "b"]).remove_from(&mut set);
        Field::of_keys(&["c", "d"]).remove_from(&mut set);
        assert_eq!(set, json!({"f:c": {}}));
    }

    #[test]
    fn a_port_without_a_protocol_is_not_the_udp_one() {
        let udp = r#"k:{"port":53,"protocol":"UDP"}"#;
        let tcp = r#"k:{"port":53,"protocol":"TCP"}"#;
        let set = json!({udp: {}, tcp: {}});
        assert_eq!(within(&set, &json!([{"port": 53}])), json!({tcp: {}}));
    }
}
