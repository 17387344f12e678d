//! One namespace as the feeds have shown it, and which workloads each piece of news concerns.

use super::{
    dossier::{Dossier, Pending, digest},
    feed::{Item, Seen},
    settings::{Kind, Settings},
};
use crate::{
    manifest::{ObjectId, pod::SourceKind},
    reload::{
        assess::Assessor,
        finding::Change,
        index::Index,
        mount::Mount,
        pod::Pod,
        scene::{Scene, Sight},
        source::{Source, SourceName},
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
/// How long the news of a write may take to arrive, with the error in our idea of the server's clock.
const DELIVERY: SignedDuration = SignedDuration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    /// In the first list, which tells of no change.
    First,
    /// It has changed at some time since it was last seen.
    Late,
    AsItHappens,
}

/// The circumstances in which news is taken in.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub settings: &'a Settings,
    pub sight: Sight,
    pub arrival: Arrival,
    /// On the API server's clock.
    pub time: Timestamp,
    pub now: Instant,
}

impl<'a> Moment<'a> {
    pub fn assessor(&self, scene: &'a Scene) -> Assessor<'a> {
        Assessor {
            scene,
            sight: self.sight,
            tolerance: self.settings.tolerance,
            now: self.time,
            auto_reload_all: self.settings.auto_reload_all,
        }
    }
}

/// What follows from one piece of news.
#[derive(Default)]
pub struct Effect {
    /// The workloads that need a look.
    pub concerned: Vec<ObjectId>,
    /// The source whose data has changed, if one has.
    pub change: Option<(SourceName, Change)>,
}

impl Effect {
    fn on(concerned: Vec<ObjectId>) -> Self {
        Self {
            concerned,
            change: None,
        }
    }
}

#[derive(Default)]
pub struct Cache {
    pub scene: Scene,
    pub dossiers: HashMap<ObjectId, Dossier>,
    consumers: Index<SourceName, ObjectId>,
    /// The workloads that name sources by a pattern.
    with_wildcards: HashSet<ObjectId>,
    /// Deleted sources that had consumers, each with the time of its deletion.
    graves: HashMap<SourceName, (Instant, Box<Source>)>,
}

impl Cache {
    pub fn is_empty(&self) -> bool {
        self.scene.is_empty() && self.graves.is_empty()
    }

    pub fn forget_old_graves(&mut self, now: Instant) {
        self.graves
            .retain(|_, (deleted, _)| now - *deleted < MOURNING);
        self.scene
            .gone
            .retain(|name, _| self.graves.contains_key(name));
    }

    pub fn names(&self, kind: Kind) -> Vec<String> {
        let scene = &self.scene;
        match kind {
            Kind::Source(kind) => {
                let own = scene.sources.keys().filter(|name| name.kind == kind);
                own.map(|name| name.name.clone()).collect()
            }
            Kind::Workload { group, kind } => {
                let own = scene
                    .workloads()
                    .filter(|workload| workload.id.is(group, kind));
                own.map(|workload| workload.id.name.clone()).collect()
            }
            Kind::Mount => scene.mount_names().cloned().collect(),
            Kind::Pod => scene.pod_names().cloned().collect(),
            Kind::ReplicaSet => scene.set_names().cloned().collect(),
            Kind::Namespace => Vec::new(),
        }
    }

    pub fn take(&mut self, kind: Kind, Seen { id, item }: Seen, moment: &Moment) -> Effect {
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
                self.scene.remove_mount(&id.name);
                Effect::default()
            }
            (_, Some(Item::Pod(pod))) => {
                let owner = self.owner_of(&pod);
                self.scene.put_pod(*pod);
                Effect::on(vec![owner])
            }
            (Kind::Pod, _) => {
                let gone = self.scene.remove_pod(&id.name);
                Effect::on(gone.iter().map(|pod| self.owner_of(pod)).collect())
            }
            // Whatever changes a set changes its owner's status too.
            (_, Some(Item::ReplicaSet(set))) => {
                self.scene.put_set(&id, set);
                Effect::default()
            }
            (Kind::ReplicaSet, _) => {
                self.scene.remove_set(&id);
                Effect::default()
            }
            (Kind::Namespace, _) => Effect::default(),
        }
    }

    fn owner_of(&self, pod: &Pod) -> ObjectId {
        self.scene.principal(&pod.owner).clone()
    }

    pub fn put_workload(&mut self, workload: Workload, moment: &Moment) -> Effect {
        let id = workload.id.clone();
        let before = self
            .scene
            .workload(&id)
            .filter(|before| before.uid == workload.uid);
        match before.zip(self.dossiers.get_mut(&id)) {
            // The reply to a write of ours has overtaken the watch.
            Some((before, _))
                if moment.arrival == Arrival::AsItHappens && workload.version < before.version =>
            {
                return Effect::default();
            }
            Some((before, dossier)) => dossier.follow(before, &workload, moment.now),
            None => _ = self.dossiers.insert(id.clone(), Dossier::open(moment.now)),
        }
        self.unindex(&id);
        for name in workload.known_sources() {
            self.consumers.insert(name, id.clone());
        }
        if workload.has_wildcards() {
            self.with_wildcards.insert(id.clone());
        }
        self.scene.put_workload(workload);
        Effect::on(self.scene.borrowers_of(&id).chain([&id]).cloned().collect())
    }

    fn remove_workload(&mut self, id: &ObjectId) -> Effect {
        self.unindex(id);
        self.scene.remove_workload(id);
        self.dossiers.remove(id);
        Effect::on(vec![id.clone()])
    }

    fn unindex(&mut self, id: &ObjectId) {
        for name in self
            .scene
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
            .flat_map(|id| self.scene.borrowers_of(id).chain([id]))
            .collect();
        let involved = all.into_iter().filter(|id| {
            self.scene
                .workload(id)
                .is_some_and(|workload| workload.involves(name))
        });
        involved.cloned().collect()
    }

    fn put_mount(&mut self, name: &String, mut mount: Mount, moment: &Moment) -> Effect {
        let before = self.scene.remove_mount(name);
        let is_rotated = before.is_some_and(|before| mount.follow(&before, moment.time));
        let class = SourceName::new(SourceKind::SecretProviderClass, &mount.class);
        let owner = self.scene.pod(&mount.pod).map(|pod| self.owner_of(pod));
        self.scene.put_mount(name, mount);
        if !is_rotated {
            return Effect::on(owner.into_iter().collect());
        }

        // The other workloads that mount the class have mounts of their own, which may never be rotated.
        let mut concerned = self.consumers_of(&class);
        let mounts_it = |id: &ObjectId| {
            self.scene
                .workload(id)
                .is_some_and(|workload| workload.uses_of(&class).next().is_some())
        };
        concerned.retain(|id| {
            owner
                .as_ref()
                .is_none_or(|owner| owner == id || !mounts_it(id))
        });
        for id in &concerned {
            if let Some(dossier) = self.dossiers.get_mut(id) {
                dossier.note(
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
        Effect {
            concerned,
            change: Some((class, Change::Edited)),
        }
    }

    fn change_source(
        &mut self,
        name: SourceName,
        mut after: Option<Box<Source>>,
        moment: &Moment,
    ) -> Effect {
        let settings = moment.settings;
        let before = self.scene.sources.remove(&name);
        let grave = after.as_ref().and_then(|_| self.graves.remove(&name));
        let former = before
            .as_deref()
            .or(grave.as_ref().map(|(_, source)| &**source));
        if let (Some(former), Some(after)) = (former, &mut after) {
            after.succeed(former);
        }

        // Under a selector, a source that comes or goes may only have been labelled. The flags say how to take that.
        let sees_all = settings.source_selector.is_empty();
        let was_gone = self.scene.gone.remove(&name).is_some();
        let was_absent =
            before.is_none() && (sees_all || was_gone || (former.is_none() && settings.on_create));
        let is_absent = after.is_none() && (sees_all || settings.on_delete);

        let mut effect = Effect::on(self.consumers_of(&name));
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
            (Some(after), _) => _ = self.scene.sources.insert(name, after),
            (None, Some(before)) if !effect.concerned.is_empty() => {
                self.scene
                    .gone
                    .extend(is_absent.then(|| (name.clone(), before.flags)));
                self.graves.insert(name, (moment.now, before));
            }
            (None, _) => {}
        }
        effect
    }

    fn tell(&mut self, id: &ObjectId, step: &Step, moment: &Moment) {
        let (Some(workload), Some(dossier)) = (self.scene.workload(id), self.dossiers.get_mut(id))
        else {
            return;
        };
        let before = step.former.filter(|_| !step.was_absent);
        let is_known =
            (before.is_some() || step.was_absent) && (step.after.is_some() || step.is_absent);
        if moment.arrival == Arrival::AsItHappens && is_known {
            dossier.learn(workload);
            let assessor = Assessor {
                now: step.time(moment.time),
                ..moment.assessor(&self.scene)
            };
            assessor.witness(
                workload,
                step.name,
                before,
                step.after,
                &mut dossier.baseline,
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
            dossier.note(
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

    /// The write's own time if it has left one, since the news of it may be old.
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
