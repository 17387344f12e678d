//! Reading many named objects in few requests, without listing a large cluster for a small input.

use super::{
    client::Cluster,
    error::Error,
    resource::{PAGE, Query, Resource},
};
use crate::manifest::{Object, ObjectId};
use futures::{StreamExt, TryStreamExt, future::join_all, stream};
use serde_json::Value;
use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

/// Up to this many objects of a kind are read one by one.
pub const FEW_OBJECTS: usize = 12;
/// A kind spread over more namespaces than this is read across the cluster.
pub const FEW_NAMESPACES: usize = 3;
const PARALLEL: usize = 64;

pub type Wanted = (Arc<Resource>, ObjectId);
pub type Found = HashMap<ObjectId, Result<Option<Value>, Error>>;

impl Cluster {
    /// An answer for each object: itself, its absence, or why it could not be read.
    pub async fn get_many(&self, wanted: Vec<Wanted>) -> Found {
        let mut by_resource: HashMap<Arc<Resource>, HashSet<ObjectId>> = HashMap::new();
        for (resource, id) in wanted {
            by_resource.entry(resource).or_default().insert(id);
        }
        let kinds = by_resource
            .into_iter()
            .map(|(resource, ids)| self.get_of_kind(resource, ids));
        join_all(kinds).await.into_iter().flatten().collect()
    }

    async fn get_of_kind(&self, resource: Arc<Resource>, mut open: HashSet<ObjectId>) -> Found {
        let mut found = Found::new();
        let mut sizes: HashMap<String, usize> = HashMap::new();
        open.iter()
            .for_each(|id| *sizes.entry(id.namespace.clone()).or_default() += 1);
        if open.len() > FEW_OBJECTS && sizes.len() > FEW_NAMESPACES {
            found = self.skim(Query::new(&resource, ""), &open).await;
            open.retain(|id| !found.contains_key(id));
        }
        let crowded = sizes
            .iter()
            .filter(|(_, size)| **size > FEW_OBJECTS && !open.is_empty());
        let skimmed = join_all(
            crowded.map(|(namespace, _)| self.skim(Query::new(&resource, namespace), &open)),
        )
        .await;
        found.extend(skimmed.into_iter().flatten());
        open.retain(|id| !found.contains_key(id));
        let resource = &resource;
        let singles =
            stream::iter(open).map(|id| async move { (self.get(resource, &id).await, id) });
        found.extend(
            singles
                .buffer_unordered(PARALLEL)
                .map(|(answer, id)| (id, answer))
                .collect::<Vec<_>>()
                .await,
        );
        found
    }

    /// Lists for as long as that is cheaper than single reads. A list that is refused or too long settles only the
    /// objects that it showed.
    async fn skim(&self, query: Query, wanted: &HashSet<ObjectId>) -> Found {
        let in_scope = || {
            wanted
                .iter()
                .filter(|id| query.namespace.is_empty() || id.namespace == query.namespace)
        };
        // They are all in this cluster, whatever the caller calls it.
        let cluster = wanted
            .iter()
            .next()
            .map(|id| id.cluster.clone())
            .unwrap_or_default();
        let mut budget = 4 * in_scope().count();
        let (mut found, mut next) = (Found::new(), String::new());
        let mut limit = PAGE;
        while budget > 0 {
            limit = limit.min(budget);
            let keep = |object: Value| {
                if let Some(id) = wanted.get(&object.id().in_cluster(&cluster)) {
                    found.insert(id.clone(), Ok(Some(object)));
                }
            };
            let Ok(position) = self.page(&query, &mut limit, &next, keep).await else {
                break;
            };
            if position.next.is_empty() {
                in_scope().for_each(|id| _ = found.entry(id.clone()).or_insert(Ok(None)));
                break;
            }
            (budget, next) = (budget - limit, position.next);
        }
        found
    }

    /// Lists a query's objects in the given namespaces: in one request if they are many and that is allowed.
    pub async fn list_in(
        &self,
        query: &Query,
        namespaces: &BTreeSet<String>,
    ) -> Result<Vec<Value>, Error> {
        // As in a query, the empty name stands for all.
        let wants_all = !query.resource.namespaced || namespaces.contains("");
        let is_wanted = |object: &Value| wants_all || namespaces.contains(object.namespace());
        let list =
            async |query: &Query| self.list_as(query, |own| Some(own).filter(is_wanted)).await;
        across(query, namespaces, list).await
    }
}

/// Has `list` cover the namespaces: all at once if they are many and that is allowed, and else one by one.
pub(super) async fn across<T>(
    query: &Query,
    namespaces: &BTreeSet<String>,
    list: impl AsyncFn(&Query) -> Result<Vec<T>, Error>,
) -> Result<Vec<T>, Error> {
    if !query.resource.namespaced {
        return list(query).await;
    }
    let list_in = async |namespace: &str| {
        let query = Query {
            namespace: namespace.into(),
            ..query.clone()
        };
        list(&query).await
    };
    if namespaces.len() > FEW_NAMESPACES {
        match list_in("").await {
            Err(error) if error.is_forbidden() => {}
            result => return result,
        }
    }
    let lists = stream::iter(namespaces).map(|namespace| list_in(namespace));
    let lists: Vec<Vec<T>> = lists.buffered(PARALLEL).try_collect().await?;
    Ok(lists.into_iter().flatten().collect())
}
