//! The things that a plan puts in order.

use super::{
    directives::Directives,
    hooks::{Hook, HookEvent, Phase, hook},
};
use crate::{
    cluster::{Catalog, Resource, Wanted},
    manifest::{ClusterName, ObjectId, Origin, ValidationError, data},
};
use serde_json::Value;
use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    sync::Arc,
};

/// How to reach an object, and how to name it to the user.
#[derive(Clone, Debug)]
pub struct Handle {
    pub id: ObjectId,
    pub resource: Arc<Resource>,
    /// Where the input has it, or first names it.
    pub origin: Option<Origin>,
}

impl Handle {
    pub fn wanted(&self) -> Wanted {
        (self.resource.clone(), self.id.clone())
    }

    /// How to read the object now. A kind that the input's CRDs have yet to add has no objects.
    pub fn readable(&self, served: &Catalog) -> Option<Wanted> {
        let resource = served.nearest(&self.resource)?;
        Some((resource.clone(), self.id.clone()))
    }

    pub fn error(&self, message: impl Into<String>) -> ValidationError {
        ValidationError {
            origin: self.origin.clone(),
            ..ValidationError::new(message).about(&self.id)
        }
    }
}

/// An object that the run works on.
#[derive(Clone)]
pub struct InputObject {
    pub handle: Handle,
    /// Its manifest; in a removal, the object as it was found.
    pub body: Value,
    pub directives: Directives,
}

impl InputObject {
    pub fn id(&self) -> &ObjectId {
        &self.handle.id
    }
}

/// One turn of a hook. A hook that runs both before and after has two.
pub struct HookTurn {
    pub object: InputObject,
    pub hook: Hook,
    pub phase: Phase,
    /// Whether an ordinary object has the same identity.
    pub has_twin: bool,
}

impl HookTurn {
    /// What makes it run on these events, as its annotation says it. Empty if nothing does.
    pub fn triggers(&self, hook_events: &[HookEvent]) -> String {
        let names: Vec<&str> = self
            .hook
            .triggers(self.phase, hook_events)
            .map(|trigger| trigger.name)
            .collect();
        names.join(", ")
    }

    /// Helm waits only for tasks. Any other hook is written, and may become ready through what comes after it.
    pub fn holds_up_its_stage(&self) -> bool {
        !self.hook.is_helms || hook::is_task(&self.object.body) || self.object.id().is_container()
    }

    /// No delete policy reaches what holds data, or what an ordinary object is too.
    pub fn may_be_deleted(&self) -> bool {
        !self.has_twin && !data::holds_data(&self.object.body)
    }
}

pub enum Node {
    Input(Box<InputObject>),
    /// An object that the input names but does not hold. It is only ever read.
    Outside(Handle),
    /// A named point in the order, through which N objects follow M others on N + M edges.
    Barrier(String),
    Hook(Box<HookTurn>),
}

impl Node {
    pub fn handle(&self) -> Option<&Handle> {
        match self {
            Self::Input(object) => Some(&object.handle),
            Self::Hook(turn) => Some(&turn.object.handle),
            Self::Outside(handle) => Some(handle),
            Self::Barrier(_) => None,
        }
    }

    pub fn id(&self) -> Option<&ObjectId> {
        Some(&self.handle()?.id)
    }

    pub fn input(&self) -> Option<&InputObject> {
        match self {
            Self::Input(object) => Some(object),
            Self::Outside(_) | Self::Barrier(_) | Self::Hook(_) => None,
        }
    }

    pub fn hook(&self) -> Option<&HookTurn> {
        match self {
            Self::Hook(turn) => Some(turn),
            Self::Input(_) | Self::Outside(_) | Self::Barrier(_) => None,
        }
    }

    /// The object that is written, whether it is an ordinary one or a hook.
    pub fn written(&self) -> Option<&InputObject> {
        self.input().or(self.hook().map(|turn| &turn.object))
    }

    pub fn is_outside(&self) -> bool {
        matches!(self, Self::Outside(_))
    }

    /// Its name without a namespace.
    pub fn short(&self) -> String {
        self.id().map_or_else(|| self.to_string(), ObjectId::short)
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Input(object) => object.id().fmt(f),
            Self::Hook(turn) => turn.object.id().fmt(f),
            Self::Outside(handle) => handle.id.fmt(f),
            Self::Barrier(name) => f.write_str(name),
        }
    }
}

/// A plan's nodes. The graph and the schedule know each by its position.
#[derive(Default)]
pub struct Nodes {
    all: Vec<Node>,
    positions: HashMap<ObjectId, usize>,
}

impl Drop for Nodes {
    /// A command need not wait while thousands of manifests are freed.
    fn drop(&mut self) {
        let all = std::mem::take(&mut self.all);
        rayon::spawn(move || drop(all));
    }
}

impl Nodes {
    /// Returns the new node's position.
    pub fn push(&mut self, node: Node) -> usize {
        let position = self.all.len();
        // A hook has no key, since it comes and goes, and may share its name.
        if let Some(handle) = node.handle().filter(|_| node.hook().is_none()) {
            self.positions.insert(handle.id.clone(), position);
        }
        self.all.push(node);
        position
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Node> {
        self.all.iter()
    }

    pub fn handles(&self) -> impl Iterator<Item = &Handle> {
        self.all.iter().filter_map(Node::handle)
    }

    /// The objects of the input, with their positions.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &InputObject)> {
        let numbered = self.all.iter().enumerate();
        numbered.filter_map(|(position, node)| Some((position, node.input()?)))
    }

    pub fn hooks(&self) -> impl Iterator<Item = (usize, &HookTurn)> {
        let numbered = self.all.iter().enumerate();
        numbered.filter_map(|(position, node)| Some((position, node.hook()?)))
    }

    /// The objects of the input and the hooks.
    pub fn written(&self) -> impl Iterator<Item = (usize, &InputObject)> {
        let numbered = self.all.iter().enumerate();
        numbered.filter_map(|(position, node)| Some((position, node.written()?)))
    }

    pub fn position(&self, id: &ObjectId) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The position of `id` in the same cluster as `object`, which is where the names in its fields point.
    pub fn beside(&self, object: &InputObject, id: &ObjectId) -> Option<usize> {
        let cluster = &object.id().cluster;
        if id.cluster == *cluster {
            return self.position(id);
        }
        self.position(&id.clone().in_cluster(cluster))
    }

    pub fn input(&self, id: &ObjectId) -> Option<&InputObject> {
        self.all[self.position(id)?].input()
    }

    /// The clusters that the nodes are in.
    pub fn clusters(&self) -> BTreeSet<&ClusterName> {
        let mut clusters = BTreeSet::new();
        clusters.extend(self.handles().map(|handle| &handle.id.cluster));
        clusters
    }

    /// Only the directives can be edited, since the rest is the node's key.
    pub fn directives_mut(&mut self, position: usize) -> Option<&mut Directives> {
        match &mut self.all[position] {
            Node::Input(object) => Some(&mut object.directives),
            Node::Hook(turn) => Some(&mut turn.object.directives),
            Node::Outside(_) | Node::Barrier(_) => None,
        }
    }
}

impl std::ops::Index<usize> for Nodes {
    type Output = Node;

    fn index(&self, position: usize) -> &Node {
        &self.all[position]
    }
}
