//! What an apply does for reloading: it keeps baselines, restarts consumers, or says what would become of them.

use super::{
    applied::{Applied, Part},
    assess::{Assessor, DEFAULT_TOLERANCE},
    baseline::Baseline,
    event::{Event, Events},
    keeper::{self, Update},
    keys::Keys,
    restart::Restart,
    scene::{Scene, Sight},
    snapshot::Reader,
    source::SourceName,
    status::{Aim, Order, WorkloadStatus},
    trigger::Trigger,
    workload::{self, Workload},
};
use crate::{
    cluster::{Catalog, Cluster, DryRun, Error},
    manifest::{
        ObjectId,
        text::{count, some_of},
    },
    readiness::karmada,
};
use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
};

const NAMESPACES_AT_ONCE: usize = 16;

#[derive(Default)]
pub struct Restarted {
    pub restarts: Vec<Restart>,
    /// Why the apply has not succeeded after all.
    pub errors: Vec<String>,
}

pub struct Affected {
    pub workload: ObjectId,
    pub sources: Vec<SourceName>,
}

#[derive(Default)]
pub struct Forecast {
    pub restarted: Vec<Affected>,
    pub left_stale: Vec<Affected>,
}

/// Goes with one apply, from before its first write to after its last.
pub struct Escort<'a> {
    /// Whether it has `--reload`, and so may reach beyond its input.
    reloads: bool,
    events: Events<'a>,
    keys: Keys,
    /// What was seen before the first write, even if it could not be stored.
    baselines: RefCell<HashMap<ObjectId, Baseline>>,
    salts: RefCell<HashMap<ObjectId, String>>,
}

/// The cluster, as the apply reaches it at the time.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    pub cluster: &'a Cluster,
    pub catalog: &'a Catalog,
}

impl<'a> Escort<'a> {
    pub fn new(reloads: bool, events: Events<'a>) -> Self {
        Self {
            reloads,
            events,
            keys: Keys::default(),
            baselines: RefCell::default(),
            salts: RefCell::default(),
        }
    }

    /// Notes what the pods run on. Called before the first write, it lets a later run finish this one's restarts.
    pub async fn keep_baselines(&self, reach: Reach<'_>, applied: &Applied) {
        if karmada::is_served(reach.catalog) {
            return;
        }
        let parts = applied
            .parts
            .iter()
            .filter(|(_, part)| !part.is_idle() && !part.has_only_empty_consumers());
        let mut updates = Vec::new();
        let noted = self.assess(reach, parts, |_, workload, status| {
            updates.extend(Update::of(workload, &status));
            self.baselines
                .borrow_mut()
                .insert(status.id, status.baseline);
        });
        match noted.await {
            Ok(_) => keeper::store(reach.cluster, reach.catalog, updates, self.events).await,
            Err(error) => (self.events)(Event::Warning(&format!(
                "cannot note what the pods started with: {error}"
            ))),
        }
    }

    pub async fn restart(&self, trigger: &Trigger<'_>, applied: &Applied) -> Restarted {
        let (cluster, catalog) = (trigger.restarter.cluster, trigger.catalog);
        let is_preview = trigger.restarter.dry_run != DryRun::None;
        let (mut orders, mut updates) = (Vec::<Order>::new(), Vec::new());
        let assessed = self.assess(
            Reach { cluster, catalog },
            applied.parts.iter(),
            |part, workload, status| {
                let causes = part.causes(workload, &status, is_preview);
                let unfinished = part.unfinished(workload, &status);
                if !causes.is_empty() {
                    let mut order = status.order(causes);
                    // The preview has not added what is missing.
                    order.obstacle.take_if(|_| is_preview);
                    if status.awaits_new_pods {
                        order.aim = Aim::Follow;
                    }
                    orders.push(order);
                } else if !unfinished.is_empty() {
                    orders.push(Order {
                        aim: Aim::Follow,
                        ..status.order(unfinished)
                    });
                } else if !is_preview && !part.is_idle() {
                    updates.extend(Update::of(workload, &status));
                }
            },
        );
        let assessed = trigger
            .stop
            .finishing(assessed)
            .await
            .map_err(anyhow::Error::from);
        match assessed.and_then(|assessed| Ok(assessed?)) {
            Ok(unreadable) => self.warn_of(unreadable),
            Err(error) => {
                let error =
                    format!("cannot find the consumers of the changed configuration: {error}");
                return Restarted {
                    restarts: Vec::new(),
                    errors: vec![error],
                };
            }
        }
        keeper::store(cluster, catalog, updates, self.events).await;
        let restarts = trigger.run(&orders).await;
        let errors = match restarts
            .iter()
            .filter(|restart| !restart.is_success())
            .count()
        {
            0 => Vec::new(),
            failures => vec![format!("{} did not succeed", count(failures, "restart"))],
        };
        Restarted { restarts, errors }
    }

    pub async fn forecast(&self, reach: Reach<'_>, applied: &Applied) -> Result<Forecast> {
        const FAILURE: &str = "cannot find the consumers of the changed configuration";
        let (mut forecast, mut rolling) = (Forecast::default(), BTreeSet::new());
        if self.reloads {
            let assessed = self.assess(reach, applied.parts.iter(), |part, workload, status| {
                let sources = part.causes(workload, &status, true);
                if status.awaits_new_pods {
                    rolling.insert(status.id);
                } else if !sources.is_empty() {
                    forecast.restarted.push(Affected {
                        workload: status.id,
                        sources,
                    });
                }
            });
            assessed.await.context(FAILURE)?;
        }
        let has_changes = |part: &Part| {
            part.sources
                .values()
                .any(|given| !given.changed_keys.is_empty())
        };
        let lists = stream::iter(applied.parts.iter().filter(|(_, part)| has_changes(part))).map(
            async |(namespace, part)| {
                let reader = Reader::new(reach.cluster, reach.catalog, &self.keys, namespace);
                Ok::<_, Error>((part, all_workloads(&reader).await?, reader.unreadable()))
            },
        );
        let lists: Vec<_> = lists
            .buffered(NAMESPACES_AT_ONCE)
            .try_collect()
            .await
            .context(FAILURE)?;
        let mut unreadable = BTreeSet::new();
        for (part, scene, kinds) in lists {
            unreadable.extend(kinds);
            for workload in in_order(&scene) {
                let sources = part.left_stale(workload);
                if !sources.is_empty()
                    && !rolling.contains(&workload.id)
                    && !forecast
                        .restarted
                        .iter()
                        .any(|own| own.workload == workload.id)
                {
                    forecast.left_stale.push(Affected {
                        workload: workload.id.clone(),
                        sources,
                    });
                }
            }
        }
        self.warn_of(unreadable);
        Ok(forecast)
    }

    fn warn_of(&self, mut unreadable: BTreeSet<String>) {
        // Without pods, the changed keys decide.
        unreadable.remove("Pod");
        if !unreadable.is_empty() {
            let kinds = some_of(unreadable, 6);
            (self.events)(Event::Warning(&format!(
                "no permission to list {kinds}, so some consumers of the changes may be missed"
            )));
        }
    }

    /// Assesses each workload that the apply is concerned with. Gives the kinds that could not be listed.
    async fn assess<'p>(
        &self,
        reach: Reach<'_>,
        parts: impl Iterator<Item = (&'p String, &'p Part)>,
        mut each: impl FnMut(&Part, &Workload, WorkloadStatus),
    ) -> Result<BTreeSet<String>, Error> {
        let reads = stream::iter(parts).map(async |(namespace, part)| {
            let reader = Reader::new(reach.cluster, reach.catalog, &self.keys, namespace);
            let read = self.read(&reader, reach, namespace, part).await?;
            Ok::<_, Error>((part, read, reader.unreadable()))
        });
        let mut reads = reads.buffered(NAMESPACES_AT_ONCE);
        let mut unreadable = BTreeSet::new();
        while let Some((part, (scene, sight), kinds)) = reads.try_next().await? {
            unreadable.extend(kinds);
            let now = reach.cluster.now();
            let assessor = Assessor {
                scene: &scene,
                sight,
                tolerance: DEFAULT_TOLERANCE,
                now,
                auto_reload_all: false,
            };
            for workload in in_order(&scene) {
                let status = match self.baselines.borrow_mut().remove(&workload.id) {
                    Some(baseline) => assessor.assess_from(workload, baseline),
                    None => assessor.assess(workload),
                };
                each(part, workload, status);
            }
        }
        Ok(unreadable)
    }

    async fn read(
        &self,
        reader: &Reader<'_>,
        reach: Reach<'_>,
        namespace: &str,
        part: &Part,
    ) -> Result<(Scene, Sight), Error> {
        let mut scene = Scene::default();
        let touched: BTreeSet<&ObjectId> = part.touched_consumers().collect();
        if self.reloads && !part.sources.is_empty() {
            for workload in all_workloads(reader).await?.workloads() {
                if touched.contains(&workload.id)
                    || part
                        .sources
                        .keys()
                        .any(|name| part.may_restart(workload, name))
                {
                    scene.put_workload(workload.clone());
                }
            }
        } else {
            let wanted = touched.into_iter().filter_map(|id| {
                Some((
                    reach.catalog.find(&id.group_kind(), None)?.clone(),
                    id.clone(),
                ))
            });
            for object in reach
                .cluster
                .get_many(wanted.collect())
                .await
                .into_values()
                .flatten()
                .flatten()
            {
                scene.put_workload(Workload::read(&object, &self.keys));
            }
        }
        let is_named = |name: &&SourceName| {
            scene
                .workloads()
                .any(|workload| workload.has_wildcards() && workload.rules.names(name))
        };
        let named = part.sources.keys().filter(is_named).cloned().collect();
        let sight = reader.surround(&mut scene, named, self.reloads).await?;
        // A Secret that the apply replaces has a new salt, and its digests can be compared only by way of the old.
        for (name, source) in &mut scene.sources {
            let earlier = self
                .salts
                .borrow_mut()
                .insert(name.id(namespace), source.salt.clone());
            source.former_salt = earlier.filter(|salt| *salt != source.salt);
        }
        Ok((scene, sight))
    }
}

async fn all_workloads(reader: &Reader<'_>) -> Result<Scene, Error> {
    let kinds = workload::kinds().filter(|kind| kind.group != "batch");
    let mut scene = Scene::default();
    for workload in reader.workloads(kinds, "").await? {
        scene.put_workload(workload);
    }
    Ok(scene)
}

fn in_order(scene: &Scene) -> Vec<&Workload> {
    let mut workloads: Vec<&Workload> = scene
        .workloads()
        .filter(|workload| !scene.is_represented(workload))
        .collect();
    workloads.sort_by_key(|workload| (&workload.id.name, &workload.id.kind));
    workloads
}
