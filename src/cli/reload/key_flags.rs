//! The flags by which Reloader's annotations can be renamed.

use crate::reload::{Keys, keys};

#[derive(clap::Args)]
pub struct KeyFlags {
    /// The key that opts a workload in
    #[arg(long = "auto-annotation", default_value = keys::AUTO, value_name = "KEY", hide_short_help = true)]
    auto: String,
    /// The key that opts a workload in for its ConfigMaps
    #[arg(long = "configmap-auto-annotation", default_value = keys::CONFIGMAP_AUTO, value_name = "KEY", hide_short_help = true)]
    configmap_auto: String,
    /// The key that opts a workload in for its Secrets
    #[arg(long = "secret-auto-annotation", default_value = keys::SECRET_AUTO, value_name = "KEY", hide_short_help = true)]
    secret_auto: String,
    /// The key that names ConfigMaps
    #[arg(long = "configmap-annotation", default_value = keys::CONFIGMAP_NAMED, value_name = "KEY", hide_short_help = true)]
    configmap_named: String,
    /// The key that names Secrets
    #[arg(long = "secret-annotation", default_value = keys::SECRET_NAMED, value_name = "KEY", hide_short_help = true)]
    secret_named: String,
    /// The key that opts a workload in for matching sources
    #[arg(long = "auto-search-annotation", default_value = keys::SEARCH, value_name = "KEY", hide_short_help = true)]
    search: String,
    /// The key that makes a source match
    #[arg(long = "search-match-annotation", default_value = keys::MATCH, value_name = "KEY", hide_short_help = true)]
    matches: String,
    /// The key that keeps a source from reloading anything
    #[arg(long = "ignore-annotation", default_value = keys::IGNORE, value_name = "KEY", hide_short_help = true)]
    ignore: String,
    /// The key of a Deployment's pause period
    #[arg(long = "pause-deployment-annotation", default_value = keys::PAUSE_PERIOD, value_name = "KEY", hide_short_help = true)]
    pause_period: String,
    /// The key under which the start of a pause is written
    #[arg(long = "pause-deployment-time-annotation", default_value = keys::PAUSED_AT, value_name = "KEY", hide_short_help = true)]
    paused_at: String,
}

impl KeyFlags {
    pub fn keys(&self) -> Keys {
        Keys {
            auto: self.auto.clone(),
            configmap_auto: self.configmap_auto.clone(),
            secret_auto: self.secret_auto.clone(),
            configmap_named: self.configmap_named.clone(),
            secret_named: self.secret_named.clone(),
            search: self.search.clone(),
            matches: self.matches.clone(),
            ignore: self.ignore.clone(),
            pause_period: self.pause_period.clone(),
            paused_at: self.paused_at.clone(),
        }
    }
}
