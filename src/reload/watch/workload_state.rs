//! What the watcher remembers of one workload, and its decision whether to restart it.

use super::settings::{CatchUp, WatchSettings};
use crate::reload::{
    baseline::Baseline,
    snapshot::NamespaceSnapshot,
    source::{Source, SourceName},
    staleness::Change,
    status::{SourceStatus, WorkloadStatus},
    workload::{Progress, Workload, is_batch},
};
use jiff::Timestamp;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

/// Changes that never pause are acted on after this many quiet periods.
const MOST_QUIET_PERIODS: u32 = 5;
/// How long a controller may take to see a new template, and so to tell which pods it is replacing.
const CONTROLLER_LAG: Duration = Duration::from_secs(10);
const SHORTEST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// Whoever removes a baseline this often would go on doing so.
const MOST_ERASURES: u8 = 3;

/// A change that has been seen, and not acted on yet.
#[derive(Clone)]
pub struct Pending {
    /// The digest of the consumed keys before it. `None` if there was no source.
    pub before: Option<String>,
    /// Whether the source has existed before, so that its return is no creation.
    pub has_existed: bool,
    pub at: Instant,
    /// The same on the API server's clock.
    pub written: Timestamp,
}

impl Pending {
    fn followed_by(&self, later: &Self) -> Self {
        Self {
            at: later.at,
            written: later.written,
            ..self.clone()
        }
    }
}

pub type Changes = BTreeMap<SourceName, Pending>;

#[derive(Debug, PartialEq)]
pub enum Decision {
    Nothing,
    Wait(Instant),
    /// These have changed, and the pods have the new data or are about to get it.
    UpToDate(Vec<SourceName>),
    Restart(Vec<SourceName>),
}

/// What the restarts of one pause period were for. They roll together when it ends.
#[derive(Clone, Default)]
pub struct Gathered {
    pub causes: BTreeSet<SourceName>,
    pub was_ready: bool,
}

#[derive(Default)]
pub struct WorkloadState {
    /// It knows more than the stored one, having seen each change as it happened.
    pub baseline: Baseline,
    pub changes: Changes,
    /// The changes that called for no restart. A kubelet may yet report a container that was starting at the time.
    passed: Changes,
    pub gathered: Gathered,
    /// The first change since the last decision.
    unsettled_since: Option<Instant>,
    /// By other means than a reload.
    template_changed: Option<Instant>,
    first_seen: Option<Instant>,
    /// The sources that it has been restarted for as they are now. One restart is enough, even if it is undone.
    answered: BTreeSet<SourceName>,
    failures: u32,
    not_before: Option<Instant>,
    erasures: u8,
    has_failed_to_store: bool,
    last_complaint: String,
    pub is_linted: bool,
    pub is_stale: bool,
}

/// Of the keys that the workload consumes.
pub fn digest(workload: &Workload, name: &SourceName, source: Option<&Source>) -> Option<String> {
    Some(source?.plain_digest(&workload.keys_of(name)))
}

impl WorkloadState {
    pub fn open(now: Instant) -> Self {
        Self {
            first_seen: Some(now),
            ..Self::default()
        }
    }

    pub fn follow(&mut self, before: &Workload, after: &Workload, now: Instant) {
        let stamped = |workload: &Workload| workload.markers.own.as_ref().map(|stamp| stamp.at);
        if before.template_digest != after.template_digest && stamped(before) == stamped(after) {
            self.template_changed = Some(now);
        }
        if !before.baseline.is_empty() && after.baseline.is_empty() {
            self.erasures = self.erasures.saturating_add(1);
        } else if before.baseline != after.baseline && !before.baseline.is_empty() {
            self.erasures = 0;
        }
        self.is_linted &= before.lints == after.lints;
    }

    /// Takes from the stored baseline the sources that are not known here yet.
    pub fn learn(&mut self, workload: &Workload) {
        for (name, history) in Baseline::parse(&workload.baseline).0 {
            self.baseline.0.entry(name).or_insert(history);
        }
    }

    pub fn is_baseline_unwelcome(&self) -> bool {
        self.erasures >= MOST_ERASURES
    }

    pub fn note(&mut self, name: &SourceName, change: Pending) {
        self.unsettled_since.get_or_insert(change.at);
        self.answered.remove(name);
        let earlier = self.changes.remove(name);
        self.changes.insert(
            name.clone(),
            earlier.map_or(change.clone(), |earlier| earlier.followed_by(&change)),
        );
    }

    pub fn decide(
        &mut self,
        workload: &Workload,
        status: &WorkloadStatus,
        snapshot: &NamespaceSnapshot,
        settings: &WatchSettings,
        now: Instant,
    ) -> Decision {
        if let Some(time) = self
            .settles_at(settings.quiet)
            .max(self.not_before)
            .filter(|time| *time > now)
        {
            return Decision::Wait(time);
        }
        self.unsettled_since = None;

        let (mut causes, mut changed) = (Vec::new(), Vec::new());
        for source in status.sources.iter().filter(|source| source.rule.reloads()) {
            let name = &source.source;
            let digest = digest(
                workload,
                name,
                snapshot.sources.get(name).map(|source| &**source),
            );
            let has_changed = self
                .net_change(name, digest)
                .is_some_and(|change| self.counts(name, change, settings));
            let is_unanswered = has_changed && !self.has_new_template(workload, source, settings);
            let unanswered = self.changes.get(name).filter(|_| is_unanswered);
            let is_due = if is_batch(&workload.id) {
                is_unanswered
            } else if status.has_present_pods {
                let passed = self.passed.get(name);
                let passed = passed.filter(|_| !self.is_marked_for(workload, source, settings));
                let is_in_doubt = |change| {
                    !name.is_class() && was_a_pod_starting(workload, change, snapshot, settings)
                };
                self.have_pods_missed(source, has_changed, settings)
                    || unanswered.into_iter().chain(passed).any(is_in_doubt)
            } else {
                is_unanswered && !status.awaits_new_pods
            };
            if is_due {
                causes.push(name.clone());
            } else if has_changed {
                changed.push(name.clone());
                if let Some(change) = unanswered {
                    self.passed.insert(name.clone(), change.clone());
                }
                // Another watcher's restart counts as ours would.
                if self.is_marked_for(workload, source, settings) {
                    self.answered.insert(name.clone());
                }
            }
        }

        let is_template_new = self
            .template_changed
            .or(self.first_seen)
            .is_some_and(|time| now - time < CONTROLLER_LAG);
        if causes.is_empty() && changed.is_empty() {
            Decision::Nothing
        } else if causes.is_empty() {
            Decision::UpToDate(changed)
        } else if workload.progress == Progress::Unseen && is_template_new && status.pods > 0 {
            Decision::Wait(now + SHORTEST_RETRY)
        } else {
            Decision::Restart(causes)
        }
    }

    fn settles_at(&self, quiet: Duration) -> Option<Instant> {
        let last = self.changes.values().map(|change| change.at).max()?;
        Some((last + quiet).min(self.unsettled_since? + quiet * MOST_QUIET_PERIODS))
    }

    fn net_change(&self, name: &SourceName, now: Option<String>) -> Option<Change> {
        match (&self.changes.get(name)?.before, &now) {
            (before, now) if before == now => None,
            (None, _) => Some(Change::Created),
            (_, None) => Some(Change::Deleted),
            _ => Some(Change::Edited),
        }
    }

    fn counts(&self, name: &SourceName, change: Change, settings: &WatchSettings) -> bool {
        let has_returned = change == Change::Created
            && self
                .changes
                .get(name)
                .is_some_and(|change| change.has_existed);
        settings.reacts_to(change) || has_returned
    }

    fn have_pods_missed(
        &self,
        source: &SourceStatus,
        has_changed: bool,
        settings: &WatchSettings,
    ) -> bool {
        let name = &source.source;
        let Some(staleness) = &source.due else {
            return false;
        };
        if !staleness
            .change
            .is_some_and(|change| self.counts(name, change, settings))
        {
            return false;
        }
        if has_changed || (staleness.is_certain() && self.changes.contains_key(name)) {
            return true;
        }
        let is_enough = match settings.catch_up {
            CatchUp::Certain => staleness.is_certain(),
            CatchUp::Likely => true,
            CatchUp::Off => false,
        };
        is_enough && !self.answered.contains(name)
    }

    /// Whether it has been restarted for the source as that is now, and not for the same data before another change.
    fn is_marked_for(
        &self,
        workload: &Workload,
        source: &SourceStatus,
        settings: &WatchSettings,
    ) -> bool {
        let name = &source.source;
        let change = self.changes.get(name).or(self.passed.get(name));
        workload
            .markers
            .record_of(name)
            .is_some_and(|(record, at)| {
                let age = change
                    .zip(at)
                    .map(|(change, at)| change.written.duration_since(at));
                let is_older = age.is_some_and(|age| {
                    age.is_positive() && age.unsigned_abs() > settings.tolerance
                });
                Some(&record.hash) == source.hash.as_ref() && !is_older
            })
    }

    /// Whether the template has been marked for the change, or was edited along with it.
    fn has_new_template(
        &self,
        workload: &Workload,
        source: &SourceStatus,
        settings: &WatchSettings,
    ) -> bool {
        if self.is_marked_for(workload, source, settings) {
            return true;
        }
        let times = self.template_changed.zip(self.changes.get(&source.source));
        !is_batch(&workload.id)
            && times.is_some_and(|(edited, change)| edited + settings.quiet >= change.at)
    }

    pub fn note_restart(&mut self, causes: &[SourceName]) {
        self.answered.extend(
            causes
                .iter()
                .filter(|name| !self.changes.contains_key(name))
                .cloned(),
        );
        self.passed.clear();
        self.forget_failures();
    }

    /// Nothing calls for a restart any more.
    pub fn note_calm(&mut self) {
        self.changes.clear();
        self.last_complaint.clear();
    }

    pub fn is_first_failure_to_store(&mut self) -> bool {
        !std::mem::replace(&mut self.has_failed_to_store, true)
    }

    fn forget_failures(&mut self) {
        self.failures = 0;
        self.not_before = None;
        self.last_complaint.clear();
    }

    /// Takes back the changes that a write was meant to answer.
    pub fn take_back(&mut self, unanswered: Changes) {
        for (name, change) in unanswered {
            let whole = change.followed_by(self.changes.get(&name).unwrap_or(&change));
            self.changes.insert(name, whole);
        }
    }

    /// Says when to try again.
    pub fn note_failure(&mut self, unanswered: Changes, now: Instant) -> Instant {
        self.take_back(unanswered);
        let retry = now + retry_pause(self.failures);
        self.failures = self.failures.saturating_add(1);
        *self.not_before.insert(retry)
    }

    /// Whether it differs from the last, and so is worth saying.
    pub fn is_new_complaint(&mut self, text: &str) -> bool {
        std::mem::replace(&mut self.last_complaint, text.into()) != text
    }
}

/// A kubelet reads a source a moment before the container's start, so such a pod may have either version.
fn was_a_pod_starting(
    workload: &Workload,
    change: &Pending,
    snapshot: &NamespaceSnapshot,
    settings: &WatchSettings,
) -> bool {
    if change.before.is_none() {
        return false;
    }
    let pods = snapshot.pods_of(&workload.id);
    let present = pods
        .iter()
        .filter(|pod| !workload.has_superseded(pod, snapshot.set_of(pod)));
    present.flat_map(|pod| &pod.containers).any(|container| {
        let start = &container.start;
        let distance = start.at.duration_since(change.written).unsigned_abs();
        start.pod_created <= change.written && distance <= settings.tolerance
    })
}

fn retry_pause(failures: u32) -> Duration {
    SHORTEST_RETRY
        .saturating_mul(2u32.saturating_pow(failures))
        .min(LONGEST_RETRY)
}
