//! `test`

use super::{
    run::{Run, Scope, Settings},
    sink::Sink,
};
use crate::{
    cluster::DryRun,
    manifest::Faults,
    source::Source,
    stack::{
        context::Context,
        event::{Activity, Event},
        hook::Occasion,
        load::{self, Namespace, Programme, Purpose},
        trial::{self, Cleanup, Results, Trial, TrialName, Update},
    },
};
use anyhow::{Result, ensure};
use regex::Regex;
use std::time::Duration;

pub struct TestRequest {
    pub source: Source,
    /// Each is applied over the last, as a step of its own.
    pub updates: Vec<Source>,
    pub settings: Settings,
    pub has_own_namespace: bool,
    /// For the last step.
    pub expect_error: Option<Regex>,
    pub expect_stable: Option<Duration>,
    pub cleanup: Cleanup,
    pub remove_deletion_defender: bool,
    pub skips_hooks: bool,
}

pub async fn test(request: &TestRequest, sink: &dyn Sink) -> Result<Results> {
    let settings = &request.settings;
    let name = TrialName::random();
    let fresh = request.has_own_namespace.then(|| name.fresh_namespace());
    let fresh = fresh.as_deref();
    let purpose = fresh.map_or(Purpose::Apply, Purpose::ApplyIn);
    let scope = Scope {
        source: Some(request.source.clone()),
        ..Scope::default()
    };
    let programme = request.programme(&[Occasion::Test]);
    let loaded = scope
        .load(&settings.connection, purpose, programme, sink)
        .await?;
    let run = &Run::announced(loaded, settings, sink)?;
    let updates = read_updates(request, run, fresh).await?;
    let stack = name.stack_in(fresh.unwrap_or(run.loaded.site.cluster.namespace()));
    run.emit(Event::TestStack(&format!(
        "{}/{}",
        stack.namespace, stack.name
    )));
    let work = async |context: Context<'_>| {
        let trial = Trial {
            context,
            name: request.source.name(),
            plan: &run.loaded.plan,
            stack,
            expect_error: request.expect_error.clone(),
            expect_stable: request.expect_stable.filter(|period| !period.is_zero()),
            cleanup: request.cleanup,
            timeout: settings.timeout,
            remove_deletion_defender: request.remove_deletion_defender,
        };
        trial.run(updates).await
    };
    run.during(
        Activity::Testing,
        DryRun::None,
        &run.start_clock(),
        work,
        |_| None,
    )
    .await
}

impl TestRequest {
    fn programme(&self, occasions: &'static [Occasion]) -> Programme {
        if self.skips_hooks {
            Programme::NO_HOOKS
        } else {
            Programme::of(occasions)
        }
    }
}

/// All are read before the first write, so that a slip in the last does not show only after minutes.
async fn read_updates<'a>(
    request: &'a TestRequest,
    run: &'a Run<'_>,
    fresh: Option<&'a str>,
) -> Result<Vec<Update<'a>>> {
    let sources = request.updates.iter().chain([&request.source]);
    ensure!(
        sources.filter(|source| source.reads_stdin()).count() <= 1,
        "stdin can be read only once"
    );
    let namespace = match fresh {
        Some(fresh) => Namespace::Default(fresh),
        None => request
            .settings
            .connection
            .namespace_or(run.loaded.site.cluster.namespace()),
    };
    let programme = request.programme(&[Occasion::TestOfUpdate]);
    let mut updates = Vec::new();
    for source in &request.updates {
        let (name, source) = (source.name(), source.clone());
        let mut input = tokio::task::spawn_blocking(move || source.read()).await?;
        if let Some(fresh) = fresh {
            trial::namespace::rename_to(&mut input, fresh);
        }
        Faults::check(std::mem::take(&mut input.faults))?;
        ensure!(!input.manifests.is_empty(), "{name} holds no objects");
        let plan = Box::pin(load::update(&run.loaded, input, namespace, programme));
        updates.push(Update { name, plan });
    }
    Ok(updates)
}
