//! The events and the report of an apply or a deletion: for a person, a pipe or a program.

use super::{
    console::{self as screen, dry_run_suffix, message, out, plain},
    progress::Progress,
    reload::{RestartReporter, print_left_stale},
};
use crate::{
    cluster::DryRun,
    deploy::{Action, Activity, Event, Outcome, OutcomeState, Report},
    manifest::{
        duration,
        text::{count, some_of},
    },
    readiness::ReadyLevel,
};
use console::style;
use std::rc::{Rc, Weak};

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

const MOST_SKIPS: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RunFormat {
    #[default]
    Text,
    Json,
    Name,
}

pub struct Reporter {
    progress: Rc<Progress>,
    /// `None` shows only progress, for a command that prints a report of its own.
    format: Option<RunFormat>,
    dry_run: DryRun,
    started: Instant,
}

impl Reporter {
    /// Those that report at the same time share one display, which `shared` keeps track of.
    pub fn new(
        activity: Activity,
        format: RunFormat,
        dry_run: DryRun,
        shared: &mut Weak<Progress>,
    ) -> Self {
        let (title, format) = match activity {
            Activity::Applying => ("Applying", Some(format)),
            Activity::RollingBack => ("Rolling back", Some(format)),
            Activity::Deleting => ("Deleting", Some(format)),
            Activity::Testing => ("Testing", None),
            Activity::Comparing => ("Comparing", None),
            Activity::Waiting => ("Waiting", None),
            Activity::Reading => ("Reading", None),
        };
        let progress = shared
            .upgrade()
            .unwrap_or_else(|| Rc::new(Progress::start(title)));
        *shared = Rc::downgrade(&progress);
        Self {
            progress,
            format,
            dry_run,
            started: Instant::now(),
        }
    }

    /// Takes the events about objects.
    pub fn on(&self, event: Event) {
        let is_for_person = self.format == Some(RunFormat::Text) && screen::is_terminal();
        match event {
            Event::Phase(title) => self.progress.begin(title),
            Event::Planned(more) => self.progress.plan(more),
            Event::Queued { id, behind } => self.progress.queued(id, &behind.short()),
            Event::Waiting { id, reason } => self.progress.waiting(id, reason),
            Event::Remark { id, remark } => self.progress.remark(id, remark),
            Event::Forget(id) => self.progress.forget(id),
            Event::Restart(event) => {
                let prints_lines = self.format == Some(RunFormat::Text);
                RestartReporter::new(&self.progress, prints_lines, self.dry_run).on(event);
            }
            Event::Acted(outcome) if is_for_person => {
                if matches!(outcome.action, Some(Action::Leftover | Action::Absent)) {
                    self.print_for_person(outcome);
                }
            }
            Event::Acted(outcome) => self.print_for_pipe(outcome),
            Event::Finished(outcome) => {
                self.progress.finished(&outcome.id);
                if is_for_person {
                    self.print_for_person(outcome);
                }
            }
            _ => {}
        }
    }

    fn print_for_pipe(&self, outcome: &Outcome) {
        let Some(action) = outcome.action.filter(|_| outcome.state.is_success()) else {
            return;
        };
        let name = plain(outcome.id.short());
        let is_spared = matches!(
            action,
            Action::Kept | Action::Leftover | Action::Detached | Action::Absent
        );
        let is_explained = matches!(
            action,
            Action::Pruned | Action::Deleted | Action::Replaced | Action::Run
        );
        match self.format {
            Some(RunFormat::Name) if !is_spared => out(name),
            Some(RunFormat::Text) if (is_spared || is_explained) && !outcome.message.is_empty() => {
                out(format!(
                    "{name} {}{}: {}",
                    action.word(),
                    dry_run_suffix(self.dry_run),
                    message(&outcome.message)
                ));
            }
            Some(RunFormat::Text) => out(format!(
                "{name} {}{}",
                action.word(),
                dry_run_suffix(self.dry_run)
            )),
            _ => {}
        }
    }

    /// Unchanged objects are only counted, and failures are left to the summary.
    fn print_for_person(&self, outcome: &Outcome) {
        let Some(action) = outcome.action.filter(|_| outcome.state.is_success()) else {
            return;
        };
        let mark = match action {
            Action::Unchanged if outcome.message.is_empty() && !is_unchecked(outcome) => return,
            Action::Kept | Action::Leftover | Action::Detached | Action::Absent => {
                style("-").yellow()
            }
            _ if is_unchecked(outcome) => style("?").yellow(),
            _ => style("✓").green(),
        };
        let remark = match &outcome.ready_level {
            Some(ReadyLevel::Unchecked(why)) => format!(", unchecked: {}", message(why)),
            _ if outcome.message.is_empty() => String::new(),
            _ => format!(": {}", message(&outcome.message)),
        };
        let headline = |name: String| {
            format!(
                "{mark} {} {}{}",
                plain(name),
                action.word(),
                dry_run_suffix(self.dry_run)
            )
        };
        let mut line = headline(outcome.id.short());
        if screen::label_width() + console::measure_text_width(&line)
            > console::Term::stdout().size().1.into()
        {
            line = headline(outcome.id.shortest());
        }
        screen::say(line + &remark);
        for done in &outcome.substitutions {
            let value = message(&done.value);
            let line = format!(
                "    {} ← {} {}",
                console::truncate_str(&value, 40, "…"),
                plain(done.source.short()),
                plain(&done.source_path)
            );
            out(style(line).dim());
        }
    }

    /// Ends the live display and prints what went wrong and the summary. JSON is left to the caller.
    pub fn finish(self, report: &Report) {
        if self.format.is_none() {
            return;
        }
        let elapsed = self.started.elapsed();
        let is_text = self.format == Some(RunFormat::Text);
        let is_for_person = is_text && screen::is_terminal();
        let has_logged = self.progress.has_logged();
        drop(self.progress);
        if !is_for_person {
            print_reservations(report);
        }
        print_problems(report);
        print_left_stale(report);
        if let Some(text) = need_for_consent(report) {
            screen::note(&text);
        }
        let summary = format!(
            "{}{}",
            summary(report, elapsed),
            dry_run_suffix(self.dry_run)
        );
        if !report.succeeded() {
            screen::err(summary);
        } else if is_for_person {
            screen::say(style(summary).bold());
        } else if is_text || has_logged {
            // stdout has only kubectl's lines, but a log should not end on a wait.
            screen::last_line(summary);
        }
    }
}

fn is_unchecked(outcome: &Outcome) -> bool {
    matches!(outcome.ready_level, Some(ReadyLevel::Unchecked(_)))
}

pub(super) fn summary(report: &Report, elapsed: Duration) -> String {
    let tally: Vec<String> = report
        .tally()
        .into_iter()
        .map(|(word, number)| format!("{number} {word}"))
        .collect();
    let applied: Vec<&Outcome> = report
        .outcomes
        .iter()
        .filter(|outcome| outcome.is_of_apply())
        .collect();
    let unchecked = applied
        .iter()
        .filter(|outcome| is_unchecked(outcome))
        .count();
    let is_all_ready = applied
        .iter()
        .any(|outcome| outcome.action != Some(Action::Run))
        && applied
            .iter()
            .all(|outcome| outcome.state == OutcomeState::Ready);
    let mut reservations = Vec::new();
    if unchecked > 0 {
        reservations.push(format!("{unchecked} unchecked"));
    }
    if !report.left_stale.is_empty() {
        let workloads = count(report.left_stale.len(), "workload");
        reservations.push(format!("{workloads} left stale"));
    }
    let ending = if !reservations.is_empty() {
        format!("; {}", reservations.join(", "))
    } else if is_all_ready && report.succeeded() {
        "; all ready".into()
    } else {
        String::new()
    };
    let objects = count(report.outcomes.len(), "object");
    let separator = if tally.is_empty() { "" } else { ": " };
    format!(
        "{objects}{separator}{}{ending} in {}",
        tally.join(", "),
        duration::brief(elapsed)
    )
}

/// What a person sees in each object's line. In a pipe, that line is printed before the wait.
fn print_reservations(report: &Report) {
    let mut reservations: BTreeMap<(&str, &str), Vec<String>> = BTreeMap::new();
    for outcome in &report.outcomes {
        let key = match &outcome.ready_level {
            Some(ReadyLevel::Unchecked(why)) => ("unchecked", why.as_str()),
            Some(ReadyLevel::Noted(why)) => ("note", why.as_str()),
            Some(ReadyLevel::Ready) | None => continue,
        };
        reservations
            .entry(key)
            .or_default()
            .push(outcome.id.short());
    }
    for ((label, why), names) in reservations {
        screen::problem(label, None, None, &format!("{}: {why}", some_of(names, 5)));
    }
}

pub fn print_notes(heading: &str, notes: &str) {
    screen::err(format!("\n{heading}:"));
    for line in notes.lines() {
        screen::err_verbatim(plain(line.replace('\t', "    ")));
    }
}

pub fn print_problems(report: &Report) {
    let print = |label, outcome: &Outcome, text: &str| {
        screen::problem(label, outcome.origin.as_ref(), Some(&outcome.id), text);
        screen::details(&outcome.details);
    };
    let mut skipped = Vec::new();
    let mut unchecked: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for outcome in &report.outcomes {
        if let (Some(why), None) = (&outcome.unchecked, &outcome.ready_level) {
            unchecked.entry(why).or_default().push(outcome.id.short());
        }
        match outcome.state {
            OutcomeState::Failed => print("error", outcome, &outcome.message),
            OutcomeState::TimedOut => {
                print("error", outcome, &format!("timed out: {}", outcome.message))
            }
            OutcomeState::Interrupted => print("interrupted", outcome, &outcome.message),
            OutcomeState::Skipped if outcome.action == Some(Action::Kept) => {
                print("kept", outcome, &outcome.message)
            }
            OutcomeState::Skipped => skipped.push(outcome),
            OutcomeState::Ready | OutcomeState::Done => {}
        }
    }
    for outcome in skipped.iter().take(MOST_SKIPS) {
        print("skipped", outcome, &outcome.message);
    }
    if skipped.len() > MOST_SKIPS {
        screen::problem(
            "skipped",
            None,
            None,
            &format!(
                "and {} more; -o json lists them",
                skipped.len() - MOST_SKIPS
            ),
        );
    }
    for (why, names) in unchecked {
        screen::problem(
            "not fully checked",
            None,
            None,
            &format!("{}: {why}", some_of(names, 5)),
        );
    }
    for text in &report.errors {
        screen::error(text);
    }
}

/// For a preview.
pub fn need_for_consent(report: &Report) -> Option<String> {
    let concern = report.needs_consent.as_ref()?;
    Some(format!(
        "The apply needs --yes or --expect-plan, since {concern}."
    ))
}

pub fn print_need_for_consent(report: &Report) {
    if let Some(text) = need_for_consent(report) {
        screen::say(style(plain(text)).yellow());
    }
}
