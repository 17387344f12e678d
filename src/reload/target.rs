//! `TYPE/NAME` on the command line: a workload, or a source that stands for its consumers.

use super::{
    reader::ClusterSnapshot, snapshot::SourceCoverage, source::SourceName, workload::KINDS,
};
use crate::manifest::{GroupKind, ObjectId, pod::SourceKind};
use std::{fmt, str::FromStr};

#[derive(Clone, Debug)]
pub enum ReloadTarget {
    Workload(ObjectId),
    Source(SourceName),
}

impl FromStr for ReloadTarget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (word, name) = text
            .split_once('/')
            .filter(|(_, name)| !name.is_empty())
            .ok_or("expected TYPE/NAME, as in deployment/web")?;
        let word = word.split('.').next().unwrap_or_default().to_lowercase();
        let is = |kind: &str, short: &str| {
            word == short
                || word
                    .strip_prefix(&kind.to_lowercase())
                    .is_some_and(|rest| ["", "s", "es"].contains(&rest))
        };
        let workload = KINDS
            .iter()
            .chain(&[("", "Pod", "po")])
            .find(|(_, kind, short)| is(kind, short))
            .map(|(group, kind, _)| ObjectId::new(group, kind, "", name));
        let source = SourceKind::ALL
            .into_iter()
            .zip(["cm", "secret", "spc"])
            .find(|(kind, short)| is(kind.kind(), short));
        let found = workload
            .map(Self::Workload)
            .or(source.map(|(kind, _)| Self::Source(SourceName::new(kind, name))));
        found.ok_or_else(|| {
            format!("{word} is neither a workload nor a ConfigMap, Secret or SecretProviderClass")
        })
    }
}

impl fmt::Display for ReloadTarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Workload(id) => write!(f, "{id}"),
            Self::Source(source) => write!(f, "{source}"),
        }
    }
}

impl ReloadTarget {
    pub fn group_kind(&self) -> GroupKind {
        match self {
            Self::Workload(id) => id.group_kind(),
            Self::Source(source) => source.kind.group_kind(),
        }
    }

    pub fn is(&self, workload: &ObjectId) -> bool {
        matches!(self, Self::Workload(id) if id.kind == workload.kind && id.name == workload.name)
    }

    /// Whether it picks this source of this workload.
    pub fn covers(&self, workload: &ObjectId, source: &SourceName) -> bool {
        self.is(workload) || matches!(self, Self::Source(own) if own == source)
    }

    /// A source that is gone still counts as long as something asks for it.
    pub fn exists_in(&self, cluster_snapshot: &ClusterSnapshot) -> bool {
        let mut snapshots = cluster_snapshot.snapshots.values();
        match self {
            Self::Workload(_) => snapshots.any(|snapshot| {
                snapshot
                    .workloads()
                    .map(|workload| &workload.id)
                    .chain(snapshot.unmanaged())
                    .any(|id| self.is(id))
            }),
            Self::Source(source) => {
                cluster_snapshot.read_coverage.of(source.kind) == SourceCoverage::Forbidden
                    || snapshots.any(|snapshot| {
                        snapshot.sources.contains_key(source)
                            || snapshot
                                .workloads()
                                .any(|workload| workload.involves(source))
                    })
            }
        }
    }
}
