//! The merge patches that kubectl and Helm make for a custom resource, which replace every list whole.

use crate::manifest::Json;
use serde_json::{Map, Value};

/// Which of the manifest's fields a patch has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sends {
    /// kubectl, which so repairs drift.
    All,
    /// Helm, which compares the manifest with the last one and not with the object.
    Changes,
}

/// The live object once `manifest` has followed `last`.
pub fn applied(live: &Value, last: &Value, manifest: &Value, sends: Sends) -> Value {
    let mut object = live.clone();
    json_patch::merge(&mut object, &between(last, manifest, sends));
    object
}

fn between(last: &Value, manifest: &Value, sends: Sends) -> Value {
    let mut patch = Map::new();
    for (key, _) in last
        .entries()
        .filter(|(key, _)| manifest.get(key).is_none())
    {
        patch.insert(key.clone(), Value::Null);
    }
    for (key, wanted) in manifest.entries() {
        let earlier = last.get(key);
        match earlier {
            _ if sends == Sends::Changes && earlier == Some(wanted) => {}
            Some(earlier) if earlier.is_object() && wanted.is_object() => {
                patch.insert(key.clone(), between(earlier, wanted, sends));
            }
            _ => _ = patch.insert(key.clone(), wanted.clone()),
        }
    }
    patch.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_dropped_map_takes_the_keys_of_others_along_and_only_kubectl_repairs_drift() {
        let live =
            json!({"dropped": {"ours": 1, "theirs": 1}, "kept": {"drifted": 2, "theirs": 1}});
        let last = json!({"dropped": {"ours": 1}, "kept": {"drifted": 1}});
        let manifest = json!({"kept": {"drifted": 1}});
        assert_eq!(
            applied(&live, &last, &manifest, Sends::All),
            json!({"kept": {"drifted": 1, "theirs": 1}})
        );
        assert_eq!(
            applied(&live, &last, &manifest, Sends::Changes),
            json!({"kept": {"drifted": 2, "theirs": 1}})
        );
    }
}
