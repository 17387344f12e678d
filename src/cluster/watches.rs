//! Watches shared between everything that waits for an object.

use super::{
    client::Cluster,
    error::Error,
    follow::{WHILE_WAITING, WatchChange},
    lookup::{FEW_NAMESPACES, Wanted},
    resource::{Query, Resource},
};
use crate::manifest::{Json, Object, ObjectId};
use serde_json::Value;
use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::Duration,
};
use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};
use tokio_util::task::AbortOnDropHandle;

/// Up to this many objects of a kind are watched by name, so that their neighbours are never listed.
const FEW_OBJECTS: usize = 3;
/// A user who may not watch across the cluster gets a watch for each namespace, up to this many, and else polls.
const MOST_NAMESPACE_WATCHES: usize = 16;
const POLL_FIRST: Duration = Duration::from_millis(100);
const POLL_SLOWEST: Duration = Duration::from_secs(2);

#[derive(Clone)]
enum Latest {
    Unknown,
    Present(Arc<Value>),
    /// As of this version.
    Absent(Option<u128>),
    /// Gone, having last been this.
    Ended(Arc<Value>),
    Interrupted(Error),
    /// The server refused the watch, so the subscriber must poll.
    Unwatchable,
}

type Slots = HashMap<ObjectId, watch::Sender<Latest>>;

/// The objects of one kind that may be waited for. Most never are, so they get their slots with the first that is.
#[derive(Default)]
struct Expected {
    ids: Vec<ObjectId>,
    slots: OnceLock<Arc<Slots>>,
}

impl Expected {
    fn slots(&self) -> &Arc<Slots> {
        let slot = |id: &ObjectId| (id.local(), watch::Sender::new(Latest::Unknown));
        self.slots
            .get_or_init(|| Arc::new(self.ids.iter().map(slot).collect()))
    }
}

pub struct Watches {
    cluster: Cluster,
    kinds: HashMap<Arc<Resource>, Expected>,
    feeds: Mutex<HashMap<Query, AbortOnDropHandle<()>>>,
}

impl Watches {
    /// `expected` is all that may be waited for, which decides how wide each watch is. None opens until needed.
    pub fn new(cluster: &Cluster, expected: impl IntoIterator<Item = Wanted>) -> Self {
        let mut kinds: HashMap<Arc<Resource>, Expected> = HashMap::new();
        for (resource, id) in expected {
            kinds.entry(resource).or_default().ids.push(id);
        }
        Self {
            cluster: cluster.clone(),
            kinds,
            feeds: Mutex::default(),
        }
    }

    /// What an open watch knows of the object, if it has one.
    pub fn latest(&self, resource: &Arc<Resource>, id: &ObjectId) -> Option<Arc<Value>> {
        let slots = self.kinds.get(resource)?.slots.get()?;
        match &*slots.get(&id.local())?.borrow() {
            Latest::Present(object) => Some(object.clone()),
            _ => None,
        }
    }

    /// Returns once the object's watch has begun, or has been refused.
    pub async fn open(&self, resource: &Arc<Resource>, id: &ObjectId) {
        if let Some(mut updates) = self.subscribe(resource, id, None).updates {
            let _ = updates
                .wait_for(|latest| !matches!(latest, Latest::Unknown))
                .await;
        }
    }

    /// Follows one object from the state in `known`.
    pub fn subscribe(
        &self,
        resource: &Arc<Resource>,
        id: &ObjectId,
        known: Option<&Value>,
    ) -> Subscription {
        let updates = self.kinds.get(resource).and_then(|expected| {
            let slots = expected.slots();
            let mut updates = slots.get(&id.local())?.subscribe();
            updates.mark_changed();
            let mut query = watch_query(resource, id, slots.len());
            if slots.len() > FEW_OBJECTS && is_spread(slots) {
                query.namespace.clear();
            }
            self.feeds
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(query.clone())
                .or_insert_with(|| {
                    AbortOnDropHandle::new(tokio::spawn(feed(
                        self.cluster.clone(),
                        query,
                        slots.clone(),
                    )))
                });
            Some(updates)
        });
        let version = known.and_then(version_of);
        let (cluster, resource, id) = (self.cluster.clone(), resource.clone(), id.clone());
        Subscription {
            cluster,
            resource,
            id,
            updates,
            version,
            pause: POLL_FIRST,
            read_at: None,
        }
    }
}

/// The watch that shows this object, if `of_its_kind` are watched in all. Objects with equal queries share one.
pub fn watch_query(resource: &Arc<Resource>, id: &ObjectId, of_its_kind: usize) -> Query {
    let query = Query::new(resource, &id.namespace);
    if of_its_kind <= FEW_OBJECTS {
        query.named(&id.name)
    } else {
        query
    }
}

fn is_spread(slots: &Slots) -> bool {
    let mut namespaces = HashSet::new();
    slots
        .keys()
        .any(|id| namespaces.insert(&id.namespace) && namespaces.len() > FEW_NAMESPACES)
}

fn version_of(object: &Value) -> Option<u128> {
    object.resource_version().parse().ok()
}

async fn feed(cluster: Cluster, query: Query, slots: Arc<Slots>) {
    fill(&cluster, &query, &slots).await;
    let namespaces: HashSet<&str> = covered(&query, &slots)
        .map(|(id, _)| id.namespace.as_str())
        .collect();
    let narrower = (2..=MOST_NAMESPACE_WATCHES).contains(&namespaces.len());
    let give_up = |query: &Query| {
        covered(query, &slots).for_each(|(_, slot)| _ = slot.send_replace(Latest::Unwatchable))
    };
    if !narrower {
        return give_up(&query);
    }
    let feeds = namespaces.into_iter().map(|namespace| async {
        let query = Query::new(&query.resource, namespace);
        fill(&cluster, &query, &slots).await;
        give_up(&query);
    });
    futures::future::join_all(feeds.collect::<Vec<_>>()).await;
}

fn covered<'a>(
    query: &Query,
    slots: &'a Slots,
) -> impl Iterator<Item = (&'a ObjectId, &'a watch::Sender<Latest>)> {
    slots.iter().filter(|(id, _)| {
        (query.namespace.is_empty() || id.namespace == query.namespace)
            && query.name.as_ref().is_none_or(|name| id.name == *name)
    })
}

/// Keeps the slots current until the server refuses.
async fn fill(cluster: &Cluster, query: &Query, slots: &Slots) {
    let keep = |mut object: Value| {
        object.take_at(&["metadata", "managedFields"]);
        let id = object.id();
        slots.contains_key(&id).then(|| (id, Arc::new(object)))
    };
    let set = |id: &ObjectId, latest| slots.get(id).map(|slot| slot.send_replace(latest));
    let report = |change: WatchChange<(ObjectId, Arc<Value>)>| match change {
        WatchChange::Listed(objects, version) => {
            let absent = || Latest::Absent(version.parse().ok());
            let mut objects: HashMap<_, _> = objects.into_iter().collect();
            for (id, slot) in covered(query, slots) {
                slot.send_replace(objects.remove(id).map_or_else(absent, Latest::Present));
            }
        }
        WatchChange::Updated((id, object)) => _ = set(&id, Latest::Present(object)),
        // A Job with a short TTL is removed as it ends, and only its last state says how it did.
        WatchChange::Deleted((id, last)) if id.is("batch", "Job") => {
            _ = set(&id, Latest::Ended(last))
        }
        WatchChange::Deleted((id, last)) => _ = set(&id, Latest::Absent(version_of(&last))),
        WatchChange::Expired | WatchChange::Watching => {}
        WatchChange::Interrupted(error) => {
            covered(query, slots)
                .for_each(|(_, slot)| _ = slot.send_replace(Latest::Interrupted(error.clone())));
        }
    };
    cluster.follow(query, WHILE_WAITING, keep, report).await;
}

pub enum Observation {
    Present(Arc<Value>),
    Absent,
    /// The object cannot be read just now. Waiting goes on.
    Unreadable(Error),
}

pub struct Subscription {
    cluster: Cluster,
    resource: Arc<Resource>,
    id: ObjectId,
    /// `None` when polling.
    updates: Option<watch::Receiver<Latest>>,
    /// The newest version seen. A shared watch can lag behind the reply to a write.
    version: Option<u128>,
    pause: Duration,
    /// When a direct read is due.
    read_at: Option<Instant>,
}

impl Subscription {
    /// The object's next state, which is never older than the last.
    pub async fn next(&mut self) -> Observation {
        while self.read_at.is_none() {
            let Some(updates) = &mut self.updates else {
                self.read_later();
                break;
            };
            let latest = match updates.changed().await {
                Ok(()) => updates.borrow_and_update().clone(),
                Err(_) => Latest::Unwatchable,
            };
            match latest {
                Latest::Unknown => {}
                Latest::Present(object)
                    if version_of(&object).is_some_and(|seen| Some(seen) < self.version) => {}
                Latest::Present(object) => return self.saw(object),
                Latest::Ended(last) if version_of(&last) > self.version => {
                    self.read_at = Some(Instant::now());
                    return self.saw(last);
                }
                // The watch has not reached the write that this subscriber knows of, and will tell when it has.
                Latest::Absent(as_of @ Some(_)) if as_of < self.version => {}
                Latest::Absent(Some(_)) if self.version.is_some() => return Observation::Absent,
                // Nothing shows whether the watch has reached the object's creation.
                Latest::Absent(_) | Latest::Ended(_) => self.read_at = Some(Instant::now()),
                // The interruption may have overwritten a state that this subscriber had not seen yet.
                Latest::Interrupted(error) => {
                    self.read_at = Some(Instant::now());
                    return Observation::Unreadable(error);
                }
                Latest::Unwatchable => self.updates = None,
            }
        }
        sleep_until(self.read_at.unwrap_or_else(Instant::now)).await;
        match self.cluster.get(&self.resource, &self.id).await {
            Ok(object) => {
                self.read_at = None;
                object.map_or(Observation::Absent, |object| self.saw(Arc::new(object)))
            }
            Err(error) => {
                self.read_later();
                Observation::Unreadable(error)
            }
        }
    }

    fn read_later(&mut self) {
        self.read_at = Some(Instant::now() + self.pause);
        self.pause = self.pause.mul_f32(1.5).min(POLL_SLOWEST);
    }

    fn saw(&mut self, object: Arc<Value>) -> Observation {
        self.version = version_of(&object);
        Observation::Present(object)
    }
}
