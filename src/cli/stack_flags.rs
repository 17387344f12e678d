//! The flags that the stack commands share.

use super::{readiness_flags::ReadinessFlags, session::TimeoutFlag};
use crate::{
    cluster::DryRun,
    deploy::{Connection, Settings},
    manifest::duration,
    readiness::WaitOptions,
};
use std::time::Duration;

#[derive(clap::Args)]
pub struct PaceFlags {
    #[command(flatten)]
    pub timeout: TimeoutFlag,
    /// How many objects to write at once
    #[arg(long, default_value_t = 64, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    concurrency: u16,
    /// How long a failure that is being retried may last: Config Connector's, and with --fail-fast a pod's
    #[arg(long, default_value = "1m", value_name = "DURATION", value_parser = duration::parse_flag)]
    failure_grace: Duration,
}

impl PaceFlags {
    pub fn settings(&self, connection: Connection, readiness: &ReadinessFlags) -> Settings {
        Settings {
            connection,
            timeout: self.timeout.duration(),
            has_timeout: self.timeout.timeout.is_some(),
            concurrency: self.concurrency.into(),
            wait_options: WaitOptions {
                grace: self.failure_grace,
                is_strict: readiness.strict,
                fails_fast: readiness.fail_fast,
                ..WaitOptions::default()
            },
            rule_files: readiness.rules.clone(),
            siblings: Default::default(),
        }
    }
}

#[derive(clap::Args)]
pub struct DryRunFlag {
    /// Show what would happen, and change nothing
    #[arg(long, value_enum, default_value_t, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "client", hide_default_value = true)]
    pub dry_run: DryRun,
}

/// A stack by its name alone.
#[derive(clap::Args)]
pub struct StackName {
    /// The stack
    #[arg(value_name = "[NAMESPACE/]NAME", required_unless_present = "stack")]
    name: Option<String>,
    /// The same, as other commands take it
    #[arg(long, value_name = "[NAMESPACE/]NAME", conflicts_with = "name")]
    stack: Option<String>,
}

impl StackName {
    pub fn given(&self) -> Option<&str> {
        self.name.as_deref().or(self.stack.as_deref())
    }

    pub fn text(&self) -> String {
        self.given().unwrap_or_default().into()
    }
}
