//! What is where: a row for each stack.

use super::{
    Format,
    console::{self as screen, message, plain},
    history,
    status::{coloured, none_found},
    table,
};
use crate::{
    deploy::{Health, Overview},
    manifest::duration,
    project::StackStatus,
};
use jiff::Timestamp;
use serde_json::json;

const COLUMNS: [&str; 6] = ["STACK", "HEALTH", "REVISION", "RESULT", "AGE", "SOURCE"];
const MOST_PROBLEMS: usize = 5;

pub fn print_stacks(stacks: &[Overview], namespace: &str, now: Timestamp, format: Format) {
    if format == Format::Json {
        return screen::json(&json!({"stacks": stacks}));
    }
    if stacks.is_empty() {
        return screen::note(&none_found("stacks", namespace));
    }
    let rows = stacks
        .iter()
        .map(|stack| [vec![plain(&stack.summary.namespace)], cells(stack, now)].concat());
    table::print(&[&["NAMESPACE"][..], &COLUMNS].concat(), rows.collect());
    for stack in stacks {
        print_remarks(&stack.summary.name, stack);
    }
}

pub fn print_project(stacks: &[StackStatus], now: Timestamp, format: Format) {
    if format == Format::Json {
        return screen::json(&json!({"ready": is_ready(stacks), "stacks": stacks}));
    }
    let has_several = stacks
        .iter()
        .any(|stack| stack.environment != stacks[0].environment);
    let row = |stack: &StackStatus| {
        Vec::from_iter(
            has_several
                .then(|| plain(&stack.environment))
                .into_iter()
                .chain(cells(&stack.overview, now)),
        )
    };
    let header = Vec::from_iter(has_several.then_some("ENV").into_iter().chain(COLUMNS));
    table::print(&header, stacks.iter().map(row).collect());
    for StackStatus {
        environment,
        overview,
        is_dropped,
    } in stacks
    {
        let name = &overview.summary.name;
        let label = if has_several {
            format!("{environment}/{name}")
        } else {
            name.clone()
        };
        print_remarks(&label, overview);
        if *is_dropped {
            screen::labelled(&label, || {
                screen::note("no longer in the project; `apply --prune` deletes it")
            });
        }
    }
}

pub fn is_ready(stacks: &[StackStatus]) -> bool {
    stacks
        .iter()
        .all(|stack| stack.is_dropped || stack.overview.health == Health::Ready)
}

fn cells(stack: &Overview, now: Timestamp) -> Vec<String> {
    let or_dash = |text: Option<String>| text.map_or("-".into(), plain);
    vec![
        plain(&stack.summary.name),
        coloured(format!("{:?}", stack.health), (stack.health, false)),
        or_dash(stack.revision.map(|number| number.to_string())),
        stack.result.map_or("-".into(), history::coloured_result),
        or_dash(
            stack
                .updated
                .or(stack.summary.created)
                .map(|time| duration::between(time, now)),
        ),
        or_dash(
            stack
                .chart
                .as_ref()
                .map(ToString::to_string)
                .or(stack.source.clone()),
        ),
    ]
}

fn print_remarks(label: &str, stack: &Overview) {
    screen::labelled(label, || {
        if let Some(holder) = &stack.summary.held_by {
            screen::note(&format!("locked by {holder}"));
        }
        for row in stack.problems.iter().take(MOST_PROBLEMS) {
            screen::err(format!(
                "{} is {:?}: {}",
                plain(row.id.short()),
                row.status,
                message(&row.message)
            ));
        }
        if stack.problems.len() > MOST_PROBLEMS {
            screen::note(&format!(
                "and {} more",
                stack.problems.len() - MOST_PROBLEMS
            ));
        }
        for error in &stack.errors {
            screen::error(error);
        }
    });
}
