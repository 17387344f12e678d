//! Fields that a manifest sets when its object is created, and then leaves to others.

use super::{
    managers::{ApplyIdentity, ManagerKind},
    migration::OwnershipMigration,
    set,
};
use crate::{
    jsonpath::Path,
    manifest::{Json, Object, ownership},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use json_patch::jsonptr::Token;
use serde_json::{Value, json};

/// Where built-in kinds have a `caBundle`.
const CA_BUNDLES: [(&str, &str); 4] = [
    ("APIService", "$.spec.caBundle"),
    (
        "CustomResourceDefinition",
        "$.spec.conversion.webhook.clientConfig.caBundle",
    ),
    (
        "MutatingWebhookConfiguration",
        "$.webhooks[*].clientConfig.caBundle",
    ),
    (
        "ValidatingWebhookConfiguration",
        "$.webhooks[*].clientConfig.caBundle",
    ),
];

/// Who decides a workload's number of replicas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    Manifest,
    Autoscaler,
}

/// The shared fields of one object, as JSON pointers. A list may be in another order in each of the two documents.
#[derive(Default)]
pub struct Shared {
    in_desired: Vec<String>,
    in_live: Vec<String>,
}

impl Shared {
    pub fn find(
        desired: &Value,
        live: &Value,
        ignored: &[Path],
        scaling: Scaling,
        apply_identity: ApplyIdentity,
    ) -> Self {
        let mut shared = Self::default();
        for path in ignored {
            shared.in_desired.extend(path.locate(desired));
            shared.in_live.extend(path.locate(live));
        }
        if scaling == Scaling::Autoscaler {
            shared.in_live.push("/spec/replicas".into());
        }
        shared
            .in_desired
            .extend(injected_bundles(desired, live, apply_identity));
        shared
    }

    /// Makes `desired` keep these fields as they are in `live`: what is ours is sent again, and the rest is left out.
    ///
    /// No value can be overtaken meanwhile, since every write is conditional on the version that was read.
    pub fn keep(&self, desired: &mut Value, live: &Value, apply_identity: ApplyIdentity) {
        if self.in_desired.is_empty() && self.in_live.is_empty() {
            return;
        }
        let known = set::union(
            apply_identity
                .manager_kinds(live)
                .map(|(_, entry)| &entry["fieldsV1"]),
        );
        let appliers = apply_identity
            .manager_kinds(live)
            .filter(|(manager_kind, _)| {
                !matches!(manager_kind, ManagerKind::Person | ManagerKind::Other)
            });
        let inherited = OwnershipMigration::inheritance(live, desired, apply_identity);
        let held = set::union(
            appliers
                .map(|(_, entry)| &entry["fieldsV1"])
                .chain([&inherited]),
        );
        let root = Place {
            in_desired: String::new(),
            in_live: String::new(),
            known: &known,
            held: &held,
        };
        self.descend(desired, live, &root);
    }

    fn has(&self, place: &Place) -> bool {
        self.in_desired.contains(&place.in_desired) || self.in_live.contains(&place.in_live)
    }

    fn has_any_below(&self, place: &Place) -> bool {
        let is_below = |pointers: &[String], parent: &str| {
            pointers.iter().any(|pointer| {
                pointer
                    .strip_prefix(parent)
                    .is_some_and(|rest| rest.starts_with('/'))
            })
        };
        is_below(&self.in_desired, &place.in_desired) || is_below(&self.in_live, &place.in_live)
    }

    fn descend(&self, desired: &mut Value, live: &Value, place: &Place) {
        match desired {
            Value::Object(_) => self.map(desired, live, place),
            Value::Array(items) => self.list(items, live, place),
            _ => {}
        }
    }

    fn map(&self, desired: &mut Value, live: &Value, place: &Place) {
        let mut keys: Vec<String> = desired
            .entries()
            .chain(live.entries())
            .map(|(key, _)| key.clone())
            .collect();
        keys.sort();
        keys.dedup();
        for key in keys {
            let inner = place.of_key(&key);
            let own = &live[&key];
            if self.has(&inner) {
                match inner.held_part(own) {
                    Some(part) => desired.put(&[&key], part),
                    None => _ = desired.take_at(&[&key]),
                }
            } else if !self.has_any_below(&inner) {
                continue;
            } else if let Some(wanted) = desired.get_mut(&key) {
                self.descend(wanted, own, &inner);
            } else if own.is_object() || own.is_array() {
                let empty = if own.is_object() {
                    json!({})
                } else {
                    json!([])
                };
                let mut kept = empty.clone();
                self.descend(&mut kept, own, &inner);
                if kept != empty {
                    desired.put(&[&key], kept);
                }
            }
        }
    }

    fn list(&self, desired: &mut Vec<Value>, live: &Value, place: &Place) {
        let mut unmatched: Vec<(usize, &Value)> = live.items().iter().enumerate().collect();
        let mut kept = Vec::new();
        for (index, mut item) in std::mem::take(desired).into_iter().enumerate() {
            let is_same = |(live_index, own): &(usize, &Value)| match set::counterpart(
                &item,
                live,
                place.known,
            ) {
                Some((_, counterpart)) => std::ptr::eq(counterpart, *own),
                None if !set::is_leaf(place.known) => false,
                None if item["name"].is_string() => item["name"] == own["name"],
                None => *live_index == index,
            };
            // A new item is being created, so it is written whole.
            let Some(found) = unmatched.iter().position(is_same) else {
                kept.push(item);
                continue;
            };
            let (live_index, own) = unmatched.remove(found);
            let inner = place.of_item(Some(index), live_index, own);
            if self.has(&inner) {
                kept.extend(inner.held_part(own));
            } else {
                self.descend(&mut item, own, &inner);
                kept.push(item);
            }
        }
        for (live_index, own) in unmatched {
            let inner = place.of_item(None, live_index, own);
            if self.has(&inner) {
                kept.extend(inner.held_part(own));
            }
        }
        *desired = kept;
    }
}

/// One node, in both documents and in the field sets.
struct Place<'a> {
    in_desired: String,
    in_live: String,
    /// All managers' fields. Inside a node that is only ever replaced whole, this is that node's empty set.
    known: &'a Value,
    /// The fields of kstack and of those whom it may succeed.
    held: &'a Value,
}

impl Place<'_> {
    fn is_whole(&self) -> bool {
        self.known.is_object() && set::is_leaf(self.known)
    }

    fn of_key(&self, key: &str) -> Self {
        let token = Token::new(key);
        self.child(token.encoded(), token.encoded(), |set| set::below(set, key))
    }

    fn of_item(&self, in_desired: Option<usize>, in_live: usize, item: &Value) -> Self {
        let in_desired = in_desired.map_or("-".into(), |index| index.to_string());
        self.child(&in_desired, &in_live.to_string(), |set| {
            set::below_item(set, item)
        })
    }

    fn child(&self, in_desired: &str, in_live: &str, below: impl Fn(&Value) -> &Value) -> Self {
        let (known, held) = if self.is_whole() {
            // To leave a part out of such a node would be to remove it, so all of it counts as held.
            (self.known, self.known)
        } else {
            (below(self.known), below(self.held))
        };
        Self {
            in_desired: format!("{}/{in_desired}", self.in_desired),
            in_live: format!("{}/{in_live}", self.in_live),
            known,
            held,
        }
    }

    fn held_part(&self, live: &Value) -> Option<Value> {
        (!live.is_null() && !self.held.is_null()).then(|| set::select(live, self.held))
    }
}

/// The pointers to the manifest's placeholders for a `caBundle`, if someone else has filled one in.
fn injected_bundles(desired: &Value, live: &Value, apply_identity: ApplyIdentity) -> Vec<String> {
    let Some((_, path)) = CA_BUNDLES.iter().find(|(kind, _)| *kind == desired.kind()) else {
        return Vec::new();
    };
    let mut others = apply_identity
        .manager_kinds(live)
        .filter(|(manager_kind, _)| {
            matches!(manager_kind, ManagerKind::Person | ManagerKind::Other)
        });
    let is_injected = others.any(|(_, entry)| has_bundle(&entry["fieldsV1"]))
        || ownership::entries(live).next().is_none();
    let Some(path) = Path::parse(path).ok().filter(|_| is_injected) else {
        return Vec::new();
    };
    let is_placeholder = |pointer: &String| {
        let text = desired.pointer(pointer).map_or("", Json::text);
        let bundle = STANDARD
            .decode(text.split_whitespace().collect::<String>())
            .unwrap_or_default();
        !String::from_utf8_lossy(&bundle).contains("BEGIN CERTIFICATE")
            || asks_for_injection(desired)
    };
    path.locate(desired)
        .into_iter()
        .filter(is_placeholder)
        .collect()
}

fn has_bundle(fields: &Value) -> bool {
    set::members(fields)
        .any(|(name, below)| name == "f:caBundle" || (name != "f:versions" && has_bundle(below)))
}

fn asks_for_injection(object: &Value) -> bool {
    let mut keys = object["metadata"]["annotations"]
        .entries()
        .map(|(key, _)| key);
    keys.any(|key| {
        key.starts_with("cert-manager.io/inject-") || key.ends_with(".openshift.io/inject-cabundle")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ownership::managers::Conflicts;

    fn kept(mut desired: Value, mut live: Value, ours: Value, theirs: Value, path: &str) -> Value {
        let entries = json!([
            {"manager": "kstack", "operation": "Apply", "fieldsV1": ours},
            {"manager": "operator", "operation": "Update", "fieldsV1": theirs},
        ]);
        live.put(&["metadata", "managedFields"], entries);
        let apply_identity = ApplyIdentity {
            manager: "kstack",
            owner: None,
            conflicts: Conflicts::Refuse,
        };
        let paths = [Path::parse(path).unwrap()];
        Shared::find(&desired, &live, &paths, Scaling::Manifest, apply_identity).keep(
            &mut desired,
            &live,
            apply_identity,
        );
        desired
    }

    #[test]
    fn our_part_is_sent_as_it_is_now_and_theirs_is_left_out() {
        let result = kept(
            json!({"data": {"a": "new", "b": "new", "c": "new"}}),
            json!({"data": {"a": "old", "b": "edited"}}),
            json!({"f:data": {"f:a": {}}}),
            json!({"f:data": {"f:b": {}}}),
            "$.data.*",
        );
        assert_eq!(result, json!({"data": {"a": "old"}}));
    }

    #[test]
    fn a_field_inside_a_list_that_is_replaced_whole_takes_the_live_value() {
        let result = kept(
            json!({"routes": [{"name": "new", "weight": 0}, {"name": "a", "weight": 100}]}),
            json!({"routes": [{"name": "a", "weight": 70}]}),
            json!({}),
            json!({"f:routes": {}}),
            "$.routes[*].weight",
        );
        assert_eq!(
            result["routes"],
            json!([{"name": "new", "weight": 0}, {"name": "a", "weight": 70}])
        );
    }

    #[test]
    fn a_field_that_the_manifest_no_longer_has_is_kept_too() {
        let result = kept(
            json!({}),
            json!({"spec": {"a": 1, "b": 2}}),
            json!({"f:spec": {"f:a": {}, "f:b": {}}}),
            json!({}),
            "$.spec.a",
        );
        assert_eq!(result, json!({"spec": {"a": 1}}));
    }
}
