//! What is found of one container and one source.

use super::{source::Source, usage::Use};
use serde::Serialize;

/// In rising order of concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Current,
    /// The files changed under a running container that has not asked to be restarted for that.
    Refreshed,
    Unknown,
    Stale,
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// It rests on a time that another write could have set.
    Likely,
    Certain,
}

impl Certainty {
    pub fn when(is_certain: bool) -> Self {
        if is_certain {
            Self::Certain
        } else {
            Self::Likely
        }
    }
}

/// What has become of a source since a container read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Edited,
    /// Another Secret has taken its name, and their digests cannot be compared.
    Replaced,
    Created,
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Staleness {
    pub state: State,
    pub certainty: Certainty,
    pub change: Option<Change>,
    pub evidence: String,
}

impl Staleness {
    pub fn new(state: State, certainty: Certainty, evidence: &str) -> Self {
        let evidence = match certainty {
            Certainty::Certain => evidence.into(),
            Certainty::Likely => format!("likely: {evidence}"),
        };
        Self {
            state,
            certainty,
            change: None,
            evidence,
        }
    }

    pub fn certain(state: State, evidence: &str) -> Self {
        Self::new(state, Certainty::Certain, evidence)
    }

    pub fn is_certain(&self) -> bool {
        self.certainty == Certainty::Certain
    }

    /// Whether the container has read an older value than there is now.
    pub fn is_outdated(&self) -> bool {
        matches!(self.state, State::Stale | State::Refreshed)
    }

    /// One container that is certainly stale makes the whole so, and one that is only likely current does too.
    pub fn worst(findings: impl IntoIterator<Item = Self>) -> Option<Self> {
        findings.into_iter().max_by_key(|staleness| {
            (
                staleness.state,
                staleness.is_certain() != (staleness.state == State::Current),
            )
        })
    }

    /// Unlike an [absence](Self::absence), it keeps no pod from starting.
    pub fn empty_mount(usage: &Use, source: Option<&Source>) -> Option<Self> {
        let source = source?;
        let key = usage.sub_paths.iter().find(|key| !source.has_key(key))?;
        let evidence = format!(
            "it has no key {key}, so the subPath of container {} is an empty folder",
            usage.container
        );
        Some(Self::certain(State::Missing, &evidence))
    }

    /// What a use needs and the source lacks. `source` is `None` if it does not exist.
    pub fn absence(usage: &Use, source: Option<&Source>) -> Option<Self> {
        let (required, container) = (usage.required.as_ref()?, &usage.container);
        let evidence = match source {
            None => format!("it does not exist, and container {container} requires it"),
            Some(source) => {
                let key = required.iter().find(|key| !source.has_key(key))?;
                format!("it has no key {key}, which container {container} requires")
            }
        };
        Some(Self::certain(State::Missing, &evidence))
    }
}
