//! `-f`, `-R` and `-k`.

use crate::source::Source;
use anyhow::{Context, Result};

#[derive(clap::Args)]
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
    pub fn source(&self) -> Option<Source> {
        match &self.kustomize {
            Some(folder) => Some(Source::Kustomization(folder.clone())),
            None if self.filename.is_empty() => None,
            None => Some(Source::Files {
                locations: self.filename.clone(),
                is_recursive: self.recursive,
            }),
        }
    }

    pub fn require(&self) -> Result<Source> {
        self.source().context("no input: pass -f FILE or -k DIR")
    }

    pub fn is_given(&self) -> bool {
        self.source().is_some()
    }

    pub fn reads_stdin(&self) -> bool {
        self.source().is_some_and(|source| source.reads_stdin())
    }
}
