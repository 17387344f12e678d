//! Storing what an apply is about to do, and taking the stack's lock with that, if anything needs writing.

use super::{
    labels,
    member_list::member_list,
    namespaces,
    recorder::{Intent, Recorder, Surroundings},
    room::NewSecrets,
    state::{LiveState, past},
    step::ApplyRules,
};
use crate::{
    cluster::DryRun,
    deploy::{
        engine::Context,
        remove::{DeletionSet, RemoveStep},
    },
    inventory::{InventoryClient, MemberList, Notes, Record, Stack, StackState},
    manifest::ObjectId,
    plan::{LiveObject, Plan},
};
use anyhow::Result;
use std::{collections::BTreeMap, sync::Arc};

/// A run with nothing to write has not taken the lock yet. Its first write would.
pub struct Locked<'a> {
    pub inventory_client: Arc<InventoryClient>,
    pub member_list: MemberList,
    /// What the record is to say if the run fails.
    pub stack_state: StackState,
    /// `None` if no history is kept.
    pub recorder: Option<Recorder<'a>>,
    /// Whether the revision is to be stored before anything else is written.
    pub needs_revision: bool,
    needs_lock: bool,
    labels: BTreeMap<String, String>,
}

pub struct Locking<'a, 'b> {
    pub context: Context<'a>,
    pub plan: &'a Plan,
    pub rules: ApplyRules<'a>,
    pub inventory_client: &'b Arc<InventoryClient>,
    pub record: Option<&'b Record>,
    pub live_state: &'b LiveState,
    /// Whether any object needs writing.
    pub has_work: bool,
}

impl<'a> Locking<'a, '_> {
    /// Writes nothing. A preview that asks the server also finds out whether the record would be accepted.
    pub async fn prepare(
        &self,
        on_failure: Option<&Plan>,
        deletion_set: Option<&DeletionSet<'_>>,
        surroundings: Option<Surroundings>,
    ) -> Result<Locked<'a>> {
        let mut member_list = member_list(
            self.live_state,
            self.plan,
            &self.inventory_client.stack,
            self.record,
            self.context.remotes,
        );
        let failure_hooks = on_failure.iter().flat_map(|plan| plan.nodes.handles());
        member_list
            .former
            .extend(failure_hooks.map(|handle| handle.id.clone()));
        let mut locked = self.decide(member_list, deletion_set).await?;
        if locked.needs_lock && !self.rules.options.mode.is_preview() {
            // Both halves take long in a large stack, and the reads that run beside them have their replies by now.
            tokio::task::yield_now().await;
            self.draft_revision(&mut locked, surroundings).await;
        }
        Ok(locked)
    }

    async fn decide(
        &self,
        member_list: MemberList,
        deletion_set: Option<&DeletionSet<'_>>,
    ) -> Result<Locked<'a>> {
        let (plan, options, client) = (self.plan, self.rules.options, self.inventory_client);
        *client.notes() = Notes::default();
        let earlier = &self.live_state.past.stack_state;
        let mut stack_state = earlier.clone();
        stack_state.note_start(plan, self.live_state.for_hooks(plan).hook_event());
        (stack_state.revision, stack_state.rollback_to) = (None, plan.rollback_to);
        let is_record_outdated = match self.record {
            Some(record) if record.is_abandoned() => true,
            Some(_) if earlier.unfinished.is_some() || earlier.hooks != stack_state.hooks => true,
            Some(record)
                if options
                    .record_labels
                    .iter()
                    .any(|(key, value)| record.body["metadata"]["labels"][key] != *value) =>
            {
                true
            }
            Some(record) if record.member_list.already_lists(&member_list) => {
                self.has_work || client.would_change(&record.member_list).await?
            }
            _ => client.would_change(&member_list).await?,
        };
        let needs_lock = is_record_outdated
            || self.has_work
            || options.succeeds.is_some()
            || plan.follows_failure;
        let mut labels = BTreeMap::new();
        let mut recorder = None;
        if let Some(Stack::ApplySet(set)) = self.rules.stack {
            labels = labels::of_record(plan, self.record, &options.record_labels);
            recorder = options.history_options.as_ref().map(|history_options| {
                Recorder::new(Intent {
                    plan,
                    set,
                    options,
                    history_options,
                    labels: labels.clone(),
                    unpruned: self.unpruned(deletion_set),
                    new_secrets: NewSecrets::of(plan, self.live_state),
                    roomy_namespaces: Vec::new(),
                })
            });
        }
        if needs_lock && options.mode.dry_run() == DryRun::Server {
            client.notes().labels.clone_from(&labels);
            client.try_dry(&member_list).await?;
        }
        Ok(Locked {
            inventory_client: client.clone(),
            member_list,
            stack_state,
            recorder,
            needs_revision: false,
            needs_lock,
            labels,
        })
    }

    fn unpruned(&self, deletion_set: Option<&DeletionSet<'_>>) -> Vec<ObjectId> {
        let mut ids: Vec<ObjectId> = match deletion_set {
            Some(deletion_set) => {
                let kept = deletion_set
                    .forecast()
                    .filter(|(_, step)| matches!(step, RemoveStep::Keep { .. }));
                kept.map(|(object, _)| object.id().clone()).collect()
            }
            None => self
                .live_state
                .former
                .prune_candidates
                .iter()
                .map(LiveObject::id)
                .collect(),
        };
        ids.extend(self.plan.spared.iter().cloned());
        ids
    }

    async fn draft_revision(&self, locked: &mut Locked<'a>, surroundings: Option<Surroundings>) {
        if let Some(recorder) = &mut locked.recorder {
            // What goes wrong here is tried again under the lock, and told then.
            let _ = recorder.prepare(self.context, surroundings).await;
            locked.needs_revision = self.has_work || !recorder.is_repeat();
            locked.stack_state.revision = recorder.number();
            if let Some(history) = recorder.history() {
                let live = |position| self.live_state.object(position).map(Arc::as_ref);
                past::note_older_adoptions(
                    history,
                    self.plan,
                    &self.live_state.former,
                    live,
                    &mut locked.member_list.facts,
                )
                .await;
            }
        }
    }

    /// Returns false if another run has changed the record since it was read.
    pub async fn take_if_needed(&self, locked: &mut Locked<'a>) -> Result<bool> {
        let (context, client) = (self.context, self.inventory_client);
        if !locked.needs_lock {
            client.notes().facts = Some(locked.member_list.facts.clone());
            return Ok(true);
        }
        if self.record.is_none() {
            namespaces::create_for_record(context, self.plan, self.rules, self.live_state).await?;
        }
        *client.notes() = Notes {
            stack_state: Some(locked.stack_state.clone()),
            facts: Some(locked.member_list.facts.clone()),
            labels: locked.labels.clone(),
        };
        let storing = async {
            if let Some(recorder) = locked.recorder.as_mut().filter(|_| locked.needs_revision) {
                recorder.store_early(context).await;
            }
        };
        let note = |text: &str| context.note(text);
        let (taken, ()) = tokio::join!(client.take(&locked.member_list, &note), storing);
        if let Some(recorder) = locked
            .recorder
            .as_mut()
            .filter(|_| !matches!(taken, Ok(true)))
        {
            recorder.withdraw().await;
        }
        taken
    }
}
