//! All that belongs to one cluster.

use super::{catalog::Catalog, client::Cluster, error::Error, resource::Resource, sender::Permit};
use crate::manifest::{ClusterName, Object, ObjectId};
use futures::future::join_all;
use std::{cell::RefCell, rc::Rc, sync::Arc, time::Instant};
use tokio::sync::Mutex;

#[derive(Clone)]
pub struct ClusterHandle {
    pub name: ClusterName,
    pub cluster: Cluster,
    kinds: Rc<Kinds>,
}

struct Kinds {
    catalog: RefCell<Rc<Catalog>>,
    /// When the last refresh began. Locked while one is under way.
    refreshed: Mutex<Option<Instant>>,
}

impl ClusterHandle {
    pub fn home(cluster: Cluster, catalog: Catalog) -> Self {
        Self::new(ClusterName::Home, cluster, catalog)
    }

    pub fn new(name: ClusterName, cluster: Cluster, catalog: Catalog) -> Self {
        let kinds = Kinds {
            catalog: RefCell::new(Rc::new(catalog)),
            refreshed: Mutex::default(),
        };
        Self {
            name,
            cluster,
            kinds: Rc::new(kinds),
        }
    }

    /// The same cluster handle, but each attempt to write to it needs the permit.
    pub fn writing_under(&self, permit: Arc<dyn Permit>) -> Self {
        Self {
            cluster: self.cluster.under(permit),
            ..self.clone()
        }
    }

    /// What tells this cluster from others: the UIDs of those of the namespaces that can be read, and then its address.
    pub async fn identities(&self, namespaces: [&str; 2]) -> Vec<String> {
        let resource = &Resource::builtin("", "Namespace");
        let reads = namespaces.map(async |name| {
            let found = self
                .cluster
                .get(resource, &ObjectId::of_namespace(name))
                .await;
            Some(found.ok()??.uid().to_owned())
        });
        let uids = join_all(reads).await.into_iter().flatten();
        uids.chain([self.cluster.server()]).collect()
    }

    /// The kinds that the cluster served when it was last asked.
    pub fn catalog(&self) -> Rc<Catalog> {
        self.kinds.catalog.borrow().clone()
    }

    /// A catalog that is no older than this call. Nothing is judged empty or unserved on any other.
    pub async fn refresh(&self) -> Result<Rc<Catalog>, Error> {
        let asked = Instant::now();
        let mut refreshed = self.kinds.refreshed.lock().await;
        // Those who asked during one refresh share the next.
        if refreshed.is_none_or(|began| began <= asked) {
            let began = Instant::now();
            let catalog = self.cluster.discover_fresh().await?;
            self.kinds.catalog.replace(Rc::new(catalog));
            *refreshed = Some(began);
        }
        Ok(self.catalog())
    }
}
