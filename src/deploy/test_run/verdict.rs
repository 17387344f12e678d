//! Whether each object of a test did what was expected of it.

use crate::{
    deploy::engine::{Outcome, OutcomeState},
    manifest::{ObjectId, Origin, sensitive::redact},
    plan::{Plan, is_expected},
    readiness::ReadyLevel,
};
use regex::Regex;
use serde::Serialize;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum TestVerdict {
    Passed,
    Failed,
    /// Not tried, because something that it depends on did not reconcile.
    Skipped,
}

pub struct Case {
    /// `None` for what is about a whole step.
    pub id: Option<ObjectId>,
    pub origin: Option<Origin>,
    pub verdict: TestVerdict,
    pub message: String,
    /// Why a pass says nothing of whether the object reconciled.
    pub unchecked: Option<String>,
    /// Whether more is known of it than that the server has accepted it.
    pub is_checked: bool,
    pub details: Vec<String>,
    pub elapsed: Duration,
}

impl Case {
    pub fn of_step(verdict: TestVerdict, message: String) -> Self {
        Self {
            id: None,
            origin: None,
            verdict,
            message,
            unchecked: None,
            is_checked: false,
            details: Vec::new(),
            elapsed: Duration::ZERO,
        }
    }
}

/// `expected` is `--expect-error`: some object must fail with it, and none with anything else.
pub fn judge(plan: &Plan, outcomes: &[Outcome], expected: Option<&Regex>) -> Vec<Case> {
    let has_failure = outcomes
        .iter()
        .any(|outcome| matches!(outcome.state, OutcomeState::Failed | OutcomeState::TimedOut));
    let mut is_met = false;
    let each = outcomes.iter().map(|outcome| {
        let hook = || {
            plan.nodes
                .hooks()
                .map(|(_, turn)| &turn.object)
                .find(|object| *object.id() == outcome.id)
        };
        let directives = plan
            .object(&outcome.id)
            .or_else(hook)
            .map(|object| &object.directives);
        let own = directives.and_then(|directives| directives.expect_error.as_ref());
        let has_expectations =
            own.is_some() || directives.is_some_and(|directives| !directives.expect.is_empty());
        let got = &outcome.message;
        let (verdict, message) = match (outcome.state, own.or(expected)) {
            (OutcomeState::Failed | OutcomeState::TimedOut, Some(pattern))
                if outcome.test.is_reported && is_expected(pattern, got) =>
            {
                is_met |= expected.is_some_and(|pattern| is_expected(pattern, got));
                (TestVerdict::Passed, format!("failed as expected: {got}"))
            }
            (OutcomeState::Failed | OutcomeState::TimedOut, Some(pattern)) => {
                (TestVerdict::Failed, unmet(pattern, &format!("got: {got}")))
            }
            (OutcomeState::Failed, None) => (TestVerdict::Failed, got.clone()),
            (OutcomeState::TimedOut, None) => (TestVerdict::Failed, format!("timed out: {got}")),
            (OutcomeState::Interrupted, _) => (TestVerdict::Failed, format!("interrupted: {got}")),
            (OutcomeState::Skipped, _) if has_failure && !has_expectations => {
                (TestVerdict::Skipped, got.clone())
            }
            (OutcomeState::Skipped, _) => (TestVerdict::Failed, format!("not tried: {got}")),
            (OutcomeState::Ready | OutcomeState::Done, _) => match own {
                Some(pattern) => (TestVerdict::Failed, unmet(pattern, "it succeeded")),
                None if outcome.test.unmet.is_empty() => (TestVerdict::Passed, remark(outcome)),
                None => (TestVerdict::Failed, outcome.test.unmet.join("; ")),
            },
        };
        Case {
            id: Some(outcome.id.clone()),
            origin: outcome.origin.clone(),
            verdict,
            message,
            unchecked: outcome.unchecked.clone(),
            is_checked: outcome.test.has_evidence || outcome.test.is_reported,
            details: if verdict == TestVerdict::Failed {
                outcome.details.clone()
            } else {
                Vec::new()
            },
            elapsed: outcome.elapsed,
        }
    });
    let mut cases: Vec<Case> = each.collect();
    if let Some(pattern) =
        expected.filter(|_| !is_met && cases.iter().all(|case| case.verdict != TestVerdict::Failed))
    {
        cases.push(Case::of_step(
            TestVerdict::Failed,
            unmet(pattern, "the run succeeded"),
        ));
    }
    cases
}

fn unmet(pattern: &Regex, instead: &str) -> String {
    format!(
        "expected an error matching `{}`, but {instead}",
        redact(pattern.as_str())
    )
}

fn remark(outcome: &Outcome) -> String {
    match &outcome.ready_level {
        Some(ReadyLevel::Unchecked(why)) => format!("unchecked: {why}"),
        Some(ReadyLevel::Noted(why)) => why.clone(),
        Some(ReadyLevel::Ready) | None => String::new(),
    }
}
