//! `kubectl kstack reload watch`

use super::watch_flags::WatchFlags;
use crate::{
    cli::{Exit, Session, signals::interrupt},
    cluster::{Cluster, serve},
    output::{Format, log, reload::log_restart},
    reload::{Alerts, Monitor, ReloadWatcher, Restarter},
};
use anyhow::{Context, Result};
use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::{sync::RwLock, time::timeout};

/// Well within a pod's usual grace period.
const LAST_WRITES: Duration = Duration::from_secs(10);

/// Keep restarting opted-in workloads when their sources change, as Reloader does
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack reload watch -n shop --dry-run
  kubectl kstack reload watch -A --namespaces-to-ignore kube-system --listen :9090")]
pub struct Args {
    #[command(flatten)]
    flags: WatchFlags,
    /// Serve /live, /ready and /metrics here, such as :9090
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The output format; json gives one line for each restart
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    log::start(args.flags.log_level, args.flags.log_format);
    let rerunning = RwLock::new(());
    let stopping = async {
        interrupt().cancelled().await;
        // A Job that has been deleted must be made again first.
        timeout(LAST_WRITES, rerunning.write()).await
    };
    tokio::select! {
        Err(error) = watch(&args, session, &rerunning) => Err(error),
        _ = stopping => Ok(Exit::Success),
    }
}

async fn watch(args: &Args, session: &Session, rerunning: &RwLock<()>) -> Result<Infallible> {
    let flags = &args.flags;
    for note in flags.idle.notes() {
        tracing::info!("{note}");
    }
    let cluster = session.connect().await?;
    tracing::info!("using {}", cluster.place());
    let settings = flags.settings(&fallback_scope(flags, session, &cluster))?;
    let monitor = Arc::new(Monitor::new(
        variable("METRICS_COUNT_BY_NAMESPACE").is_some_and(|value| value == "enabled"),
    ));
    if let Some(address) = &args.listen {
        listen(address, monitor.clone()).await?;
    }
    // A wrong address or login is better said at once than tried for ever.
    if let Err(error) = cluster.server_version().await
        && !error.is_forbidden()
    {
        return Err(error.into());
    }

    let alerts = Alerts::read(variable);
    let watcher = ReloadWatcher {
        restarter: Restarter {
            honours_pauses: true,
            ..flags.restart.restarter(&cluster, flags.sources.keys())
        },
        settings: &settings,
        monitor: &monitor,
        alerts: alerts.as_ref(),
        report: &|restart| log_restart(restart, args.output, settings.dry_run),
        rerunning,
    };
    Err(watcher.run().await)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Reloader's chart sets one variable in any case, and the other to keep it to one namespace.
fn fallback_scope(flags: &WatchFlags, session: &Session, cluster: &Cluster) -> String {
    let named = session
        .connection
        .options()
        .explicit_namespace()
        .map(String::from);
    match named.or(variable("KUBERNETES_NAMESPACE")) {
        Some(namespace) => namespace,
        None if flags.chooses_namespaces() || variable("RELOADER_NAMESPACE").is_some() => {
            String::new()
        }
        None => cluster.namespace().into(),
    }
}

async fn listen(address: &str, monitor: Arc<Monitor>) -> Result<()> {
    let bound = serve::start(address, move |path| monitor.page(path, Instant::now())).await;
    tracing::info!(
        "listening on {}",
        bound.with_context(|| format!("cannot listen on {address}"))?
    );
    Ok(())
}
