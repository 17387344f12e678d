//! What all waits on one Karmada API server share: the watches on bindings, and what is known of policies.

use super::{binding, edits::Edits, policy};
use crate::{
    cluster::{Catalog, Cluster, Mirror, Observation, Query, Resource, Wanted, Watches},
    manifest::{GroupKind, Object, ObjectId, likeness},
};
use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use serde_json::Value;
use std::{cell::RefCell, collections::HashMap, rc::Rc, sync::Arc};
use tokio::sync::OnceCell;

/// Whether the cluster is a Karmada API server.
pub fn is_served(catalog: &Catalog) -> bool {
    catalog
        .find(&GroupKind::new(binding::GROUP, "ResourceBinding"), None)
        .is_some()
}

pub struct Federation {
    pub(super) cluster: Cluster,
    pub(super) catalog: Catalog,
    /// For what a policy selects, which need not be in the input.
    pub(super) mirror: Mirror,
    pub(super) edits: Edits,
    bindings: Watches,
    /// By namespace, which is empty for the cluster-wide ones. Each is listed once.
    listed_policies: RefCell<HashMap<String, Rc<OnceCell<Vec<Value>>>>>,
    written_policies: RefCell<HashMap<ObjectId, Arc<Value>>>,
}

impl Federation {
    /// `None` for any other cluster. `templates` is all that may be waited for.
    pub fn new(cluster: &Cluster, catalog: &Catalog, templates: &[Wanted]) -> Option<Self> {
        if !is_served(catalog) {
            return None;
        }
        let cluster = cluster.quiet();
        let sent_on = templates
            .iter()
            .filter(|(_, id)| !policy::stays_in_karmada(id));
        let bindings = Watches::new(
            &cluster,
            sent_on.filter_map(|(_, id)| binding_of(catalog, id)),
        );
        Some(Self {
            mirror: Mirror::new(&cluster),
            edits: Edits::new(templates),
            cluster,
            catalog: catalog.clone(),
            bindings,
            listed_policies: RefCell::default(),
            written_policies: RefCell::default(),
        })
    }

    /// The states of a template's binding, from the present one on.
    pub(super) fn follow(&self, template: &ObjectId) -> LocalBoxStream<'static, Observation> {
        let Some((resource, id)) = binding_of(&self.catalog, template) else {
            return stream::iter([Observation::Absent])
                .chain(stream::pending())
                .boxed_local();
        };
        let subscription = self.bindings.subscribe(&resource, &id, None);
        stream::unfold(subscription, async |mut own| Some((own.next().await, own))).boxed_local()
    }

    /// Takes in an object that the run has changed, since a list of policies may be older than that.
    pub fn note_written(&self, before: Option<&Arc<Value>>, object: &Arc<Value>) {
        let id = object.id();
        if policy::is_propagation_policy(&id) || policy::is_override_policy(&id) {
            self.edits.note(before, object);
        }
        if policy::is_propagation_policy(&id) {
            self.written_policies
                .borrow_mut()
                .insert(id, object.clone());
        }
    }

    /// Whether the run has changed where the binding's policy sends things, and the binding still has the old places.
    pub(super) fn has_old_placement(&self, binding: &Value) -> bool {
        let written = self.written_policies.borrow();
        let Some(policy) = policy::claimant(binding).and_then(|id| written.get(&id)) else {
            return false;
        };
        let handed_down = [
            "/placement",
            "/suspension/dispatching",
            "/suspension/dispatchingOnClusters",
            "/preserveResourcesOnDeletion",
        ];
        let differs = |pointer: &&str| {
            let [wanted, actual] = [&**policy, binding]
                .map(|own| own["spec"].pointer(pointer).unwrap_or(&Value::Null));
            !likeness::is_same(wanted, actual)
        };
        policy["spec"]["activationPreference"] != "Lazy" && handed_down.iter().any(differs)
    }

    /// A policy that selects the template, among those that may be read.
    pub(super) async fn policy_for(&self, template: &Value) -> Option<ObjectId> {
        let written = self
            .written_policies
            .borrow()
            .values()
            .find(|own| policy::selects(own, template))
            .map(|own| own.id());
        if written.is_some() {
            return written;
        }
        for (kind, namespace) in [
            ("ClusterPropagationPolicy", ""),
            ("PropagationPolicy", template.namespace()),
        ] {
            let listed = self
                .listed_policies
                .borrow_mut()
                .entry(namespace.into())
                .or_default()
                .clone();
            let policies = listed
                .get_or_init(|| self.list_policies(kind, namespace))
                .await;
            let is_current = |own: &&Value| {
                !own.is_deleting() && !self.written_policies.borrow().contains_key(&own.id())
            };
            if let Some(found) = policies
                .iter()
                .filter(is_current)
                .find(|own| policy::selects(own, template))
            {
                return Some(found.id());
            }
        }
        None
    }

    async fn list_policies(&self, kind: &str, namespace: &str) -> Vec<Value> {
        let Some(resource) = self
            .catalog
            .find(&GroupKind::new(policy::GROUP, kind), None)
        else {
            return Vec::new();
        };
        self.cluster
            .list(&Query::new(resource, namespace))
            .await
            .unwrap_or_default()
    }
}

pub(super) fn binding_of(
    catalog: &Catalog,
    template: &ObjectId,
) -> Option<(Arc<Resource>, ObjectId)> {
    let id = binding::id_of(template);
    // The older version lacks most of the status.
    Some((
        catalog.find(&id.group_kind(), Some("v1alpha2"))?.clone(),
        id,
    ))
}
