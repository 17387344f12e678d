//! The caches of all namespaces, kept in step with the reflectors.

use super::{
    cache::{Arrival, Cache, CacheEffect, Moment},
    reflector::{Seen, WatchEvent},
    settings::{Kind, WatchSettings},
    sync_status::{SyncState, SyncStatus},
};
use crate::{
    manifest::ObjectId,
    reload::{staleness::Change, workload::Workload},
};
use jiff::Timestamp;
use std::{
    collections::{HashMap, HashSet},
    time::Instant,
};

/// What an event calls for.
#[derive(Default)]
pub struct Consequences {
    /// Workloads that need a look, which can wait for more events.
    pub concerned: Vec<ObjectId>,
    /// Workloads that have just come into sight.
    pub revealed: Vec<ObjectId>,
    pub changed_sources: Vec<(ObjectId, Change)>,
}

impl Consequences {
    fn add(&mut self, namespace: &str, effect: CacheEffect) {
        self.concerned.extend(effect.concerned);
        self.changed_sources.extend(
            effect
                .change
                .map(|(name, change)| (name.id(namespace), change)),
        );
    }
}

pub struct Store<'a> {
    settings: &'a WatchSettings,
    pub sync_status: SyncStatus,
    pub caches: HashMap<String, Cache>,
    /// The namespaces that the selector picks.
    selected: HashSet<String>,
}

impl<'a> Store<'a> {
    pub fn new(settings: &'a WatchSettings) -> Self {
        Self {
            settings,
            sync_status: SyncStatus::new(settings),
            caches: HashMap::new(),
            selected: HashSet::new(),
        }
    }

    pub fn is_selected(&self, namespace: &str) -> bool {
        self.settings.namespace_selector.is_empty() || self.selected.contains(namespace)
    }

    pub fn workload(&self, id: &ObjectId) -> Option<&Workload> {
        self.caches.get(&id.namespace)?.snapshot.workload(id)
    }

    pub fn moment(&self, namespace: &str, arrival: Arrival, time: Timestamp) -> Moment<'a> {
        Moment {
            settings: self.settings,
            read_coverage: self.sync_status.read_coverage(namespace),
            arrival,
            time,
            now: Instant::now(),
        }
    }

    /// `time` is the API server's.
    pub fn take(
        &mut self,
        kind: Kind,
        scope: &str,
        watch_event: WatchEvent,
        time: Timestamp,
    ) -> Consequences {
        let before = self.sync_status.sync_state(kind, scope);
        let is_listed = matches!(before, SyncState::InStep | SyncState::Behind);
        let mut consequences = Consequences::default();
        let after = match watch_event {
            WatchEvent::Changed(seen) => {
                // Without the pods, a baseline cannot tell who saw the old data.
                let has_started = self.sync_status.has_started_in(&seen.id.namespace);
                let arrival = if has_started {
                    Arrival::AsItHappens
                } else {
                    Arrival::Late
                };
                self.put(kind, seen, arrival, time, &mut consequences);
                return consequences;
            }
            WatchEvent::Listed(all) => {
                let arrival = if is_listed {
                    Arrival::Late
                } else {
                    Arrival::First
                };
                for seen in self.missing_from(&all, kind, scope).into_iter().chain(all) {
                    self.put(kind, seen, arrival, time, &mut consequences);
                }
                SyncState::InStep
            }
            WatchEvent::Resumed => {
                if before == SyncState::Behind {
                    self.sync_status.note_resumption(scope, Instant::now());
                }
                SyncState::InStep
            }
            WatchEvent::Interrupted if is_listed => SyncState::Behind,
            // One kind that cannot be listed must not hold the others up.
            WatchEvent::Interrupted => SyncState::Unlisted,
        };
        self.sync_status.set(kind, scope, after);
        if after != before && after != SyncState::Behind {
            let started = self
                .caches_in(scope)
                .filter(|(namespace, _)| self.sync_status.has_started_in(namespace));
            consequences
                .revealed
                .extend(started.flat_map(|(_, cache)| cache.workload_states.keys().cloned()));
        }
        consequences
    }

    fn caches_in(&self, scope: &str) -> impl Iterator<Item = (&String, &Cache)> {
        self.caches
            .iter()
            .filter(move |(namespace, _)| scope.is_empty() || *namespace == scope)
    }

    /// The deletions that a new list implies.
    fn missing_from(&self, all: &[Seen], kind: Kind, scope: &str) -> Vec<Seen> {
        let present: HashSet<(&str, &str)> = all
            .iter()
            .map(|seen| (seen.id.namespace.as_str(), seen.id.name.as_str()))
            .collect();
        let mut known: Vec<(&str, String)> = Vec::new();
        if kind == Kind::Namespace {
            known.extend(self.selected.iter().map(|name| ("", name.clone())));
        }
        for (namespace, cache) in self.caches_in(scope) {
            known.extend(
                cache
                    .names(kind)
                    .into_iter()
                    .map(|name| (namespace.as_str(), name)),
            );
        }
        let resource = kind.resource();
        let missing = known
            .iter()
            .filter(|(namespace, name)| !present.contains(&(namespace, name)));
        missing
            .map(|(namespace, name)| Seen {
                id: ObjectId::new(&resource.group, &resource.kind, namespace, name),
                item: None,
            })
            .collect()
    }

    fn put(
        &mut self,
        kind: Kind,
        seen: Seen,
        arrival: Arrival,
        time: Timestamp,
        consequences: &mut Consequences,
    ) {
        if kind == Kind::Namespace {
            let name = seen.id.name;
            consequences.concerned.extend(
                self.caches
                    .get(&name)
                    .into_iter()
                    .flat_map(|cache| cache.workload_states.keys().cloned()),
            );
            match seen.item {
                Some(_) => self.selected.insert(name),
                None => self.selected.remove(&name),
            };
            return;
        }
        let namespace = seen.id.namespace.clone();
        let moment = self.moment(&namespace, arrival, time);
        let effect = self
            .caches
            .entry(namespace.clone())
            .or_default()
            .take(kind, seen, &moment);
        // The end of the first list reveals them all.
        if arrival != Arrival::First {
            consequences.add(&namespace, effect);
        }
    }

    /// Takes in the reply to a write, so that the next look need not wait for the watch.
    pub fn put_reply(&mut self, workload: Workload, time: Timestamp) {
        let moment = self.moment(&workload.id.namespace, Arrival::AsItHappens, time);
        let is_still_there = self
            .workload(&workload.id)
            .is_some_and(|cached| cached.uid == workload.uid);
        if is_still_there && let Some(cache) = self.caches.get_mut(&workload.id.namespace) {
            cache.put_workload(workload, &moment);
        }
    }

    pub fn tidy(&mut self, now: Instant) {
        self.caches.retain(|_, cache| {
            cache.forget_old_graves(now);
            !cache.is_empty()
        });
    }

    pub fn stale_workloads(&self) -> usize {
        self.caches
            .values()
            .flat_map(|cache| cache.workload_states.values())
            .filter(|workload_state| workload_state.is_stale)
            .count()
    }
}
