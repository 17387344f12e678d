//! The end of a run that has changed a project's stacks, the order between those, and changes to the lock.

use super::{
    Format,
    console::{self as screen, dry_run_suffix, plain, say},
    graph::{self, GraphFormat},
    json::ApplyJson,
    run::{RunFormat, print_notes},
};
use crate::{
    cluster::DryRun,
    deploy::Action,
    manifest::text::{count, some_of},
    plan::{Node, Plan},
    project::{EnvironmentReport, LockChange, StackGraph, StackReport},
};
use console::style;
use serde::Serialize;
use serde_json::json;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StackJson<'a> {
    name: &'a str,
    namespace: &'a str,
    result: &'static str,
    /// Why it was skipped, or is known only after apply.
    reason: Option<&'a str>,
    #[serde(flatten)]
    report: ApplyJson<'a>,
}

fn result(stack: &StackReport) -> &'static str {
    match stack {
        _ if stack.skipped.is_some() => "skipped",
        _ if stack.later.is_some() => "unknown",
        _ if !stack.succeeded() => "failed",
        _ if stack.report.count(Action::Deleted) > 0 || is_all_detached(stack) => "deleted",
        _ if stack.report.has_changes() => "changed",
        _ => "unchanged",
    }
}

/// Its record has gone, though all that it had stays.
fn is_all_detached(stack: &StackReport) -> bool {
    let detached = stack.report.count(Action::Detached);
    detached > 0 && detached == stack.report.outcomes.len()
}

pub fn print_reports(reports: &[EnvironmentReport], format: RunFormat, dry_run: DryRun) {
    if format == RunFormat::Json {
        let environments = reports.iter().map(|environment| {
            let stacks = environment.stacks.iter().map(|stack| {
                let mut entry = json!(StackJson {
                    name: &stack.name,
                    namespace: &stack.namespace,
                    result: result(stack),
                    reason: stack.skipped.as_deref().or(stack.later.as_deref()),
                    report: ApplyJson::new(&stack.report, stack.rollback.as_ref()).with_notes(stack.notes.as_deref()),
                });
                entry["success"] = stack.succeeded().into();
                entry
            });
            json!({"name": environment.name, "success": environment.succeeded(), "skipped": environment.skipped, "stacks": Vec::from_iter(stacks)})
        });
        let success = reports.iter().all(EnvironmentReport::succeeded);
        return screen::json(
            &json!({"success": success, "environments": Vec::from_iter(environments)}),
        );
    }
    for stack in reports.iter().flat_map(|environment| &environment.stacks) {
        if let Some(notes) = &stack.notes {
            print_notes(&format!("NOTES of {}", plain(&stack.name)), notes);
        }
    }
    for environment in reports {
        let line = format!(
            "{}: {}{}",
            plain(&environment.name),
            summary(environment),
            dry_run_suffix(dry_run)
        );
        if environment.succeeded() && screen::is_terminal() && format == RunFormat::Text {
            say(style(line).bold());
        } else {
            screen::last_line(line);
        }
    }
}

fn summary(environment: &EnvironmentReport) -> String {
    if let Some(why) = &environment.skipped {
        return format!("skipped: {}", plain(why));
    }
    let names = |is_it: &dyn Fn(&StackReport) -> bool| {
        Vec::from_iter(
            environment
                .stacks
                .iter()
                .filter(|stack| is_it(stack))
                .map(|stack| plain(&stack.name)),
        )
    };
    let mut parts = Vec::new();
    for word in [
        "changed",
        "deleted",
        "unchanged",
        "unknown",
        "failed",
        "skipped",
    ] {
        match names(&|stack| result(stack) == word) {
            names if names.is_empty() => {}
            names if word == "failed" => {
                parts.push(format!("{} failed ({})", names.len(), some_of(names, 5)))
            }
            names => parts.push(format!(
                "{} {}",
                names.len(),
                word.replace("unknown", "known after apply")
            )),
        }
    }
    let mut text = format!(
        "{}{}{}",
        count(environment.stacks.len(), "stack"),
        if parts.is_empty() { "" } else { ": " },
        parts.join(", ")
    );
    for (words, has_succeeded) in [("rolled back", true), ("the rollback failed for", false)] {
        let names = names(&|stack| {
            stack
                .rollback
                .as_ref()
                .is_some_and(|own| own.succeeded() == has_succeeded)
        });
        if !names.is_empty() {
            text += &format!("; {words} {}", some_of(names, 5));
        }
    }
    text
}

pub fn print_graph(StackGraph { names, graph }: StackGraph, format: GraphFormat) {
    if format == GraphFormat::Json {
        let edges = graph.all().map(
            |edge| json!({"from": names[edge.from], "to": names[edge.to], "reason": edge.reason}),
        );
        return screen::json(&json!({"stacks": names, "edges": Vec::from_iter(edges)}));
    }
    // A barrier is a node with only a name.
    let mut plan = Plan {
        graph,
        ..Plan::default()
    };
    for name in names {
        plan.nodes.push(Node::Barrier(name));
    }
    graph::print(&plan, format);
}

pub fn print_lock_changes(changes: &[LockChange], format: Format) {
    if format == Format::Json {
        return screen::json(&json!({"changes": changes}));
    }
    if changes.is_empty() {
        screen::note("The lock is up to date.");
    }
    for LockChange {
        environment,
        stack,
        before,
        after,
    } in changes
    {
        let change = match (before, after) {
            (Some(before), Some(after)) if before == after => format!("{after}, pinned anew"),
            (Some(before), Some(after)) => format!("{before} → {after}"),
            (None, Some(after)) => after.clone(),
            (_, None) => "no longer pinned".into(),
        };
        say(plain(format!(
            "{environment}: {} {change}",
            stack.as_deref().unwrap_or("cluster")
        )));
    }
}
