//! Carrying out one object's step in a removal.

use super::{
    guard,
    options::{Containers, DeleteReason, RemoveOptions},
    step::RemoveStep,
};
use crate::deploy::engine::Siblings;
use crate::{
    cluster::{Attempt, ClusterHandle, DryRun, Error, Propagation, WriteOptions},
    deploy::engine::{Action, ObjectError, Outcome, OutcomeState, compare},
    inventory::{InventoryClient, Stack},
    manifest::{Json, Object, data::loses_data, is_builtin, masking},
    ownership::marks,
    plan::{Handle, connector, secrecy},
};
use serde_json::{Value, json};
use std::sync::Arc;

pub struct Remover<'a> {
    pub cluster_handle: &'a ClusterHandle,
    pub stack: Option<&'a Stack>,
    pub inventory_client: Option<&'a InventoryClient>,
    pub delete_reason: DeleteReason,
    pub options: &'a RemoveOptions,
    /// Knows the UIDs of all that is meant to go.
    pub is_going: &'a dyn Fn(&str) -> bool,
    pub siblings: &'a Siblings,
}

impl Remover<'_> {
    /// Gives the object if it was deleted and is not gone yet.
    pub async fn carry_out(
        &self,
        object: &Handle,
        step: RemoveStep<'_>,
        outcome: &mut Outcome,
    ) -> Result<Attempt<Option<Value>>, ObjectError> {
        let Self {
            cluster_handle,
            options,
            delete_reason,
            ..
        } = self;
        match step {
            RemoveStep::AlreadyGone => {
                outcome.set(delete_reason.action(), "already gone");
                outcome.state = OutcomeState::Ready;
            }
            RemoveStep::Keep { reason } => outcome.set(Action::Kept, reason),
            RemoveStep::Detach { live, reason } => {
                if options.dry_run == DryRun::None {
                    let cluster = &cluster_handle.cluster;
                    let attempt = cluster
                        .merge_over(&object.resource, live, marks::unmark(), WriteOptions::REAL)
                        .await
                        .map_err(ObjectError::failed)?;
                    if matches!(attempt, Attempt::Outdated { .. }) {
                        return Ok(attempt.map(|_| None));
                    }
                }
                outcome.set(Action::Detached, reason);
            }
            RemoveStep::Delete { live } => {
                if let Err(why) = self.check_contents(live).await {
                    outcome.action = Some(Action::Kept);
                    return Err(ObjectError::skipped(format!(
                        "{why}; --force deletes it anyway"
                    )));
                }
                if let Some(inventory_client) = self.inventory_client
                    && object.id == inventory_client.stack.record_namespace()
                {
                    inventory_client.expect_deletion();
                }
                let attempt = self
                    .delete(object, live)
                    .await
                    .map_err(ObjectError::failed)?;
                if let Attempt::Done(lingering) = &attempt {
                    outcome.set(
                        delete_reason.action(),
                        connector::deletion_note(live).unwrap_or_default(),
                    );
                    if options.dry_run != DryRun::None {
                        let before =
                            compare::without_server_fields(live, object.resource.has_status);
                        let change =
                            masking::change(Some(before), None, secrecy::suspect_fields(live));
                        outcome.preview.change = Some(change.written());
                        outcome.preview.loses_data = loses_data(live);
                        outcome.preview.deleted =
                            (!is_builtin(&object.id.group)).then(|| Arc::new(live.clone()));
                    } else if lingering.is_none() {
                        outcome.state = OutcomeState::Ready;
                    }
                }
                return Ok(attempt);
            }
        }
        Ok(Attempt::Done(None))
    }

    /// The error says why a Namespace or CRD must stay.
    async fn check_contents(&self, live: &Value) -> Result<(), String> {
        let Self {
            cluster_handle,
            stack,
            options,
            delete_reason,
            ..
        } = self;
        let id = live.id();
        let record = stack
            .filter(|_| cluster_handle.name.is_home())
            .map(Stack::record_id);
        // Whatever is in the namespace that a test made for itself came of that test.
        let is_ephemeral = matches!(delete_reason, DeleteReason::CleanUp)
            && id.is_namespace()
            && record.as_ref().is_some_and(|record| record.name == id.name);
        if !id.is_container()
            || is_ephemeral
            || options.containers == Containers::Delete
            || live.is_deleting()
        {
            return Ok(());
        }
        let goes_first = |object: &Value| {
            options.dry_run != DryRun::None
                && self.siblings.will_remove(object, &cluster_handle.name)
        };
        guard::check(
            cluster_handle,
            live,
            self.is_going,
            &goes_first,
            record.as_ref(),
        )
        .await
    }

    /// Gives the object if it lingers.
    async fn delete(&self, object: &Handle, live: &Value) -> Result<Attempt<Option<Value>>, Error> {
        let Self {
            cluster_handle,
            options,
            delete_reason,
            ..
        } = self;
        let cluster = &cluster_handle.cluster;
        let resource = &object.resource;
        let attempt = match options.dry_run {
            DryRun::Client => Attempt::Done(None),
            DryRun::Server => {
                cluster
                    .delete(resource, &object.id, live.uid(), true)
                    .await?;
                Attempt::Done(None)
            }
            DryRun::None if live.is_deleting() => Attempt::Done(Some(live.clone())),
            DryRun::None => {
                cluster
                    .delete_seen(resource, live, Propagation::Background)
                    .await?
            }
        };
        let lifts_defender =
            options.remove_deletion_defender && matches!(delete_reason, DeleteReason::CleanUp);
        // After the delete, so that the controller cannot put the finalizer back.
        if lifts_defender
            && let Attempt::Done(Some(lingering)) = &attempt
            && let Some(patch) = without_defender(lingering)
        {
            let lifted = cluster
                .merge_over(resource, lingering, patch, WriteOptions::REAL)
                .await?;
            return Ok(lifted.map(Some));
        }
        Ok(attempt)
    }
}

/// The patch that lifts Config Connector's deletion defender, if the object has it.
fn without_defender(live: &Value) -> Option<Value> {
    let finalizers = live["metadata"]["finalizers"].items();
    let others: Vec<&Value> = finalizers
        .iter()
        .filter(|name| *name != connector::DELETION_DEFENDER)
        .collect();
    (others.len() < finalizers.len()).then(|| json!({"metadata": {"finalizers": others}}))
}
