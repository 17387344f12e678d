//! `delete`

use super::{
    run::{Run, Settings},
    scope::{Intent, Scope},
    sink::{Answer, Question, Sink},
};
use crate::{
    cluster::DryRun,
    deploy::{
        engine::{Activity, Context, Purpose, Report},
        remove::RemoveOptions,
        teardown::{Delete, DeleteHooks},
    },
    inventory::InventoryPolicy,
    plan::HookSelection,
};
use anyhow::{Result, bail, ensure};

pub struct DeleteRequest {
    pub scope: Scope,
    pub settings: Settings,
    pub options: RemoveOptions,
    pub policy: InventoryPolicy,
    pub skips_hooks: bool,
    pub is_confirmed: bool,
}

pub async fn delete(request: &DeleteRequest, sink: &dyn Sink) -> Result<Report> {
    let DeleteRequest {
        scope,
        settings,
        options,
        ..
    } = request;
    ensure!(
        scope.stack.is_some() || scope.source.is_some(),
        "nothing to delete: pass --stack NAME, -f FILE or -k DIR"
    );
    let loaded = scope
        .load(
            settings,
            Intent::new(Purpose::Inspect, HookSelection::NO_HOOKS),
            sink,
        )
        .await?;
    let run = Run::announced(loaded, settings, sink)?;
    let hooks = &run.delete_hooks(request.skips_hooks).await?;
    let (target, policy) = (run.loaded.target(), request.policy);
    let mut preview = None;
    if !request.is_confirmed && options.dry_run == DryRun::None {
        let stop = run.start_clock();
        let context = run.context(&stop, &|_| {});
        let delete = Delete {
            hooks,
            context,
            target,
            options,
            policy,
            approved: None,
        };
        let preview = preview.insert(delete.preview().await?);
        match run.ask(Question::Delete { preview }).await {
            Answer::Yes => {}
            Answer::No => bail!("nothing was deleted"),
            Answer::NobodyToAsk => {
                bail!("nothing was deleted: without a terminal to ask on, --yes is required")
            }
        }
    }
    run.delete(Activity::Deleting, hooks, options, policy, preview.as_ref())
        .await
}

impl Run<'_> {
    pub(super) async fn delete_hooks(&self, skips_hooks: bool) -> Result<DeleteHooks> {
        if skips_hooks {
            return Ok(DeleteHooks::default());
        }
        DeleteHooks::load(&self.loaded).await
    }

    /// Nothing goes that is not in `approved`, if there is that.
    pub(super) async fn delete(
        &self,
        activity: Activity,
        hooks: &DeleteHooks,
        options: &RemoveOptions,
        policy: InventoryPolicy,
        approved: Option<&Report>,
    ) -> Result<Report> {
        let target = self.loaded.target();
        let work = async |context: Context<'_>| {
            Delete {
                hooks,
                context,
                target,
                options,
                policy,
                approved,
            }
            .run()
            .await
        };
        self.during(
            activity,
            options.dry_run,
            &self.start_clock(),
            work,
            |report| Some(report),
        )
        .await
    }
}
