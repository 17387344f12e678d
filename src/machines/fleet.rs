//! Reading clusters and all that hangs from them, with one list for each kind.

use super::{
    GROUP,
    shape::{class_of, control_plane_template, externals, machine_templates, referent},
};
use crate::{
    cluster::{Catalog, Cluster, ConnectionOptions, Endpoint, Error, Mirror, Query, Resource},
    manifest::{GroupKind, Json, Object, ObjectId, sensitive},
};
use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use futures::{StreamExt, future::join_all, stream};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

const CORE_KINDS: [&str; 4] = ["Machine", "MachineSet", "MachineDeployment", "MachinePool"];
/// A workload cluster is often out of reach from where the management cluster is not.
const WORKLOAD_PATIENCE: Duration = Duration::from_secs(4);

pub enum NodeAccess {
    Skip,
    /// Through each cluster's kubeconfig Secret.
    Secret,
    /// With the path of a kubeconfig for the one cluster.
    Kubeconfig(Box<ConnectionOptions>),
}

#[derive(Default)]
pub struct Fleet {
    objects: BTreeMap<ObjectId, Arc<Value>>,
    /// By the controller's UID.
    children: HashMap<String, Vec<ObjectId>>,
    /// Cluster API's own objects, by their Cluster.
    members: HashMap<ObjectId, Vec<ObjectId>>,
    pub clusters: Vec<ObjectId>,
    /// The kinds that could not be read, and why.
    pub gaps: BTreeMap<GroupKind, String>,
    /// The cause of a gap that is no refusal, and so may pass.
    pub outage: Option<Error>,
    /// By cluster: its Nodes by name, or why they could not be read.
    pub nodes: HashMap<ObjectId, Result<HashMap<String, Value>, String>>,
    /// Whether other namespaces, which may matter, were left out for lack of permission.
    pub is_narrowed: bool,
    /// What was listed, so that it can be watched.
    pub queries: Vec<Query>,
}

impl Fleet {
    #[cfg(test)]
    pub fn of(objects: Vec<Value>) -> Self {
        let clusters = objects.iter().filter(|object| object.kind() == "Cluster");
        let mut fleet = Self {
            clusters: clusters.map(Object::id).collect(),
            objects: objects
                .into_iter()
                .map(|object| (object.id(), Arc::new(object)))
                .collect(),
            ..Self::default()
        };
        fleet.index();
        fleet
    }

    fn index(&mut self) {
        for (id, object) in &self.objects {
            if let Some(name) = object["spec"]["clusterName"]
                .as_str()
                .filter(|_| id.group == GROUP)
            {
                let cluster = ObjectId::new(GROUP, "Cluster", &id.namespace, name);
                self.members.entry(cluster).or_default().push(id.clone());
            }
            if let Some(owner) = object.controller() {
                self.children
                    .entry(owner["uid"].text().into())
                    .or_default()
                    .push(id.clone());
            }
        }
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Value> {
        self.objects.get(id).map(Arc::as_ref)
    }

    /// Whether an object that [`Self::get`] does not find is known to be absent.
    pub fn has_read(&self, id: &ObjectId) -> bool {
        !self.gaps.contains_key(&id.group_kind())
    }

    pub fn is_whole(&self) -> bool {
        self.gaps.is_empty() && !self.is_narrowed
    }

    /// The MachineSets or Machines that an object controls.
    pub fn children(&self, owner: &Value) -> Vec<&Value> {
        self.children
            .get(owner.uid())
            .into_iter()
            .flatten()
            .filter_map(|id| self.get(id))
            .collect()
    }

    /// A cluster's objects of one of Cluster API's own kinds.
    pub fn members(&self, cluster: &Value, kind: &str) -> Vec<&Value> {
        let all = self.members.get(&cluster.id()).into_iter().flatten();
        all.filter(|id| id.kind == kind)
            .filter_map(|id| self.get(id))
            .collect()
    }

    pub fn each_cluster(&self) -> impl Iterator<Item = &Value> {
        self.clusters.iter().filter_map(|id| self.get(id))
    }

    pub fn control_plane(&self, cluster: &Value) -> Option<&Value> {
        self.get(&referent(&cluster["spec"]["controlPlaneRef"], cluster)?)
    }

    pub fn machines(&self) -> impl Iterator<Item = &Value> {
        self.each_cluster()
            .flat_map(|cluster| self.members(cluster, "Machine"))
    }
}

pub struct FleetReader<'a> {
    pub cluster: &'a Cluster,
    pub catalog: &'a Catalog,
    /// Empty for all.
    pub namespace: &'a str,
    pub name: Option<&'a str>,
    pub selector: &'a str,
    pub nodes: NodeAccess,
    /// Connections to workload clusters, kept from one reading to the next.
    pub workloads: RefCell<HashMap<ObjectId, Cluster>>,
}

impl FleetReader<'_> {
    pub async fn read(&self) -> Result<Fleet> {
        self.read_from(None).await
    }

    /// What is in a mirror may be a moment old, and one kind older than another.
    pub async fn read_from(&self, mirror: Option<&Mirror>) -> Result<Fleet> {
        let Some(resource) = self.catalog.find(&GroupKind::new(GROUP, "Cluster"), None) else {
            bail!(
                "this is not a Cluster API management cluster: it does not serve clusters.{GROUP}"
            );
        };
        let query = Query {
            name: self.name.map(String::from),
            ..Query::new(resource, self.namespace).labelled(self.selector)
        };
        let mut fleet = Fleet::default();
        let core = CORE_KINDS
            .map(|kind| GroupKind::new(GROUP, kind))
            .into_iter()
            .filter(|kind| self.catalog.find(kind, None).is_some());
        let core = core
            .map(|kind| (kind, BTreeSet::from([self.namespace.to_owned()])))
            .collect();
        let (clusters, ()) = tokio::join!(
            self.list(mirror, &query, None),
            self.add(mirror, &mut fleet, core)
        );
        for cluster in clusters? {
            fleet.clusters.push(cluster.id());
            fleet.objects.insert(cluster.id(), cluster);
        }
        ensure!(
            self.name.is_none() || !fleet.clusters.is_empty(),
            "cluster {} was not found",
            self.name.unwrap_or_default()
        );
        ensure!(
            !matches!(self.nodes, NodeAccess::Kubeconfig(_)) || fleet.clusters.len() <= 1,
            "--workload-kubeconfig is for one cluster; name it"
        );
        fleet.queries.push(query);
        fleet.index();

        let of_cluster = |cluster: &Value| {
            referent(&cluster["spec"]["controlPlaneRef"], cluster)
                .into_iter()
                .chain(class_of(cluster))
        };
        let referenced = by_kind(
            fleet
                .each_cluster()
                .flat_map(of_cluster)
                .chain(fleet.machines().flat_map(externals)),
        );
        let has_nodes = |cluster: &&Value| {
            fleet
                .members(cluster, "Machine")
                .iter()
                .any(|machine| machine["status"]["nodeRef"].is_object())
        };
        let with_nodes: Vec<ObjectId> = fleet
            .each_cluster()
            .filter(has_nodes)
            .map(Object::id)
            .filter(|_| !matches!(self.nodes, NodeAccess::Skip))
            .collect();
        let nodes = stream::iter(with_nodes).map(async |id| {
            (
                self.read_nodes(&id)
                    .await
                    .map_err(|error| format!("{error:#}")),
                id,
            )
        });
        let (nodes, ()) = tokio::join!(
            nodes.buffer_unordered(64).collect::<Vec<_>>(),
            self.add(mirror, &mut fleet, referenced)
        );
        fleet.nodes = nodes.into_iter().map(|(nodes, id)| (id, nodes)).collect();
        let classes = fleet
            .each_cluster()
            .filter_map(|cluster| fleet.get(&class_of(cluster)?));
        let mut templates = by_kind(classes.flat_map(control_plane_template));
        for cluster in fleet.each_cluster() {
            let class = class_of(cluster).and_then(|id| fleet.get(&id));
            let named = class.into_iter().flat_map(machine_templates);
            for id in named.filter(|id| self.catalog.find(&id.group_kind(), None).is_some()) {
                // The topology's copies are of the same kind, beside the Cluster.
                templates
                    .entry(id.group_kind())
                    .or_default()
                    .extend([id.namespace.clone(), cluster.namespace().into()]);
            }
        }
        self.add(mirror, &mut fleet, templates).await;
        Ok(fleet)
    }

    async fn list(
        &self,
        mirror: Option<&Mirror>,
        query: &Query,
        namespaces: Option<&BTreeSet<String>>,
    ) -> Result<Vec<Arc<Value>>, Error> {
        if let Some(mirror) = mirror
            && let Ok(objects) = mirror.list(query).await
        {
            return Ok(objects);
        }
        let objects = match namespaces {
            Some(namespaces) => self.cluster.list_in(query, namespaces).await?,
            None => self.cluster.list(query).await?,
        };
        Ok(objects.into_iter().map(Arc::new).collect())
    }

    async fn add(
        &self,
        mirror: Option<&Mirror>,
        fleet: &mut Fleet,
        kinds: BTreeMap<GroupKind, BTreeSet<String>>,
    ) {
        let lists = kinds.iter().map(async |(kind, namespaces)| {
            let resource = self.catalog.find(kind, None).ok_or(None)?;
            // Of most providers' machines and configs only the metadata counts, and their specs can be large.
            let needs_spec = kind.group == GROUP
                || kind.kind.contains("ControlPlane")
                || kind.kind.ends_with("Template")
                || kind.group.starts_with("controlplane.")
                || ["KubeadmConfig", "RKE2Config"].contains(&kind.kind.as_str());
            let namespace = if namespaces.len() == 1 {
                namespaces.first().map_or("", String::as_str)
            } else {
                ""
            };
            let query = Query {
                metadata_only: !needs_spec,
                ..Query::new(resource, namespace)
            };
            self.list(mirror, &query, Some(namespaces))
                .await
                .map(|objects| (query, objects))
                .map_err(Some)
        });
        for (kind, list) in kinds.keys().zip(join_all(lists).await) {
            match list {
                Ok((query, objects)) => {
                    fleet
                        .objects
                        .extend(objects.into_iter().map(|object| (object.id(), object)));
                    fleet.queries.push(query);
                }
                Err(None) => {
                    _ = fleet
                        .gaps
                        .insert(kind.clone(), format!("the server does not serve {kind}"))
                }
                Err(Some(error)) => {
                    fleet.gaps.insert(kind.clone(), error.to_string());
                    if !error.is_refusal() {
                        fleet.outage = Some(error);
                    }
                }
            }
        }
    }

    async fn read_nodes(&self, id: &ObjectId) -> Result<HashMap<String, Value>> {
        let known = self.workloads.borrow().get(id).cloned();
        let workload = match known {
            Some(workload) => workload,
            None => {
                self.cluster
                    .connect_other(
                        self.endpoint(id)
                            .await?
                            .with_request_timeout(WORKLOAD_PATIENCE),
                    )
                    .await?
            }
        };
        let keep = |mut node: Value| {
            node.take_at(&["status"]);
            Some((node.name().to_owned(), node))
        };
        let nodes = workload.list_as(&node_query(), keep).await?;
        self.workloads.borrow_mut().insert(id.clone(), workload);
        Ok(nodes.into_iter().collect())
    }

    async fn endpoint(&self, cluster: &ObjectId) -> Result<Endpoint> {
        if let NodeAccess::Kubeconfig(options) = &self.nodes {
            return options.resolve();
        }
        let id = ObjectId::new(
            "",
            "Secret",
            &cluster.namespace,
            &format!("{}-kubeconfig", cluster.name),
        );
        let secret = self
            .cluster
            .get(&Resource::builtin("", "Secret"), &id)
            .await?
            .with_context(|| format!("{} does not exist", id.short()))?;
        sensitive::register_secret(&secret);
        let text = String::from_utf8(
            STANDARD
                .decode(secret["data"]["value"].text())
                .unwrap_or_default(),
        )
        .unwrap_or_default();
        Endpoint::from_untrusted(&text).with_context(|| format!("{} is not used", id.short()))
    }
}

pub(super) fn node_query() -> Query {
    Query::new(&Resource::builtin("", "Node"), "")
}

fn by_kind(ids: impl Iterator<Item = ObjectId>) -> BTreeMap<GroupKind, BTreeSet<String>> {
    let mut kinds: BTreeMap<GroupKind, BTreeSet<String>> = BTreeMap::new();
    ids.for_each(|id| {
        _ = kinds
            .entry(id.group_kind())
            .or_default()
            .insert(id.namespace)
    });
    kinds
}
