//! Finding the files that `-f` means.

use super::location::{display_name, is_url, read_file, read_text};
use crate::manifest::read::Reader;
use ignore::gitignore::Gitignore;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

pub fn read(locations: &[String], recursive: bool, reader: &mut Reader) {
    for (position, source) in locations.iter().enumerate() {
        if source == "-" && locations[..position].contains(source) {
            reader.add("stdin", Err("it can be read only once".into()));
        } else if source == "-" || is_url(source) {
            reader.add(&display_name(source), read_text(source));
        } else {
            match files(source, recursive) {
                Ok(paths) => paths
                    .iter()
                    .for_each(|path| reader.add(&path.to_string_lossy(), read_file(path))),
                Err(why) => reader.add(source, Err(why)),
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
            if !path.is_dir() && (path == root || is_manifest) {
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
