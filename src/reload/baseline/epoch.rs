//! A span of time in which the keys that a workload consumes of one source did not change.

use crate::reload::{
    pod::Start,
    source::{Source, salted_hash},
    usage,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Starts this close to a look are listed by their IDs, because times cannot tell which came first.
const RECENT_SECONDS: i64 = 10;
/// The digest of keys that do not exist.
const NOTHING: &str = "-";
/// In place of a template's digest, for the template that a workload is created with. The digest is not known until the
/// server has added its defaults.
pub const FIRST_TEMPLATE: &str = "first";

/// One look at a source and the containers that consume it.
#[derive(Clone)]
pub struct Look<'a> {
    /// `None` if it does not exist.
    pub source: Option<&'a Source>,
    /// Each set of keys that a container consumes. An empty one means all.
    pub views: BTreeSet<&'a Vec<String>>,
    pub starts: Vec<&'a Start>,
    pub at: Timestamp,
    pub template_digest: &'a str,
    /// Whether the workload's spec is still the one that it was created with.
    pub is_as_created: bool,
    /// Whether a rollout is under way.
    pub awaits_pods: bool,
}

impl Look<'_> {
    pub fn keys(&self) -> Vec<String> {
        usage::union(self.views.iter().copied())
    }

    pub fn written(&self) -> Option<i64> {
        // Clients can set these times, and one in the future would make every new pod look old.
        Some(self.source?.written(&self.keys())?.min(self.at).as_second())
    }

    pub fn has_template(&self, digest: &str) -> bool {
        digest == self.template_digest || (digest == FIRST_TEMPLATE && self.is_as_created)
    }

    pub fn version(&self) -> u64 {
        self.source.map_or(0, |source| source.version)
    }
}

/// What is known of the beginning of an epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Onset {
    /// Nothing is known of the time before. Containers that started before `since` may have read anything.
    First,
    /// The change was at `since`.
    Dated,
    /// The change was at `since` or earlier.
    Bounded,
    /// The data was written at `since` and is as before, so it has been something else in between.
    Returned,
    /// The change left no time, but was the write that gave the source its `version`.
    Versioned,
    /// The change left no time, and was that write or an earlier one.
    Undated,
}

/// The state of a source, in digests that give nothing away.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Print {
    /// Tells a Secret from another of the same name, whose digests cannot be compared with its own.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub object: String,
    /// A digest for each set of keys, by its [`label`].
    pub views: BTreeMap<String, String>,
    /// How many of the consumed keys exist.
    pub size: usize,
    /// A digest of the other keys and the metadata. `None` if the source does not exist.
    pub rest: Option<String>,
}

impl Print {
    pub fn of(look: &Look) -> Self {
        Self::salted(look, look.source.map_or("", |source| &source.salt))
    }

    pub fn salted(look: &Look, salt: &str) -> Self {
        let digest = |keys: &[String]| look.source?.salted_digest(keys, salt);
        let views = look
            .views
            .iter()
            .map(|keys| (label(keys), digest(keys).unwrap_or(NOTHING.into())));
        let keys = look.keys();
        Self {
            object: if salt.is_empty() {
                String::new()
            } else {
                salted_hash(salt, b"object", 8)
            },
            views: views.collect(),
            size: look
                .source
                .map_or(0, |source| source.consumed(&keys).count()),
            rest: look.source.map(|source| source.salted_rest(&keys)),
        }
    }

    pub fn exists(&self) -> bool {
        self.rest.is_some()
    }
}

pub fn label(keys: &[String]) -> String {
    match keys {
        [] => "*".into(),
        [key] => key.clone(),
        _ => format!("#{}", salted_hash("", keys.join(",").as_bytes(), 8)),
    }
}

/// Times are in Unix seconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Epoch {
    pub onset: Onset,
    pub since: i64,
    /// The source's resource version when the epoch was first seen.
    pub version: u64,
    /// The last look that found it so.
    pub until: i64,
    #[serde(flatten)]
    pub print: Print,
    /// The IDs of starts that were seen by `until`, and that their times do not place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub starts: Vec<String>,
    /// The digest of the template whose pods were on their way at `until`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaits: Option<String>,
}

impl Epoch {
    pub fn begin(onset: Onset, since: i64, look: &Look) -> Self {
        let mut epoch = Self {
            onset,
            since,
            version: look.version(),
            until: 0,
            print: Print::default(),
            starts: Vec::new(),
            awaits: None,
        };
        epoch.extend(look);
        epoch
    }

    pub fn extend(&mut self, look: &Look) {
        self.until = self.until.max(look.at.as_second());
        self.print = Print::of(look);
        let recent = look
            .starts
            .iter()
            .filter(|start| !self.is_long_after(start));
        let ids: BTreeSet<&String> = recent.map(|start| &start.id).collect();
        self.starts = ids.into_iter().cloned().collect();
        self.awaits = look.awaits_pods.then(|| look.template_digest.into());
    }

    /// Whether the container had started by the last look.
    pub fn knew(&self, start: &Start) -> bool {
        self.is_long_after(start) || self.starts.contains(&start.id)
    }

    fn is_long_after(&self, start: &Start) -> bool {
        start.at.as_second() + RECENT_SECONDS < self.until
    }
}
