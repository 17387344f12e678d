//! The flags that say when an object counts as ready or as failed.

use crate::{
    manifest::duration,
    readiness::{Logs, Settle},
};
use std::time::Duration;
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

#[derive(clap::Args)]
pub struct SettleFlag {
    /// How long new containers must stay up; 0 turns it off [default: 10s, for workloads with no readiness probe]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_flag)]
    settle: Option<Duration>,
}

impl SettleFlag {
    pub fn settle(&self) -> Settle {
        Settle {
            time: self.settle.unwrap_or(Duration::from_secs(10)),
            covers_all: self.settle.is_some(),
        }
    }
}

#[derive(clap::Args)]
pub struct LogsFlag {
    /// Whose logs to show while they are waited for
    #[arg(long, value_enum, default_value_t, value_name = "WHOSE")]
    pub logs: Logs,
}
