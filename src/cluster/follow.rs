//! Listing a set of objects and then watching it, through dropped, expired and silent watches.

use super::{client::Cluster, error::Error, resource::Query, retry::backoff, sender::ReplyMode};
use crate::manifest::Object;
use futures::StreamExt;
use kube::core::WatchEvent;
use serde_json::Value;
use std::{pin::pin, time::Duration};
use tokio::time::{Instant, sleep, timeout};

/// A quiet watch cannot be told from a dead one, so it is reopened after this long. That costs one request.
pub const WHILE_WAITING: Duration = Duration::from_secs(10);
/// The same for a process that runs for days. The server sends a bookmark about once a minute.
pub const LONG_RUNNING: Duration = Duration::from_secs(90);

pub enum WatchChange<T> {
    /// The whole set, replacing whatever was known, and the resource version as of which it is so.
    Listed(Vec<T>, String),
    Updated(T),
    Deleted(T),
    /// Following is interrupted, and will be resumed.
    Interrupted(Error),
    /// Changes have been missed, and a new list follows.
    Expired,
    /// The server has accepted a watch, which ends any interruption.
    Watching,
}

impl Cluster {
    /// Reports what `keep` makes of each object and change. Returns only if the server refuses the list or watch.
    pub async fn follow<T>(
        &self,
        query: &Query,
        quiet: Duration,
        mut keep: impl FnMut(Value) -> Option<T>,
        mut report: impl FnMut(WatchChange<T>),
    ) -> Error {
        let (mut version, mut failures) = (None::<String>, 0);
        loop {
            let started = Instant::now();
            let result = match &mut version {
                Some(version) => {
                    self.watch(query, version, quiet, &mut keep, &mut report)
                        .await
                }
                None => match self.list_with_version(query, &mut keep).await {
                    Ok((objects, listed_at)) => {
                        version = Some(listed_at.clone());
                        report(WatchChange::Listed(objects, listed_at));
                        continue;
                    }
                    Err(error) => Err(error),
                },
            };
            failures = if started.elapsed() > Duration::from_secs(2) {
                1
            } else {
                failures + 1
            };
            match result {
                Ok(()) => {}
                // Too old, or from before a restore: only a new list can catch up.
                Err(error) if matches!(error.code(), Some(410 | 504)) && version.is_some() => {
                    version = None;
                    report(WatchChange::Expired);
                }
                // The list itself has outlived its snapshot, which is no refusal.
                Err(error) if error.code() == Some(410) => report(WatchChange::Interrupted(error)),
                // A server that has just restarted refuses everyone until it has loaded its RBAC rules and CRDs.
                Err(error) if error.is_refusal() && failures <= 2 => return error,
                Err(error) if error.is_refusal() && failures > 30 => return error,
                Err(error) => report(WatchChange::Interrupted(error)),
            }
            sleep(backoff(failures)).await;
        }
    }

    /// Streams one watch until it ends or goes quiet, advancing `version`.
    async fn watch<T>(
        &self,
        query: &Query,
        version: &mut String,
        quiet: Duration,
        keep: &mut impl FnMut(Value) -> Option<T>,
        report: &mut impl FnMut(WatchChange<T>),
    ) -> Result<(), Error> {
        let requests = query.resource.requests(&query.namespace);
        let request = self.prepare(
            requests.watch(&query.watch_params(), version)?,
            ReplyMode::Watch,
        );
        let Ok(opened) = timeout(quiet, self.client.request_events::<Value>(request)).await else {
            return Ok(());
        };
        let mut events = pin!(opened.map_err(|error| self.own_error(error))?);
        report(WatchChange::Watching);
        while let Ok(next) = timeout(quiet, events.next()).await {
            let (object, change): (Value, fn(T) -> WatchChange<T>) =
                match next.transpose().map_err(|error| self.own_error(error))? {
                    None => break,
                    Some(WatchEvent::Error(status)) => return Err((*status).into()),
                    Some(WatchEvent::Bookmark(bookmark)) => {
                        *version = bookmark.metadata.resource_version;
                        continue;
                    }
                    Some(WatchEvent::Deleted(object)) => (object, WatchChange::Deleted),
                    Some(WatchEvent::Added(object) | WatchEvent::Modified(object)) => {
                        (object, WatchChange::Updated)
                    }
                };
            *version = object.resource_version().into();
            if let Some(kept) = keep(object) {
                report(change(kept));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::{
        fake::{self, Reply},
        resource::Resource,
    };
    use serde_json::json;

    fn event(kind: &str, object: Value) -> String {
        format!("{}\n", json!({"type": kind, "object": object}))
    }

    fn at(version: &str) -> Value {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"resourceVersion": version}})
    }

    #[tokio::test(start_paused = true)]
    async fn a_watch_that_is_dropped_is_cut_goes_silent_or_expires_misses_nothing() {
        let (cluster, requests) = fake::scripted([
            Reply::list("1", &[at("1")]),
            Reply::HangUp,
            Reply::Whole(200, event("MODIFIED", at("2")) + r#"{"type": "MODIF"#),
            Reply::Endless(event("BOOKMARK", at("3")), Duration::from_secs(3600)),
            Reply::Whole(200, event("ERROR", json!({"code": 410}))),
            Reply::list("5", &[at("4")]),
            Reply::Endless(event("DELETED", at("6")), Duration::from_secs(3600)),
            Reply::refusal(403),
        ]);
        let mut seen = Vec::new();
        let report = |change: WatchChange<String>| match change {
            WatchChange::Listed(versions, _) => seen.push(format!("listed {}", versions.concat())),
            WatchChange::Updated(version) => seen.push(format!("updated {version}")),
            WatchChange::Deleted(version) => seen.push(format!("deleted {version}")),
            WatchChange::Interrupted(_) | WatchChange::Expired | WatchChange::Watching => {}
        };
        let query = Query::new(&Resource::builtin("", "ConfigMap"), "");
        let keep = |object: Value| Some(object.resource_version().into());
        assert!(
            cluster
                .follow(&query, WHILE_WAITING, keep, report)
                .await
                .is_forbidden()
        );
        assert_eq!(seen, ["listed 1", "updated 2", "listed 4", "deleted 6"]);
        let requests = requests.lock().unwrap();
        let resumed_at = requests
            .iter()
            .filter_map(|url| Some(url.split_once("resourceVersion=")?.1));
        assert_eq!(Vec::from_iter(resumed_at), ["1", "1", "2", "3", "5", "6"]);
    }
}
