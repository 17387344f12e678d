//! Nodes, and the order between them.

use super::{
    directives::Directives,
    graph::{Graph, Need, infer, operators, references, webhooks},
    hooks::{HookEvent, hook, stages},
    node::{Handle, InputObject, Node, Nodes},
};
use crate::{
    cluster::{Catalogs, Resource},
    manifest::{ClusterName, GroupKind, Json, Manifest, Object, ObjectId, Provenance},
};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

#[derive(Default)]
pub struct Plan {
    pub nodes: Nodes,
    pub graph: Graph,
    /// What the clusters serve, and what the input's CRDs will add.
    pub catalogs: Catalogs,
    /// Kinds that something else is expected to bring during the run. Their resources are guesses, and namespaced.
    pub late_kinds: HashSet<(ClusterName, GroupKind)>,
    pub coverage: Coverage,
    /// The events whose hooks are among the nodes.
    pub hook_events: &'static [HookEvent],
    /// The manifests of all hooks, whenever they run.
    pub hooks: Vec<Manifest>,
    /// In a rollback, the Secrets whose values its revision does not have.
    pub withheld: Vec<Value>,
    /// In a rollback, the former members that its revision left in place.
    pub spared: BTreeSet<ObjectId>,
    /// In a rollback, the revision that it goes back to.
    pub rollback_to: Option<u32>,
    /// Whether it is a rollback after a revision that did not succeed, which is recorded even if it changes nothing.
    pub follows_failure: bool,
    /// The default namespace.
    pub namespace: String,
    pub provenance: Provenance,
}

/// How much of its stack a plan speaks of.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Coverage {
    #[default]
    Whole,
    /// A member that it lacks has not been dropped.
    Part,
}

/// An object as the cluster has it.
#[derive(Clone)]
pub struct LiveObject {
    pub cluster: ClusterName,
    pub resource: Arc<Resource>,
    pub body: Value,
}

impl LiveObject {
    pub fn id(&self) -> ObjectId {
        self.body.id().in_cluster(&self.cluster)
    }
}

impl Plan {
    /// A plan for removing objects. A bad annotation or a cycle must not keep them from going, so it is ignored.
    pub fn of_live(objects: Vec<LiveObject>) -> Self {
        let present: HashSet<ObjectId> = objects.iter().map(LiveObject::id).collect();
        let mut nodes = Nodes::default();
        for object in objects {
            let id = object.id();
            let LiveObject { resource, body, .. } = object;
            let (mut directives, _problems) = Directives::read(&body);
            let sources = directives
                .substitutions
                .iter_mut()
                .map(|own| &mut own.source);
            for reference in sources
                .chain(&mut directives.depends_on)
                .chain(&mut directives.delete_before)
            {
                if reference.namespace.is_empty() && !present.contains(reference) {
                    reference.namespace.clone_from(&id.namespace);
                }
            }
            let handle = Handle {
                id,
                resource,
                origin: None,
            };
            nodes.push(Node::Input(Box::new(InputObject {
                handle,
                body,
                directives,
            })));
        }
        let mut edges = infer::for_removal(&nodes);
        edges.extend(infer::firm(&nodes));
        let in_turn = stages::Needs {
            between_stages: Need::Tried,
            after_waves: Need::Tried,
        };
        let waves = stages::edges(&mut nodes, &edges, in_turn);
        edges.extend(waves);
        edges.extend(webhooks::for_conversions(&nodes));
        for mut edge in infer::yielding(&nodes) {
            // An operator that has to stay is of no use without its rights.
            if nodes[edge.to]
                .id()
                .is_some_and(|id| id.kind.ends_with("RoleBinding"))
            {
                edge.need = edge.need.max(Need::Written);
            }
            edges.push(edge);
        }
        edges.extend(references::outlive_finalizers(&nodes));
        edges.extend(references::outlive_clusters(&nodes));
        let operators_last = operators::outlive_their_resources(&mut nodes, &edges);
        edges.extend(operators_last);
        let (graph, _cycles) = Graph::build(nodes.len(), Vec::new(), edges);
        Self {
            nodes,
            graph,
            ..Self::default()
        }
    }

    /// The objects of the input.
    pub fn objects(&self) -> impl Iterator<Item = &InputObject> {
        self.nodes.iter().filter_map(Node::input)
    }

    /// All that was given, with the hooks, as it was before mutation.
    pub fn manifests(&self) -> impl Iterator<Item = &Value> {
        let hooks = self.hooks.iter().map(|manifest| &manifest.body);
        self.objects().map(|object| &object.body).chain(hooks)
    }

    /// Whether a member that is not among the objects is to stay all the same.
    pub fn spares(&self, member: &LiveObject) -> bool {
        let id = member.id();
        self.spared.contains(&id)
            || self
                .withheld
                .iter()
                .any(|secret| secret.destined_id() == id)
            || self.is_of_a_hook(member)
    }

    /// Whether a live object is what one of the hooks has made.
    fn is_of_a_hook(&self, member: &LiveObject) -> bool {
        let live = &member.body;
        let is_its_manifest = |manifest: &Manifest| {
            let body = &manifest.body;
            let is_generated = body.name().is_empty()
                && hook::is_hook(live)
                && body["metadata"]["generateName"].text()
                    == live["metadata"]["generateName"].text();
            (body.name() == live.name() || is_generated)
                && body.destination() == member.cluster
                && (body.group(), body.kind(), body.namespace())
                    == (live.group(), live.kind(), live.namespace())
        };
        self.hooks.iter().any(is_its_manifest)
    }

    pub fn has_late_kind(&self, id: &ObjectId) -> bool {
        !self.late_kinds.is_empty()
            && self
                .late_kinds
                .contains(&(id.cluster.clone(), id.group_kind()))
    }

    pub fn object(&self, id: &ObjectId) -> Option<&InputObject> {
        self.nodes.input(id)
    }

    /// For each remote cluster, the objects of the input elsewhere that its own objects depend on.
    pub fn cross_cluster_dependencies(&self) -> BTreeMap<ClusterName, BTreeSet<ObjectId>> {
        let mut cross_cluster_dependencies: BTreeMap<ClusterName, BTreeSet<ObjectId>> =
            BTreeMap::new();
        for edge in self.graph.all() {
            if let Some(dependent) = self.nodes[edge.from]
                .id()
                .filter(|id| !id.cluster.is_home())
                && let Some(dependency) = self.nodes[edge.to].input().map(InputObject::id)
                && dependency.cluster != dependent.cluster
            {
                cross_cluster_dependencies
                    .entry(dependent.cluster.clone())
                    .or_default()
                    .insert(dependency.clone());
            }
        }
        cross_cluster_dependencies
    }
}
