//! What a failing container has written: its termination message, and the end of its log.

use super::pods;
use crate::{
    cluster::{Cluster, Resource},
    manifest::{
        Json, Object, ObjectId,
        pod::{self, SourceKind},
        sensitive,
    },
};
use futures::future::join_all;
use serde_json::Value;
use std::collections::BTreeSet;

const LOG_LINES: usize = 10;
const MESSAGE_LINES: usize = 5;

/// Headings, with the container's own lines indented below them.
pub async fn last_words(cluster: &Cluster, pod: &Value) -> Vec<String> {
    let run = pods::first_failed_run(pod);
    let Some(container) = run
        .as_ref()
        .map(|run| run.container)
        .or(pods::first_unready_container(pod))
    else {
        return Vec::new();
    };
    let place = format!("pod/{}, container {container}", pod.name());
    if let Err(secret) = learn_secrets(cluster, pod).await {
        return vec![format!(
            "the log of {place} is not shown: it may quote secret/{secret}, which cannot be read to mask it"
        )];
    }
    let mut lines = Vec::new();
    if let Some(run) = &run {
        lines.extend(quote(
            &format!("termination message of {place}:"),
            run.end["message"].text(),
            MESSAGE_LINES,
        ));
    }
    let is_previous = run.is_some_and(|run| run.is_previous);
    if let Ok(log) = cluster
        .log_tail(&pod.id(), container, is_previous, LOG_LINES)
        .await
    {
        let which = if is_previous { "previous log" } else { "log" };
        lines.extend(quote(&format!("{which} of {place}:"), &log, LOG_LINES));
    }
    lines
}

/// A program may print what it was given, and that need not be in the input. The error names a Secret that is unknown.
pub async fn learn_secrets(cluster: &Cluster, pod: &Value) -> Result<(), String> {
    let secrets = pod::references(&pod["spec"]).filter(|source| source.kind == SourceKind::Secret);
    let names: BTreeSet<&str> = secrets.map(|source| source.name).collect();
    let reads = names.into_iter().map(async |name| {
        let id = ObjectId::new("", "Secret", pod.namespace(), name);
        let secret = cluster
            .get(&Resource::builtin("", "Secret"), &id)
            .await
            .map_err(|_| name.to_owned())?;
        sensitive::register_secret(&secret.unwrap_or_default());
        Ok(())
    });
    join_all(reads).await.into_iter().collect()
}

fn quote(heading: &str, text: &str, most: usize) -> Vec<String> {
    // Masked whole, before anything is cut, so that no part of a value survives.
    let masked = sensitive::redact(text);
    let lines: Vec<&str> = masked
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    if lines.is_empty() {
        return Vec::new();
    }
    let last = &lines[lines.len().saturating_sub(most)..];
    let quoted = last
        .iter()
        .map(|line| format!("  | {}", line.trim_end().replace('\t', "    ")));
    [heading.to_owned()].into_iter().chain(quoted).collect()
}
