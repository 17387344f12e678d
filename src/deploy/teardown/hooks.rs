//! The hooks around a deletion. They come from the input, or for a stack from its last revision.

use crate::{
    cluster::{DryRun, unbound},
    deploy::{
        engine::{Context, Event, Loaded, Report},
        reconcile::{Apply, ApplyOptions},
    },
    inventory::{ApplySet, History, InventoryClient, Stack, StackState},
    manifest::{Object, ObjectId},
    plan::{HookEvent, HookSelection, Kinds, Namespace, Plan, hook, planner},
};
use anyhow::{Context as _, Result, ensure};
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub enum Moment {
    Before,
    After,
}

#[derive(Default)]
pub struct DeleteHooks {
    before: Plan,
    after: Plan,
    /// Secrets among them whose values the revision does not have.
    withheld: Vec<ObjectId>,
}

impl DeleteHooks {
    pub async fn load(loaded: &Loaded) -> Result<Self> {
        let Some(stack @ Stack::ApplySet(set)) = &loaded.stack else {
            return Self::of(&loaded.plan);
        };
        let record = InventoryClient::new(stack, &loaded.home.cluster)
            .read()
            .await?;
        let stack_state = record.map(|record| record.stack_state).unwrap_or_default();
        stack_state.ensure_not_renaming()?;
        if !stack_state.has_delete_hooks {
            return Ok(Self::default());
        }
        let stored = stored_hooks(loaded, set, &stack_state).await;
        Self::of(&stored.with_context(|| {
            format!(
                "{stack} has delete hooks that cannot be read; --no-hooks deletes it without them"
            )
        })?)
    }

    fn of(plan: &Plan) -> Result<Self> {
        let withheld = plan
            .withheld
            .iter()
            .filter(|secret| hook::runs_on_delete(secret));
        Ok(Self {
            withheld: withheld.map(Object::destined_id).collect(),
            before: planner::hooks_alone(plan, &[HookEvent::BeforeDelete])?,
            after: planner::hooks_alone(plan, &[HookEvent::AfterDelete])?,
        })
    }
}

async fn stored_hooks(loaded: &Loaded, stack: &ApplySet, stack_state: &StackState) -> Result<Plan> {
    ensure!(
        !stack_state.lacks_revision,
        "its last apply could not be stored as a revision"
    );
    let history = History::list(&loaded.home.cluster, stack).await?;
    let (last, mut contents) = history.last_whole().await?;
    contents
        .restore_values(stack, &loaded.home, &loaded.remotes)
        .await;
    contents
        .manifests
        .retain(|manifest| hook::is_hook(manifest));
    for manifest in contents
        .manifests
        .iter()
        .filter(|manifest| hook::runs_on_delete(manifest))
    {
        let cluster = manifest.destination();
        ensure!(
            loaded.plan.catalogs.of(&cluster).is_some(),
            unbound(&cluster)
        );
    }
    let manifests = contents.take_input(last.number).manifests;
    // Any other fault of a delete hook is found again when it is planned for its turn.
    let (mut plan, _) = planner::plan(
        manifests,
        Kinds::ServedOrGone(&loaded.plan.catalogs),
        Namespace::Default(&stack.namespace),
        None,
        HookSelection::NO_HOOKS,
    );
    plan.withheld = contents.withheld.into_iter().map(Cow::into_owned).collect();
    Ok(plan)
}

impl DeleteHooks {
    pub async fn run(
        &self,
        context: Context<'_>,
        moment: Moment,
        dry_run: DryRun,
    ) -> Result<Report> {
        let plan = match moment {
            Moment::Before => &self.before,
            Moment::After => &self.after,
        };
        for id in self
            .withheld
            .iter()
            .filter(|_| matches!(moment, Moment::Before))
        {
            context.emit(Event::Warning(&format!(
                "the delete hook {id} is left out, since its values were not kept"
            )));
        }
        if plan.nodes.is_empty() {
            return Ok(Report::default());
        }
        let options = &ApplyOptions {
            mode: dry_run.into(),
            ..ApplyOptions::default()
        };
        Apply {
            context,
            plan,
            stack: None,
            options,
        }
        .run()
        .await
    }

    /// These have to outlast the other objects. Empty if no hook runs afterwards.
    pub fn namespaces_used_afterwards(&self) -> Vec<ObjectId> {
        let handles = self.after.nodes.handles();
        handles.map(|handle| handle.id.namespace_id()).collect()
    }
}
