//! The JSON reports of `apply`, `delete`, `diff` and `test`. Fields are only ever added.

use super::{
    diff::{Tally, hunks},
    reload::restarted,
    reload_json::{AffectedJson, RestartJson},
};
use crate::{
    deploy::{Action, Case, Outcome, OutcomeState, Report, TestResults, TestVerdict},
    machines::FieldChange,
    manifest::ObjectId,
    ownership::Addition,
    plan::Substituted,
    readiness::ReadyLevel,
};
use serde::Serialize;
use std::time::Duration;

#[derive(Serialize)]
pub struct ReportJson<T> {
    success: bool,
    objects: Vec<T>,
    errors: Vec<String>,
}

impl<T> ReportJson<T> {
    fn with<'a>(report: &'a Report, entry: impl Fn(&'a Outcome) -> T) -> Self {
        Self {
            success: report.succeeded(),
            objects: report.outcomes.iter().map(entry).collect(),
            errors: report.errors.clone(),
        }
    }
}

impl<'a> ReportJson<OutcomeJson<'a>> {
    pub fn new(report: &'a Report) -> Self {
        Self::with(report, OutcomeJson::new)
    }
}

#[derive(Serialize)]
pub struct OutcomeJson<'a> {
    #[serde(flatten)]
    id: &'a ObjectId,
    file: Option<&'a str>,
    line: Option<usize>,
    action: Option<Action>,
    hook: Option<&'a str>,
    state: OutcomeState,
    message: &'a str,
    unchecked: Option<&'a str>,
    /// Null for an object that was not waited for to the end.
    readiness: Option<&'static str>,
    diagnosis: &'a [String],
    substitutions: &'a [Substituted],
    seconds: f64,
}

impl<'a> OutcomeJson<'a> {
    fn new(outcome: &'a Outcome) -> Self {
        Self {
            id: &outcome.id,
            file: outcome.origin.as_ref().map(|origin| &*origin.file),
            line: outcome.origin.as_ref().map(|origin| origin.line),
            action: outcome.action,
            hook: outcome.hook.as_deref(),
            state: outcome.state,
            message: &outcome.message,
            unchecked: outcome.unchecked.as_deref(),
            readiness: outcome
                .ready_level
                .as_ref()
                .map(|ready_level| match ready_level {
                    ReadyLevel::Ready => "ready",
                    ReadyLevel::Noted(_) => "noted",
                    ReadyLevel::Unchecked(_) => "unchecked",
                }),
            diagnosis: &outcome.details,
            substitutions: &outcome.substitutions,
            seconds: seconds(outcome.elapsed),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ApplyJson<'a> {
    #[serde(flatten)]
    report: ReportJson<OutcomeJson<'a>>,
    restarts: Vec<RestartJson<'a>>,
    left_stale: Vec<AffectedJson<'a>>,
    revision: Option<u32>,
    /// What `--rollback-on-failure` did.
    rollback: Option<ReportJson<OutcomeJson<'a>>>,
    /// The chart's.
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<&'a str>,
}

impl<'a> ApplyJson<'a> {
    pub fn new(report: &'a Report, rollback: Option<&'a Report>) -> Self {
        Self {
            report: ReportJson::new(report),
            restarts: report.restarts.iter().map(RestartJson::new).collect(),
            left_stale: report.left_stale.iter().map(AffectedJson::new).collect(),
            revision: report.revision,
            rollback: rollback.map(ReportJson::new),
            notes: None,
        }
    }

    pub fn with_notes(self, notes: Option<&'a str>) -> Self {
        Self { notes, ..self }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DiffJson<'a> {
    #[serde(flatten)]
    report: ReportJson<ChangeJson<'a>>,
    plan: Tally,
    plan_id: Option<&'a str>,
    needs_consent: Option<&'a str>,
    restarted: Vec<AffectedJson<'a>>,
    left_stale: Vec<AffectedJson<'a>>,
    machine_changes: &'a [FieldChange],
    placements: &'a [crate::deploy::PlacementChange],
}

#[derive(Serialize)]
struct ChangeJson<'a> {
    #[serde(flatten)]
    outcome: OutcomeJson<'a>,
    diff: Option<String>,
    additions: &'a [Addition],
}

impl<'a> DiffJson<'a> {
    pub fn new(report: &'a Report, machine_changes: &'a [FieldChange]) -> Self {
        let entry = |outcome: &'a Outcome| ChangeJson {
            outcome: OutcomeJson::new(outcome),
            diff: outcome.preview.change.as_ref().map(hunks),
            additions: &outcome.preview.additions,
        };
        Self {
            report: ReportJson::with(report, entry),
            plan: Tally::of(report),
            plan_id: report.plan_id.as_deref(),
            needs_consent: report.needs_consent.as_deref(),
            restarted: restarted(report).map(AffectedJson::of_restart).collect(),
            left_stale: report.left_stale.iter().map(AffectedJson::new).collect(),
            machine_changes,
            placements: &report.placements,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestJson<'a> {
    success: bool,
    namespace: &'a str,
    /// The inputs.
    steps: Vec<&'a str>,
    checked: usize,
    objects: Vec<CaseJson>,
    cleanup: Option<ReportJson<OutcomeJson<'a>>>,
    cleanup_command: Option<&'a str>,
}

#[derive(Serialize)]
struct CaseJson {
    /// Empty for what is about a whole step.
    #[serde(flatten)]
    id: ObjectId,
    /// From 1.
    step: usize,
    result: TestVerdict,
    message: String,
    checked: bool,
    unchecked: Option<String>,
    diagnosis: Vec<String>,
    seconds: f64,
}

impl<'a> TestJson<'a> {
    pub fn new(results: &'a TestResults, cleanup_command: Option<&'a str>) -> Self {
        let entry = |step: usize, case: &Case| CaseJson {
            step,
            checked: case.is_checked,
            id: case.id.clone().unwrap_or_default(),
            result: case.verdict,
            message: case.message.clone(),
            unchecked: case.unchecked.clone(),
            diagnosis: case.details.clone(),
            seconds: seconds(case.elapsed),
        };
        let mut objects = Vec::new();
        for (position, step) in results.steps.iter().enumerate() {
            objects.extend(step.cases.iter().map(|case| entry(position + 1, case)));
        }
        Self {
            success: results.passed(),
            namespace: &results.namespace,
            steps: results
                .steps
                .iter()
                .map(|step| step.name.as_str())
                .collect(),
            checked: results.checked(),
            objects,
            cleanup: results.cleanup.as_ref().map(ReportJson::new),
            cleanup_command,
        }
    }
}

/// To the millisecond.
fn seconds(duration: Duration) -> f64 {
    duration.as_millis() as f64 / 1000.0
}
