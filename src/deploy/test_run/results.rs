//! What a test has found.

use super::verdict::{Case, TestVerdict};
use crate::deploy::engine::Report;
use std::{collections::BTreeMap, time::Duration};

pub struct StepResults {
    /// Its input, as the command line has it.
    pub name: String,
    pub cases: Vec<Case>,
    pub elapsed: Duration,
}

impl StepResults {
    pub fn has_failed(&self) -> bool {
        self.cases
            .iter()
            .any(|case| case.verdict == TestVerdict::Failed)
    }
}

pub struct TestResults {
    /// The creation, and then each update.
    pub steps: Vec<StepResults>,
    /// `None` if the objects were kept.
    pub cleanup: Option<Report>,
    pub namespace: String,
    pub elapsed: Duration,
}

impl TestResults {
    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.steps.iter().flat_map(|step| &step.cases)
    }

    pub fn count(&self, verdict: TestVerdict) -> usize {
        self.cases().filter(|case| case.verdict == verdict).count()
    }

    /// For each object, whether it was really checked in every step that has it.
    pub fn evidence(&self) -> Vec<bool> {
        let mut objects = BTreeMap::new();
        for case in self.cases() {
            if let Some(id) = &case.id {
                *objects.entry(id).or_insert(true) &= case.is_checked;
            }
        }
        objects.into_values().collect()
    }

    pub fn checked(&self) -> usize {
        self.evidence()
            .into_iter()
            .filter(|is_checked| *is_checked)
            .count()
    }

    pub fn passed(&self) -> bool {
        self.count(TestVerdict::Failed) == 0 && self.cleanup.as_ref().is_none_or(Report::succeeded)
    }

    pub fn leaves_objects(&self) -> bool {
        !self.cleanup.as_ref().is_some_and(Report::succeeded)
    }
}
