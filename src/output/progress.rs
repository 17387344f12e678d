//! Showing what is being waited for: redrawn in place on a terminal, and as occasional lines in a log.

use super::{
    console::{self as screen, message, plain},
    streams, table,
};
use crate::manifest::{
    ObjectId, duration,
    text::{shorten, some_of},
};
use crate::readiness::Remark;
use console::{Term, measure_text_width, style, truncate_str};
use indicatif::{ProgressBar, ProgressStyle};
use std::{
    collections::{BTreeMap, VecDeque},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, RecvTimeoutError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

const FRAME: Duration = Duration::from_millis(100);
/// A log shows only the reasons that last this long.
const WORTH_LOGGING: Duration = Duration::from_secs(3);
const LOG_EVERY: Duration = Duration::from_millis(500);
/// From this many objects with one reason, they share a line of the log.
const MANY: usize = 4;
const MOST_REASON_LINES: usize = 4;
const MOST_LINES: usize = 8;
const REMARK_LINES: usize = 3;

/// An object, with the label of its stack in a project. Two environments may wait for objects of one name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    label: String,
    id: ObjectId,
}

impl Subject {
    fn of(id: &ObjectId) -> Self {
        Self {
            label: screen::label(),
            id: id.clone(),
        }
    }
}

struct Wait {
    reason: String,
    /// Only behind another object, which says more about why.
    is_queued: bool,
    since: Instant,
    is_logged: bool,
}

#[derive(Default)]
struct Board {
    title: &'static str,
    total: usize,
    done: usize,
    has_logged: bool,
    waits: BTreeMap<Subject, Wait>,
    /// The last few lines under each object.
    remarks: BTreeMap<Subject, VecDeque<String>>,
}

pub struct Progress {
    board: Arc<Mutex<Board>>,
    is_live: bool,
    painter: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

fn lock(board: &Mutex<Board>) -> MutexGuard<'_, Board> {
    board.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    pub fn start(title: &'static str) -> Self {
        let board = Arc::new(Mutex::new(Board {
            title,
            ..Board::default()
        }));
        let (stop, stopped) = mpsc::channel();
        let shared = board.clone();
        let (bar, started) = (ProgressBar::new_spinner(), Instant::now());
        let is_live = !bar.is_hidden();
        let painter = thread::spawn(move || {
            bar.set_style(
                ProgressStyle::with_template("{spinner} {msg}")
                    .unwrap_or_else(|_| ProgressStyle::default_spinner()),
            );
            streams::set_live(is_live.then(|| bar.clone()));
            while stopped.recv_timeout(if is_live { FRAME } else { LOG_EVERY })
                == Err(RecvTimeoutError::Timeout)
            {
                if is_live {
                    let frame = {
                        let (height, width) = Term::stderr().size();
                        lock(&shared).frame(
                            started.elapsed(),
                            usize::from(width).saturating_sub(1),
                            usize::from(height).saturating_sub(2),
                        )
                    };
                    bar.set_message(frame);
                    bar.tick();
                } else {
                    let lines = lock(&shared).log();
                    lines.into_iter().for_each(screen::err);
                }
            }
            streams::set_live(None);
            bar.finish_and_clear();
        });
        Self {
            board,
            is_live,
            painter: Some((stop, painter)),
        }
    }

    /// Starts afresh under a new title.
    pub fn begin(&self, title: &'static str) {
        *lock(&self.board) = Board {
            title,
            ..Board::default()
        };
    }

    pub fn has_logged(&self) -> bool {
        lock(&self.board).has_logged
    }

    pub fn plan(&self, more: usize) {
        lock(&self.board).total += more;
    }

    pub fn waiting(&self, id: &ObjectId, reason: &str) {
        self.set(id, reason.into(), false);
    }

    /// Replaces all that is being waited for.
    pub fn only(&self, reasons: BTreeMap<ObjectId, String>) {
        lock(&self.board)
            .waits
            .retain(|subject, _| reasons.contains_key(&subject.id));
        reasons
            .into_iter()
            .for_each(|(id, reason)| self.set(&id, reason, false));
    }

    pub fn queued(&self, id: &ObjectId, behind: &str) {
        self.set(id, format!("waits for {behind}"), true);
    }

    fn set(&self, id: &ObjectId, reason: String, is_queued: bool) {
        let waits = &mut lock(&self.board).waits;
        let subject = Subject::of(id);
        if waits.get(&subject).is_none_or(|wait| wait.reason != reason) {
            waits.insert(
                subject,
                Wait {
                    reason,
                    is_queued,
                    since: Instant::now(),
                    is_logged: false,
                },
            );
        }
    }

    pub fn remark(&self, id: &ObjectId, remark: Remark) {
        let text = plain(match remark {
            Remark::Log { source: "", line } => format!("| {line}"),
            Remark::Log { source, line } => format!("{source} | {line}"),
            Remark::Warning(text) => format!("! {}", message(text)),
        });
        let mut board = lock(&self.board);
        if self.is_live {
            let lines = board.remarks.entry(Subject::of(id)).or_default();
            lines.push_back(text);
            lines.drain(..lines.len().saturating_sub(REMARK_LINES));
        } else {
            board.has_logged = true;
            screen::err(format!("{} {text}", plain(id.short())));
        }
    }

    pub fn forget(&self, id: &ObjectId) {
        let mut board = lock(&self.board);
        let subject = Subject::of(id);
        board.waits.remove(&subject);
        board.remarks.remove(&subject);
    }

    pub fn finished(&self, id: &ObjectId) {
        self.forget(id);
        lock(&self.board).done += 1;
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            let _ = painter.join();
        }
    }
}

impl Board {
    /// A frame that is taller than the terminal could not be redrawn in place.
    fn frame(&self, elapsed: Duration, width: usize, height: usize) -> String {
        let tally = if self.total > 0 {
            format!(" {}/{}", self.done.min(self.total), self.total)
        } else {
            String::new()
        };
        let elapsed = duration::brief(Duration::from_secs(elapsed.as_secs()));
        let mut lines = vec![format!("{}{tally} ({elapsed})", self.title)];
        let (queued, active): (Vec<_>, Vec<_>) =
            self.waits.iter().partition(|(_, wait)| wait.is_queued);
        let mut shown = 0;
        for (subject, wait) in active.into_iter().chain(queued).take(MOST_LINES) {
            let name = format!("{}{}", subject.label, plain(subject.id.short()));
            let mut entry = entry(&name, &message(&wait.reason), width);
            let remarks = self
                .remarks
                .get(subject)
                .into_iter()
                .flatten()
                .take(height.saturating_sub(lines.len() + entry.len() + 1));
            entry.extend(
                remarks.map(|text| {
                    format!("    {}", truncate_str(text, width.saturating_sub(6), "…"))
                }),
            );
            if shown > 0 && lines.len() + entry.len() >= height {
                break;
            }
            lines.extend(entry);
            shown += 1;
        }
        if self.waits.len() > shown {
            lines.push(format!("  and {} more", self.waits.len() - shown));
        }
        lines.join("\n")
    }

    fn log(&mut self) -> Vec<String> {
        let mut due: BTreeMap<(&str, &str), Vec<&ObjectId>> = BTreeMap::new();
        for (Subject { label, id }, wait) in &mut self.waits {
            if !wait.is_queued && !wait.is_logged && wait.since.elapsed() >= WORTH_LOGGING {
                wait.is_logged = true;
                due.entry((label, &wait.reason)).or_default().push(id);
            }
        }
        let mut lines = Vec::new();
        for ((label, reason), ids) in due {
            let line =
                |names: String| format!("{label}waiting: {}: {}", plain(names), message(reason));
            if ids.len() >= MANY {
                lines.push(line(some_of(ids, 1)));
            } else {
                lines.extend(ids.iter().map(|id| line(id.to_string())));
            }
        }
        self.has_logged |= !lines.is_empty();
        if lines.len() > MOST_LINES {
            let left_out = lines.split_off(MOST_LINES).len();
            lines.push(format!("waiting: and {left_out} more"));
        }
        lines
    }
}

/// The end of a long reason is its cause, so it is wrapped, and if need be loses its middle.
fn entry(name: &str, reason: &str, width: usize) -> Vec<String> {
    let dim = |text: &str| style(text).dim().for_stderr().to_string();
    if measure_text_width(name) + measure_text_width(reason) + 4 <= width {
        return vec![format!("  {name}  {}", dim(reason))];
    }
    let mut wrapped = table::wrap(reason, width.saturating_sub(6));
    if wrapped.len() > MOST_REASON_LINES {
        wrapped.drain(1..=wrapped.len() - MOST_REASON_LINES);
        wrapped[0] += " …";
    }
    let heading = format!("  {}", shorten(name, width.saturating_sub(2)));
    [heading]
        .into_iter()
        .chain(wrapped.iter().map(|line| format!("    {}", dim(line))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn board(waits: &[(&str, &str)], age: Duration) -> Board {
        let wait = |reason: &str| Wait {
            reason: reason.into(),
            is_queued: false,
            since: Instant::now() - age,
            is_logged: false,
        };
        let waits = waits.iter().map(|(name, reason)| {
            (
                Subject::of(&ObjectId::new("apps", "Deployment", "shop", name)),
                wait(reason),
            )
        });
        Board {
            remarks: BTreeMap::new(),
            title: "Applying",
            total: 3,
            done: 1,
            waits: waits.collect(),
            has_logged: false,
        }
    }

    #[test]
    fn the_live_view_keeps_the_cause_at_80_columns() {
        let crash = "0/2 pods ready; pod checkout-backend-7d9f8b6c5d-x2x7q (and 1 more): container application: \
            CrashLoopBackOff, exited with 137 (OOMKilled)";
        let frame = board(
            &[("checkout-backend", crash), ("web", "rolling out")],
            Duration::ZERO,
        )
        .frame(Duration::from_secs(12), 79, 22);
        let expected = "\
Applying 1/3 (12s)
  deployment.apps/checkout-backend
    0/2 pods ready; pod checkout-backend-7d9f8b6c5d-x2x7q (and 1 more):
    container application: CrashLoopBackOff, exited with 137 (OOMKilled)
  deployment.apps/web  rolling out";
        assert_eq!(console::strip_ansi_codes(&frame), expected);
        let long = entry("name", &format!("{}the cause", "word ".repeat(200)), 79);
        assert!(long.len() == 1 + MOST_REASON_LINES && long[MOST_REASON_LINES].contains("cause"));
    }

    #[test]
    fn in_a_project_each_wait_names_its_stack() {
        let mut both = board(&[], Duration::ZERO);
        for label in ["prod/shop", "staging/shop"] {
            screen::labelled(label, || {
                both.waits
                    .extend(board(&[("web", "rolling out")], WORTH_LOGGING).waits)
            });
        }
        let expected = "\
Applying 1/3 (0s)
  prod/shop: deployment.apps/web  rolling out
  staging/shop: deployment.apps/web  rolling out";
        let frame = both.frame(Duration::ZERO, 79, 22);
        assert_eq!(console::strip_ansi_codes(&frame), expected);
        assert_eq!(
            both.log()[1],
            "staging/shop: waiting: deployment.apps/web (shop): rolling out"
        );
    }

    #[test]
    fn only_lasting_waits_are_logged_and_many_alike_share_a_line() {
        let alike = ["a", "b", "c", "d"].map(|name| (name, "rolling out"));
        assert!(board(&alike, Duration::ZERO).log().is_empty());
        let mut lasting = board(&alike, WORTH_LOGGING);
        assert_eq!(
            lasting.log(),
            ["waiting: deployment.apps/a (shop) and 3 more: rolling out"]
        );
        assert!(lasting.log().is_empty());
    }
}
