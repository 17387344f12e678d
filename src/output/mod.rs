//! The only code that prints. Results go to stdout, and everything else to stderr.

pub mod console;
pub mod diff;
pub mod graph;
pub mod history;
pub mod json;
pub mod junit;
pub mod log;
pub mod machines;
pub mod manifests;
pub mod markdown;
pub mod overview;
pub mod progress;
pub mod project;
pub mod project_diff;
pub mod question;
pub mod record;
pub mod reload;
pub mod reload_json;
pub mod reload_status;
pub mod run;
pub mod status;
pub mod streams;
pub mod table;
pub mod test_run;
#[cfg(test)]
mod tests;
mod wrap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
}
