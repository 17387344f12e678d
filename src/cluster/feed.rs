//! Watches over objects that come and go, such as a workload's pods, each filed under the object that it belongs to.

use super::{
    client::Cluster,
    follow::{LONG_RUNNING, WatchChange},
    resource::Query,
};
use crate::manifest::{Object, ObjectId};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

/// The objects that are filed under one.
pub type Group = watch::Receiver<Vec<Arc<Value>>>;
/// Says under which object one is filed, and what is kept of it. `None` drops it.
pub type Filing = Arc<dyn Fn(Value) -> Option<(ObjectId, Value)> + Send + Sync>;

type OpenFeed = (Arc<Feed>, AbortOnDropHandle<()>);
type Groups = HashMap<ObjectId, watch::Sender<Vec<Arc<Value>>>>;

/// Each query is watched once, from its first use until this is dropped.
pub struct Feeds {
    cluster: Cluster,
    open: RefCell<HashMap<Query, OpenFeed>>,
}

#[derive(Default)]
struct Feed {
    groups: Mutex<Groups>,
    /// `None` until the server has listed them or refused to.
    is_readable: watch::Sender<Option<bool>>,
}

impl Feeds {
    pub fn new(cluster: &Cluster) -> Self {
        Self {
            cluster: cluster.quiet(),
            open: RefCell::default(),
        }
    }

    /// By the first of the queries that the server allows.
    pub async fn group(&self, queries: &[Query], filing: &Filing, id: &ObjectId) -> Option<Group> {
        for query in queries {
            let feed = self.feed(query, filing);
            let mut is_readable = feed.is_readable.subscribe();
            if *is_readable.wait_for(Option::is_some).await.ok()? == Some(true) {
                return Some(feed.groups().entry(id.clone()).or_default().subscribe());
            }
        }
        None
    }

    fn feed(&self, query: &Query, filing: &Filing) -> Arc<Feed> {
        let mut open = self.open.borrow_mut();
        let (feed, _) = open.entry(query.clone()).or_insert_with(|| {
            let feed = Arc::<Feed>::default();
            let filling = feed
                .clone()
                .fill(self.cluster.clone(), query.clone(), filing.clone());
            (feed, AbortOnDropHandle::new(tokio::spawn(filling)))
        });
        feed.clone()
    }
}

impl Feed {
    fn groups(&self) -> MutexGuard<'_, Groups> {
        self.groups.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whoever may list and not watch gets a new list every few seconds.
    async fn fill(self: Arc<Self>, cluster: Cluster, query: Query, filing: Filing) {
        loop {
            cluster
                .follow(&query, LONG_RUNNING, &*filing, |change| self.take(change))
                .await;
            if self.is_readable.borrow().is_none() {
                self.is_readable.send_replace(Some(false));
                return;
            }
            tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        }
    }

    fn take(&self, change: WatchChange<(ObjectId, Value)>) {
        let mut groups = self.groups();
        let (id, object, is_there) = match change {
            WatchChange::Listed(objects, _) => {
                let mut listed: HashMap<ObjectId, Vec<Arc<Value>>> =
                    groups.keys().map(|id| (id.clone(), Vec::new())).collect();
                for (id, object) in objects {
                    listed.entry(id).or_default().push(Arc::new(object));
                }
                for (id, group) in listed {
                    groups.entry(id).or_default().send_replace(group);
                }
                self.is_readable.send_replace(Some(true));
                return;
            }
            WatchChange::Updated((id, object)) => (id, object, true),
            WatchChange::Deleted((id, object)) => (id, object, false),
            WatchChange::Interrupted(_) | WatchChange::Expired | WatchChange::Watching => return,
        };
        groups.entry(id).or_default().send_modify(|group| {
            group.retain(|own| own.uid() != object.uid());
            group.extend(is_there.then(|| Arc::new(object)));
        });
    }
}
