//! The Event that a restart leaves on its workload.

use super::settings;
use crate::{
    cluster::{Cluster, Error, Resource},
    manifest::{
        Object,
        text::{random_suffix, shorten, some_of},
    },
    reload::{
        marker::{WRITE, whole_seconds},
        restart::{Ending, Restart},
    },
};
use serde_json::json;

const LONGEST_MESSAGE: usize = 1000;

/// `kubectl describe` finds an object's Events by its UID.
pub async fn event(cluster: &Cluster, restart: &Restart, uid: &str) -> Result<(), Error> {
    let id = &restart.id;
    let causes = some_of(&restart.causes, 5);
    let not_restarted = format!("Not restarted for {causes}: {}", restart.message);
    let (kind, reason, message) = match restart.result {
        Ending::Failed => ("Warning", "ReloadFail", not_restarted),
        Ending::HeldBack => ("Warning", "ReloadHeldBack", not_restarted),
        _ => (
            "Normal",
            "Reloaded",
            format!("Restarted because {causes} changed"),
        ),
    };
    // A Job that is run again has a new one.
    let uid = match &restart.object {
        Some((_, object)) if object.id() == *id => object.uid(),
        _ => uid,
    };
    let api_version = settings::resource(&id.group, &id.kind).api_version();
    let now = whole_seconds(cluster.now());
    let event = json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": format!("{:.200}.{}", id.name, random_suffix()), "namespace": id.namespace},
        "involvedObject": {"apiVersion": api_version, "kind": id.kind, "namespace": id.namespace, "name": id.name, "uid": uid},
        "type": kind,
        "reason": reason,
        "message": shorten(&message, LONGEST_MESSAGE),
        "source": {"component": WRITE.manager},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    });
    cluster
        .create(&Resource::builtin("", "Event"), &event, WRITE)
        .await
        .map(drop)
}
