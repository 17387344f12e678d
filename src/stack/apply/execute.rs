//! The work on one object of a walk, as far as an apply and a preview share it.

use super::{
    refusal,
    replacer::Replacer,
    sources::Sources,
    step::{self, Leave, Step},
    walk_state::WalkState,
    write::Write,
};
use crate::{
    manifest::{ObjectId, sensitive},
    readiness::{Assurance, Waiter},
    stack::{
        context::Context,
        feed::{self, Filled},
        fields::shared::Scaling,
        node::InputObject,
        report::{Action, Halt, Outcome},
        stations::Station,
        ttl,
    },
};
use serde_json::Value;
use std::sync::Arc;

pub struct Executor<'a> {
    pub walk: &'a WalkState<'a>,
    /// For the object's cluster.
    pub context: Context<'a>,
    waiter: &'a Waiter,
    pub position: usize,
    pub object: &'a InputObject,
    pub changed_dependencies: Vec<&'a ObjectId>,
}

/// A [`Step`] that can be carried out.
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
        station: Station<'a>,
        position: usize,
        object: &'a InputObject,
    ) -> Self {
        let changed = walk.changed_dependencies(position).map(|(id, ..)| id);
        Self {
            walk,
            context: station.context,
            waiter: station.waiter,
            position,
            object,
            changed_dependencies: changed.chain(&walk.survey.new_namespaces).collect(),
        }
    }

    /// `filled` keeps the manifest with its mutations' values from one call to the next.
    pub async fn decide(
        &self,
        live: Option<&Arc<Value>>,
        filled: &mut Option<Filled<'a>>,
        outcome: &mut Outcome,
    ) -> Result<Next, Halt> {
        Ok(match self.step(live, filled, outcome).await? {
            Step::Create { desired } => Next::Write {
                desired,
                live: None,
            },
            Step::Update { desired, live } => Next::Write {
                desired,
                live: Some(live),
            },
            Step::Recreate { live } => Next::AwaitRemoval(live),
            Step::Leave { live, reason } => {
                if reason == Leave::CreateOnly {
                    outcome.message = "it exists, and has mutation: ignore".into();
                }
                Next::Leave(live)
            }
            Step::Spent => {
                outcome.set(Action::Unchanged, "it has run, and its TTL has removed it");
                match ttl::unknown_end(&self.walk.survey.past.memo, self.object.id()) {
                    Some(why) if self.context.patience.is_strict => return Err(Halt::failed(why)),
                    Some(why) => outcome.reach(Assurance::Unchecked(why)),
                    None => {}
                }
                Next::Spent
            }
            Step::Refuse(refusal) => {
                let (stack, cluster) = (self.walk.rules.stack, &self.context.home.cluster);
                return Err(Halt::failed(
                    refusal::explain_own(&refusal, stack, cluster).await,
                ));
            }
        })
    }

    /// Fetches the object's values the first time that they have a say.
    async fn step(
        &self,
        live: Option<&Arc<Value>>,
        filled: &mut Option<Filled<'a>>,
        outcome: &mut Outcome,
    ) -> Result<Step, Halt> {
        if let Some(live) = live {
            let cluster = &self.context.site.cluster;
            let learning = self
                .walk
                .survey
                .autoscalers
                .learn(cluster, self.object, live);
            self.context
                .stop
                .unless(learning)
                .await
                .map_err(Halt::not_started)?;
        }
        let circumstances = self.walk.survey.circumstances(self.object, live);
        if circumstances.scaling == Scaling::Autoscaler
            && !self.object.body["spec"]["replicas"].is_null()
        {
            outcome.message = "its replica count is left to its autoscaler".into();
        }
        let decided = live.and_then(|live| self.walk.survey.decided_step(self.position, live));
        if let Some(step) =
            decided.or_else(|| step::whatever_the_values(self.object, live, self.walk.rules))
        {
            return Ok(step);
        }
        let filled = match filled {
            Some(filled) => filled,
            None => filled.insert(self.feed(outcome).await?),
        };
        Ok(step::decide(
            self.object,
            live,
            filled,
            circumstances,
            self.walk.rules,
        ))
    }

    async fn feed(&self, outcome: &mut Outcome) -> Result<Filled<'a>, Halt> {
        let sources = Sources {
            context: self.context,
            plan: self.walk.plan,
            mode: &self.walk.rules.options.mode,
            stations: &self.walk.stations,
        };
        let values = sources
            .fetch(self.object, |source| self.walk.schedule.handover(source))
            .await?;
        let filled = feed::fill(self.object, &values).map_err(Halt::failed)?;
        outcome.substitutions.clone_from(&filled.substitutions);
        Ok(filled)
    }

    pub fn replacer(&self) -> Replacer<'a> {
        Replacer {
            context: self.context,
            rules: self.walk.rules,
            survey: self.walk.survey,
            waiter: self.waiter,
            object: self.object,
        }
    }

    pub fn write<'w>(
        &'w self,
        filled: &'w Filled,
        desired: &'w Value,
        live: Option<&'w Value>,
    ) -> Write<'w> {
        let write = Write {
            cluster: &self.context.site.cluster,
            object: &self.object.handle,
            claimant: self.walk.rules.claimant(&self.context.site.name),
            manifest: &filled.body,
            desired,
            live,
            changed_dependencies: &self.changed_dependencies,
            has_new_schema: self.has_new_schema(),
        };
        register_secrets(&write, filled);
        write
    }

    /// Whether this apply has edited its CRD.
    fn has_new_schema(&self) -> bool {
        let definitions = self.changed_dependencies.iter().filter(|id| id.is_crd());
        definitions
            .filter_map(|id| self.walk.plan.nodes.position(id))
            .any(|definition| self.walk.survey.object(definition).is_some())
    }
}

/// A refusal may quote what was sent, and the old values too.
fn register_secrets(write: &Write, filled: &Filled) {
    sensitive::register_secret(write.desired);
    if let Some(live) = write.live {
        sensitive::register_secret(live);
        for old in filled
            .secret_fields
            .iter()
            .filter_map(|pointer| live.pointer(pointer))
        {
            sensitive::register(old);
        }
    }
}
