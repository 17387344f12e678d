//! What is known of an input beside its manifests.

use super::{ObjectId, Origin};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub struct Provenance {
    /// The files, the kustomization and the chart, as they were named.
    pub source: String,
    /// The objects that the chart has looked up by name.
    pub looked_up: Vec<ObjectId>,
    pub chart: Option<RenderedChart>,
    /// The chart's NOTES, masked.
    pub notes: Option<String>,
    /// The decrypted values that stand outside Secrets, as they are spelt there.
    pub decrypted: BTreeSet<String>,
    /// By origin and name, the manifests that have newly generated values, with those fields left empty.
    pub without_generated: BTreeMap<(Origin, String), Value>,
    /// Set if the manifests hold only for this `resourceVersion` of the stack's record, which is empty if there was none.
    pub record_version: Option<String>,
}

/// It is stored in a revision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RenderedChart {
    #[serde(flatten)]
    pub chart: ChartVersion,
    pub release: String,
    /// `.Release.Revision`
    pub release_revision: u32,
    /// A digest of the chart, its values and the patches. It is never shown, since a guess of a value could be tested against it.
    pub inputs: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChartVersion {
    pub name: String,
    pub version: String,
}

impl std::fmt::Display for ChartVersion {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}-{}", self.name, self.version)
    }
}

impl Provenance {
    /// The manifest as every render gives it, if it has values that only this render has.
    pub fn repeatable(&self, origin: Option<&Origin>, name: &str) -> Option<&Value> {
        self.without_generated.get(&(origin?.clone(), name.into()))
    }
}
