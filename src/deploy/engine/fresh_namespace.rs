//! Moving a test's input into a namespace of its own.

use crate::manifest::{
    DELETE_BEFORE, DEPENDS_ON, Json, MUTATION, Manifest, Object, ObjectId, Origin, ValidationError,
    read::Input, text::some_of, yaml,
};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Manifests may name one namespace of their own. It is replaced in their metadata and in kstack's annotations.
pub fn rename_to(input: &mut Input, namespace: &str) {
    if let Some(remote) = input
        .manifests
        .iter()
        .find(|manifest| !manifest.body.destination().is_home())
    {
        let why = "--ephemeral-namespace makes a namespace only at home, and this goes to another cluster";
        return input
            .errors
            .push(ValidationError::at(&remote.origin, why).about(&remote.body.destined_id()));
    }
    let named = input
        .manifests
        .iter()
        .map(|manifest| manifest.body.namespace())
        .filter(|own| !own.is_empty());
    let named: BTreeSet<String> = named.map(String::from).collect();
    if named.len() > 1 {
        let names = some_of(&named, 5);
        input.errors.push(ValidationError::new(format!(
            "--ephemeral-namespace replaces one namespace, but the input names {names}"
        )));
    }
    if let Some(old) = named.first() {
        input
            .manifests
            .iter_mut()
            .for_each(|manifest| rename_namespace(&mut manifest.body, old, namespace));
    }
}

/// Moves the input into a fresh namespace, which becomes one of its objects.
pub fn move_into(input: &mut Input, namespace: &str) {
    rename_to(input, namespace);
    // The input's own Namespace keeps its labels and annotations, which admission and controllers act on.
    if input
        .manifests
        .iter()
        .any(|manifest| manifest.body.id() == ObjectId::of_namespace(namespace))
    {
        return;
    }
    let body = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}});
    input.manifests.insert(
        0,
        Manifest {
            origin: Origin {
                file: "--ephemeral-namespace".into(),
                line: 1,
            },
            body,
        },
    );
}

fn rename_namespace(body: &mut Value, old: &str, new: &str) {
    /// Fields called `namespace` are references wherever they stand: in subjects, `*Ref` fields and `sourceRef`.
    fn walk(node: &mut Value, old: &str, new: &str) {
        match node {
            Value::Array(items) => items.iter_mut().for_each(|item| walk(item, old, new)),
            Value::Object(map) => {
                // A hook's metadata may have only the start of a name.
                let is_reference = map.contains_key("name") || map.contains_key("generateName");
                let names_it = map.get("kind").is_some_and(|kind| kind == "Namespace");
                for (key, child) in map {
                    if is_reference
                        && (key == "namespace" || (names_it && key == "name"))
                        && child == old
                    {
                        *child = new.into()
                    } else {
                        walk(child, old, new)
                    }
                }
            }
            _ => {}
        }
    }
    if body.id() == ObjectId::of_namespace(old) {
        body.put(&["metadata", "name"], new);
    }
    walk(body, old, new);
    for key in [DEPENDS_ON, DELETE_BEFORE] {
        let Some(text) = body.annotation(key) else {
            continue;
        };
        let moved = text.replace(
            &format!("/namespaces/{old}/"),
            &format!("/namespaces/{new}/"),
        );
        let items = moved.split(',').map(|item| {
            if item.trim() == format!("/Namespace/{old}") {
                format!("/Namespace/{new}")
            } else {
                item.into()
            }
        });
        body.set_annotation(key, &items.collect::<Vec<_>>().join(","));
    }
    if let Some(mut entries) = body
        .annotation(MUTATION)
        .and_then(|text| yaml::parse_annotation(text).ok())
    {
        walk(&mut entries, old, new);
        body.set_annotation(MUTATION, &entries.to_string());
    }
}
