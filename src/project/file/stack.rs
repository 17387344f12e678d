//! One stack in one environment.

use super::{
    document::Document,
    entries::{BindEntry, DurationEntry, OutputEntry, PathOrMap, StackEntry},
    variables::{OutputValues, Resolver, Variables},
};
use crate::{
    cluster::Binding,
    inventory::ApplySet,
    jsonpath,
    manifest::{GroupKind, Origin, ValidationError, ValidationErrors, duration},
    source::{Chart, ChartLocation, FileOrInline, Source, is_url},
};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    rc::Rc,
    time::Duration,
};

pub struct Stack {
    pub set: ApplySet,
    pub origin: Origin,
    /// With a stand-in for each output that it takes.
    pub entry: StackEntry,
    pub outputs: BTreeMap<String, Output>,
    /// The outputs that it takes, by stack and name.
    pub takes: BTreeSet<(String, String)>,
    pub timeout: Option<Duration>,
    pub settle: Option<Duration>,
    pub bindings: Vec<Binding>,
    pub(super) template: Template,
}

pub struct Output {
    /// As it was written: the group may be left out, and the case does not count.
    pub kind: GroupKind,
    pub namespace: String,
    pub name: String,
    pub path: jsonpath::Path,
}

/// A stack's entry as the file has it.
pub(super) struct Template {
    pub document: Rc<Document>,
    pub variables: Rc<Variables>,
    /// Of the project file.
    pub folder: PathBuf,
    pub name: String,
}

impl Template {
    pub fn fault(&self, key: &str, why: impl Into<String>) -> ValidationError {
        self.document.fault(&["stacks", &self.name, key], why)
    }

    pub fn entry(
        &self,
        outputs: super::variables::Outputs,
        faults: &mut Vec<ValidationError>,
    ) -> Option<StackEntry> {
        let path = ["stacks", &self.name];
        let mut content = self.document.content["stacks"][&self.name].clone();
        let mut resolver = Resolver {
            variables: &self.variables,
            outputs,
            path: path.map(String::from).into(),
            faults: Vec::new(),
        };
        resolver.resolve(&mut content);
        faults.extend(
            resolver
                .faults
                .into_iter()
                .map(|(path, why)| self.document.fault(&path, why)),
        );
        // A key with nothing after it is as good as absent.
        if let Value::Object(map) = &mut content {
            map.retain(|_, value| !value.is_null());
        }
        self.document.typed(&path, content, faults)
    }

    fn located(&self, path: &str) -> String {
        match self.folder.join(path) {
            _ if is_url(path) => path.into(),
            // It would mean stdin.
            joined if joined == Path::new("-") => "./-".into(),
            joined => joined.to_string_lossy().into(),
        }
    }

    /// For what may be either a path or a remote name.
    fn located_if_local(&self, reference: &str) -> String {
        let is_local = reference.starts_with('.')
            || !reference.contains(['/', ':'])
            || self.folder.join(reference).exists();
        if is_local {
            self.located(reference)
        } else {
            reference.into()
        }
    }

    pub fn duration(
        &self,
        key: &str,
        entry: Option<&DurationEntry>,
        faults: &mut Vec<ValidationError>,
    ) -> Option<Duration> {
        let parsed = match entry? {
            DurationEntry::Text(text) => duration::parse_flag(text),
            DurationEntry::Number(number) => duration::parse_flag(&number.to_string()),
        };
        parsed
            .map_err(|why| faults.push(self.fault(key, format!("{key}: {why}"))))
            .ok()
    }

    pub fn bindings(&self, entry: &BindEntry, faults: &mut Vec<ValidationError>) -> Vec<Binding> {
        let texts = match entry {
            BindEntry::List(list) => list.items().to_vec(),
            BindEntry::Map(map) => map
                .iter()
                .map(|(name, place)| format!("{name}={place}"))
                .collect(),
        };
        let parse = |text: String| match text.split_once("=kubeconfig:") {
            Some((name, path)) => format!("{name}=kubeconfig:{}", self.located(path)).parse(),
            None => text.parse(),
        };
        let parsed = texts.into_iter().map(parse);
        parsed
            .filter_map(|own| {
                own.map_err(|why| faults.push(self.fault("bind", format!("bind: {why}"))))
                    .ok()
            })
            .collect()
    }
}

impl Output {
    pub(super) fn new(entry: &OutputEntry, namespace: &str) -> Result<Self, String> {
        let parts = entry
            .from
            .split_once('/')
            .filter(|(kind, name)| !kind.is_empty() && !name.is_empty() && !name.contains('/'));
        let (kind, name) = parts.ok_or("write `from` as KIND/NAME, such as Service/db")?;
        Ok(Self {
            kind: GroupKind::parse(kind),
            namespace: entry.namespace.as_deref().unwrap_or(namespace).into(),
            name: name.into(),
            path: jsonpath::Path::parse(&entry.path).map_err(|why| format!("path: {why}"))?,
        })
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} of {}/{}", self.path, self.kind.kind, self.name)
    }
}

impl Stack {
    pub fn name(&self) -> &str {
        &self.set.name
    }

    pub fn fault(&self, why: impl std::fmt::Display) -> ValidationError {
        ValidationError::at(&self.origin, format!("stack {}: {why}", self.name()))
    }

    pub fn rule_files(&self) -> impl Iterator<Item = String> {
        self.entry
            .rules
            .items()
            .iter()
            .map(|path| self.template.located(path))
    }

    pub fn chart_location(&self) -> Option<ChartLocation> {
        let (reference, entry) = (self.entry.chart.as_ref()?, &self.entry);
        Some(ChartLocation {
            reference: if entry.repo.is_some() {
                reference.clone()
            } else {
                self.template.located_if_local(reference)
            },
            repository: entry.repo.clone(),
            version: entry.version.clone(),
            digest: None,
            uses_plain_http: entry.plain_http,
        })
    }

    /// `values` has each output that it takes.
    pub fn source(&self, values: &OutputValues) -> Result<Source, ValidationErrors> {
        let (template, mut faults) = (&self.template, Vec::new());
        let mut output = |_: &[String], stack: &str, name: &str| {
            Ok(values
                .get(&(stack.into(), name.into()))
                .cloned()
                .unwrap_or_default())
        };
        let entry = template.entry(&mut output, &mut faults).unwrap_or_default();
        ValidationErrors::check(faults)?;
        let parts = |key: &str, items: &[PathOrMap]| {
            let part = |(index, item): (usize, &PathOrMap)| match item {
                PathOrMap::Path(path) => FileOrInline::File(template.located(path)),
                PathOrMap::Map(map) => FileOrInline::Inline {
                    origin: template.document.origin(&[
                        "stacks",
                        self.name(),
                        key,
                        &index.to_string(),
                    ]),
                    content: map.clone().into(),
                },
            };
            items.iter().enumerate().map(part).collect()
        };
        let setting = |text: &String| {
            text.split_once('=').map_or(text.clone(), |(key, path)| {
                format!("{key}={}", template.located(path))
            })
        };
        Ok(Source {
            files: entry
                .files
                .items()
                .iter()
                .map(|path| template.located(path))
                .collect(),
            is_recursive: entry.recursive,
            kustomization: entry
                .kustomize
                .as_ref()
                .map(|reference| template.located_if_local(reference)),
            chart: self.chart_location().map(|location| Chart {
                location,
                values: parts("values", entry.values.items()),
                set: entry.set.items().to_vec(),
                set_string: entry.set_string.items().to_vec(),
                set_file: entry.set_file.items().iter().map(setting).collect(),
                release_name: entry.release_name.clone(),
                regenerates: false,
            }),
            patches: parts("patches", entry.patches.items()),
        })
    }
}
