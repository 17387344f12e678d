//! What a restart leaves on the pod template: Reloader's two markers, and ours, which remembers every source.

use super::source::{Source, SourceName};
use crate::{
    cluster::WriteOptions,
    manifest::{Json, Object, pod, text::to_json},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// A manager of its own, so that a later apply neither owns the markers nor removes them.
pub const WRITE: WriteOptions = WriteOptions::by("kstack-reload");
pub const LAST_RELOADED: &str = "reloader.stakater.com/last-reloaded-from";
pub const OWN: &str = "kstack.dev/reloaded-sources";
const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
/// Format 1 had Reloader's hash for Secrets too, and digests of the keys in use.
const FORMAT_VERSION: u32 = 2;

/// The value of [`LAST_RELOADED`], in Reloader's field order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LastReloaded {
    pub r#type: String,
    pub name: String,
    pub namespace: String,
    pub hash: String,
    pub container_refs: Vec<String>,
    pub observed_at: i64,
}

/// The value of [`OWN`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stamp {
    version: u32,
    pub at: Timestamp,
    /// By `kind/name`.
    pub sources: BTreeMap<String, Recorded>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recorded {
    pub hash: String,
    /// In format 1, the keys that the workload consumes, if it does not consume all, and one digest of just those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub digest: String,
}

impl Stamp {
    pub fn new(at: Timestamp, hashes: &BTreeMap<SourceName, String>) -> Self {
        let sources = hashes
            .iter()
            .map(|(name, hash)| (name.to_string(), Recorded::bare(hash)))
            .collect();
        Self {
            version: FORMAT_VERSION,
            at,
            sources,
        }
    }

    pub fn of(object: &Value) -> Option<Self> {
        serde_json::from_str(object.annotation(OWN)?)
            .ok()
            .filter(|stamp: &Self| (1..=FORMAT_VERSION).contains(&stamp.version))
    }

    pub fn text(&self) -> String {
        to_json(self)
    }
}

impl Recorded {
    fn bare(hash: &str) -> Self {
        Self {
            hash: hash.into(),
            ..Self::default()
        }
    }

    /// Whether these keys (all, if there are none) are as they were. `None` if the record cannot tell.
    pub fn is_same(&self, source: &Source, keys: &[String]) -> Option<bool> {
        let is_all_same = source.has_hash(&self.hash)?;
        if is_all_same || keys.is_empty() {
            return Some(is_all_same);
        }
        keys.iter()
            .all(|key| self.keys.contains(key))
            .then_some(())?;
        if source.plain_digest(&self.keys) == self.digest {
            Some(true)
        } else {
            (keys.len() == self.keys.len()).then_some(false)
        }
    }
}

pub fn whole_seconds(time: Timestamp) -> String {
    time.strftime("%FT%TZ").to_string()
}

pub fn type_name(source: &SourceName) -> String {
    source.kind.kind().to_uppercase()
}

/// `STAKATER_MY_APP_CONFIGMAP`
pub fn variable_name(source: &SourceName) -> String {
    let mut name = String::new();
    for c in source.name.chars().map(|c| c.to_ascii_uppercase()) {
        if c.is_ascii_alphanumeric() {
            name.push(c);
        } else if !name.is_empty() && !name.ends_with('_') {
            name.push('_');
        }
    }
    format!("STAKATER_{name}_{}", type_name(source))
}

/// The markers on a pod or a pod template.
#[derive(Clone, Debug, Default)]
pub struct Markers {
    pub own: Option<Stamp>,
    last: Option<LastReloaded>,
    variables: BTreeMap<String, String>,
    /// By `kubectl rollout restart`.
    pub restarted_at: Option<Timestamp>,
}

impl Markers {
    pub fn read(template: &Value) -> Self {
        let variables =
            pod::containers(&template["spec"]).flat_map(|container| container["env"].items());
        let variables =
            variables.filter(|variable| variable["name"].text().starts_with("STAKATER_"));
        Self {
            own: Stamp::of(template),
            restarted_at: template["metadata"]["annotations"][RESTARTED_AT].time(),
            last: template
                .annotation(LAST_RELOADED)
                .and_then(|text| serde_json::from_str(text).ok()),
            variables: variables
                .map(|variable| {
                    (
                        variable["name"].text().into(),
                        variable["value"].text().into(),
                    )
                })
                .collect(),
        }
    }

    /// The newest record of a source, and when it was made if that is known.
    pub fn record_of(&self, source: &SourceName) -> Option<(Recorded, Option<Timestamp>)> {
        let own = self.own.as_ref().and_then(|stamp| {
            Some((
                stamp.sources.get(&source.to_string())?.clone(),
                Some(stamp.at),
            ))
        });
        let last = self
            .last
            .as_ref()
            .filter(|last| last.name == source.name && last.r#type == type_name(source));
        let last = last.map(|last| {
            (
                Recorded::bare(&last.hash),
                Timestamp::from_second(last.observed_at).ok(),
            )
        });
        let variable = self
            .variables
            .get(&variable_name(source))
            .map(|hash| (Recorded::bare(hash), None));
        // Of equals the last wins, and ours says the most.
        [variable, last, own]
            .into_iter()
            .flatten()
            .max_by_key(|(_, at)| at.map(Timestamp::as_second))
    }

    /// Whether both are from the same restart, by whichever tool.
    pub fn is_same_restart(&self, other: &Self) -> bool {
        let own_time = |markers: &Self| markers.own.as_ref().map(|stamp| stamp.at);
        own_time(self) == own_time(other) && self.restarted_at == other.restarted_at
    }

    pub fn last_reload(&self) -> Option<Timestamp> {
        let last = self
            .last
            .as_ref()
            .and_then(|last| Timestamp::from_second(last.observed_at).ok());
        last.max(self.own.as_ref().map(|stamp| stamp.at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::pod::SourceKind;

    #[test]
    fn variables_are_named_as_reloader_names_them() {
        for (name, expected) in [("a--b", "A_B"), ("my-app.conf", "MY_APP_CONF"), ("-x", "X")] {
            assert_eq!(
                variable_name(&SourceName::new(SourceKind::ConfigMap, name)),
                format!("STAKATER_{expected}_CONFIGMAP")
            );
        }
    }

    #[test]
    fn a_version_1_stamp_stays_readable() {
        let stored = r#"{"version":1,"at":"2026-01-02T03:04:05Z","sources":{"secret/a":{"hash":"h","keys":["k"],"digest":"d"}}}"#;
        assert_eq!(
            Stamp::of(&serde_json::json!({"metadata": {"annotations": {OWN: stored}}}))
                .unwrap()
                .text(),
            stored
        );
    }
}
