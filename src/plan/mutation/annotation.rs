//! Apply-time mutation: reading the annotation, and putting a source's value into a target.

use crate::{
    jsonpath::Path,
    manifest::{
        ClusterName, Json, ObjectId, split_api_version,
        text::{closest, escaped_as_by_go},
        yaml,
    },
};
use serde_json::Value;
use std::borrow::Cow;

/// The API server's limit for all of an object's annotations.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;
/// More than the API server accepts for a whole object. Tokens that feed each other could otherwise fill memory.
const MAX_RESULT_BYTES: usize = 4 << 20;

#[derive(Clone, Debug)]
pub struct Substitution {
    /// The namespace is as written until the plan, which knows each kind's scope, fills it in.
    pub source: ObjectId,
    pub source_version: Option<String>,
    pub source_path: Path,
    pub target_path: Path,
    pub token: Option<String>,
}

/// A source that names no cluster is in `own_cluster`.
pub fn parse(text: &str, own_cluster: &ClusterName) -> Result<Vec<Substitution>, String> {
    if text.len() > MAX_ANNOTATION_BYTES {
        return Err(format!(
            "it is longer than the limit of {} KiB",
            MAX_ANNOTATION_BYTES >> 10
        ));
    }
    match yaml::parse_annotation(text)? {
        Value::Null => Ok(Vec::new()),
        Value::Array(entries) => {
            let numbered = entries.iter().zip(1..);
            numbered
                .map(|(entry, number)| {
                    parse_entry(entry, own_cluster).map_err(|why| format!("entry {number}: {why}"))
                })
                .collect()
        }
        _ => Err("it must be a list; start each substitution with a dash".into()),
    }
}

/// Keys match in any letter case, as they do for cli-utils.
fn field<'a>(map: &'a Value, name: &str) -> &'a Value {
    map.entries()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map_or(&Value::Null, |(_, value)| value)
}

fn text_field(map: &Value, name: &str) -> Result<Option<String>, String> {
    match field(map, name) {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.clone()).filter(|text| !text.is_empty())),
        Value::Array(_) | Value::Object(_) => Err(format!("{name} must be text; put it in quotes")),
        scalar => Ok(Some(scalar.to_string())),
    }
}

/// Unknown keys are ignored, as upstream, unless they are a slip for a known one: a lost `token` overwrites a field.
fn refuse_slips(map: &Value, known: &[&str]) -> Result<(), String> {
    let mut unknown = map
        .entries()
        .map(|(key, _)| key)
        .filter(|key| !known.iter().any(|name| key.eq_ignore_ascii_case(name)));
    let slip = unknown.find_map(|key| {
        Some(format!(
            "unknown key {key}; did you mean {}?",
            closest(key, known.iter().copied())?
        ))
    });
    slip.map_or(Ok(()), Err)
}

fn parse_entry(entry: &Value, own_cluster: &ClusterName) -> Result<Substitution, String> {
    let reference = field(entry, "sourceRef");
    refuse_slips(entry, &["sourceRef", "sourcePath", "targetPath", "token"])?;
    refuse_slips(
        reference,
        &[
            "apiVersion",
            "cluster",
            "group",
            "kind",
            "name",
            "namespace",
        ],
    )?;
    let required =
        |name| text_field(reference, name)?.ok_or_else(|| format!("sourceRef.{name} is missing"));
    let path = |name| {
        let text = text_field(entry, name)?.ok_or_else(|| format!("{name} is missing"))?;
        Path::parse(&text).map_err(|why| format!("{name} {text}: {why}"))
    };
    let api_version = text_field(reference, "apiVersion")?.unwrap_or_default();
    let (group, version) = match text_field(reference, "group")? {
        Some(group) => (group, None),
        None => {
            let (group, version) = split_api_version(&api_version);
            (
                group.into(),
                Some(version.to_owned()).filter(|version| !version.is_empty()),
            )
        }
    };
    let namespace = text_field(reference, "namespace")?.unwrap_or_default();
    let cluster = match text_field(reference, "cluster")? {
        Some(name) => ClusterName::parse(&name)?,
        None => own_cluster.clone(),
    };
    Ok(Substitution {
        source: ObjectId {
            cluster,
            group,
            kind: required("kind")?,
            namespace,
            name: required("name")?,
        },
        source_version: version,
        source_path: path("sourcePath")?,
        target_path: path("targetPath")?,
        token: text_field(entry, "token")?,
    })
}

impl Substitution {
    /// The one value that the source path selects, or `None` if there is none.
    pub fn read(&self, source: &Value) -> Result<Option<Value>, String> {
        let mut found = self.source_path.select(source);
        match found.len() {
            0 | 1 => Ok(found.pop().map(Cow::into_owned)),
            many => Err(format!(
                "sourcePath {} selects {many} values in {}; it must select one",
                self.source_path, self.source
            )),
        }
    }

    pub fn explain_miss(&self, source: &Value) -> String {
        let path = &self.source_path;
        format!(
            "sourcePath {path} selects nothing in {}: {}",
            self.source,
            path.explain_miss(source)
        )
    }

    /// The JSON pointer of the one node that the target path selects.
    pub fn locate(&self, target: &Value) -> Result<String, String> {
        let path = &self.target_path;
        let pointer = match <[String; 1]>::try_from(path.locate(target)) {
            Ok([pointer]) => pointer,
            Err(none) if none.is_empty() => {
                return Err(format!(
                    "targetPath {path} selects nothing: {}",
                    path.explain_miss(target)
                ));
            }
            Err(many) => {
                return Err(format!(
                    "targetPath {path} selects {} fields; it must select one",
                    many.len()
                ));
            }
        };
        if [
            "",
            "/apiVersion",
            "/kind",
            "/metadata",
            "/metadata/name",
            "/metadata/namespace",
        ]
        .contains(&pointer.as_str())
        {
            return Err(format!(
                "targetPath {path} would change which object this is"
            ));
        }
        if self.token.is_some() && !target.pointer(&pointer).is_some_and(Value::is_string) {
            return Err(format!(
                "targetPath {path} must select text, because a token is given"
            ));
        }
        Ok(pointer)
    }

    pub fn write(&self, target: &mut Value, pointer: &str, value: &Value) -> Result<(), String> {
        match (target.pointer_mut(pointer), &self.token) {
            (Some(Value::String(text)), Some(token)) => {
                let insert = as_text(value);
                if text.matches(token).count().saturating_mul(insert.len()) > MAX_RESULT_BYTES {
                    return Err(format!(
                        "{} would grow past {} MiB",
                        self.target_path,
                        MAX_RESULT_BYTES >> 20
                    ));
                }
                *text = text.replace(token, &insert);
            }
            (Some(node), None) => *node = value.clone(),
            _ => {}
        }
        Ok(())
    }
}

/// A value as Go prints it, so that a switch from cli-utils changes no applied text.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => float_text(number.as_f64().unwrap_or_default()),
        _ => escaped_as_by_go(&compact(value)),
    }
}

fn float_text(number: f64) -> String {
    let is_integer = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
    if is_integer || (1e-4..1e6).contains(&number.abs()) {
        number.to_string()
    } else {
        exponent_form(number, 2)
    }
}

fn exponent_form(number: f64, digits: usize) -> String {
    let text = format!("{number:e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    let sign = if exponent.starts_with('-') { '-' } else { '+' };
    format!(
        "{mantissa}e{sign}{:0>digits$}",
        exponent.trim_start_matches('-')
    )
}

fn compact(value: &Value) -> String {
    match (value, value.as_f64().filter(|_| value.is_f64())) {
        (_, Some(float)) if float == 0.0 || (1e-6..1e21).contains(&float.abs()) => {
            float.to_string()
        }
        (_, Some(float)) => exponent_form(float, 1),
        (Value::Array(items), _) => format!(
            "[{}]",
            items.iter().map(compact).collect::<Vec<_>>().join(",")
        ),
        (Value::Object(map), _) => {
            let entries = map
                .iter()
                .map(|(key, child)| format!("{}:{}", Value::from(key.as_str()), compact(child)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
        }
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn parse(text: &str) -> Result<Vec<Substitution>, String> {
        super::parse(text, &ClusterName::Home)
    }

    #[test]
    fn values_become_the_text_that_go_gives() {
        let cases = [
            (json!(9_007_199_254_740_993_i64), "9007199254740993"),
            (json!(2.0), "2"),
            (json!(0.0001), "0.0001"),
            (json!(0.00001), "1e-05"),
            (json!(1_234_567.5), "1.2345675e+06"),
            (json!(1e21), "1e+21"),
            (json!(null), "null"),
            (json!("a<b"), "a<b"),
            (
                json!({"b": [1e-7, 1_234_567.5], "a": "<é>"}),
                r#"{"a":"\u003cé\u003e","b":[1e-7,1234567.5]}"#,
            ),
        ];
        for (value, text) in cases {
            assert_eq!(as_text(&value), text);
        }
    }

    #[test]
    fn the_annotation_is_read_as_laxly_as_upstream() {
        let text = "- SourceRef: {apiVersion: apps/v1, kind: K, name: 123}\n  sourcepath: $.a\n  targetPath: $.b\n  note: x";
        let parsed = parse(text).unwrap();
        assert_eq!(parsed[0].source, ObjectId::new("apps", "K", "", "123"));
        assert_eq!(parsed[0].source_version.as_deref(), Some("v1"));
        assert!(
            ["", "null", "[]"]
                .iter()
                .all(|text| parse(text).unwrap().is_empty())
        );
        assert!(
            parse(&format!("{text}\n  tokn: x"))
                .unwrap_err()
                .contains("did you mean token")
        );
        assert!(parse("sourcePath: $.a").unwrap_err().contains("list"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_parsed_substitution_names_its_source(
            text in r"(- |\n  |sourceRef: |\{kind: K, name: n\}|\{kind: \[\]\}|sourcePath: \$|targetPath: \$|token: |&a |\*a|[\[\]{}:~]){0,12}",
        ) {
            for substitution in parse(&text).unwrap_or_default() {
                prop_assert!(!substitution.source.kind.is_empty() && !substitution.source.name.is_empty());
            }
        }
    }
}
