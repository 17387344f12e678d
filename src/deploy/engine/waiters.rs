//! A cluster handle and a waiter for each cluster of a walk, set up when the first object there needs them.

use super::{context::Context, report::ObjectError};
use crate::{
    cluster::{Catalogs, ClusterHandle, Wanted},
    manifest::ClusterName,
    readiness::{Waiter, karmada},
};
use std::{cell::OnceCell, collections::HashMap};

/// What the work on an object needs of its cluster.
#[derive(Clone, Copy)]
pub struct ClusterWaiter<'a> {
    pub context: Context<'a>,
    pub waiter: &'a Waiter,
}

pub struct ClusterWaiters<'a> {
    context: Context<'a>,
    /// What the clusters will serve, where that is more than they do now.
    foreseen: Option<&'a Catalogs>,
    by_cluster: HashMap<ClusterName, Slot>,
}

#[derive(Default)]
struct Slot {
    objects: Vec<Wanted>,
    opened: OnceCell<(ClusterHandle, Waiter)>,
}

impl<'a> ClusterWaiters<'a> {
    /// `objects` is all that may be waited for.
    pub fn new(context: Context<'a>, objects: impl IntoIterator<Item = Wanted>) -> Self {
        let mut by_cluster: HashMap<ClusterName, Slot> = HashMap::new();
        for (resource, id) in objects {
            by_cluster
                .entry(id.cluster.clone())
                .or_default()
                .objects
                .push((resource, id));
        }
        Self {
            context,
            foreseen: None,
            by_cluster,
        }
    }

    pub fn foreseeing(self, catalogs: &'a Catalogs) -> Self {
        Self {
            foreseen: Some(catalogs),
            ..self
        }
    }

    /// Fails for a cluster that has not been reached.
    pub fn at(&self, cluster: &ClusterName) -> Result<ClusterWaiter<'_>, ObjectError> {
        let slot = self.by_cluster.get(cluster).ok_or_else(|| {
            ObjectError::failed(format!("cluster {cluster} is no part of this run"))
        })?;
        let cluster_handle = self
            .context
            .cluster_handle_of(cluster)
            .map_err(ObjectError::failed)?;
        let (cluster_handle, waiter) = slot.opened.get_or_init(|| {
            let served = cluster_handle.catalog();
            // The input's own CRDs may be what makes the cluster a Karmada.
            let foreseen = self.foreseen.and_then(|catalogs| catalogs.of(cluster));
            let catalog = foreseen
                .filter(|catalog| karmada::is_served(catalog))
                .unwrap_or(&served);
            let waiter = self
                .context
                .at(&cluster_handle)
                .waiter(catalog, slot.objects.clone());
            (cluster_handle, waiter)
        });
        Ok(ClusterWaiter {
            context: self.context.at(cluster_handle),
            waiter,
        })
    }
}
