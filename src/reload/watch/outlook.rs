//! How far the cache can be trusted: which feeds have been listed, and which are in step with the server.

use super::settings::{Kind, Settings};
use crate::{
    manifest::pod::SourceKind,
    reload::scene::{Coverage, PodSight, Sight},
};
use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

/// How long a watch that is opened again may take to tell what was missed, or that it cannot.
const REPLAY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The first list is under way.
    Starting,
    /// The first list has failed, and is no longer waited for.
    Unlisted,
    InStep,
    /// It has been listed, but changes are being missed.
    Behind,
}

pub struct Outlook {
    /// By kind, and then by the namespace that is followed.
    feeds: HashMap<Kind, HashMap<String, Standing>>,
    /// That of a kind of source which is in step.
    coverage: Coverage,
    /// When a feed that was behind last got a watch again, by the namespace that it follows.
    resumptions: HashMap<String, Instant>,
}

impl Outlook {
    pub fn new(settings: &Settings) -> Self {
        let mut feeds = HashMap::new();
        for kind in settings.kinds() {
            let scopes = settings.scopes(kind).into_iter();
            feeds.insert(
                kind,
                scopes.map(|scope| (scope, Standing::Starting)).collect(),
            );
        }
        let coverage = if settings.source_selector.is_empty() {
            Coverage::All
        } else {
            Coverage::Some
        };
        Self {
            feeds,
            coverage,
            resumptions: HashMap::new(),
        }
    }

    /// A kind that is not followed stands as one that cannot be listed does.
    pub fn standing(&self, kind: Kind, namespace: &str) -> Standing {
        let scopes = self.feeds.get(&kind);
        let found = scopes.and_then(|scopes| scopes.get(namespace).or(scopes.get("")));
        found.copied().unwrap_or(Standing::Unlisted)
    }

    pub fn set(&mut self, kind: Kind, scope: &str, standing: Standing) {
        self.feeds
            .entry(kind)
            .or_default()
            .insert(scope.into(), standing);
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
        self.feeds
            .keys()
            .all(|kind| self.standing(*kind, namespace) != Standing::Starting)
    }

    pub fn has_started(&self) -> bool {
        self.feeds
            .values()
            .flat_map(HashMap::values)
            .all(|standing| *standing != Standing::Starting)
    }

    /// Whether no change to a ConfigMap or a Secret, anywhere, would be heard of.
    pub fn is_deaf(&self) -> bool {
        let kinds = [SourceKind::ConfigMap, SourceKind::Secret].map(Kind::Source);
        let mut standings = kinds
            .iter()
            .filter_map(|kind| self.feeds.get(kind))
            .flat_map(HashMap::values)
            .peekable();
        standings.peek().is_some()
            && standings.all(|standing| matches!(standing, Standing::Unlisted | Standing::Behind))
    }

    pub fn sight(&self, namespace: &str) -> Sight {
        Sight {
            sources: SourceKind::ALL.map(|kind| {
                match self.standing(Kind::Source(kind), namespace) {
                    Standing::InStep => self.coverage,
                    // New pods would be taken to have read the old data.
                    _ => Coverage::LeftOut,
                }
            }),
            pods: match self.standing(Kind::Pod, namespace) {
                Standing::InStep | Standing::Behind => PodSight::Read,
                Standing::Starting | Standing::Unlisted => PodSight::Unread,
            },
        }
    }
}
