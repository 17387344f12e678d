//! Reading workloads, their pods and their sources: one list for each kind.

use super::{
    lint,
    source::{Mount, Source, SourceName},
    workload::{self, Pod, Workload},
};
use crate::{
    cluster::{Catalog, Cluster, Error, Query, Resource},
    manifest::{GroupKind, Object, ObjectId, pod::SourceKind},
    readiness::karmada,
};
use futures::future::join_all;
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
};

/// The sources of one namespace.
#[derive(Default)]
pub struct Sources {
    pub found: BTreeMap<SourceName, Source>,
    pub mounts: Vec<Mount>,
}

pub struct Snapshot {
    pub workloads: Vec<Workload>,
    pub pods: HashMap<ObjectId, Vec<Pod>>,
    /// By namespace.
    pub sources: HashMap<String, Sources>,
    pub lints: Vec<(ObjectId, String)>,
    /// The kinds that could not be listed.
    pub unreadable: BTreeSet<String>,
    /// Whether this is a Karmada API server, whose workloads have their pods in other clusters.
    pub is_karmada: bool,
}

pub struct Reader<'a> {
    cluster: &'a Cluster,
    catalog: &'a Catalog,
    /// Empty for all.
    namespace: &'a str,
    unreadable: RefCell<BTreeSet<String>>,
}

impl<'a> Reader<'a> {
    pub fn new(cluster: &'a Cluster, catalog: &'a Catalog, namespace: &'a str) -> Self {
        Self {
            cluster,
            catalog,
            namespace,
            unreadable: RefCell::default(),
        }
    }

    pub fn unreadable(self) -> BTreeSet<String> {
        self.unreadable.into_inner()
    }

    /// A kind that is not served has no objects. One that may not be listed is noted.
    async fn list<T>(
        &self,
        kind: GroupKind,
        selector: &str,
        keep: impl FnMut(Value) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let listed = match self.catalog.served(&kind) {
            Ok(None) => return Ok(Vec::new()),
            Ok(Some(resource)) => {
                match self
                    .cluster
                    .list_as(
                        &Query::new(resource, self.namespace).labelled(selector),
                        keep,
                    )
                    .await
                {
                    Err(error) if error.is_forbidden() => None,
                    result => Some(result?),
                }
            }
            Err(_) => None,
        };
        self.unreadable
            .borrow_mut()
            .extend(listed.is_none().then_some(kind.kind));
        Ok(listed.unwrap_or_default())
    }

    /// Including the Jobs of CronJobs.
    async fn all_workloads(&self, selector: &str) -> Result<Vec<Workload>, Error> {
        let read = |object: Value| (!object.is_deleting()).then(|| Workload::read(&object));
        let lists = join_all(workload::kinds().map(|kind| self.list(kind, selector, read))).await;
        let mut workloads: Vec<Workload> = lists
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
            .collect();
        workloads.sort_by(|a, b| {
            (&a.id.namespace, &a.id.name, &a.id.kind).cmp(&(
                &b.id.namespace,
                &b.id.name,
                &b.id.kind,
            ))
        });
        Ok(workloads)
    }

    pub async fn workloads(&self, selector: &str) -> Result<Vec<Workload>, Error> {
        Ok(self
            .all_workloads(selector)
            .await?
            .into_iter()
            .filter(|workload| workload.cron_job.is_none())
            .collect())
    }

    /// With their namespaces.
    pub async fn mounts(&self) -> Result<Vec<(String, Mount)>, Error> {
        let kind = GroupKind::new(SourceKind::SecretProviderClass.group(), Mount::KIND);
        self.list(kind, "", |object| {
            Some((object.namespace().into(), Mount::read(&object)))
        })
        .await
    }

    /// `selector` picks workloads, and `source_selector` sources.
    pub async fn snapshot(self, selector: &str, source_selector: &str) -> Result<Snapshot, Error> {
        let read_source =
            |object: Value| Some((object.id(), Source::read(&object), lint::of_source(&object)));
        let source_lists = join_all(
            SourceKind::ALL.map(|kind| self.list(kind.group_kind(), source_selector, read_source)),
        );
        let pod_query = Query::new(&Resource::builtin("", "Pod"), self.namespace);
        let pod_list = self
            .cluster
            .list_as(&pod_query, |object| Pod::read(&object));
        let (workloads, pod_list, source_lists, mounts) = tokio::join!(
            self.all_workloads(selector),
            pod_list,
            source_lists,
            self.mounts()
        );

        let (jobs, workloads): (Vec<_>, Vec<_>) = workloads?
            .into_iter()
            .partition(|workload| workload.cron_job.is_some());
        let pod_list = pod_list?;
        let cron_job = |job: Workload| {
            Some((
                ObjectId::new("batch", "CronJob", &job.id.namespace, &job.cron_job?),
                job.id,
            ))
        };
        let mut behind: HashMap<ObjectId, ObjectId> = jobs
            .into_iter()
            .filter_map(cron_job)
            .map(|(cron_job, job)| (job, cron_job))
            .collect();
        if pod_list.iter().any(|pod| pod.owner.kind == "ReplicaSet") {
            behind.extend(
                self.list(GroupKind::new("apps", "ReplicaSet"), "", |set| {
                    Some((set.id(), set.controller_id()?))
                })
                .await?,
            );
        }
        let mut pods: HashMap<ObjectId, Vec<Pod>> = HashMap::new();
        pod_list.into_iter().for_each(|pod| {
            pods.entry(behind.get(&pod.owner).unwrap_or(&pod.owner).clone())
                .or_default()
                .push(pod)
        });

        let (mut sources, mut lints) = (HashMap::<String, Sources>::new(), Vec::new());
        for (id, source, own_lints) in source_lists
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
        {
            lints.extend(own_lints.into_iter().map(|lint| (id.clone(), lint)));
            sources
                .entry(id.namespace.clone())
                .or_default()
                .found
                .extend(SourceName::of(&id).map(|name| (name, source)));
        }
        mounts?
            .into_iter()
            .for_each(|(namespace, mount)| sources.entry(namespace).or_default().add_mount(mount));
        Ok(Snapshot {
            workloads,
            pods,
            sources,
            lints,
            is_karmada: karmada::is_served(self.catalog),
            unreadable: self.unreadable(),
        })
    }
}

impl Sources {
    /// The class takes the hash of its newest mount.
    pub fn add_mount(&mut self, mount: Mount) {
        let is_newest = self.mounts.iter().all(|other| {
            other.class != mount.class
                || (other.written, other.has_changed) <= (mount.written, mount.has_changed)
        });
        if let Some(class) = self
            .found
            .get_mut(&SourceName::new(
                SourceKind::SecretProviderClass,
                &mount.class,
            ))
            .filter(|_| is_newest)
        {
            class.hash.clone_from(&mount.hash);
        }
        self.mounts.push(mount);
    }
}
