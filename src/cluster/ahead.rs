//! Reads that are sent before they are needed, so that their round trips overlap with other work.

use super::{
    Cluster, Error, Query, Resource,
    client::{Call, decode},
    operations::page_call,
};
use crate::manifest::ObjectId;
use futures::future::{BoxFuture, FutureExt, Shared};
use serde_json::Value;
use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// Counted from the first of them, so that none is used if an earlier one has been read anew.
const SHELF_LIFE: Duration = Duration::from_secs(1);

type Reply = Shared<BoxFuture<'static, Result<Vec<u8>, Error>>>;

/// Each reply is given out once.
#[derive(Default)]
pub(super) struct Ahead(Mutex<Shelf>);

#[derive(Default)]
struct Shelf {
    opened: Option<Instant>,
    replies: HashMap<(String, &'static str), Reply>,
}

impl Ahead {
    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn take(&self, call: &Call) -> Option<Reply> {
        let mut shelf = self.shelf();
        let is_fresh = shelf.opened?.elapsed() < SHELF_LIFE;
        // After a write, what was read before it may be wrong.
        if !is_fresh || call.method != http::Method::GET {
            shelf.replies.clear();
        }
        shelf.replies.remove(&(call.url.clone(), call.accept))
    }
}

impl Cluster {
    /// Reads an object that [`Self::get`] is about to be asked for.
    pub async fn get_ahead(&self, resource: &Resource, id: &ObjectId) -> Option<Value> {
        let reply = self.send_ahead(Call::get(resource.object_url(&id.namespace, &id.name)));
        decode(&reply.await.ok()?).ok()
    }

    /// Starts on the first page of a list.
    pub fn list_ahead(&self, query: &Query) {
        drop(self.send_ahead(page_call(query, query.page_size, "")));
    }

    fn send_ahead(&self, call: Call) -> Reply {
        let (cluster, key) = (self.clone(), (call.url.clone(), call.accept));
        let sending =
            async move { Ok(cluster.send_anew(&call, Duration::MAX).await?.into_bytes()) };
        let reply = sending.boxed().shared();
        tokio::spawn(reply.clone());
        let mut shelf = self.ahead().shelf();
        shelf.opened.get_or_insert_with(Instant::now);
        shelf.replies.insert(key, reply.clone());
        reply
    }
}
