//! What a workload's pods started with, as it is kept in an annotation of the workload.
//!
//! That is outside the pod template, so it rolls nothing, and no manifest has it, so no other deployer takes it back.

mod epoch;
mod first;
mod history;
#[cfg(test)]
mod simulation;

pub use epoch::Look;
pub use first::FirstBaselines;
pub use history::{Comparison, History};

use super::{marker::WRITE, source::SourceName};
use crate::{
    cluster::{Cluster, Error, Patch, Resource},
    manifest::{BASELINE, ObjectId, text::to_json},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const FORMAT_VERSION: u32 = 1;
/// All of an object's annotations share 256 KiB.
const MOST_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Default)]
pub struct Baseline(pub BTreeMap<SourceName, History>);

#[derive(Serialize, Deserialize)]
struct Stored<H> {
    version: u32,
    /// By `kind/name`.
    sources: BTreeMap<String, H>,
}

impl Baseline {
    /// Text that cannot be read is no baseline.
    pub fn parse(text: &str) -> Self {
        let stored = serde_json::from_str::<Stored<History>>(text)
            .ok()
            .filter(|stored| stored.version == FORMAT_VERSION);
        let sources = stored.into_iter().flat_map(|stored| stored.sources);
        Self(
            sources
                .filter_map(|(name, history)| Some((SourceName::parse(&name)?, history)))
                .collect(),
        )
    }

    /// `None` if it is too large to be stored.
    pub fn text(&self) -> Option<String> {
        let sources = self
            .0
            .iter()
            .map(|(name, history)| (name.to_string(), history))
            .collect();
        Some(to_json(&Stored {
            version: FORMAT_VERSION,
            sources,
        }))
        .filter(|text| text.len() <= MOST_BYTES)
    }

    /// Notes that pods of this template are about to start.
    pub fn await_pods(&mut self, template_digest: &str) {
        for history in self.0.values_mut() {
            history.await_pods(template_digest);
        }
    }
}

/// Writes a baseline's text on the workload with this UID, and gives the workload back.
pub async fn store(
    cluster: &Cluster,
    resource: &Resource,
    id: &ObjectId,
    uid: &str,
    text: &str,
) -> Result<Value, Error> {
    annotate(cluster, resource, id, uid, &json!({BASELINE: text})).await
}

/// Merges annotations into the workload with this UID.
pub async fn annotate(
    cluster: &Cluster,
    resource: &Resource,
    id: &ObjectId,
    uid: &str,
    annotations: &Value,
) -> Result<Value, Error> {
    // Warnings about the pod template are not caused by this write.
    let cluster = cluster.quiet();
    let patch = json!({"metadata": {"uid": uid, "annotations": annotations}});
    // An annotation gives a Deployment a new generation, and so makes it look unready for a moment, unless it is
    // written as the controller writes its own. Few users have the right to do that.
    if id.kind == "Deployment" {
        match cluster.patch_status(resource, id, &patch, WRITE).await {
            Err(error) if error.is_forbidden() => {}
            result => return result,
        }
    }
    cluster
        .patch(resource, id, Patch::Merge(&patch), WRITE)
        .await
}
