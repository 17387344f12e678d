//! How the containers of a pod spec consume their sources.

use super::source::SourceName;
use crate::manifest::{
    Json,
    pod::{self, Reference, SourceKind},
};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    /// Resolved when the container starts.
    Env,
    /// A whole volume, whose files the kubelet keeps current.
    Volume,
    /// Part of a volume, fixed when it is mounted.
    SubPath,
    /// Not in the spec at all: a reload annotation names the source.
    Annotation,
}

#[derive(Clone, Debug)]
pub struct Use {
    pub source: SourceName,
    pub container: String,
    /// Whether the container runs once, before the others.
    pub is_init: bool,
    pub via: Via,
    /// What the container reads. Empty means every key.
    pub keys: Vec<String>,
    /// What must exist for the container to start; `None` if even the source is optional.
    pub required: Option<Vec<String>>,
    /// The keys that a `subPath` names. For one that is missing, the container starts with an empty folder.
    pub sub_paths: Vec<String>,
}

impl Use {
    pub fn by_annotation(source: &SourceName, container: &str) -> Self {
        Self {
            source: source.clone(),
            container: container.into(),
            is_init: false,
            via: Via::Annotation,
            keys: Vec::new(),
            required: None,
            sub_paths: Vec::new(),
        }
    }

    pub fn reads(&self, key: &str) -> bool {
        self.keys.is_empty() || self.keys.iter().any(|own| own == key)
    }
}

fn name_of(reference: &Reference) -> SourceName {
    SourceName::new(reference.kind, reference.name)
}

fn mounts<'a>(container: &'a Value, volume: &'a Value) -> impl Iterator<Item = &'a Value> {
    container["volumeMounts"]
        .items()
        .iter()
        .filter(|mount| mount["name"] == volume["name"])
}

pub fn uses(spec: &Value) -> Vec<Use> {
    let mut found = Vec::new();
    for container in pod::containers(spec) {
        let is_init = spec["initContainers"].items().contains(container)
            && container["restartPolicy"] != "Always";
        let mut add = |reference: &Reference, via, keys: Option<Vec<String>>| {
            let named: Vec<String> = reference
                .keys
                .iter()
                .map(|(key, _)| (*key).into())
                .collect();
            let is_by_key = via == Via::SubPath
                && named.is_empty()
                && !reference.optional
                && is_alone(reference, spec);
            let sub_paths = keys.clone().filter(|_| is_by_key).unwrap_or_default();
            let (keys, required) = (
                keys.unwrap_or_else(|| named.clone()),
                (!reference.optional).then_some(named),
            );
            found.push(Use {
                source: name_of(reference),
                container: container["name"].text().into(),
                is_init,
                via,
                keys,
                required,
                sub_paths,
            });
        };
        pod::env_references(container)
            .iter()
            .for_each(|reference| add(reference, Via::Env, None));
        for volume in spec["volumes"].items() {
            for (mount, reference) in mounts(container, volume).flat_map(|mount| {
                pod::volume_references(volume)
                    .into_iter()
                    .map(move |own| (mount, own))
            }) {
                let part = &cleaned(mount["subPath"].text());
                let is_inside = |path: &str| {
                    cleaned(path)
                        .strip_prefix(part)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                };
                let inside: Vec<String> = reference
                    .keys
                    .iter()
                    .filter(|(_, path)| is_inside(path))
                    .map(|(key, _)| (*key).into())
                    .collect();
                match part.as_str() {
                    "" if mount["subPathExpr"].text().is_empty() => {
                        add(&reference, Via::Volume, None)
                    }
                    "" => add(&reference, Via::SubPath, None),
                    _ if reference.keys.is_empty() => {
                        add(&reference, Via::SubPath, Some(vec![part.into()]))
                    }
                    _ if inside.is_empty() => {}
                    _ => add(&reference, Via::SubPath, Some(inside)),
                }
            }
        }
    }
    merged(found)
}

/// Whether no other source could have the file that a `subPath` names.
fn is_alone(reference: &Reference, spec: &Value) -> bool {
    let mut projections = spec["volumes"]
        .items()
        .iter()
        .filter(|volume| volume["projected"]["sources"].items().len() > 1);
    reference.kind != SourceKind::SecretProviderClass
        && !projections.any(|volume| pod::volume_references(volume).contains(reference))
}

/// The kubelet takes `./k` and `k/` for `k`.
fn cleaned(path: &str) -> String {
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !["", "."].contains(part))
        .collect();
    parts.join("/")
}

/// One use for each way in which a container reads a source, with its keys in order.
fn merged(uses: Vec<Use>) -> Vec<Use> {
    let mut merged: Vec<Use> = Vec::new();
    for usage in uses {
        let is_alike = |other: &&mut Use| {
            other.source == usage.source
                && other.container == usage.container
                && other.via == usage.via
        };
        let Some(earlier) = merged.iter_mut().find(is_alike) else {
            merged.push(usage);
            continue;
        };
        if earlier.keys.is_empty() || usage.keys.is_empty() {
            earlier.keys.clear();
        } else {
            earlier.keys.extend(usage.keys);
        }
        earlier.sub_paths.extend(usage.sub_paths);
        if let Some(required) = usage.required {
            earlier.required.get_or_insert_default().extend(required);
        }
    }
    for usage in &mut merged {
        usage.keys.sort();
        usage.keys.dedup();
    }
    merged.shrink_to_fit();
    merged
}

/// For each source that Reloader counts as referenced, the container that gets its marker.
pub fn targets(spec: &Value) -> BTreeMap<SourceName, String> {
    let (regular, init) = (spec["containers"].items(), spec["initContainers"].items());
    let first_with = |has: &dyn Fn(&Value) -> bool| {
        regular
            .iter()
            .find(|container| has(container))
            .or_else(|| regular.first().filter(|_| init.iter().any(has)))
    };
    let target = |source: &SourceName| {
        let is_it =
            |reference: &Reference| reference.kind == source.kind && reference.name == source.name;
        // Reloader looks at the first volume that names the source, and at no other.
        let volume = spec["volumes"]
            .items()
            .iter()
            .find(|volume| pod::volume_references(volume).iter().any(is_it));
        let mounting = volume
            .and_then(|volume| first_with(&|container| mounts(container, volume).next().is_some()));
        mounting
            .or_else(|| first_with(&|container| pod::env_references(container).iter().any(is_it)))
    };
    let sources = pod::references(spec).map(|reference| name_of(&reference));
    sources
        .filter_map(|source| {
            target(&source).map(|container| (source, container["name"].text().into()))
        })
        .collect()
}

/// The keys that are in any of the sets, where an empty set means all.
pub fn union<'a>(sets: impl IntoIterator<Item = &'a Vec<String>>) -> Vec<String> {
    let mut all = BTreeSet::new();
    for keys in sets {
        if keys.is_empty() {
            return Vec::new();
        }
        all.extend(keys);
    }
    all.into_iter().cloned().collect()
}
