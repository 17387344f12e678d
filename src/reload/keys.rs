//! The keys of Reloader's annotations, most of which its flags can rename.

use crate::manifest::pod::SourceKind;

const AUTO: &str = "reloader.stakater.com/auto";
const CONFIGMAP_AUTO: &str = "configmap.reloader.stakater.com/auto";
const SECRET_AUTO: &str = "secret.reloader.stakater.com/auto";
const CLASS_AUTO: &str = "secretproviderclass.reloader.stakater.com/auto";
const CONFIGMAP_NAMED: &str = "configmap.reloader.stakater.com/reload";
const SECRET_NAMED: &str = "secret.reloader.stakater.com/reload";
const CLASS_NAMED: &str = "secretproviderclass.reloader.stakater.com/reload";
const SEARCH: &str = "reloader.stakater.com/search";
const MATCH: &str = "reloader.stakater.com/match";
const IGNORE: &str = "reloader.stakater.com/ignore";
const PAUSE_PERIOD: &str = "deployment.reloader.stakater.com/pause-period";
const PAUSED_AT: &str = "deployment.reloader.stakater.com/paused-at";
pub const ROLLOUT_STRATEGY: &str = "reloader.stakater.com/rollout-strategy";

#[derive(Clone, Debug, clap::Args)]
pub struct Keys {
    /// The key that opts a workload in
    #[arg(long = "auto-annotation", default_value = AUTO, value_name = "KEY", hide_short_help = true)]
    pub auto: String,
    /// The key that opts a workload in for its ConfigMaps
    #[arg(long = "configmap-auto-annotation", default_value = CONFIGMAP_AUTO, value_name = "KEY", hide_short_help = true)]
    configmap_auto: String,
    /// The key that opts a workload in for its Secrets
    #[arg(long = "secret-auto-annotation", default_value = SECRET_AUTO, value_name = "KEY", hide_short_help = true)]
    secret_auto: String,
    /// The key that names ConfigMaps
    #[arg(long = "configmap-annotation", default_value = CONFIGMAP_NAMED, value_name = "KEY", hide_short_help = true)]
    configmap_named: String,
    /// The key that names Secrets
    #[arg(long = "secret-annotation", default_value = SECRET_NAMED, value_name = "KEY", hide_short_help = true)]
    secret_named: String,
    /// The key that opts a workload in for matching sources
    #[arg(long = "auto-search-annotation", default_value = SEARCH, value_name = "KEY", hide_short_help = true)]
    pub search: String,
    /// The key that makes a source match
    #[arg(long = "search-match-annotation", default_value = MATCH, value_name = "KEY", hide_short_help = true)]
    pub matches: String,
    /// The key that keeps a source from reloading anything
    #[arg(long = "ignore-annotation", default_value = IGNORE, value_name = "KEY", hide_short_help = true)]
    pub ignore: String,
    /// The key of a Deployment's pause period
    #[arg(long = "pause-deployment-annotation", default_value = PAUSE_PERIOD, value_name = "KEY", hide_short_help = true)]
    pub pause_period: String,
    /// The key under which the start of a pause is written
    #[arg(long = "pause-deployment-time-annotation", default_value = PAUSED_AT, value_name = "KEY", hide_short_help = true)]
    pub paused_at: String,
}

impl Default for Keys {
    fn default() -> Self {
        Self {
            auto: AUTO.into(),
            configmap_auto: CONFIGMAP_AUTO.into(),
            secret_auto: SECRET_AUTO.into(),
            configmap_named: CONFIGMAP_NAMED.into(),
            secret_named: SECRET_NAMED.into(),
            search: SEARCH.into(),
            matches: MATCH.into(),
            ignore: IGNORE.into(),
            pause_period: PAUSE_PERIOD.into(),
            paused_at: PAUSED_AT.into(),
        }
    }
}

impl Keys {
    pub fn typed_auto(&self, kind: SourceKind) -> &str {
        match kind {
            SourceKind::ConfigMap => &self.configmap_auto,
            SourceKind::Secret => &self.secret_auto,
            SourceKind::SecretProviderClass => CLASS_AUTO,
        }
    }

    pub fn named(&self, kind: SourceKind) -> &str {
        match kind {
            SourceKind::ConfigMap => &self.configmap_named,
            SourceKind::Secret => &self.secret_named,
            SourceKind::SecretProviderClass => CLASS_NAMED,
        }
    }

    pub fn exclude(kind: SourceKind) -> &'static str {
        match kind {
            SourceKind::ConfigMap => "configmaps.exclude.reloader.stakater.com/reload",
            SourceKind::Secret => "secrets.exclude.reloader.stakater.com/reload",
            SourceKind::SecretProviderClass => {
                "secretproviderclasses.exclude.reloader.stakater.com/reload"
            }
        }
    }

    /// The keys whose mere presence on the workload makes Reloader disregard the pod template.
    pub fn deciding(&self, kind: SourceKind) -> [&str; 4] {
        [
            self.named(kind),
            &self.auto,
            self.typed_auto(kind),
            &self.search,
        ]
    }

    /// Every key that users write.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        let fixed = [CLASS_AUTO, CLASS_NAMED, ROLLOUT_STRATEGY]
            .into_iter()
            .chain(SourceKind::ALL.map(Self::exclude));
        let renamable = [
            &self.auto,
            &self.configmap_auto,
            &self.secret_auto,
            &self.configmap_named,
            &self.secret_named,
            &self.search,
            &self.matches,
            &self.ignore,
            &self.pause_period,
            &self.paused_at,
        ];
        renamable
            .into_iter()
            .map(String::as_str)
            .chain(fixed.map(|key| -> &str { key }))
    }
}
