//! A kustomization, as kubectl builds it. If it has encrypted files, a decrypted copy of it is built.

use super::{
    location::{login_of, read_bytes},
    program::Runner,
    scratch::Scratch,
    sops,
};
use crate::manifest::documents::parse_all;
use crate::manifest::{Json, read::text_of};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    ffi::OsStr,
    path::{Component, Path, PathBuf},
    process::Command,
};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn build(runner: &Runner, folder: &str, remarks: &mut Vec<String>) -> Result<String, String> {
    let mut tree = Tree::default();
    // A URL has no such path.
    let root = Path::new(folder).canonicalize().ok();
    if let Some(root) = &root {
        tree.add_folder(runner, root, &mirrored(Path::new(""), root))?;
    }
    let Some(root) = root.filter(|_| tree.has_encrypted) else {
        return run(runner, folder.as_ref(), login_of(folder), remarks);
    };
    let scratch = Scratch::new()?;
    for (path, contents) in &tree.files {
        scratch.write(path, contents)?;
    }
    let copy = scratch.path().join(mirrored(Path::new(""), &root));
    run(
        runner,
        copy.as_ref(),
        &scratch.path().to_string_lossy(),
        remarks,
    )
}

/// `hidden` is left out of what kubectl says.
pub fn run(
    runner: &Runner,
    folder: &OsStr,
    hidden: &str,
    remarks: &mut Vec<String>,
) -> Result<String, String> {
    let mut command = Command::new("kubectl");
    command.args(["kustomize", "--"]).arg(folder);
    let output = runner
        .run(command, &[])
        .map_err(|why| why.replace(hidden, ""))?;
    remarks.extend(output.remarks.iter().map(|line| line.replace(hidden, "")));
    text_of(output.stdout.as_slice())
}

/// The local files that a kustomization reads, decrypted.
#[derive(Default)]
struct Tree {
    /// By their path in the copy.
    files: BTreeMap<PathBuf, Vec<u8>>,
    has_encrypted: bool,
    /// The folders that are being added. Kustomize reports a cycle by itself.
    open: Vec<PathBuf>,
}

impl Tree {
    fn add_folder(&mut self, runner: &Runner, folder: &Path, copy: &Path) -> Result<(), String> {
        let Some(name) = FILE_NAMES.iter().find(|name| folder.join(name).is_file()) else {
            return Ok(());
        };
        let folder = folder.canonicalize().map_err(|error| error.to_string())?;
        if self.open.contains(&folder) || self.files.contains_key(&copy.join(name)) {
            return Ok(());
        }
        self.open.push(folder.clone());
        let kustomization = self.add_file(runner, &folder.join(name), copy.join(name))?;
        let mut paths = Vec::new();
        for document in documents(kustomization) {
            gather_paths(&document, &mut paths);
            // Their files name further files.
            for field in ["generators", "transformers", "validators"] {
                for file in document[field].items() {
                    for plugin in
                        documents(&read_bytes(&folder.join(file.text())).unwrap_or_default())
                    {
                        gather_paths(&plugin, &mut paths);
                    }
                }
            }
        }
        for path in paths {
            let (original, copy) = (folder.join(&path), mirrored(copy, path.as_ref()));
            if original.is_file() && !self.files.contains_key(&copy) {
                self.add_file(runner, &original, copy)?;
            } else if original.is_dir() {
                self.add_folder(runner, &original, &copy)?;
            }
        }
        self.open.pop();
        Ok(())
    }

    fn add_file(
        &mut self,
        runner: &Runner,
        original: &Path,
        copy: PathBuf,
    ) -> Result<&[u8], String> {
        let name = original.to_string_lossy();
        let named = |why: String| format!("{name}: {why}");
        let bytes = read_bytes(original).map_err(named)?;
        let plain = sops::decrypt_bytes(runner, &name, &bytes).map_err(named)?;
        self.has_encrypted |= plain.is_some();
        Ok(self.files.entry(copy).or_insert(plain.unwrap_or(bytes)))
    }
}

fn documents(bytes: &[u8]) -> Vec<Value> {
    let parsed = parse_all(&text_of(bytes).unwrap_or_default());
    parsed.into_iter().flatten().collect()
}

/// Every text in a field that can name a file or a folder.
fn gather_paths(node: &Value, paths: &mut Vec<String>) {
    const FIELDS: [&str; 14] = [
        "bases",
        "components",
        "configurations",
        "crds",
        "env",
        "envs",
        "files",
        "generators",
        "path",
        "paths",
        "patchesStrategicMerge",
        "resources",
        "transformers",
        "validators",
    ];
    for (field, child) in node.entries() {
        for item in child.items().iter().chain([child]) {
            match item.as_str() {
                // A generator's file may be `KEY=PATH`.
                Some(text) if field == "files" => {
                    paths.extend(text.rsplit('=').next().map(String::from))
                }
                Some(text) if FIELDS.contains(&field.as_str()) || field == "patches" => {
                    paths.push(text.into())
                }
                _ => gather_paths(item, paths),
            }
        }
    }
}

/// `path` below `base`, and never above the root of the copy.
fn mirrored(base: &Path, path: &Path) -> PathBuf {
    let mut mirrored = base.to_path_buf();
    for component in path.components() {
        match component {
            Component::Normal(name) => mirrored.push(name),
            Component::ParentDir => _ = mirrored.pop(),
            Component::RootDir | Component::Prefix(_) => mirrored.clear(),
            Component::CurDir => {}
        }
    }
    mirrored
}
