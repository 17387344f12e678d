//! The keys of Reloader's annotations, most of which its flags can rename.

use crate::manifest::pod::SourceKind;

pub const AUTO: &str = "reloader.stakater.com/auto";
pub const CONFIGMAP_AUTO: &str = "configmap.reloader.stakater.com/auto";
pub const SECRET_AUTO: &str = "secret.reloader.stakater.com/auto";
const CLASS_AUTO: &str = "secretproviderclass.reloader.stakater.com/auto";
pub const CONFIGMAP_NAMED: &str = "configmap.reloader.stakater.com/reload";
pub const SECRET_NAMED: &str = "secret.reloader.stakater.com/reload";
const CLASS_NAMED: &str = "secretproviderclass.reloader.stakater.com/reload";
pub const SEARCH: &str = "reloader.stakater.com/search";
pub const MATCH: &str = "reloader.stakater.com/match";
pub const IGNORE: &str = "reloader.stakater.com/ignore";
pub const PAUSE_PERIOD: &str = "deployment.reloader.stakater.com/pause-period";
pub const PAUSED_AT: &str = "deployment.reloader.stakater.com/paused-at";
pub const ROLLOUT_STRATEGY: &str = "reloader.stakater.com/rollout-strategy";

#[derive(Clone, Debug)]
pub struct Keys {
    pub auto: String,
    pub configmap_auto: String,
    pub secret_auto: String,
    pub configmap_named: String,
    pub secret_named: String,
    pub search: String,
    pub matches: String,
    pub ignore: String,
    pub pause_period: String,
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
