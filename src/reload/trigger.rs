//! Restarting a list of workloads, a few at a time, until one fails.

use super::{
    Event, Events,
    restart::{Causes, Ending, Restart, Restarter},
};
use crate::{
    cluster::Stop,
    manifest::{Object, ObjectId},
    readiness::{Goal, Patience, Readiness, Unready, Waiter, Writing},
};
use futures::{StreamExt, stream};
use std::{cell::RefCell, sync::Arc};

pub struct Trigger<'a> {
    pub restarter: Restarter<'a>,
    pub stop: &'a Stop,
    pub events: Events<'a>,
    pub wait: bool,
    pub max_parallel: usize,
}

impl Trigger<'_> {
    pub async fn run(&self, workloads: &[(ObjectId, Causes)]) -> Vec<Restart> {
        let Restarter {
            cluster, catalog, ..
        } = self.restarter;
        let expected = workloads.iter().filter_map(|(id, _)| {
            Some((catalog.find(&id.group_kind(), None)?.clone(), id.clone()))
        });
        let waiter = Waiter::new(
            cluster,
            self.restarter.catalog,
            expected.collect(),
            self.stop,
            Patience::default(),
        );
        let first_failure = RefCell::new(None::<ObjectId>);
        (self.events)(Event::Planned(workloads.len()));
        let each = stream::iter(workloads).map(async |(id, causes)| {
            let blocker = first_failure
                .borrow()
                .as_ref()
                .map(|failed| format!("{failed} failed"));
            let restart = match blocker.or(self.stop.reason().map(|stopped| stopped.to_string())) {
                Some(why) => Restart::new(
                    id,
                    causes,
                    Ending::Cancelled,
                    format!("not restarted: {why} first"),
                ),
                None => self.roll(id, causes, &waiter).await,
            };
            if restart.result == Ending::Failed {
                first_failure.borrow_mut().get_or_insert_with(|| id.clone());
            }
            (self.events)(Event::Finished(&restart));
            restart
        });
        each.buffer_unordered(self.max_parallel).collect().await
    }

    async fn roll(&self, id: &ObjectId, causes: &Causes, waiter: &Waiter) -> Restart {
        let mut restart = match self
            .stop
            .finishing(self.restarter.restart(id, causes))
            .await
        {
            Ok(Ok(restart)) => restart,
            Ok(Err(error)) => return Restart::new(id, causes, Ending::Failed, error.to_string()),
            Err(stopped) => {
                return Restart::new(
                    id,
                    causes,
                    Ending::Failed,
                    format!("{stopped} before the server answered"),
                );
            }
        };
        if restart.result != Ending::Failed {
            (self.events)(Event::Restarted(&restart));
        }
        // Waiting would never end for a paused workload, or would prove nothing where pods are not replaced.
        let rolls = |object: &serde_json::Value| {
            object["spec"]["paused"] != true
                && object["spec"]["updateStrategy"]["type"] != "OnDelete"
        };
        let Some((resource, object)) = restart
            .object
            .take()
            .filter(|(_, object)| self.wait && rolls(object))
        else {
            return restart;
        };
        let (uid, own_id) = (object.uid().to_owned(), object.id());
        let goal = Goal {
            resource: &resource,
            id: &own_id,
            writing: Writing::Edited {
                version: object.resource_version().parse().ok(),
                is_new_generation: true,
            },
            judge: &|now| Readiness::of_same(&uid, now, |now| waiter.judge(now)),
            is_final: &|_| false,
            on_waiting: &|reason| (self.events)(Event::Waiting { id, reason }),
        };
        match waiter.until(goal, Some(Arc::new(object))).await {
            Ok(_) => restart.result = Ending::Ready,
            Err(Unready::Failed(why)) => {
                (restart.result, restart.message) = (Ending::Failed, why.message)
            }
            Err(Unready::Stopped(stopped, why)) => {
                (restart.result, restart.message) =
                    (Ending::Failed, format!("{stopped}: {}", why.message))
            }
        }
        restart
    }
}
