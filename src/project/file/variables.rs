//! `${…}`. It is resolved in the parsed file, so no value can break the YAML around it.

use super::document::unknown;
use crate::{manifest::Json, plan::as_text};
use serde_json::Value;
use std::collections::BTreeMap;

/// By stack and output.
pub type OutputValues = BTreeMap<(String, String), Value>;

#[derive(Clone)]
pub struct Variables {
    pub project: String,
    pub environment: String,
    pub vars: Value,
}

/// Gives the value of a stack's output, for the place at a path.
pub type Outputs<'a> = &'a mut dyn FnMut(&[String], &str, &str) -> Result<Value, String>;

pub struct Resolver<'a> {
    pub variables: &'a Variables,
    pub outputs: Outputs<'a>,
    /// Of the node at hand.
    pub path: Vec<String>,
    /// Each with its path.
    pub faults: Vec<(Vec<String>, String)>,
}

impl Resolver<'_> {
    pub fn resolve(&mut self, node: &mut Value) {
        let children: Vec<(String, &mut Value)> = match node {
            Value::Object(map) => map
                .iter_mut()
                .map(|(key, child)| (key.clone(), child))
                .collect(),
            Value::Array(items) => (0..)
                .map(|index: usize| index.to_string())
                .zip(items)
                .collect(),
            Value::String(text) => {
                match self.resolved(&text.clone()) {
                    Ok(value) => *node = value,
                    Err(why) => self.faults.push((self.path.clone(), why)),
                }
                return;
            }
            _ => return,
        };
        for (key, child) in children {
            self.path.push(key);
            self.resolve(child);
            self.path.pop();
        }
    }

    /// A text that is one `${…}` and nothing else takes that value's type.
    fn resolved(&mut self, text: &str) -> Result<Value, String> {
        let (mut result, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(literal) = before.strip_suffix('$') {
                result.extend([literal, "${"]);
                rest = after;
                continue;
            }
            let (name, after) = after
                .split_once('}')
                .ok_or("a ${ is not closed; $${ stands for the characters themselves")?;
            let value = self.value_of(name.trim())?;
            if text.len() == name.len() + "${}".len() {
                return Ok(value);
            }
            if value.is_array() || value.is_object() || value.is_null() {
                return Err(format!(
                    "${{{name}}} is a list, a map or null, so it cannot be part of a string"
                ));
            }
            result.extend([before, &as_text(&value)]);
            rest = after;
        }
        Ok((result + rest).into())
    }

    fn value_of(&mut self, name: &str) -> Result<Value, String> {
        let Variables {
            project,
            environment,
            vars,
        } = self.variables;
        match name.split_once('.') {
            None if name == "env" => Ok(environment.as_str().into()),
            None if name == "project" => Ok(project.as_str().into()),
            Some(("vars", _)) if vars.is_null() => {
                Err("an environment's own settings can use only ${env} and ${project}".into())
            }
            Some(("vars", path)) => {
                let mut node = vars;
                for key in path.split('.') {
                    let known = node.entries().map(|(key, _)| key.as_str());
                    node = node.get(key).ok_or_else(|| {
                        format!("in {environment}: {}", unknown("variable", key, known))
                    })?;
                }
                Ok(node.clone())
            }
            Some(("stacks", path)) => {
                let (stack, output) = path
                    .rsplit_once('.')
                    .ok_or("an output is written ${stacks.STACK.OUTPUT}")?;
                (self.outputs)(&self.path, stack, output)
            }
            _ if vars.get(name).is_some() => Err(format!(
                "unknown ${{{name}}}; did you mean ${{vars.{name}}}?"
            )),
            _ => Err(format!(
                "unknown ${{{name}}}; there are ${{env}}, ${{project}}, ${{vars.NAME}} and ${{stacks.STACK.OUTPUT}}, and $${{ stands for the characters themselves"
            )),
        }
    }
}
