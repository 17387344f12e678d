//! One namespace as the reflectors have shown it, and which workloads each event concerns.

use super::{
    reflector::{Item, Seen},
    settings::{Kind, WatchSettings},
    workload_state::{Pending, WorkloadState, digest},
};
use crate::{
    manifest::{ObjectId, pod::SourceKind},
    reload::{
        assess::Assessor,
        index::Index,
        mount::Mount,
        pod::Pod,
        snapshot::{NamespaceSnapshot, ReadCoverage},
        source::{Source, SourceName},
        staleness::Change,
        workload::Workload,
    },
};
use jiff::{SignedDuration, Timestamp};
use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::{Duration, Instant},
};

/// How long a deleted source is remembered, so that its return counts as a change.
const MOURNING: Duration = Duration::from_secs(24 * 3600);
/// How long the event of a write may take to arrive, with the error in our idea of the server's clock.
const DELIVERY: SignedDuration = SignedDuration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    /// In the first list, which tells of no change.
    First,
    /// It has changed at some time since it was last seen.
    Late,
    AsItHappens,
}

/// The circumstances in which an event is taken in.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub settings: &'a WatchSettings,
    pub read_coverage: ReadCoverage,
    pub arrival: Arrival,
    /// On the API server's clock.
    pub time: Timestamp,
    pub now: Instant,
}

impl<'a> Moment<'a> {
    pub fn assessor(&self, snapshot: &'a NamespaceSnapshot) -> Assessor<'a> {
        Assessor {
            snapshot,
            read_coverage: self.read_coverage,
            tolerance: self.settings.tolerance,
            now: self.time,
            auto_reload_all: self.settings.auto_reload_all,
        }
    }
}

/// What follows from one event.
#[derive(Default)]
pub struct CacheEffect {
    /// The workloads that need a look.
    pub concerned: Vec<ObjectId>,
    /// The source whose data has changed, if one has.
    pub change: Option<(SourceName, Change)>,
}

impl CacheEffect {
    fn on(concerned: Vec<ObjectId>) -> Self {
        Self {
            concerned,
            change: None,
        }
    }
}

#[derive(Default)]
pub struct Cache {
    pub snapshot: NamespaceSnapshot,
    pub workload_states: HashMap<ObjectId, WorkloadState>,
    consumers: Index<SourceName, ObjectId>,
    /// The workloads that name sources by a pattern.
    with_wildcards: HashSet<ObjectId>,
    /// Deleted sources that had consumers, each with the time of its deletion.
    graves: HashMap<SourceName, (Instant, Box<Source>)>,
}

impl Cache {
    pub fn is_empty(&self) -> bool {
        self.snapshot.is_empty() && self.graves.is_empty()
    }

    pub fn forget_old_graves(&mut self, now: Instant) {
        self.graves
            .retain(|_, (deleted, _)| now - *deleted < MOURNING);
        self.snapshot
            .gone
            .retain(|name, _| self.graves.contains_key(name));
    }

    pub fn names(&self, kind: Kind) -> Vec<String> {
        let snapshot = &self.snapshot;
        match kind {
            Kind::Source(kind) => {
                let own = snapshot.sources.keys().filter(|name| name.kind == kind);
                own.map(|name| name.name.clone()).collect()
            }
            Kind::Workload { group, kind } => {
                let own = snapshot
                    .workloads()
                    .filter(|workload| workload.id.is(group, kind));
                own.map(|workload| workload.id.name.clone()).collect()
            }
            Kind::Mount => snapshot.mount_names().cloned().collect(),
            Kind::Pod => snapshot.pod_names().cloned().collect(),
            Kind::ReplicaSet => snapshot.set_names().cloned().collect(),
            Kind::Namespace => Vec::new(),
        }
    }

    pub fn take(&mut self, kind: Kind, Seen { id, item }: Seen, moment: &Moment) -> CacheEffect {
        match (kind, item) {
            (Kind::Source(kind), Some(Item::Source(source))) => {
                self.change_source(SourceName::new(kind, &id.name), Some(source), moment)
            }
            (Kind::Source(kind), _) => {
                self.change_source(SourceName::new(kind, &id.name), None, moment)
            }
            (_, Some(Item::Workload(workload))) => self.put_workload(*workload, moment),
            (Kind::Workload { .. }, _) => self.remove_workload(&id),
            (_, Some(Item::Mount(mount))) => self.put_mount(&id.name, *mount, moment),
            (Kind::Mount, _) => {
                self.snapshot.remove_mount(&id.name);
                CacheEffect::default()
            }
            (_, Some(Item::Pod(pod))) => {
                let owner = self.owner_of(&pod);
                self.snapshot.put_pod(*pod);
                CacheEffect::on(vec![owner])
            }
            (Kind::Pod, _) => {
                let gone = self.snapshot.remove_pod(&id.name);
                CacheEffect::on(gone.iter().map(|pod| self.owner_of(pod)).collect())
            }
            // Whatever changes a set changes its owner's status too.
            (_, Some(Item::ReplicaSet(set))) => {
                self.snapshot.put_set(&id, set);
                CacheEffect::default()
            }
            (Kind::ReplicaSet, _) => {
                self.snapshot.remove_set(&id);
                CacheEffect::default()
            }
            (Kind::Namespace, _) => CacheEffect::default(),
        }
    }

    fn owner_of(&self, pod: &Pod) -> ObjectId {
        self.snapshot.principal(&pod.owner).clone()
    }

    pub fn put_workload(&mut self, workload: Workload, moment: &Moment) -> CacheEffect {
        let id = workload.id.clone();
        let before = self
            .snapshot
            .workload(&id)
            .filter(|before| before.uid == workload.uid);
        match before.zip(self.workload_states.get_mut(&id)) {
            // The reply to a write of ours has overtaken the watch.
            Some((before, _))
                if moment.arrival == Arrival::AsItHappens && workload.version < before.version =>
            {
                return CacheEffect::default();
            }
            Some((before, workload_state)) => workload_state.follow(before, &workload, moment.now),
            None => {
                _ = self
                    .workload_states
                    .insert(id.clone(), WorkloadState::open(moment.now))
            }
        }
        self.unindex(&id);
        for name in workload.known_sources() {
            self.consumers.insert(name, id.clone());
        }
        if workload.has_wildcards() {
            self.with_wildcards.insert(id.clone());
        }
        self.snapshot.put_workload(workload);
        CacheEffect::on(
            self.snapshot
                .borrowers_of(&id)
                .chain([&id])
                .cloned()
                .collect(),
        )
    }

    fn remove_workload(&mut self, id: &ObjectId) -> CacheEffect {
        self.unindex(id);
        self.snapshot.remove_workload(id);
        self.workload_states.remove(id);
        CacheEffect::on(vec![id.clone()])
    }

    fn unindex(&mut self, id: &ObjectId) {
        for name in self
            .snapshot
            .workload(id)
            .map(Workload::known_sources)
            .unwrap_or_default()
        {
            self.consumers.remove(&name, id);
        }
        self.with_wildcards.remove(id);
    }

    fn consumers_of(&self, name: &SourceName) -> Vec<ObjectId> {
        let direct = self.consumers.get(name).chain(&self.with_wildcards);
        let all: BTreeSet<&ObjectId> = direct
            .flat_map(|id| self.snapshot.borrowers_of(id).chain([id]))
            .collect();
        let involved = all.into_iter().filter(|id| {
            self.snapshot
                .workload(id)
                .is_some_and(|workload| workload.involves(name))
        });
        involved.cloned().collect()
    }

    fn put_mount(&mut self, name: &String, mut mount: Mount, moment: &Moment) -> CacheEffect {
        let before = self.snapshot.remove_mount(name);
        let is_rotated = before.is_some_and(|before| mount.follow(&before, moment.time));
        let class = SourceName::new(SourceKind::SecretProviderClass, &mount.class);
        let owner = self.snapshot.pod(&mount.pod).map(|pod| self.owner_of(pod));
        self.snapshot.put_mount(name, mount);
        if !is_rotated {
            return CacheEffect::on(owner.into_iter().collect());
        }

        // The other workloads that mount the class have mounts of their own, which may never be rotated.
        let mut concerned = self.consumers_of(&class);
        let mounts_it = |id: &ObjectId| {
            self.snapshot
                .workload(id)
                .is_some_and(|workload| workload.uses_of(&class).next().is_some())
        };
        concerned.retain(|id| {
            owner
                .as_ref()
                .is_none_or(|owner| owner == id || !mounts_it(id))
        });
        for id in &concerned {
            if let Some(workload_state) = self.workload_states.get_mut(id) {
                workload_state.note(
                    &class,
                    Pending {
                        before: Some("earlier versions".into()),
                        has_existed: true,
                        at: moment.now,
                        written: moment.time,
                    },
                );
            }
        }
        CacheEffect {
            concerned,
            change: Some((class, Change::Edited)),
        }
    }

    fn change_source(
        &mut self,
        name: SourceName,
        mut after: Option<Box<Source>>,
        moment: &Moment,
    ) -> CacheEffect {
        let settings = moment.settings;
        let before = self.snapshot.sources.remove(&name);
        let grave = after.as_ref().and_then(|_| self.graves.remove(&name));
        let former = before
            .as_deref()
            .or(grave.as_ref().map(|(_, source)| &**source));
        if let (Some(former), Some(after)) = (former, &mut after) {
            after.succeed(former);
        }

        // Under a selector, a source that comes or goes may only have been labelled. The flags say how to take that.
        let sees_all = settings.source_selector.is_empty();
        let was_gone = self.snapshot.gone.remove(&name).is_some();
        let was_absent =
            before.is_none() && (sees_all || was_gone || (former.is_none() && settings.on_create));
        let is_absent = after.is_none() && (sees_all || settings.on_delete);

        let mut effect = CacheEffect::on(self.consumers_of(&name));
        let is_ignored = former
            .into_iter()
            .chain(after.as_deref())
            .any(|source| source.flags.ignore);
        if moment.arrival != Arrival::First && !name.is_class() && !is_ignored {
            let step = Step {
                name: &name,
                former,
                was_absent,
                after: after.as_deref(),
                is_absent,
            };
            for id in &effect.concerned {
                self.tell(id, &step, moment);
            }
            effect.change = step.change().map(|change| (name.clone(), change));
        }

        match (after, before) {
            (Some(after), _) => _ = self.snapshot.sources.insert(name, after),
            (None, Some(before)) if !effect.concerned.is_empty() => {
                self.snapshot
                    .gone
                    .extend(is_absent.then(|| (name.clone(), before.flags)));
                self.graves.insert(name, (moment.now, before));
            }
            (None, _) => {}
        }
        effect
    }

    fn tell(&mut self, id: &ObjectId, step: &Step, moment: &Moment) {
        let (Some(workload), Some(workload_state)) =
            (self.snapshot.workload(id), self.workload_states.get_mut(id))
        else {
            return;
        };
        let before = step.former.filter(|_| !step.was_absent);
        let is_known =
            (before.is_some() || step.was_absent) && (step.after.is_some() || step.is_absent);
        if moment.arrival == Arrival::AsItHappens && is_known {
            workload_state.learn(workload);
            let assessor = Assessor {
                now: step.time(moment.time),
                ..moment.assessor(&self.snapshot)
            };
            assessor.witness(
                workload,
                step.name,
                before,
                step.after,
                &mut workload_state.baseline,
            );
        }

        // Unless its deletion was acted on, a source that returns is compared with what it was.
        let before = digest(
            workload,
            step.name,
            if moment.settings.on_delete {
                before
            } else {
                step.former
            },
        );
        if step.was_absent || before != digest(workload, step.name, step.after) {
            workload_state.note(
                step.name,
                Pending {
                    before,
                    has_existed: step.former.is_some(),
                    at: moment.now,
                    written: step.time(moment.time),
                },
            );
        }
    }
}

/// A source on both sides of a write.
struct Step<'a> {
    name: &'a SourceName,
    /// As it was last seen, even if it has been deleted since.
    former: Option<&'a Source>,
    was_absent: bool,
    after: Option<&'a Source>,
    is_absent: bool,
}

impl Step<'_> {
    fn change(&self) -> Option<Change> {
        match (self.former, self.after) {
            (None, None) => None,
            (None, Some(_)) => Some(Change::Created),
            (Some(_), None) => Some(Change::Deleted),
            (Some(former), Some(after)) => {
                (former.plain_digest(&[]) != after.plain_digest(&[])).then_some(Change::Edited)
            }
        }
    }

    /// The write's own time if it has left one, since its event may be old.
    fn time(&self, now: Timestamp) -> Timestamp {
        let earlier = self.former.and_then(|source| source.written(&[]));
        match self.after.and_then(|source| source.written(&[])) {
            Some(written) if written.duration_since(now) > DELIVERY => now,
            Some(written) if Some(written) > earlier || now.duration_since(written) < DELIVERY => {
                written
            }
            _ => now,
        }
    }
}
