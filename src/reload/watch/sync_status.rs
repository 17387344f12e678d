//! How far the cache can be trusted: which reflectors have been listed, and which are in step with the server.

use super::settings::{Kind, WatchSettings};
use crate::{
    manifest::pod::SourceKind,
    reload::snapshot::{PodCoverage, ReadCoverage, SourceCoverage},
};
use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

/// How long a watch that is opened again may take to tell what was missed, or that it cannot.
const REPLAY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncState {
    /// The first list is under way.
    Starting,
    /// The first list has failed, and is no longer waited for.
    Unlisted,
    InStep,
    /// It has been listed, but changes are being missed.
    Behind,
}

pub struct SyncStatus {
    /// By kind, and then by the namespace that is followed.
    reflectors: HashMap<Kind, HashMap<String, SyncState>>,
    /// That of a kind of source which is in step.
    coverage: SourceCoverage,
    /// When a reflector that was behind last got a watch again, by the namespace that it follows.
    resumptions: HashMap<String, Instant>,
}

impl SyncStatus {
    pub fn new(settings: &WatchSettings) -> Self {
        let mut reflectors = HashMap::new();
        for kind in settings.kinds() {
            let scopes = settings.scopes(kind).into_iter();
            reflectors.insert(
                kind,
                scopes.map(|scope| (scope, SyncState::Starting)).collect(),
            );
        }
        let coverage = if settings.source_selector.is_empty() {
            SourceCoverage::All
        } else {
            SourceCoverage::Some
        };
        Self {
            reflectors,
            coverage,
            resumptions: HashMap::new(),
        }
    }

    /// A kind that is not followed stands as one that cannot be listed does.
    pub fn sync_state(&self, kind: Kind, namespace: &str) -> SyncState {
        let scopes = self.reflectors.get(&kind);
        let found = scopes.and_then(|scopes| scopes.get(namespace).or(scopes.get("")));
        found.copied().unwrap_or(SyncState::Unlisted)
    }

    pub fn set(&mut self, kind: Kind, scope: &str, sync_state: SyncState) {
        self.reflectors
            .entry(kind)
            .or_default()
            .insert(scope.into(), sync_state);
    }

    pub fn note_resumption(&mut self, scope: &str, now: Instant) {
        self.resumptions.insert(scope.into(), now);
    }

    /// Until then, a look could take new pods to have read old data.
    pub fn replays_until(&self, namespace: &str) -> Option<Instant> {
        let resumed = self
            .resumptions
            .get(namespace)
            .max(self.resumptions.get(""));
        resumed.map(|resumed| *resumed + REPLAY)
    }

    pub fn has_started_in(&self, namespace: &str) -> bool {
        self.reflectors
            .keys()
            .all(|kind| self.sync_state(*kind, namespace) != SyncState::Starting)
    }

    pub fn has_started(&self) -> bool {
        self.reflectors
            .values()
            .flat_map(HashMap::values)
            .all(|sync_state| *sync_state != SyncState::Starting)
    }

    /// Whether no change to a ConfigMap or a Secret, anywhere, would be heard of.
    pub fn is_deaf(&self) -> bool {
        let kinds = [SourceKind::ConfigMap, SourceKind::Secret].map(Kind::Source);
        let mut sync_states = kinds
            .iter()
            .filter_map(|kind| self.reflectors.get(kind))
            .flat_map(HashMap::values)
            .peekable();
        sync_states.peek().is_some()
            && sync_states
                .all(|sync_state| matches!(sync_state, SyncState::Unlisted | SyncState::Behind))
    }

    pub fn read_coverage(&self, namespace: &str) -> ReadCoverage {
        ReadCoverage {
            sources: SourceKind::ALL.map(|kind| {
                match self.sync_state(Kind::Source(kind), namespace) {
                    SyncState::InStep => self.coverage,
                    // New pods would be taken to have read the old data.
                    _ => SourceCoverage::LeftOut,
                }
            }),
            pods: match self.sync_state(Kind::Pod, namespace) {
                SyncState::InStep | SyncState::Behind => PodCoverage::Read,
                SyncState::Starting | SyncState::Unlisted => PodCoverage::Unread,
            },
        }
    }
}
