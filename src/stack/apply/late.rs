//! Objects whose kind the cluster does not serve when the run starts.

use crate::{
    cluster::backoff,
    manifest::{Json, Object, ObjectId},
    stack::{
        context::Context,
        membership::Roster,
        node::{Handle, InputObject},
        plan::Plan,
        report::{Event, Halt, Outcome},
    },
};
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// How long a kind may take to appear once all that its object waits for is ready.
const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for the kind, and gives the object its true resource and scope.
pub async fn settle(context: Context<'_>, object: &InputObject) -> Result<InputObject, Halt> {
    let site = context.site;
    let kind = object.id().group_kind();
    let version = Some(object.handle.resource.version.as_str());
    let started = Instant::now();
    let mut tries = 0;
    let resource = loop {
        let reason = format!("waiting until the cluster serves {kind}");
        let stopped = |stopped| Halt::stopped(stopped, &reason);
        let catalog = context
            .stop
            .unless(site.refresh())
            .await
            .map_err(stopped)?
            .map_err(Halt::failed)?;
        if let Some(resource) = catalog.find(&kind, version) {
            break resource.clone();
        }
        if started.elapsed() >= PATIENCE {
            return Err(Halt::failed(catalog.why_not(&kind, version)));
        }
        context.emit(Event::Waiting {
            id: object.id(),
            reason: &reason,
        });
        tries += 1;
        context
            .stop
            .unless(sleep(backoff(tries)))
            .await
            .map_err(stopped)?;
    };
    let mut body = object.body.clone();
    if !resource.namespaced {
        body.take_at(&["metadata", "namespace"]);
        context.emit(Event::Renamed(object.id()));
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
    plan.objects()
        .map(InputObject::id)
        .filter(|id| plan.has_late_kind(id))
        .map(without_namespace)
}

/// Leaves on the record only the identities that the objects turned out to have.
pub fn correct(roster: &mut Roster, plan: &Plan, outcomes: &[Outcome]) {
    for guess in plan
        .objects()
        .map(InputObject::id)
        .filter(|id| plan.has_late_kind(id))
    {
        let global = without_namespace(guess);
        if outcomes.iter().any(|outcome| outcome.id == global) {
            roster.remove(guess);
            roster.current.insert(global.clone());
            roster.former.remove(&global);
        } else if outcomes
            .iter()
            .any(|outcome| outcome.id == *guess && outcome.action.is_some())
        {
            roster.former.remove(&global);
        }
    }
}

fn without_namespace(id: &ObjectId) -> ObjectId {
    ObjectId {
        namespace: String::new(),
        ..id.clone()
    }
}
