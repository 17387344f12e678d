//! The readiness of objects, and the list of stacks.

use super::{
    Format,
    console::{self as screen, message, plain},
    streams, table,
};
use crate::{
    deploy::{Health, MemberRow, StatusRow},
    inventory::ReadError,
    manifest::{
        ObjectId,
        text::{count, shorten},
    },
    plan::Interval,
};
use console::{Term, style};
use serde::Serialize;
use std::collections::BTreeSet;

const NARROWEST_NAME: usize = 24;
const MOST_MEMBERS: usize = 10;

#[derive(Serialize)]
struct StatusJson {
    ready: bool,
    errors: Vec<String>,
    objects: Vec<StatusRow>,
}

/// `errors` say why there may be more objects.
pub fn print_rows(mut rows: Vec<StatusRow>, errors: &[ReadError], format: Format) {
    if format == Format::Json {
        let ready = errors.is_empty() && rows.iter().all(|row| row.status == Health::Ready);
        return screen::json(&StatusJson {
            ready,
            errors: errors.iter().map(ToString::to_string).collect(),
            objects: rows,
        });
    }
    // Problems come last, where the eye is when the command ends.
    rows.sort_by_key(rank);
    let width = screen::is_terminal().then(|| usize::from(Term::stdout().size().1));
    let layout = Layout::fitting(&rows, width);
    table::print(
        &layout.header(),
        rows.iter()
            .flat_map(|row| [vec![layout.cells(row)], layout.member_lines(row)].concat())
            .collect(),
    );
    for row in rows.iter().filter(|row| !row.diagnosis.is_empty()) {
        screen::err(format!("{}:", plain(&row.id)));
        screen::details(&row.diagnosis);
    }
    // A script that counts the table's lines finds none added.
    match width {
        Some(_) => screen::say(style(total(&rows, &layout)).bold()),
        None => streams::write_last_line(total(&rows, &layout) + "\n"),
    }
}

fn rank(row: &StatusRow) -> (Health, bool) {
    (row.status, row.unchecked.is_some())
}

fn word(row: &StatusRow) -> String {
    match rank(row) {
        (Health::Ready, true) => "Unchecked".into(),
        (status, _) => format!("{status:?}"),
    }
}

pub(super) fn coloured(word: String, rank: (Health, bool)) -> String {
    let styled = match rank {
        (Health::Ready, false) => style(word).green(),
        (Health::Failed | Health::Failing | Health::NotFound, _) => style(word).red(),
        _ => style(word).yellow(),
    };
    styled.to_string()
}

fn total(rows: &[StatusRow], layout: &Layout) -> String {
    let groups = rows.chunk_by(|a, b| word(a) == word(b));
    let counts: Vec<String> = groups
        .map(|group| format!("{} {}", group.len(), word(&group[0])))
        .collect();
    let place = layout
        .only_namespace
        .map(|namespace| format!(" in {}", plain(namespace)))
        .unwrap_or_default();
    let separator = if counts.is_empty() { "" } else { ": " };
    format!(
        "{}{place}{separator}{}",
        count(rows.len(), "object"),
        counts.join(", ")
    )
}

/// What is left out so that no name wraps on a terminal. A pipe gets everything.
struct Layout<'a> {
    /// If all rows share it, it is named once, in the total.
    only_namespace: Option<&'a str>,
    has_intervals: bool,
    /// The room for a name, if some need more.
    name_width: Option<usize>,
}

impl<'a> Layout<'a> {
    fn fitting(rows: &'a [StatusRow], width: Option<usize>) -> Self {
        let has_intervals = rows
            .iter()
            .any(|row| row.reconcile_interval_seconds.is_some());
        let mut layout = Self {
            only_namespace: None,
            has_intervals,
            name_width: None,
        };
        let Some(width) = width else { return layout };
        let namespaces: BTreeSet<&str> = rows
            .iter()
            .map(|row| row.id.namespace.as_str())
            .filter(|name| !name.is_empty())
            .collect();
        let mut taken = "Terminating".len()
            + 2
            + if has_intervals {
                "0s (never)".len() + 2
            } else {
                0
            };
        if namespaces.len() == 1 {
            layout.only_namespace = namespaces.first().copied();
        } else {
            taken += namespaces
                .iter()
                .map(|name| name.len())
                .chain(["NAMESPACE".len()])
                .max()
                .unwrap_or(0)
                + 2;
        }
        let room = width.saturating_sub(taken).max(NARROWEST_NAME);
        layout.name_width = rows
            .iter()
            .any(|row| row.id.short().len() > room)
            .then_some(room);
        layout
    }

    fn header(&self) -> Vec<&'static str> {
        let namespace = self.only_namespace.is_none().then_some("NAMESPACE");
        let interval = self.has_intervals.then_some("RECONCILE");
        [
            namespace,
            Some("NAME"),
            Some("STATUS"),
            interval,
            Some("REASON"),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn cells(&self, row: &StatusRow) -> Vec<String> {
        let mut cells = Vec::new();
        if self.only_namespace.is_none() {
            cells.push(plain(&row.id.namespace));
        }
        cells.push(self.name(&row.id));
        cells.push(coloured(word(row), rank(row)));
        if self.has_intervals {
            cells.push(match row.reconcile_interval_seconds {
                None => String::new(),
                Some(Interval::Default) => "default".into(),
                Some(Interval::Seconds(0)) => "0s (never)".into(),
                Some(Interval::Seconds(seconds)) => format!("{seconds}s"),
            });
        }
        cells.push(message(&row.message));
        cells
    }

    /// A line for each member, or with many members one for all that are ready.
    fn member_lines(&self, row: &StatusRow) -> Vec<Vec<String>> {
        let line = |name: String, status: Health, text: &str| {
            let mut cells = Vec::from_iter(self.only_namespace.is_none().then(String::new));
            cells.push(format!("  ↳ {name}"));
            cells.push(coloured(format!("{status:?}"), (status, false)));
            cells.extend(self.has_intervals.then(String::new));
            cells.push(message(text));
            cells
        };
        let is_folded = |member: &&MemberRow| {
            row.members.len() > MOST_MEMBERS
                && member.status == Health::Ready
                && member.message.is_empty()
        };
        let (folded, listed): (Vec<_>, Vec<_>) = row.members.iter().partition(is_folded);
        let mut lines = Vec::new();
        if !folded.is_empty() {
            lines.push(line(count(folded.len(), "member"), Health::Ready, ""));
        }
        for member in listed {
            lines.push(line(plain(&member.name), member.status, &member.message));
        }
        lines
    }

    fn name(&self, id: &ObjectId) -> String {
        let Some(width) = self.name_width else {
            return plain(id.short());
        };
        shorten(&plain(id.shortest()), width)
    }
}

pub fn none_found(what: &str, namespace: &str) -> String {
    if namespace.is_empty() {
        format!("No {what} found.")
    } else {
        format!("No {what} found in {namespace} namespace.")
    }
}
