//! The work on one object of a walk, as far as an apply and a preview share it.

use super::{refusal, replacer::Replacer, sources::Sources, walk_state::WalkState, write::Write};
use crate::{cluster::Stop, inventory::MemberFacts};
use crate::{
    deploy::{
        engine::{Action, ClusterWaiter, Context, ObjectError, Outcome, ttl},
        reconcile::step::{self, ApplyStep, Leave},
    },
    manifest::{ObjectId, sensitive},
    ownership::Scaling,
    plan::{InputObject, MutatedManifest, substitute},
    readiness::{ReadyLevel, Waiter},
};
use serde_json::Value;
use std::sync::Arc;

pub struct Executor<'a> {
    pub walk: &'a WalkState<'a>,
    /// For the object's cluster.
    pub context: Context<'a>,
    pub waiter: &'a Waiter,
    pub position: usize,
    pub object: &'a InputObject,
    pub changed_dependencies: Vec<ObjectId>,
}

/// An [`ApplyStep`] that can be carried out.
pub enum Next {
    /// Over the live object, if there is one.
    Write {
        desired: Value,
        live: Option<Arc<Value>>,
    },
    /// It is being deleted, and is decided on again once it is gone.
    AwaitRemoval(Arc<Value>),
    Leave(Arc<Value>),
    /// A Job that has come and gone.
    Spent,
}

impl<'a> Executor<'a> {
    pub fn new(
        walk: &'a WalkState<'a>,
        cluster_waiter: ClusterWaiter<'a>,
        position: usize,
        object: &'a InputObject,
    ) -> Self {
        let changed = walk.changed_dependencies(position).map(|(id, ..)| id);
        let mut of_siblings = Vec::new();
        if !walk.rules.options.mode.is_preflight() {
            of_siblings = cluster_waiter.context.siblings.changing_before(object);
        }
        Self {
            walk,
            context: cluster_waiter.context,
            waiter: cluster_waiter.waiter,
            position,
            object,
            changed_dependencies: changed
                .chain(&walk.live_state.new_namespaces)
                .cloned()
                .chain(of_siblings)
                .collect(),
        }
    }

    /// `mutated` keeps the manifest with its mutations' values from one call to the next.
    pub async fn decide(
        &self,
        live: Option<&Arc<Value>>,
        mutated: &mut Option<MutatedManifest<'a>>,
        outcome: &mut Outcome,
    ) -> Result<Next, ObjectError> {
        Ok(match self.step(live, mutated, outcome).await? {
            ApplyStep::Create { desired } => Next::Write {
                desired,
                live: None,
            },
            ApplyStep::Update { desired, live } => Next::Write {
                desired,
                live: Some(live),
            },
            ApplyStep::Recreate { live } => Next::AwaitRemoval(live),
            ApplyStep::Leave { live, reason } => {
                if reason == Leave::CreateOnly {
                    outcome.message = "it exists, and has mutation: ignore".into();
                }
                Next::Leave(live)
            }
            ApplyStep::Spent => {
                outcome.set(Action::Unchanged, "it has run, and its TTL has removed it");
                match ttl::unknown_end(&self.walk.live_state.past.facts, self.object.id()) {
                    Some(why) if self.context.wait_options.is_strict => {
                        return Err(ObjectError::failed(why));
                    }
                    Some(why) => outcome.reach(ReadyLevel::Unchecked(why)),
                    None => {}
                }
                Next::Spent
            }
            ApplyStep::Refuse(refusal) => {
                let (stack, cluster) = (self.walk.rules.stack, &self.context.home.cluster);
                return Err(ObjectError::failed(
                    refusal::explain_own(&refusal, stack, cluster).await,
                ));
            }
        })
    }

    /// Fetches the object's values the first time that they have a say.
    async fn step(
        &self,
        live: Option<&Arc<Value>>,
        mutated: &mut Option<MutatedManifest<'a>>,
        outcome: &mut Outcome,
    ) -> Result<ApplyStep, ObjectError> {
        if let Some(live) = live {
            let cluster = &self.context.cluster_handle.cluster;
            let learning = self
                .walk
                .live_state
                .autoscalers
                .learn(cluster, self.object, live);
            self.context
                .stop
                .unless(learning)
                .await
                .map_err(ObjectError::not_started)?;
        }
        let circumstances = self.walk.live_state.circumstances(self.object, live);
        if circumstances.scaling == Scaling::Autoscaler
            && !self.object.body["spec"]["replicas"].is_null()
        {
            outcome.message = "its replica count is left to its autoscaler".into();
        }
        let decided = live.and_then(|live| self.walk.live_state.decided_step(self.position, live));
        if let Some(step) =
            decided.or_else(|| step::decide_without_sources(self.object, live, self.walk.rules))
        {
            return Ok(step);
        }
        let mutated = match mutated {
            Some(mutated) => mutated,
            None => mutated.insert(self.mutate(outcome).await?),
        };
        Ok(step::decide(
            self.object,
            live,
            mutated,
            circumstances,
            self.walk.rules,
        ))
    }

    async fn mutate(&self, outcome: &mut Outcome) -> Result<MutatedManifest<'a>, ObjectError> {
        let sources = Sources {
            context: self.context,
            plan: self.walk.plan,
            mode: &self.walk.rules.options.mode,
            waiters: &self.walk.waiters,
        };
        let values = sources
            .fetch(self.object, |source| self.walk.schedule.node_output(source))
            .await?;
        let mutated = substitute::substitute(self.object, &values).map_err(ObjectError::failed)?;
        outcome.substitutions.clone_from(&mutated.substitutions);
        Ok(mutated)
    }

    pub fn replacer(&self) -> Replacer<'a> {
        Replacer {
            context: self.context,
            rules: self.walk.rules,
            live_state: self.walk.live_state,
            waiter: self.waiter,
            object: self.object,
        }
    }

    pub fn write<'w>(
        &'w self,
        mutated: &'w MutatedManifest,
        desired: &'w Value,
        live: Option<&'w Value>,
    ) -> Write<'w> {
        let write = Write {
            cluster: &self.context.cluster_handle.cluster,
            object: &self.object.handle,
            apply_identity: self
                .walk
                .rules
                .apply_identity(&self.context.cluster_handle.name),
            manifest: &mutated.body,
            desired,
            live,
            changed_dependencies: &self.changed_dependencies,
            has_new_schema: self.has_new_schema(),
        };
        register_secrets(&write, mutated);
        write
    }

    /// Returns once the record says it, if there is one.
    pub async fn note(&self, change: impl FnOnce(&mut MemberFacts)) -> Result<(), ObjectError> {
        let Some(client) = self.walk.inventory_client else {
            return Ok(());
        };
        self.context
            .note_member(client, self.object.id(), change)
            .await
    }

    /// The same, under another stop. `waiter` must have that stop too.
    pub fn under<'s>(&'s self, stop: &'s Stop, waiter: &'s Waiter) -> Executor<'s> {
        Executor {
            context: Context {
                stop,
                ..self.context
            },
            waiter,
            changed_dependencies: self.changed_dependencies.clone(),
            ..*self
        }
    }

    /// Whether this apply has edited its CRD.
    fn has_new_schema(&self) -> bool {
        let definitions = self.changed_dependencies.iter().filter(|id| id.is_crd());
        definitions
            .map(|id| self.walk.plan.nodes.position(id))
            .any(|definition| {
                definition.is_none_or(|position| self.walk.live_state.object(position).is_some())
            })
    }
}

/// A refusal may quote what was sent, and the old values too.
fn register_secrets(write: &Write, mutated: &MutatedManifest) {
    sensitive::register_secret(write.desired);
    if let Some(live) = write.live {
        sensitive::register_secret(live);
        for old in mutated
            .secret_fields
            .iter()
            .filter_map(|pointer| live.pointer(pointer))
        {
            sensitive::register(old);
        }
    }
}
