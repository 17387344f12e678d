//! Whether the run's first read of an object still holds when its turn comes, and reading it again if not.
//!
//! A write would find out that it does not, but an object that is left as it is would not.

use super::Walk;
use crate::{
    cluster::{Error, FEW_OBJECTS, Query, Resource},
    deploy::{
        engine::{Context, ObjectError, Outcome},
        reconcile::{
            object::{Impact, predict},
            state::grants,
        },
    },
    inventory::Stack,
    manifest::{ClusterName, Object, ObjectId},
    plan::{Handle, Need},
};
use futures::future::join_all;
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap, HashSet},
    rc::Rc,
    sync::Arc,
};
use tokio::sync::OnceCell;

/// For each barrier, the later nodes whose version had not changed when the run passed it.
#[derive(Default)]
pub struct Listings(RefCell<HashMap<usize, Rc<OnceCell<HashSet<usize>>>>>);

impl Walk<'_> {
    /// The live object at the start of its turn.
    pub(super) async fn current(
        &self,
        position: usize,
        handle: &Handle,
        context: Context<'_>,
        outcome: &mut Outcome,
    ) -> Result<Option<Arc<Value>>, ObjectError> {
        match &self.state.live_state.live[position] {
            Ok(None) => return Ok(None),
            Ok(Some(live)) if self.is_as_first_read(position).await => {
                return Ok(Some(live.clone()));
            }
            Err(error) => {
                match self
                    .state
                    .live_state
                    .grants
                    .pending_for(context.cluster_handle, handle, error)
                    .await
                {
                    Some(binding) if self.is_preview() => {
                        outcome.unchecked = Some(predict::needs_first(binding));
                        return Ok(None);
                    }
                    Some(_) => grants::until_readable(context, handle).await?,
                    None => {}
                }
            }
            Ok(Some(_)) => {}
        }
        let live = context.read(handle, &handle.resource).await?;
        let was_unseen = matches!(
            self.state.live_state.live[position],
            Err(Error::Unreached(_))
        );
        let is_reviewed = self.state.rules.options.expected_plan.is_some()
            && self.state.plan.nodes[position].input().is_some();
        if was_unseen && is_reviewed && live.is_some() {
            return Err(ObjectError::failed(
                "it exists, but was reviewed as new, before its cluster answered; run `kubectl kstack diff` again",
            ));
        }
        Ok(live.map(Arc::new))
    }

    async fn is_as_first_read(&self, position: usize) -> bool {
        if self.is_preview() {
            return true;
        }
        // What it has waited for may have changed it, as a Job can.
        let follows_a_change =
            self.state
                .changed_dependencies(position)
                .any(|(id, need, impact)| {
                    impact == Impact::Replaced || (need == Need::Ready && !id.is_container())
                });
        if follows_a_change || self.has_waited(position) {
            return false;
        }
        let Some(barrier) = self.barrier_before(position) else {
            return true;
        };
        let listing = self
            .listings
            .0
            .borrow_mut()
            .entry(barrier)
            .or_default()
            .clone();
        let unchanged = listing
            .get_or_init(|| Box::pin(self.list_after(barrier)))
            .await;
        unchanged.contains(&position)
    }

    pub(super) fn has_waited(&self, position: usize) -> bool {
        let edges = self.state.plan.graph.of(position);
        edges
            .iter()
            .any(|edge| self.state.schedule.node_output(edge.to).has_taken_time)
    }

    /// The end of the hooks or the wave before this node, which may have done anything.
    pub(super) fn barrier_before(&self, position: usize) -> Option<usize> {
        if self.state.live_state.is_idle() {
            return None;
        }
        let plan = self.state.plan;
        let earlier = plan.graph.of(position).iter().map(|edge| edge.to);
        earlier
            .filter(|node| plan.nodes[*node].id().is_none())
            .max()
    }

    /// One list for each kind of which there are many. What it does not show is read by itself.
    async fn list_after(&self, barrier: usize) -> HashSet<usize> {
        let mut kinds: HashMap<(&ClusterName, &Arc<Resource>), Vec<&ObjectId>> = HashMap::new();
        for (position, object) in self.state.plan.nodes.inputs() {
            let exists = self.state.live_state.object(position).is_some();
            if exists && self.barrier_before(position) == Some(barrier) {
                let Handle { id, resource, .. } = &object.handle;
                kinds.entry((&id.cluster, resource)).or_default().push(id);
            }
        }
        kinds.retain(|_, ids| ids.len() > FEW_OBJECTS);
        let lists = kinds.into_iter().map(async |((cluster, resource), ids)| {
            let handle = self.context.cluster_handle_of(cluster).ok()?;
            let mut query = Query::new(resource, "");
            if let Some(Stack::ApplySet(set)) = self.state.rules.stack {
                query = query.labelled(&set.selector(cluster));
            }
            let namespaces = BTreeSet::from_iter(ids.iter().map(|id| id.namespace.clone()));
            let listing = handle.cluster.versions_in(query, &namespaces);
            let versions = self.context.stop.unless(listing).await.ok()?.ok()?;
            Some(versions.into_iter().filter_map(move |now| {
                let id = ObjectId::new(&resource.group, &resource.kind, &now.namespace, &now.name);
                let position = self.state.plan.nodes.position(&id.in_cluster(cluster))?;
                let first = self.state.live_state.object(position)?;
                (first.resource_version() == now.resource_version).then_some(position)
            }))
        });
        join_all(lists)
            .await
            .into_iter()
            .flatten()
            .flatten()
            .collect()
    }
}
