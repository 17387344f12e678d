//! Listing a set of objects and then watching it, through dropped, expired and silent watches.

use super::{
    Cluster, Error, Query, Status,
    client::{Call, decode},
    resource::escape,
    retry::backoff,
};
use crate::manifest::Object;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::Value;
use std::time::{Duration, Instant};
use tokio::time::{sleep, timeout};

/// A quiet watch cannot be told from a dead one, so it is reopened after this long. That costs one request.
pub const WHILE_WAITING: Duration = Duration::from_secs(10);
/// The same for a process that runs for days. The server sends a bookmark about once a minute.
pub const LONG_RUNNING: Duration = Duration::from_secs(90);

pub enum Change<T> {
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
        mut report: impl FnMut(Change<T>),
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
                        report(Change::Listed(objects, listed_at));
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
                    report(Change::Expired);
                }
                // The list itself has outlived its snapshot, which is no refusal.
                Err(error) if error.code() == Some(410) => report(Change::Interrupted(error)),
                // A server that has just restarted refuses everyone until it has loaded its RBAC rules and CRDs.
                Err(error) if error.is_refusal() && failures <= 2 => return error,
                Err(error) if error.is_refusal() && failures > 30 => return error,
                Err(error) => report(Change::Interrupted(error)),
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
        report: &mut impl FnMut(Change<T>),
    ) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Event {
            r#type: String,
            object: Value,
        }
        let parameters = format!(
            "watch=true&allowWatchBookmarks=true&resourceVersion={}",
            escape(version)
        );
        let Ok(opened) = timeout(quiet, self.open(&Call::get(query.url(&parameters)), true)).await
        else {
            return Ok(());
        };
        let (mut body, mut pending) = (opened?, Vec::new());
        report(Change::Watching);
        while let Ok(Some(frame)) = timeout(quiet, body.frame()).await {
            let Ok(data) = frame
                .map_err(|error| self.connection_error(&*error))?
                .into_data()
            else {
                continue;
            };
            for piece in data.split_inclusive(|byte| *byte == b'\n') {
                pending.extend_from_slice(piece);
                if !piece.ends_with(b"\n") {
                    continue;
                }
                let Event { r#type, object } = decode(&std::mem::take(&mut pending))?;
                if r#type == "ERROR" {
                    return Err(Error::Api(Box::new(
                        Status::deserialize(object).unwrap_or_default(),
                    )));
                }
                *version = object.resource_version().into();
                let change = match r#type.as_str() {
                    "BOOKMARK" => None,
                    "DELETED" => keep(object).map(Change::Deleted),
                    _ => keep(object).map(Change::Updated),
                };
                change.into_iter().for_each(&mut *report);
            }
        }
        Ok(())
    }
}
