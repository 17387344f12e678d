//! When an object that cannot be edited may be deleted and recreated.
//!
//! A delete takes three things: the user's leave, a refusal of the edit that names an immutable field, and the server's
//! word that it would take the new object. The last shows that the fault lies in the edit, whatever a message says.

use crate::manifest::text::some_of;
use crate::{
    cluster::{Cluster, ClusterHandle, Error, Propagation, Query, Resource, Status, WriteOptions},
    deploy::{
        reconcile::options::Replacing,
        remove::{DeleteReason, protection},
    },
    manifest::{Json, Object, ObjectId, data::holds_data, ownership, pod, selector},
    ownership::{Extras, merge, set},
    plan::{Handle, InputObject, REPLACE, Replacement},
};
use serde_json::Value;

/// The fields of common kinds that cannot be edited, for previews that do not ask the server.
const KNOWN_IMMUTABLE: [(&str, &[&str]); 9] = [
    ("ClusterRoleBinding", &["/roleRef"]),
    ("DaemonSet", &["/spec/selector"]),
    ("Deployment", &["/spec/selector"]),
    ("Job", &["/spec/template", "/spec/selector"]),
    (
        "PersistentVolumeClaim",
        &["/spec/accessModes", "/spec/storageClassName"],
    ),
    ("RoleBinding", &["/roleRef"]),
    ("Secret", &["/type"]),
    ("Service", &["/spec/clusterIP"]),
    (
        "StatefulSet",
        &[
            "/spec/selector",
            "/spec/serviceName",
            "/spec/volumeClaimTemplates",
        ],
    ),
];

/// Why the object may not be replaced, and what that would take.
pub fn obstacle(object: &InputObject, live: &Value, replacing: Replacing) -> Option<String> {
    let annotate = format!("the annotation {REPLACE}: \"true\"");
    Some(match object.directives.replacement {
        Replacement::Allowed => return None,
        Replacement::Forbidden => format!("its annotation {REPLACE} forbids replacing it"),
        Replacement::ByFlag if holds_data(live) => {
            format!("replacing it deletes all that it holds, and takes {annotate}")
        }
        Replacement::ByFlag if let Some(mark) = protection(live, DeleteReason::Prune) => {
            format!(
                "it has {}: {}, so replacing it takes {annotate}",
                mark.key, mark.value
            )
        }
        Replacement::ByFlag if replacing == Replacing::Any => return None,
        Replacement::ByFlag => "--replace deletes and recreates it".into(),
    })
}

/// What the successor of `old` would be: the manifest, with the defaults that the server gave the old one.
pub fn foreseen_successor(old: &Value, desired: &Value) -> Value {
    let anyones = set::union(ownership::entries(old).map(|entry| &entry["fieldsV1"]));
    merge::applied(old, desired, &anyones, &Value::Null, Extras::Keep)
}

/// Whether the server would create `desired` once `old` is out of the way.
pub async fn check_successor(
    cluster_handle: &ClusterHandle,
    object: &Handle,
    desired: &Value,
    old: Option<&Value>,
    options: WriteOptions<'_>,
) -> Result<(), Error> {
    let cluster = &cluster_handle.cluster;
    let mut probe = desired.clone();
    if let Some(old) = old.filter(|_| object.id.is("", "Service")) {
        leave_out_allocations(&mut probe, old);
        check_address(cluster_handle, probe["spec"]["clusterIP"].text()).await?;
    }
    // The name and the quota are looked at last, and the old object still takes up both.
    let is_only_in_the_way = |error: &Error| {
        old.is_some()
            && error.status().is_some_and(|status| {
                status.reason == "AlreadyExists"
                    || (status.code == 403 && has_room_for_one(&status.message))
            })
    };
    match cluster
        .create(&object.resource, &probe, options.dry())
        .await
    {
        Err(error) if !is_only_in_the_way(&error) => Err(error),
        _ => Ok(()),
    }
}

/// Whether a quota's refusal ends once one object has gone. That is known only of a quota on the number of objects.
fn has_room_for_one(refusal: &str) -> bool {
    let amounts = |list: &str| -> Option<Vec<u64>> {
        let each = list
            .split(',')
            .map(|entry| entry.split_once('=')?.1.parse().ok());
        each.collect()
    };
    let fits = || {
        let (_, rest) = refusal.split_once("exceeded quota: ")?;
        let (_, rest) = rest.split_once(", requested: ")?;
        let (requested, rest) = rest.split_once(", used: ")?;
        let (used, limited) = rest.split_once(", limited: ")?;
        let is_count =
            amounts(requested)?.iter().all(|amount| *amount == 1) && !requested.contains("cpu=");
        Some(is_count && amounts(used)? == amounts(limited)? && !amounts(limited)?.contains(&0))
    };
    fits().unwrap_or(false)
}

/// A dry run does not look whether a Service's address is free.
async fn check_address(cluster_handle: &ClusterHandle, address: &str) -> Result<(), Error> {
    if address.parse::<std::net::IpAddr>().is_err() {
        return Ok(());
    }
    let message = match is_allocated(cluster_handle, address).await {
        Ok(false) => return Ok(()),
        Ok(true) => format!("spec.clusterIP: {address} is already allocated"),
        Err(error) => {
            format!("spec.clusterIP: {address} may be allocated, which cannot be checked: {error}")
        }
    };
    Err(Error::Api(Box::new(Status {
        code: 422,
        message,
        ..Status::default()
    })))
}

async fn is_allocated(cluster_handle: &ClusterHandle, address: &str) -> Result<bool, Error> {
    let id = ObjectId::new("networking.k8s.io", "IPAddress", "", address);
    // Older servers have no such kind, and few users may read it.
    if let Some(resource) = cluster_handle.catalog().find(&id.group_kind(), None)
        && let Ok(found) = cluster_handle.cluster.get(resource, &id).await
    {
        return Ok(found.is_some());
    }
    let has_it = |service: Value| {
        let addresses = service["spec"]["clusterIPs"].items();
        addresses.iter().any(|own| own == address).then_some(())
    };
    let services = Query::new(&Resource::builtin("", "Service"), "");
    Ok(!cluster_handle
        .cluster
        .list_as(&services, has_it)
        .await?
        .is_empty())
}

/// A StatefulSet's pods keep their names, so those that its successor does not adopt would stand in its way for ever.
pub async fn check_adoption(cluster: &Cluster, old: &Value, desired: &Value) -> Result<(), String> {
    let selector_of =
        |object: &Value| pod::selector_text(&object["spec"]["selector"]).unwrap_or_default();
    if !old.id().is("apps", "StatefulSet") || selector_of(old) == selector_of(desired) {
        return Ok(());
    }
    let new = selector::parse(&selector_of(desired)).map_err(|error| error.to_string())?;
    let query = Query::new(&Resource::builtin("", "Pod"), old.namespace());
    let pods = cluster
        .list(&query.labelled(&selector_of(old)).metadata_only())
        .await;
    // Without a look at them, their template has to do.
    let pods = pods.unwrap_or_else(|_| vec![old["spec"]["template"].clone()]);
    if pods.iter().all(|pod| selector::selects(&new, pod)) {
        return Ok(());
    }
    Err(format!(
        "it cannot be edited, and is not replaced because the new selector misses its pods; first give them the \
         labels {new}, or stop them with `kubectl scale statefulset {} -n {} --replicas 0`",
        old.name(),
        old.namespace()
    ))
}

/// A kubelet never reads an immutable source again while any pod on its node uses it, so a restart would bring the old data.
pub async fn check_readers(cluster: &Cluster, old: &Value) -> Result<(), String> {
    if old["immutable"] != true || !old.group().is_empty() {
        return Ok(());
    }
    let uses_it = |pod: Value| {
        let has_it = pod::references(&pod["spec"])
            .any(|source| source.kind.kind() == old.kind() && source.name == old.name());
        (has_it && !pod::has_ended(&pod)).then(|| pod.name().to_owned())
    };
    let users = match cluster
        .list_as(
            &Query::new(&Resource::builtin("", "Pod"), old.namespace()),
            uses_it,
        )
        .await
    {
        Ok(users) if users.is_empty() => return Ok(()),
        Ok(users) => format!("pod {} uses it", some_of(users, 1)),
        Err(error) => format!("pods may use it ({error})"),
    };
    Err(format!(
        "it is immutable, and is not replaced because {users}: that node would give new pods the old data too; give it a new name"
    ))
}

/// The old Service's address and ports will be free by then.
fn leave_out_allocations(service: &mut Value, old: &Value) {
    if service["spec"]["clusterIP"] == old["spec"]["clusterIP"]
        && old["spec"]["clusterIP"] != "None"
    {
        service.take_at(&["spec", "clusterIP"]);
        service.take_at(&["spec", "clusterIPs"]);
    }
    let ports = service
        .pointer_mut("/spec/ports")
        .and_then(Value::as_array_mut);
    for port in ports.into_iter().flatten() {
        if old["spec"]["ports"]
            .items()
            .iter()
            .any(|own| own["nodePort"] == port["nodePort"])
        {
            port.take_at(&["nodePort"]);
        }
    }
}

/// A StatefulSet leaves its pods and claims for its successor to adopt.
pub fn propagation(id: &ObjectId) -> Propagation {
    if id.is("apps", "StatefulSet") {
        Propagation::Orphan
    } else {
        Propagation::Background
    }
}

pub fn is_likely_uneditable(before: &Value, after: &Value) -> bool {
    let pointers = match KNOWN_IMMUTABLE
        .iter()
        .find(|(kind, _)| *kind == before.kind())
    {
        _ if before["immutable"] == true => &["/data", "/binaryData", "/immutable", "/type"],
        Some((_, pointers)) => *pointers,
        None => &[],
    };
    pointers
        .iter()
        .any(|pointer| before.pointer(pointer) != after.pointer(pointer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_count_that_is_just_reached_makes_room() {
        let fits = |name: &str, [requested, used, limited]: [&str; 3]| {
            has_room_for_one(&format!(
                "exceeded quota: q, requested: {name}={requested}, used: {name}={used}, limited: {name}={limited}"
            ))
        };
        assert!(fits("count/jobs.batch", ["1", "3", "3"]));
        assert!(!fits("count/jobs.batch", ["1", "4", "3"]));
        assert!(!fits("count/jobs.batch", ["1", "0", "0"]));
        assert!(!fits("requests.cpu", ["1", "3", "3"]));
        assert!(!fits("requests.storage", ["1Gi", "3Gi", "3Gi"]));
    }
}
