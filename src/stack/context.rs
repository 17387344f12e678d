//! What every engine works with.

use super::{
    kind_rules::KindRules,
    node::Handle,
    remote::{Obstacle, Remotes},
    site::Site,
    {
        event::{Event, Events},
        report::Halt,
    },
};
use crate::{
    cluster::{Catalog, Resource, Stop, Wanted},
    manifest::{ClusterName, ObjectId},
    readiness::{Patience, Waiter},
};
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The cluster of the current kubeconfig context, where a stack keeps its record.
    pub home: &'a Site,
    /// The cluster of the objects at hand. It is home, unless this context was made by [`Self::at`].
    pub site: &'a Site,
    pub remotes: &'a Remotes,
    pub stop: &'a Stop,
    pub events: Events<'a>,
    /// How many writes may be in flight.
    pub concurrency: usize,
    pub patience: Patience,
    /// What ready and failed mean for whole kinds, by `--rules`.
    pub kind_rules: &'a KindRules,
}

impl<'a> Context<'a> {
    pub fn at(self, site: &'a Site) -> Self {
        Self { site, ..self }
    }

    /// A cluster that has been reached.
    pub fn site_in(&self, cluster: &ClusterName) -> Result<Site, Obstacle> {
        self.remotes.or_home(self.home, cluster)
    }

    /// Waits for the object's cluster, which may be coming into being.
    pub async fn until_reachable(&self, id: &ObjectId) -> Result<(), Halt> {
        while let Err(obstacle) = self.site_in(&id.cluster) {
            let Obstacle::Passing(reason) = &obstacle else {
                return Err(Halt::failed(obstacle));
            };
            self.emit(Event::Waiting { id, reason });
            // Boxed, since most objects never need its room.
            let trying = Box::pin(self.remotes.try_again(&id.cluster, &self.home.cluster));
            self.stop
                .unless(trying)
                .await
                .map_err(|stopped| Halt::stopped(stopped, reason))?;
        }
        Ok(())
    }

    /// Reads an object that a step needs before it can start. `resource` says at which version.
    pub async fn read(&self, object: &Handle, resource: &Resource) -> Result<Option<Value>, Halt> {
        let read = self.site.cluster.get(resource, &object.id);
        let answer = self.stop.unless(read).await.map_err(Halt::not_started)?;
        answer.map_err(Halt::failed)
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
        Waiter::new(
            &self.site.cluster,
            catalog,
            objects,
            self.stop,
            self.patience,
        )
    }
}
