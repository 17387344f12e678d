//! A diff as one comment on a pull request.

use super::{
    console::{message, plain},
    diff::{Detail, Tally, additions, hunks, plain_line, size},
    run::need_for_consent,
};
use crate::{
    deploy::{Action, Outcome, Report},
    manifest::text::{count, shorten, some_of},
};
use std::collections::BTreeMap;

/// GitHub takes 65,536 characters, and a job may want to add some of its own.
const MOST_BYTES: usize = 60_000;
const PROBLEM_BYTES: usize = 10_000;
const TABLE_BYTES: usize = 25_000;
const MOST_LINES_OF_ONE: usize = 150;
const LONGEST_LINE: usize = 200;

/// `consequences` are for what is not in the input: restarts, and Machines that are replaced.
pub fn comment(report: &Report, place: &str, consequences: &[String], detail: Detail) -> String {
    let mut text = format!("**Plan: {}.**\n", Tally::of(report));
    text += &format!("\nFor {}.\n", code(place));
    if let Some(id) = &report.plan_id {
        text += &format!("\nPlan ID: `{id}`\n");
    }
    if let Some(need) = need_for_consent(report) {
        text += &format!("\n**Needs consent:** {}\n", code(&need));
    }
    let mut remarks = problems(report);
    let added = report.outcomes.iter().flat_map(additions);
    for line in consequences.iter().cloned().chain(added) {
        remarks.push(format!("- {}\n", code(&line)));
    }
    text += &fitting("\n", remarks, PROBLEM_BYTES);
    let listed = report.outcomes.iter().filter(|outcome| {
        outcome
            .action
            .is_some_and(|action| action != Action::Unchanged)
    });
    let mut listed: Vec<(&Outcome, String)> = listed
        .map(|outcome| {
            (
                outcome,
                outcome
                    .preview
                    .change
                    .as_ref()
                    .map(hunks)
                    .unwrap_or_default(),
            )
        })
        .collect();
    // What destroys something comes first, so that it is never what gets cut.
    listed.sort_by_key(|(outcome, _)| match outcome.action {
        Some(Action::Pruned | Action::Replaced) => 0,
        Some(Action::Created) => 2,
        _ => 1,
    });
    let rows = listed.iter().map(|(outcome, hunks)| {
        let action = outcome.action.map_or("", Action::word);
        let size = if hunks.is_empty() {
            String::new()
        } else {
            size(hunks)
        };
        format!(
            "| {} | {action} | {size} | {} |\n",
            code(&outcome.id.to_string()),
            code(&outcome.message)
        )
    });
    text += &fitting(
        "\n| Object | Action | Lines | Note |\n| --- | --- | --- | --- |\n",
        rows.collect(),
        TABLE_BYTES,
    );
    if detail == Detail::Changes {
        let changed = listed.iter().filter(|(_, hunks)| !hunks.is_empty());
        let blocks = changed.map(|(outcome, hunks)| block(outcome, hunks));
        text += &fitting("", blocks.collect(), MOST_BYTES.saturating_sub(text.len()));
    }
    text
}

fn problems(report: &Report) -> Vec<String> {
    let mut lines: Vec<String> = report
        .errors
        .iter()
        .map(|error| format!("- **Error:** {}\n", code(error)))
        .collect();
    let mut unchecked: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for outcome in &report.outcomes {
        if !outcome.state.is_success() {
            lines.push(format!(
                "- **Error:** {}\n",
                code(&format!("{}: {}", outcome.id, outcome.message))
            ));
        }
        if let Some(why) = &outcome.unchecked {
            unchecked.entry(why).or_default().push(outcome.id.short());
        }
    }
    for (why, names) in unchecked {
        lines.push(format!(
            "- Not fully checked: {}\n",
            code(&format!("{}: {why}", some_of(names, 5)))
        ));
    }
    lines
}

/// As many of the pieces as fit, in order, and how many did not.
fn fitting(heading: &str, pieces: Vec<String>, most_bytes: usize) -> String {
    if pieces.is_empty() {
        return String::new();
    }
    let mut text = heading.to_owned();
    let mut left_out = 0;
    for piece in pieces {
        if text.len() + piece.len() <= most_bytes {
            text += &piece;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        text +=
            &format!("\n_{left_out} more left out for space; `kubectl kstack diff` shows all._\n");
    }
    text
}

fn block(outcome: &Outcome, hunks: &str) -> String {
    let shown = hunks
        .lines()
        .take(MOST_LINES_OF_ONE)
        .map(|line| shorten(&plain_line(line), LONGEST_LINE));
    let mut body = shown.collect::<Vec<_>>().join("\n");
    let rest = hunks.lines().count().saturating_sub(MOST_LINES_OF_ONE);
    if rest > 0 {
        body += &format!("\n@@ {} left out @@", count(rest, "line"));
    }
    // No run of backticks in the text may close the fence.
    let longest_run = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let name = code(&plain(&outcome.id));
    format!("\n<details><summary>{name}</summary>\n\n{fence}diff\n{body}\n{fence}\n\n</details>\n")
}

/// Text that neither Markdown nor HTML acts on, and that mentions nobody.
fn code(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let text: Vec<char> = shorten(&message(text), 500).chars().collect();
    let is_in_a_word = |at: usize| {
        let neighbours = [at.checked_sub(1), Some(at + 1)].map(|at| text.get(at?));
        neighbours
            .iter()
            .all(|c| c.is_some_and(|c| c.is_alphanumeric()))
    };
    let mut escaped = String::new();
    for (at, c) in text.iter().copied().enumerate() {
        if c.is_alphanumeric() || " ./-,():;=\"'".contains(c) || (c == '_' && is_in_a_word(at)) {
            escaped.push(c);
        } else {
            escaped += &format!("&#{};", c as u32);
        }
    }
    format!("<code>{escaped}</code>")
}
