//! The flags that say when an object counts as ready or as failed.

#[derive(clap::Args, Default)]
pub struct ReadinessFlags {
    /// Wait for an object that would count as unchecked, and fail if it stays so
    #[arg(long)]
    pub strict: bool,
    /// Fail on a crash loop, a bad image or a missing reference that lasts for --failure-grace
    #[arg(long)]
    pub fail_fast: bool,
    /// A file of ready-when, failed-when and wait rules for whole kinds; repeatable
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub rules: Vec<String>,
}
