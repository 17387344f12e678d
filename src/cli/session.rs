//! What every command shares: the global flags, the connection, and when to stop.

use super::{
    connection_flags::ConnectionFlags,
    signals::{interrupt, is_interrupted},
};
use crate::{
    cluster::{Catalog, Cluster, Stop},
    deploy::{Connection, Settings},
    manifest::duration,
    output::console,
};
use anyhow::Result;
use std::{cell::RefCell, sync::Arc, time::Duration};

#[derive(clap::Args, Default)]
pub struct Session {
    #[command(flatten)]
    pub connection: ConnectionFlags,
    /// Log each request, without its body, from level 6
    #[arg(
        short = 'v',
        long = "v",
        global = true,
        hide_short_help = true,
        default_value_t = 0,
        value_name = "LEVEL"
    )]
    verbosity: u8,
    /// Fail if the server sends a warning
    #[arg(long, global = true, hide_short_help = true)]
    pub warnings_as_errors: bool,
    /// The stop of a command that changes the cluster, which also bounds the wait for its output to be read.
    #[arg(skip)]
    change: RefCell<Option<Stop>>,
}

impl Session {
    /// To home alone.
    pub fn connection(&self) -> Connection {
        let verbosity = self.verbosity;
        Connection {
            options: self.connection.options(),
            notify: Arc::new(move |notice| console::notice(notice, verbosity)),
            bindings: Vec::new(),
            forgotten: Vec::new(),
        }
    }

    /// For a command that has no flags for the others.
    pub fn settings(&self, timeout: &TimeoutFlag) -> Settings {
        Settings {
            connection: self.connection(),
            timeout: timeout.duration(),
            has_timeout: timeout.timeout.is_some(),
            concurrency: 16,
            wait_options: Default::default(),
            rule_files: Vec::new(),
            siblings: Default::default(),
        }
    }

    pub async fn connect(&self) -> Result<Cluster> {
        self.connection().connect().await
    }

    /// A change must end on time even if nobody reads its output. A preview may well be read at leisure, in a pager.
    pub fn note_clock(&self, stop: &Stop, is_change: bool) {
        self.change.replace(is_change.then(|| stop.clone()));
    }

    pub fn is_time_to_stop(&self) -> bool {
        is_interrupted()
            || self
                .change
                .borrow()
                .as_ref()
                .is_some_and(|stop| stop.reason().is_some())
    }

    pub async fn discover(&self) -> Result<(Cluster, Catalog)> {
        let cluster = self.connect().await?;
        let catalog = cluster.discover().await?;
        Ok((cluster, catalog))
    }
}

#[derive(clap::Args, Default)]
pub struct TimeoutFlag {
    /// How long to wait in all; 0 waits for ever [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_flag)]
    pub timeout: Option<Duration>,
}

impl TimeoutFlag {
    pub fn duration(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(300))
    }

    /// Starts the clock, and makes Ctrl-C an orderly stop.
    pub fn start(&self) -> Stop {
        Stop::new(self.duration(), interrupt())
    }
}

#[derive(clap::Args)]
pub struct AllNamespacesFlag {
    /// Look in all namespaces
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
}

impl AllNamespacesFlag {
    /// The namespace to look in; empty for all.
    pub fn scope<'a>(&self, cluster: &'a Cluster) -> &'a str {
        if self.all_namespaces {
            ""
        } else {
            cluster.namespace()
        }
    }
}
