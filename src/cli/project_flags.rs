//! `-e` and `--project`.

use crate::{
    deploy::{ApplyOptions, Settings},
    project::{Request, Selection},
};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ProjectFlags {
    /// Work on this environment of kstack.yaml, or on several; --stack then narrows the run
    #[arg(short, long, value_name = "ENV", value_delimiter = ',', value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub env: Vec<String>,
    /// The project file, if it is not the kstack.yaml here or in a folder above
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath, requires = "env")]
    project: Option<PathBuf>,
}

impl ProjectFlags {
    pub fn is_given(&self) -> bool {
        !self.env.is_empty()
    }

    /// `stacks` are parted by commas.
    pub fn request(
        &self,
        stacks: Option<&str>,
        settings: Settings,
        options: ApplyOptions,
    ) -> Request {
        let stacks = stacks.into_iter().flat_map(|text| text.split(','));
        Request {
            selection: Selection {
                file: self.project.clone(),
                environments: self.env.clone(),
                stacks: stacks.map(String::from).collect(),
            },
            regenerates: false,
            settings,
            options,
        }
    }
}
