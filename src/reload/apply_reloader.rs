//! What an apply does for reloading in one cluster: it keeps baselines, restarts consumers, and finds those left stale.

use super::{
    applied::{Applied, Part},
    assess::{Assessor, DEFAULT_TOLERANCE},
    baseline::Baseline,
    event::Event,
    keeper::{self, Update},
    reader::SnapshotReader,
    restart::{Restart, Restarter},
    snapshot::{NamespaceSnapshot, ReadCoverage},
    source::SourceName,
    status::{Aim, RestartRequest, WorkloadStatus},
    trigger::Trigger,
    workload::{self, Progress, Workload},
};
use crate::{
    cluster::{DryRun, Error},
    manifest::{ObjectId, text::some_of},
    readiness::karmada,
};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
};

const NAMESPACES_AT_ONCE: usize = 16;

#[derive(Debug)]
pub struct Affected {
    pub workload: ObjectId,
    pub sources: Vec<SourceName>,
}

#[derive(Default)]
pub struct Reloaded {
    pub restarts: Vec<Restart>,
    /// Those for which no restart was tried.
    pub left_stale: Vec<Affected>,
    /// Whether one of those is the apply's to restart, and so should be looked at by the next run too.
    pub has_stale_consumers: bool,
}

/// Goes with one apply, from before its first write to after its last.
pub struct ApplyReloader {
    /// False with `--reload=false`.
    restarts: bool,
    /// What was seen before the first write, even if it could not be stored.
    baselines: RefCell<HashMap<ObjectId, Baseline>>,
    salts: RefCell<HashMap<ObjectId, String>>,
    /// What [`Self::look_ahead`] has found to store.
    updates: RefCell<Option<Vec<Update>>>,
}

/// Which workloads are looked for, besides the input's own consumers of what is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    /// The consumers of changed data.
    Changes,
    /// Those of all the input's sources, since an earlier run may have left work.
    All,
}

impl ApplyReloader {
    pub fn new(restarts: bool) -> Self {
        Self {
            restarts,
            baselines: RefCell::default(),
            salts: RefCell::default(),
            updates: RefCell::default(),
        }
    }

    /// The workloads that may be restarted, whatever their pods do meanwhile.
    pub async fn candidates(
        &self,
        trigger: &Trigger<'_>,
        foreseen: &Applied,
        search: Search,
    ) -> Result<Vec<ObjectId>, Error> {
        let mut found = Vec::new();
        for (namespace, part) in &foreseen.parts {
            if !self.restarts || (search == Search::Changes && !part.has_changed_data()) {
                continue;
            }
            let snapshot =
                find_workloads(&reader(trigger, namespace), trigger, part, search).await?;
            let due = in_order(&snapshot).into_iter().filter(|workload| {
                !self
                    .restartable(part, workload, part.concerning(workload))
                    .is_empty()
            });
            found.extend(due.map(|workload| workload.id.clone()));
        }
        Ok(found)
    }

    /// Does the reading for [`Self::prepare`], which needs no lock. After a failure, that reads again.
    pub async fn look_ahead(&self, trigger: &Trigger<'_>, foreseen: &Applied) {
        let updates = self.first_updates(trigger, foreseen).await;
        if updates.is_err() {
            // Or the second reading would take them for stored ones.
            self.baselines.take();
        }
        self.updates.replace(updates.ok());
    }

    /// Before the first write: notes what the pods run on and which restarts are to come, so that a later run can
    /// finish this one.
    pub async fn prepare(&self, trigger: &Trigger<'_>, foreseen: &Applied) -> Result<(), Error> {
        let updates = match self.updates.take() {
            Some(updates) => updates,
            None => self.first_updates(trigger, foreseen).await?,
        };
        store(trigger, updates).await;
        Ok(())
    }

    async fn first_updates(
        &self,
        trigger: &Trigger<'_>,
        foreseen: &Applied,
    ) -> Result<Vec<Update>, Error> {
        let changing = foreseen
            .parts
            .iter()
            .filter(|(_, part)| part.has_written_sources());
        let mut updates = Vec::new();
        let note = |part: &Part, workload: &Workload, status: WorkloadStatus| {
            let mut pending = workload.pending.clone();
            pending.extend(self.restartable(part, workload, part.concerning(workload)));
            if keeps_baseline(part, workload) {
                updates.extend(Update::with_pending(workload, &status, &pending));
            }
            self.baselines
                .borrow_mut()
                .insert(status.id, status.baseline);
        };
        self.assess_all(trigger, changing, Search::Changes, note)
            .await?;
        Ok(updates)
    }

    /// Restarts one workload of the input if its pods have missed a change, and leaves the wait to the caller.
    pub async fn restart_one(
        &self,
        trigger: &Trigger<'_>,
        part: &Part,
        live: &Value,
    ) -> Result<Option<Restart>, Error> {
        let workload = Workload::read(live, trigger.restarter.keys);
        if self
            .restartable(part, &workload, part.concerning(&workload))
            .is_empty()
        {
            return Ok(None);
        }
        let mut snapshot = NamespaceSnapshot::default();
        snapshot.put_workload(workload.clone());
        let namespace = &workload.id.namespace;
        let read_coverage = self
            .surround(&reader(trigger, namespace), namespace, part, &mut snapshot)
            .await?;
        let status = self.assess(trigger, &snapshot, read_coverage, &workload);
        let causes = self.restartable(part, &workload, part.missed(&workload, &status, false));
        if causes.is_empty() || status.awaits_new_pods {
            return Ok(None);
        }
        let restart = trigger.start(&status.request(causes)).await;
        // The restart has stored a newer one.
        self.baselines.borrow_mut().remove(&workload.id);
        Ok(Some(restart))
    }

    /// After the last write: makes the restarts that are left, waits for them, and brings the baselines up to date.
    pub async fn finish(
        &self,
        trigger: &Trigger<'_>,
        applied: &Applied,
        search: Search,
    ) -> anyhow::Result<Reloaded> {
        let is_preview = trigger.restarter.dry_run != DryRun::None;
        let keeps_baselines = !is_preview && !karmada::is_served(trigger.catalog);
        let parts = applied.parts.iter().filter(|(_, part)| {
            let is_searched = search == Search::All && !part.sources.is_empty();
            let has_baselines = keeps_baselines && !part.is_idle() && !part.needs_no_look();
            part.has_changed_data() || is_searched || has_baselines
        });
        let mut reloaded = Reloaded::default();
        let (mut requests, mut updates) = (Vec::new(), Vec::new());
        let decide = |part: &Part, workload: &Workload, status: WorkloadStatus| {
            let mut missed = part.missed(workload, &status, is_preview);
            if let Some(request) = self.request(part, workload, &status, &missed, is_preview) {
                return requests.push(request);
            }
            let mut pending = workload.pending.clone();
            pending.retain(|name| !part.sources.contains_key(name) || missed.contains(name));
            if !is_preview
                && keeps_baseline(part, workload)
                && (!part.is_idle() || pending != workload.pending)
            {
                updates.extend(Update::with_pending(workload, &status, &pending));
            }
            missed.extend(part.stale_on(workload, &status));
            if !missed.is_empty() && (workload.is_held_back || !status.awaits_new_pods) {
                missed.sort();
                missed.dedup();
                reloaded.has_stale_consumers |=
                    missed.iter().any(|name| part.may_restart(workload, name));
                reloaded.left_stale.push(Affected {
                    workload: status.id,
                    sources: missed,
                });
            }
        };
        let assessing = self.assess_all(trigger, parts, search, decide);
        let mut unreadable = trigger.stop.finishing(assessing).await??;
        for (id, sources) in applied.parts.values().flat_map(Part::stale_unmanaged) {
            let workload = id.clone();
            reloaded.left_stale.push(Affected { workload, sources });
        }
        // Without pods, the changed keys decide.
        unreadable.remove("Pod");
        if !unreadable.is_empty() && applied.parts.values().any(Part::has_changed_data) {
            (trigger.events)(Event::Warning(&format!(
                "no permission to list {}, so consumers of the changes outside the input may be missed",
                some_of(unreadable, 6)
            )));
        }
        store(trigger, updates).await;
        reloaded.restarts = trigger.run(&requests).await;
        Ok(reloaded)
    }

    fn request(
        &self,
        part: &Part,
        workload: &Workload,
        status: &WorkloadStatus,
        missed: &[SourceName],
        is_preview: bool,
    ) -> Option<RestartRequest> {
        let causes = self.restartable(part, workload, missed.to_vec());
        if causes.is_empty() {
            let unfinished = self.restartable(part, workload, part.unfinished(workload, status));
            return (!unfinished.is_empty()).then(|| RestartRequest {
                aim: Aim::Follow,
                ..status.request(unfinished)
            });
        }
        let mut request = status.request(causes);
        // The preview has not added what is missing.
        request.obstacle.take_if(|_| is_preview);
        if status.awaits_new_pods {
            request.aim = Aim::Follow;
        }
        Some(request)
    }

    fn restartable(
        &self,
        part: &Part,
        workload: &Workload,
        mut names: Vec<SourceName>,
    ) -> Vec<SourceName> {
        names.retain(|name| self.restarts && part.may_restart(workload, name));
        names
    }

    /// Assesses each workload that the apply is concerned with. Gives the kinds that could not be listed.
    async fn assess_all<'p>(
        &self,
        trigger: &Trigger<'_>,
        parts: impl Iterator<Item = (&'p String, &'p Part)>,
        search: Search,
        mut each: impl FnMut(&Part, &Workload, WorkloadStatus),
    ) -> Result<BTreeSet<String>, Error> {
        let reads = stream::iter(parts).map(async |(namespace, part)| {
            let reader = reader(trigger, namespace);
            let mut snapshot = find_workloads(&reader, trigger, part, search).await?;
            let read_coverage = self
                .surround(&reader, namespace, part, &mut snapshot)
                .await?;
            Ok::<_, Error>((part, snapshot, read_coverage, reader.unreadable()))
        });
        let mut reads = reads.buffered(NAMESPACES_AT_ONCE);
        let mut unreadable = BTreeSet::new();
        while let Some((part, snapshot, read_coverage, kinds)) = reads.try_next().await? {
            unreadable.extend(kinds);
            for workload in in_order(&snapshot) {
                each(
                    part,
                    workload,
                    self.assess(trigger, &snapshot, read_coverage, workload),
                );
            }
        }
        Ok(unreadable)
    }

    fn assess(
        &self,
        trigger: &Trigger<'_>,
        snapshot: &NamespaceSnapshot,
        read_coverage: ReadCoverage,
        workload: &Workload,
    ) -> WorkloadStatus {
        let assessor = Assessor {
            snapshot,
            read_coverage,
            tolerance: DEFAULT_TOLERANCE,
            now: trigger.restarter.cluster.now(),
            auto_reload_all: false,
        };
        match self.baselines.borrow().get(&workload.id) {
            Some(baseline) => assessor.assess_from(workload, baseline.clone()),
            None => assessor.assess(workload),
        }
    }

    /// Adds the workloads' pods and sources to the snapshot.
    async fn surround(
        &self,
        reader: &SnapshotReader<'_>,
        namespace: &str,
        part: &Part,
        snapshot: &mut NamespaceSnapshot,
    ) -> Result<ReadCoverage, Error> {
        let is_named = |name: &&SourceName| {
            snapshot
                .workloads()
                .any(|workload| workload.has_wildcards() && workload.rules.names(name))
        };
        let named = part.sources.keys().filter(is_named).cloned().collect();
        // Old pods are told from new ones by their ReplicaSets, which a baseline alone has no need of.
        let needs_sets = snapshot.workloads().any(|workload| {
            !part.concerning(workload).is_empty()
                || part.may_keep_pods(workload)
                || workload.progress != Progress::Done
        });
        let read_coverage = reader.surround(snapshot, named, needs_sets).await?;
        // A Secret that the apply replaces has a new salt, and its digests can be compared only by way of the old.
        for (name, source) in &mut snapshot.sources {
            let mut salts = self.salts.borrow_mut();
            let first = salts
                .entry(name.id(namespace))
                .or_insert_with(|| source.salt.clone());
            source.former_salt = Some(first.clone()).filter(|salt| *salt != source.salt);
        }
        Ok(read_coverage)
    }
}

fn reader<'a>(trigger: &Trigger<'a>, namespace: &'a str) -> SnapshotReader<'a> {
    let Restarter { cluster, keys, .. } = trigger.restarter;
    SnapshotReader::new(cluster, trigger.catalog, keys, namespace)
}

async fn store(trigger: &Trigger<'_>, updates: Vec<Update>) {
    let storing = keeper::store(
        trigger.restarter.cluster,
        trigger.catalog,
        updates,
        trigger.events,
    );
    // The apply itself reports a stop.
    let _ = trigger.stop.unless(storing).await;
}

/// Nothing is written to a workload outside the input that has not opted in.
fn keeps_baseline(part: &Part, workload: &Workload) -> bool {
    part.has(&workload.id)
        || part
            .sources
            .keys()
            .any(|name| part.may_restart(workload, name))
}

async fn find_workloads(
    reader: &SnapshotReader<'_>,
    trigger: &Trigger<'_>,
    part: &Part,
    search: Search,
) -> Result<NamespaceSnapshot, Error> {
    let mut own: BTreeSet<&ObjectId> = part.touched_consumers().collect();
    if part.needs_no_look() {
        own.clear();
    }
    let mut snapshot = NamespaceSnapshot::default();
    if part.has_changed_data() || (search == Search::All && !part.sources.is_empty()) {
        let mut all = NamespaceSnapshot::default();
        let kinds = workload::kinds().filter(|kind| kind.group != "batch");
        for workload in reader.workloads(kinds, "").await? {
            all.put_workload(workload);
        }
        for workload in all.workloads() {
            let is_restartable = || {
                part.sources
                    .keys()
                    .any(|name| part.may_restart(workload, name))
            };
            if own.contains(&workload.id)
                || !part.concerning(workload).is_empty()
                || (search == Search::All && is_restartable())
            {
                snapshot.put_workload(workload.clone());
            }
        }
        // Those of the input can still be read one by one where their kind may not be listed.
        own.extend(part.consumers());
        own.retain(|id| reader.is_unreadable(&id.kind));
    }
    let wanted = own.into_iter().filter_map(|id| {
        let resource = trigger.catalog.find(&id.group_kind(), None)?;
        Some((resource.clone(), id.clone()))
    });
    for found in trigger
        .restarter
        .cluster
        .get_many(wanted.collect())
        .await
        .into_values()
    {
        if let Some(object) = found? {
            snapshot.put_workload(Workload::read(&object, trigger.restarter.keys));
        }
    }
    Ok(snapshot)
}

fn in_order(snapshot: &NamespaceSnapshot) -> Vec<&Workload> {
    let mut workloads: Vec<&Workload> = snapshot
        .workloads()
        .filter(|workload| !snapshot.is_represented(workload))
        .collect();
    workloads.sort_by_key(|workload| (&workload.id.name, &workload.id.kind));
    workloads
}
