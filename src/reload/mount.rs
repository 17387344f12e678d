//! A SecretProviderClassPodStatus: the versions that one pod has mounted of one class.

use super::source::{reloader_hash, version_of};
use crate::manifest::{Json, Object, ownership};
use jiff::Timestamp;
use serde_json::Value;

pub const KIND: &str = "SecretProviderClassPodStatus";

#[derive(Clone, Debug)]
pub struct Mount {
    pub pod: String,
    pub class: String,
    pub hash: String,
    /// A mount without versions is still being made.
    pub is_empty: bool,
    pub rotation: Rotation,
    pub version: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rotation {
    Never,
    /// The status was rewritten at this time, which may also have been its first filling.
    Written(Timestamp),
    /// We saw the versions change.
    Seen(Timestamp),
}

impl Rotation {
    pub fn time(self) -> Option<Timestamp> {
        match self {
            Self::Never => None,
            Self::Written(time) | Self::Seen(time) => Some(time),
        }
    }
}

impl Mount {
    pub fn read(object: &Value) -> Self {
        let status = &object["status"];
        let class = status["secretProviderClassName"].text();
        let versions = status["objects"].items().iter();
        let entries = versions
            .map(|entry| format!("{}={}", entry["id"].text(), entry["version"].text()))
            .chain([format!("SecretProviderClassName={class}")]);
        let writers = ownership::entries(object)
            .filter(|entry| ownership::owns(entry, &["status", "objects"]));
        let written = writers.filter_map(|entry| entry["time"].time()).max();
        Self {
            pod: status["podName"].text().into(),
            class: class.into(),
            hash: reloader_hash(entries.map(String::into_bytes).collect()),
            is_empty: status["objects"].items().is_empty(),
            rotation: match written {
                Some(time) if object.generation() > Some(1) => Rotation::Written(time),
                _ => Rotation::Never,
            },
            version: version_of(object),
        }
    }

    /// Takes in what the state before it tells, and says whether the versions have been rotated.
    pub fn follow(&mut self, before: &Self, now: Timestamp) -> bool {
        if before.is_empty {
            self.rotation = Rotation::Never;
            return false;
        }
        if before.hash == self.hash {
            (self.rotation, self.version) = (before.rotation, before.version);
            return false;
        }
        self.rotation = Rotation::Seen(self.rotation.time().unwrap_or(now));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn hashes_are_reloaders() {
        let hash = |objects: Value| {
            Mount::read(
                &json!({"status": {"secretProviderClassName": "vault-db", "objects": objects}}),
            )
            .hash
        };
        let at = |version: &str| json!([{"id": "secret/db", "version": version}, {"id": "API", "version": "7"}]);
        assert_eq!(hash(json!([])), "1614effc0230aca4ac64801f4d1ec246d8b42938");
        assert_eq!(hash(at("v1")), "ebce01ddb5d7a0bf3fa0ff6d74adefd31d433a55");
        assert_eq!(hash(at("v2")), "9251baa93c31992433a9e8e478f8aa2507407b52");
    }
}
