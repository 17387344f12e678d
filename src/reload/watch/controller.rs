//! Turning events into jobs, and taking their results back. It sends no request itself.

use super::settling;
use super::{
    cache::Arrival,
    pacer::{Admission, FAILURES_THAT_STOP, Pacer},
    queue::Queue,
    reflector::WatchEvent,
    settings::{Kind, WatchSettings},
    store::Store,
    sync_status::SyncState,
    workload_state::{Changes, Decision, Gathered, WorkloadState},
};
use crate::{
    manifest::{ObjectId, duration},
    reload::{
        pause::Pause,
        restart::{Ending, Restart},
        snapshot::NamespaceSnapshot,
        source::SourceName,
        staleness::State,
        status::{RestartRequest, WorkloadStatus},
        workload::{Progress, Workload, is_batch},
    },
};
use jiff::Timestamp;
use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

/// The events of a workload and its pods come in bursts, and one look does for a whole burst.
const GATHERING: Duration = Duration::from_secs(1);

pub struct Job {
    pub id: ObjectId,
    pub uid: String,
    pub task: Task,
}

pub enum Task {
    Restart(Box<Attempt>),
    /// Says why there is no restart.
    Report(Box<Restart>),
    StoreBaseline(String),
    /// With the sources to blame if the rollout fails.
    Resume(Vec<ObjectId>),
    /// The job's object is a source.
    CallWebhook,
}

pub struct Attempt {
    pub request: RestartRequest,
    /// Those that it answers.
    pub changes: Changes,
    /// The sources to blame if the rollout fails. A workload that was unready before has none.
    pub suspects: Vec<ObjectId>,
}

/// What a look at a workload has found.
struct Look {
    decision: Decision,
    status: WorkloadStatus,
    /// The baseline's text, if the stored one lacks something.
    unstored: Option<String>,
}

pub struct Controller<'a> {
    settings: &'a WatchSettings,
    pub store: Store<'a>,
    pub queue: Queue,
    pacer: Pacer,
}

impl<'a> Controller<'a> {
    pub fn new(settings: &'a WatchSettings) -> Self {
        Self {
            settings,
            store: Store::new(settings),
            queue: Queue::default(),
            pacer: Pacer::new(settings.max_parallel, settings.rollout_timeout),
        }
    }

    /// `time`, here and below, is the API server's.
    pub fn take(&mut self, kind: Kind, scope: &str, watch_event: WatchEvent, time: Timestamp) {
        let consequences = self.store.take(kind, scope, watch_event, time);
        let now = Instant::now();
        let mut gathering = GATHERING;
        for (source, change) in &consequences.changed_sources {
            tracing::debug!("{source}: {change:?}");
            gathering = GATHERING.min(self.settings.quiet);
            for id in self.pacer.acquit(source) {
                self.queue.add(&id, now + GATHERING);
            }
            if self.settings.webhook.is_some() && self.settings.reacts_to(*change) {
                self.queue.add(source, now + self.settings.quiet);
            }
        }
        for id in &consequences.concerned {
            self.follow_rollout(id, time);
            self.queue.add(id, now + gathering);
        }
        for id in &consequences.revealed {
            self.queue.add(id, now);
        }
    }

    fn follow_rollout(&mut self, id: &ObjectId, time: Timestamp) {
        let now = Instant::now();
        let Some(age) = self.pacer.age_of_rollout(id, now) else {
            return;
        };
        let settling = self
            .store
            .caches
            .get(&id.namespace)
            .map(|cache| settling::time_left(&cache.snapshot, id, self.settings, age, time));
        let left = match settling.transpose() {
            Ok(left) => left.unwrap_or_default(),
            Err(why) => {
                tracing::warn!("{id}: its rollout has failed: {why}");
                return self.pacer.fail(id);
            }
        };
        match self.store.workload(id).map(|workload| &workload.progress) {
            Some(Progress::Unseen | Progress::Rolling) => {}
            Some(Progress::Done) if !left.is_zero() => self.queue.add(id, now + left),
            Some(Progress::Failed(why)) => {
                tracing::warn!("{id}: its rollout has failed: {why}");
                self.pacer.fail(id);
            }
            Some(Progress::Done) | None => {
                tracing::debug!("{id}: its rollout has ended");
                self.pacer.end(id);
            }
        }
    }

    /// The jobs that can start now. Each must be [finished](Self::finish). `None` if nothing even needed a look.
    pub fn next_jobs(&mut self, time: Timestamp) -> Option<Vec<Job>> {
        let now = Instant::now();
        for id in self.pacer.overdue(now) {
            tracing::warn!(
                "{id}: its rollout has not ended in {}",
                duration::brief(self.settings.rollout_timeout)
            );
            self.pacer.fail(&id);
        }
        for id in self.pacer.grant(now) {
            self.queue.add(&id, now);
        }
        let due = Some(self.queue.take_due(now)).filter(|due| !due.is_empty())?;
        let mut jobs = Vec::new();
        for id in due {
            // The end of its settling is no event.
            self.follow_rollout(&id, time);
            let task = self.choose_task(&id, time, now);
            if !matches!(task, Some(Task::Restart(_) | Task::Resume(_))) {
                self.pacer.cancel(&id);
            }
            let uid = self
                .store
                .workload(&id)
                .map(|workload| workload.uid.clone())
                .unwrap_or_default();
            match task {
                Some(task) => jobs.push(Job { id, uid, task }),
                None => self.queue.finish(&id),
            }
        }
        Some(jobs)
    }

    fn choose_task(&mut self, id: &ObjectId, time: Timestamp, now: Instant) -> Option<Task> {
        if SourceName::of(id).is_some() {
            return self
                .store
                .is_selected(&id.namespace)
                .then_some(Task::CallWebhook);
        }
        let replay_end = self.store.sync_status.replays_until(&id.namespace);
        if let Some(end) = replay_end.filter(|end| *end > now) {
            self.queue.add(id, end);
            return None;
        }
        let Look {
            decision,
            status,
            unstored,
        } = self.look(id, time)?;
        let is_lifted = self.store.workload(id)?.pause == Some(Pause::Lifted);
        let task = match decision {
            _ if is_lifted && !self.settings.is_dry_run() => Some(Task::Resume(Vec::new())),
            Decision::Wait(until) => {
                self.queue.add(id, until);
                return None;
            }
            Decision::Restart(causes) => self.restart(&status, causes, now),
            Decision::UpToDate(causes) => {
                self.workload_state(id)?.changes.clear();
                Some(Task::Report(Box::new(Restart::new(
                    &status.request(causes),
                    Ending::UpToDate,
                    "",
                ))))
            }
            // Why a pause goes on has been said once.
            Decision::Nothing if self.store.workload(id)?.pause.is_some() => {
                self.workload_state(id)?.changes.clear();
                self.resume(&status, time, now)
            }
            Decision::Nothing => {
                self.workload_state(id)?.note_calm();
                None
            }
        };
        if task.is_some() {
            // For whatever else it needs.
            self.queue.add(id, now + GATHERING);
        }
        task.or(unstored.map(Task::StoreBaseline))
    }

    pub fn workload_state(&mut self, id: &ObjectId) -> Option<&mut WorkloadState> {
        self.store
            .caches
            .get_mut(&id.namespace)?
            .workload_states
            .get_mut(id)
    }

    /// `None` if the workload is gone, is not ours, or cannot be judged until a reflector has caught up.
    fn look(&mut self, id: &ObjectId, time: Timestamp) -> Option<Look> {
        let namespace = &id.namespace;
        let moment = self.store.moment(namespace, Arrival::Late, time);
        let is_selected = self.store.is_selected(namespace);
        let sync_status = &self.store.sync_status;
        let cache = self.store.caches.get_mut(namespace)?;
        let (workload, workload_state) = (
            cache.snapshot.workload(id)?,
            cache.workload_states.get_mut(id)?,
        );
        if !is_selected || cache.snapshot.is_represented(workload) {
            workload_state.note_calm();
            workload_state.is_stale = false;
            return None;
        }
        let is_behind = |name: &SourceName| {
            sync_status.sync_state(Kind::Source(name.kind), namespace) == SyncState::Behind
        };
        if !sync_status.has_started_in(namespace) || workload_state.changes.keys().any(is_behind) {
            return None;
        }
        if !std::mem::replace(&mut workload_state.is_linted, true) {
            workload
                .lints
                .iter()
                .for_each(|lint| tracing::warn!("{id}: {lint}"));
        }

        let assessor = moment.assessor(&cache.snapshot);
        workload_state.learn(workload);
        let status = assessor.assess_from(workload, std::mem::take(&mut workload_state.baseline));
        workload_state.baseline.clone_from(&status.baseline);
        workload_state.is_stale = status
            .sources
            .iter()
            .any(|source| source.staleness.state == State::Stale);
        let decision = workload_state.decide(
            workload,
            &status,
            &cache.snapshot,
            self.settings,
            moment.now,
        );
        tracing::trace!("{id}: {decision:?}");

        let is_opted_in = status.sources.iter().any(|source| source.rule.reloads());
        let may_store =
            is_opted_in && !self.settings.is_dry_run() && !workload_state.is_baseline_unwelcome();
        let unstored = (may_store && assessor.assess(workload).is_baseline_changed)
            .then(|| status.baseline.text());
        Some(Look {
            decision,
            status,
            unstored: unstored.flatten(),
        })
    }

    fn restart(
        &mut self,
        status: &WorkloadStatus,
        causes: Vec<SourceName>,
        now: Instant,
    ) -> Option<Task> {
        let id = &status.id;
        let snapshot = &self.store.caches.get(&id.namespace)?.snapshot;
        let workload = snapshot.workload(id)?;
        let sources: Vec<ObjectId> = causes.iter().map(|name| name.id(&id.namespace)).collect();
        let mut request = status.request(causes);
        request.change_id = change_id(workload, &request, snapshot);
        let was_ready = workload.progress == Progress::Done;
        let is_pausing = workload.pause.is_some();

        if request.obstacle.is_none() && self.takes_a_slot(workload) {
            match self.pacer.admit(id, &sources, now) {
                Admission::Go => {}
                Admission::InLine => return None,
                Admission::AskAgain => {
                    self.queue.add(id, now + GATHERING);
                    return None;
                }
                Admission::Stopped(source) => request.obstacle = Some(why_stopped(&source)),
            }
        }
        if let Some(why) = &request.obstacle {
            return self.hold_back(&request, why);
        }
        let workload_state = self.workload_state(id)?;
        if !is_pausing {
            workload_state.gathered = Gathered {
                causes: BTreeSet::new(),
                was_ready,
            };
        }
        workload_state
            .gathered
            .causes
            .extend(request.causes.iter().cloned());
        let changes = std::mem::take(&mut workload_state.changes);
        let suspects = if was_ready { sources } else { Vec::new() };
        Some(Task::Restart(Box::new(Attempt {
            request,
            changes,
            suspects,
        })))
    }

    fn hold_back(&mut self, request: &RestartRequest, why: &str) -> Option<Task> {
        let is_new_information = self.workload_state(&request.id)?.is_new_complaint(why);
        is_new_information
            .then(|| Task::Report(Box::new(Restart::new(request, Ending::HeldBack, why))))
    }

    fn takes_a_slot(&self, workload: &Workload) -> bool {
        !self.settings.is_dry_run() && !is_batch(&workload.id) && !workload.is_scaled_to_zero
    }

    fn resume(&mut self, status: &WorkloadStatus, time: Timestamp, now: Instant) -> Option<Task> {
        let id = &status.id;
        let Some(Pause::Until(end)) = self.store.workload(id)?.pause else {
            return None;
        };
        if self.settings.is_dry_run() {
            return None;
        }
        if end > time {
            self.queue.add(
                id,
                now.checked_add(end.duration_since(time).unsigned_abs())?,
            );
            return None;
        }
        let Gathered { causes, was_ready } = self.workload_state(id)?.gathered.clone();
        let sources: Vec<ObjectId> = causes.iter().map(|name| name.id(&id.namespace)).collect();
        let why = match &status.obstacle {
            Some(obstacle) => obstacle.clone(),
            None => match self.pacer.admit(id, &sources, now) {
                Admission::Go if was_ready => return Some(Task::Resume(sources)),
                Admission::Go => return Some(Task::Resume(Vec::new())),
                Admission::InLine => return None,
                Admission::AskAgain => {
                    self.queue.add(id, now + GATHERING);
                    return None;
                }
                Admission::Stopped(source) => why_stopped(&source),
            },
        };
        let request = status.request(causes.into_iter().collect());
        self.hold_back(&request, &format!("{why}, so it stays paused"))
    }

    /// A write has been answered with this state of the workload, whose rollout it has begun.
    pub fn note_rollout(&mut self, workload: Workload, suspects: Vec<ObjectId>, time: Timestamp) {
        let id = workload.id.clone();
        if self.takes_a_slot(&workload) {
            self.pacer.begin(&id, suspects, Instant::now());
        }
        self.store.put_reply(workload, time);
        self.follow_rollout(&id, time);
    }

    /// Says whether this is worth reporting, or only the last failure again.
    pub fn note_failure(&mut self, id: &ObjectId, why: &str, unanswered: Changes) -> bool {
        let Some(workload_state) = self.workload_state(id) else {
            return false;
        };
        let is_new = workload_state.is_new_complaint(why);
        let retry = workload_state.note_failure(unanswered, Instant::now());
        self.queue.add(id, retry);
        is_new
    }

    pub fn finish(&mut self, id: &ObjectId) {
        self.pacer.cancel(id);
        self.queue.finish(id);
    }
}

fn why_stopped(source: &ObjectId) -> String {
    format!(
        "{FAILURES_THAT_STOP} rollouts have failed since {} changed",
        source.short()
    )
}

/// Tells this change from every other, in terms that a second watcher would arrive at too.
fn change_id(
    workload: &Workload,
    request: &RestartRequest,
    snapshot: &NamespaceSnapshot,
) -> String {
    let mut change_id = workload.uid.clone();
    for name in &request.causes {
        let version = snapshot.sources.get(name).map(|source| source.version);
        change_id += &format!(" {name} {version:?} {:?}", request.hashes.get(name));
    }
    change_id
}
