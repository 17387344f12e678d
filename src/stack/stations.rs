//! A site and a waiter for each cluster of a walk, set up when the first object there needs them.

use super::{context::Context, report::Halt, site::Site};
use crate::{cluster::Wanted, manifest::ClusterName, readiness::Waiter};
use std::{cell::OnceCell, collections::HashMap};

/// What the work on an object needs of its cluster.
#[derive(Clone, Copy)]
pub struct Station<'a> {
    pub context: Context<'a>,
    pub waiter: &'a Waiter,
}

pub struct Stations<'a> {
    context: Context<'a>,
    by_cluster: HashMap<ClusterName, Slot>,
}

#[derive(Default)]
struct Slot {
    objects: Vec<Wanted>,
    opened: OnceCell<(Site, Waiter)>,
}

impl<'a> Stations<'a> {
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
            by_cluster,
        }
    }

    /// Fails for a cluster that has not been reached.
    pub fn at(&self, cluster: &ClusterName) -> Result<Station<'_>, Halt> {
        let slot = self
            .by_cluster
            .get(cluster)
            .ok_or_else(|| Halt::failed(format!("cluster {cluster} is no part of this run")))?;
        let site = self.context.site_in(cluster).map_err(Halt::failed)?;
        let (site, waiter) = slot.opened.get_or_init(|| {
            let waiter = self.context.at(&site).waiter(slot.objects.iter().cloned());
            (site, waiter)
        });
        Ok(Station {
            context: self.context.at(site),
            waiter,
        })
    }
}
