//! Lists that stay current. Each is read once and then watched, so another look at it costs no request.

use super::{
    client::Cluster,
    error::Error,
    follow::{LONG_RUNNING, WatchChange},
    resource::Query,
};
use crate::manifest::{Json, Object, ObjectId};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};
use tokio::{sync::watch, time::sleep};
use tokio_util::task::AbortOnDropHandle;

/// For whoever may list and not watch.
const LIST_EVERY: Duration = Duration::from_secs(2);

type Objects = BTreeMap<ObjectId, Arc<Value>>;
/// `None` until the server has answered.
type Listing = Option<Result<Objects, Error>>;
type Followed = (watch::Receiver<Listing>, AbortOnDropHandle<()>);

pub struct Mirror {
    cluster: Cluster,
    followed: RefCell<HashMap<Query, Followed>>,
    changes: Arc<AtomicU64>,
}

impl Mirror {
    pub fn new(cluster: &Cluster) -> Self {
        Self {
            cluster: cluster.quiet(),
            followed: RefCell::default(),
            changes: Arc::default(),
        }
    }

    /// It grows whenever any of the lists changes.
    pub fn version(&self) -> u64 {
        self.changes.load(Ordering::SeqCst)
    }

    pub async fn list(&self, query: &Query) -> Result<Vec<Arc<Value>>, Error> {
        self.look(query, |objects| objects.values().cloned().collect())
            .await
    }

    pub async fn get(&self, query: &Query, id: &ObjectId) -> Result<Option<Arc<Value>>, Error> {
        self.look(query, |objects| objects.get(id).cloned()).await
    }

    async fn look<T: Default>(
        &self,
        query: &Query,
        pick: impl Fn(&Objects) -> T,
    ) -> Result<T, Error> {
        let mut listing = self.listing(query);
        let _ = listing.wait_for(Option::is_some).await;
        match &*listing.borrow() {
            Some(Ok(objects)) => Ok(pick(objects)),
            Some(Err(error)) => Err(error.clone()),
            None => Ok(T::default()),
        }
    }

    fn listing(&self, query: &Query) -> watch::Receiver<Listing> {
        let mut followed = self.followed.borrow_mut();
        let (listing, _) = followed.entry(query.clone()).or_insert_with(|| {
            let (sender, receiver) = watch::channel(None);
            let filling = fill(
                self.cluster.clone(),
                query.clone(),
                sender,
                self.changes.clone(),
            );
            (receiver, AbortOnDropHandle::new(tokio::spawn(filling)))
        });
        listing.clone()
    }
}

async fn fill(
    cluster: Cluster,
    query: Query,
    listing: watch::Sender<Listing>,
    changes: Arc<AtomicU64>,
) {
    let keep = |mut object: Value| {
        if query.metadata_only {
            object.take_at(&["spec"]);
            object.take_at(&["status"]);
        }
        Some((object.id(), Arc::new(object)))
    };
    let take = |change: WatchChange<(ObjectId, Arc<Value>)>| {
        listing.send_modify(|listing| match (change, &mut *listing) {
            (WatchChange::Listed(objects, _), _) => {
                *listing = Some(Ok(objects.into_iter().collect()))
            }
            (WatchChange::Updated((id, object)), Some(Ok(objects))) => {
                _ = objects.insert(id, object)
            }
            (WatchChange::Deleted((id, _)), Some(Ok(objects))) => _ = objects.remove(&id),
            (WatchChange::Interrupted(error), None | Some(Err(_))) => *listing = Some(Err(error)),
            _ => {}
        });
        changes.fetch_add(1, Ordering::SeqCst);
    };
    loop {
        let refusal = cluster.follow(&query, LONG_RUNNING, keep, take).await;
        if !matches!(*listing.borrow(), Some(Ok(_))) {
            listing.send_replace(Some(Err(refusal)));
            return;
        }
        sleep(LIST_EVERY).await;
    }
}
