//! Finding the files that `-f` means.

use super::{
    location::{display_name, is_url, read_file, read_text},
    program::Runner,
    sops,
};
use crate::manifest::read::Reader;
use ignore::gitignore::Gitignore;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

/// Each may be encrypted, and a key service is slow to answer.
const AT_ONCE: usize = 8;

pub fn read(runner: &Runner, locations: &[String], recursive: bool, reader: &mut Reader) {
    let decrypted = |name: String, text: Result<String, String>| {
        let text = text.and_then(|text| sops::plain_text(runner, &name, text));
        (name, text)
    };
    for source in locations {
        if source == "-" || is_url(source) {
            let (name, text) = decrypted(display_name(source), read_text(source));
            reader.add(&name, text);
            continue;
        }
        let paths = files(source, recursive).map_err(|why| reader.add(source, Err(why)));
        for some in paths.unwrap_or_default().chunks(AT_ONCE) {
            let texts = some
                .par_iter()
                .map(|path| decrypted(path.to_string_lossy().into(), read_file(path)));
            for (name, text) in texts.collect::<Vec<_>>() {
                reader.add(&name, text);
            }
        }
    }
}

fn files(pattern: &str, recursive: bool) -> Result<Vec<PathBuf>, String> {
    let roots: Vec<PathBuf> = match Path::new(pattern) {
        path if path.exists() => vec![path.into()],
        _ => glob::glob(pattern)
            .into_iter()
            .flatten()
            .collect::<Result<_, _>>()
            .map_err(|error| error.to_string())?,
    };
    if roots.is_empty() {
        return Err("the path does not exist".into());
    }
    let mut found = Vec::new();
    for root in roots {
        // As in kpt, only the one in the package's root counts.
        let (ignored, _unreadable) = Gitignore::new(root.join(".krmignore"));
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !ignored
                    .matched(entry.path(), entry.file_type().is_dir())
                    .is_ignore()
        };
        for entry in walkdir::WalkDir::new(&root)
            .max_depth(if recursive { usize::MAX } else { 1 })
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
        {
            let path = entry.map_err(|error| error.to_string())?.into_path();
            // A Kptfile may name the package's inventory.
            let is_manifest = path.ends_with("Kptfile")
                || path
                    .extension()
                    .is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known));
            let is_settings = path.ends_with(".sops.yaml");
            if !path.is_dir() && (path == root || (is_manifest && !is_settings)) {
                found.push(path);
            }
        }
    }
    let hint = if recursive {
        ""
    } else {
        "; -R also reads its subfolders"
    };
    if found.is_empty() {
        Err(format!("the folder has no .json, .yaml or .yml file{hint}"))
    } else {
        Ok(found)
    }
}
