//! Writing one object, through the refusals that pass once something else has started.

use super::{refusal, slots::Slots, write::Write};
use crate::{
    cluster::{Attempt, Error, Status, backoff},
    deploy::{
        engine::{Context, Event, ObjectError},
        reconcile::{
            options::ApplyOptions,
            state::{Grants, grants},
        },
    },
    manifest::{Json, ObjectId},
    plan::Plan,
};
use serde_json::Value;
use std::time::Duration;
use tokio::{
    sync::SemaphorePermit,
    time::{Instant, sleep},
};

/// How long a webhook that this apply does not install may take to come up.
const FOREIGN_WEBHOOK: Duration = Duration::from_secs(30);
/// How long the server's caches and controllers may take to catch up with an earlier write.
const CATCHING_UP: Duration = Duration::from_secs(10);

pub enum Sent {
    Tried(Attempt<Value>),
    /// The edit was refused for an immutable field.
    Uneditable(Error),
}

pub struct WriteSender<'a> {
    pub context: Context<'a>,
    pub plan: &'a Plan,
    pub options: &'a ApplyOptions,
    pub grants: &'a Grants,
    pub slots: &'a Slots,
    /// Kept from one attempt to the next, since a version goes stale in the queue.
    pub slot: Option<SemaphorePermit<'a>>,
    /// Whether the object's predecessor has just been deleted, of which a quota learns a moment later.
    pub has_made_room: bool,
}

impl WriteSender<'_> {
    pub async fn send(&mut self, write: &Write<'_>) -> Result<Sent, ObjectError> {
        let stop = self.context.stop;
        if self.slot.is_none() {
            self.slot = stop
                .unless(self.slots.acquire())
                .await
                .map_err(ObjectError::not_started)?;
        }
        let mut first_refusal = None;
        let mut failures = 0;
        loop {
            let error = match stop.finishing(Box::pin(self.attempt(write))).await {
                Ok(Ok(attempt)) => return Ok(Sent::Tried(attempt)),
                Ok(Err(error)) if refusal::is_of_edit(&error, write) => {
                    return Ok(Sent::Uneditable(error));
                }
                Ok(Err(error)) => error,
                Err(stopped) => {
                    return Err(ObjectError::stopped(
                        stopped,
                        "its write was sent but not answered",
                    ));
                }
            };
            if let (Error::NotPermitted(_), Some(stopped)) = (&error, stop.reason()) {
                return Err(ObjectError::not_started(stopped));
            }
            let reason = refusal::explain(&error, write);
            let refused_for = first_refusal.get_or_insert_with(Instant::now).elapsed();
            let cluster_handle = self.context.cluster_handle;
            let limit = if self
                .grants
                .pending_for(cluster_handle, write.object, &error)
                .await
                .is_some()
            {
                grants::PATIENCE
            } else if write.has_new_schema && error.status().is_some_and(Status::is_about_content) {
                // The server checks objects against a CRD's old schema for a moment.
                CATCHING_UP
            } else if self.has_made_room
                && error
                    .status()
                    .is_some_and(|status| status.message.contains("exceeded quota: "))
            {
                CATCHING_UP
            } else {
                wait_options(&error, self.plan, write.changed_dependencies)
            };
            if refused_for >= limit {
                return Err(ObjectError::failed(reason).reported_if(error.is_refusal()));
            }
            self.slot = None;
            self.context.emit(Event::Waiting {
                id: &write.object.id,
                reason: &reason,
            });
            failures += 1;
            let rested = stop.unless(async {
                sleep(backoff(failures)).await;
                self.slots.acquire().await
            });
            self.slot = rested
                .await
                .map_err(|stopped| ObjectError::stopped(stopped, reason))?;
        }
    }

    async fn attempt(&self, write: &Write<'_>) -> Result<Attempt<Value>, Error> {
        if self.options.mode.is_test() && write.live.is_none() {
            // A test's expected errors are those of a plain create, which words some refusals differently.
            let resource = &write.object.resource;
            return write
                .cluster
                .create_new(resource, write.desired, write.options())
                .await;
        }
        write.perform().await
    }
}

/// For how long a refusal is worth trying again.
fn wait_options(error: &Error, plan: &Plan, changed_dependencies: &[ObjectId]) -> Duration {
    let Some(status) = error.status() else {
        return Duration::ZERO;
    };
    let says = |text: &str| status.message.contains(text);
    let has_new_crd = changed_dependencies.iter().any(|id| id.is_crd());
    if status.is_webhook_down() {
        let configurations = plan
            .objects()
            .filter(|object| object.id().is_webhook_configuration());
        let mut webhooks = configurations.flat_map(|object| object.body["webhooks"].items());
        let is_in_the_input = webhooks
            .any(|webhook| says(&format!("\"{}\"", webhook["name"].text())))
            || (says("conversion") && has_new_crd);
        return if is_in_the_input {
            Duration::MAX
        } else {
            FOREIGN_WEBHOOK
        };
    }
    let is_lag = says("serviceaccount \"default\" not found")
        || says("status unknown for quota")
        || (error.is_conflict() && says("resourcequotas"))
        || (error.is_not_found() && status.details.kind != "namespaces" && has_new_crd);
    if is_lag { CATCHING_UP } else { Duration::ZERO }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stacks::plan_of;

    #[test]
    fn only_refusals_that_may_pass_are_tried_again() {
        let plan = plan_of(
            "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: own}
webhooks: [{name: own.test}]",
        );
        let crd = ObjectId::new("apiextensions.k8s.io", "CustomResourceDefinition", "", "a");
        let cases = [
            (
                500,
                r#"failed calling webhook "own.test""#,
                vec![],
                Duration::MAX,
            ),
            (
                500,
                r#"failed calling webhook "other.test""#,
                vec![],
                FOREIGN_WEBHOOK,
            ),
            (404, "no such resource", vec![&crd], CATCHING_UP),
            (404, "no such resource", vec![], Duration::ZERO),
            (422, "invalid", vec![&crd], Duration::ZERO),
        ];
        for (code, message, changed, expected) in cases {
            let error = Error::Api(Box::new(Status {
                code,
                message: message.into(),
                ..Status::default()
            }));
            let changed = Vec::from_iter(changed.into_iter().cloned());
            assert_eq!(wait_options(&error, &plan, &changed), expected, "{message}");
        }
    }
}
