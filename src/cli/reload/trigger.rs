//! `kubectl kstack reload trigger`

use super::{
    flags::RestartFlags,
    selection::{Selection, unreadable_warnings},
};
use crate::{cli::readiness_flags::SettleFlag, readiness::WaitOptions};
use crate::{
    cli::{Exit, Session, session::TimeoutFlag},
    cluster::DryRun,
    output::{
        Format, console, progress::Progress, reload::RestartReporter, reload_json::TriggerJson,
    },
    reload::{
        Aim, DEFAULT_PARALLEL, Event, ReloadTarget, Restart, RestartRequest, Rule, Trigger, Update,
        WorkloadStatus, is_workload, keeper,
    },
};
use anyhow::{Result, bail, ensure};

/// Restart workloads: by name, by a source that they consume, or because they are stale
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack reload trigger deployment/web
  kubectl kstack reload trigger configmap/app --wait
  kubectl kstack reload trigger --stale -A --max-parallel 1")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Restart the workloads that are stale
    #[arg(long)]
    stale: bool,
    /// Restart even a workload whose new pods would lack a source or key that they require
    #[arg(long)]
    force: bool,
    /// Wait for each rollout, and stop at the first that fails
    #[arg(long)]
    wait: bool,
    /// How many workloads roll at once; implies --wait [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_parallel: Option<u16>,
    #[command(flatten)]
    settle: SettleFlag,
    #[command(flatten)]
    restart: RestartFlags,
    #[command(flatten)]
    timeout: TimeoutFlag,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let selection = &args.selection;
    let is_chosen =
        args.stale || !selection.targets.is_empty() || !selection.selector.trim().is_empty();
    ensure!(
        is_chosen,
        "nothing to restart: name a workload or a source, or pass --stale or -l"
    );
    ensure!(
        !selection.namespaces.all_namespaces || selection.targets.is_empty(),
        "a name needs a namespace; leave out -A"
    );
    if let Some(pod) = selection
        .targets
        .iter()
        .find(|target| matches!(target, ReloadTarget::Workload(id) if !is_workload(id)))
    {
        bail!("{pod} cannot be restarted; name its workload, or delete it and create it again");
    }
    let (cluster, catalog) = session.discover().await?;
    console::name_place(&cluster.place());
    let cluster_snapshot = selection.read(&cluster, &catalog).await?;
    unreadable_warnings(&cluster_snapshot).for_each(|warning| console::warn(&warning));
    let (mut requests, mut updates) = (Vec::new(), Vec::new());
    for (workload, assessor) in selection.subjects(&cluster, &cluster_snapshot) {
        let status = assessor.assess(&workload);
        match args.request(&status) {
            Some(request) => requests.push(request),
            None if selection.has_whole(&workload.id)
                || status
                    .sources
                    .iter()
                    .any(|own| selection.covers(&workload.id, &own.source)) =>
            {
                updates.extend(Update::of(&workload, &status));
            }
            None => {}
        }
    }

    let progress = Progress::start("Restarting");
    let reporter = RestartReporter::new(
        &progress,
        args.output == Format::Text,
        args.restart.dry_run.dry_run,
    );
    let trigger = Trigger {
        restarter: args.restart.restarter(&cluster, selection.sources.keys()),
        catalog: &catalog,
        stop: &args.timeout.start(),
        events: &|event: Event| reporter.on(event),
        wait: args.wait || args.max_parallel.is_some(),
        max_parallel: args.max_parallel.map_or(DEFAULT_PARALLEL, usize::from),
        skips_forbidden: false,
        wait_options: WaitOptions {
            settle: args.settle.settle(),
            ..WaitOptions::default()
        },
        settles_in_turn: true,
    };
    let restarts = trigger.run(&requests).await;
    if args.restart.dry_run.dry_run == DryRun::None {
        let _ = trigger
            .stop
            .unless(keeper::store(&cluster, &catalog, updates, trigger.events))
            .await;
    }
    drop(progress);
    let succeeded = restarts.iter().all(Restart::is_success)
        && !selection.may_miss_workloads(&cluster_snapshot);
    match args.output {
        Format::Json => console::json(&TriggerJson::new(&restarts, succeeded)),
        Format::Text if restarts.is_empty() => console::note("Nothing to restart."),
        Format::Text => {}
    }
    Ok(Exit::from_success(succeeded))
}

impl Args {
    fn request(&self, status: &WorkloadStatus) -> Option<RestartRequest> {
        let is_whole = self.selection.has_whole(&status.id);
        let mut sources: Vec<_> = status.sources.iter().collect();
        sources.retain(|source| self.selection.covers(&status.id, &source.source));
        if self.stale || is_whole {
            sources.retain(|source| source.stale_pods > 0);
        }
        if self.stale {
            sources.retain(|source| source.rule != Rule::Ignored);
        }
        if sources.is_empty() && (self.stale || !is_whole || !is_workload(&status.id)) {
            return None;
        }

        let mut request =
            status.request(sources.iter().map(|source| source.source.clone()).collect());
        if !self.stale {
            request.template_digest = None;
        } else if sources.iter().all(|source| source.due.is_none()) {
            request.aim = Aim::Follow;
        }
        if self.force {
            request.obstacle = None;
        }
        Some(request)
    }
}
