//! The kinds that each of a plan's clusters serves.

use super::{catalog::Catalog, resource::Resource};
use crate::manifest::{ClusterName, ObjectId};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

#[derive(Clone, Default)]
pub struct Catalogs {
    by_cluster: BTreeMap<ClusterName, Catalog>,
    /// The clusters that have not answered, whose kinds are guessed.
    guessed: BTreeSet<ClusterName>,
}

impl Catalogs {
    pub fn insert(&mut self, cluster: &ClusterName, catalog: Catalog) {
        self.by_cluster.insert(cluster.clone(), catalog);
    }

    pub fn insert_guess(&mut self, cluster: &ClusterName, catalog: Catalog) {
        self.guessed.insert(cluster.clone());
        self.insert(cluster, catalog);
    }

    /// `None` for a name that is not bound.
    pub fn of(&self, cluster: &ClusterName) -> Option<&Catalog> {
        self.by_cluster.get(cluster)
    }

    pub fn of_mut(&mut self, cluster: &ClusterName) -> Option<&mut Catalog> {
        self.by_cluster.get_mut(cluster)
    }

    pub fn is_guessed(&self, cluster: &ClusterName) -> bool {
        self.guessed.contains(cluster)
    }

    /// The object's kind in its cluster, at `version` or at the preferred one.
    pub fn find(&self, id: &ObjectId, version: Option<&str>) -> Option<&Arc<Resource>> {
        self.of(&id.cluster)?.find(&id.group_kind(), version)
    }
}

/// Why nothing can be done in a cluster of this name.
pub fn unbound(cluster: &ClusterName) -> String {
    format!("cluster {cluster} is not bound; pass --bind {cluster}=context:CONTEXT")
}
