//! The flags of `reload watch`, which `render watcher` passes on.

use super::flags::{RestartFlags, SourceFlags, ToleranceFlag};
use crate::cli::readiness_flags::SettleFlag;
use crate::{
    cli::session::AllNamespacesFlag,
    cluster::Webhook,
    manifest::{duration, selector, text::is_dns_label},
    output::{Format, log::LogLevel},
    reload::{CatchUp, WatchSettings},
};
use anyhow::{Result, anyhow, ensure};
use std::{collections::BTreeSet, time::Duration};

/// Changes would wait for longer than anyone could want, and five times this must not overflow a clock.
const LONGEST_DEBOUNCE: Duration = Duration::from_secs(24 * 3600);

#[derive(clap::Args)]
pub struct WatchFlags {
    #[command(flatten)]
    all: AllNamespacesFlag,
    /// Watch these namespaces
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "NAMES",
        conflicts_with = "all_namespaces"
    )]
    namespaces: Vec<String>,
    /// Watch the namespaces with these labels
    #[arg(long, value_name = "SELECTOR")]
    namespace_selector: Vec<String>,
    /// Leave these namespaces alone
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    namespaces_to_ignore: Vec<String>,
    /// Watch only sources with these labels
    #[arg(long, value_name = "SELECTOR")]
    resource_label_selector: Vec<String>,
    /// Leave these kinds of workload alone
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "KINDS", value_parser = ["jobs", "cronjobs", "rollouts"])]
    ignored_workload_types: Vec<String>,
    /// Treat workloads with no auto annotation as opted in
    #[arg(long)]
    auto_reload_all: bool,
    /// Also restart when a source is created
    #[arg(long)]
    reload_on_create: bool,
    /// Also restart when a source is deleted
    #[arg(long)]
    reload_on_delete: bool,
    /// Which workloads to restart for changes that the watcher did not see
    #[arg(long, value_enum, default_value_t, value_name = "EVIDENCE")]
    catch_up: CatchUp,
    /// Changes that come within this time of each other give one restart
    #[arg(long, default_value = "2s", value_name = "DURATION", value_parser = duration::parse_flag)]
    debounce: Duration,
    /// How many workloads roll at once
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_parallel: u16,
    /// A rollout that takes longer counts as failed, and frees its slot; 0 waits for ever
    #[arg(long, default_value = "5m", value_name = "DURATION", value_parser = duration::parse_flag)]
    rollout_timeout: Duration,
    #[command(flatten)]
    settle: SettleFlag,
    /// Post to this URL when a source changes, and restart nothing
    #[arg(long, value_name = "URL")]
    webhook_url: Option<String>,
    /// The least important messages to log
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        default_value_t,
        value_name = "LEVEL"
    )]
    pub log_level: LogLevel,
    /// The format of the log
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub log_format: Format,
    #[command(flatten)]
    tolerance: ToleranceFlag,
    #[command(flatten)]
    pub restart: RestartFlags,
    #[command(flatten)]
    pub sources: SourceFlags,
    #[command(flatten)]
    pub idle: IdleFlags,
}

// Those of Reloader's chart that have no meaning here.
#[derive(clap::Args)]
pub struct IdleFlags {
    #[arg(long, hide = true)]
    enable_ha: bool,
    #[arg(long, hide = true)]
    enable_pprof: bool,
    #[arg(long, hide = true)]
    pprof_addr: Option<String>,
    #[arg(long, hide = true)]
    enable_csi_integration: bool,
    #[arg(long = "is-Argo-Rollouts", hide = true)]
    is_argo_rollouts: bool,
    #[arg(long, hide = true)]
    sync_after_restart: bool,
}

impl IdleFlags {
    pub fn notes(&self) -> Vec<String> {
        let all = [
            (
                self.enable_ha,
                "--enable-ha",
                "copies need no leader, since each restart is conditional",
            ),
            (self.enable_pprof, "--enable-pprof", "there is no profiler"),
            (
                self.pprof_addr.is_some(),
                "--pprof-addr",
                "there is no profiler",
            ),
            (
                self.enable_csi_integration,
                "--enable-csi-integration",
                "CSI mounts are watched wherever the driver is installed",
            ),
            (
                self.is_argo_rollouts,
                "--is-Argo-Rollouts",
                "Rollouts are watched wherever they are installed",
            ),
            (
                self.sync_after_restart,
                "--sync-after-restart",
                "--catch-up decides what is restarted at the start",
            ),
        ];
        let given = all.into_iter().filter(|(is_given, ..)| *is_given);
        given
            .map(|(_, flag, why)| format!("{flag} has no effect: {why}"))
            .collect()
    }
}

impl WatchFlags {
    /// Whether the flags say which namespaces are watched, as opposed to choosing among them.
    pub fn has_scope(&self) -> bool {
        self.all.all_namespaces || !self.listed_namespaces().is_empty()
    }

    pub fn chooses_namespaces(&self) -> bool {
        // A script's unset variable must not widen the scope.
        let selector = read_selector("--namespace-selector", &self.namespace_selector);
        selector.is_ok_and(|text| !text.is_empty()) || !names(&self.namespaces_to_ignore).is_empty()
    }

    fn listed_namespaces(&self) -> Vec<String> {
        names(&self.namespaces)
    }

    /// `fallback` is the namespace to watch if the flags give no scope; empty for all.
    pub fn settings(&self, fallback: &str) -> Result<WatchSettings> {
        let mut namespaces = self.listed_namespaces();
        if let Some(bad) = namespaces.iter().find(|name| !is_dns_label(name)) {
            return Err(anyhow!(
                "--namespaces: {bad:?} is not the name of a namespace"
            ));
        }
        if namespaces.is_empty() {
            namespaces.push(
                if self.all.all_namespaces {
                    ""
                } else {
                    fallback
                }
                .into(),
            );
        }
        ensure!(
            self.debounce <= LONGEST_DEBOUNCE,
            "--debounce can be 24h at most"
        );
        let left_out = self.sources.left_out();
        ensure!(
            left_out.len() < 3,
            "--resources-to-ignore leaves nothing to watch"
        );
        let ignored_sources = left_out.iter().map(|kind| kind.plural().to_owned());
        Ok(WatchSettings {
            namespaces,
            ignored_namespaces: names(&self.namespaces_to_ignore),
            namespace_selector: read_selector("--namespace-selector", &self.namespace_selector)?,
            source_selector: read_selector(
                "--resource-label-selector",
                &self.resource_label_selector,
            )?,
            ignored_kinds: ignored_sources
                .chain(
                    self.ignored_workload_types
                        .iter()
                        .map(|kind| kind.to_lowercase()),
                )
                .collect(),
            includes_jobs: self.restart.include_jobs,
            auto_reload_all: self.auto_reload_all,
            on_create: self.reload_on_create,
            on_delete: self.reload_on_delete,
            catch_up: self.catch_up,
            quiet: self.debounce,
            tolerance: self.tolerance.clock_tolerance,
            max_parallel: self.max_parallel.into(),
            rollout_timeout: self.rollout_timeout,
            settle: self.settle.settle(),
            dry_run: self.restart.dry_run.dry_run,
            webhook: self
                .webhook_url
                .clone()
                .filter(|url| !url.is_empty())
                .map(|url| Webhook { url, proxy: None }),
        })
    }
}

fn names(list: &[String]) -> Vec<String> {
    let distinct: BTreeSet<&str> = list
        .iter()
        .map(|name| name.trim())
        .filter(|name| !name.is_empty())
        .collect();
    distinct.into_iter().map(String::from).collect()
}

/// Reloader also takes `k:v` for `k=v`, and `k:*` or `k=*` for "has k". Its chart puts quotes around the whole.
fn read_selector(flag: &str, values: &[String]) -> Result<String> {
    let terms = values
        .iter()
        .flat_map(|value| value.trim_matches('"').split(','))
        .filter(|term| !term.trim().is_empty());
    let terms: Vec<String> = terms
        .map(|term| term.replacen(':', "=", 1).trim_end_matches("=*").to_owned())
        .collect();
    let text = terms.join(",");
    selector::parse(&text).map_err(|why| anyhow!("{flag}: {why}"))?;
    Ok(text)
}
