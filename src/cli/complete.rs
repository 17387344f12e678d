//! Answering kubectl's completion protocol: a candidate on each line, then `:N` with Cobra's directive.

use super::Session;
use crate::{
    cluster::{Cluster, Query},
    controlplane::components,
    inventory::listing,
    manifest::{GroupKind, Object, pod::SourceKind},
    output::console::{out, plain},
    reload::{ReloadTarget, workload},
};
use clap::{Arg, Command, FromArgMatches};
use std::{sync::Arc, time::Duration};

/// Someone is waiting at a prompt.
const DEADLINE: Duration = Duration::from_millis(1500);
const FILES: u8 = 0;
const NO_SPACE: u8 = 2;
const NO_FILES: u8 = 4;
const FOLDERS: u8 = 16;

/// The last of `words` is the one being completed.
pub async fn run(mut root: Command, words: &[String]) {
    root.build();
    let (current, before) = words
        .split_last()
        .map_or(("", words), |(last, before)| (last.as_str(), before));
    let (mut command, mut pending, mut connection) = (&root, None::<&Arg>, vec!["kstack"]);
    for word in before {
        let (name, value) = word
            .split_once('=')
            .map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
        let flag = pending.or_else(|| find_flag(command, name));
        connection.extend(
            flag.filter(|flag| flag.is_global_set())
                .map(|_| word.as_str()),
        );
        if pending.take().is_none() {
            pending = flag.filter(|flag| {
                value.is_none() && flag.get_action().takes_values() && !flag.is_require_equals_set()
            });
            command = command.find_subcommand(word).unwrap_or(command);
        }
    }
    let lenient = root
        .clone()
        .ignore_errors(true)
        .try_get_matches_from(connection);
    let session = lenient
        .ok()
        .and_then(|matches| Session::from_arg_matches(&matches).ok())
        .unwrap_or_default();
    let attached = current
        .split_once('=')
        .and_then(|(name, value)| Some((find_flag(command, name)?, value)));
    let described = |name: String, help: Option<&clap::builder::StyledStr>| {
        format!(
            "{name}\t{}",
            help.map(ToString::to_string).unwrap_or_default()
        )
    };
    let (prefix, (candidates, directive)) = match pending.map(|flag| (flag, current)).or(attached) {
        Some((flag, prefix)) => (prefix, values(flag, prefix, &session).await),
        None if current.starts_with('-') => {
            let flags = command.get_arguments().filter_map(|flag| {
                Some(described(
                    format!("--{}", flag.get_long()?),
                    flag.get_help(),
                ))
            });
            (current, (flags.collect(), NO_FILES))
        }
        None => match command.get_positionals().next() {
            Some(positional) => (current, values(positional, current, &session).await),
            None => (
                current,
                (
                    command
                        .get_subcommands()
                        .map(|sub| described(sub.get_name().into(), sub.get_about()))
                        .collect(),
                    NO_FILES,
                ),
            ),
        },
    };
    candidates
        .iter()
        .filter(|candidate| candidate.starts_with(prefix))
        .for_each(out);
    out(format!(":{directive}"));
}

fn find_flag<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|flag| {
        flag.get_long()
            .is_some_and(|long| word.strip_prefix("--") == Some(long))
            || flag
                .get_short()
                .is_some_and(|short| word == format!("-{short}"))
    })
}

async fn values(argument: &Arg, prefix: &str, session: &Session) -> (Vec<String>, u8) {
    let sources = SourceKind::ALL.map(SourceKind::group_kind);
    let types = workload::kinds()
        .chain(sources)
        .map(|kind| format!("{}/", kind.kind.to_lowercase()));
    let live = async |kind: Option<GroupKind>| {
        tokio::time::timeout(DEADLINE, names(session, kind))
            .await
            .ok()
            .flatten()
            .unwrap_or_default()
    };
    let placeholder = argument
        .get_value_names()
        .and_then(|names| names.first())
        .map_or("", |name| name.as_str());
    let candidates = match argument.get_id().as_str() {
        "namespace" | "namespaces" | "namespaces_to_ignore" => {
            live(Some(GroupKind::new("", "Namespace"))).await
        }
        "context" => session
            .connection
            .options()
            .context_names()
            .unwrap_or_default(),
        "stack" => live(None).await,
        "cluster_name" => live(Some(GroupKind::new("cluster.x-k8s.io", "Cluster"))).await,
        "component" => components::ALL
            .iter()
            .map(|component| component.suffix.into())
            .collect(),
        "targets" => {
            let Some((typed, _)) = prefix.split_once('/') else {
                return (types.collect(), NO_FILES | NO_SPACE);
            };
            let Ok(target) = format!("{typed}/any").parse::<ReloadTarget>() else {
                return (Vec::new(), NO_FILES);
            };
            live(Some(target.group_kind()))
                .await
                .iter()
                .map(|name| format!("{typed}/{name}"))
                .collect()
        }
        _ if placeholder == "DIR" => return (Vec::new(), FOLDERS),
        _ if placeholder == "FILE" || placeholder == "PATH" => return (Vec::new(), FILES),
        _ => argument
            .get_possible_values()
            .iter()
            .map(|value| value.get_name().into())
            .collect(),
    };
    (candidates.iter().map(plain).collect(), NO_FILES)
}

/// The names of a kind's objects, or without one, of the stacks. Any failure is just an empty answer.
async fn names(session: &Session, kind: Option<GroupKind>) -> Option<Vec<String>> {
    let cluster = Cluster::connect(
        session.connection.options().resolve().ok()?,
        Arc::new(|_| {}),
    )
    .await
    .ok()?;
    let Some(kind) = kind else {
        return Some(
            listing::list(&cluster, cluster.namespace())
                .await
                .ok()?
                .into_iter()
                .map(|stack| stack.name)
                .collect(),
        );
    };
    let query = Query::new(
        cluster.discover().await.ok()?.find(&kind, None)?,
        cluster.namespace(),
    )
    .metadata_only();
    cluster
        .list_as(&query, |object| Some(object.name().into()))
        .await
        .ok()
}
