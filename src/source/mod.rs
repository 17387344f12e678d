//! Where manifests come from. Each kind of source becomes text, and that text becomes objects with origins.

mod files;
mod kustomize;
mod location;

pub use location::{display_name, read_text};

use crate::manifest::read::{Input, Reader};

#[derive(Clone, Debug)]
pub enum Source {
    /// Files, folders, globs, URLs, and `-` for stdin.
    Files {
        locations: Vec<String>,
        is_recursive: bool,
    },
    /// A kustomization's folder or URL.
    Kustomization(String),
}

impl Source {
    /// For a report.
    pub fn name(&self) -> String {
        match self {
            Self::Files { locations, .. } => {
                let names = locations.iter().map(|location| display_name(location));
                Vec::from_iter(names).join(", ")
            }
            Self::Kustomization(folder) => display_name(folder),
        }
    }

    pub fn reads_stdin(&self) -> bool {
        matches!(self, Self::Files { locations, .. } if locations.iter().any(|location| location == "-"))
    }

    /// Blocks. What is wrong with the input is among its faults.
    pub fn read(&self) -> Input {
        let mut reader = Reader::default();
        let mut remarks = Vec::new();
        match self {
            Self::Files {
                locations,
                is_recursive,
            } => files::read(locations, *is_recursive, &mut reader),
            Self::Kustomization(folder) => {
                let name = format!("kustomize {}", display_name(folder));
                reader.add(&name, kustomize::build(folder, &mut remarks));
            }
        }
        let mut input = reader.finish();
        input.remarks = remarks;
        input
    }
}
