//! A stack's revisions.

use super::{
    Format,
    console::{self as screen, message, out, plain},
    manifests::{self, ManifestFormat},
    table,
};
use crate::inventory::{Revision, RevisionResult};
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

fn result(revision: &Revision) -> &'static str {
    match revision.result {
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
        let word = style(result(revision));
        let coloured = if revision.is_good() {
            word.green()
        } else {
            word.red()
        };
        let mut cells = vec![
            revision.number.to_string(),
            time(revision),
            plain(&revision.user),
            coloured.to_string(),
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
        result(revision),
        plain(&revision.user),
        time(revision),
        description(revision)
    ));
    if let Some(chart) = &revision.chart {
        out(format!("# Chart {}", plain(chart)));
    }
    manifests::print(manifests, ManifestFormat::Yaml)
}
