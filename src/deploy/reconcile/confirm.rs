//! Making sure of what a walk has called ready: new containers stay up, old pods go, and nothing has failed since.
//!
//! None of this holds a dependent up. A container's time runs from its start, so it is spent beside the rest of the walk.

use super::object::{ReadinessWait, WalkState, says_something};
use crate::{
    deploy::engine::{Context, Event, ObjectError, Outcome},
    manifest::{ClusterName, Json, Object, pod},
    plan::InputObject,
    readiness::Suspects,
};
use futures::future::join_all;
use serde_json::Value;
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};
use tokio::{sync::Mutex, time::Instant};

/// Even in a run that waits for nothing, an older verdict is looked at again.
const FRESH_FOR: Duration = Duration::from_secs(10);
/// A look that has to wait ages the others' verdicts, but that must end.
const MOST_LOOKS: usize = 3;

struct Verdict {
    state: Arc<Value>,
    at: Instant,
    /// The containers that have yet to settle.
    unsettled: Option<Suspects>,
    may_have_old_pods: bool,
}

#[derive(Default)]
pub struct Confirmation {
    /// By node.
    verdicts: RefCell<BTreeMap<usize, Verdict>>,
    failures: RefCell<BTreeMap<usize, ObjectError>>,
    /// When the run last had to wait for something.
    last_wait: Cell<Option<Instant>>,
    /// Several post hooks may ask at once.
    turn: Mutex<()>,
}

impl Confirmation {
    pub fn note_wait(&self) {
        self.last_wait.set(Some(Instant::now()));
    }

    /// `is_touched` says whether its pods may be this run's doing, or that of one which has not finished.
    pub fn note_ready(
        &self,
        position: usize,
        wait: &ReadinessWait,
        state: &Arc<Value>,
        is_touched: bool,
    ) {
        let is_judged =
            says_something(&state["status"]) || wait.directives.criteria.ready_when.is_some();
        let has_ended =
            state.id().is("batch", "Job") || (state.id().is("", "Pod") && pod::has_ended(state));
        if !is_judged || has_ended || wait.object.id.is_container() {
            return;
        }
        let (has_pods, settle) = (
            wait.waiter.has_own_pods(state),
            wait.context.wait_options.settle,
        );
        let is_covered = has_pods
            && state["spec"]["replicas"] != 0
            && settle.covers(pod::has_readiness_probe(state));
        // An unchanged workload in a crash loop is ready now and then.
        let available_since = state
            .condition("Available")
            .and_then(|own| own["lastTransitionTime"].time());
        let now = wait.context.cluster_handle.cluster.now();
        let is_just_back = available_since
            .is_some_and(|since| now.duration_since(since).unsigned_abs() < settle.time);
        let unsettled = match (is_covered, is_touched) {
            (true, true) => Some(Suspects::All),
            (true, false) if is_just_back => Some(Suspects::Restarted),
            _ => None,
        };
        let verdict = Verdict {
            state: state.clone(),
            at: Instant::now(),
            unsettled,
            may_have_old_pods: has_pods && is_touched,
        };
        self.verdicts.borrow_mut().insert(position, verdict);
    }

    /// The error names an object that has failed after all.
    pub async fn settle(&self, walk: &WalkState<'_>, awaits_old_pods: bool) -> Result<(), String> {
        let _turn = self.turn.lock().await;
        let mut work = Vec::new();
        for (position, verdict) in self.verdicts.borrow_mut().iter_mut() {
            let drains = awaits_old_pods && std::mem::take(&mut verdict.may_have_old_pods);
            if drains || verdict.unsettled.is_some() {
                work.push(self.confirm(
                    walk,
                    *position,
                    verdict.state.clone(),
                    verdict.unsettled.take(),
                    drains,
                ));
            }
        }
        join_all(work).await;
        match self.failures.borrow().keys().next() {
            Some(position) => Err(walk.plan.nodes[*position].to_string()),
            None => Ok(()),
        }
    }

    /// Looks again at each object whose verdict has aged.
    pub async fn look_again(&self, walk: &WalkState<'_>) {
        for _ in 0..MOST_LOOKS {
            let mut aged: BTreeMap<&ClusterName, Vec<(usize, &InputObject)>> = BTreeMap::new();
            for (position, verdict) in self.verdicts.borrow().iter() {
                let has_aged =
                    Some(verdict.at) < self.last_wait.get() || verdict.at.elapsed() > FRESH_FOR;
                if let Some(object) = walk.plan.nodes[*position].input().filter(|_| has_aged) {
                    aged.entry(&object.id().cluster)
                        .or_default()
                        .push((*position, object));
                }
            }
            if aged.is_empty() || !self.failures.borrow().is_empty() {
                return;
            }
            join_all(
                aged.iter()
                    .map(|(cluster, objects)| self.look_in(walk, cluster, objects)),
            )
            .await;
        }
    }

    async fn look_in(
        &self,
        walk: &WalkState<'_>,
        cluster: &ClusterName,
        objects: &[(usize, &InputObject)],
    ) {
        let Ok(at) = walk.waiters.at(cluster) else {
            return;
        };
        let reading = at.waiter.look_again(
            objects
                .iter()
                .map(|(_, object)| object.handle.wanted())
                .collect(),
        );
        let mut found = at.context.stop.finishing(reading).await.unwrap_or_default();
        let mut work = Vec::new();
        for (position, object) in objects {
            let Some(earlier) = self
                .verdicts
                .borrow()
                .get(position)
                .map(|verdict| verdict.state.clone())
            else {
                continue;
            };
            let version = |state: &Value| state.resource_version().parse::<u128>().ok();
            match found.remove(object.id()) {
                // It may have been down in between.
                Some(Ok(Some(now))) if version(&now) > version(&earlier) => {
                    work.push(self.confirm(walk, *position, now, Some(Suspects::Restarted), false));
                }
                Some(Ok(None)) => self.fail(
                    *position,
                    ObjectError::failed("it was ready, and has been deleted since"),
                ),
                // What cannot be read keeps its verdict.
                _ => self.renew(*position, earlier),
            }
        }
        join_all(work).await;
    }

    async fn confirm(
        &self,
        walk: &WalkState<'_>,
        position: usize,
        state: Arc<Value>,
        suspects: Option<Suspects>,
        drains: bool,
    ) {
        let Some(object) = walk.plan.nodes[position].input() else {
            return;
        };
        let Ok(at) = walk.waiters.at(&object.id().cluster) else {
            return;
        };
        let (id, has_waited) = (object.id(), Cell::new(false));
        let events = |event: Event| {
            has_waited.set(has_waited.get() || matches!(event, Event::Waiting { .. }));
            at.context.emit(event);
        };
        let wait = ReadinessWait {
            context: Context {
                events: &events,
                ..at.context
            },
            waiter: at.waiter,
            mode: &walk.rules.options.mode,
            object: &object.handle,
            manifest: Some(&object.body),
            directives: &object.directives,
        };
        let since = self
            .verdicts
            .borrow()
            .get(&position)
            .map_or_else(Instant::now, |verdict| verdict.at);
        let confirming = async {
            let state = wait.until_confirmed(state, suspects, since).await?;
            if drains {
                let on_waiting = |reason: &str| events(Event::Waiting { id, reason });
                at.waiter
                    .until_pods_gone(&state, Object::is_deleting, &on_waiting)
                    .await?;
            }
            Ok(state)
        };
        let result = Box::pin(confirming).await;
        if has_waited.get() {
            self.note_wait();
            at.context.emit(Event::Forget(id));
        }
        match result {
            Ok(state) => self.renew(position, state),
            Err(error) => self.fail(position, error),
        }
    }

    fn renew(&self, position: usize, state: Arc<Value>) {
        if let Some(verdict) = self.verdicts.borrow_mut().get_mut(&position) {
            (verdict.state, verdict.at) = (state, Instant::now());
        }
    }

    fn fail(&self, position: usize, error: ObjectError) {
        self.verdicts.borrow_mut().remove(&position);
        self.failures.borrow_mut().insert(position, error);
    }

    /// Takes back the successes that have not lasted.
    pub fn correct(&self, walk: &WalkState<'_>, outcomes: &mut [Outcome]) {
        let failures = self.failures.take().into_iter();
        let mut failures: HashMap<_, _> = failures
            .filter_map(|(position, error)| Some((walk.plan.nodes[position].id()?, error)))
            .collect();
        for outcome in outcomes.iter_mut().filter(|outcome| outcome.hook.is_none()) {
            if let Some(error) = failures.remove(&outcome.id) {
                outcome.ready_level = None;
                outcome.fail(error);
            }
        }
    }
}
