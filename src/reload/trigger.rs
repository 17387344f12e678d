//! Restarting a list of workloads, a few at a time, until one fails.

use super::{
    event::{Event, Events},
    restart::{Ending, Restart, Restarter},
    status::RestartRequest,
    workload::is_workload,
};
use crate::{
    cluster::{Catalog, Status, Stop},
    manifest::{Object, ObjectId},
    readiness::{Goal, Readiness, Unready, WaitOptions, Waiter, Writing},
};
use crate::{manifest::pod, readiness::Suspects};
use futures::{StreamExt, stream::FuturesUnordered};
use std::{cell::RefCell, sync::Arc};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::Instant,
};

pub const DEFAULT_PARALLEL: usize = 4;

pub struct Trigger<'a> {
    pub restarter: Restarter<'a>,
    pub catalog: &'a Catalog,
    pub stop: &'a Stop,
    pub events: Events<'a>,
    pub wait: bool,
    pub max_parallel: usize,
    /// Whether a workload that the user may not patch is skipped, rather than a failure.
    pub skips_forbidden: bool,
    pub wait_options: WaitOptions,
    /// Whether a workload holds the next one up until it has settled, and not only until it is ready.
    pub settles_in_turn: bool,
}

impl Trigger<'_> {
    pub async fn run(&self, requests: &[RestartRequest]) -> Vec<Restart> {
        let expected = requests.iter().filter_map(|request| {
            Some((
                self.catalog.find(&request.id.group_kind(), None)?.clone(),
                request.id.clone(),
            ))
        });
        let waiter = Waiter::new(
            self.restarter.cluster,
            self.catalog,
            expected.collect(),
            self.stop,
            self.wait_options,
        );
        let first_failure = RefCell::new(None::<ObjectId>);
        (self.events)(Event::Planned(requests.len()));
        let slots = Semaphore::new(self.max_parallel);
        let each = requests.iter().map(async |request| {
            let mut slot = slots.acquire().await.ok();
            let blocker = first_failure
                .borrow()
                .as_ref()
                .map(|failed| format!("{failed} failed"));
            let restart = match blocker.or(self.stop.reason().map(|stopped| stopped.to_string())) {
                Some(why) => Restart::new(
                    request,
                    Ending::Cancelled,
                    format!("not restarted: {why} first"),
                ),
                None => Box::pin(self.roll(request, &waiter, &mut slot)).await,
            };
            if restart.result == Ending::Failed {
                first_failure
                    .borrow_mut()
                    .get_or_insert_with(|| request.id.clone());
            }
            (self.events)(Event::Finished(&restart));
            restart
        });
        each.collect::<FuturesUnordered<_>>().collect().await
    }

    /// Makes the restart, and does not wait for it.
    pub async fn start(&self, request: &RestartRequest) -> Restart {
        let resource = self.catalog.find(&request.id.group_kind(), None);
        let Some(resource) = resource.filter(|_| is_workload(&request.id)) else {
            let why = format!(
                "a {} has no template to roll; its pods must be made anew",
                request.id.kind
            );
            return Restart::new(request, Ending::Skipped, why);
        };
        match self
            .stop
            .finishing(self.restarter.restart(resource, request))
            .await
        {
            Ok(Ok(restart)) => restart,
            Ok(Err(error))
                if self.skips_forbidden && error.status().is_some_and(Status::is_by_authorizer) =>
            {
                Restart::new(request, Ending::Skipped, error.to_string())
            }
            Ok(Err(error)) => Restart::new(request, Ending::Failed, error.to_string()),
            Err(stopped) => Restart::new(
                request,
                Ending::Failed,
                format!("{stopped} before the server answered"),
            ),
        }
    }

    async fn roll(
        &self,
        request: &RestartRequest,
        waiter: &Waiter,
        slot: &mut Option<SemaphorePermit<'_>>,
    ) -> Restart {
        let (id, mut restart) = (&request.id, self.start(request).await);
        if restart.is_success() {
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
        let must_settle = self
            .wait_options
            .settle
            .covers(pod::has_readiness_probe(&object));
        let waiting = async {
            let ready = waiter.until(goal, Some(Arc::new(object))).await?.object;
            if let Some(ready) = ready.filter(|_| must_settle) {
                slot.take_if(|_| !self.settles_in_turn);
                waiter
                    .until_settled(goal, ready, Suspects::All, Instant::now())
                    .await?;
            }
            Ok(())
        };
        match waiting.await {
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
