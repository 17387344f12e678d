//! `--patch`: Kustomize's patches, for manifests from any source.
//!
//! The targets are found here, so that a patch that matches nothing is a fault. Kustomize does the patching.

use super::{
    kustomize,
    location::{FileOrInline, read_text},
    program::Runner,
    scratch::Scratch,
    sops,
};
use crate::manifest::documents::parse_all;
use crate::manifest::{
    Json, Manifest, Object, selector, sensitive, split_api_version, text::to_json, yaml,
};
use kube::core::Selector;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

/// The field by which an object is known again after Kustomize, which refuses twins and objects without a name.
const POSITION: &str = "kstackPosition";

#[derive(Default)]
pub struct Patches(Vec<Patch>);

struct Patch {
    file: String,
    /// A strategic merge patch, or a list of JSON Patch operations.
    body: Value,
    target: Target,
    has_matched: AtomicBool,
}

/// An item of a kustomization's `patches`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    patch: Option<Value>,
    path: Option<String>,
    target: Option<TargetFields>,
}

#[derive(Clone, Default, Deserialize, serde::Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct TargetFields {
    group: String,
    version: String,
    kind: String,
    name: String,
    namespace: String,
    label_selector: String,
    annotation_selector: String,
}

struct Target {
    fields: TargetFields,
    /// For the group, version, kind, name and namespace.
    patterns: Vec<Regex>,
    labels: Selector,
    annotations: Selector,
}

impl Target {
    fn new(fields: TargetFields) -> Result<Self, String> {
        let mut patterns = Vec::new();
        for text in [
            &fields.group,
            &fields.version,
            &fields.kind,
            &fields.name,
            &fields.namespace,
        ] {
            let pattern = if text.is_empty() {
                String::new()
            } else {
                format!("^(?:{text})$")
            };
            patterns.push(
                Regex::new(&pattern).map_err(|_| format!("{text:?} is no regular expression"))?,
            );
        }
        let selector = |text: &str| match text {
            "" => Ok(Selector::default()),
            text => selector::parse(text),
        };
        Ok(Self {
            labels: selector(&fields.label_selector)?,
            annotations: selector(&fields.annotation_selector)?,
            patterns,
            fields,
        })
    }

    /// What a strategic merge patch names.
    fn named_by(patch: &Value) -> Result<Self, String> {
        if patch.kind().is_empty() || patch.name().is_empty() {
            return Err(
                "a patch needs a kind and a metadata.name, or else a target beside it".into(),
            );
        }
        Self::new(TargetFields {
            group: regex::escape(patch.group()),
            kind: patch.kind().into(),
            name: patch.name().replace('.', r"\."),
            namespace: patch.namespace().into(),
            ..TargetFields::default()
        })
    }

    fn matches(&self, object: &Value, default_namespace: &str) -> bool {
        let (group, version) = split_api_version(object["apiVersion"].text());
        let namespace = Some(object.namespace()).filter(|own| !own.is_empty());
        let texts = [
            group,
            version,
            object.kind(),
            object.name(),
            namespace.unwrap_or(default_namespace),
        ];
        self.patterns
            .iter()
            .zip(texts)
            .all(|(pattern, text)| pattern.is_match(text))
            && selector::selects(&self.labels, object)
            && selector::selects(
                &self.annotations,
                &json!({"metadata": {"labels": object["metadata"]["annotations"]}}),
            )
    }

    fn description(&self) -> String {
        let fields = json!(self.fields);
        let given = fields.entries().filter(|(_, value)| *value != "");
        Vec::from_iter(
            given.map(|(field, value)| format!("{field} {}", value.text().replace('\\', ""))),
        )
        .join(", ")
    }
}

fn documents(text: &str) -> Result<Vec<Value>, String> {
    let mut documents = Vec::new();
    for parsed in parse_all(text) {
        let fault = |error: yaml::SyntaxError| {
            format!(
                "line {}: bad syntax: {}",
                error.line,
                sensitive::redact(&error.message)
            )
        };
        documents.push(parsed.map_err(fault)?);
    }
    documents.iter().for_each(sensitive::register_secret);
    Ok(documents)
}

fn read_documents(runner: &Runner, location: &str) -> Result<Vec<Value>, String> {
    documents(&sops::plain_text(runner, location, read_text(location)?)?)
}

impl Patches {
    pub fn add(&mut self, runner: &Runner, patch: &FileOrInline) -> Result<(), String> {
        let (count, location) = (self.0.len(), &patch.name());
        let documents = match patch {
            FileOrInline::File(location) => read_documents(runner, location)?,
            FileOrInline::Inline { content, .. } => vec![content.clone()],
        };
        for document in documents {
            if !document.kind().is_empty() && !document["patches"].is_array() {
                self.push(location, Target::named_by(&document)?, document);
                continue;
            }
            let list = document.get("patches").unwrap_or(&document);
            for entry in list
                .as_array()
                .map_or(std::slice::from_ref(list), Vec::as_slice)
            {
                self.add_entry(runner, location, entry)?;
            }
        }
        if self.0.len() == count {
            return Err("it holds no patch".into());
        }
        Ok(())
    }

    fn add_entry(&mut self, runner: &Runner, location: &str, entry: &Value) -> Result<(), String> {
        if entry["op"].is_string() {
            return Err("a JSON patch needs a target; write it as `{target: {kind: …, name: …}, patch: […]}`".into());
        }
        let entry = Entry::deserialize(entry)
            .map_err(|error| format!("not a patch: {}", sensitive::redact(&error.to_string())))?;
        let bodies = match (entry.patch, entry.path) {
            (Some(Value::String(text)), None) => documents(&text)?,
            (Some(body), None) => vec![body],
            (None, Some(path)) => {
                let beside = Path::new(location).with_file_name(&path);
                read_documents(runner, &beside.to_string_lossy())
                    .map_err(|why| format!("{path}: {why}"))?
            }
            _ => return Err("an entry needs either `patch` or `path`".into()),
        };
        for body in bodies {
            let target = match &entry.target {
                Some(fields) => Target::new(fields.clone())?,
                None => Target::named_by(&body)?,
            };
            self.push(location, target, body);
        }
        Ok(())
    }

    fn push(&mut self, location: &str, target: Target, body: Value) {
        self.0.push(Patch {
            file: location.into(),
            body,
            target,
            has_matched: AtomicBool::new(false),
        });
    }

    /// All that they do, for a digest.
    pub fn text(&self) -> String {
        to_json(&Vec::from_iter(
            self.0
                .iter()
                .map(|patch| (&patch.target.fields, &patch.body)),
        ))
    }

    /// Blocks. An object that a patch deletes is removed.
    pub fn apply(
        &self,
        runner: &Runner,
        manifests: &mut Vec<Manifest>,
        namespace: &str,
    ) -> Result<(), String> {
        let (mut entries, mut targets, mut files) = (Vec::new(), BTreeMap::new(), Vec::new());
        for patch in &self.0 {
            for (position, Manifest { body, .. }) in manifests.iter().enumerate() {
                if !patch.target.matches(body, namespace) {
                    continue;
                }
                patch.has_matched.store(true, Ordering::Relaxed);
                files.push(patch.file.as_str());
                let stand_in = targets
                    .entry(position)
                    .or_insert_with(|| stand_in(body, position));
                let mut text = patch.body.clone();
                if text.is_object() {
                    for path in [&["apiVersion"][..], &["kind"], &["metadata", "name"]] {
                        text.put(path, stand_in.at(path).clone());
                    }
                }
                entries.push(json!({"target": {"name": stand_in.name()}, "patch": to_json(&text)}));
            }
        }
        if entries.is_empty() {
            return Ok(());
        }
        files.dedup();
        let mut patched = kustomized(runner, &targets, entries)
            .map_err(|why| format!("{}: {why}", files.join(", ")))?;
        for (position, mut manifest) in std::mem::take(manifests).into_iter().enumerate() {
            if let Some(stand_in) = targets.get(&position) {
                let Some(mut body) = patched.remove(&position) else {
                    continue;
                };
                if body.name() == stand_in.name() {
                    body.take_at(&["metadata", "name"]);
                    if !manifest.body.name().is_empty() {
                        body.put(&["metadata", "name"], manifest.body.name());
                    }
                }
                sensitive::register_secret(&body);
                manifest.body = body;
            }
            manifests.push(manifest);
        }
        Ok(())
    }

    /// A fault for each patch that no call of [`Self::apply`] has found a target for.
    pub fn unmatched(&self) -> impl Iterator<Item = String> {
        let unmatched = self
            .0
            .iter()
            .filter(|patch| !patch.has_matched.load(Ordering::Relaxed));
        unmatched.map(|patch| {
            format!(
                "{}: a patch matches no object: none has {}",
                patch.file,
                patch.target.description()
            )
        })
    }
}

fn stand_in(body: &Value, position: usize) -> Value {
    let mut stand_in = body.clone();
    stand_in.put(&[POSITION], position);
    stand_in.put(&["metadata", "name"], format!("object-{position}"));
    stand_in
}

fn kustomized(
    runner: &Runner,
    objects: &BTreeMap<usize, Value>,
    patches: Vec<Value>,
) -> Result<BTreeMap<usize, Value>, String> {
    let scratch = Scratch::new()?;
    let list =
        json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(objects.values())});
    scratch.write("objects.json", to_json(&list))?;
    scratch.write(
        "kustomization.yaml",
        to_json(&json!({"resources": ["objects.json"], "patches": patches})),
    )?;
    let folder = scratch.path();
    let text = kustomize::run(
        runner,
        folder.as_ref(),
        &folder.to_string_lossy(),
        &mut Vec::new(),
    )?;
    let mut patched = BTreeMap::new();
    for mut body in documents(&text)? {
        let position = body
            .take_at(&[POSITION])
            .and_then(|own| usize::deserialize(own).ok());
        patched.insert(
            position.ok_or("a patch may not replace a whole object")?,
            body,
        );
    }
    Ok(patched)
}
