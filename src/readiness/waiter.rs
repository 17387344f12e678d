//! The one loop that waits for an object to reach a state.

mod around;
mod members;

use super::{
    commentary::Commentary,
    pod_watches::{PodWatches, Pods},
    settling::{Settling, Suspects},
};
use super::{
    diagnosis::{self, Diagnosis},
    doubts::Inquiries,
    freshness::Writing,
    inspector::Inspector,
    judge::judge,
    karmada::{Federation, Trail, policy},
    pod_diagnosis::PodDiagnosis,
    pods,
    verdict::{
        Cause, Doubt, NO_STATUS, Readiness, ReadyLevel, WaitOptions, deletion_progress,
        exemption_hint,
    },
};
use crate::{
    cluster::{Catalog, Cluster, Observation, Resource, Stop, Stopped, Wanted, Watches},
    manifest::{Object, ObjectId, is_builtin},
};
use futures::{FutureExt, StreamExt, future::OptionFuture, stream};
use serde_json::Value;
use std::{cell::Cell, sync::Arc, time::Duration};
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep, sleep_until},
};

/// Some verdicts depend on the time, so objects are judged again this often even when nothing changes.
const TICK: Duration = Duration::from_secs(1);
/// When a thousand objects are stuck, this many get Events and logs, and this many a look at their pods.
const MOST_IN_FULL: usize = 12;
const MOST_IN_BRIEF: usize = 100;
/// How long an object that need not get a new status is given for one, before it counts as unchecked.
const FIRST_WORD: Duration = Duration::from_secs(5);

/// The state that ended a wait.
pub struct Reached {
    pub object: Option<Arc<Value>>,
    pub ready_level: ReadyLevel,
}

pub struct Waiter {
    cluster: Cluster,
    watches: Watches,
    stop: Stop,
    wait_options: WaitOptions,
    inquiries: Inquiries,
    /// Only on a Karmada API server.
    federation: Option<Federation>,
    inspector: Option<Box<dyn Inspector>>,
    /// Keeps a thousand slow workloads from each listing their pods at once.
    pod_diagnoses: Semaphore,
    explained: Cell<usize>,
    pod_watches: PodWatches,
    commentary: Commentary,
}

#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub resource: &'a Arc<Resource>,
    pub id: &'a ObjectId,
    pub writing: Writing,
    /// Judges each state; `None` is an object that does not exist.
    pub judge: &'a dyn Fn(Option<&Value>) -> Readiness,
    /// Recognises a trouble that should end the wait at once.
    pub is_final: &'a dyn Fn(&str) -> bool,
    pub on_waiting: &'a dyn Fn(&str),
}

#[derive(Debug)]
pub enum Unready {
    Failed(Cause),
    /// With what the object was last waiting for.
    Stopped(Stopped, Cause),
}

/// A time of failures that are retried. An object may seem to be on its way between two tries.
struct FailureWindow {
    began: Instant,
    last_seen: Instant,
}

impl FailureWindow {
    fn begin() -> Self {
        Self {
            began: Instant::now(),
            last_seen: Instant::now(),
        }
    }

    /// Gives how long it has lasted. After a whole grace period without a failure, it begins anew.
    fn extend(&mut self, grace: Duration) -> Duration {
        if self.last_seen.elapsed() > grace.max(10 * TICK) {
            *self = Self::begin();
        }
        self.last_seen = Instant::now();
        self.began.elapsed()
    }
}

impl Waiter {
    pub fn new(
        cluster: &Cluster,
        catalog: &Catalog,
        expected: Vec<Wanted>,
        stop: &Stop,
        wait_options: WaitOptions,
    ) -> Self {
        let federation = Federation::new(cluster, catalog, &expected);
        let inquiries = Inquiries::new(cluster, &expected);
        let pod_watches = PodWatches::new(cluster, &expected);
        let watches = Watches::new(cluster, expected);
        Self {
            cluster: cluster.clone(),
            watches,
            stop: stop.clone(),
            wait_options,
            inquiries,
            federation,
            inspector: None,
            pod_diagnoses: Semaphore::new(2),
            explained: Cell::new(0),
            pod_watches,
            commentary: Commentary::new(cluster, wait_options.logs),
        }
    }

    pub fn with_inspector(self, inspector: impl Inspector + 'static) -> Self {
        Self {
            inspector: Some(Box::new(inspector)),
            ..self
        }
    }

    /// Waits from the state in `object` until the goal's judge is satisfied, and returns the state that did it.
    pub async fn until(
        &self,
        goal: Goal<'_>,
        object: Option<Arc<Value>>,
    ) -> Result<Reached, Unready> {
        self.until_with(goal, object, None).await
    }

    /// As [`Self::until`], for a workload that has been ready since then, and whose containers must also stay up.
    pub async fn until_settled(
        &self,
        goal: Goal<'_>,
        workload: Arc<Value>,
        suspects: Suspects,
        since: Instant,
    ) -> Result<Reached, Unready> {
        let time = self.wait_options.settle.time;
        let mut settling = None;
        if !time.is_zero() && self.has_own_pods(&workload) && !workload.id().is("batch", "Job") {
            settling = Some(Settling::new(
                suspects,
                time,
                self.pods(&workload).await,
                since,
            ));
        }
        self.until_with(goal, Some(workload), settling).await
    }

    async fn until_with(
        &self,
        goal: Goal<'_>,
        mut object: Option<Arc<Value>>,
        mut settling: Option<Settling>,
    ) -> Result<Reached, Unready> {
        let mut updates = None;
        let mut faltering: Option<FailureWindow> = None;
        let mut shown = String::new();
        let mut outage: Option<String> = None;
        let mut trail = self.trail(goal.resource, goal.writing);
        let mut pod_diagnosis = PodDiagnosis::new(self.wait_options);
        let first_word_due = Instant::now() + self.time_for_first_word(&goal, object.as_deref());
        loop {
            let verdict = (goal.judge)(object.as_deref());
            let rests_on_others = matches!(
                verdict,
                Readiness::InDoubt(Doubt::Policy | Doubt::Machines | Doubt::Rollout)
            );
            let mut verdict = self
                .resolve_along(
                    trail.as_mut(),
                    verdict,
                    goal.resource,
                    object.as_deref(),
                    goal.writing,
                )
                .await;
            if let Some((settling, workload)) = settling.as_mut().zip(object.as_deref()) {
                verdict = settling.qualify(verdict, workload, self.cluster.now());
            }
            let is_all_well = settling.as_ref().is_some_and(Settling::is_all_well);
            let awaits_first_word =
                matches!(verdict, Readiness::Unchecked(_)) && !self.wait_options.is_strict;
            let reached = |ready_level| {
                Ok(Reached {
                    object: object.clone(),
                    ready_level,
                })
            };
            let (reason, is_failure) = match &verdict {
                Readiness::Ready | Readiness::InDoubt(_) => return reached(ReadyLevel::Ready),
                Readiness::Noted(why) => return reached(ReadyLevel::Noted(why.clone())),
                Readiness::Unchecked(why)
                    if awaits_first_word && Instant::now() >= first_word_due =>
                {
                    return reached(ReadyLevel::Unchecked(why.clone()));
                }
                Readiness::Unchecked(why) | Readiness::Waiting(why) => (why, false),
                Readiness::Troubled(why) => (why, (goal.is_final)(why)),
                Readiness::Faltering(why) => {
                    let lasted = faltering
                        .get_or_insert_with(FailureWindow::begin)
                        .extend(self.wait_options.grace);
                    (
                        why,
                        lasted >= self.wait_options.grace || (goal.is_final)(why),
                    )
                }
                Readiness::Failed(why) => (why, true),
            };
            if is_failure {
                return Err(Unready::Failed(
                    self.explain(reason, object.as_deref()).await,
                ));
            }
            let full = joined(reason, outage.as_deref().or(pod_diagnosis.cause()));
            if pod_diagnosis.cause().is_some_and(goal.is_final) {
                return Err(Unready::Failed(full.into()));
            }
            if pod_diagnosis.is_hopeless() {
                return Err(Unready::Failed(
                    self.explain(reason, object.as_deref()).await,
                ));
            }
            if full != shown {
                (goal.on_waiting)(&full);
                shown = full;
            }
            // As a stream, a read in flight survives the ticks below.
            let updates = updates.get_or_insert_with(|| {
                let subscription =
                    self.watches
                        .subscribe(goal.resource, goal.id, object.as_deref());
                Box::pin(stream::unfold(subscription, async |mut own| {
                    Some((own.next().await, own))
                }))
            });
            // Only an object that may be judged differently later, or has pods to look at, needs the clock.
            let has_pods = object.as_deref().is_some_and(pods::has_pods)
                && !trail.as_ref().is_some_and(Trail::is_bound);
            let ticks = has_pods || rests_on_others || faltering.is_some() || reason == NO_STATUS;
            tokio::select! {
                Some(observation) = updates.next() => (object, outage) = match observation {
                    Observation::Present(latest) => (Some(latest), None),
                    Observation::Absent => (None, None),
                    Observation::Unreadable(error) => (object, Some(error.to_string())),
                },
                Some(()) = OptionFuture::from(trail.as_mut().map(Trail::changed)) => {}
                Some(()) = OptionFuture::from(settling.as_mut().map(Settling::changed)) => {}
                () = sleep(TICK), if ticks => {}
                () = sleep_until(first_word_due), if awaits_first_word => {}
                stopped = self.stop.stopped() => {
                    if stopped == Stopped::TimedOut && is_all_well {
                        return Ok(Reached { object, ready_level: ReadyLevel::Ready });
                    }
                    if stopped != Stopped::TimedOut || outage.is_some() {
                        return Err(Unready::Stopped(stopped, shown.into()));
                    }
                    return self.time_out(verdict.clone(), reason, object).await;
                }
            }
            if has_pods
                && !is_all_well
                && pod_diagnosis.is_due()
                && let Some(workload) = &object
                && let Ok(_permit) = self.pod_diagnoses.try_acquire()
            {
                let pods = self.pods(workload).await.as_mut().map(Pods::now);
                pod_diagnosis
                    .record(Box::pin(diagnosis::brief(&self.cluster, workload, pods)).await);
            }
        }
    }

    async fn time_out(
        &self,
        verdict: Readiness,
        reason: &str,
        object: Option<Arc<Value>>,
    ) -> Result<Reached, Unready> {
        match verdict {
            // A short timeout only shortens the time for a first word.
            Readiness::Unchecked(why) if !self.wait_options.is_strict => Ok(Reached {
                object,
                ready_level: ReadyLevel::Unchecked(why),
            }),
            Readiness::Faltering(_) => Err(Unready::Failed(
                self.explain(reason, object.as_deref()).await,
            )),
            _ => Err(Unready::Stopped(
                Stopped::TimedOut,
                self.explain(reason, object.as_deref()).await,
            )),
        }
    }

    fn time_for_first_word(&self, goal: &Goal, object: Option<&Value>) -> Duration {
        let created = object
            .and_then(Object::created)
            .filter(|_| goal.writing == Writing::Untouched);
        let age =
            created.and_then(|created| self.cluster.now().duration_since(created).try_into().ok());
        FIRST_WORD.saturating_sub(age.unwrap_or_default())
    }

    fn trail<'a>(&'a self, resource: &'a Resource, writing: Writing) -> Option<Trail<'a>> {
        Some(Trail::new(self.federation.as_ref()?, resource, writing))
    }

    /// The verdict, with any doubt in it resolved.
    pub async fn resolve(
        &self,
        verdict: Readiness,
        resource: &Resource,
        object: Option<&Value>,
    ) -> Readiness {
        let mut trail = self.trail(resource, Writing::Untouched);
        self.resolve_along(
            trail.as_mut(),
            verdict,
            resource,
            object,
            Writing::Untouched,
        )
        .await
    }

    async fn resolve_along(
        &self,
        trail: Option<&mut Trail<'_>>,
        mut verdict: Readiness,
        resource: &Resource,
        object: Option<&Value>,
        writing: Writing,
    ) -> Readiness {
        let Some(object) = object else {
            return verdict;
        };
        let asking = match (&verdict, &self.inspector, &self.federation) {
            (Readiness::InDoubt(Doubt::Machines | Doubt::Rollout), Some(inspector), _) => {
                Some(inspector.verdict(object, judge(object, self.cluster.now()), writing))
            }
            (Readiness::InDoubt(Doubt::Policy), _, Some(federation)) => {
                Some(federation.effect_of(object).boxed_local())
            }
            _ => None,
        };
        if let Some(asking) = asking {
            let asked = self.stop.finishing(asking).await;
            verdict =
                asked.unwrap_or_else(|_| Readiness::Waiting("the server has not answered".into()));
        }
        if let Some(trail) = trail.filter(|_| verdict == Readiness::InDoubt(Doubt::Propagation)) {
            let asked = self.stop.finishing(Box::pin(trail.verdict(object))).await;
            verdict =
                asked.unwrap_or_else(|_| Readiness::Waiting("Karmada has not answered".into()));
        }
        match verdict {
            Readiness::InDoubt(doubt) => {
                Box::pin(self.inquiries.resolve(doubt, resource, object)).await
            }
            verdict => verdict,
        }
    }

    fn is_template(&self, object: &Value) -> bool {
        self.federation.is_some()
            && !object.is_deleting()
            && !policy::stays_in_karmada(&object.id())
    }

    /// Waits until `object`, just deleted, is gone. Another object under the same name counts as gone.
    pub async fn until_gone(
        &self,
        resource: &Arc<Resource>,
        object: Arc<Value>,
        on_waiting: &dyn Fn(&str),
    ) -> Result<(), Unready> {
        let judge = |now: Option<&Value>| match now {
            Some(now)
                if now.uid() == object.uid() && now.is_deleting() && self.has_machines(now) =>
            {
                Readiness::InDoubt(Doubt::Rollout)
            }
            Some(now) if now.uid() == object.uid() => Readiness::Waiting(deletion_progress(now)),
            _ => Readiness::Ready,
        };
        let goal = Goal {
            resource,
            id: &object.id(),
            writing: Writing::Untouched,
            judge: &judge,
            is_final: &|_| false,
            on_waiting,
        };
        self.until(goal, Some(object.clone())).await.map(drop)
    }

    pub fn judge(&self, object: &Value) -> Readiness {
        if self.is_template(object) {
            return Readiness::InDoubt(Doubt::Propagation);
        }
        if self
            .federation
            .as_ref()
            .is_some_and(|own| own.follows(object))
        {
            return Readiness::InDoubt(Doubt::Policy);
        }
        match judge(object, self.cluster.now()) {
            own if !self.has_machines(object) || own.is_unseen() => own,
            Readiness::Ready => Readiness::InDoubt(Doubt::Machines),
            Readiness::Waiting(_) | Readiness::Troubled(_) => Readiness::InDoubt(Doubt::Rollout),
            own => own,
        }
    }

    fn has_machines(&self, object: &Value) -> bool {
        !is_builtin(object.group())
            && self
                .inspector
                .as_ref()
                .is_some_and(|own| own.covers(&object.id()))
    }

    /// Adds to a reason what Events, pods and logs have to say.
    pub async fn explain(&self, reason: &str, object: Option<&Value>) -> Cause {
        // A template's pods are elsewhere, and its Events repeat its binding or tell of races that Karmada has got over.
        let is_sent_on =
            |object: &Value| self.is_template(object) && policy::claimant(object).is_some();
        let Some(object) = object.filter(|object| !is_sent_on(object)) else {
            return reason.to_owned().into();
        };
        let explained = self.explained.replace(self.explained.get() + 1);
        let mut found = if explained < MOST_IN_FULL {
            // Boxed, so that the thousands that only wait stay small.
            Box::pin(diagnosis::full(&self.cluster, object)).await
        } else if explained < MOST_IN_BRIEF && pods::has_pods(object) {
            Box::pin(diagnosis::brief(&self.cluster, object, None)).await
        } else {
            Diagnosis::default()
        };
        let kept = self.commentary.last_lines(object);
        if !kept.is_empty() && !found.details.iter().any(|line| line.starts_with("  | ")) {
            found.details.push("log of its last pod:".into());
            found
                .details
                .extend(kept.iter().map(|line| format!("  | {line}")));
        }
        let message = joined(reason, found.summary.as_deref());
        Cause {
            message: joined(&message, exemption_hint(reason)),
            details: found.details,
        }
    }
}

fn joined(reason: &str, detail: Option<&str>) -> String {
    match detail {
        // A Pod's own verdict has the same source as its diagnosis.
        Some(detail) if !reason.contains(detail) => format!("{reason}; {detail}"),
        _ => reason.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_failure_after_a_long_calm_gets_its_own_grace() {
        let (mut failure_window, grace) = (FailureWindow::begin(), Duration::from_secs(60));
        sleep(grace / 2).await;
        assert_eq!(failure_window.extend(grace), grace / 2);
        sleep(grace * 2).await;
        assert_eq!(failure_window.extend(grace), Duration::ZERO);
    }
}
