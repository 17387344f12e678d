//! Following every kind that the watcher needs, through outages, refusals and CRDs that come and go.

use super::settings::{Kind, WatchSettings};
use crate::{
    cluster::{Cluster, Error, Query, WatchChange, follow},
    manifest::{Object, ObjectId},
    reload::{
        keys::Keys,
        mount::Mount,
        pod::{Pod, ReplicaSet},
        reader::source_query,
        source::Source,
        workload::Workload,
    },
};
use anyhow::anyhow;
use futures::{StreamExt, stream::FuturesUnordered};
use serde_json::Value;
use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    time::Duration,
};
use tokio::time::sleep;

const CRD_POLL: Duration = Duration::from_secs(5);
const SHORTEST_REST: Duration = Duration::from_secs(1);
/// With the right to list and not to watch, this is how old the cache gets.
const LONGEST_REST: Duration = Duration::from_secs(30);

/// One object, reduced. An item of `None` is one that no longer counts.
pub struct Seen {
    pub id: ObjectId,
    pub item: Option<Item>,
}

pub enum Item {
    Source(Box<Source>),
    Mount(Box<Mount>),
    Workload(Box<Workload>),
    Pod(Box<Pod>),
    ReplicaSet(ReplicaSet),
    Namespace,
}

pub enum WatchEvent {
    /// All that there is.
    Listed(Vec<Seen>),
    Changed(Seen),
    /// Changes are being missed, through an outage or a refusal.
    Interrupted,
    /// They are not, any more.
    Resumed,
}

pub struct Reflectors<'a> {
    cluster: &'a Cluster,
    keys: &'a Keys,
    settings: &'a WatchSettings,
    /// Takes a kind, the namespace in which it is followed, and the event.
    report: &'a dyn Fn(Kind, &str, WatchEvent),
    /// An outage gives every reflector the same error, again and again.
    troubles: RefCell<BTreeSet<String>>,
}

impl<'a> Reflectors<'a> {
    pub fn new(
        cluster: &'a Cluster,
        keys: &'a Keys,
        settings: &'a WatchSettings,
        report: &'a dyn Fn(Kind, &str, WatchEvent),
    ) -> Self {
        Self {
            cluster,
            keys,
            settings,
            report,
            troubles: RefCell::default(),
        }
    }

    /// Ends only if an essential kind is refused from the start, and everywhere.
    pub async fn run(&self) -> anyhow::Error {
        let mut kinds: FuturesUnordered<_> = self
            .settings
            .kinds()
            .into_iter()
            .map(|kind| self.run_kind(kind))
            .collect();
        kinds
            .next()
            .await
            .unwrap_or_else(|| anyhow!("there is nothing left to watch"))
    }

    async fn run_kind(&self, kind: Kind) -> anyhow::Error {
        let scopes = self.settings.scopes(kind);
        loop {
            if kind.is_custom() {
                self.until_served(kind, &scopes).await;
            }
            let unrefused = Cell::new(scopes.len());
            let mut reflectors: FuturesUnordered<_> = scopes
                .iter()
                .map(|scope| self.follow(kind, scope, &unrefused))
                .collect();
            let ending = reflectors.next().await;
            let plural = &kind.resource().plural;
            match (kind, ending) {
                (_, None) => return anyhow!("there is no namespace to watch"),
                _ if kind.is_custom() => sleep(SHORTEST_REST).await,
                (Kind::Source(_), Some(error)) => {
                    return anyhow!(
                        "cannot watch {plural}: {error}; --resources-to-ignore={plural} goes on without them"
                    );
                }
                (_, Some(error)) => return anyhow!("cannot watch {plural}: {error}"),
            }
        }
    }

    async fn until_served(&self, kind: Kind, scopes: &[String]) {
        let mut is_cleared = false;
        loop {
            match self.cluster.serves(&kind.resource()).await {
                Ok(true) => return,
                Ok(false) if is_cleared => {}
                Ok(false) => {
                    tracing::debug!("the cluster does not serve {}", kind.resource().plural);
                    scopes.iter().for_each(|scope| {
                        (self.report)(kind, scope, WatchEvent::Listed(Vec::new()))
                    });
                    is_cleared = true;
                }
                Err(_) => scopes
                    .iter()
                    .for_each(|scope| (self.report)(kind, scope, WatchEvent::Interrupted)),
            }
            sleep(CRD_POLL).await;
        }
    }

    /// Ends if a custom kind is no longer served, or if this is the last reflector of an essential one to be turned away.
    async fn follow(&self, kind: Kind, scope: &str, unrefused: &Cell<usize>) -> Error {
        let query = self.query(kind, scope);
        let mut is_first_try = true;
        let mut rest = SHORTEST_REST;
        loop {
            let mut has_watched = false;
            let report = |change| {
                has_watched |= matches!(change, WatchChange::Watching);
                (self.report)(kind, scope, self.watch_event(change));
            };
            let error = self
                .cluster
                .follow(
                    &query,
                    follow::LONG_RUNNING,
                    |object| self.read(kind, &object),
                    report,
                )
                .await;
            (self.report)(kind, scope, WatchEvent::Interrupted);
            if is_first_try && !has_watched {
                unrefused.set(unrefused.get() - 1);
            }
            if (kind.is_custom() && error.is_not_found())
                || (kind.is_essential() && unrefused.get() == 0)
            {
                return error;
            }
            if is_first_try || has_watched {
                tracing::warn!(
                    "cannot watch {}: {error}; trying again",
                    query.resource.plural
                );
                rest = SHORTEST_REST;
            }
            is_first_try = false;
            sleep(rest).await;
            rest = (rest * 2).min(LONGEST_REST);
        }
    }

    fn query(&self, kind: Kind, scope: &str) -> Query {
        let (resource, settings) = (kind.resource(), self.settings);
        match kind {
            // The driver does not pass a class's labels on to its mounts, so the class alone is selected.
            Kind::Source(_) => source_query(&resource, scope).labelled(&settings.source_selector),
            Kind::Namespace => Query::new(&resource, scope)
                .labelled(&settings.namespace_selector)
                .metadata_only(),
            Kind::ReplicaSet => Query::new(&resource, scope).metadata_only(),
            Kind::Mount | Kind::Workload { .. } | Kind::Pod => Query::new(&resource, scope),
        }
    }

    fn read(&self, kind: Kind, object: &Value) -> Option<Seen> {
        let id = object.id();
        if self.settings.ignored_namespaces.contains(&id.namespace) {
            return None;
        }
        let item = match kind {
            Kind::Source(_) => Some(Item::Source(Box::new(Source::read(object, self.keys)))),
            Kind::Mount => Some(Item::Mount(Box::new(Mount::read(object)))),
            Kind::Workload { .. } if object.is_deleting() => None,
            Kind::Workload { .. } => {
                Some(Item::Workload(Box::new(Workload::read(object, self.keys))))
            }
            Kind::Pod => Pod::read(object).map(|pod| Item::Pod(Box::new(pod))),
            Kind::ReplicaSet => Some(Item::ReplicaSet(ReplicaSet::read(object))),
            Kind::Namespace => Some(Item::Namespace),
        };
        Some(Seen { id, item })
    }

    fn watch_event(&self, change: WatchChange<Seen>) -> WatchEvent {
        match change {
            WatchChange::Listed(all, _) => WatchEvent::Listed(all),
            WatchChange::Updated(seen) => WatchEvent::Changed(seen),
            WatchChange::Deleted(seen) => WatchEvent::Changed(Seen { item: None, ..seen }),
            WatchChange::Watching => {
                self.troubles.borrow_mut().clear();
                WatchEvent::Resumed
            }
            WatchChange::Expired => WatchEvent::Interrupted,
            WatchChange::Interrupted(error) => {
                if self.troubles.borrow_mut().insert(error.to_string()) {
                    tracing::warn!("{error}; trying again");
                }
                WatchEvent::Interrupted
            }
        }
    }
}
