//! Deleting a whole stack, or the objects of some manifests.

use super::{hooked::HookedRemoval, hooks::DeleteHooks};
use crate::{cluster::Error, ownership::marks};
use crate::{
    cluster::{ClusterHandle, DryRun},
    deploy::{
        engine::{
            Action, Context, Event, Outcome, OutcomeState, Report, Target, reading, trim,
            under_lock,
        },
        remove::{DeleteReason, RemoveOptions, RemoveRules, has_left, protection},
    },
    inventory::{
        History, InventoryClient, InventoryPolicy, Members, Record, Stack, Unread, listing, members,
    },
    manifest::{Json, Object, ObjectId, ValidationErrors},
    plan::{LiveObject, Plan, Unfinished, hook},
};
use anyhow::{Context as _, Result, bail};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

pub struct Delete<'a> {
    pub hooks: &'a DeleteHooks,
    pub context: Context<'a>,
    pub target: Target<'a>,
    pub options: &'a RemoveOptions,
    pub policy: InventoryPolicy,
    /// The preview that the user agreed to. Nothing is deleted if there is more by now.
    pub approved: Option<&'a Report>,
}

impl Delete<'_> {
    pub async fn run(&self) -> Result<Report> {
        match self.target {
            Target::Stack(stack) => self.stack(stack).await,
            Target::Input(plan) => self.input(plan).await,
        }
    }

    /// What [`Self::run`] would do, found by reading alone.
    pub async fn preview(&self) -> Result<Report> {
        let options = &RemoveOptions {
            dry_run: DryRun::Client,
            ..self.options.clone()
        };
        Delete { options, ..*self }.run().await
    }

    fn check_approved<'v>(&self, objects: impl IntoIterator<Item = &'v LiveObject>) -> Result<()> {
        let Some(preview) = self.approved else {
            return Ok(());
        };
        let shown = preview
            .outcomes
            .iter()
            .filter(|outcome| outcome.action != Some(Action::Absent));
        let shown: BTreeSet<&ObjectId> = shown.map(|outcome| &outcome.id).collect();
        for object in objects {
            let id = object.id();
            if !shown.contains(&id) {
                bail!("{id} has appeared since the question was asked, so nothing was deleted");
            }
        }
        Ok(())
    }

    async fn stack(&self, stack: &Stack) -> Result<Report> {
        let inventory_client = &InventoryClient::new(stack, &self.context.home.cluster);
        let begun = self.context.stop.unless(self.lock(inventory_client)).await;
        let (
            record,
            Members {
                objects,
                unread,
                unlisted,
                ..
            },
        ) = begun.context("stopped before the first deletion")??;
        if let Some(warning) = members::unlisted_warning(stack, &unlisted) {
            self.context.emit(Event::Warning(&warning));
        }
        let delete_reason = if stack.is_test_run(record.as_ref()) {
            DeleteReason::CleanUp
        } else {
            DeleteReason::Delete
        };
        let rules = RemoveRules {
            stack: Some(stack),
            delete_reason,
            policy: self.policy,
        };
        let is_superseded = match &record {
            Some(record) => {
                self.context
                    .stop
                    .unless(is_superseded(self.context, stack, record, &objects))
                    .await?
            }
            None => false,
        };
        let no_hooks = DeleteHooks::default();
        let remove = async |context: Context<'_>| {
            // The record's namespace may be among the members, and take the revisions along.
            let history = match stack {
                Stack::ApplySet(set)
                    if inventory_client.is_held() && delete_reason == DeleteReason::Delete =>
                {
                    context
                        .stop
                        .unless(History::list(&context.home.cluster, set))
                        .await
                        .ok()
                }
                _ => None,
            };
            let removal = HookedRemoval {
                context,
                hooks: if is_superseded { &no_hooks } else { self.hooks },
                rules,
                inventory_client: inventory_client.is_held().then_some(inventory_client),
                options: self.options,
                unread: &unread,
                is_superseded,
            };
            let mut report = removal.run(objects.into_values().collect()).await;
            report.errors.extend(
                unread
                    .errors
                    .iter()
                    .map(|error| format!("some members may remain: {error}")),
            );
            if let Some(history) = history.filter(|_| report.succeeded()) {
                erase_history(context, inventory_client, history, &mut report).await;
            }
            report
        };
        if !inventory_client.is_held() {
            return Ok(remove(self.context).await);
        }
        let mut report = under_lock(inventory_client, self.context, remove).await;
        if report.succeeded() {
            report
                .close(self.context.stop, inventory_client.erase())
                .await;
        } else {
            let mut member_list = record.map(|record| record.member_list).unwrap_or_default();
            for outcome in report.outcomes.iter().filter(|outcome| has_left(outcome)) {
                member_list.remove(&outcome.id);
            }
            report
                .close(self.context.stop, inventory_client.release(&member_list))
                .await;
        }
        Ok(report)
    }

    async fn lock(&self, inventory_client: &InventoryClient) -> Result<(Option<Record>, Members)> {
        let context = self.context;
        let is_real = self.options.dry_run == DryRun::None;
        loop {
            let mut record = if is_real {
                inventory_client
                    .read_when_free(&|text| context.note(text))
                    .await?
            } else {
                inventory_client.read().await?
            };
            if let Some(record) = &mut record {
                record.stack_state.ensure_not_renaming()?;
                record.agree_with(context.remotes, &|text| context.warn(text))?;
            }
            let mut members = members::read(
                &inventory_client.stack,
                context.home,
                context.remotes,
                record.as_ref(),
                &Plan::default(),
            )
            .await;
            if record.is_none() && members.objects.is_empty() {
                bail!(listing::not_found(&inventory_client.stack, &context.home.cluster).await);
            }
            members
                .objects
                .retain(|id, _| !context.siblings.takes(id, &inventory_client.stack));
            ValidationErrors::check(members.unread.unbound_errors(context.remotes))?;
            self.check_approved(members.objects.values())?;
            let may_begin = match &record {
                Some(record) if is_real => {
                    let mut state = record.stack_state.clone();
                    state.note_success();
                    state.unfinished = Some(Unfinished::Delete);
                    inventory_client.notes().stack_state = Some(state);
                    inventory_client.notes().facts = Some(record.member_list.facts.clone());
                    inventory_client
                        .take(&record.member_list, &|text| context.note(text))
                        .await?
                }
                _ => true,
            };
            if may_begin {
                return Ok((record, members));
            }
        }
    }

    async fn input(&self, plan: &Plan) -> Result<Report> {
        let context = self.context;
        let found = context.stop.or_fail(reading::input(context, plan)).await?;
        let mut objects = Vec::new();
        let mut absent = Vec::new();
        let mut errors = Vec::new();
        for (object, live) in plan.objects().zip(found) {
            match live {
                Ok(Some(live)) => objects.push(LiveObject {
                    body: with_wishes_of(&object.body, live.body),
                    ..live
                }),
                Ok(None) => absent.push(Outcome {
                    action: Some(Action::Absent),
                    state: OutcomeState::Ready,
                    ..Outcome::of(&object.handle)
                }),
                Err(error) => errors.push(object.handle.error(format!("cannot be read: {error}"))),
            }
        }
        ValidationErrors::check(errors)?;
        let clusters: BTreeSet<_> = plan
            .hooks
            .iter()
            .map(|hook| hook.body.destination())
            .collect();
        for cluster in &clusters {
            let cluster_handle = context.cluster_handle_of(cluster)?;
            objects.extend(
                context
                    .stop
                    .or_fail(left_by_hooks(&cluster_handle, plan))
                    .await?,
            );
        }
        self.check_approved(&objects)?;
        for outcome in &absent {
            context.emit(Event::Acted(outcome));
        }
        let rules = RemoveRules {
            stack: None,
            delete_reason: DeleteReason::Delete,
            policy: self.policy,
        };
        let removal = HookedRemoval {
            context,
            hooks: self.hooks,
            rules,
            inventory_client: None,
            options: self.options,
            unread: &Unread::default(),
            is_superseded: false,
        };
        let mut report = removal.run(objects).await;
        report.outcomes.extend(absent);
        Ok(report)
    }
}

/// What the input's hooks have left, but for its delete hooks, which are about to run.
async fn left_by_hooks(cluster_handle: &ClusterHandle, plan: &Plan) -> Result<Vec<LiveObject>> {
    let mut wanted = BTreeMap::new();
    for body in plan.hooks.iter().map(|manifest| &manifest.body) {
        let id = body.destined_id();
        if id.cluster == cluster_handle.name
            && !id.name.is_empty()
            && plan.object(&id).is_none()
            && !hook::runs_on_delete(body)
        {
            wanted.extend(
                plan.catalogs
                    .find(&id, None)
                    .map(|resource| (id, resource.clone())),
            );
        }
    }
    let asked = wanted
        .iter()
        .map(|(id, resource)| (resource.clone(), id.clone()));
    let mut found = cluster_handle.cluster.get_many(asked.collect()).await;
    let mut left = Vec::new();
    for (id, resource) in wanted {
        let live = found.remove(&id).unwrap_or(Ok(None));
        let live =
            live.with_context(|| format!("cannot tell whether the hook {id} is still there"))?;
        if let Some(body) = live.filter(hook::is_hook) {
            left.push(LiveObject {
                cluster: id.cluster,
                resource,
                body,
            });
        }
    }
    Ok(left)
}

/// Whether another stack has adopted the members, and this one has only what its hooks have left.
async fn is_superseded(
    context: Context<'_>,
    stack: &Stack,
    record: &Record,
    members: &BTreeMap<ObjectId, LiveObject>,
) -> bool {
    let current = &record.member_list.current;
    if current.iter().any(|id| members.contains_key(id)) {
        return false;
    }
    for id in current {
        if context.siblings.takes(id, stack) {
            return true;
        }
        if let Ok(handle) = context.cluster_handle_of(&id.cluster)
            && let Some(resource) = handle.catalog().find(&id.group_kind(), None)
            && let Ok(Some(live)) = handle.cluster.get(resource, id).await
            && marks::owner(&live).is_some()
            && !stack.has_marked(&live, &id.cluster)
        {
            return true;
        }
    }
    false
}

async fn erase_history(
    context: Context<'_>,
    inventory_client: &InventoryClient,
    history: Result<History, Error>,
    report: &mut Report,
) {
    let stack @ Stack::ApplySet(set) = &inventory_client.stack else {
        return;
    };
    let erasing = async {
        let history = history?;
        // A run that is cut off from here on finds no hooks to read, and must not look for them.
        let had_hooks = inventory_client
            .notes()
            .stack_state
            .as_mut()
            .is_some_and(|state| std::mem::take(&mut state.has_delete_hooks));
        if had_hooks && inventory_client.is_held() {
            inventory_client.store_notes().await?;
        }
        // A damaged revision does not say where its values are, and must go all the same.
        let _ = trim::remove_values(context, set, &history, &|_| false).await;
        anyhow::Ok(history.erase().await?)
    };
    match context.stop.finishing(erasing).await {
        Ok(Ok(())) => {}
        Ok(Err(error)) if error.downcast_ref().is_some_and(Error::is_forbidden) => {
            context.warn(&format!("any revisions of {stack} remain: {error}"));
        }
        Ok(Err(error)) => report
            .errors
            .push(format!("revisions of {stack} remain: {error:#}")),
        Err(stopped) => report.errors.push(format!(
            "{stopped} before the revisions of {stack} were removed"
        )),
    }
}

/// The manifest may know of an order, or a wish to be kept, that was never applied.
fn with_wishes_of(manifest: &Value, mut live: Value) -> Value {
    let is_protected = protection(&live, DeleteReason::Delete).is_some();
    for map in ["annotations", "labels"] {
        for (key, value) in manifest["metadata"][map].entries() {
            if !is_protected || live["metadata"][map][key].is_null() {
                live.put(&["metadata", map, key], value.clone());
            }
        }
    }
    live
}
