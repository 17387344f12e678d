//! A removal between its hooks.

use super::hooks::{DeleteHooks, Moment};
use crate::stack::remove::{Containers, Doomed, Occasion, Options, Removal, Rules, Users};
use crate::{
    manifest::{Object, ObjectId},
    stack::{
        context::Context,
        membership::{Ledger, Stack, Unread},
        plan::LiveObject,
        report::{Action, Report},
    },
};
use std::collections::{HashMap, HashSet};

pub struct HookedRemoval<'a> {
    pub context: Context<'a>,
    pub hooks: &'a DeleteHooks,
    pub rules: Rules<'a>,
    pub ledger: Option<&'a Ledger>,
    pub options: &'a Options,
    pub unread: &'a Unread,
}

impl HookedRemoval<'_> {
    /// Each part runs only if all before it has succeeded.
    pub async fn run(&self, objects: Vec<LiveObject>) -> Report {
        let mut report = Report::default();
        // A record without members is what a failed hook after the deletion leaves.
        if objects.is_empty() && self.rules.stack.is_none() {
            return report;
        }
        let uids: HashMap<ObjectId, String> = objects
            .iter()
            .map(|object| (object.id(), object.body.uid().into()))
            .collect();
        let mut lasting = self.hooks.namespaces_used_afterwards();
        for namespace in lasting.clone() {
            for anchor in self.context.remotes.anchors(&namespace.cluster) {
                lasting.extend([anchor.namespace_id(), anchor]);
            }
        }
        if !lasting.is_empty() {
            lasting.extend(self.rules.stack.map(Stack::record_namespace));
        }
        // An object that stays must also spare those of the other part.
        let whole = (!lasting.is_empty()).then(|| Doomed::new(objects.clone(), self.rules));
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
            let doomed = Doomed::new(objects, self.rules);
            if let Some(whole) = &whole {
                doomed.spare_as_in(whole);
            }
            self.spare_what_others_use(&doomed).await;
            self.remove(&doomed, &uids, &mut report).await;
            if !report.succeeded() {
                break;
            }
        }
        report
    }

    /// Not for objects that the user has named one by one, nor for what a test has made.
    async fn spare_what_others_use(&self, doomed: &Doomed<'_>) {
        let is_of_a_stack = self.rules.stack.is_some() && self.rules.occasion == Occasion::Delete;
        if is_of_a_stack && self.options.containers == Containers::Keep {
            let users = Users {
                context: self.context,
                ignored: &HashSet::new(),
                force: false,
            };
            // The removal reports a stop.
            let sparing = users.spare_what_they_use(doomed);
            let _ = self.context.stop.unless(sparing).await;
        }
    }

    async fn remove(
        &self,
        doomed: &Doomed<'_>,
        uids: &HashMap<ObjectId, String>,
        report: &mut Report,
    ) {
        if doomed.plan.nodes.is_empty() {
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
            doomed,
            ledger: self.ledger,
            options: self.options,
            unread: self.unread,
            also_going: &also_going,
        };
        report.outcomes.extend(removal.run().await);
    }
}
