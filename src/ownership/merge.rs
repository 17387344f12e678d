//! An apply worked out here, for where the server cannot do it or cannot be asked.
//!
//! There is no schema. The managers' field sets show which lists merge by key, and which nodes are replaced whole.

use super::{intact::IntactCheck, set};
use crate::manifest::{Json, Object, is_builtin, ownership::Element};
use serde_json::Value;

/// What becomes of a live node that the manifest replaces whole, and that has all of the manifest's content and more.
#[derive(Clone, Copy, PartialEq)]
pub enum Extras {
    /// They go. The server fills its defaults in again.
    Drop,
    /// They are taken for defaults.
    Keep,
}

/// The live object with `ours` replaced by `desired`. What is also `theirs` stays.
pub fn applied(
    live: &Value,
    desired: &Value,
    ours: &Value,
    theirs: &Value,
    extras: Extras,
) -> Value {
    let merger = Merger {
        check: IntactCheck::of(desired),
        extras,
    };
    merger.map(live, desired, Owners { ours, theirs })
}

/// Whether the manifest empties a map or a list in which we had something. Server-side apply would leave a null for the
/// map and nothing for the list, which only a built-in kind takes for an empty one.
pub fn empties_a_node(desired: &Value, ours: &Value) -> bool {
    fn any(desired: &Value, ours: &Value, lists_count: bool) -> bool {
        set::members(ours).any(|(name, below)| match set::child(desired, name) {
            _ if name == "f:metadata" => false,
            // An empty map is ours as a whole, and goes as a whole once it has nothing but empty lists.
            Some(wanted) if set::is_leaf(below) => {
                lists_count && wanted.entries().next().is_some() && has_no_member(wanted)
            }
            Some(Value::Array(items)) if items.is_empty() => lists_count,
            Some(wanted) => {
                (wanted.is_object() && has_no_member(wanted)) || any(wanted, below, lists_count)
            }
            None => false,
        })
    }
    any(desired, ours, !is_builtin(desired.group()))
}

/// Nobody owns an empty list, so a map of only those counts as empty.
fn has_no_member(map: &Value) -> bool {
    map.entries()
        .all(|(_, value)| value.as_array().is_some_and(Vec::is_empty))
}

#[derive(Clone, Copy)]
struct Owners<'a> {
    ours: &'a Value,
    theirs: &'a Value,
}

impl<'a> Owners<'a> {
    fn of_key(self, key: &str) -> Self {
        Self {
            ours: set::below(self.ours, key),
            theirs: set::below(self.theirs, key),
        }
    }

    fn of_item(self, item: &Value) -> Self {
        Self {
            ours: set::below_item(self.ours, item),
            theirs: set::below_item(self.theirs, item),
        }
    }

    /// Whether nobody owns anything inside the node.
    fn see_no_parts(self) -> bool {
        set::is_leaf(self.ours) && set::is_leaf(self.theirs)
    }

    fn is_unowned(self) -> bool {
        self.ours.is_null() && self.theirs.is_null()
    }

    fn any_element(self) -> Option<Element> {
        let mut names = set::members(self.ours).chain(set::members(self.theirs));
        names.find_map(|(name, _)| Element::parse(name))
    }
}

struct Merger {
    check: IntactCheck,
    extras: Extras,
}

impl Merger {
    fn node(&self, live: &Value, desired: &Value, owners: Owners) -> Value {
        if live.is_object()
            && desired.is_object()
            && (owners.is_unowned() || !owners.see_no_parts())
        {
            return self.map(live, desired, owners);
        }
        if let (Value::Array(live), Value::Array(desired)) = (live, desired)
            && let Some(sample) = owners.any_element()
        {
            return self.list(live, desired, &sample, owners);
        }
        if self.extras == Extras::Keep && self.check.holds(live, desired) {
            return live.clone();
        }
        desired.clone()
    }

    fn map(&self, live: &Value, desired: &Value, owners: Owners) -> Value {
        let mut merged = serde_json::Map::new();
        for (key, own) in live.entries().filter(|(key, _)| desired.get(key).is_none()) {
            if let Some(rest) = self.remainder(own, owners.of_key(key)) {
                merged.insert(key.clone(), rest);
            }
        }
        for (key, wanted) in desired.entries() {
            let value = self.node(&live[key], wanted, owners.of_key(key));
            if !value.is_null() {
                merged.insert(key.clone(), value);
            }
        }
        merged.into()
    }

    /// What stays of a field that the manifest does not have.
    fn remainder(&self, live: &Value, owners: Owners) -> Option<Value> {
        match live {
            _ if owners.ours.is_null() => Some(live.clone()),
            _ if owners.theirs.is_null() => None,
            _ if owners.see_no_parts() => Some(live.clone()),
            Value::Array(_) => Some(self.node(live, &Value::Array(Vec::new()), owners)),
            _ => Some(self.map(live, &Value::Null, owners)),
        }
    }

    fn list(&self, live: &[Value], desired: &[Value], sample: &Element, owners: Owners) -> Value {
        let keys = |items: &[Value]| -> Vec<Value> {
            items.iter().map(|item| sample.key_of(item)).collect()
        };
        let (live_keys, desired_keys) = (keys(live), keys(desired));
        let mut merged = Vec::new();
        for (position, (item, key)) in desired.iter().zip(&desired_keys).enumerate() {
            let mut twins = (live.iter().zip(&live_keys)).filter(|(_, own)| *own == key);
            let earlier = desired_keys[..position].iter().filter(|own| *own == key);
            let is_repeated = twins.clone().count() > 1
                || desired_keys.iter().filter(|own| *own == key).count() > 1;
            let value = match twins.nth(earlier.count()) {
                // One field set stands for all the items of a key, so it does not tell what each has.
                Some((own, _)) if is_repeated && !self.check.holds(own, item) => item.clone(),
                Some((own, _)) => self.node(own, item, owners.of_item(own)),
                None => item.clone(),
            };
            merged.push((key, value));
        }
        // An item of someone else's stays behind the one that it follows now.
        let mut place = 0;
        for (item, key) in live.iter().zip(&live_keys) {
            if desired_keys.contains(key) {
                let last = merged.iter().rposition(|(own, _)| *own == key);
                place = place.max(last.map_or(0, |position| position + 1));
            } else if let Some(rest) = self.remaining_item(item, owners.of_item(item)) {
                merged.insert(place, (key, rest));
                place += 1;
            }
        }
        merged.into_iter().map(|(_, item)| item).collect()
    }

    /// To own a field of an item is not to own the item.
    fn remaining_item(&self, item: &Value, owners: Owners) -> Option<Value> {
        let is_theirs = owners.theirs.get(".").is_some() || set::is_leaf(owners.theirs);
        if owners.ours.is_null() || is_theirs {
            self.remainder(item, owners)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn item(name: &str) -> String {
        format!(r#"k:{{"name":"{name}"}}"#)
    }

    fn merged(live: Value, desired: Value, ours: Value, theirs: Value) -> Value {
        applied(&live, &desired, &ours, &theirs, Extras::Drop)
    }

    #[test]
    fn only_what_is_ours_alone_goes() {
        let result = merged(
            json!({"data": {"ours": 1, "shared": 1, "theirs": 1, "default": 1}}),
            json!({"data": {"new": 2}}),
            json!({"f:data": {"f:ours": {}, "f:shared": {}}}),
            json!({"f:data": {"f:shared": {}, "f:theirs": {}}}),
        );
        let expected = json!({"new": 2, "shared": 1, "theirs": 1, "default": 1});
        assert_eq!(result["data"], expected);
    }

    #[test]
    fn a_keyed_list_keeps_foreign_items_in_place_and_repeats_apart() {
        let result = merged(
            json!({"env": [{"name": "A", "value": "1"}, {"name": "X"}, {"name": "B"}]}),
            json!({"env": [{"name": "A", "valueFrom": {}}, {"name": "A", "value": "2"}]}),
            json!({"f:env": {item("A"): {".": {}, "f:value": {}}, item("B"): {}}}),
            json!({"f:env": {item("X"): {}}}),
        );
        let expected =
            json!([{"name": "A", "valueFrom": {}}, {"name": "A", "value": "2"}, {"name": "X"}]);
        assert_eq!(result["env"], expected);
    }

    #[test]
    fn a_node_that_is_owned_whole_is_replaced_whole() {
        let result = merged(
            json!({"selector": {"a": 1, "b": 1}}),
            json!({"selector": {"a": 1}}),
            json!({"f:selector": {}}),
            json!({}),
        );
        assert_eq!(result, json!({"selector": {"a": 1}}));
    }

    #[test]
    fn a_map_is_emptied_only_if_we_had_something_in_it() {
        let desired = json!({"spec": {"map": {}}});
        assert!(empties_a_node(
            &desired,
            &json!({"f:spec": {"f:map": {"f:a": {}}}})
        ));
        assert!(!empties_a_node(&desired, &json!({"f:spec": {"f:map": {}}})));
    }
}
