//! What the clusters hold before the first write.

use super::past;
use super::{autoscalers::Autoscalers, former::FormerMembers, grants::Grants};
use crate::inventory::Facts;
use crate::{
    cluster::{ClusterHandle, Error, Remotes, Resource},
    deploy::{
        engine::{Context, reading, ttl},
        reconcile::{
            options::Rights,
            step::{self, ApplyRules, ApplyStep, Circumstances, Leave},
        },
    },
    inventory::{Members, Record, Stack, StackState, members},
    manifest::{ClusterName, Object, ObjectId, sensitive},
    ownership::Scaling,
    plan::{
        HookEvent, HookSituation, InputObject, LiveObject, MutatedManifest, Node, Plan,
        SourceValue, hook, substitute,
    },
    reload::Search,
};
use futures::future::join_all;
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

/// An object, its absence, or why it could not be read.
pub type Live = Result<Option<Arc<Value>>, Error>;

pub struct LiveState {
    /// By node.
    pub live: Vec<Live>,
    pub former: FormerMembers,
    pub past: PastRuns,
    /// The clusters that do not answer, and that wait for something which this apply creates.
    pub coming_clusters: BTreeSet<ClusterName>,
    /// Those that `--create-namespace` is to make.
    pub new_namespaces: Vec<ObjectId>,
    pub autoscalers: Autoscalers,
    pub grants: Grants,
    /// In a rollback, by node, the objects that cannot go back.
    pub left: BTreeMap<usize, Left>,
    /// Why the hooks run, if they do.
    pub hook_event: Option<HookEvent>,
    /// The nodes that have been decided to be current as they were read, whatever their sources do.
    current: HashSet<usize>,
    is_all_current: bool,
}

pub struct Left {
    pub reason: String,
    /// Whether the user could still have it go back, so that the rollback has not done all that was asked.
    pub is_failure: bool,
}

/// What is known of the stack's earlier runs.
pub struct PastRuns {
    pub stack_state: StackState,
    pub facts: Facts,
    /// Whether there is no record to tell of them.
    pub is_unrecorded: bool,
    /// Whether a cluster that they have been in is out of reach.
    pub has_hidden_members: bool,
    /// See [`HookSituation::is_installed`].
    is_installed: Option<bool>,
    /// Whether a Secret among the hooks has other values than in the last revision.
    has_new_hook_secrets: bool,
}

impl LiveState {
    pub async fn take(
        context: Context<'_>,
        plan: &Plan,
        rules: ApplyRules<'_>,
        record: Option<&Record>,
    ) -> Result<Self, Error> {
        let cluster_handle = context.home;
        let read_members = async {
            match rules.stack {
                Some(stack) => {
                    members::read(stack, context.home, context.remotes, record, plan).await
                }
                None => Members::default(),
            }
        };
        let read_others = async |known: &Members| {
            let unknown = plan.nodes.handles().filter(|handle| {
                let member = known.objects.get(&handle.id);
                member.is_none_or(|member| member.resource.version != handle.resource.version)
            });
            reading::handles(context, unknown).await
        };
        // With a record, most of the input is among the members, and need not be read again.
        let (mut members, mut others) = if record.is_some() {
            let members = read_members.await;
            let others = read_others(&members).await;
            (members, others)
        } else {
            let none = Members::default();
            tokio::join!(read_members, read_others(&none))
        };

        let mut live = Vec::new();
        let mut input_uids = HashSet::new();
        for node in plan.nodes.iter() {
            let member = match node {
                Node::Input(object) => members.objects.remove(object.id()),
                Node::Outside(handle) => members.objects.get(&handle.id).cloned(),
                Node::Hook(turn) => members.objects.get(turn.object.id()).cloned(),
                Node::Barrier(_) => None,
            };
            let read_alone = match node {
                // It may have another turn.
                Node::Hook(turn) => others.get(turn.object.id()).cloned(),
                _ => node.id().and_then(|id| others.remove(id)),
            };
            let found = read_alone.unwrap_or(Ok(member.map(|member| member.body)));
            match &found {
                // A remote cluster that is down holds back only its own objects.
                Err(error)
                    if error.status().is_none()
                        && node.id().is_some_and(|id| id.cluster.is_home()) =>
                {
                    return Err(error.clone());
                }
                Ok(Some(body)) if node.input().is_some() => {
                    input_uids.insert(body.uid().to_owned());
                }
                _ => {}
            }
            live.push(found.map(|found| found.map(Arc::new)));
        }
        if rules.options.mode.is_preview() {
            // Another object may repeat a value that a Secret is about to lose, or one of a Secret outside the input.
            let inputs = live.iter().flatten().flatten().map(Arc::as_ref);
            let others = members.objects.values().map(|member| &member.body);
            inputs.chain(others).for_each(sensitive::register_secret);
        }
        let former = FormerMembers::of(members, &input_uids, context, plan, rules).await?;
        let pruned = former
            .prune_candidates
            .iter()
            .filter(|_| rules.options.prune);
        let autoscalers = Autoscalers::new(plan, pruned.map(LiveObject::id));
        let lookups = plan.nodes.inputs().filter_map(|(position, object)| {
            let live = live[position].as_ref().ok()?.as_ref()?;
            let (autoscalers, cluster_handle) = (
                &autoscalers,
                context.cluster_handle_of(&object.id().cluster).ok()?,
            );
            Some(async move {
                autoscalers
                    .learn(&cluster_handle.cluster, object, live)
                    .await
            })
        });
        join_all(lookups).await;
        let found = |position: usize| live[position].as_ref().ok()?.as_deref();
        let grants = Grants::new(
            plan.nodes
                .inputs()
                .map(|(position, object)| (object, found(position))),
        );
        let (stack_state, facts) = past::read(context, plan, rules, record, &former, found).await;
        let has_hidden_members = context.remotes.hides_members();
        let is_installed = rules.stack.map(|_| {
            past::is_installed(
                plan,
                rules,
                record.map(|_| &stack_state),
                has_hidden_members,
                found,
            )
        });
        Ok(Self {
            left: BTreeMap::new(),
            grants,
            coming_clusters: coming_clusters(plan, &live, context.remotes),
            former,
            past: PastRuns {
                stack_state,
                facts,
                is_installed,
                is_unrecorded: record.is_none(),
                has_hidden_members,
                has_new_hook_secrets: match rules.stack {
                    Some(Stack::ApplySet(set)) if record.is_some() => {
                        past::has_new_hook_secrets(cluster_handle, plan, set).await
                    }
                    _ => false,
                },
            },
            hook_event: None,
            new_namespaces: missing_namespaces(cluster_handle, plan, &rules.options.namespaces)
                .await,
            live,
            autoscalers,
            current: HashSet::new(),
            is_all_current: false,
        })
    }

    /// The node's object, if it exists and could be read.
    pub fn object(&self, position: usize) -> Option<&Arc<Value>> {
        self.live[position].as_ref().ok()?.as_ref()
    }

    /// Whether the object's namespace was not there at the start.
    pub fn is_in_new_namespace(&self, plan: &Plan, id: &ObjectId) -> bool {
        let namespace = id.namespace_id();
        let position = plan.nodes.position(&namespace);
        position.is_some_and(|position| matches!(self.live[position], Ok(None)))
            || self.new_namespaces.contains(&namespace)
    }

    pub fn circumstances(
        &self,
        object: &InputObject,
        live: Option<&Arc<Value>>,
    ) -> Circumstances<'_> {
        Circumstances {
            scaling: live.map_or(Scaling::Manifest, |live| {
                self.autoscalers.scaling(object, live)
            }),
            // A hook runs on each of its occasions.
            last_run: ttl::last_run(&self.past.facts, object.id())
                .filter(|_| !hook::is_hook(&object.body)),
        }
    }

    /// Whether a preview has to do without this object.
    pub fn is_hidden(&self, position: usize, rules: ApplyRules) -> bool {
        rules.options.rights == Rights::MayLack
            && self.live[position].as_ref().is_err_and(Error::is_forbidden)
    }

    /// The objects of the input that the stack has already, each with its position and its live state.
    pub fn marked_inputs<'s>(
        &'s self,
        plan: &'s Plan,
        stack: &'s Stack,
    ) -> impl Iterator<Item = (usize, &'s InputObject, &'s Value)> {
        plan.nodes.inputs().filter_map(|(position, object)| {
            let live = self
                .object(position)
                .filter(|live| stack.has_marked(live, &object.id().cluster))?;
            Some((position, object, &**live))
        })
    }

    pub fn for_hooks<'s>(&'s self, plan: &'s Plan) -> HookSituation<'s> {
        let past = &self.past;
        let live = (0..self.live.len()).map(|position| self.object(position).map(Arc::as_ref));
        HookSituation {
            plan,
            live: live.collect(),
            is_unrecorded: past.is_unrecorded,
            is_installed: past.is_installed,
            unfinished: past.stack_state.unfinished,
            recorded_digest: past.stack_state.hooks.as_deref(),
            has_new_secrets: past.has_new_hook_secrets,
        }
    }

    /// Without a record, nothing tells whether an earlier run has left restarts undone.
    pub fn search_for_consumers(&self) -> Search {
        if self.past.is_unrecorded
            || self.past.stack_state.unfinished.is_some()
            || self.past.stack_state.has_stale_consumers
        {
            Search::All
        } else {
            Search::Changes
        }
    }

    /// Takes in a later state of an object, for which nothing has been decided.
    pub fn renew(&mut self, position: usize, now: Option<Value>) {
        self.live[position] = Ok(now.map(Arc::new));
        self.current.remove(&position);
        self.is_all_current = false;
    }

    /// Notes which objects need no write, if every source stays as it is now. Says whether that is all of them.
    pub fn find_current(&mut self, plan: &Plan, rules: ApplyRules) -> bool {
        let mut is_all_current = true;
        for (position, object) in plan.nodes.inputs() {
            if self.left.contains_key(&position) {
                continue;
            }
            // Deciding is not worth it for an object that is sure to be created.
            if self.object(position).is_none() && !ttl::has_ttl(&object.body) {
                is_all_current = false;
                continue;
            }
            match self.foreseen_step(plan, position, object, rules) {
                Some(ApplyStep::Leave {
                    reason: Leave::Current,
                    ..
                }) if object.directives.substitutions.is_empty() => {
                    self.current.insert(position);
                }
                Some(ApplyStep::Leave { .. } | ApplyStep::Spent) => {}
                _ => is_all_current = false,
            }
        }
        self.is_all_current = is_all_current;
        is_all_current
    }

    /// Whether it has been found that nothing needs a write.
    pub fn is_idle(&self) -> bool {
        self.is_all_current && self.hook_event.is_none()
    }

    /// Whether [`Self::find_current`] has found that the object needs no write, whatever the others do.
    pub fn is_current(&self, position: usize) -> bool {
        self.current.contains(&position)
    }

    /// The step, if [`Self::find_current`] has decided it on this very state. Deciding is most of an idle run's work.
    pub fn decided_step(&self, position: usize, live: &Arc<Value>) -> Option<ApplyStep> {
        let is_same = self
            .object(position)
            .is_some_and(|observed| Arc::ptr_eq(observed, live));
        (is_same && self.is_current(position)).then(|| ApplyStep::Leave {
            live: live.clone(),
            reason: Leave::Current,
        })
    }

    /// `None` if the step waits on a value that is not there yet.
    pub fn foreseen_step(
        &self,
        plan: &Plan,
        position: usize,
        object: &InputObject,
        rules: ApplyRules,
    ) -> Option<ApplyStep> {
        let live = self.object(position);
        if let Some(step) = step::decide_without_sources(object, live, rules) {
            return Some(step);
        }
        Some(step::decide(
            object,
            live,
            &self.foreseen_mutation(plan, object)?,
            self.circumstances(object, live),
            rules,
        ))
    }

    pub fn foreseen_mutation<'p>(
        &self,
        plan: &Plan,
        object: &'p InputObject,
    ) -> Option<MutatedManifest<'p>> {
        let mut values = Vec::new();
        for substitution in &object.directives.substitutions {
            let source = self.object(plan.nodes.position(&substitution.source)?)?;
            let value = substitution.read(source).ok()??;
            // Nothing of this is printed.
            values.push(SourceValue {
                value: Some(value),
                is_secret: false,
            });
        }
        substitute::substitute(object, &values).ok()
    }
}

impl Drop for LiveState {
    /// Freeing the objects takes a tenth of an unchanged apply, which need not wait for it.
    fn drop(&mut self) {
        let live = std::mem::take(&mut self.live);
        rayon::spawn(move || drop(live));
    }
}

fn coming_clusters(plan: &Plan, live: &[Live], remotes: &Remotes) -> BTreeSet<ClusterName> {
    let is_new = |id: &ObjectId| {
        plan.nodes
            .position(id)
            .is_some_and(|position| !matches!(live[position], Ok(Some(_))))
    };
    let mut coming = BTreeSet::new();
    for (cluster, cross_cluster_dependencies) in plan.cross_cluster_dependencies() {
        if remotes.cluster_handle(&cluster).is_err()
            && !remotes.is_recorded(&cluster)
            && cross_cluster_dependencies.iter().any(is_new)
        {
            coming.insert(cluster);
        }
    }
    coming
}

/// Of those that are wanted, the ones that neither the cluster nor the input has.
async fn missing_namespaces(
    cluster_handle: &ClusterHandle,
    plan: &Plan,
    wanted: &[ObjectId],
) -> Vec<ObjectId> {
    let resource = Resource::builtin("", "Namespace");
    let outside = wanted.iter().filter(|id| plan.object(id).is_none());
    let found = cluster_handle
        .cluster
        .get_many(outside.map(|id| (resource.clone(), id.clone())).collect())
        .await;
    let absent = found
        .into_iter()
        .filter(|(_, live)| matches!(live, Ok(None)));
    absent.map(|(id, _)| id).collect()
}
