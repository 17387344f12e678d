//! What every engine works with.

use super::{
    kind_rules::KindRules,
    node::Handle,
    report::{Event, Events, Halt},
    site::Site,
};
use crate::{
    cluster::{Resource, Stop, Wanted},
    readiness::{Patience, Waiter},
};
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The cluster of the current kubeconfig context, where a stack keeps its record.
    pub home: &'a Site,
    /// The cluster of the objects at hand. It is home, unless this context was made by [`Self::at`].
    pub site: &'a Site,
    pub stop: &'a Stop,
    pub events: Events<'a>,
    /// How many writes may be in flight.
    pub concurrency: usize,
    pub patience: Patience,
    /// What ready and failed mean for whole kinds, by `--rules`.
    pub kind_rules: &'a KindRules,
}

impl<'a> Context<'a> {
    /// Reads an object that a step needs before it can start. `resource` says at which version.
    pub async fn read(&self, object: &Handle, resource: &Resource) -> Result<Option<Value>, Halt> {
        let read = self.site.cluster.get(resource, &object.id);
        let answer = self.stop.unless(read).await.map_err(Halt::not_started)?;
        answer.map_err(Halt::failed)
    }

    pub fn emit(&self, event: Event) {
        (self.events)(event);
    }

    pub fn waiter(&self, objects: impl IntoIterator<Item = Wanted>) -> Waiter {
        self.site.watch(objects, self.stop, self.patience)
    }
}
