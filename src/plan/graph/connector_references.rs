//! Edges from Config Connector's references.

use super::order::{Edge, Need};
use crate::{
    manifest::{Json, ObjectId},
    plan::node::{InputObject, Nodes},
    readiness::is_managed,
};
use serde_json::Value;
use std::collections::HashMap;

/// Fields whose name does not end the name of the kind that they point at.
const IRREGULAR: [(&str, &str); 5] = [
    ("deadlettertopic", "PubSubTopic"),
    ("kmskey", "KMSCryptoKey"),
    ("vpc", "ComputeNetwork"),
    ("subnet", "ComputeSubnetwork"),
    ("logsink", "LoggingLogSink"),
];

/// An object that has the name which a reference gives.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    position: usize,
    kind: &'a str,
}

pub enum Targets {
    Certain(Vec<usize>),
    /// Picked by their name alone.
    Guessed(Vec<usize>),
}

/// A certain reference waits until its target is ready. A guess only orders the writes.
pub fn edges(nodes: &Nodes) -> Vec<Edge> {
    let index = Index::new(nodes);
    let mut edges = Vec::new();
    for (from, object) in nodes.inputs() {
        for (field, targets) in index.targets_of(object) {
            let (targets, need, reason) = match targets {
                Targets::Certain(targets) => (targets, Need::Ready, field.to_owned()),
                Targets::Guessed(targets) => (targets, Need::Tried, format!("{field}, perhaps")),
            };
            edges.extend(
                targets
                    .into_iter()
                    .map(|to| Edge::new(from, to, need, &reason)),
            );
        }
    }
    edges
}

/// The managed objects among some nodes, by namespace and name.
pub struct Index<'a> {
    nodes: &'a Nodes,
    by_name: HashMap<(&'a str, &'a str), Vec<Candidate<'a>>>,
}

impl<'a> Index<'a> {
    pub fn new(nodes: &'a Nodes) -> Self {
        let mut by_name: HashMap<(&str, &str), Vec<Candidate>> = HashMap::new();
        for (position, object) in nodes.inputs() {
            let ObjectId {
                group,
                kind,
                namespace,
                name,
                ..
            } = object.id();
            if is_managed(group) {
                by_name
                    .entry((namespace, name))
                    .or_default()
                    .push(Candidate { position, kind });
            }
        }
        Self { nodes, by_name }
    }

    /// What each of the object's references points at, with the name of its field. The object need not be a node.
    pub fn targets_of<'o>(&self, object: &'o InputObject) -> Vec<(&'o str, Targets)> {
        if !is_managed(&object.id().group) {
            return Vec::new();
        }
        let itself = self.nodes.beside(object, object.id());
        let mut found = Vec::new();
        for (field, reference) in references(&object.body) {
            let name = reference["name"].text();
            let namespace = reference["namespace"]
                .as_str()
                .unwrap_or(&object.id().namespace);
            let mut named = self
                .by_name
                .get(&(namespace, name))
                .cloned()
                .unwrap_or_default();
            named.retain(|candidate| {
                let cluster = self.nodes[candidate.position].id().map(|id| &id.cluster);
                Some(candidate.position) != itself && cluster == Some(&object.id().cluster)
            });
            let secret = self
                .nodes
                .beside(object, &ObjectId::new("", "Secret", namespace, name));
            found.push((field, resolve(field, reference, &named, secret)));
        }
        found
    }
}

/// Each reference to a Kubernetes object, with the name of its field.
fn references(object: &Value) -> Vec<(&str, &Value)> {
    fn collect<'a>(field: &'a str, node: &'a Value, found: &mut Vec<(&'a str, &'a Value)>) {
        let is_reference = field.ends_with("Ref") || field.ends_with("Refs");
        if is_reference && node["name"].is_string() && node["external"].text().is_empty() {
            found.push((field, node));
            return;
        }
        for item in node.items() {
            collect(field, item, found);
        }
        for (key, child) in node.entries() {
            collect(key, child, found);
        }
    }
    let mut found = Vec::new();
    collect("spec", &object["spec"], &mut found);
    found
}

/// Picks among the managed objects that have the referenced name: by the stated kind, else by the field's name.
fn resolve(field: &str, reference: &Value, named: &[Candidate], secret: Option<usize>) -> Targets {
    let with_kind = |fits: &dyn Fn(&str) -> bool| -> Vec<usize> {
        let fitting = named.iter().filter(|candidate| fits(candidate.kind));
        fitting.map(|candidate| candidate.position).collect()
    };
    if field == "secretKeyRef" {
        return Targets::Certain(secret.into_iter().collect());
    }
    if let Some(kind) = reference["kind"].as_str().filter(|kind| !kind.is_empty()) {
        return Targets::Certain(with_kind(&|own| own == kind));
    }
    let stem = field.trim_end_matches('s').trim_end_matches("Ref");
    let lower = stem.to_lowercase();
    if let Some((_, kind)) = IRREGULAR.iter().find(|(known, _)| *known == lower) {
        return Targets::Certain(with_kind(&|own| own == *kind));
    }
    let mut fitting = with_kind(&|kind| ends_with_word(kind, stem));
    if lower == "secret" {
        fitting.extend(secret);
    }
    match fitting.len() {
        0 => Targets::Guessed(with_kind(&|_| true)),
        1 => Targets::Certain(fitting),
        _ => Targets::Guessed(fitting),
    }
}

/// The stem must start a word of the kind: `networkRef` is a ComputeNetwork, not a ComputeSubnetwork.
fn ends_with_word(kind: &str, stem: &str) -> bool {
    let tail = kind
        .len()
        .checked_sub(stem.len())
        .and_then(|start| kind.get(start..));
    tail.is_some_and(|tail| tail.eq_ignore_ascii_case(stem) && tail.starts_with(char::is_uppercase))
}
