//! What is printed of restarts.

use super::{
    Format,
    console::dry_run_suffix,
    console::{self as screen, message, out, plain},
    log,
    progress::Progress,
    reload_json::RestartJson,
};
use crate::{
    cluster::DryRun,
    deploy::Report,
    manifest::text::{some_of, to_json},
    reload::{Affected, Ending, Event, Restart},
};

/// The restarts that are made, and not only waited for or skipped.
pub fn restarted(report: &Report) -> impl Iterator<Item = &Restart> {
    let restarts = report.restarts.iter();
    restarts.filter(|restart| restart.result == Ending::Restarted)
}

/// For `diff`: what a change of configuration would do to workloads.
pub fn affected(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for Restart { id, causes, .. } in restarted(report) {
        lines.push(format!(
            "{id} would be restarted for {}",
            some_of(causes, 5)
        ));
    }
    for Affected { workload, sources } in &report.left_stale {
        lines.push(format!(
            "{workload} would be left stale on {}",
            some_of(sources, 5)
        ));
    }
    lines
}

pub fn print_left_stale(report: &Report) {
    const MOST: usize = 20;
    for Affected { workload, sources } in report.left_stale.iter().take(MOST) {
        let text = format!("its pods keep the old data of {}", some_of(sources, 5));
        screen::problem("stale", None, Some(workload), &text);
    }
    if !report.left_stale.is_empty() {
        screen::note("`kubectl kstack reload trigger --stale` restarts what is stale.");
    }
}

/// What follows the workload's name.
fn describe(restart: &Restart, dry_run: DryRun) -> String {
    let causes = if restart.causes.is_empty() {
        String::new()
    } else {
        plain(format!(" for {}", some_of(&restart.causes, 5)))
    };
    let remark = if restart.message.is_empty() {
        String::new()
    } else {
        format!(": {}", message(&restart.message))
    };
    match restart.result {
        Ending::UpToDate | Ending::AlreadyRun => format!("is already up to date{causes}"),
        Ending::Skipped | Ending::Cancelled => format!("skipped{remark}"),
        Ending::HeldBack => format!("held back from a restart{causes}{remark}"),
        Ending::Failed => format!("not restarted{causes}{remark}"),
        Ending::Restarted | Ending::Ready => {
            format!("restarted{causes}{}{remark}", dry_run_suffix(dry_run))
        }
    }
}

fn print_warnings(restart: &Restart) {
    for warning in &restart.warnings {
        screen::warn(&format!("{}: {warning}", restart.id));
    }
}

/// For the watcher.
pub fn log_restart(restart: &Restart, format: Format, dry_run: DryRun) {
    let id = &restart.id;
    let (namespace, kind, name) = (&id.namespace, &id.kind, &id.name);
    let text = describe(restart, dry_run);
    match (restart.result, format) {
        (_, Format::Json) => out(to_json(&RestartJson::new(restart))),
        (Ending::Failed, _) => tracing::error!(namespace, kind, name, "{id} {text}"),
        (Ending::HeldBack, _) => tracing::warn!(namespace, kind, name, "{id} {text}"),
        (Ending::UpToDate | Ending::AlreadyRun, _) => {
            tracing::info!(namespace, kind, name, "{id} {text}")
        }
        _ => tracing::info!(target: log::RESULT, namespace, kind, name, "{id} {text}"),
    }
    print_warnings(restart);
}

/// Prints the restarts of one run as they happen.
pub struct RestartReporter<'a> {
    progress: &'a Progress,
    prints_lines: bool,
    dry_run: DryRun,
}

impl<'a> RestartReporter<'a> {
    pub fn new(progress: &'a Progress, prints_lines: bool, dry_run: DryRun) -> Self {
        Self {
            progress,
            prints_lines,
            dry_run,
        }
    }

    pub fn on(&self, event: Event) {
        match event {
            Event::Warning(text) => screen::warn(text),
            Event::Planned(more) => self.progress.plan(more),
            Event::Waiting { id, reason } => self.progress.waiting(id, reason),
            Event::Restarted(restart) => self.print_start(restart),
            Event::Finished(restart) => {
                self.progress.finished(&restart.id);
                self.print_end(restart);
            }
        }
    }

    fn print_start(&self, restart: &Restart) {
        let line = format!(
            "{} {}",
            plain(restart.id.short()),
            describe(restart, self.dry_run)
        );
        match restart.result {
            _ if !self.prints_lines => {}
            Ending::UpToDate | Ending::AlreadyRun => screen::err(line),
            _ => screen::say(line),
        }
        print_warnings(restart);
    }

    fn print_end(&self, restart: &Restart) {
        let id = Some(&restart.id);
        match restart.result {
            Ending::Failed => screen::problem("error", None, id, &restart.message),
            Ending::HeldBack => {
                screen::problem("error", None, id, &describe(restart, self.dry_run))
            }
            Ending::Cancelled => screen::problem("skipped", None, id, &restart.message),
            Ending::Ready if self.prints_lines => {
                out(format!("{} rolled out", plain(restart.id.short())))
            }
            _ => {}
        }
    }
}
