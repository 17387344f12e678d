//! A stack's revisions.

use super::{
    Format,
    console::{self as screen, message, out, plain},
    manifests::{self, ManifestFormat},
    table,
};
use crate::inventory::{Revision, RevisionResult};
use crate::project::StackHistory;
use anyhow::Result;
use console::style;
use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
struct ListJson<'a> {
    revisions: &'a [Revision],
}

#[derive(Serialize)]
struct RevisionJson<'a> {
    #[serde(flatten)]
    revision: &'a Revision,
    manifests: &'a [Value],
}

pub(super) fn coloured_result(own: RevisionResult) -> String {
    let word = style(result(own));
    if own == RevisionResult::Succeeded {
        word.green()
    } else {
        word.red()
    }
    .to_string()
}

fn result(result: RevisionResult) -> &'static str {
    match result {
        RevisionResult::Succeeded => "succeeded",
        RevisionResult::Pending => "pending",
        RevisionResult::Interrupted => "interrupted",
        RevisionResult::Failed => "failed",
    }
}

fn time(revision: &Revision) -> String {
    revision.time.strftime("%F %TZ").to_string()
}

fn description(revision: &Revision) -> String {
    let scope = if revision.is_partial {
        " (part of the stack)"
    } else {
        ""
    };
    match revision.message.as_str() {
        "" => message(&format!("{}{scope}", revision.summary)),
        note if revision.summary.is_empty() => message(&format!("{note}{scope}")),
        note => message(&format!("{note}: {}{scope}", revision.summary)),
    }
}

pub fn print_list(revisions: &[Revision], format: Format) {
    if format == Format::Json {
        return screen::json(&ListJson { revisions });
    }
    if revisions.is_empty() {
        return screen::err("No revisions yet; an apply that changes something makes one.");
    }
    let has_charts = revisions.iter().any(|revision| revision.chart.is_some());
    let row = |revision: &Revision| {
        let mut cells = vec![
            revision.number.to_string(),
            time(revision),
            plain(&revision.user),
            coloured_result(revision.result),
        ];
        cells.extend(has_charts.then(|| revision.chart.as_ref().map_or("-".into(), plain)));
        cells.push(description(revision));
        cells
    };
    let mut headings = vec!["REVISION", "TIME", "USER", "RESULT"];
    headings.extend(has_charts.then_some("CHART"));
    headings.push("DESCRIPTION");
    table::print(&headings, revisions.iter().map(row).collect());
}

/// The revisions of all stacks, the oldest first.
pub fn print_project(stacks: &[StackHistory], format: Format) {
    if format == Format::Json {
        return screen::json(&serde_json::json!({"stacks": stacks}));
    }
    let has_several = stacks
        .iter()
        .any(|stack| stack.environment != stacks[0].environment);
    let mut all = Vec::from_iter(stacks.iter().flat_map(|stack| {
        stack
            .revisions
            .iter()
            .map(move |revision| (stack, revision))
    }));
    if all.is_empty() {
        return print_list(&[], format);
    }
    all.sort_by_key(|(_, revision)| revision.time);
    let row = |(stack, revision): (&StackHistory, &Revision)| {
        let name = if has_several {
            format!("{}/{}", stack.environment, stack.name)
        } else {
            stack.name.clone()
        };
        let chart = revision
            .chart
            .as_ref()
            .map(|chart| format!("{}: ", plain(chart)))
            .unwrap_or_default();
        vec![
            plain(name),
            revision.number.to_string(),
            time(revision),
            plain(&revision.user),
            coloured_result(revision.result),
            chart + &description(revision),
        ]
    };
    table::print(
        &["STACK", "REVISION", "TIME", "USER", "RESULT", "DESCRIPTION"],
        all.into_iter().map(row).collect(),
    );
}

pub fn print_one(revision: &Revision, manifests: &[Value], format: Format) -> Result<()> {
    if format == Format::Json {
        screen::json(&RevisionJson {
            revision,
            manifests,
        });
        return Ok(());
    }
    out(format!(
        "# Revision {} {}, by {} at {}: {}",
        revision.number,
        result(revision.result),
        plain(&revision.user),
        time(revision),
        description(revision)
    ));
    if let Some(chart) = &revision.chart {
        out(format!("# Chart {}", plain(chart)));
    }
    manifests::print(manifests, ManifestFormat::Yaml)
}
