//! Reloader's job: restart the workloads that opted in whenever one of their sources changes.

mod changes;

use super::{
    Event, Events,
    pause::{self, Resumption},
    restart::{Causes, Ending, Restart, Restarter, WRITE, whole_seconds},
    snapshot::Reader,
    source::{Flags, Mount, SourceName},
    staleness::State,
    status::Assessor,
    workload::Workload,
};
use crate::{
    cluster::{DryRun, Error, Query, Resource, follow},
    manifest::{
        GroupKind, Object, ObjectId,
        pod::SourceKind,
        text::{random_suffix, some_of},
    },
};
use anyhow::{Result, anyhow};
use changes::{Change, Changes, Seen};
use futures::{
    StreamExt,
    stream::{self, FuturesUnordered},
};
use jiff::Timestamp;
use serde_json::json;
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet, HashMap},
    convert::Infallible,
    time::{Duration, Instant},
};
use tokio::time::sleep;

const TICK: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_secs(3);
const PARALLEL: usize = 8;

pub struct Settings {
    /// One empty name for all.
    pub namespaces: Vec<String>,
    pub ignored_namespaces: Vec<String>,
    pub namespace_selector: String,
    pub source_selector: String,
    /// Lower-case plurals of sources and workloads.
    pub ignored_kinds: Vec<String>,
    pub auto_reload_all: bool,
    pub on_create: bool,
    pub on_delete: bool,
    pub quiet: Duration,
    pub tolerance: Duration,
}

pub struct Watcher<'a> {
    restarter: Restarter<'a>,
    settings: &'a Settings,
    events: Events<'a>,
    changes: RefCell<Changes>,
    /// When each paused Deployment is due to be resumed.
    pauses: RefCell<HashMap<ObjectId, Timestamp>>,
    /// Restarts that failed, and when to try them again.
    retries: RefCell<HashMap<ObjectId, (Instant, Causes)>>,
    /// Each warning is given once, until things work again.
    warned: RefCell<BTreeSet<String>>,
}

impl<'a> Watcher<'a> {
    pub fn new(restarter: Restarter<'a>, settings: &'a Settings, events: Events<'a>) -> Self {
        let changes = Changes::new(settings.quiet, settings.on_create, settings.on_delete).into();
        Self {
            restarter,
            settings,
            events,
            changes,
            pauses: RefCell::default(),
            retries: RefCell::default(),
            warned: RefCell::default(),
        }
    }

    /// Ends only if the server refuses to let the sources be watched.
    pub async fn run(&self) -> Result<Infallible> {
        let class = SourceKind::SecretProviderClass;
        let kinds = [
            (SourceKind::ConfigMap, "ConfigMap"),
            (SourceKind::Secret, "Secret"),
            (class, Mount::KIND),
        ];
        let watched = kinds
            .into_iter()
            .filter(|(kind, _)| !self.is_ignored(kind.plural()));
        let resources = watched.filter_map(|(source, kind)| {
            self.restarter
                .catalog
                .find(&GroupKind::new(source.group(), kind), None)
        });
        let in_each_namespace = |resource| {
            self.settings
                .namespaces
                .iter()
                .map(move |namespace| Query::new(resource, namespace))
        };
        let queries: Vec<Query> = resources
            .flat_map(in_each_namespace)
            .map(|query| query.labelled(&self.settings.source_selector))
            .collect();
        let unlisted = Cell::new(queries.len());
        let mut feeds: FuturesUnordered<_> = queries
            .iter()
            .map(|query| self.feed(query, &unlisted))
            .collect();
        let refusal = async {
            while let Some((query, error)) = feeds.next().await {
                let plural = &query.resource.plural;
                if query.resource.kind != Mount::KIND {
                    return anyhow!(
                        "cannot watch {plural}: {error}; --resources-to-ignore={plural} goes on without them"
                    );
                }
                self.warn(format!("CSI rotations are not watched: {error}"));
            }
            anyhow!("there is nothing left to watch")
        };
        tokio::select! {
            error = refusal => Err(error),
            result = self.act(&unlisted) => result,
        }
    }

    fn is_ignored(&self, plural: &str) -> bool {
        self.settings
            .ignored_kinds
            .iter()
            .any(|ignored| ignored == plural)
    }

    fn warn(&self, text: String) {
        if self.warned.borrow_mut().insert(text.clone()) {
            (self.events)(Event::Warning(&text));
        }
    }

    async fn feed<'q>(&self, query: &'q Query, unlisted: &Cell<usize>) -> (&'q Query, Error) {
        let mut is_first = true;
        let is_covered = |id: &ObjectId| {
            id.kind == query.resource.kind
                && (query.namespace.is_empty() || id.namespace == query.namespace)
        };
        let report = |change| {
            let mut changes = self.changes.borrow_mut();
            match change {
                follow::Change::Listed(all) if is_first => {
                    Vec::into_iter(all).for_each(|seen| _ = changes.learn(seen));
                    is_first = false;
                    unlisted.set(unlisted.get() - 1);
                }
                follow::Change::Listed(all) => changes.relist(is_covered, all),
                follow::Change::Updated(seen) => changes.update(seen),
                follow::Change::Deleted(Seen { id, .. }) => changes.delete(&id),
                follow::Change::Watching => {}
                follow::Change::Interrupted(error) => self.warn(format!("{error}; trying again")),
            }
        };
        let error = self
            .restarter
            .cluster
            .follow(query, follow::LONG_RUNNING, Seen::read, report)
            .await;
        unlisted.set(unlisted.get() - usize::from(is_first));
        (query, error)
    }

    async fn act(&self, unlisted: &Cell<usize>) -> Result<Infallible> {
        // Changes are being recorded before the catch-up looks, so that none falls between the two.
        while unlisted.get() > 0 {
            sleep(TICK / 5).await;
        }
        for namespace in &self.settings.namespaces {
            while let Err(error) = self.catch_up(namespace).await {
                anyhow::ensure!(!error.is_refusal(), "cannot catch up: {error}");
                self.warn(format!("cannot catch up yet: {error}"));
                sleep(RETRY).await;
            }
        }
        let scope = self.settings.namespaces.join(", ");
        (self.events)(Event::Note(&format!(
            "watching {}",
            if scope.is_empty() {
                "all namespaces"
            } else {
                &scope
            }
        )));
        loop {
            sleep(TICK).await;
            let due = self.changes.borrow_mut().take_due(Instant::now());
            let each =
                stream::iter(due).for_each_concurrent(PARALLEL, async |(namespace, changes)| {
                    match self.react(&namespace, &changes).await {
                        Ok(()) => self
                            .warned
                            .borrow_mut()
                            .retain(|warning| warning.starts_with("no permission")),
                        // Trying again is safe, since a workload that was restarted has the markers to show it.
                        Err(error) => {
                            self.warn(format!("{namespace}: {error}; trying again"));
                            self.changes
                                .borrow_mut()
                                .postpone(namespace, changes, RETRY);
                        }
                    }
                });
            each.await;
            let again = self
                .retries
                .borrow_mut()
                .extract_if(|_, (due, _)| *due <= Instant::now())
                .map(|(id, (_, causes))| (id, causes))
                .collect();
            self.restart_all(again).await;
            self.resume_paused().await;
        }
    }

    /// Tells which workloads the flags leave to us.
    async fn filter(&self) -> Result<impl Fn(&Workload) -> bool, Error> {
        let mut selected = None;
        if !self.settings.namespace_selector.is_empty() {
            let query = Query::new(&Resource::builtin("", "Namespace"), "")
                .labelled(&self.settings.namespace_selector)
                .metadata_only();
            selected = Some(
                self.restarter
                    .cluster
                    .list_as(&query, |namespace| Some(namespace.name().to_owned()))
                    .await?,
            );
        }
        Ok(move |workload: &Workload| {
            let id = &workload.id;
            selected
                .as_ref()
                .is_none_or(|selected| selected.contains(&id.namespace))
                && !self.settings.ignored_namespaces.contains(&id.namespace)
                && !self.is_ignored(&format!("{}s", id.kind.to_lowercase()))
        })
    }

    fn note_unreadable(&self, kinds: &BTreeSet<String>) {
        let kinds = kinds
            .iter()
            .map(|kind| format!("{}s", kind.to_lowercase()))
            .filter(|plural| !self.is_ignored(plural));
        kinds.for_each(|plural| {
            self.warn(format!(
                "no permission to list {plural}, so they are left out"
            ))
        });
    }

    async fn catch_up(&self, namespace: &str) -> Result<(), Error> {
        let (
            Restarter {
                cluster, catalog, ..
            },
            settings,
        ) = (self.restarter, self.settings);
        let snapshot = &Reader::new(cluster, catalog, namespace)
            .snapshot("", &settings.source_selector)
            .await?;
        self.note_unreadable(&snapshot.unreadable);
        let is_ours = self.filter().await?;
        let assessor = Assessor {
            snapshot,
            tolerance: settings.tolerance,
            now: cluster.now(),
            auto_reload_all: settings.auto_reload_all,
        };
        let mut stale = Vec::new();
        for workload in snapshot
            .workloads
            .iter()
            .filter(|workload| is_ours(workload))
        {
            self.pauses
                .borrow_mut()
                .extend(workload.pause_end.map(|end| (workload.id.clone(), end)));
            workload
                .lints
                .iter()
                .for_each(|lint| self.warn(format!("{}: {lint}", workload.id)));
            let sources = assessor
                .assess(workload, |source| !self.is_ignored(source.kind.plural()))
                .sources
                .into_iter();
            let causes = sources
                .filter(|source| source.finding.state == State::Stale && source.rule.reloads());
            stale.push((
                workload.id.clone(),
                causes.map(|source| (source.source, None)).collect(),
            ));
        }
        self.restart_all(stale).await;
        Ok(())
    }

    async fn react(
        &self,
        namespace: &str,
        changes: &BTreeMap<SourceName, Change>,
    ) -> Result<(), Error> {
        let Restarter {
            cluster, catalog, ..
        } = self.restarter;
        if self
            .settings
            .ignored_namespaces
            .iter()
            .any(|ignored| ignored == namespace)
        {
            return Ok(());
        }
        let mut sources = Vec::new();
        for (source, change) in changes {
            let id = source.id(namespace);
            match catalog
                .find(&id.group_kind(), None)
                .filter(|_| source.kind == SourceKind::SecretProviderClass)
            {
                // A rotation is seen on a pod's mount, but the annotations that count are the class's.
                Some(classes) => match cluster.get(classes, &id).await {
                    Err(error) if error.is_refusal() => {
                        self.warn(format!("a rotation of {id} is not acted on: {error}"))
                    }
                    class => sources.push((
                        source,
                        Flags::of(&class?.unwrap_or_default()),
                        change.after.clone(),
                    )),
                },
                None => sources.push((source, change.flags, None)),
            }
        }
        let reader = Reader::new(cluster, catalog, namespace);
        let (workloads, is_ours) = (reader.workloads("").await?, self.filter().await?);
        self.note_unreadable(&reader.unreadable());
        let affected = workloads
            .iter()
            .filter(|workload| is_ours(workload))
            .map(|workload| {
                let causes = sources.iter().filter(|(source, flags, _)| {
                    workload
                        .rule(source, *flags, self.settings.auto_reload_all)
                        .reloads()
                });
                (
                    workload.id.clone(),
                    causes
                        .map(|(source, _, hash)| ((*source).clone(), hash.clone()))
                        .collect(),
                )
            });
        self.restart_all(affected.collect()).await;
        Ok(())
    }

    /// One workload's failure holds up no other. If it may pass, the restart is tried again later.
    async fn restart_all(&self, workloads: Vec<(ObjectId, Causes)>) {
        let wanted = stream::iter(
            workloads
                .into_iter()
                .filter(|(_, causes)| !causes.is_empty()),
        );
        let each = wanted.for_each_concurrent(PARALLEL, async |(id, causes)| {
            let restart = match self.restarter.restart(&id, &causes).await {
                Err(error) if !error.is_refusal() || error.is_conflict() => {
                    self.warn(format!("{id}: {error}; trying again"));
                    let mut retries = self.retries.borrow_mut();
                    return retries
                        .entry(id)
                        .or_insert_with(|| (Instant::now() + RETRY, Causes::new()))
                        .1
                        .extend(causes);
                }
                Err(error) => Restart::new(&id, &causes, Ending::Failed, error.to_string()),
                Ok(restart) => restart,
            };
            let pause_end = restart
                .object
                .as_ref()
                .and_then(|(_, object)| pause::end(object));
            self.pauses
                .borrow_mut()
                .extend(pause_end.map(|end| (id, end)));
            (self.events)(Event::Restarted(&restart));
            if self.restarter.dry_run == DryRun::None
                && matches!(restart.result, Ending::Restarted | Ending::Failed)
            {
                self.record(&restart)
                    .await
                    .unwrap_or_else(|error| self.warn(format!("cannot record an Event: {error}")));
            }
        });
        each.await;
    }

    async fn record(&self, restart: &Restart) -> Result<(), Error> {
        let (
            Restarter {
                cluster, catalog, ..
            },
            id,
        ) = (self.restarter, &restart.id);
        let Some(resource) = catalog.find(&id.group_kind(), None) else {
            return Ok(());
        };
        let causes = some_of(&restart.causes, 5);
        let (kind, reason, message) = match restart.result {
            Ending::Failed => (
                "Warning",
                "ReloadFail",
                format!("Not restarted for {causes}: {}", restart.message),
            ),
            _ => (
                "Normal",
                "Reloaded",
                format!("Restarted because {causes} changed"),
            ),
        };
        // `kubectl describe` finds an object's Events by its UID.
        let uid = match restart
            .object
            .as_ref()
            .filter(|(_, object)| object.id() == *id)
        {
            Some((_, object)) => object.uid().to_owned(),
            None => cluster
                .get(resource, id)
                .await?
                .unwrap_or_default()
                .uid()
                .to_owned(),
        };
        let now = whole_seconds(cluster.now());
        let event = json!({
            "apiVersion": "v1", "kind": "Event", "type": kind, "reason": reason, "message": message,
            "metadata": {"name": format!("{:.200}.{}", id.name, random_suffix()), "namespace": id.namespace},
            "involvedObject": {"apiVersion": resource.api_version(), "kind": id.kind, "namespace": id.namespace, "name": id.name, "uid": uid},
            "source": {"component": WRITE.manager}, "firstTimestamp": now, "lastTimestamp": now, "count": 1,
        });
        cluster
            .create(&Resource::builtin("", "Event"), &event, WRITE)
            .await
            .map(drop)
    }

    async fn resume_paused(&self) {
        let (cluster, now) = (self.restarter.cluster, self.restarter.cluster.now());
        let due: Vec<_> = self
            .pauses
            .borrow_mut()
            .extract_if(|_, end| *end <= now)
            .map(|(id, _)| id)
            .collect();
        for id in due
            .into_iter()
            .filter(|_| self.restarter.dry_run == DryRun::None)
        {
            let again = match pause::resume(cluster, &id).await {
                Ok(Resumption::Resumed) => {
                    (self.events)(Event::Note(&format!("{id} resumed after its pause period")));
                    None
                }
                Ok(Resumption::NotPaused) => None,
                Ok(Resumption::NotBefore(end)) => Some(end),
                Err(error) if error.is_conflict() => Some(now),
                Err(error) => {
                    self.warn(format!("cannot resume {id}: {error}"));
                    now.checked_add(RETRY).ok()
                }
            };
            self.pauses.borrow_mut().extend(again.map(|end| (id, end)));
        }
    }
}
