//! `repair`

use super::{connection::Connection, sink::Sink};
use crate::{
    cluster::{ClusterHandle, Query, Remotes, Stop},
    deploy::engine::{Event, load, ttl},
    inventory::{
        ApplySet, History, InventoryClient, JobRun, MemberList, Notes, Stack, listing,
        rebuild::{Evidence, Remains},
        user_labels,
    },
    manifest::{ClusterName, Manifest, Object, ObjectId},
    ownership::{PART_OF, marks},
};
use anyhow::{Context as _, Result, anyhow, bail};
use futures::{StreamExt, stream};
use serde::Serialize;
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

const PARALLEL: usize = 32;

pub struct RepairRequest {
    /// `[NAMESPACE/]NAME`
    pub stack: String,
    pub connection: Connection,
    pub timeout: Duration,
    pub is_preview: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RepairReport {
    pub stack: String,
    /// Whether the record needed writing.
    pub changed: bool,
    /// What the record did not list: the objects of the last input,
    pub current: Vec<ObjectId>,
    /// and those of earlier ones, which a prune or a deletion will remove.
    pub former: Vec<ObjectId>,
}

/// It writes nothing but the record.
pub async fn repair(request: &RepairRequest, sink: &dyn Sink) -> Result<RepairReport> {
    let (home, set) = request.connection.find_stack(&request.stack).await?;
    let remotes = request.connection.remotes(&home).await?;
    let name = set.full_name();
    let repair = Repair {
        set: load::at_home(set, &home, &remotes).await?,
        home,
        remotes,
        is_preview: request.is_preview,
        emit: &|event| sink.emit(Some(&name), event),
    };
    let stop = Stop::new(request.timeout, sink.interruption());
    loop {
        if let Some(report) = stop.or_fail(repair.attempt()).await? {
            return Ok(report);
        }
    }
}

struct Repair<'a> {
    home: ClusterHandle,
    remotes: Remotes,
    set: ApplySet,
    is_preview: bool,
    emit: &'a dyn Fn(Event),
}

impl Repair<'_> {
    /// `None` if another run has changed the record meanwhile.
    async fn attempt(&self) -> Result<Option<RepairReport>> {
        let note = |text: &str| (self.emit)(Event::Note(text));
        let mut stack = Stack::ApplySet(self.set.clone());
        let mut client = InventoryClient::new(&stack, &self.home.cluster);
        let record = client.read_unopened(&note).await?;
        let remains = record
            .as_ref()
            .map(|record| Remains::of(&self.set, record))
            .transpose();
        let mut remains = remains
            .map_err(|why| anyhow!("{}: {why}", stack.record_id()))?
            .unwrap_or_default();
        if let Some(state) = &remains.stack_state {
            state.ensure_not_renaming()?;
        }
        let listed = remains.member_list.clone().unwrap_or_default();
        let (mut evidence, labels) = self.read_history().await?;
        let clusters = self.clusters(&evidence, &listed)?;
        let known = BTreeSet::from_iter(evidence.named().chain(listed.ids()).cloned());
        let (set, labelled) = self.find_labelled(&clusters, &known, &listed).await?;
        if record.is_none() && labelled.is_empty() && known.is_empty() {
            bail!(listing::not_found(&stack, &self.home.cluster).await);
        }
        if set.shares_its_remote_label() != self.set.shares_its_remote_label() {
            stack = Stack::ApplySet(set);
            client = client.as_that_of(&stack).await;
        }
        evidence
            .current
            .retain(|id| clusters.contains_key(&id.cluster));
        let outside = find_existing(
            &clusters,
            evidence
                .current
                .iter()
                .filter(|id| !labelled.contains_key(id)),
        )
        .await?;
        let mut member_list = evidence.member_list(remains.member_list.take(), &labelled, &outside);
        for cluster in self.remotes.forgotten() {
            member_list.forget(cluster);
        }
        member_list.identities.extend(self.remotes.identities());
        member_list.tidy();
        *client.notes() = Notes {
            stack_state: remains
                .stack_state
                .or_else(|| Some(evidence.stack_state(&member_list))),
            facts: None,
            labels: record.as_ref().map_or(labels, user_labels),
        };
        let changed = client.would_write(&member_list).await?;
        if changed && !self.is_preview && !client.store(&member_list).await? {
            return Ok(None);
        }
        let new =
            |ids: BTreeSet<ObjectId>| ids.into_iter().filter(|id| !listed.covers(id)).collect();
        Ok(Some(RepairReport {
            stack: stack.full_name(),
            changed,
            current: new(member_list.current),
            former: new(member_list.former),
        }))
    }

    /// With the labels that the last revision has from the record.
    async fn read_history(&self) -> Result<(Evidence, BTreeMap<String, String>)> {
        let history = History::list(&self.home.cluster, &self.set)
            .await
            .context("cannot read the stack's history")?;
        let (mut evidence, mut labels) = (Evidence::default(), BTreeMap::new());
        for revision in history.revisions()? {
            let mut contents = match history.read(revision.number).await {
                Ok((_, contents)) => contents,
                Err(error) => {
                    (self.emit)(Event::Warning(&format!("going on without it: {error:#}")));
                    continue;
                }
            };
            contents
                .restore_values(&self.set, &self.home, &self.remotes)
                .await;
            contents.manifests.append(&mut contents.withheld);
            let manifests = contents.take_input(revision.number).manifests;
            for Manifest { body, .. } in manifests
                .iter()
                .filter(|job| ttl::has_ttl(&job.body) && revision.is_good())
            {
                let label = self.set.id_in(&body.destination());
                let run = JobRun {
                    digest: ttl::digest(body, label, &revision.field_manager),
                    succeeded: true,
                    label: Some(label.into()),
                };
                evidence.job_runs.insert(body.destined_id(), run);
            }
            let metadata = history.metadata(revision.number).unwrap_or(&Value::Null);
            labels = user_labels(metadata);
            evidence.add(revision, metadata.created(), manifests, contents.unpruned);
        }
        Ok((evidence, labels))
    }

    /// It fails unless each cluster that may have members can be searched, or is said to be gone.
    fn clusters(
        &self,
        evidence: &Evidence,
        listed: &MemberList,
    ) -> Result<BTreeMap<ClusterName, ClusterHandle>> {
        let mut identities = listed.identities.clone();
        identities.retain(|name, _| !self.remotes.forgotten().contains(name));
        self.remotes.expect(identities)?;
        let mut names = listed.remote_clusters();
        // A list that can be read says which clusters have been left.
        if listed.ids().next().is_none() {
            names = evidence.remote_clusters();
        }
        names.extend(self.remotes.names().cloned());
        names.retain(|name| !self.remotes.forgotten().contains(name));
        let mut clusters = BTreeMap::from([(ClusterName::Home, self.home.clone())]);
        for name in names {
            let handle = self.remotes.cluster_handle(&name);
            let handle = handle.map_err(|why| {
                anyhow!(
                    "{why}; if the stack has nothing there any more, pass --forget-cluster {name}"
                )
            })?;
            clusters.insert(name, handle);
        }
        Ok(clusters)
    }

    /// Also gives the stack with the label that its remote members turn out to have.
    async fn find_labelled(
        &self,
        clusters: &BTreeMap<ClusterName, ClusterHandle>,
        known: &BTreeSet<ObjectId>,
        listed: &MemberList,
    ) -> Result<(ApplySet, BTreeMap<ObjectId, Value>)> {
        let at_home = self.search(&self.home, &self.set, known).await?;
        let is_settled = !listed.remote_clusters().is_empty();
        for set in [self.set.clone(), self.set.with_shared_remote_label()] {
            let mut found = BTreeMap::new();
            for handle in clusters.values().filter(|handle| !handle.name.is_home()) {
                found.extend(self.search(handle, &set, known).await?);
            }
            // A stack of this name from another home may have that label too.
            found.retain(|id, _| !set.shares_its_remote_label() || known.contains(id));
            if is_settled || !found.is_empty() {
                found.extend(at_home);
                return Ok((set, found));
            }
        }
        Ok((self.set.clone(), at_home))
    }

    /// The objects of any kind that this stack has labelled in one cluster.
    async fn search(
        &self,
        handle: &ClusterHandle,
        set: &ApplySet,
        known: &BTreeSet<ObjectId>,
    ) -> Result<BTreeMap<ObjectId, Value>> {
        let known = Vec::from_iter(known.iter().filter(|id| id.cluster == handle.name));
        let namespaces = known
            .iter()
            .map(|id| id.namespace.clone())
            .filter(|name| !name.is_empty());
        let namespaces = BTreeSet::from_iter(namespaces.chain([set.namespace.clone()]));
        let (catalog, cluster) = (handle.catalog(), handle.cluster.quiet());
        let lists = stream::iter(catalog.preferred().filter(|resource| resource.stored)).map(
            async |resource| {
                let query = Query::new(resource, "").labelled(&set.selector(&handle.name));
                let listed = match cluster.list(&query).await {
                    Err(error) if error.is_forbidden() && resource.namespaced => {
                        cluster.list_in(&query, &namespaces).await
                    }
                    listed => listed,
                };
                match listed {
                    Err(error)
                        if known
                            .iter()
                            .any(|id| id.group_kind() == resource.group_kind()) =>
                    {
                        Err(anyhow!("cannot list {}: {error}", resource.group_kind()))
                    }
                    listed => Ok(listed.unwrap_or_default()),
                }
            },
        );
        let stack = Stack::ApplySet(set.clone());
        let mut found = BTreeMap::new();
        for list in lists.buffer_unordered(PARALLEL).collect::<Vec<_>>().await {
            for live in list? {
                let id = live.id().in_cluster(&handle.name);
                // A copy is taken only if a revision names it, as after a restore from a backup.
                if stack.has_marked(&live, &handle.name)
                    && (known.contains(&&id) || !marks::is_labelled_by_another(&live, PART_OF))
                {
                    found.insert(id, live);
                }
            }
        }
        Ok(found)
    }
}

async fn find_existing<'a>(
    clusters: &BTreeMap<ClusterName, ClusterHandle>,
    ids: impl Iterator<Item = &'a ObjectId>,
) -> Result<BTreeSet<ObjectId>> {
    let mut existing = BTreeSet::new();
    for id in ids {
        if let Some(handle) = clusters.get(&id.cluster)
            && let Some(resource) = handle.catalog().find(&id.group_kind(), None)
            && handle
                .cluster
                .get(resource, id)
                .await
                .with_context(|| format!("cannot read {id}"))?
                .is_some()
        {
            existing.insert(id.clone());
        }
    }
    Ok(existing)
}
