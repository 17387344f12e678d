//! `--set path=value`

use crate::manifest::{
    Json,
    yaml::{self, Budget, MAX_DEPTH},
};
use serde_json::Value;
use std::str::FromStr;

/// Maps of text, whose keys often hold dots. The rest of a path below one is a single key.
const TEXT_MAPS: [&str; 7] = [
    "limits",
    "requests",
    "labels",
    "annotations",
    "serviceAnnotations",
    "extraArgs",
    "matchLabels",
];
/// Fields whose value stays text even if it looks like a number.
const TEXT_FIELDS: [&str; 3] = ["imageTag", "value", "name"];

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub path: String,
    steps: Vec<Step>,
    value: Value,
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (path, value) = text
            .split_once('=')
            .ok_or("expected PATH=VALUE, as in components.etcd.local.replicas=3")?;
        let is_rooted = ["spec.", "metadata."]
            .iter()
            .any(|root| path.starts_with(root));
        let path = if is_rooted {
            path.to_owned()
        } else {
            format!("spec.{path}")
        };
        let (mut steps, mut rest, mut is_text) = (Vec::new(), Some(path.as_str()), false);
        while let Some(remaining) = rest {
            let (part, tail) = remaining
                .split_once('.')
                .map_or((remaining, None), |(part, tail)| (part, Some(tail)));
            let (key, index) = part
                .strip_suffix(']')
                .and_then(|part| part.split_once('['))
                .map_or((part, None), |(key, at)| (key, Some(at)));
            if key.is_empty() || steps.len() > MAX_DEPTH / 2 {
                return Err(format!("{path} is not a field's path"));
            }
            steps.push(Step::Key(key.into()));
            steps.extend(
                index
                    .map(|at| {
                        at.parse()
                            .map(Step::Index)
                            .map_err(|_| format!("[{at}] is not an index"))
                    })
                    .transpose()?,
            );
            (rest, is_text) = (tail, TEXT_FIELDS.contains(&key));
            if let Some(key) = tail.filter(|_| TEXT_MAPS.contains(&key)) {
                steps.push(Step::Key(key.replace("\\.", ".")));
                (rest, is_text) = (None, true);
            }
        }
        let value = match yaml::parse(value, &Budget::for_text(value)) {
            Ok(parsed)
                if !value.is_empty()
                    && (!is_text || value == "null" || value.starts_with(['"', '\''])) =>
            {
                parsed
            }
            Err(error) if !is_text && value.starts_with(['[', '{']) => {
                return Err(format!("its value is not YAML: {}", error.message));
            }
            _ => value.into(),
        };
        Ok(Self { path, steps, value })
    }
}

impl Assignment {
    pub fn apply(&self, resource: &mut Value) -> Result<(), String> {
        let mut node = resource;
        for step in &self.steps {
            node = match step {
                Step::Key(key) => {
                    if node.get(key).is_none() {
                        node.put(&[key], Value::Null);
                    }
                    &mut node[key]
                }
                Step::Index(index) => {
                    let mut items = node.items().to_vec();
                    items.extend((*index == items.len()).then_some(Value::Null));
                    let size = items.len();
                    *node = items.into();
                    node.get_mut(index).ok_or_else(|| {
                        format!("the list has {size} items, so the next index is {size}")
                    })?
                }
            };
        }
        *node = self.value.clone();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    #[test]
    fn values_take_the_type_that_their_field_needs() {
        let mut resource = json!({});
        for text in [
            "a.replicas=3",
            "spec.a.imageTag=1.10",
            "a.extraArgs.v=4",
            "a.labels.x.io/y=true",
            "a.list[0].b={}",
            "a.sans=[x, 'y']",
            "a.all=*",
        ] {
            text.parse::<Assignment>()
                .unwrap()
                .apply(&mut resource)
                .unwrap();
        }
        let expected = json!({
            "replicas": 3, "imageTag": "1.10", "extraArgs": {"v": "4"}, "labels": {"x.io/y": "true"}, "list": [{"b": {}}],
            "sans": ["x", "y"], "all": "*",
        });
        assert_eq!(resource["spec"]["a"], expected);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn an_assignment_is_idempotent_or_refused(text in r"(a|labels|\.|\[0\]|\[9999999999999\]|\[|\]|\\|é){0,6}=(1|x|\[|\{\}|'|&a|\*a){0,2}") {
            let mut resource = json!({"spec": {"a": "scalar"}});
            if let Some(assignment) = text.parse::<Assignment>().ok().filter(|assignment| assignment.apply(&mut resource).is_ok()) {
                let once = resource.clone();
                prop_assert!(assignment.apply(&mut resource).is_ok());
                prop_assert_eq!(resource, once);
            }
        }
    }
}
