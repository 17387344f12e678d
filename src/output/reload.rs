//! What the `reload` commands print.

use super::{
    Format,
    console::{self as screen, message, out, plain},
    progress::Progress,
    reload_json::RestartJson,
    run::dry_run_suffix,
    table,
};
use crate::{
    cluster::DryRun,
    manifest::{ObjectId, duration, text::some_of},
    reload::{
        Event,
        after_apply::Affected,
        restart::{Ending, Restart, whole_seconds},
        staleness::State,
        status::{SourceStatus, WorkloadStatus},
    },
};
use console::style;
use jiff::Timestamp;

fn name(id: &ObjectId) -> String {
    plain(format!("{}/{}", id.kind.to_lowercase(), id.name))
}

pub fn print_status(workloads: &[WorkloadStatus], shows_namespace: bool, now: Timestamp) {
    let row = |workload: &WorkloadStatus, source: &SourceStatus| {
        let state = style(format!("{:?}", source.finding.state).to_lowercase());
        let state = match source.finding.state {
            State::Current => state.green(),
            State::Refreshed | State::Unknown => state.yellow(),
            State::Stale | State::Missing => state.red(),
        };
        let auto = match source.rule.to_string() {
            rule if source.rule.reloads() => rule,
            rule if rule.is_empty() => "no".into(),
            rule => format!("no: {rule}"),
        };
        let cells = [
            name(&workload.id),
            state.to_string(),
            if workload.has_pods_elsewhere {
                "-".into()
            } else {
                format!("{}/{}", source.stale_pods, workload.pods)
            },
            plain(&source.source),
            auto,
            workload.last_reload.map_or("-".into(), |time| {
                format!("{} ago", duration::between(time, now))
            }),
            plain(&source.finding.evidence),
        ];
        shows_namespace
            .then(|| plain(&workload.id.namespace))
            .into_iter()
            .chain(cells)
            .collect()
    };
    let rows = workloads
        .iter()
        .flat_map(|workload| workload.sources.iter().map(|source| row(workload, source)));
    let header = shows_namespace.then_some("NAMESPACE").into_iter().chain([
        "WORKLOAD", "STATE", "STALE", "SOURCE", "AUTO", "RELOADED", "EVIDENCE",
    ]);
    table::print(&header.collect::<Vec<_>>(), rows.collect());
}

/// For `diff`: what a change of configuration would do to workloads.
pub fn print_affected(affected: &[Affected], fate: &str) {
    for Affected { workload, sources } in affected {
        out(style(plain(format!(
            "# {workload} {fate} {}",
            some_of(sources, 5)
        )))
        .yellow());
    }
}

/// Prints restarts as they happen.
pub struct RestartReporter<'a> {
    /// `None` for the watcher, which keeps a log instead.
    progress: Option<&'a Progress>,
    /// `None` prints no results.
    format: Option<Format>,
    dry_run: DryRun,
}

impl<'a> RestartReporter<'a> {
    pub fn for_run(progress: &'a Progress, prints_lines: bool, dry_run: DryRun) -> Self {
        Self {
            progress: Some(progress),
            format: prints_lines.then_some(Format::Text),
            dry_run,
        }
    }

    pub fn for_watch(format: Format, dry_run: DryRun) -> Self {
        Self {
            progress: None,
            format: Some(format),
            dry_run,
        }
    }

    pub fn on(&self, event: Event) {
        let stamp = if self.progress.is_some() {
            String::new()
        } else {
            format!("{} ", whole_seconds(Timestamp::now()))
        };
        match (event, &self.progress) {
            (Event::Warning(text), _) => screen::warn(text),
            (Event::Note(text), _) => screen::note(&format!("{stamp}{text}")),
            (Event::Restarted(restart), _) => self.print(restart, &stamp),
            (Event::Planned(more), Some(progress)) => progress.plan(more),
            (Event::Waiting { id, reason }, Some(progress)) => progress.waiting(id, reason),
            (Event::Finished(restart), Some(progress)) => {
                progress.finished(&restart.id);
                match restart.result {
                    Ending::Failed => {
                        screen::problem("error", None, Some(&restart.id), &restart.message)
                    }
                    Ending::Cancelled => {
                        screen::problem("skipped", None, Some(&restart.id), &restart.message)
                    }
                    Ending::Ready if self.format.is_some() => {
                        out(format!("{} rolled out", plain(restart.id.short())))
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn print(&self, restart: &Restart, stamp: &str) {
        let object = if self.progress.is_some() {
            plain(restart.id.short())
        } else {
            plain(&restart.id)
        };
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
        match (self.format, restart.result) {
            (None, _) => {}
            (Some(Format::Json), _) => {
                out(crate::manifest::text::to_json(&RestartJson::new(restart)))
            }
            (_, Ending::UpToDate) => {
                screen::err(format!("{stamp}{object} is already up to date{causes}"))
            }
            (_, Ending::Failed) => {
                screen::problem("error", None, Some(&restart.id), &restart.message)
            }
            (_, Ending::Skipped) => out(format!("{stamp}{object} skipped{remark}")),
            _ => out(format!(
                "{stamp}{object} restarted{causes}{}{remark}",
                dry_run_suffix(self.dry_run)
            )),
        }
        restart
            .warnings
            .iter()
            .for_each(|warning| screen::warn(&format!("{}: {warning}", restart.id)));
    }
}
