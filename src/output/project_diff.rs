//! One diff for each environment of a project.

use super::{
    console::{self as screen, plain, say},
    diff::{self, Detail, DiffFormat, Tally},
    json::DiffJson,
    machines, markdown,
    run::{print_need_for_consent, print_problems},
};
use crate::{
    deploy::Report,
    manifest::{masking::UNKNOWN, text::some_of},
    project::{EnvironmentDiff, StackDiff},
};
use console::style;
use serde_json::{Value, json};

pub fn print(diffs: &[EnvironmentDiff], format: DiffFormat, detail: Detail) {
    match format {
        DiffFormat::Json => {
            let ids = diffs
                .iter()
                .map(|diff| diff.plan_id.as_deref())
                .collect::<Option<Vec<_>>>();
            let environments = Vec::from_iter(diffs.iter().map(as_json));
            screen::json(
                &json!({"success": diffs.iter().all(is_complete), "planId": ids.map(|ids| ids.join(",")), "environments": environments}),
            );
        }
        DiffFormat::Markdown => diffs.iter().for_each(|diff| print_comment(diff, detail)),
        DiffFormat::Text => diffs.iter().for_each(|diff| print_text(diff, detail)),
    }
}

pub fn is_complete(diff: &EnvironmentDiff) -> bool {
    diff.stacks.iter().all(|stack| stack.is_complete)
}

pub fn may_differ(diff: &EnvironmentDiff) -> bool {
    !diff.moves.is_empty() || diff.stacks.iter().any(differs)
}

fn differs(stack: &StackDiff) -> bool {
    stack.later.is_some()
        || stack.is_dropped
        || !stack.report.succeeded()
        || Tally::of(&stack.report).may_differ()
}

fn tally(diff: &EnvironmentDiff) -> Tally {
    diff.stacks
        .iter()
        .map(|stack| Tally::of(&stack.report))
        .fold(Tally::default(), Tally::plus)
}

fn heading(stack: &StackDiff) -> String {
    match &stack.later {
        Some(why) => format!("stack {} {UNKNOWN}: {why}", stack.name),
        None if stack.is_dropped => format!(
            "stack {} is no longer in the project: {}",
            stack.name,
            Tally::of(&stack.report)
        ),
        None => format!("stack {}: {}", stack.name, Tally::of(&stack.report)),
    }
}

/// What is about the environment as a whole.
fn remarks(diff: &EnvironmentDiff) -> Vec<String> {
    let moves = diff
        .moves
        .iter()
        .map(|(id, (from, to))| format!("{id} moves from stack {from} to stack {to}"));
    let unpruned = diff
        .unpruned
        .iter()
        .map(|name| format!("stack {name} is no longer in the project; --prune deletes it"));
    let later = Vec::from_iter(
        diff.stacks
            .iter()
            .filter(|stack| stack.later.is_some())
            .map(|stack| &stack.name),
    );
    let uncovered = (!later.is_empty()).then(|| {
        format!(
            "the plan ID cannot cover what is known only after apply: {}",
            some_of(later, 10)
        )
    });
    uncovered.into_iter().chain(unpruned).chain(moves).collect()
}

fn print_text(diff: &EnvironmentDiff, detail: Detail) {
    for stack in &diff.stacks {
        let has_remarks = stack
            .report
            .outcomes
            .iter()
            .any(|own| !own.message.is_empty() || !own.preview.additions.is_empty());
        if differs(stack) || has_remarks {
            say(style(plain(format!("# {}", heading(stack)))).bold());
        }
        diff::print_changes(&stack.report, detail);
        screen::labelled(&stack.name, || {
            machines::warn_of_rollouts(&stack.machine_changes);
            print_need_for_consent(&stack.report);
            print_problems(&stack.report);
        });
    }
    for remark in remarks(diff) {
        say(style(plain(format!("# {remark}"))).yellow());
    }
    if let Some(id) = &diff.plan_id {
        say(format!("Plan ID: {id}"));
    }
    say(style(format!("Plan for {}: {}.", plain(&diff.name), tally(diff))).bold());
}

fn print_comment(diff: &EnvironmentDiff, detail: Detail) {
    let mut whole = Report {
        plan_id: diff.plan_id.clone(),
        ..Report::default()
    };
    let mut consequences = Vec::from_iter(
        diff.stacks
            .iter()
            .filter(|stack| differs(stack))
            .map(heading),
    );
    let mut concerns = Vec::new();
    for StackDiff {
        name,
        report,
        machine_changes,
        ..
    } in &diff.stacks
    {
        whole.outcomes.extend(report.outcomes.iter().cloned());
        whole.errors.extend(
            report
                .errors
                .iter()
                .map(|error| format!("stack {name}: {error}")),
        );
        whole.restarts.extend(report.restarts.iter().cloned());
        whole.uncompared.extend(report.uncompared.iter().cloned());
        concerns.extend(
            report
                .needs_consent
                .iter()
                .map(|concern| format!("in stack {name}, {concern}")),
        );
        consequences.extend(
            machines::rollouts(machine_changes)
                .into_iter()
                .chain(diff::consequences(report)),
        );
        screen::labelled(name, || print_problems(report));
    }
    whole.needs_consent = (!concerns.is_empty()).then(|| concerns.join("; "));
    consequences.extend(remarks(diff));
    screen::raw(&markdown::comment(
        &whole,
        &diff.place,
        &consequences,
        detail,
    ));
}

fn as_json(diff: &EnvironmentDiff) -> Value {
    let stacks = diff.stacks.iter().map(|stack| {
        let mut entry = json!(DiffJson::new(&stack.report, &stack.machine_changes));
        let own = json!({"name": stack.name, "namespace": stack.namespace, "dropped": stack.is_dropped, "planId": null});
        json_patch::merge(&mut entry, &own);
        entry["knownAfterApply"] = json!(stack.later);
        entry
    });
    let moves = diff
        .moves
        .iter()
        .map(|(id, (from, to))| json!({"object": id, "from": from, "to": to}));
    json!({
        "name": diff.name, "success": is_complete(diff), "planId": diff.plan_id, "plan": tally(diff),
        "stacks": Vec::from_iter(stacks), "moves": Vec::from_iter(moves), "unpruned": diff.unpruned,
    })
}
