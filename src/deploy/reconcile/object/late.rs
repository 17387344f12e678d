//! Objects whose kind the cluster does not serve when the run starts.

use crate::{
    cluster::{Error, pauses},
    deploy::engine::{Context, Event, ObjectError, Outcome},
    inventory::MemberList,
    manifest::{Json, Object, ObjectId},
    plan::{Handle, InputObject, Plan},
};
use backon::Retryable;
use std::time::Duration;

/// How long a kind may take to appear once all that its object waits for is ready.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
enum Absence {
    #[error("{0}")]
    Unserved(String),
    #[error(transparent)]
    Unknown(Error),
}

/// Waits for the kind, and gives the object its true resource and scope.
pub async fn settle(
    context: Context<'_>,
    object: &InputObject,
) -> Result<InputObject, ObjectError> {
    let cluster_handle = context.cluster_handle;
    let kind = object.id().group_kind();
    let version = Some(object.handle.resource.version.as_str());
    let reason = &format!("waiting until the cluster serves {kind}");
    let find = async || {
        let catalog = cluster_handle.refresh().await.map_err(Absence::Unknown)?;
        let resource = catalog.find(&kind, version).cloned();
        resource.ok_or_else(|| Absence::Unserved(catalog.why_not(&kind, version)))
    };
    let finding = find
        .retry(pauses().with_total_delay(Some(PATIENCE)))
        .when(|absence| matches!(absence, Absence::Unserved(_)))
        .notify(|_, _| {
            context.emit(Event::Waiting {
                id: object.id(),
                reason,
            })
        });
    let found = context.stop.unless(finding).await;
    let resource = found
        .map_err(|stopped| ObjectError::stopped(stopped, reason))?
        .map_err(ObjectError::failed)?;
    let mut body = object.body.clone();
    if !resource.namespaced {
        body.take_at(&["metadata", "namespace"]);
        context.emit(Event::Forget(object.id()));
    }
    Ok(InputObject {
        handle: Handle {
            id: body.destined_id(),
            resource,
            ..object.handle.clone()
        },
        body,
        directives: object.directives.clone(),
    })
}

/// The identities that these objects have if their kind turns out to be cluster-scoped. The record must list an object
/// before it is written, so it lists both.
pub fn other_identities(plan: &Plan) -> impl Iterator<Item = ObjectId> {
    plan.nodes
        .written()
        .map(|(_, object)| object.id())
        .filter(|id| plan.has_late_kind(id))
        .map(without_namespace)
}

/// Leaves on the record only the identities that the objects turned out to have.
pub fn correct(member_list: &mut MemberList, plan: &Plan, outcomes: &[Outcome]) {
    for guess in plan
        .objects()
        .map(InputObject::id)
        .filter(|id| plan.has_late_kind(id))
    {
        let global = without_namespace(guess);
        if outcomes.iter().any(|outcome| outcome.id == global) {
            member_list.remove(guess);
            member_list.current.insert(global.clone());
            member_list.former.remove(&global);
        } else if outcomes
            .iter()
            .any(|outcome| outcome.id == *guess && outcome.action.is_some())
        {
            member_list.former.remove(&global);
        }
    }
}

fn without_namespace(id: &ObjectId) -> ObjectId {
    ObjectId {
        namespace: String::new(),
        ..id.clone()
    }
}
