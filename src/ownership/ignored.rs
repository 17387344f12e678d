//! What a write has asked for and not got.

use super::{
    intact::IntactCheck,
    set::{self, Field},
};
use crate::manifest::{Json, ownership};
use serde_json::Value;

fn all_fields(object: &Value) -> Value {
    set::union(ownership::entries(object).map(|entry| &entry["fieldsV1"]))
}

fn is_in_the_body(field: &Field) -> bool {
    field
        .keys()
        .first()
        .is_some_and(|key| !["metadata", "status"].contains(key))
}

/// The fields of the manifest that the object lacks, as when a feature gate is off. With `counts_values`, also those that have
/// another value.
pub fn missing(desired: &Value, written: &Value, counts_values: bool) -> Vec<Field> {
    let (check, known) = (IntactCheck::of(desired), all_fields(written));
    let mut fields = Vec::new();
    for pair in set::pairs(desired, written, &known) {
        for (key, wanted) in pair.wanted.entries() {
            let (own, field) = (&pair.live[key], pair.field.key(key));
            let is_compared =
                own.is_null() || (counts_values && !own.is_object() && !own.is_array());
            if is_compared && !check.holds(own, wanted) && is_in_the_body(&field) {
                fields.push(field);
            }
        }
    }
    fields
}

/// The fields that the manifest has dropped, that nobody else has, and that are there with their old values all the same.
/// Each may also be a default.
pub fn survivors(before: &Value, desired: &Value, written: &Value, manager: &str) -> Vec<Field> {
    let Some(own) = ownership::entries(before).find(|entry| ownership::is_apply_by(entry, manager))
    else {
        return Vec::new();
    };
    let (known, mut fields) = (all_fields(written), Vec::new());
    for pair in set::pairs(desired, written, &known) {
        for (key, value) in pair
            .live
            .entries()
            .filter(|(key, _)| pair.wanted.get(key).is_none())
        {
            let field = pair.field.key(key);
            let was_ours = field.is_in(&own["fieldsV1"]) && field.value_in(before) == Some(value);
            if was_ours && !field.is_in(&known) && is_in_the_body(&field) {
                fields.push(field);
            }
        }
    }
    fields
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn service(spec: Value, fields: Value) -> Value {
        let entry =
            json!({"manager": "kstack", "operation": "Apply", "fieldsV1": {"f:spec": fields}});
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"managedFields": [entry]}, "spec": spec})
    }

    fn names(fields: Vec<Field>) -> Vec<String> {
        fields.iter().map(Field::to_string).collect()
    }

    #[test]
    fn only_what_means_something_can_be_missing() {
        let desired = service(
            json!({"gated": "on", "off": false, "size": "1024Mi", "image": "a"}),
            json!({}),
        );
        let written = service(json!({"size": "1Gi", "image": "mirror/a"}), json!({}));
        assert_eq!(names(missing(&desired, &written, false)), [".spec.gated"]);
        assert_eq!(
            names(missing(&desired, &written, true)),
            [".spec.gated", ".spec.image"]
        );
    }

    #[test]
    fn a_dropped_field_survives_if_it_keeps_its_value() {
        let before = service(
            json!({"stays": 1, "resets": 1, "theirs": 1}),
            json!({"f:stays": {}, "f:resets": {}}),
        );
        let written = service(json!({"stays": 1, "resets": 0, "theirs": 1}), json!({}));
        let desired = service(json!({}), json!({}));
        assert_eq!(
            names(survivors(&before, &desired, &written, "kstack")),
            [".spec.stays"]
        );
    }
}
