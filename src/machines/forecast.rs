//! Reading the fleet that some edits reach, to say what they would do to its Machines.

use super::{
    GROUP,
    fleet::{Fleet, FleetReader, NodeAccess},
    predicted_change::PredictedChange,
    preview::{self, FieldChange},
};
use crate::{
    cluster::{Catalog, Cluster, Error},
    manifest::{GroupKind, Object},
};
use anyhow::Result;

/// Each proposal is about an object that [can reach Machines](preview::is_relevant).
pub async fn of_changes(
    cluster: &Cluster,
    catalog: &Catalog,
    mut predicted_changes: Vec<PredictedChange>,
    warn: &dyn Fn(&str),
) -> Result<Vec<FieldChange>> {
    // Of new objects, only a health check acts on the Machines that are there.
    predicted_changes.retain(|own| !own.is_new || own.live.kind() == "MachineHealthCheck");
    predicted_changes.retain(|own| {
        own.versions
            .iter()
            .any(|version| version.after != own.before)
    });
    let has_clusters = catalog
        .find(&GroupKind::new(GROUP, "Cluster"), None)
        .is_some();
    let Some(first) = predicted_changes.first().filter(|_| has_clusters) else {
        return Ok(Vec::new());
    };
    let namespace = first.live.namespace();
    let is_together = predicted_changes
        .iter()
        .all(|own| own.live.namespace() == namespace);
    let is_shared = predicted_changes
        .iter()
        .any(|own| preview::is_shared(&own.live.id()));
    let scope = if is_together && !is_shared {
        namespace
    } else {
        ""
    };
    let fleet = match read(cluster, catalog, scope).await {
        Err(error)
            if is_together
                && is_shared
                && error.downcast_ref().is_some_and(Error::is_forbidden) =>
        {
            warn(
                "no permission to look at other namespaces, whose Clusters may use this class too",
            );
            let mut fleet = read(cluster, catalog, namespace).await?;
            fleet.is_narrowed = true;
            fleet
        }
        fleet => fleet?,
    };
    for (kind, why) in &fleet.gaps {
        warn(&format!("cannot read {kind}: {why}"));
    }
    Ok(predicted_changes
        .iter()
        .flat_map(|predicted_change| preview::changes(&fleet, predicted_change))
        .collect())
}

async fn read(cluster: &Cluster, catalog: &Catalog, namespace: &str) -> Result<Fleet> {
    let reader = FleetReader {
        cluster,
        catalog,
        namespace,
        name: None,
        selector: "",
        nodes: NodeAccess::Skip,
        workloads: Default::default(),
    };
    reader.read().await
}
