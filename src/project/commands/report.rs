//! What a command that changes stacks returns.

use crate::{
    deploy::{Event, Report, Sink},
    inventory::ApplySet,
    project::sink::Labelled,
};

pub struct EnvironmentReport {
    pub name: String,
    /// Why it never had its turn.
    pub skipped: Option<String>,
    pub stacks: Vec<StackReport>,
}

pub struct StackReport {
    pub name: String,
    pub namespace: String,
    pub report: Report,
    /// Why it never had its turn.
    pub skipped: Option<String>,
    /// In a dry run, why it is known only after apply.
    pub later: Option<String>,
    /// What `--rollback-on-failure` did.
    pub rollback: Option<Report>,
    /// Its chart's, if it has changed.
    pub notes: Option<String>,
}

impl EnvironmentReport {
    pub fn new(name: &str, stacks: Vec<StackReport>) -> Self {
        Self {
            name: name.into(),
            skipped: None,
            stacks,
        }
    }

    pub fn succeeded(&self) -> bool {
        self.skipped.is_none() && self.stacks.iter().all(StackReport::succeeded)
    }
}

impl StackReport {
    pub fn new(set: &ApplySet, report: Report) -> Self {
        Self {
            name: set.name.clone(),
            namespace: set.namespace.clone(),
            report,
            skipped: None,
            later: None,
            rollback: None,
            notes: None,
        }
    }

    /// An error is told at once, since other stacks go on.
    pub(super) fn of(set: &ApplySet, result: anyhow::Result<Report>, sink: &Labelled) -> Self {
        let report = result.unwrap_or_else(|error| {
            let errors = Report::explain(&error);
            for why in &errors {
                sink.emit(None, Event::Error(why));
            }
            Report {
                errors,
                ..Report::default()
            }
        });
        Self::new(set, report)
    }

    pub(super) fn skipped(set: &ApplySet, why: String, sink: &Labelled) -> Self {
        sink.note(&format!("skipped: {why}"));
        Self {
            skipped: Some(why),
            ..Self::new(set, Report::default())
        }
    }

    pub fn succeeded(&self) -> bool {
        self.skipped.is_none() && self.report.succeeded()
    }
}
