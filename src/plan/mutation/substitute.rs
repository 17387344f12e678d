//! Putting the values that were fetched for an object into its manifest.

use super::annotation::as_text;
use crate::{
    manifest::{
        Json, ObjectId,
        masking::UNKNOWN,
        sensitive::{MASK, redact},
    },
    plan::node::InputObject,
};
use serde::Serialize;
use serde_json::Value;
use std::borrow::Cow;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Substituted {
    pub source: ObjectId,
    pub source_path: String,
    pub target_path: String,
    /// As text; masked if it came from a Secret.
    pub value: String,
}

/// What one substitution's source gives.
pub struct SourceValue {
    /// `None` if a preview cannot know it.
    pub value: Option<Value>,
    pub is_secret: bool,
}

/// A field whose value a preview cannot know.
pub struct UnknownField {
    pub pointer: String,
    /// What stands for the value inside the field's text.
    pub token: Option<String>,
}

/// A manifest with its values filled in.
pub struct MutatedManifest<'a> {
    pub body: Cow<'a, Value>,
    /// JSON pointers to the fields that hold a Secret's value.
    pub secret_fields: Vec<String>,
    pub unknown_fields: Vec<UnknownField>,
    pub substitutions: Vec<Substituted>,
}

impl<'a> MutatedManifest<'a> {
    /// The manifest as it is written.
    pub fn as_written(object: &'a InputObject) -> Self {
        Self {
            body: Cow::Borrowed(&object.body),
            secret_fields: Vec::new(),
            unknown_fields: Vec::new(),
            substitutions: Vec::new(),
        }
    }
}

/// `values` has an entry for each of the object's substitutions.
pub fn substitute<'a>(
    object: &'a InputObject,
    values: &[SourceValue],
) -> Result<MutatedManifest<'a>, String> {
    let mut mutated = MutatedManifest::as_written(object);
    for (substitution, source) in object.directives.substitutions.iter().zip(values) {
        let pointer = match substitution.locate(&mutated.body) {
            Ok(pointer) => pointer,
            // The field may lie inside a value that is not known yet.
            Err(_) if !mutated.unknown_fields.is_empty() => continue,
            Err(why) => return Err(why),
        };
        let lands_in_secret = object.id().is_secret() && !pointer.starts_with("/metadata/");
        let is_secret = source.is_secret || lands_in_secret;
        if is_secret {
            mutated.secret_fields.push(pointer.clone());
        }
        let text = mutated.body.pointer(&pointer).map_or("", Json::text);
        if let Some(token) = &substitution.token
            && !text.contains(token)
        {
            // A manifest that was saved from the cluster has the value in the token's place.
            let value = source.value.as_ref().map(as_text);
            if value.is_some_and(|value| text.contains(&*value)) {
                continue;
            }
            let path = &substitution.target_path;
            return Err(redact(&format!(
                "the token {token} does not occur in {path}"
            )));
        }
        let shown = match &source.value {
            Some(value) => {
                substitution.write(mutated.body.to_mut(), &pointer, value)?;
                if is_secret {
                    MASK.into()
                } else {
                    redact(&as_text(value))
                }
            }
            None => {
                let token = substitution.token.clone();
                mutated.unknown_fields.push(UnknownField { pointer, token });
                UNKNOWN.into()
            }
        };
        mutated.substitutions.push(Substituted {
            source: substitution.source.clone(),
            source_path: substitution.source_path.to_string(),
            target_path: substitution.target_path.to_string(),
            value: shown,
        });
    }
    Ok(mutated)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stacks::plan_of;
    use serde_json::json;

    const TARGET: &str = "
apiVersion: v1
kind: ConfigMap
metadata:
  name: target
  annotations:
    config.kubernetes.io/apply-time-mutation: |
      - {sourceRef: {kind: Service, name: db}, sourcePath: $.spec.clusterIP, targetPath: $.data.url, token: HOST}
      - {sourceRef: {kind: Secret, name: db}, sourcePath: $.data.key, targetPath: $.data.key}
      - {sourceRef: {kind: Service, name: db}, sourcePath: $.spec.type, targetPath: $.data.url, token: TYPO}
data: {url: 'sql://HOST/ClusterIP', key: ''}";

    fn values(host: Option<Value>) -> [SourceValue; 3] {
        [
            SourceValue {
                value: host,
                is_secret: false,
            },
            SourceValue {
                value: Some(json!("hush")),
                is_secret: true,
            },
            SourceValue {
                value: Some(json!("ClusterIP")),
                is_secret: false,
            },
        ]
    }

    #[test]
    fn values_are_written_and_only_the_secret_one_is_masked() {
        let plan = plan_of(TARGET);
        let mutated = substitute(
            plan.nodes[0].input().unwrap(),
            &values(Some(json!("10.0.0.1"))),
        )
        .unwrap();
        assert_eq!(
            mutated.body["data"],
            json!({"url": "sql://10.0.0.1/ClusterIP", "key": "hush"})
        );
        let shown: Vec<_> = mutated
            .substitutions
            .iter()
            .map(|done| &done.value)
            .collect();
        assert_eq!(shown, ["10.0.0.1", MASK]);
        assert_eq!(mutated.secret_fields, ["/data/key"]);
    }

    #[test]
    fn a_token_must_occur_unless_its_value_is_there_already() {
        let plan = plan_of(&TARGET.replace("/ClusterIP", ""));
        let mutated = substitute(plan.nodes[0].input().unwrap(), &values(None));
        assert_eq!(
            mutated.err().unwrap(),
            "the token TYPO does not occur in $.data.url"
        );
    }

    #[test]
    fn an_unknown_value_leaves_its_token() {
        let plan = plan_of(TARGET);
        let mutated = substitute(plan.nodes[0].input().unwrap(), &values(None)).unwrap();
        assert_eq!(mutated.body["data"]["url"], "sql://HOST/ClusterIP");
        assert_eq!(mutated.unknown_fields[0].pointer, "/data/url");
        assert_eq!(mutated.substitutions[0].value, UNKNOWN);
    }
}
