//! Karmada's CRDs, from a release's `crds.tar.gz` or the folder that it unpacks to.

use crate::manifest::{
    Object, ValidationError,
    read::{Input, MAX_FILE_BYTES, text_of},
};
use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

/// Each YAML file's text, by its path within the bundle.
pub struct Bundle(BTreeMap<PathBuf, String>);

fn is_wanted(path: &Path) -> bool {
    // Archives made on macOS have a hidden companion for each file.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.ends_with(".yaml") || name.ends_with(".yml"))
        && !name.starts_with('.')
        && !name.starts_with("kustomiz")
}

impl Bundle {
    pub fn read(source: &Path) -> Result<Self> {
        let mut files = BTreeMap::new();
        let mut add = |path: PathBuf, reader: &mut dyn Read| {
            let text = text_of(reader).map_err(|why| anyhow!("{}: {why}", path.display()))?;
            files.insert(path, text);
            anyhow::Ok(())
        };
        if source.is_dir() {
            for entry in walkdir::WalkDir::new(source) {
                let path = entry?.into_path();
                if is_wanted(&path) {
                    add(path.strip_prefix(source)?.into(), &mut File::open(&path)?)?;
                }
            }
        } else {
            let unreadable = || {
                format!(
                    "it is neither a folder nor a .tar.gz of at most {} MiB",
                    MAX_FILE_BYTES >> 20
                )
            };
            let mut archive = tar::Archive::new(
                flate2::read::GzDecoder::new(File::open(source)?).take(MAX_FILE_BYTES),
            );
            for entry in archive.entries()? {
                let mut entry = entry.with_context(unreadable)?;
                let path = entry.path()?.into_owned();
                if is_wanted(&path) {
                    add(path, &mut entry)?;
                }
            }
        }
        Ok(Self(files))
    }

    /// The CRDs with the files of `patches/` merged in, once their placeholders are filled.
    pub(super) fn patched(
        self,
        placeholders: &[(&str, &str)],
    ) -> Result<Vec<Value>, Vec<ValidationError>> {
        let (mut bases, mut patches) = (Input::default(), Input::default());
        for (path, text) in self.0 {
            let name = path.to_string_lossy();
            if path.iter().any(|part| part == "patches") {
                patches.add_text(
                    &name,
                    &placeholders
                        .iter()
                        .fold(text, |text, (placeholder, value)| {
                            text.replace(placeholder, value)
                        }),
                );
            } else {
                bases.add_text(&name, &text);
            }
        }
        let mut errors = [bases.errors, patches.errors].concat();
        let mut crds: Vec<Value> = bases
            .manifests
            .into_iter()
            .map(|manifest| manifest.body)
            .filter(|body| body.id().is_crd())
            .collect();
        for patch in patches.manifests {
            match crds.iter_mut().find(|crd| crd.id() == patch.body.id()) {
                Some(crd) => json_patch::merge(crd, &patch.body),
                None => errors.push(ValidationError::at(
                    &patch.origin,
                    format!(
                        "it patches {}, which --crds does not hold",
                        patch.body.name()
                    ),
                )),
            }
        }
        errors.extend(
            crds.is_empty()
                .then(|| ValidationError::new("--crds holds no CustomResourceDefinition")),
        );
        if errors.is_empty() {
            Ok(crds)
        } else {
            Err(errors)
        }
    }
}
