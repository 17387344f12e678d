//! `-f`, `-R` and `-k`: finding the input's files and reading them.

use crate::{
    cluster::download,
    manifest::read::{Input, MAX_FILE_BYTES, Reader, text_of},
    output::console,
};
use ignore::gitignore::Gitignore;
use std::{
    fs::File,
    path::{Path, PathBuf},
    process::Command,
};

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

#[derive(clap::Args, Clone, Default)]
pub struct InputFlags {
    /// A file, folder or URL, or - for stdin; repeatable
    #[arg(short, long, value_name = "FILE", value_delimiter = ',', value_hint = clap::ValueHint::AnyPath)]
    pub filename: Vec<String>,
    /// Also read the subfolders of a folder
    #[arg(short = 'R', long)]
    pub recursive: bool,
    /// A kustomization's folder
    #[arg(short, long, value_name = "DIR", conflicts_with_all = ["filename", "recursive"], value_hint = clap::ValueHint::DirPath)]
    pub kustomize: Option<String>,
}

impl InputFlags {
    pub fn is_given(&self) -> bool {
        !self.filename.is_empty() || self.kustomize.is_some()
    }

    pub fn reads_stdin(&self) -> bool {
        self.filename.iter().any(|source| source == "-")
    }

    /// For a report.
    pub fn name(&self) -> String {
        let sources = self.filename.iter().chain(&self.kustomize);
        sources
            .map(|source| display_name(source))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn require(&self) -> anyhow::Result<()> {
        anyhow::ensure!(self.is_given(), "no input: pass -f FILE or -k DIR");
        Ok(())
    }

    pub fn read(&self) -> Input {
        let mut reader = Reader::default();
        if let Some(folder) = &self.kustomize {
            reader.add(
                &format!("kustomize {}", display_name(folder)),
                kustomize(folder),
            );
        }
        for (position, source) in self.filename.iter().enumerate() {
            if source == "-" && self.filename[..position].contains(source) {
                reader.add("stdin", Err("it can be read only once".into()));
            } else if source == "-" || is_url(source) {
                reader.add(&display_name(source), read_source(source));
            } else {
                match files(source, self.recursive) {
                    Ok(paths) => paths
                        .iter()
                        .for_each(|path| reader.add(&path.to_string_lossy(), read_file(path))),
                    Err(why) => reader.add(source, Err(why)),
                }
            }
        }
        reader.finish()
    }
}

fn is_url(source: &str) -> bool {
    source.starts_with("http://") || source.starts_with("https://")
}

/// A URL's login and query are left out, since either may be a credential.
pub fn display_name(source: &str) -> String {
    match source.split_once("://").filter(|_| is_url(source)) {
        Some((scheme, rest)) => {
            let rest = rest.split('?').next().unwrap_or(rest);
            format!("{scheme}://{}", &rest[login_of(source).len()..])
        }
        None if source == "-" => "stdin".into(),
        None => source.into(),
    }
}

/// A URL's `user:password@`, or nothing.
fn login_of(source: &str) -> &str {
    let rest = source.split_once("://").map_or("", |(_, rest)| rest);
    let authority = rest.split(['/', '?']).next().unwrap_or(rest);
    authority.rfind('@').map_or("", |at| &authority[..=at])
}

/// The text of one file, URL or stdin.
pub fn read_source(source: &str) -> Result<String, String> {
    match source {
        "-" => text_of(std::io::stdin().lock()),
        url if is_url(url) => text_of(download::fetch(url, MAX_FILE_BYTES)?.as_slice()),
        path => read_file(Path::new(path)),
    }
}

fn read_file(path: &Path) -> Result<String, String> {
    text_of(File::open(path).map_err(|error| error.to_string())?)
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

fn kustomize(folder: &str) -> Result<String, String> {
    let output = Command::new("kubectl")
        .args(["kustomize", "--", folder])
        .output()
        .map_err(|error| format!("cannot run kubectl: {error}"))?;
    let remarks = String::from_utf8_lossy(&output.stderr).replace(login_of(folder), "");
    if !output.status.success() {
        return Err(remarks.trim().trim_start_matches("error: ").into());
    }
    remarks.lines().for_each(console::note);
    text_of(output.stdout.as_slice())
}
