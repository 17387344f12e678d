//! How many workloads roll at once, and when a change has broken too many of them.

use crate::manifest::ObjectId;
use std::{
    collections::{HashMap, HashSet, VecDeque},
    time::{Duration, Instant},
};

/// A write that hangs must not keep a slot from other namespaces.
const RESERVATION: Duration = Duration::from_secs(5);
/// One failure may be the workload's own.
pub const FAILURES_THAT_STOP: usize = 2;

#[derive(Debug, PartialEq)]
pub enum Admission {
    Go,
    /// It will come out of [`Pacer::grant`].
    InLine,
    /// One rollout has failed after the same change, and those under way are yet to show whether that was why.
    AskAgain,
    /// By the failures that followed a change to this source.
    Stopped(ObjectId),
}

struct Slot {
    since: Instant,
    /// The sources that a failure would be blamed on. `None` until the rollout has begun.
    suspects: Option<Vec<ObjectId>>,
}

pub struct Pacer {
    most: usize,
    /// Zero for none.
    timeout: Duration,
    slots: HashMap<ObjectId, Slot>,
    /// A line for each namespace. They take turns.
    lines: VecDeque<(String, VecDeque<ObjectId>)>,
    in_line: HashSet<ObjectId>,
    /// The suspects of each rollout that has failed, for as long as none of them has changed again.
    failures: Vec<Vec<ObjectId>>,
    /// The workloads that those failures have held back.
    stopped: HashSet<ObjectId>,
}

impl Pacer {
    pub fn new(most: usize, timeout: Duration) -> Self {
        Self {
            most,
            timeout,
            slots: HashMap::new(),
            lines: VecDeque::new(),
            in_line: HashSet::new(),
            failures: Vec::new(),
            stopped: HashSet::new(),
        }
    }

    pub fn admit(&mut self, id: &ObjectId, sources: &[ObjectId], now: Instant) -> Admission {
        for source in sources {
            let blamed = self
                .failures
                .iter()
                .filter(|suspects| suspects.contains(source));
            match blamed.count() {
                0 => {}
                FAILURES_THAT_STOP.. => {
                    self.stopped.insert(id.clone());
                    return Admission::Stopped(source.clone());
                }
                _ if self.is_on_trial(source) => return Admission::AskAgain,
                _ => {}
            }
        }
        if self.slots.contains_key(id) {
            return Admission::Go;
        }
        if self.slots.len() < self.most && self.lines.is_empty() {
            self.slots.insert(
                id.clone(),
                Slot {
                    since: now,
                    suspects: None,
                },
            );
            return Admission::Go;
        }
        if self.in_line.insert(id.clone()) {
            match self
                .lines
                .iter_mut()
                .find(|(namespace, _)| *namespace == id.namespace)
            {
                Some((_, line)) => line.push_back(id.clone()),
                None => self
                    .lines
                    .push_back((id.namespace.clone(), VecDeque::from([id.clone()]))),
            }
        }
        Admission::InLine
    }

    fn is_on_trial(&self, source: &ObjectId) -> bool {
        self.slots
            .values()
            .flat_map(|slot| slot.suspects.iter().flatten())
            .any(|suspect| suspect == source)
    }

    /// Reserves the free slots for the next in line.
    pub fn grant(&mut self, now: Instant) -> Vec<ObjectId> {
        self.slots
            .retain(|_, slot| slot.suspects.is_some() || now - slot.since < RESERVATION);
        let mut granted = Vec::new();
        while self.slots.len() < self.most
            && let Some((namespace, mut line)) = self.lines.pop_front()
            && let Some(id) = line.pop_front()
        {
            if !line.is_empty() {
                self.lines.push_back((namespace, line));
            }
            self.in_line.remove(&id);
            self.slots.entry(id.clone()).or_insert(Slot {
                since: now,
                suspects: None,
            });
            granted.push(id);
        }
        granted
    }

    /// Gives back a slot that was not used.
    pub fn cancel(&mut self, id: &ObjectId) {
        if !self.is_rolling(id) {
            self.slots.remove(id);
        }
    }

    pub fn begin(&mut self, id: &ObjectId, suspects: Vec<ObjectId>, now: Instant) {
        self.slots.insert(
            id.clone(),
            Slot {
                since: now,
                suspects: Some(suspects),
            },
        );
    }

    pub fn is_rolling(&self, id: &ObjectId) -> bool {
        self.slots
            .get(id)
            .is_some_and(|slot| slot.suspects.is_some())
    }

    /// `None` if it has none under way.
    pub fn age_of_rollout(&self, id: &ObjectId, now: Instant) -> Option<Duration> {
        let slot = self.slots.get(id).filter(|slot| slot.suspects.is_some())?;
        Some(now - slot.since)
    }

    pub fn end(&mut self, id: &ObjectId) {
        self.slots.remove(id);
    }

    pub fn fail(&mut self, id: &ObjectId) {
        let suspects = self.slots.remove(id).and_then(|slot| slot.suspects);
        self.failures
            .extend(suspects.filter(|suspects| !suspects.is_empty()));
    }

    pub fn overdue(&self, now: Instant) -> Vec<ObjectId> {
        let is_overdue = |slot: &Slot| {
            slot.suspects.is_some() && !self.timeout.is_zero() && now - slot.since >= self.timeout
        };
        self.slots
            .iter()
            .filter(|(_, slot)| is_overdue(slot))
            .map(|(id, _)| id.clone())
            .collect()
    }

    /// The source has changed again, which may mend whatever failed after it, even if others were suspected too.
    ///
    /// Gives the workloads that may ask again.
    pub fn acquit(&mut self, source: &ObjectId) -> HashSet<ObjectId> {
        for suspects in self
            .slots
            .values_mut()
            .filter_map(|slot| slot.suspects.as_mut())
        {
            if suspects.contains(source) {
                suspects.clear();
            }
        }
        let before = self.failures.len();
        self.failures.retain(|suspects| !suspects.contains(source));
        if self.failures.len() == before {
            return HashSet::new();
        }
        std::mem::take(&mut self.stopped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn id(namespace: &str, name: &str) -> ObjectId {
        ObjectId::new("apps", "Deployment", namespace, name)
    }

    #[test]
    fn namespaces_take_turns_at_the_slots() {
        let (mut pacer, now) = (Pacer::new(1, MINUTE), Instant::now());
        let all = [id("a", "0"), id("a", "1"), id("a", "2"), id("b", "0")];
        let admitted = all
            .iter()
            .filter(|id| pacer.admit(id, &[], now) == Admission::Go);
        let mut request: Vec<ObjectId> = admitted.cloned().collect();
        for turn in 0..3 {
            assert_eq!(pacer.grant(now), []);
            pacer.end(&request[turn]);
            request.extend(pacer.grant(now));
        }
        assert_eq!(
            request,
            [id("a", "0"), id("a", "1"), id("b", "0"), id("a", "2")]
        );
    }

    #[test]
    fn a_reservation_lapses_soon_and_a_rollout_only_at_its_timeout() {
        let (mut pacer, now) = (Pacer::new(1, MINUTE), Instant::now());
        let (hanging, next) = (id("a", "0"), id("b", "0"));
        assert_eq!(pacer.admit(&hanging, &[], now), Admission::Go);
        assert_eq!(pacer.admit(&next, &[], now), Admission::InLine);
        assert_eq!(pacer.grant(now + RESERVATION), [id("b", "0")]);
        pacer.begin(&next, Vec::new(), now);
        assert_eq!(pacer.overdue(now + MINUTE / 2), []);
        assert_eq!(pacer.overdue(now + MINUTE), [next]);
    }

    #[test]
    fn two_failures_stop_the_rest_until_the_source_changes_again() {
        let (mut pacer, now) = (Pacer::new(2, MINUTE), Instant::now());
        let sources = [ObjectId::new("", "ConfigMap", "a", "c")];
        for name in ["0", "1"] {
            pacer.begin(&id("a", name), sources.to_vec(), now);
        }
        pacer.fail(&id("a", "0"));
        assert_eq!(
            pacer.admit(&id("a", "2"), &sources, now),
            Admission::AskAgain
        );
        pacer.fail(&id("a", "1"));
        assert_eq!(
            pacer.admit(&id("a", "2"), &sources, now),
            Admission::Stopped(sources[0].clone())
        );
        assert_eq!(pacer.admit(&id("a", "other"), &[], now), Admission::Go);
        pacer.acquit(&sources[0]);
        assert_eq!(pacer.admit(&id("a", "2"), &sources, now), Admission::Go);
    }

    #[test]
    fn mending_one_suspect_frees_the_consumers_of_the_other() {
        let (mut pacer, now) = (Pacer::new(2, MINUTE), Instant::now());
        let sources = ["guilty", "innocent"].map(|name| ObjectId::new("", "ConfigMap", "a", name));
        for name in ["0", "1"] {
            pacer.begin(&id("a", name), sources.to_vec(), now);
            pacer.fail(&id("a", name));
        }
        let held = id("a", "2");
        assert_ne!(pacer.admit(&held, &sources[1..], now), Admission::Go);
        assert_eq!(pacer.acquit(&sources[0]), HashSet::from([held.clone()]));
        assert_eq!(pacer.admit(&held, &sources[1..], now), Admission::Go);
    }
}
