//! How ready the objects of a stack or of some manifests are.

use super::targets::{self, StatusTarget, StatusTargets};
use crate::{
    cluster::Stopped,
    deploy::engine::{ClusterWaiter, ClusterWaiters, Context, Event, Outcome, Target},
    inventory::ReadError,
    manifest::{Object, ObjectId, sensitive},
    plan::{Directives, connector, secrecy},
    readiness::{Cause, Goal, Readiness, Unready, Waiter, Writing},
};
use anyhow::Result;
use futures::{
    StreamExt,
    stream::{self, FuturesOrdered},
};
use serde::Serialize;
use serde_json::Value;
use std::cell::RefCell;

/// From good to bad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Health {
    Ready,
    InProgress,
    Terminating,
    /// Its cluster is out of reach.
    Unknown,
    NotFound,
    /// Reports a failure that its controller is retrying.
    Failing,
    Failed,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StatusRow {
    #[serde(flatten)]
    pub id: ObjectId,
    pub status: Health,
    pub message: String,
    /// Why `Ready` says only that nothing is known against it.
    pub unchecked: Option<String>,
    /// What Events and logs add to the message.
    pub diagnosis: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconcile_interval_seconds: Option<connector::Interval>,
    /// On a Karmada API server, the member clusters that the object goes to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberRow>,
}

#[derive(Serialize)]
pub struct MemberRow {
    pub name: String,
    pub status: Health,
    pub message: String,
}

impl StatusRow {
    fn new(id: ObjectId, status: Health, message: String) -> Self {
        Self {
            id,
            status,
            message,
            unchecked: None,
            diagnosis: Vec::new(),
            reconcile_interval_seconds: None,
            members: Vec::new(),
        }
    }

    fn with_cause(self, cause: Cause) -> Self {
        Self {
            message: cause.message,
            diagnosis: cause.details,
            ..self
        }
    }
}

pub struct StatusReport {
    pub rows: Vec<StatusRow>,
    /// Why some members may be missing from the rows.
    pub errors: Vec<ReadError>,
    pub stopped: Option<Stopped>,
}

pub async fn run(context: Context<'_>, target: Target<'_>, wait: bool) -> Result<StatusReport> {
    let reading = async {
        match target {
            Target::Input(plan) => targets::of_input(context, plan).await,
            Target::Stack(stack) => targets::of_stack(context, stack).await,
        }
    };
    let StatusTargets {
        found,
        missing,
        unknown,
        partly_deleted,
        errors,
    } = context.stop.or_fail(reading).await?;
    // One object's message may quote another's value, so all are known before any is judged.
    for live in found
        .iter()
        .filter_map(|status_target| status_target.live.as_ref())
    {
        register_secrets(live);
    }
    let waiters = ClusterWaiters::new(
        context,
        found
            .iter()
            .map(|status_target| status_target.wanted.clone()),
    );
    // Each was read in its cluster, so that has been reached.
    let placed = found.iter().filter_map(|status_target| {
        Some((
            waiters.at(&status_target.wanted.1.cluster).ok()?,
            status_target,
        ))
    });
    // A missing member will not come by waiting, so the others are not waited for either.
    let mut rows: Vec<StatusRow> = if wait && missing.is_empty() {
        context.emit(Event::Planned(found.len()));
        placed
            .map(|(cluster_waiter, status_target)| {
                row_with_members(cluster_waiter, status_target, true)
            })
            .collect::<FuturesOrdered<_>>()
            .collect::<Vec<_>>()
            .await
    } else {
        let explained = stream::iter(placed).map(|(cluster_waiter, status_target)| {
            row_with_members(cluster_waiter, status_target, false)
        });
        explained.buffered(context.concurrency).collect().await
    };
    if let Some(record) = partly_deleted {
        let message =
            "the stack is partly deleted; `delete` finishes that, and `apply` restores it";
        rows.push(StatusRow::new(record, Health::Terminating, message.into()));
    }
    for (id, message) in missing {
        rows.push(StatusRow::new(id, Health::NotFound, message));
    }
    for (id, message) in unknown {
        rows.push(StatusRow::new(id, Health::Unknown, message));
    }
    Ok(StatusReport {
        rows,
        errors,
        stopped: context.stop.reason(),
    })
}

/// A reason may quote a field that an earlier apply filled from a Secret.
fn register_secrets(object: &Value) {
    sensitive::register_secret(object);
    for value in secrecy::suspect_fields(object)
        .iter()
        .filter_map(|pointer| object.pointer(pointer))
    {
        sensitive::register(value);
    }
}

fn judge(
    context: Context,
    waiter: &Waiter,
    status_target: &StatusTarget,
    object: Option<&Value>,
) -> Readiness {
    let Some(object) = object else {
        return Readiness::Waiting("it does not exist".into());
    };
    register_secrets(object);
    let for_kind = context.kind_rules.of(&status_target.wanted.1);
    let usual = waiter.judge(object);
    match &status_target.directives {
        Some(directives) => directives.criteria.refine(for_kind, usual, object),
        None => Directives::read(object)
            .0
            .criteria
            .refine(for_kind, usual, object),
    }
}

fn row(status_target: &StatusTarget, object: Option<&Value>, readiness: Readiness) -> StatusRow {
    let unchecked = match &readiness {
        Readiness::Unchecked(why) => Some(why.clone()),
        _ => None,
    };
    let (status, message) = match readiness {
        Readiness::Waiting(why) if object.is_none() => (Health::NotFound, why),
        Readiness::Waiting(why) if object.is_some_and(Object::is_deleting) => {
            (Health::Terminating, why)
        }
        readiness => health(readiness),
    };
    StatusRow {
        unchecked,
        reconcile_interval_seconds: object.and_then(connector::interval),
        ..StatusRow::new(status_target.wanted.1.clone(), status, message)
    }
}

fn health(readiness: Readiness) -> (Health, String) {
    match readiness {
        Readiness::Ready => (Health::Ready, String::new()),
        Readiness::Noted(why) | Readiness::Unchecked(why) => (Health::Ready, why),
        Readiness::InDoubt(_) => (Health::InProgress, String::new()),
        Readiness::Waiting(why) | Readiness::Troubled(why) => (Health::InProgress, why),
        Readiness::Faltering(why) => (Health::Failing, why),
        Readiness::Failed(why) => (Health::Failed, why),
    }
}

async fn row_with_members(
    cluster_waiter: ClusterWaiter<'_>,
    status_target: &StatusTarget,
    wait: bool,
) -> StatusRow {
    let ClusterWaiter { context, waiter } = cluster_waiter;
    let mut row = if wait {
        settled_row(context, waiter, status_target).await
    } else {
        present_row(context, waiter, status_target).await
    };
    if let Some(live) = &status_target.live {
        for member in waiter.members(&status_target.wanted.0, live).await {
            let (status, message) = health(member.readiness);
            row.members.push(MemberRow {
                name: member.name,
                status,
                message,
            });
        }
    }
    row
}

/// The object as it is just now.
async fn present_row(
    context: Context<'_>,
    waiter: &Waiter,
    status_target: &StatusTarget,
) -> StatusRow {
    let live = status_target.live.as_deref();
    let verdict = waiter
        .resolve(
            judge(context, waiter, status_target, live),
            &status_target.wanted.0,
            live,
        )
        .await;
    let mut row = row(status_target, live, verdict);
    if context.wait_options.is_strict && row.unchecked.is_some() {
        row.status = Health::InProgress;
    }
    if row.status == Health::Ready {
        return row;
    }
    let cause = waiter.explain(&row.message, live).await;
    row.with_cause(cause)
}

async fn settled_row(
    context: Context<'_>,
    waiter: &Waiter,
    status_target: &StatusTarget,
) -> StatusRow {
    let (resource, id) = &status_target.wanted;
    let latest = RefCell::new(row(status_target, None, Readiness::Ready));
    let goal = Goal {
        resource,
        id,
        writing: Writing::Untouched,
        judge: &|object| {
            let readiness = judge(context, waiter, status_target, object);
            latest.replace(row(status_target, object, readiness.clone()));
            readiness
        },
        is_final: &|_| false,
        on_waiting: &|reason| context.emit(Event::Waiting { id, reason }),
    };
    let result = waiter.until(goal, status_target.live.clone()).await;
    context.emit(Event::Finished(&Outcome::new(id)));
    match result {
        Ok(reached) => row(
            status_target,
            reached.object.as_deref(),
            reached.ready_level.into(),
        ),
        Err(Unready::Failed(cause)) => StatusRow {
            status: Health::Failed,
            ..latest.into_inner().with_cause(cause)
        },
        Err(Unready::Stopped(_, cause)) => latest.into_inner().with_cause(cause),
    }
}
