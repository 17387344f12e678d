//! A removal between its hooks.

use super::hooks::{DeleteHooks, Moment};
use crate::cluster::DryRun;
use crate::{
    deploy::{
        engine::{Action, Context, Report},
        remove::{
            Containers, DeleteReason, DeletionSet, Removal, RemoveOptions, RemoveRules, Users,
            await_earlier_copies,
        },
    },
    inventory::{InventoryClient, Stack, Unread},
    manifest::{Object, ObjectId},
    plan::LiveObject,
};
use std::collections::{HashMap, HashSet};

pub struct HookedRemoval<'a> {
    pub context: Context<'a>,
    pub hooks: &'a DeleteHooks,
    pub rules: RemoveRules<'a>,
    pub inventory_client: Option<&'a InventoryClient>,
    pub options: &'a RemoveOptions,
    pub unread: &'a Unread,
    /// Whether another stack has adopted all members, so that what hooks have left is that one's to use.
    pub is_superseded: bool,
}

impl HookedRemoval<'_> {
    /// Each part runs only if all before it has succeeded.
    pub async fn run(&self, objects: Vec<LiveObject>) -> Report {
        let mut report = Report::default();
        // A record without members is what a failed hook after the deletion leaves.
        if objects.is_empty() && self.rules.stack.is_none() {
            return report;
        }
        if let Some(client) = self.inventory_client {
            report.outcomes = await_earlier_copies(self.context, client, self.options.wait).await;
            if !report.succeeded() {
                return report;
            }
        }
        let uids: HashMap<ObjectId, String> = objects
            .iter()
            .map(|object| (object.id(), object.body.uid().into()))
            .collect();
        let mut lasting = self.hooks.namespaces_used_afterwards();
        for namespace in lasting.clone() {
            for access_object in self.context.remotes.access_objects(&namespace.cluster) {
                lasting.extend([access_object.namespace_id(), access_object]);
            }
        }
        if !lasting.is_empty() {
            lasting.extend(self.rules.stack.map(Stack::record_namespace));
        }
        // An object that stays must also spare those of the other part.
        let whole = (!lasting.is_empty()).then(|| DeletionSet::new(objects.clone(), self.rules));
        let (last, first): (Vec<_>, Vec<_>) = objects
            .into_iter()
            .partition(|object| lasting.contains(&object.id()));
        for (moment, objects) in [(Moment::Before, first), (Moment::After, last)] {
            if matches!(moment, Moment::Before) && objects.is_empty() {
                continue;
            }
            match self
                .hooks
                .run(self.context, moment, self.options.dry_run)
                .await
            {
                Ok(hooks) => report.outcomes.extend(hooks.outcomes),
                Err(error) => report.errors.extend(Report::explain(&error)),
            }
            if !report.succeeded() {
                report.errors.push("a delete hook did not succeed, so what comes after it was not deleted; --no-hooks goes on without it".into());
                break;
            }
            let reason = "another stack has taken over what it belongs with";
            let detached = objects
                .iter()
                .filter(|_| self.is_superseded)
                .map(|object| (object.id(), reason))
                .collect();
            let deletion_set = DeletionSet::detaching(objects, self.rules, detached);
            if let Some(whole) = &whole {
                deletion_set.spare_as_in(whole);
            }
            deletion_set.spare_for_siblings(self.context.siblings);
            self.spare_what_others_use(&deletion_set).await;
            self.remove(&deletion_set, &uids, &mut report).await;
            if !report.succeeded() {
                break;
            }
        }
        report
    }

    /// Not for objects that the user has named one by one, nor for what a test has made.
    async fn spare_what_others_use(&self, deletion_set: &DeletionSet<'_>) {
        let is_of_a_stack =
            self.rules.stack.is_some() && self.rules.delete_reason == DeleteReason::Delete;
        if is_of_a_stack && self.options.containers == Containers::Keep {
            let users = Users {
                context: self.context,
                ignored: &HashSet::new(),
                force: false,
                is_foreseeing: self.options.dry_run != DryRun::None,
            };
            // The removal reports a stop.
            let sparing = users.spare_what_they_use(deletion_set);
            let _ = self.context.stop.unless(sparing).await;
        }
    }

    async fn remove(
        &self,
        deletion_set: &DeletionSet<'_>,
        uids: &HashMap<ObjectId, String>,
        report: &mut Report,
    ) {
        if deletion_set.plan.nodes.is_empty() {
            return;
        }
        let mut also_going = Vec::new();
        for outcome in &report.outcomes {
            match &outcome.write.object {
                Some(hook) => also_going.push(hook.uid().to_owned()),
                None if outcome.action == Some(Action::Deleted) => {
                    also_going.extend(uids.get(&outcome.id).cloned())
                }
                None => {}
            }
        }
        let removal = Removal {
            context: self.context,
            deletion_set,
            inventory_client: self.inventory_client,
            options: self.options,
            unread: self.unread,
            also_going: &also_going,
        };
        report.outcomes.extend(removal.run().await);
    }
}
