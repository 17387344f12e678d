//! The commands in their steps, for a project, which takes each step for all its stacks before the next.

use super::{
    apply::ChangeRequest,
    diff::{DiffReport, compare_loaded},
    rollback,
    run::Run,
    scope::{Intent, Placed},
    sink::Sink,
};
use crate::{
    cluster::{ClusterHandle, DryRun, Remotes, Resource},
    deploy::{
        engine::{Activity, Loaded, Purpose, Report, WantedRevision, load},
        reconcile::Mode,
        remove::{Containers, RemoveOptions},
    },
    inventory::{ApplySet, InventoryClient, Revision, Stack, members},
    manifest::read::Input,
    plan::{HookEvent, HookSelection, Plan},
};
use anyhow::{Context as _, Result};
use std::time::Duration;

impl ChangeRequest {
    fn placed<'a>(
        &'a self,
        home: &'a ClusterHandle,
        remotes: &'a Remotes,
        intent: Intent<'a>,
    ) -> Placed<'a> {
        Placed {
            scope: &self.scope,
            connection: &self.settings.connection,
            home,
            remotes,
            intent,
        }
    }

    /// A chart sees the `coming` kinds as served.
    pub async fn read(
        &self,
        home: &ClusterHandle,
        coming: &[Resource],
        sink: &dyn Sink,
    ) -> Result<(Input, Remotes)> {
        let source = self.scope.source.as_ref().context("there is no input")?;
        let prepared = source.prepare(self.settings.timeout).await?;
        let remotes = self.settings.connection.remotes(home).await?;
        let input = self
            .placed(
                home,
                &remotes,
                Intent {
                    coming,
                    ..self.intent()
                },
            )
            .finish(prepared, sink)
            .await?;
        Ok((input, remotes))
    }

    pub async fn plan(
        &self,
        home: &ClusterHandle,
        (input, remotes): (Input, Remotes),
        coming: &[Resource],
    ) -> Result<Loaded> {
        self.placed(
            home,
            &remotes,
            Intent {
                coming,
                ..self.intent()
            },
        )
        .plan(Some(input))
        .await
    }

    /// Applies, or does the dry run that its mode asks for. An error means that no object was written.
    pub async fn apply(&self, loaded: &Loaded, sink: &dyn Sink) -> Result<Report> {
        let run = &Run::new(loaded.clone(), &self.settings, sink)?;
        let activity = match self.options.mode {
            Mode::Diff => Activity::Comparing,
            _ if loaded.plan.rollback_to.is_some() => Activity::RollingBack,
            _ => Activity::Applying,
        };
        run.reconcile(activity, &run.start_clock(), &self.options_in(run).await?)
            .await
    }

    pub async fn compare(&self, loaded: &Loaded, sink: &dyn Sink) -> Result<DiffReport> {
        compare_loaded(self, &Run::new(loaded.clone(), &self.settings, sink)?, None).await
    }

    /// Takes back the apply that has given this report.
    pub async fn undo(
        &self,
        loaded: &Loaded,
        applied: &Report,
        timeout: Duration,
        sink: &dyn Sink,
    ) -> Result<Report> {
        let run = &Run::new(loaded.clone(), &self.settings, sink)?;
        Ok(rollback::after_failure(run, &self.options, timeout, applied).await)
    }

    /// A revision as the input, and the request that goes back to it. `None` is where a rollback goes by default.
    pub async fn back_to(
        &self,
        home: &ClusterHandle,
        set: &ApplySet,
        number: Option<u32>,
    ) -> Result<(Self, Loaded, Revision)> {
        let remotes = self.settings.connection.remotes(home).await?;
        let wanted = number.map_or(WantedRevision::Previous, WantedRevision::Number);
        let hook_selection = self.options.hook_selection(&[HookEvent::Rollback]);
        let (loaded, revision) =
            load::revision(home.clone(), remotes, set.clone(), wanted, hook_selection).await?;
        let request = Self {
            options: rollback::options_for(&revision, &self.options),
            helm_release: None,
            ..self.clone()
        };
        Ok((request, loaded, revision))
    }

    /// Its stack, with no input.
    pub async fn stack_alone(&self, home: &ClusterHandle) -> Result<Loaded> {
        let remotes = self.settings.connection.remotes(home).await?;
        self.placed(
            home,
            &remotes,
            Intent::new(Purpose::Inspect, HookSelection::NO_HOOKS),
        )
        .plan(None)
        .await
    }

    /// Deletes its stack, or does the dry run that its mode asks for. Nothing goes that is not in `approved`.
    pub async fn delete(
        &self,
        loaded: &Loaded,
        approved: Option<&Report>,
        sink: &dyn Sink,
    ) -> Result<Report> {
        let run = Run::new(loaded.clone(), &self.settings, sink)?;
        let hooks = &run.delete_hooks(self.options.skips_hooks).await?;
        let (activity, dry_run) = match self.options.mode {
            // A diff should not need the right to delete.
            Mode::Diff => (Activity::Comparing, DryRun::Client),
            ref mode => (Activity::Deleting, mode.dry_run()),
        };
        let options = &RemoveOptions {
            dry_run,
            wait: self.options.wait == crate::deploy::reconcile::Wait::All,
            containers: Containers::forced_if(self.options.force),
            ..RemoveOptions::default()
        };
        run.delete(activity, hooks, options, Default::default(), approved)
            .await
    }
}

impl Loaded {
    /// The live members of its stack, as far as they can be read.
    pub async fn members(&self) -> Result<Plan> {
        let stack: &Stack = self.stack.as_ref().context("there is no stack")?;
        let record = InventoryClient::new(stack, &self.home.cluster)
            .read()
            .await?;
        let members = members::read(
            stack,
            &self.home,
            &self.remotes,
            record.as_ref(),
            &Plan::default(),
        )
        .await;
        Ok(Plan::of_live(members.objects.into_values().collect()))
    }
}
