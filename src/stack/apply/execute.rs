//! Carrying out one object's step, in the way that the mode asks.

use super::{
    handover::{Handover, Impact},
    options::Mode,
    predict::{self, Prediction, Predictor},
    refusal,
    replacer::Replacer,
    send::{Sender, Sent},
    slots::Slots,
    sources::Sources,
    step::{self, Leave, Rules, Step},
    survey::Survey,
    write::Write,
};
use crate::{
    cluster::{Attempt, DryRun, Error},
    manifest::{Object, ObjectId, sensitive},
    readiness::{Assurance, Waiter},
    stack::{
        compare,
        context::Context,
        desired,
        feed::{self, Filled},
        fields::{foreign, intact, shared::Scaling},
        membership::marks::APPLIED,
        node::InputObject,
        plan::Plan,
        report::{Action, Event, Halt, KEEPS_CHANGING, Outcome, States},
        schedule::Schedule,
        secrecy::Secrecy,
        stations::Stations,
        ttl,
    },
};
use serde_json::Value;
use std::sync::Arc;

pub struct Executor<'a> {
    pub context: Context<'a>,
    pub plan: &'a Plan,
    pub rules: Rules<'a>,
    pub schedule: &'a Schedule<'a, Handover>,
    pub waiter: &'a Waiter,
    pub stations: &'a Stations<'a>,
    pub slots: &'a Slots,
    pub secrecy: &'a Secrecy<'a>,
    pub survey: &'a Survey,
    pub position: usize,
    pub object: &'a InputObject,
    pub changed_dependencies: Vec<&'a ObjectId>,
    /// Whether this apply has edited its CRD.
    pub has_new_schema: bool,
}

/// An object on both sides of its step.
pub struct Transition {
    pub before: Option<Arc<Value>>,
    /// In a preview, a prediction.
    pub after: Arc<Value>,
    pub impact: Impact,
    pub was_fed_a_secret: bool,
}

impl Transition {
    pub fn none(live: Arc<Value>) -> Self {
        Self {
            before: Some(live.clone()),
            after: live,
            impact: Impact::Unchanged,
            was_fed_a_secret: false,
        }
    }
}

impl<'a> Executor<'a> {
    /// Makes the object what its manifest says, or predicts that. `None` is a Job that has come and gone.
    pub async fn bring_about(
        &self,
        mut live: Option<Arc<Value>>,
        outcome: &mut Outcome,
    ) -> Result<Option<Transition>, Halt> {
        let mut filled = None;
        let mut sender = self.sender();
        let replacer = self.replacer();
        // What the outcome is measured against. It stays behind `live` once one of our own writes has landed.
        let mut before = live.clone();
        let mut was_gone = false;
        // The object that was deleted because it could not be edited.
        let mut replaced = None;
        let mut conflicts = 0;
        let after = loop {
            let (desired, seen) = match self.decide(live.as_ref(), &mut filled, outcome).await? {
                Step::Create { desired } => {
                    (replacer.with_count_of(replaced.as_ref(), desired), None)
                }
                Step::Update { desired, live } => (desired, Some(live)),
                Step::Recreate { live: old } => {
                    sender.slot = None;
                    replacer.await_removal(old).await?;
                    live = None;
                    before = None;
                    was_gone = true;
                    continue;
                }
                Step::Leave { live, reason } => {
                    if reason == Leave::CreateOnly {
                        outcome.message = "it exists, and has mutation: ignore".into();
                    }
                    break live;
                }
                Step::Spent => {
                    outcome.set(Action::Unchanged, "it has run, and its TTL has removed it");
                    match ttl::unknown_end(&self.survey.memo, self.object.id()) {
                        Some(why) if self.context.patience.is_strict => {
                            return Err(Halt::failed(why));
                        }
                        Some(why) => outcome.reach(Assurance::Unchecked(why)),
                        None => {}
                    }
                    return Ok(None);
                }
                Step::Refuse(refusal) => {
                    let cluster = &self.context.home.cluster;
                    return Err(Halt::failed(
                        refusal::explain_own(&refusal, self.rules.stack, cluster).await,
                    ));
                }
            };
            let filled = filled.get_or_insert_with(|| Filled::unfed(self.object));
            let write = Write {
                cluster: &self.context.site.cluster,
                object: &self.object.handle,
                claimant: self.rules.claimant(&self.context.site.name),
                manifest: &filled.body,
                desired: &desired,
                live: seen.as_deref(),
                changed_dependencies: &self.changed_dependencies,
                has_new_schema: self.has_new_schema,
            };
            register_secrets(&write, filled);
            if self.rules.options.mode.is_preview() {
                let prediction = self.predict(&write, filled, was_gone).await?;
                outcome.unchecked = prediction.unchecked.or(outcome.unchecked.take());
                let is_replaced = if let Some(refusal) = &prediction.uneditable {
                    let cleared = replacer.clear(&write, filled, refusal, outcome).await;
                    cleared.map_err(|halt| outcome.halt(halt)).is_ok()
                } else if let Some(failure) = prediction.failure {
                    outcome.halt(failure);
                    false
                } else {
                    prediction.may_be_uneditable
                        && write
                            .live
                            .is_some_and(|live| replacer.obstacle(live).is_none())
                };
                if is_replaced && let Some(old) = &seen {
                    replaced = before.take();
                    break Arc::new(replacer.foresee(old, &write, filled));
                }
                break Arc::new(prediction.after);
            }
            sender.has_made_room = replaced.is_some();
            let sent = sender.send(&write).await;
            let attempt = match sent.map_err(|halt| after_deletion(halt, replaced.is_some()))? {
                Sent::Tried(attempt) => attempt,
                Sent::Uneditable(refusal) => {
                    sender.slot = None;
                    replacer.clear(&write, filled, &refusal, outcome).await?;
                    match replacer.remove(seen.clone().unwrap_or_default()).await? {
                        Attempt::Done(()) => {
                            replaced = before.take();
                            live = None;
                            continue;
                        }
                        Attempt::Outdated { now, refusal } => Attempt::Outdated { now, refusal },
                    }
                }
            };
            match attempt {
                Attempt::Done(written) => break Arc::new(written),
                Attempt::Outdated { now, refusal } => {
                    conflicts += 1;
                    self.note_conflict(conflicts, &refusal, &write)?;
                    live = now.map(Arc::new);
                    if !live
                        .as_ref()
                        .is_some_and(|now| self.is_own_doing(&write, now))
                    {
                        before.clone_from(&live);
                    }
                }
            }
        };
        let filled = filled.unwrap_or_else(|| Filled::unfed(self.object));
        self.describe(
            replaced.as_ref().or(before.as_ref()),
            &after,
            &filled,
            outcome,
        );
        if replaced.is_some() {
            outcome.action = Some(Action::Replaced);
        }
        if let Some(before) = before
            .as_ref()
            .filter(|_| self.rules.options.mode.is_diff())
        {
            let mut wanted = filled.body.clone().into_owned();
            desired::normalize(&mut wanted, &self.object.handle.resource);
            outcome.additions = foreign::additions(
                before,
                &after,
                &wanted,
                self.rules.claimant(&self.context.site.name),
            );
        }
        let impact = if was_gone || replaced.is_some() {
            Impact::Replaced
        } else if outcome.is_changed() {
            Impact::Changed
        } else {
            Impact::Unchanged
        };
        if ttl::has_ttl(&after) {
            outcome.written = Some(after.clone());
        }
        Ok(Some(Transition {
            before,
            after,
            impact,
            was_fed_a_secret: !filled.secret_fields.is_empty(),
        }))
    }

    /// Fetches the object's values the first time that they have a say.
    async fn decide(
        &self,
        live: Option<&Arc<Value>>,
        filled: &mut Option<Filled<'a>>,
        outcome: &mut Outcome,
    ) -> Result<Step, Halt> {
        if let Some(live) = live {
            let cluster = &self.context.site.cluster;
            let learning = self.survey.autoscalers.learn(cluster, self.object, live);
            self.context
                .stop
                .unless(learning)
                .await
                .map_err(Halt::not_started)?;
        }
        let circumstances = self.survey.circumstances(self.object, live);
        if circumstances.scaling == Scaling::Autoscaler
            && !self.object.body["spec"]["replicas"].is_null()
        {
            outcome.message = "its replica count is left to its autoscaler".into();
        }
        let decided = live.and_then(|live| self.survey.decided_step(self.position, live));
        if let Some(step) =
            decided.or_else(|| step::whatever_the_values(self.object, live, self.rules))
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
            self.rules,
        ))
    }

    /// Fails if deciding again cannot help.
    fn note_conflict(&self, conflicts: u32, refusal: &Error, write: &Write) -> Result<(), Halt> {
        if conflicts == 1 {
            return Ok(());
        }
        if refusal::conflicts(refusal).next().is_some() {
            return Err(Halt::failed(refusal::explain(refusal, write)).reported_if(true));
        }
        if let Some(stopped) = self.context.stop.reason() {
            return Err(Halt::stopped(stopped, KEEPS_CHANGING));
        }
        self.context.emit(Event::Waiting {
            id: self.object.id(),
            reason: KEEPS_CHANGING,
        });
        Ok(())
    }

    /// Whether a write conflicted with itself, as when its first reply was lost.
    fn is_own_doing(&self, write: &Write, now: &Value) -> bool {
        match self.rules.stack {
            // Only the run that holds a stack gives objects its marks.
            Some(stack) if write.live.is_none() => stack.has_marked(now, &write.object.id.cluster),
            Some(_) => now.annotation(APPLIED) == write.desired.annotation(APPLIED),
            None => intact::is_intact(write.desired, now, write.claimant.manager),
        }
    }

    async fn feed(&self, outcome: &mut Outcome) -> Result<Filled<'a>, Halt> {
        let sources = Sources {
            context: self.context,
            plan: self.plan,
            mode: &self.rules.options.mode,
            stations: self.stations,
        };
        let values = sources
            .fetch(self.object, |source| self.schedule.handover(source))
            .await?;
        let filled = feed::fill(self.object, &values).map_err(Halt::failed)?;
        outcome.substitutions.clone_from(&filled.substitutions);
        Ok(filled)
    }

    pub fn replacer(&self) -> Replacer<'a> {
        Replacer {
            context: self.context,
            rules: self.rules,
            survey: self.survey,
            waiter: self.waiter,
            object: self.object,
        }
    }

    fn sender(&self) -> Sender<'a> {
        Sender {
            context: self.context,
            plan: self.plan,
            options: self.rules.options,
            slots: self.slots,
            grants: &self.survey.grants,
            slot: None,
            has_made_room: false,
        }
    }

    async fn predict(
        &self,
        write: &Write<'_>,
        filled: &Filled<'_>,
        was_gone: bool,
    ) -> Result<Prediction, Halt> {
        let unknown = &filled.unknown_fields;
        let guess_because = |why: String| Prediction {
            unchecked: Some(why),
            ..predict::guess(write, unknown)
        };
        let asks_server = match &self.rules.options.mode {
            // Only an update that changes something is worth a request.
            Mode::Preflight if write.live.is_some() => {
                let guess = predict::guess(write, unknown);
                if guess.changes_nothing(write) {
                    return Ok(guess);
                }
                true
            }
            Mode::Preflight => false,
            mode => mode.dry_run() == DryRun::Server,
        };
        if was_gone {
            // The server would judge the write as an edit of the old object.
            Ok(guess_because(
                "the old one has to finish being deleted first".into(),
            ))
        } else if self.plan.has_late_kind(self.object.id()) {
            let kind = self.object.id().group_kind();
            Ok(guess_because(format!(
                "the cluster does not serve {kind} yet"
            )))
        } else if asks_server {
            let predictor = Predictor {
                context: self.context,
                grants: &self.survey.grants,
                slots: self.slots,
                rights: self.rules.options.rights,
            };
            predictor.ask_server(write, unknown).await
        } else {
            Ok(predict::guess(write, unknown))
        }
    }

    /// Says in the outcome what the step changed.
    fn describe(
        &self,
        before: Option<&Arc<Value>>,
        after: &Arc<Value>,
        filled: &Filled,
        outcome: &mut Outcome,
    ) {
        if before.is_some_and(|before| Arc::ptr_eq(before, after)) {
            outcome.action = Some(Action::Unchanged);
            return;
        }
        let shared_before = before.cloned();
        let before = before.map(Arc::as_ref);
        let essence = |object| compare::essence(object, self.object.handle.resource.has_status);
        outcome.action = Some(match before {
            None => Action::Created,
            Some(before) if essence(before) == essence(after) => Action::Unchanged,
            Some(_) => Action::Configured,
        });
        outcome.effect = compare::effect(before, after);
        if let (Some(stack), Some(before)) = (self.rules.stack, before)
            && !stack.has_marked(before, &self.object.id().cluster)
        {
            outcome.adopted = Some(before.uid().into());
            if outcome.message.is_empty() {
                outcome.message = format!("joins {stack}");
            }
        }
        if self.rules.options.mode.is_diff() && outcome.is_changed() {
            let mut secret_fields = filled.secret_fields.clone();
            if let Some(before) = before {
                secret_fields.extend(
                    self.secrecy
                        .secret_fields(&self.object.id().cluster, before),
                );
            }
            let change = compare::change(
                before.map(essence),
                Some(essence(after)),
                secret_fields.clone(),
            );
            outcome.change = Some(change.written());
            outcome.states = Some(Box::new(States {
                before: shared_before,
                after: after.to_string(),
                secret_fields,
            }));
        }
    }
}

fn after_deletion(halt: Halt, is_deleted: bool) -> Halt {
    if is_deleted {
        halt.after("the old one has been deleted, and the new one is not there")
    } else {
        halt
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
