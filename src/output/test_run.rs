//! The results of `kstack test`, as a table or as JSON.

use super::{
    Format,
    console::{self as screen, message, plain, say},
    json::TestJson,
    run, table,
};
use crate::{
    deploy::{Case, TestResults, TestVerdict},
    manifest::{duration, text::count},
};
use console::style;

pub fn print(results: &TestResults, cleanup_command: &str, format: Format) {
    let cleanup_command = results.leaves_objects().then_some(cleanup_command);
    match format {
        Format::Json => screen::json(&TestJson::new(results, cleanup_command)),
        Format::Text => {
            for (position, step) in results.steps.iter().enumerate() {
                if results.steps.len() > 1 {
                    say(style(plain(format!("Step {}: {}", position + 1, step.name))).bold());
                }
                print_cases(&step.cases);
            }
            if results.passed() {
                say(evidence(results));
            }
            say(style(summary(results)).bold());
        }
    }
    if let Some(cleanup) = &results.cleanup {
        run::print_problems(cleanup);
    }
    if let Some(command) = cleanup_command {
        screen::err_verbatim(format!("To remove what is left: {}", plain(command)));
    }
}

fn print_cases(cases: &[Case]) {
    table::print(
        &["RESULT", "OBJECT", "TIME", "DETAIL"],
        cases.iter().map(row).collect(),
    );
    for case in cases.iter().filter(|case| !case.details.is_empty()) {
        screen::problem(
            "failed",
            None,
            case.id.as_ref(),
            "what Events and logs say:",
        );
        screen::details(&case.details);
    }
}

fn evidence(results: &TestResults) -> String {
    let (checked, all) = (results.checked(), results.evidence().len());
    let share = format!("Really checked: {checked} of {}", count(all, "object"));
    if checked == all {
        format!("{share}.")
    } else {
        format!("{share}. The rest have neither a status nor an expectation.")
    }
}

fn row(case: &Case) -> Vec<String> {
    let verdict = match case.verdict {
        TestVerdict::Passed => style("PASS").green(),
        TestVerdict::Failed => style("FAIL").red(),
        TestVerdict::Skipped => style("SKIP").yellow(),
    };
    let name = case
        .id
        .as_ref()
        .map_or("the run".into(), |id| plain(id.short()));
    let detail = match &case.origin {
        Some(origin) if case.verdict == TestVerdict::Failed => {
            format!("{} ({origin})", case.message)
        }
        _ => case.message.clone(),
    };
    vec![
        verdict.to_string(),
        name,
        duration::brief(case.elapsed),
        message(&detail),
    ]
}

fn summary(results: &TestResults) -> String {
    let cleanup = match &results.cleanup {
        None => "objects kept",
        Some(report) if report.succeeded() => "cleaned up",
        Some(_) => "clean-up failed",
    };
    let unchecked = match results
        .cases()
        .filter(|case| case.unchecked.is_some())
        .count()
    {
        0 => String::new(),
        some => format!(" ({some} unchecked)"),
    };
    format!(
        "{} passed{unchecked}, {} failed, {} skipped in {}; {cleanup}",
        results.count(TestVerdict::Passed),
        results.count(TestVerdict::Failed),
        results.count(TestVerdict::Skipped),
        duration::brief(results.elapsed)
    )
}
