//! Fetching the values that an object's mutations ask for.

use super::node_output::{NodeOutput, SourceState};
use crate::{
    cluster::Resource,
    deploy::{
        engine::{ClusterWaiters, Context, Event, ObjectError, desired},
        reconcile::options::Mode,
    },
    manifest::{Object, masking::UNKNOWN, sensitive},
    plan::{Handle, InputObject, Plan, SourceValue, Substitution, as_text},
    readiness::{Goal, Readiness, Writing},
};
use serde_json::Value;
use std::sync::Arc;

pub struct Sources<'a> {
    pub context: Context<'a>,
    pub plan: &'a Plan,
    pub mode: &'a Mode,
    pub waiters: &'a ClusterWaiters<'a>,
}

impl Sources<'_> {
    /// A value for each of the target's substitutions. Its sources have had their turn.
    pub async fn fetch(
        &self,
        target: &InputObject,
        node_output_of: impl Fn(usize) -> NodeOutput,
    ) -> Result<Vec<SourceValue>, ObjectError> {
        let mut values = Vec::new();
        for substitution in &target.directives.substitutions {
            let position = self.plan.nodes.position(&substitution.source);
            let source = position.map(|position| &self.plan.nodes[position]);
            let node_output = position.map(&node_output_of).unwrap_or_default();
            let value = match (node_output.source, source) {
                (Some(SourceState::Ready(state)), Some(node))
                    if let Some(source) = node.handle() =>
                {
                    self.value_in(target, substitution, source, state).await?
                }
                (Some(SourceState::Predicted { before, after }), Some(node))
                    if let Some(source) = node.input() =>
                {
                    predicted_value(substitution, source, &before, &after)
                        .map_err(ObjectError::failed)?
                }
                _ if self.mode.is_preview() => None,
                _ => {
                    return Err(ObjectError::failed(format!(
                        "its source {} no longer exists",
                        substitution.source
                    )));
                }
            };
            let is_secret = node_output.holds_secret || substitution.source.is_secret();
            if is_secret && let Some(value) = &value {
                sensitive::register(value);
            }
            values.push(SourceValue { value, is_secret });
        }
        Ok(values)
    }

    /// `None` is a value that a preview cannot know.
    async fn value_in(
        &self,
        target: &InputObject,
        substitution: &Substitution,
        source: &Handle,
        mut state: Arc<Value>,
    ) -> Result<Option<Value>, ObjectError> {
        let mut resource = &source.resource;
        if let Some(version) = &substitution.source_version
            && *version != resource.version
        {
            let at_version = self.plan.catalogs.find(&source.id, Some(version));
            resource = at_version.unwrap_or(resource);
            state = Arc::new(
                self.waiters
                    .at(&source.id.cluster)?
                    .context
                    .read(source, resource)
                    .await?
                    .unwrap_or_default(),
            );
        }
        if let Some(value) = substitution.read(&state).map_err(ObjectError::failed)? {
            return Ok(Some(value));
        }
        if !substitution.source_path.is_under_status() {
            return Err(ObjectError::failed(substitution.explain_miss(&state)));
        }
        if self.mode.is_preview() {
            return Ok(None);
        }
        let reported = self
            .until_reported(target, substitution, resource, state)
            .await?;
        substitution.read(&reported).map_err(ObjectError::failed)
    }

    /// A status field may come some time after its object is ready.
    async fn until_reported(
        &self,
        target: &InputObject,
        substitution: &Substitution,
        resource: &Arc<Resource>,
        state: Arc<Value>,
    ) -> Result<Arc<Value>, ObjectError> {
        let Substitution {
            source,
            source_path,
            ..
        } = substitution;
        let waiter = self.waiters.at(&source.cluster)?.waiter;
        let judge = |now: &Value| match (substitution.read(now), waiter.judge(now)) {
            (Ok(None), Readiness::Failed(why)) => {
                Readiness::Failed(format!("its source {source} failed: {why}"))
            }
            (Ok(None), _) => Readiness::Waiting(format!("waiting for {source_path} of {source}")),
            _ => Readiness::Ready,
        };
        let uid = state.uid().to_owned();
        let goal = Goal {
            resource,
            id: source,
            writing: Writing::Untouched,
            judge: &|now| Readiness::of_same(&uid, now, judge),
            is_final: &|_| false,
            on_waiting: &|reason| {
                self.context.emit(Event::Waiting {
                    id: target.id(),
                    reason,
                })
            },
        };
        Ok(waiter
            .until(goal, Some(state))
            .await?
            .object
            .unwrap_or_default())
    }
}

/// A prediction holds only where the source stays as it is, or becomes what its manifest says.
fn predicted_value(
    substitution: &Substitution,
    source: &InputObject,
    before: &Value,
    after: &Value,
) -> Result<Option<Value>, String> {
    let value = substitution.read(after)?;
    let is_unknown = value
        .as_ref()
        .is_some_and(|value| as_text(value).contains(UNKNOWN));
    if is_unknown || substitution.source_path.is_under_status() {
        return Ok(None);
    }
    let mut written = source.body.clone();
    desired::normalize(&mut written, &source.handle.resource);
    let holds = value == substitution.read(before)? || value == substitution.read(&written)?;
    Ok(if holds { value } else { None })
}
