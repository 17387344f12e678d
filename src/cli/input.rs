//! The flags that name an input.

use crate::source::{Chart, ChartLocation, FileOrInline, Source};
use anyhow::{Context, Result};
use clap::ValueHint;

#[derive(clap::Args)]
pub struct FileFlags {
    /// A file, folder or URL, or - for stdin; repeatable
    #[arg(short, long, value_name = "FILE", value_delimiter = ',', value_hint = ValueHint::AnyPath)]
    pub filename: Vec<String>,
    /// Also read the subfolders of a folder
    #[arg(short = 'R', long)]
    pub recursive: bool,
    /// A kustomization's folder
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub kustomize: Option<String>,
}

#[derive(clap::Args)]
pub struct InputFlags {
    #[command(flatten)]
    pub files: FileFlags,
    /// A file of Kustomize patches for the input; repeatable
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    patch: Vec<String>,
    #[command(flatten)]
    chart: ChartFlags,
}

/// What a project's file says in their place.
pub const NOT_WITH_PROJECT: [&str; 5] = ["filename", "recursive", "kustomize", "chart", "patch"];
const HEADING: &str = "Chart options";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("renderable").arg("chart").multiple(true))]
struct ChartFlags {
    /// A chart's folder, archive or OCI reference, or its name in --repo
    #[arg(long, value_name = "CHART", value_hint = ValueHint::AnyPath, help_heading = HEADING)]
    chart: Option<String>,
    /// The chart's repository
    #[arg(long, value_name = "URL", requires = "chart", help_heading = HEADING)]
    repo: Option<String>,
    /// The chart's version, or a range; by default the newest
    #[arg(id = "chart_version", long = "version", value_name = "VERSION", requires = "chart", help_heading = HEADING)]
    version: Option<String>,
    /// A file or URL of values, which may be encrypted with SOPS; repeatable, and the last wins
    #[arg(long, value_name = "FILE", value_delimiter = ',', value_hint = ValueHint::FilePath, requires = "chart", help_heading = HEADING)]
    values: Vec<String>,
    /// A value, as in Helm; repeatable
    #[arg(long, value_name = "KEY=VALUE", requires = "chart", help_heading = HEADING)]
    set: Vec<String>,
    /// A value that stays text
    #[arg(long, value_name = "KEY=VALUE", requires = "chart", help_heading = HEADING)]
    set_string: Vec<String>,
    /// A file's contents as a value
    #[arg(long, value_name = "KEY=FILE", requires = "chart", help_heading = HEADING)]
    set_file: Vec<String>,
    /// The release's name, if it is not the stack's
    #[arg(long, value_name = "NAME", requires = "chart", help_heading = HEADING)]
    release_name: Option<String>,
    /// Make the chart's generated passwords and certificates anew
    #[arg(long, requires = "renderable", help_heading = HEADING)]
    regenerate: bool,
    /// Reach the registry without TLS
    #[arg(long, requires = "chart", help_heading = HEADING)]
    plain_http: bool,
}

impl FileFlags {
    pub fn source(&self) -> Option<Source> {
        let source = Source {
            files: self.filename.clone(),
            is_recursive: self.recursive,
            kustomization: self.kustomize.clone(),
            ..Source::default()
        };
        (!source.is_empty()).then_some(source)
    }

    pub fn is_given(&self) -> bool {
        self.source().is_some()
    }

    pub fn reads_stdin(&self) -> bool {
        self.source().is_some_and(|source| source.reads_stdin())
    }
}

impl InputFlags {
    pub fn source(&self) -> Option<Source> {
        let source = Source {
            chart: self.chart.chart(),
            patches: self.patch.iter().cloned().map(FileOrInline::File).collect(),
            ..self.files.source().unwrap_or_default()
        };
        (!source.is_empty() || !source.patches.is_empty()).then_some(source)
    }

    pub fn regenerates(&self) -> bool {
        self.chart.regenerate
    }

    pub fn require(&self) -> Result<Source> {
        self.source()
            .context("no input: pass -f FILE, -k DIR or --chart CHART")
    }

    pub fn is_given(&self) -> bool {
        self.source().is_some()
    }

    pub fn reads_stdin(&self) -> bool {
        self.source().is_some_and(|source| source.reads_stdin())
    }
}

impl ChartFlags {
    fn chart(&self) -> Option<Chart> {
        Some(Chart {
            location: ChartLocation {
                reference: self.chart.clone()?,
                repository: self.repo.clone(),
                version: self.version.clone(),
                digest: None,
                uses_plain_http: self.plain_http,
            },
            values: self
                .values
                .iter()
                .cloned()
                .map(FileOrInline::File)
                .collect(),
            set: self.set.clone(),
            set_string: self.set_string.clone(),
            set_file: self.set_file.clone(),
            release_name: self.release_name.clone(),
            regenerates: self.regenerate,
        })
    }
}
