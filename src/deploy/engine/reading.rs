//! Reading the objects of a plan, in whichever clusters they are.

use super::context::Context;
use crate::{
    cluster::{ClusterHandle, Error, Found},
    manifest::ClusterName,
    plan::{Handle, LiveObject, Plan},
};
use futures::future::join_all;
use std::collections::BTreeMap;

/// An object whose kind is not served gets no answer, and one whose cluster has not been reached gets an error.
pub async fn handles<'h>(context: Context<'_>, handles: impl Iterator<Item = &'h Handle>) -> Found {
    let mut by_cluster: BTreeMap<&ClusterName, Vec<&Handle>> = BTreeMap::new();
    for handle in handles {
        by_cluster
            .entry(&handle.id.cluster)
            .or_default()
            .push(handle);
    }
    let reads = by_cluster.into_iter().map(async |(cluster, handles)| {
        match context.cluster_handle_of(cluster) {
            Ok(cluster_handle) => {
                let served = cluster_handle.catalog();
                let wanted = handles.iter().filter_map(|handle| handle.readable(&served));
                cluster_handle.cluster.get_many(wanted.collect()).await
            }
            Err(obstacle) => {
                let error = Error::Unreached(obstacle.to_string());
                handles
                    .iter()
                    .map(|handle| (handle.id.clone(), Err(error.clone())))
                    .collect()
            }
        }
    });
    join_all(reads).await.into_iter().flatten().collect()
}

/// The objects of the input, in order.
pub async fn input(
    context: Context<'_>,
    plan: &Plan,
) -> Result<Vec<Result<Option<LiveObject>, Error>>, Error> {
    for cluster_handle in reached(context, plan) {
        let served = cluster_handle.catalog();
        let mut own = plan
            .objects()
            .filter(|object| object.id().cluster == cluster_handle.name);
        if own.any(|object| served.nearest(&object.handle.resource).is_none()) {
            cluster_handle.refresh().await?;
        }
    }
    let mut found = handles(context, plan.objects().map(|object| &object.handle)).await;
    let each = plan.objects().map(|object| {
        let body = found.remove(object.id()).unwrap_or(Ok(None))?;
        let cluster = object.id().cluster.clone();
        let served = context
            .cluster_handle_of(&cluster)
            .ok()
            .and_then(|cluster_handle| {
                cluster_handle
                    .catalog()
                    .nearest(&object.handle.resource)
                    .cloned()
            });
        Ok(served.zip(body).map(|(resource, body)| LiveObject {
            cluster,
            resource,
            body,
        }))
    });
    Ok(each.collect())
}

fn reached(context: Context<'_>, plan: &Plan) -> Vec<ClusterHandle> {
    plan.nodes
        .clusters()
        .into_iter()
        .filter_map(|cluster| context.cluster_handle_of(cluster).ok())
        .collect()
}
