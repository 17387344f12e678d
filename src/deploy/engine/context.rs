//! What every engine works with.

use super::{
    event::{Event, Events},
    report::ObjectError,
    siblings::Siblings,
};
use crate::{
    cluster::{Catalog, ClusterHandle, Obstacle, Remotes, Resource, Stop, Wanted},
    inventory::{InventoryClient, MemberFacts},
    machines::Monitor,
    manifest::{ClusterName, ObjectId},
    plan::{Handle, KindRules},
    readiness::{WaitOptions, Waiter},
};
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The cluster of the current kubeconfig context, where a stack keeps its record.
    pub home: &'a ClusterHandle,
    /// The cluster of the objects at hand. It is home, unless this context was made by [`Self::at`].
    pub cluster_handle: &'a ClusterHandle,
    pub remotes: &'a Remotes,
    pub stop: &'a Stop,
    pub events: Events<'a>,
    /// How many writes may be in flight.
    pub concurrency: usize,
    pub wait_options: WaitOptions,
    /// What ready and failed mean for whole kinds, by `--rules`.
    pub kind_rules: &'a KindRules,
    pub siblings: &'a Siblings,
}

impl<'a> Context<'a> {
    pub fn at(self, cluster_handle: &'a ClusterHandle) -> Self {
        Self {
            cluster_handle,
            ..self
        }
    }

    /// A cluster that has been reached.
    pub fn cluster_handle_of(&self, cluster: &ClusterName) -> Result<ClusterHandle, Obstacle> {
        self.remotes.or_home(self.home, cluster)
    }

    /// Waits for the object's cluster, which may be coming into being.
    pub async fn until_reachable(&self, id: &ObjectId) -> Result<(), ObjectError> {
        while let Err(obstacle) = self.cluster_handle_of(&id.cluster) {
            let Obstacle::Passing(reason) = &obstacle else {
                return Err(ObjectError::failed(obstacle));
            };
            self.emit(Event::Waiting { id, reason });
            // Boxed, since most objects never need its room.
            let trying = Box::pin(self.remotes.try_again(&id.cluster, &self.home.cluster));
            self.stop
                .unless(trying)
                .await
                .map_err(|stopped| ObjectError::stopped(stopped, reason))?;
        }
        Ok(())
    }

    /// Reads an object that a step needs before it can start. `resource` says at which version.
    pub async fn read(
        &self,
        object: &Handle,
        resource: &Resource,
    ) -> Result<Option<Value>, ObjectError> {
        let read = self.cluster_handle.cluster.get(resource, &object.id);
        let answer = self
            .stop
            .unless(read)
            .await
            .map_err(ObjectError::not_started)?;
        answer.map_err(ObjectError::failed)
    }

    /// Changes what the record says of a member, and returns once that is stored.
    pub async fn note_member(
        &self,
        client: &InventoryClient,
        id: &ObjectId,
        change: impl FnOnce(&mut MemberFacts),
    ) -> Result<(), ObjectError> {
        let noted = self.stop.finishing(client.note_member(id, change)).await;
        let noted =
            noted.map_err(|stopped| ObjectError::stopped(stopped, "the record was not updated"))?;
        noted.map_err(|error| ObjectError::failed(format!("{error:#}")))
    }

    pub fn emit(&self, event: Event) {
        (self.events)(event);
    }

    pub fn note(&self, text: &str) {
        self.emit(Event::Note(text));
    }

    pub fn warn(&self, text: &str) {
        self.emit(Event::Warning(text));
    }

    /// The shared watches for one walk over `objects`. They open when needed, and close with the waiter.
    pub fn waiter(&self, catalog: &Catalog, objects: Vec<Wanted>) -> Waiter {
        let monitor = Monitor::new(self.cluster_handle, &objects, self.stop);
        Waiter::new(
            &self.cluster_handle.cluster,
            catalog,
            objects,
            self.stop,
            self.wait_options,
        )
        .with_inspector(monitor)
    }
}
