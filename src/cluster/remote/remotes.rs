//! All bound clusters: which of them answer, and whether each is the one that it should be.

use super::{
    binding::Binding,
    link::{self, Connector, Link, Obstacle},
};
use crate::{
    cluster::{
        catalogs::{Catalogs, unbound},
        client::Cluster,
        connect::ConnectionOptions,
        handle::ClusterHandle,
        sender::Permit,
    },
    manifest::{ClusterName, ObjectId, ValidationError, ValidationErrors},
};
use futures::future::join_all;
use std::{cell::RefCell, collections::BTreeMap, rc::Rc, sync::Arc, time::Duration};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep_until},
};

const BETWEEN_TRIES: Duration = Duration::from_millis(500);

/// Gives the permit for writing to the cluster of this name and identity.
type Permits = Rc<dyn Fn(&ClusterName, &str) -> Arc<dyn Permit>>;
pub type Identities = BTreeMap<ClusterName, String>;

#[derive(Clone, Default)]
pub struct Remotes {
    shared: Rc<Shared>,
    permits: Option<Permits>,
}

#[derive(Default)]
struct Shared {
    bound: BTreeMap<ClusterName, Remote>,
    flags: ConnectionOptions,
    /// Unknown to a user who may not read it.
    home_identity: Option<String>,
    /// The identities that the stack's record has.
    recorded: RefCell<Identities>,
    /// The clusters that the user has declared gone.
    forgotten: Vec<ClusterName>,
}

struct Remote {
    binding: Binding,
    link: RefCell<Result<Link, Obstacle>>,
    /// When the last try ended. Locked while one is under way.
    tried: Mutex<Instant>,
}

impl Remotes {
    /// Tries each cluster once. One that does not answer is no fault.
    pub async fn open(
        home: &Cluster,
        flags: &ConnectionOptions,
        bindings: &[Binding],
        forgotten: &[ClusterName],
    ) -> Result<Self, ValidationErrors> {
        let tries = bindings.iter().map(async |binding| {
            Connector {
                binding,
                home,
                flags,
            }
            .dial()
            .await
        });
        let home_identity = async {
            if bindings.is_empty() {
                return None;
            }
            link::identity(home).await.ok().flatten()
        };
        let (links, home_identity) = tokio::join!(join_all(tries), home_identity);

        let mut errors = Vec::new();
        let mut bound = BTreeMap::new();
        for (binding, link) in bindings.iter().zip(links) {
            if let Err(Obstacle::Misbound(why)) = &link {
                errors.push(ValidationError::new(why));
            }
            let remote = Remote {
                binding: binding.clone(),
                link: RefCell::new(link),
                tried: Mutex::new(Instant::now()),
            };
            if bound.insert(binding.name.clone(), remote).is_some() {
                errors.push(ValidationError::new(format!(
                    "cluster {} is bound twice",
                    binding.name
                )));
            }
        }
        ValidationErrors::check(errors)?;
        let shared = Shared {
            bound,
            flags: flags.clone(),
            home_identity,
            recorded: RefCell::default(),
            forgotten: forgotten.into(),
        };
        let remotes = Self {
            shared: Rc::new(shared),
            permits: None,
        };
        remotes.expect(Identities::new())?;
        Ok(remotes)
    }

    /// The same clusters, but each attempt to write to one needs its permit.
    pub fn writing_under(&self, permits: Permits) -> Self {
        Self {
            shared: self.shared.clone(),
            permits: Some(permits),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &ClusterName> {
        self.shared.bound.keys()
    }

    pub fn is_bound(&self, name: &ClusterName) -> bool {
        self.shared.bound.contains_key(name)
    }

    pub fn forgotten(&self) -> &[ClusterName] {
        &self.shared.forgotten
    }

    pub fn access_objects(&self, name: &ClusterName) -> Vec<ObjectId> {
        self.shared
            .bound
            .get(name)
            .map(|remote| remote.binding.access_objects())
            .unwrap_or_default()
    }

    /// The cluster as of the last try.
    pub fn cluster_handle(&self, name: &ClusterName) -> Result<ClusterHandle, Obstacle> {
        let remote = self
            .shared
            .bound
            .get(name)
            .ok_or_else(|| Obstacle::Misbound(unbound(name)))?;
        let Link {
            cluster_handle,
            identity,
        } = remote.link.borrow().clone()?;
        Ok(match &self.permits {
            Some(permit_for) => cluster_handle.writing_under(permit_for(name, &identity)),
            None => cluster_handle,
        })
    }

    pub fn or_home(
        &self,
        home: &ClusterHandle,
        name: &ClusterName,
    ) -> Result<ClusterHandle, Obstacle> {
        match name {
            ClusterName::Home => Ok(home.clone()),
            remote => self.cluster_handle(remote),
        }
    }

    /// Tries a cluster that has not answered again. Those who ask during one try share it.
    pub async fn try_again(&self, name: &ClusterName, home: &Cluster) {
        let Some(remote) = self.shared.bound.get(name) else {
            return;
        };
        let asked = Instant::now();
        let mut tried = remote.tried.lock().await;
        if *tried > asked || remote.link.borrow().is_ok() {
            return;
        }
        sleep_until(*tried + BETWEEN_TRIES).await;
        let dialler = Connector {
            binding: &remote.binding,
            home,
            flags: &self.shared.flags,
        };
        let link =
            dialler
                .dial()
                .await
                .and_then(|link| match self.confusion(name, &link.identity) {
                    Some(why) => Err(Obstacle::Misbound(why)),
                    None => Ok(link),
                });
        *remote.link.borrow_mut() = link;
        *tried = Instant::now();
    }

    /// Of the clusters that have been reached.
    pub fn identities(&self) -> Identities {
        let each = self.shared.bound.iter().filter_map(|(name, remote)| {
            Some((
                name.clone(),
                remote.link.borrow().as_ref().ok()?.identity.clone(),
            ))
        });
        each.collect()
    }

    /// From now on each name must lead to the cluster that `recorded` has for it.
    pub fn expect(&self, recorded: Identities) -> Result<(), ValidationErrors> {
        self.shared.recorded.replace(recorded);
        let identities = self.identities();
        let confusions = identities
            .iter()
            .filter_map(|(name, identity)| self.confusion(name, identity));
        ValidationErrors::check(confusions.map(ValidationError::new).collect())
    }

    /// Whether the stack has been in this cluster before.
    pub fn is_recorded(&self, name: &ClusterName) -> bool {
        self.shared.recorded.borrow().contains_key(name)
    }

    /// Whether a cluster that the stack has been in is out of reach, so that some members cannot be seen.
    pub fn hides_members(&self) -> bool {
        self.shared
            .recorded
            .borrow()
            .keys()
            .any(|name| self.cluster_handle(name).is_err())
    }

    /// Why `name` must not lead to the cluster that has this identity.
    fn confusion(&self, name: &ClusterName, identity: &str) -> Option<String> {
        let recorded = self.shared.recorded.borrow();
        if let Some(known) = recorded.get(name).filter(|known| *known != identity) {
            return Some(format!(
                "cluster {name} is bound to another cluster than the one that the stack has its members in (its kube-system has the UID {identity}, \
                 not {known}); if that one is gone for good, pass --forget-cluster {name}"
            ));
        }
        // Under two names, one object could be in the input and be pruned as well.
        let is_twin = |(other, own): &(&ClusterName, &String)| *other != name && *own == identity;
        if self.shared.home_identity.as_deref() == Some(identity) {
            return Some(format!(
                "cluster {name} is the current context's own cluster, and a cluster may have only one name"
            ));
        }
        if let Some((other, _)) = self.identities().iter().find(is_twin) {
            let (first, second) = (name.min(other), name.max(other));
            return Some(format!(
                "{first} and {second} are bound to the same cluster, and a cluster may have only one name"
            ));
        }
        let (former, _) = recorded.iter().find(is_twin)?;
        Some(format!(
            "the stack knows cluster {name} as {former}; to rename it, pass --forget-cluster {former}"
        ))
    }

    /// What each cluster serves. One that has not answered is taken to serve the built-in kinds that home does.
    pub fn catalogs(&self, home: &ClusterHandle) -> Catalogs {
        let mut catalogs = Catalogs::default();
        catalogs.insert(&home.name, (*home.catalog()).clone());
        for name in self.names() {
            match self.cluster_handle(name) {
                Ok(cluster_handle) => catalogs.insert(name, (*cluster_handle.catalog()).clone()),
                Err(_) => catalogs.insert_guess(name, home.catalog().builtin_part()),
            }
        }
        catalogs
    }
}
