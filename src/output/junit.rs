//! The results of `kstack test` as JUnit XML.

use super::console::{message, plain};
use crate::deploy::{Case, Report, TestResults, TestVerdict};
use std::time::Duration;

struct TestCase {
    name: String,
    verdict: TestVerdict,
    detail: String,
    diagnosis: Vec<String>,
    elapsed: Duration,
}

/// A suite for each step. The clean-up is a case of the last.
pub fn report(results: &TestResults) -> String {
    let mut suites: Vec<Vec<TestCase>> = Vec::new();
    for step in &results.steps {
        suites.push(step.cases.iter().map(object_case).collect());
    }
    if let Some(last) = suites.last_mut() {
        last.extend(results.cleanup.as_ref().map(cleanup_case));
    }
    let all = totals(suites.iter().flatten(), results.elapsed);
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {all}>\n");
    for (position, (step, cases)) in results.steps.iter().zip(&suites).enumerate() {
        // Reports tell cases apart by class and name, and an object may be in each step.
        let (name, class, elapsed) = match suites.len() {
            1 => ("kstack".into(), "kstack".into(), results.elapsed),
            _ => {
                let number = position + 1;
                let name = escape(&plain(format!("kstack step {number}: {}", step.name)));
                (name, format!("kstack.step{number}"), step.elapsed)
            }
        };
        xml += &format!(
            "  <testsuite name=\"{name}\" {}>\n",
            totals(cases.iter(), elapsed)
        );
        xml.extend(cases.iter().map(|case| element(&class, case)));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn totals<'a>(cases: impl Iterator<Item = &'a TestCase> + Clone, elapsed: Duration) -> String {
    let count = |verdict| cases.clone().filter(|case| case.verdict == verdict).count();
    format!(
        r#"tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3}""#,
        cases.clone().count(),
        count(TestVerdict::Failed),
        count(TestVerdict::Skipped),
        elapsed.as_secs_f64()
    )
}

fn object_case(case: &Case) -> TestCase {
    TestCase {
        name: case
            .id
            .as_ref()
            .map_or("the run".into(), ToString::to_string),
        verdict: case.verdict,
        detail: case.message.clone(),
        diagnosis: case.details.clone(),
        elapsed: case.elapsed,
    }
}

fn cleanup_case(report: &Report) -> TestCase {
    let stuck = report
        .outcomes
        .iter()
        .filter(|outcome| !outcome.state.is_success());
    let mut causes: Vec<String> = stuck
        .map(|outcome| format!("{}: {}", outcome.id, outcome.message))
        .collect();
    causes.extend_from_slice(&report.errors);
    TestCase {
        name: "clean-up".into(),
        verdict: if causes.is_empty() {
            TestVerdict::Passed
        } else {
            TestVerdict::Failed
        },
        detail: causes.join("; "),
        diagnosis: Vec::new(),
        elapsed: report
            .outcomes
            .iter()
            .map(|outcome| outcome.elapsed)
            .max()
            .unwrap_or_default(),
    }
}

fn element(class: &str, case: &TestCase) -> String {
    let detail = escape(&message(&case.detail));
    let diagnosis: String = case
        .diagnosis
        .iter()
        .map(|line| format!("\n{}", escape(&plain(line))))
        .collect();
    let inner = match case.verdict {
        TestVerdict::Passed if detail.is_empty() => String::new(),
        TestVerdict::Passed => format!("<system-out>{detail}</system-out>"),
        TestVerdict::Failed => {
            format!(r#"<failure message="{detail}">{detail}{diagnosis}</failure>"#)
        }
        TestVerdict::Skipped => format!(r#"<skipped message="{detail}"/>"#),
    };
    let name = escape(&plain(&case.name));
    let seconds = case.elapsed.as_secs_f64();
    format!(
        "    <testcase classname=\"{class}\" name=\"{name}\" time=\"{seconds:.3}\">{inner}</testcase>\n"
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
