//! The flags that the stack commands share, and turning them into a checked plan.

use super::{
    bind_flags::BindFlags,
    input::InputFlags,
    readiness_flags::Judging,
    session::{Session, TimeoutFlag},
};
use crate::{
    cluster::{DryRun, Stop},
    manifest::{Fault, Faults, duration},
    readiness::Patience,
    stack::{
        context::Context,
        load::{self, Loaded, Programme, Purpose, Request},
        membership::ApplySet,
        report::Events,
        site::Site,
    },
};
use anyhow::{Result, anyhow};
use kube::core::Selector;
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
    pub fn context<'a>(
        &self,
        loaded: &'a Loaded,
        stop: &'a Stop,
        events: Events<'a>,
        judging: &'a Judging,
    ) -> Context<'a> {
        let patience = Patience {
            grace: self.failure_grace,
            ..judging.patience
        };
        Context {
            home: &loaded.site,
            site: &loaded.site,
            remotes: &loaded.remotes,
            stop,
            events,
            concurrency: self.concurrency.into(),
            patience,
            kind_rules: &judging.kind_rules,
        }
    }
}

#[derive(clap::Args)]
pub struct DryRunFlag {
    /// Show what would happen, and change nothing
    #[arg(long, value_enum, default_value_t, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "client", hide_default_value = true)]
    pub dry_run: DryRun,
}

/// Reads the input while it connects, and checks the one against the other.
pub async fn load(
    session: &Session,
    flags: &InputFlags,
    binds: &BindFlags,
    stack: Option<&str>,
    purpose: Purpose<'_>,
) -> Result<Loaded> {
    load_part(
        session,
        flags,
        binds,
        stack,
        None,
        purpose,
        Programme::NO_HOOKS,
    )
    .await
}

pub async fn load_part(
    session: &Session,
    flags: &InputFlags,
    binds: &BindFlags,
    stack: Option<&str>,
    selector: Option<&Selector>,
    purpose: Purpose<'_>,
    programme: Programme,
) -> Result<Loaded> {
    let reading = tokio::task::spawn_blocking({
        let flags = flags.clone();
        move || flags.read()
    });
    let (input, connected) = tokio::join!(reading, session.discover());
    let mut input = input?;
    let (cluster, catalog) = match connected {
        Err(error) if !input.faults.is_empty() => {
            input.faults.push(Fault::new(format!("{error:#}")));
            return Err(Faults(input.faults).into());
        }
        connected => connected?,
    };
    // Only now, since the command that writes the input may also write a bound kubeconfig.
    let remotes = binds.open(&cluster, session).await?;
    let request = Request {
        input: flags.is_given().then_some(input),
        stack,
        selector,
        namespace: session.namespace_or(cluster.namespace()),
        purpose,
        programme,
    };
    load::load(Site::home(cluster.clone(), catalog), remotes, request).await
}

/// Connects, for a command that works on a stack alone.
pub async fn open(session: &Session, stack: &str) -> Result<(Site, ApplySet)> {
    let (cluster, catalog) = session.discover().await?;
    let set = ApplySet::parse(stack, session.namespace_or(cluster.namespace()).name())
        .map_err(|why| anyhow!(why))?;
    Ok((Site::home(cluster, catalog), set))
}
