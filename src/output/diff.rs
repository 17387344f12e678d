//! A planned apply as unified diffs.

use super::{
    console::{self as screen, message, out, plain},
    reload, run,
};
use crate::{
    deploy::{Action, Outcome, PlacementChange, Report},
    manifest::{masking::WrittenChange, text::some_of},
};
use console::style;
use serde::Serialize;
use similar::TextDiff;
use std::{fmt, time::Duration};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DiffFormat {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Summary,
    Changes,
}

#[derive(Default, Serialize)]
pub struct Tally {
    create: usize,
    change: usize,
    replace: usize,
    prune: usize,
    detach: usize,
    hooks: usize,
    restart: usize,
    unchanged: usize,
    uncompared: usize,
}

impl Tally {
    pub fn of(report: &Report) -> Self {
        Self {
            create: report.count(Action::Created),
            change: report.count(Action::Configured),
            replace: report.count(Action::Replaced),
            prune: report.count(Action::Pruned),
            detach: report.count(Action::Detached),
            hooks: report.count(Action::Run),
            restart: reload::restarted(report).count(),
            unchanged: report.count(Action::Unchanged),
            uncompared: report.uncompared.len(),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            create: self.create + other.create,
            change: self.change + other.change,
            replace: self.replace + other.replace,
            prune: self.prune + other.prune,
            detach: self.detach + other.detach,
            hooks: self.hooks + other.hooks,
            restart: self.restart + other.restart,
            unchanged: self.unchanged + other.unchanged,
            uncompared: self.uncompared + other.uncompared,
        }
    }

    pub fn may_differ(&self) -> bool {
        let writes = self.create + self.change + self.replace + self.prune + self.detach;
        writes + self.hooks + self.restart + self.uncompared > 0
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let if_any = |number: usize, what: &str| {
            if number > 0 {
                format!("{number} {what}, ")
            } else {
                String::new()
            }
        };
        write!(f, "{} to create, {} to change, ", self.create, self.change)?;
        write!(
            f,
            "{}{} to prune, ",
            if_any(self.replace, "to replace"),
            self.prune
        )?;
        f.write_str(&if_any(self.detach, "to detach"))?;
        f.write_str(&if_any(self.hooks, "to run"))?;
        f.write_str(&if_any(self.restart, "to restart"))?;
        f.write_str(&if_any(self.uncompared, "not compared"))?;
        write!(f, "{} unchanged", self.unchanged)
    }
}

pub(super) fn hunks(change: &WrittenChange) -> String {
    let [before, after] =
        [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
    TextDiff::configure()
        .timeout(Duration::from_secs(2))
        .diff_lines(before, after)
        .unified_diff()
        .to_string()
}

/// As `+3 -1`, for the output of [`hunks`].
pub(super) fn size(hunks: &str) -> String {
    let lines = |sign: char| hunks.lines().filter(|line| line.starts_with(sign)).count();
    format!("+{} -{}", lines('+'), lines('-'))
}

/// A tab is as harmless here as in the file that it comes from.
pub(super) fn plain_line(line: &str) -> String {
    line.split('\t').map(plain).collect::<Vec<_>>().join("\t")
}

fn print_change(outcome: &Outcome, change: &WrittenChange) {
    let name = plain(&outcome.id);
    let side = |object: &Option<String>, label: &str| {
        if object.is_some() {
            format!("{label}/{name}")
        } else {
            "/dev/null".into()
        }
    };
    let mut lines = vec![
        style(format!(
            "--- {}\n+++ {}",
            side(&change.before, "live"),
            side(&change.after, "planned")
        ))
        .bold(),
    ];
    for line in hunks(change).lines() {
        let text = style(plain_line(line));
        lines.push(match line.chars().next() {
            Some('+') => text.green(),
            Some('-') => text.red(),
            Some('@') => text.cyan(),
            _ => text,
        });
    }
    out(lines
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join("\n"));
}

/// What people have added to the live object.
pub(super) fn additions(outcome: &Outcome) -> impl Iterator<Item = String> {
    outcome.preview.additions.iter().map(|addition| {
        let fate = if addition.is_dropped_if_forced {
            "only --force-conflicts drops"
        } else {
            "an apply leaves"
        };
        format!(
            "{} has fields from {} that the manifest lacks, and which {fate}: {}",
            outcome.id,
            addition.manager,
            some_of(&addition.fields, 8)
        )
    })
}

/// What a change does to things that are not in the input.
pub fn consequences(report: &Report) -> Vec<String> {
    let mut lines = reload::affected(report);
    for PlacementChange {
        policy,
        added,
        dropped,
        leaves_all,
    } in &report.placements
    {
        let sides = [("adds", added), ("drops", dropped)]
            .into_iter()
            .filter(|(_, members)| !members.is_empty());
        let mut sides =
            Vec::from_iter(sides.map(|(verb, members)| format!("{verb} {}", some_of(members, 10))));
        sides.extend(leaves_all.then(|| "leaves no member".to_owned()));
        lines.push(format!("the placement of {policy} {}", sides.join(" and ")));
    }
    lines
}

pub fn print_changes(report: &Report, detail: Detail) {
    for outcome in &report.outcomes {
        let mut remarks = Vec::new();
        match (&outcome.preview.change, detail) {
            (Some(change), Detail::Changes) => print_change(outcome, change),
            (Some(change), Detail::Summary) => remarks.push(size(&hunks(change))),
            (None, _) => {}
        }
        let is_summary = !remarks.is_empty();
        if outcome.state.is_success() && !outcome.message.is_empty() {
            remarks.push(message(&outcome.message));
        }
        if let Some(action) = outcome.action.filter(|_| !remarks.is_empty()) {
            let line = format!(
                "{} {}: {}",
                plain(&outcome.id),
                action.word(),
                remarks.join(", ")
            );
            if is_summary {
                screen::say(line);
            } else {
                screen::say(style(format!("# {line}")).yellow());
            }
        }
        for note in additions(outcome) {
            screen::say(style(plain(format!("# {note}"))).yellow());
        }
    }
    for line in consequences(report) {
        screen::say(style(plain(format!("# {line}"))).yellow());
    }
}

pub fn print_plan(report: &Report) {
    run::print_problems(report);
    if let Some(id) = &report.plan_id {
        out(format!("Plan ID: {id}"));
    }
    screen::say(style(format!("Plan: {}.", Tally::of(report))).bold());
}
