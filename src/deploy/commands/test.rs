//! `test`

use super::{
    run::{Run, Settings},
    scope::{Intent, Scope},
    sink::Sink,
};
use crate::{
    cluster::DryRun,
    deploy::{
        engine::{Activity, Context, Event, Purpose, fresh_namespace, load},
        test_run::{Cleanup, TestName, TestResults, TestRun, TestUpdate},
    },
    manifest::ValidationErrors,
    plan::{HookEvent, HookSelection, Namespace},
    source::{Destination, Source},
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

pub async fn test(request: &TestRequest, sink: &dyn Sink) -> Result<TestResults> {
    let settings = &request.settings;
    let name = TestName::random();
    let fresh = request.has_own_namespace.then(|| name.fresh_namespace());
    let fresh = fresh.as_deref();
    let purpose = fresh.map_or(Purpose::Apply, Purpose::ApplyIn);
    let scope = Scope {
        source: Some(request.source.clone()),
        ..Scope::default()
    };
    let hook_selection = request.hook_selection(&[HookEvent::Test]);
    let loaded = scope
        .load(settings, Intent::new(purpose, hook_selection), sink)
        .await?;
    let run = &Run::announced(loaded, settings, sink)?;
    let updates = read_updates(request, run, fresh).await?;
    let stack = name.stack_in(fresh.unwrap_or(run.loaded.home.cluster.namespace()));
    run.emit(Event::TestStack(&format!(
        "{}/{}",
        stack.namespace, stack.name
    )));
    let work = async |context: Context<'_>| {
        let test_run = TestRun {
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
        test_run.run(updates).await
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
    fn hook_selection(&self, hook_events: &'static [HookEvent]) -> HookSelection {
        if self.skips_hooks {
            HookSelection::NO_HOOKS
        } else {
            HookSelection::of(hook_events)
        }
    }
}

/// All are read before the first write, so that a slip in the last does not show only after minutes.
async fn read_updates<'a>(
    request: &'a TestRequest,
    run: &'a Run<'_>,
    fresh: Option<&'a str>,
) -> Result<Vec<TestUpdate<'a>>> {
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
            .namespace_or(run.loaded.home.cluster.namespace()),
    };
    let hook_selection = request.hook_selection(&[HookEvent::TestOfUpdate]);
    let mut updates = Vec::new();
    for source in &request.updates {
        let (name, note) = (source.name(), |text: &str| run.emit(Event::Note(text)));
        let prepared = source.prepare(request.settings.timeout).await?;
        let mut input = prepared
            .finish(Destination::without_cluster(namespace.name(), &note))
            .await?;
        if let Some(fresh) = fresh {
            fresh_namespace::rename_to(&mut input, fresh);
        }
        ValidationErrors::check(std::mem::take(&mut input.errors))?;
        ensure!(!input.manifests.is_empty(), "{name} holds no objects");
        let plan = Box::pin(load::update(&run.loaded, input, namespace, hook_selection));
        updates.push(TestUpdate { name, plan });
    }
    Ok(updates)
}
