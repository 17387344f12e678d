//! The life of each object in a removal: wait for its dependents, decide its step, carry that out, see it gone.

use super::{
    deletion_set::DeletionSet, execute::Remover, options::RemoveOptions, step::RemoveStep,
};
use crate::{
    cluster::{Attempt, ClusterHandle, DryRun, Error},
    deploy::engine::{
        Action, ClusterWaiters, Context, Event, KEEPS_CHANGING, ObjectError, OnFailure, Outcome,
        OutcomeState, Schedule, Turn,
    },
    inventory::{Copies, InventoryClient, Unread},
    manifest::{Object, is_builtin},
    plan::{Graph, Handle, InputObject, LiveObject, Plan, cluster_access},
};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeSet, HashSet},
    sync::Arc,
};
use tokio::sync::Semaphore;

/// Whether the object is no longer a member.
pub fn has_left(outcome: &Outcome) -> bool {
    // Without waiting, a deletion may still be pending, and the object stays on the record until it is seen gone.
    (outcome.state == OutcomeState::Ready && outcome.hook.is_none())
        || (outcome.action == Some(Action::Detached) && outcome.state.is_success())
}

pub struct Removal<'a> {
    pub context: Context<'a>,
    pub deletion_set: &'a DeletionSet<'a>,
    pub inventory_client: Option<&'a InventoryClient>,
    pub options: &'a RemoveOptions,
    /// With any unread members, the stack's record must survive.
    pub unread: &'a Unread,
    /// The UIDs of other objects that are no reason to keep their Namespace.
    pub also_going: &'a [String],
}

impl Removal<'_> {
    pub async fn run(&self) -> Vec<Outcome> {
        let DeletionSet { plan, rules, .. } = self.deletion_set;
        let mut going: HashSet<String> = self.also_going.iter().cloned().collect();
        for (_, step) in self.deletion_set.forecast() {
            if let RemoveStep::Delete { live } = step {
                going.insert(live.uid().to_owned());
            }
        }
        // The namespace that holds the record takes the record with it, so it goes only after everything else has.
        let last = rules
            .stack
            .and_then(|stack| plan.nodes.position(&stack.record_namespace()));
        let last = last.filter(|position| !self.deletion_set.is_needed(*position));
        let graph = cluster_access::added(plan.graph.clone(), &plan.nodes, self.context.remotes);
        let walk = RemovalWalk {
            removal: self,
            plan,
            graph: match last {
                Some(last) => graph.resting_on(last),
                None => graph,
            },
            last,
            going: RefCell::new(going),
            waiters: ClusterWaiters::new(self.context, plan.nodes.handles().map(Handle::wanted)),
            slots: Semaphore::new(self.context.concurrency),
        };
        walk.run().await
    }
}

struct RemovalWalk<'a> {
    removal: &'a Removal<'a>,
    plan: &'a Plan,
    /// From each object to those that wait for it to go.
    graph: Graph,
    /// The namespace of the stack's record, if it is due to go.
    last: Option<usize>,

    /// The UIDs of all that is meant to go.
    going: RefCell<HashSet<String>>,
    waiters: ClusterWaiters<'a>,
    slots: Semaphore,
}

impl RemovalWalk<'_> {
    async fn run(&self) -> Vec<Outcome> {
        let context = self.removal.context;
        context.emit(Event::Planned(self.plan.objects().count()));
        let order = self.graph.reversed();
        let schedule = Schedule::<()>::new(&self.plan.nodes, &order, context.events);
        let visit = async |position, handle, turn| {
            let mut outcome = Outcome::of(handle);
            if let Err(object_error) = self.remove(position, turn, &mut outcome).await {
                outcome.fail(object_error);
            }
            outcome
        };
        let mut outcomes = schedule.run(OnFailure::Block, visit).await;
        outcomes.sort_by_key(|(position, _)| Some(*position) == self.last);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// Ends in [`OutcomeState::Ready`] if the object is seen to be gone.
    async fn remove(
        &self,
        position: usize,
        turn: Turn<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), ObjectError> {
        let Removal {
            context,
            options,
            unread,
            ..
        } = self.removal;
        let Some(object) = self.plan.nodes[position].input() else {
            return Ok(());
        };
        if Some(position) == self.last && (matches!(turn, Turn::Blocked(_)) || !unread.is_empty()) {
            return Err(ObjectError::skipped(
                "it holds the stack's record, and members remain",
            ));
        }
        if let Turn::Blocked(dependent) = turn {
            return Err(ObjectError::skipped(match dependent.id() {
                Some(_) => format!("{dependent} depends on it and is still there"),
                None => format!("it goes only after {dependent}, and some of that is still there"),
            }));
        }
        if let Some(why) = unread.held_back.get(object.id()) {
            return Err(ObjectError::skipped(why));
        }
        let cluster_waiter = self.waiters.at(&object.id().cluster)?;
        let waiter = cluster_waiter.waiter;
        let is_awaited = options.wait || !self.graph.of(position).is_empty();
        let mut holders = BTreeSet::new();
        if is_awaited && options.dry_run == DryRun::None {
            holders = waiter.holders(&object.handle.resource, &object.body).await;
            self.note_copies(position, object, &mut holders).await?;
        }
        let slot = context
            .stop
            .unless(self.slots.acquire())
            .await
            .map_err(ObjectError::not_started)?;
        let acted = context
            .stop
            .finishing(self.act(
                position,
                object,
                cluster_waiter.context.cluster_handle,
                outcome,
            ))
            .await;
        let lingering = acted
            .map_err(|stopped| ObjectError::stopped(stopped, "the server did not answer"))??;
        drop(slot);
        context.emit(Event::Acted(outcome));
        let on_waiting = |reason: &str| {
            context.emit(Event::Waiting {
                id: object.id(),
                reason,
            })
        };
        if is_awaited && let Some(lingering) = lingering {
            waiter
                .until_gone(&lingering.resource, Arc::new(lingering.body), &on_waiting)
                .await?;
            outcome.state = OutcomeState::Ready;
        }
        // Its pods go after it, and may need what it depends on until they have.
        let is_deleted = options.dry_run == DryRun::None
            && matches!(outcome.action, Some(Action::Deleted | Action::Pruned));
        if is_awaited && is_deleted {
            waiter
                .until_gone_from_members(
                    &object.handle.resource,
                    &object.body,
                    holders,
                    &on_waiting,
                )
                .await?;
        }
        let counters = [
            "replicas",
            "active",
            "currentNumberScheduled",
            "terminatingReplicas",
        ];
        if is_awaited
            && is_deleted
            && counters
                .iter()
                .any(|name| object.body["status"][name].as_u64() > Some(0))
        {
            Box::pin(waiter.until_pods_gone(&object.body, |_| true, &on_waiting)).await?;
        }
        Ok(())
    }

    /// So that a later run can go on waiting for them. Adds those that an earlier run has noted.
    async fn note_copies(
        &self,
        position: usize,
        object: &InputObject,
        holders: &mut BTreeSet<String>,
    ) -> Result<(), ObjectError> {
        let Some(client) = self.removal.inventory_client else {
            return Ok(());
        };
        if let Some(facts) = &client.notes().facts
            && let Some(noted) = facts.get(object.id()).and_then(|own| own.copies.as_ref())
            && noted.uid == object.body.uid()
        {
            holders.extend(noted.members.iter().cloned());
        }
        if holders.is_empty() {
            return Ok(());
        }
        let step = self
            .removal
            .deletion_set
            .step(position, object, Some(&object.body));
        if !matches!(step, RemoveStep::Delete { .. }) {
            return Ok(());
        }
        let copies = Copies {
            uid: object.body.uid().into(),
            members: holders.clone(),
        };
        let context = self.removal.context;
        context
            .note_member(client, object.id(), |facts| facts.copies = Some(copies))
            .await
    }

    /// Decides and acts until a write goes through. Returns the object if it was deleted and is not gone yet.
    async fn act(
        &self,
        position: usize,
        object: &InputObject,
        cluster_handle: &ClusterHandle,
        outcome: &mut Outcome,
    ) -> Result<Option<LiveObject>, ObjectError> {
        let Removal {
            context,
            options,
            deletion_set,
            ..
        } = self.removal;
        let mut handle = object.handle.clone();

        let mut live = Some(object.body.clone());
        if options.dry_run == DryRun::None
            && handle.id.is_container()
            && !deletion_set.is_needed(position)
        {
            // Looking inside takes many requests, which a stale version would waste.
            live = cluster_handle
                .cluster
                .get(&handle.resource, &handle.id)
                .await
                .map_err(ObjectError::failed)?;
        }
        let executor = Remover {
            cluster_handle,
            stack: deletion_set.rules.stack,
            inventory_client: self.removal.inventory_client,
            delete_reason: deletion_set.rules.delete_reason,
            options,
            is_going: &|uid| self.going.borrow().contains(uid),
            siblings: self.removal.context.siblings,
        };
        let mut conflicts = 0;
        loop {
            let step = deletion_set.step(position, object, live.as_ref());
            if matches!(step, RemoveStep::Keep { .. } | RemoveStep::Detach { .. }) {
                self.going.borrow_mut().remove(object.body.uid());
                deletion_set.spare_dependencies_of(position);
            }
            match executor.carry_out(&handle, step, outcome).await? {
                Attempt::Done(lingering) => {
                    return Ok(lingering.map(|body| LiveObject {
                        cluster: handle.id.cluster,
                        resource: handle.resource,
                        body,
                    }));
                }
                Attempt::Outdated { now: None, .. } => {
                    live = look_elsewhere(cluster_handle, &mut handle)
                        .await
                        .map_err(ObjectError::failed)?
                }
                Attempt::Outdated { now, .. } => live = now,
            }
            conflicts += 1;
            if let Some(stopped) = context.stop.reason() {
                return Err(ObjectError::stopped(stopped, KEEPS_CHANGING));
            }
            if conflicts > 1 {
                context.emit(Event::Waiting {
                    id: &handle.id,
                    reason: KEEPS_CHANGING,
                });
            }
        }
    }
}

/// A custom resource also seems gone when its version is no longer served, as after an upgrade of its CRD.
async fn look_elsewhere(
    cluster_handle: &ClusterHandle,
    object: &mut Handle,
) -> Result<Option<Value>, Error> {
    if is_builtin(&object.id.group) {
        return Ok(None);
    }
    match cluster_handle.refresh().await?.nearest(&object.resource) {
        Some(served) if served.version != object.resource.version => {
            object.resource = served.clone();
            cluster_handle
                .cluster
                .get(&object.resource, &object.id)
                .await
        }
        _ => Ok(None),
    }
}
