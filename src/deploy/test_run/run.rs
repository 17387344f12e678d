//! One test from start to end.

use super::{
    results::{StepResults, TestResults},
    stability,
    verdict::{self, Case, TestVerdict},
};
use crate::{
    cluster::Stop,
    deploy::{
        engine::{Action, Context, Event, Outcome, Report, Target, reading, ttl},
        reconcile::{self, Apply, Mode},
        remove,
        teardown::{Delete, DeleteHooks},
    },
    inventory::{ApplySet, InventoryPolicy, Stack},
    manifest::{Object, ObjectId, ValidationErrors, text::random_suffix},
    plan::{Handle, Plan},
};
use anyhow::Result;
use futures::future::LocalBoxFuture;
use regex::Regex;
use std::{
    collections::{BTreeMap, HashSet},
    time::{Duration, Instant},
};
use tokio_util::sync::CancellationToken;

/// A short `--timeout` is meant for the test, and should not leave its clean-up half done.
const LEAST_CLEANUP_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cleanup {
    #[default]
    Always,
    OnSuccess,
    Never,
}

/// The name of a test's stack, which no other run has.
pub struct TestName(String);

impl TestName {
    pub fn random() -> Self {
        Self(format!("test-{}", random_suffix()))
    }

    /// A fresh namespace is named as the record in it, which is how a later `delete` knows that the test made it.
    pub fn fresh_namespace(&self) -> String {
        self.stack_in("").parent_id().name
    }

    pub fn stack_in(&self, namespace: &str) -> ApplySet {
        ApplySet::new(&self.0, namespace).for_test()
    }
}

/// A later step. It is planned only when its turn comes, since an earlier one may bring its kinds.
pub struct TestUpdate<'a> {
    pub name: String,
    pub plan: LocalBoxFuture<'a, Result<Plan>>,
}

pub struct TestRun<'a> {
    pub context: Context<'a>,
    /// That of the first step.
    pub name: String,
    pub plan: &'a Plan,
    pub stack: ApplySet,
    /// For the last step.
    pub expect_error: Option<Regex>,
    /// For how long each step's objects must then stay as they are.
    pub expect_stable: Option<Duration>,
    pub cleanup: Cleanup,
    /// For each step. The clean-up gets as much again.
    pub timeout: Duration,
    pub remove_deletion_defender: bool,
}

impl TestRun<'_> {
    pub async fn run(&self, updates: Vec<TestUpdate<'_>>) -> Result<TestResults> {
        let started = Instant::now();
        let stack = &Stack::ApplySet(self.stack.clone());
        let made = &mut Vec::new();
        let last = updates.len();
        let expected = |step: usize| self.expect_error.as_ref().filter(|_| step == last);
        let cases = match self.step(self.context, self.plan, expected(0), made).await {
            Ok(cases) => cases,
            Err(error) => {
                // The record, or the namespace for it, may have been made already.
                // No object has been, so there is nothing that `--cleanup` could keep for a look.
                if !error.is::<ValidationErrors>() {
                    self.clean_up(stack, made).await;
                }
                return Err(error);
            }
        };
        let mut steps = vec![StepResults {
            name: self.name.clone(),
            cases,
            elapsed: started.elapsed(),
        }];
        for TestUpdate { name, plan } in updates {
            let began = Instant::now();
            let cases = match steps.iter().position(StepResults::has_failed) {
                Some(failed) => vec![Case::of_step(
                    TestVerdict::Skipped,
                    format!("step {} has failed", failed + 1),
                )],
                None => match self.update(plan, expected(steps.len()), made).await {
                    Ok(cases) => cases,
                    Err(error) => failures(Report::explain(&error)),
                },
            };
            steps.push(StepResults {
                name,
                cases,
                elapsed: began.elapsed(),
            });
        }
        let is_cleaning = match self.cleanup {
            Cleanup::Always => true,
            Cleanup::OnSuccess => !steps.iter().any(StepResults::has_failed),
            Cleanup::Never => false,
        };
        let cleanup = if is_cleaning {
            Some(self.clean_up(stack, made).await)
        } else {
            None
        };
        Ok(TestResults {
            steps,
            cleanup,
            namespace: self.stack.namespace.clone(),
            elapsed: started.elapsed(),
        })
    }

    async fn update(
        &self,
        plan: impl Future<Output = Result<Plan>>,
        expected: Option<&Regex>,
        made: &mut Vec<Handle>,
    ) -> Result<Vec<Case>> {
        self.context.emit(Event::Phase("Updating"));
        let stop = &self.context.stop.renewed(self.timeout);
        let plan = stop.or_fail(plan).await?;
        self.step(
            Context {
                stop,
                ..self.context
            },
            &plan,
            expected,
            made,
        )
        .await
    }

    /// Adds the objects that it creates to `made`.
    async fn step(
        &self,
        context: Context<'_>,
        plan: &Plan,
        expected: Option<&Regex>,
        made: &mut Vec<Handle>,
    ) -> Result<Vec<Case>> {
        let options = &reconcile::ApplyOptions {
            mode: Mode::Test {
                expect_error: expected.cloned(),
            },
            ..reconcile::ApplyOptions::default()
        };
        let stack = Some(&Stack::ApplySet(self.stack.clone()));
        let mut report = Apply {
            context,
            plan,
            stack,
            options,
        }
        .run()
        .await?;
        report
            .outcomes
            .retain(|outcome| !self.is_scaffolding(outcome));
        let created = report
            .outcomes
            .iter()
            .filter(|outcome| outcome.action == Some(Action::Created));
        made.extend(created.filter_map(|outcome| Some(plan.object(&outcome.id)?.handle.clone())));
        let mut cases = verdict::judge(plan, &report.outcomes, expected);
        cases.extend(failures(report.errors));
        if let Some(period) = self.expect_stable
            && cases.iter().all(|case| case.verdict != TestVerdict::Failed)
        {
            let complaints = self.watch_for(period, plan, &report.outcomes).await;
            for case in &mut cases {
                if let Some(complaint) = case.id.as_ref().and_then(|id| complaints.get(id)) {
                    case.verdict = TestVerdict::Failed;
                    case.message.clone_from(complaint);
                }
            }
        }
        Ok(cases)
    }

    async fn watch_for(
        &self,
        period: Duration,
        plan: &Plan,
        outcomes: &[Outcome],
    ) -> BTreeMap<ObjectId, String> {
        self.context.emit(Event::Phase("Watching for rewrites"));
        let reconciled = outcomes
            .iter()
            .filter(|outcome| outcome.state.is_success() && outcome.hook.is_none());
        let objects = reconciled.filter_map(|outcome| plan.object(&outcome.id));
        // Its TTL may have removed a Job already.
        let lasting = objects.filter(|object| !ttl::has_ttl(&object.body));
        let handles: Vec<&Handle> = lasting.map(|object| &object.handle).collect();
        let allowance = if self.timeout.is_zero() {
            self.timeout
        } else {
            self.timeout.saturating_add(period)
        };
        let stop = &self.context.stop.renewed(allowance);
        let context = Context {
            stop,
            events: &|_| {},
            ..self.context
        };
        stability::complaints(context, plan, &handles, period).await
    }

    /// The fresh namespace is no case of the test, unless something is wrong with it.
    fn is_scaffolding(&self, outcome: &Outcome) -> bool {
        let fresh = ObjectId::of_namespace(&self.stack.parent_id().name);
        outcome.id == fresh && outcome.state.is_success() && outcome.test.unmet.is_empty()
    }

    /// Has a clock of its own, and goes on after a first Ctrl-C.
    async fn clean_up(&self, stack: &Stack, made: &[Handle]) -> Report {
        self.context.emit(Event::Phase("Cleaning up"));
        let timeout = if self.timeout.is_zero() {
            self.timeout
        } else {
            self.timeout.max(LEAST_CLEANUP_TIME)
        };
        let stop = &Stop::new(timeout, CancellationToken::new());
        let options = &remove::RemoveOptions {
            remove_deletion_defender: self.remove_deletion_defender,
            ..remove::RemoveOptions::default()
        };
        let delete = Delete {
            hooks: &DeleteHooks::default(),
            context: Context {
                stop,
                ..self.context
            },
            target: Target::Stack(stack),
            options,
            policy: InventoryPolicy::Strict,
            approved: None,
        };
        let mut report = delete.run().await.unwrap_or_else(|error| Report {
            errors: vec![format!("{error:#}")],
            ..Report::default()
        });
        if report.succeeded() {
            let left = stop
                .finishing(left_behind(self.context, made, &report))
                .await;
            report.errors = left.unwrap_or_else(|stopped| {
                vec![format!("{stopped} before it was seen that nothing is left")]
            });
        }
        report
    }
}

/// An object that has lost the stack's label may be someone else's by now, so it is not deleted. But it is told of.
async fn left_behind(context: Context<'_>, made: &[Handle], cleanup: &Report) -> Vec<String> {
    let handled = cleanup
        .outcomes
        .iter()
        .filter(|outcome| outcome.action != Some(Action::Absent));
    let handled: HashSet<&ObjectId> = handled.map(|outcome| &outcome.id).collect();
    let missed = made.iter().filter(|handle| !handled.contains(&handle.id));
    let mut left = Vec::new();
    for (id, live) in reading::handles(context, missed).await {
        match live {
            Ok(Some(live)) if !live.is_deleting() => left.push(format!(
                "{id} is left, since something has taken the test's label off it; delete it by hand"
            )),
            // The clean-up may have removed its cluster.
            Err(error) if id.cluster.is_home() => {
                left.push(format!("cannot tell whether {id} is left: {error}"))
            }
            Ok(_) | Err(_) => {}
        }
    }
    left
}

fn failures(messages: Vec<String>) -> Vec<Case> {
    messages
        .into_iter()
        .map(|message| Case::of_step(TestVerdict::Failed, message))
        .collect()
}
