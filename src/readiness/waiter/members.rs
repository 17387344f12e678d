//! What a waiter on a Karmada API server knows of the member clusters.

use super::{Unready, Waiter};
use crate::{
    cluster::Resource,
    manifest::Object,
    readiness::{
        freshness::Writing,
        karmada::{Member, departure, policy},
        verdict::Readiness,
    },
};
use serde_json::Value;
use std::{collections::BTreeSet, sync::Arc, time::Duration};
use tokio::time::sleep;

const ASK_EVERY: Duration = Duration::from_millis(500);

impl Waiter {
    /// On a Karmada API server, the state of the object in each member that it goes to.
    pub async fn members(&self, resource: &Resource, object: &Value) -> Vec<Member> {
        let Some(mut trail) = self
            .trail(resource, Writing::Untouched)
            .filter(|_| self.is_template(object))
        else {
            return Vec::new();
        };
        let _ = self.stop.finishing(Box::pin(trail.look(object))).await;
        trail.members(object)
    }

    /// Takes note of where a policy's objects are now, if the manifest may move them.
    pub async fn before_write(&self, live: &Value, manifest: &Value) {
        if let Some(federation) = &self.federation {
            let _ = self
                .stop
                .unless(Box::pin(federation.before_write(live, manifest)))
                .await;
        }
    }

    /// Takes in an object that the run has changed, or that an unfinished one may have. It may bear on others.
    pub fn note_written(&self, before: Option<&Arc<Value>>, after: &Arc<Value>) {
        if let Some(federation) = &self.federation {
            federation.note_written(before, after);
        }
    }

    /// The members whose copies go with the object. Once it is deleted, nothing tells.
    pub async fn holders(&self, resource: &Resource, object: &Value) -> BTreeSet<String> {
        self.before_write(object, &Value::Null).await;
        let is_sent_on = !policy::stays_in_karmada(&object.id());
        let Some(mut trail) = self
            .trail(resource, Writing::Untouched)
            .filter(|_| is_sent_on)
        else {
            return BTreeSet::new();
        };
        let _ = self.stop.unless(Box::pin(trail.look(object))).await;
        trail.holders(object)
    }

    /// Waits until a deletion has reached the members: a template's copies are gone, or an override is lifted.
    pub async fn until_gone_from_members(
        &self,
        resource: &Resource,
        deleted: &Value,
        mut holders: BTreeSet<String>,
        on_waiting: &dyn Fn(&str),
    ) -> Result<(), Unready> {
        let Some(federation) = &self.federation else {
            return Ok(());
        };
        let mut reason = "its members have not answered".to_owned();
        let waiting = async {
            loop {
                let verdict = if policy::is_override_policy(&deleted.id()) {
                    federation.effect_of_deleting(deleted).await
                } else {
                    departure::of_deleted(&self.cluster, resource, deleted, &mut holders).await
                };
                let (Readiness::Waiting(why)
                | Readiness::Troubled(why)
                | Readiness::Faltering(why)
                | Readiness::Failed(why)) = verdict
                else {
                    return;
                };
                on_waiting(&why);
                reason = why;
                sleep(ASK_EVERY).await;
            }
        };
        let waited = self.stop.finishing(Box::pin(waiting)).await;
        waited.map_err(|stopped| Unready::Stopped(stopped, reason.into()))
    }
}
