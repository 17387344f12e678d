//! Rendered manifests: a YAML stream, a JSON List, or a folder with a kustomization.

use super::console;
use crate::manifest::{
    Object, private_file,
    text::{escape_json, is_unprintable},
    yaml,
};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::{fs, path::Path};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ManifestFormat {
    #[default]
    Yaml,
    Json,
}

pub fn print(objects: &[Value], format: ManifestFormat) -> Result<()> {
    match format {
        ManifestFormat::Json => {
            console::json(&json!({"apiVersion": "v1", "kind": "List", "items": objects}))
        }
        ManifestFormat::Yaml => console::raw(
            &objects
                .iter()
                .map(|object| Ok(format!("---\n{}", document(object)?)))
                .collect::<Result<String>>()?,
        ),
    }
    Ok(())
}

/// The YAML writer leaves some characters raw that a terminal acts on. JSON is YAML too, and can escape them.
fn document(object: &Value) -> Result<String> {
    let text = yaml::write(object)?;
    if text.contains(|c| is_unprintable(c) && !matches!(c, '\n' | '\t')) {
        return Ok(escape_json(serde_json::to_string_pretty(object)?) + "\n");
    }
    Ok(text)
}

pub fn write_folder(objects: &[Value], folder: &Path) -> Result<()> {
    let write = |name: &str, object: &Value| {
        let (path, text) = (folder.join(name), yaml::write(object)?);
        let written = if object.id().is_secret() {
            private_file::write(&path, &text)
        } else {
            fs::write(&path, text)
        };
        written.with_context(|| format!("cannot write {}", path.display()))
    };
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let safe = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    let names: Vec<String> = objects
        .iter()
        .map(|object| {
            format!(
                "{}-{}.yaml",
                object.kind().to_lowercase(),
                safe(object.name())
            )
        })
        .collect();
    names
        .iter()
        .zip(objects)
        .try_for_each(|(name, object)| write(name, object))?;
    // Marked as local, so that `apply -f` takes the folder too.
    let metadata = json!({"annotations": {"config.kubernetes.io/local-config": "true"}});
    write(
        "kustomization.yaml",
        &json!({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "metadata": metadata, "resources": names}),
    )
}
