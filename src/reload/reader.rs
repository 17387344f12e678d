//! Reading snapshots once: whole, or only around some workloads.

use super::{
    keys::Keys,
    lint,
    mount::{self, Mount},
    pod::{Pod, ReplicaSet},
    snapshot::{NamespaceSnapshot, PodCoverage, ReadCoverage, SourceCoverage},
    source::{Flags, Source, SourceName},
    workload::{self, Workload, is_workload},
};
use crate::{
    cluster::{Catalog, Cluster, Error, Query, Resource},
    manifest::{GroupKind, Object, ObjectId, pod::SourceKind, selector},
    readiness::karmada,
};
use futures::future::{join_all, try_join_all};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// The pods of up to this many workloads are listed by their selectors, so that their neighbours' are not.
const FEW_WORKLOADS: usize = 4;
const SOURCES_PER_PAGE: usize = 200;

pub struct ClusterSnapshot {
    /// By namespace.
    pub snapshots: BTreeMap<String, NamespaceSnapshot>,
    pub read_coverage: ReadCoverage,
    pub lints: Vec<(ObjectId, String)>,
    /// The kinds that could not be listed.
    pub unreadable: BTreeSet<String>,
}

/// A Secret in which Helm keeps a release is large, and no pod consumes one.
pub fn source_query(resource: &Arc<Resource>, namespace: &str) -> Query {
    let query = Query::new(resource, namespace).in_pages_of(SOURCES_PER_PAGE);
    if resource.kind == "Secret" {
        query.without_field("type", "helm.sh/release.v1")
    } else {
        query
    }
}

pub struct SnapshotReader<'a> {
    cluster: &'a Cluster,
    catalog: &'a Catalog,
    keys: &'a Keys,
    /// Empty for all.
    namespace: &'a str,
    unreadable: RefCell<BTreeSet<String>>,
}

impl<'a> SnapshotReader<'a> {
    pub fn new(
        cluster: &'a Cluster,
        catalog: &'a Catalog,
        keys: &'a Keys,
        namespace: &'a str,
    ) -> Self {
        Self {
            cluster,
            catalog,
            keys,
            namespace,
            unreadable: RefCell::default(),
        }
    }

    pub fn unreadable(self) -> BTreeSet<String> {
        self.unreadable.into_inner()
    }

    pub fn is_unreadable(&self, kind: &str) -> bool {
        self.unreadable.borrow().contains(kind)
    }

    /// A kind that is not served has no objects. One that may not be listed is noted.
    async fn list<T>(
        &self,
        kind: GroupKind,
        narrow: impl Fn(Query) -> Query,
        keep: impl FnMut(Value) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        match self.catalog.served(&kind) {
            Ok(None) => return Ok(Vec::new()),
            Ok(Some(resource)) => match self
                .cluster
                .list_as(&narrow(Query::new(resource, self.namespace)), keep)
                .await
            {
                Err(error) if error.is_forbidden() => {}
                result => return result,
            },
            Err(_) => {}
        }
        self.unreadable.borrow_mut().insert(kind.kind);
        Ok(Vec::new())
    }

    pub async fn workloads(
        &self,
        kinds: impl Iterator<Item = GroupKind>,
        selector: &str,
    ) -> Result<Vec<Workload>, Error> {
        let read =
            |object: Value| (!object.is_deleting()).then(|| Workload::read(&object, self.keys));
        let lists = kinds.map(|kind| self.list(kind, |query| query.labelled(selector), read));
        Ok(try_join_all(lists).await?.into_iter().flatten().collect())
    }

    async fn sets(&self, selector: &str) -> Result<Vec<(ObjectId, ReplicaSet)>, Error> {
        let narrow = |query: Query| query.labelled(selector).metadata_only();
        self.list(GroupKind::new("apps", "ReplicaSet"), narrow, |set| {
            Some((set.id(), ReplicaSet::read(&set)))
        })
        .await
    }

    fn read_coverage(&self, readable: SourceCoverage, left_out: &[SourceKind]) -> ReadCoverage {
        let unreadable = self.unreadable.borrow();
        ReadCoverage {
            sources: SourceKind::ALL.map(|kind| match kind {
                _ if left_out.contains(&kind) => SourceCoverage::LeftOut,
                _ if unreadable.contains(kind.kind()) => SourceCoverage::Forbidden,
                SourceKind::SecretProviderClass if unreadable.contains(mount::KIND) => {
                    SourceCoverage::Forbidden
                }
                _ => readable,
            }),
            pods: if karmada::is_served(self.catalog) {
                PodCoverage::Elsewhere
            } else if unreadable.contains("Pod") {
                PodCoverage::Unread
            } else {
                PodCoverage::Read
            },
        }
    }

    /// Everything, in one list for each kind. `labels` picks workloads, and the pods that have none.
    pub async fn cluster_snapshot(
        self,
        labels: &str,
        left_out: &[SourceKind],
    ) -> Result<ClusterSnapshot, Error> {
        let read_source = |object: Value| {
            Some((
                object.id(),
                Source::read(&object, self.keys),
                lint::of_source(&object, self.keys),
            ))
        };
        let kinds = SourceKind::ALL
            .into_iter()
            .filter(|kind| !left_out.contains(kind));
        let narrow = |query: Query| source_query(&query.resource, &query.namespace);
        let sources =
            try_join_all(kinds.map(|kind| self.list(kind.group_kind(), narrow, read_source)));
        let mounts = async {
            let class = SourceKind::SecretProviderClass;
            if left_out.contains(&class) {
                return Ok(Vec::new());
            }
            let read = |object: Value| Some((object.id(), Mount::read(&object)));
            self.list(
                GroupKind::new(class.group(), mount::KIND),
                |query| query,
                read,
            )
            .await
        };
        // The server refuses a selector that cannot be parsed.
        let selector = selector::parse(labels).unwrap_or_default();
        let read_pod = |object: Value| {
            let pod = Pod::read(&object)?;
            let is_wanted = is_workload(&pod.owner)
                || pod.replica_set.is_some()
                || selector::selects(&selector, &object);
            is_wanted.then_some(pod)
        };
        let pod_query = Query::new(&Resource::builtin("", "Pod"), self.namespace);
        // A pod must not be paired with a source as it was before the pod started.
        let (workloads, pods) = tokio::try_join!(
            self.workloads(workload::kinds(), labels),
            self.cluster.list_as(&pod_query, read_pod)
        )?;
        let sets = async {
            if pods.iter().any(|pod| pod.replica_set.is_some()) {
                self.sets("").await
            } else {
                Ok(Vec::new())
            }
        };
        let (sources, mounts, sets) = tokio::try_join!(sources, mounts, sets)?;

        let mut snapshots = BTreeMap::<String, NamespaceSnapshot>::new();
        let mut lints = Vec::new();
        for workload in workloads {
            snapshots
                .entry(workload.id.namespace.clone())
                .or_default()
                .put_workload(workload);
        }
        for pod in pods {
            snapshots
                .entry(pod.owner.namespace.clone())
                .or_default()
                .put_pod(pod);
        }
        for (id, set) in sets {
            snapshots
                .entry(id.namespace.clone())
                .or_default()
                .put_set(&id, set);
        }
        for (id, mount) in mounts {
            snapshots
                .entry(id.namespace)
                .or_default()
                .put_mount(&id.name, mount);
        }
        for (id, source, own_lints) in sources.into_iter().flatten() {
            lints.extend(own_lints.into_iter().map(|lint| (id.clone(), lint)));
            let named = SourceName::of(&id).map(|name| (name, Box::new(source)));
            snapshots
                .entry(id.namespace)
                .or_default()
                .sources
                .extend(named);
        }
        // They only sharpen the verdicts.
        self.unreadable.borrow_mut().remove("ReplicaSet");
        Ok(ClusterSnapshot {
            snapshots,
            read_coverage: self.read_coverage(SourceCoverage::All, left_out),
            lints,
            unreadable: self.unreadable(),
        })
    }

    /// Adds to a snapshot of workloads their pods, their ConfigMaps and Secrets, and the sources in `also`.
    pub async fn surround(
        &self,
        snapshot: &mut NamespaceSnapshot,
        also: BTreeSet<SourceName>,
        with_sets: bool,
    ) -> Result<ReadCoverage, Error> {
        let mut selectors: BTreeSet<String> = snapshot
            .workloads()
            .map(|workload| workload.selector.clone())
            .collect();
        if selectors.len() > FEW_WORKLOADS {
            selectors = BTreeSet::from([String::new()]);
        }
        let lists = selectors.iter().map(async |selector| {
            let pods = self.list(
                GroupKind::new("", "Pod"),
                |query| query.labelled(selector),
                |pod| Pod::read(&pod),
            );
            let sets = async {
                if with_sets {
                    self.sets(selector).await
                } else {
                    Ok(Vec::new())
                }
            };
            tokio::try_join!(pods, sets)
        });
        for listed in join_all(lists).await {
            let (pods, sets) = listed?;
            pods.into_iter().for_each(|pod| snapshot.put_pod(pod));
            sets.into_iter()
                .for_each(|(id, set)| snapshot.put_set(&id, set));
        }
        self.unreadable.borrow_mut().remove("ReplicaSet");

        let mut names = also;
        names.extend(snapshot.workloads().flat_map(Workload::known_sources));
        names.retain(|name| !name.is_class());
        let wanted = names.iter().map(|name| {
            (
                Resource::builtin("", name.kind.kind()),
                name.id(self.namespace),
            )
        });
        for (id, found) in self.cluster.get_many(wanted.collect()).await {
            let Some(name) = SourceName::of(&id) else {
                continue;
            };
            match found {
                Ok(Some(object)) => {
                    _ = snapshot
                        .sources
                        .insert(name, Box::new(Source::read(&object, self.keys)))
                }
                Ok(None) => _ = snapshot.gone.insert(name, Flags::default()),
                Err(error) if error.is_refusal() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(self.read_coverage(SourceCoverage::Some, &[SourceKind::SecretProviderClass]))
    }
}
