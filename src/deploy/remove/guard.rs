//! Deleting a Namespace or a CRD deletes all that it holds. This finds what would go that is not the stack's.

use crate::{
    cluster::{Catalog, ClusterHandle, Query},
    inventory::{is_history_of, is_of_values},
    manifest::{
        GroupKind, Json, Object, ObjectId, ownership,
        text::{count, some_of},
    },
    plan::defined_kind,
};
use futures::future::try_join_all;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

const LONGEST_OWNER_CHAIN: usize = 10;

/// `is_going` knows the UIDs that are being removed anyway. The error says why `container` must stay.
pub async fn check(
    cluster_handle: &ClusterHandle,
    container: &Value,
    is_going: &dyn Fn(&str) -> bool,
    goes_otherwise: &dyn Fn(&Value) -> bool,
    record: Option<&ObjectId>,
) -> Result<(), String> {
    let contents = contents(cluster_handle, container)
        .await
        .map_err(|why| format!("cannot tell what it holds: {why}"))?;
    let mut fates = Fates::new(cluster_handle, is_going, goes_otherwise, &contents);
    let mut foreign = Vec::new();
    for object in &contents {
        // A Lease is what a controller that has gone leaves of its leader election.
        let is_expected = is_generated(object)
            || object.id().is("coordination.k8s.io", "Lease")
            || is_of_values(object)
            || record.is_some_and(|record| *record == object.id() || is_history_of(record, object));
        if !is_expected && !fates.goes_anyway(object).await {
            foreign.push(object.clone());
        }
    }
    if foreign.is_empty() {
        return Ok(());
    }
    let roots = roots(&foreign);
    let is_crd = container.id().is_crd();
    let names = roots
        .iter()
        .map(|id| if is_crd { id.to_string() } else { id.short() });
    Err(format!(
        "it holds {} from outside the stack: {}",
        count(roots.len(), "object"),
        some_of(names, 10)
    ))
}

/// A foreign Deployment is named; its ReplicaSets and Pods would only bury it.
fn roots(objects: &[Value]) -> Vec<ObjectId> {
    let uids: HashSet<&str> = objects.iter().map(Object::uid).collect();
    let is_owned = |object: &Value| {
        object
            .owners()
            .iter()
            .any(|owner| uids.contains(owner["uid"].text()))
    };
    let roots: Vec<ObjectId> = objects
        .iter()
        .filter(|object| !is_owned(object))
        .map(Object::id)
        .collect();
    if roots.is_empty() {
        objects.iter().map(Object::id).collect()
    } else {
        roots
    }
}

async fn contents(cluster_handle: &ClusterHandle, container: &Value) -> Result<Vec<Value>, String> {
    let catalog = cluster_handle
        .refresh()
        .await
        .map_err(|error| error.to_string())?;
    let queries = queries(&catalog, container)?;
    let cluster = cluster_handle.cluster.quiet();
    let lists =
        queries.into_iter().map(
            async |query| match cluster.list(&query.metadata_only()).await {
                // Its CRD has been deleted since discovery.
                Err(error) if error.is_not_found() => Ok(Vec::new()),
                result => result.map_err(|error| error.to_string()),
            },
        );
    Ok(try_join_all(lists).await?.concat())
}

fn queries(catalog: &Catalog, container: &Value) -> Result<Vec<Query>, String> {
    if container.id().is_crd() {
        return match catalog.served(&defined_kind(container))? {
            Some(resource) => Ok(vec![Query::new(resource, "")]),
            None if container.has_condition("Established") => {
                Err("none of its versions is served".into())
            }
            None => Ok(Vec::new()),
        };
    }
    // Metrics are computed, not stored, so that API's absence hides nothing.
    if let Some(group) = catalog
        .failing_groups()
        .iter()
        .find(|group| !group.ends_with("metrics.k8s.io"))
    {
        return Err(format!("the API of {group} is not answering"));
    }
    let stored = catalog
        .preferred()
        .filter(|resource| resource.namespaced && resource.stored && resource.kind != "Event");
    Ok(stored
        .map(|resource| Query::new(resource, container.name()))
        .collect())
}

/// What Kubernetes makes without an owner reference. A StatefulSet's claims are left out on purpose: they hold data.
fn is_generated(object: &Value) -> bool {
    let mut managers = ownership::entries(object).peekable();
    let by_kubernetes = managers.peek().is_some()
        && managers.all(|entry| entry["manager"] == "kube-controller-manager");
    object.group().is_empty()
        && match object.kind() {
            "ServiceAccount" => object.name() == "default",
            "ConfigMap" => object.name() == "kube-root-ca.crt",
            "Endpoints" => {
                by_kubernetes || object.label("endpoints.kubernetes.io/managed-by").is_some()
            }
            "Secret" => by_kubernetes,
            _ => false,
        }
}

#[derive(Clone)]
enum Owner {
    Present(Value),
    Gone,
    Unreadable,
}

pub struct Fates<'a> {
    cluster_handle: &'a ClusterHandle,
    is_going: &'a dyn Fn(&str) -> bool,
    /// For objects whose UIDs are not known beforehand.
    goes_otherwise: &'a dyn Fn(&Value) -> bool,
    /// By UID.
    known: HashMap<String, Owner>,
}

impl<'a> Fates<'a> {
    /// `known` are possible owners that need not be read again.
    pub fn new(
        cluster_handle: &'a ClusterHandle,
        is_going: &'a dyn Fn(&str) -> bool,
        goes_otherwise: &'a dyn Fn(&Value) -> bool,
        known: &[Value],
    ) -> Self {
        let known = known
            .iter()
            .map(|object| (object.uid().to_owned(), Owner::Present(object.clone())));
        Self {
            cluster_handle,
            is_going,
            goes_otherwise,
            known: known.collect(),
        }
    }

    /// Whether the object is being removed, or the garbage collector will take it because all its owners are.
    pub async fn goes_anyway(&mut self, object: &Value) -> bool {
        self.goes_within(object, LONGEST_OWNER_CHAIN).await
    }

    async fn goes_within(&mut self, object: &Value, depth: usize) -> bool {
        if (self.is_going)(object.uid()) || object.is_deleting() || (self.goes_otherwise)(object) {
            return true;
        }
        for reference in object.owners() {
            if (self.is_going)(reference["uid"].text()) {
                continue;
            }
            let owner_goes = match self.owner(reference, object.namespace()).await {
                Owner::Present(owner) => {
                    depth > 0 && Box::pin(self.goes_within(&owner, depth - 1)).await
                }
                Owner::Gone => true,
                Owner::Unreadable => false,
            };
            if !owner_goes {
                return false;
            }
        }
        !object.owners().is_empty()
    }

    async fn owner(&mut self, reference: &Value, namespace: &str) -> Owner {
        let uid = reference["uid"].text();
        if let Some(owner) = self.known.get(uid) {
            return owner.clone();
        }
        let kind = GroupKind::new(reference.group(), reference.kind());
        let id = ObjectId::new(&kind.group, &kind.kind, namespace, reference["name"].text());
        let catalog = self.cluster_handle.catalog();
        let Some(resource) = catalog.find(&kind, None) else {
            return Owner::Unreadable;
        };
        let owner = match self.cluster_handle.cluster.get(resource, &id).await {
            Ok(Some(owner)) if owner.uid() == uid => Owner::Present(owner),
            Ok(_) => Owner::Gone,
            Err(_) => Owner::Unreadable,
        };
        self.known.insert(uid.into(), owner.clone());
        owner
    }
}
