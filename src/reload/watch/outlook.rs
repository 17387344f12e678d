//! How far the cache can be trusted: which feeds have been listed, and which are in step with the server.

use super::settings::{Kind, Settings};
use crate::{
    manifest::pod::SourceKind,
    reload::scene::{Coverage, PodSight, Sight},
};
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The first list is under way.
    Starting,
    /// There has been no list, and none is to be waited for.
    Refused,
    InStep,
    /// It has been listed, but changes are being missed.
    Behind,
}

pub struct Outlook {
    /// By kind, and then by the namespace that is followed.
    feeds: HashMap<Kind, HashMap<String, Standing>>,
    /// That of a kind of source which is in step.
    coverage: Coverage,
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
        Self { feeds, coverage }
    }

    /// A kind that is not followed stands as a refused one does.
    pub fn standing(&self, kind: Kind, namespace: &str) -> Standing {
        let scopes = self.feeds.get(&kind);
        let found = scopes.and_then(|scopes| scopes.get(namespace).or(scopes.get("")));
        found.copied().unwrap_or(Standing::Refused)
    }

    pub fn set(&mut self, kind: Kind, scope: &str, standing: Standing) {
        self.feeds
            .entry(kind)
            .or_default()
            .insert(scope.into(), standing);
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
            && standings.all(|standing| matches!(standing, Standing::Refused | Standing::Behind))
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
                Standing::Starting | Standing::Refused => PodSight::Unread,
            },
        }
    }
}
