//! Comparing an object with a copy that a controller has made of it.

use super::Json;
use serde_json::Value;

/// A copy has passed through Go types, which leave out most zero values.
pub fn is_same(one: &Value, other: &Value) -> bool {
    let is_zero = |value: &Value| {
        value.is_null()
            || *value == false
            || *value == 0
            || *value == ""
            || value.as_array().is_some_and(Vec::is_empty)
    };
    match (one, other) {
        (Value::Object(_), Value::Object(_) | Value::Null) | (Value::Null, Value::Object(_)) => {
            let mut keys = one.entries().chain(other.entries()).map(|(key, _)| key);
            keys.all(|key| is_same(&one[key], &other[key]))
        }
        (Value::Array(own), Value::Array(others)) => {
            own.len() == others.len()
                && own
                    .iter()
                    .zip(others)
                    .all(|(own, other)| is_same(own, other))
        }
        _ => one == other || (is_zero(one) && is_zero(other)),
    }
}

/// Whether the copy has all of the original. It may have more keys, such as defaults.
pub fn is_within(original: &Value, copy: &Value) -> bool {
    match (original, copy) {
        (Value::Object(fields), _) => fields.iter().all(|(key, own)| is_within(own, &copy[key])),
        (Value::Array(own), Value::Array(others)) => {
            own.len() == others.len()
                && own
                    .iter()
                    .zip(others)
                    .all(|(own, other)| is_within(own, other))
        }
        (Value::Null, _) => true,
        _ => is_same(original, copy),
    }
}
