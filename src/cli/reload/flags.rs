//! The flags that the `reload` commands share.

use super::key_flags::KeyFlags;
use crate::{
    cli::stack_flags::DryRunFlag,
    cluster::Cluster,
    manifest::{duration, pod::SourceKind},
    reload::{Keys, Restarter, Strategy},
};
use std::cell::OnceCell;
use std::time::Duration;

#[derive(clap::Args)]
pub struct ToleranceFlag {
    /// How far a node's clock may be from the API server's
    #[arg(long, default_value = "2s", value_name = "DURATION", value_parser = duration::parse_flag)]
    pub clock_tolerance: Duration,
}

#[derive(clap::Args)]
pub struct SourceFlags {
    /// Do not read these kinds of source
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "KINDS", value_parser = ["configmaps", "secrets", "secretproviderclasses"])]
    resources_to_ignore: Vec<String>,
    #[command(flatten)]
    keys: KeyFlags,
    #[arg(skip)]
    read_keys: OnceCell<Keys>,
}

impl SourceFlags {
    pub fn keys(&self) -> &Keys {
        self.read_keys.get_or_init(|| self.keys.keys())
    }

    pub fn left_out(&self) -> Vec<SourceKind> {
        let is_named = |kind: &SourceKind| {
            self.resources_to_ignore
                .iter()
                .any(|plural| plural.eq_ignore_ascii_case(kind.plural()))
        };
        SourceKind::ALL.into_iter().filter(is_named).collect()
    }
}

#[derive(clap::Args)]
pub struct RestartFlags {
    /// Which of Reloader's markers to set
    #[arg(long, alias = "reload-strategy", value_enum, default_value_t)]
    strategy: Strategy,
    /// Also run Jobs again and start CronJobs
    #[arg(long)]
    pub include_jobs: bool,
    #[command(flatten)]
    pub dry_run: DryRunFlag,
}

impl RestartFlags {
    pub fn restarter<'a>(&self, cluster: &'a Cluster, keys: &'a Keys) -> Restarter<'a> {
        Restarter {
            cluster,
            keys,
            strategy: self.strategy,
            dry_run: self.dry_run.dry_run,
            includes_jobs: self.include_jobs,
            honours_pauses: false,
        }
    }
}
