//! Printing, and making text from manifests and clusters safe to print.

use super::{
    streams::{self, Stream},
    wrap,
};
use crate::{
    cluster::{DryRun, Notice},
    manifest::{
        ObjectId, Origin, ValidationError, ValidationErrors, sensitive,
        text::{count, escape_json, is_unprintable},
    },
};
use console::{Term, style};
use std::cell::RefCell;

use serde::Serialize;
use std::{
    collections::BTreeSet,
    fmt::Display,
    fs::File,
    io::{self, BufRead, BufReader, IsTerminal},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

static SERVER_WARNINGS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

static IS_LOGGING: AtomicBool = AtomicBool::new(false);

/// From now on, what would go to stderr goes through `tracing`.
pub(super) fn divert_to_log() {
    IS_LOGGING.store(true, Ordering::Relaxed);
}

fn is_logging() -> bool {
    IS_LOGGING.load(Ordering::Relaxed)
}

/// Prints to stdout as is.
pub fn raw(text: &str) {
    streams::write(Stream::Out, text.into());
}

thread_local! {
    /// What each line begins with just now.
    static LABEL: RefCell<String> = const { RefCell::new(String::new()) };
}

/// All that `print` prints begins with the name of its stack, since several print at once.
pub fn labelled(label: &str, print: impl FnOnce()) {
    let outer = LABEL.replace(format!("{}: ", plain(label)));
    print();
    LABEL.set(outer);
}

/// What [`labelled`] puts before each line just now.
pub fn label() -> String {
    LABEL.with_borrow(Clone::clone)
}

pub fn label_width() -> usize {
    LABEL.with_borrow(|label| console::measure_text_width(label))
}

fn whole_line(line: impl Display) -> String {
    LABEL.with_borrow(|label| format!("{label}{line}\n"))
}

/// As [`streams::write_last_line`].
pub fn last_line(line: impl Display) {
    streams::write_last_line(wrap::for_terminal(whole_line(line), &Term::stderr()));
}

pub fn out(line: impl Display) {
    raw(&whole_line(line));
}

/// As [`out`], for words and not for data, so that a terminal gets it in lines that fit.
pub fn say(sentence: impl Display) {
    raw(&wrap::for_terminal(whole_line(sentence), &Term::stdout()));
}

/// As [`err`], for a command that is to be copied or text that we did not write. Those are never wrapped.
pub fn err_verbatim(line: impl Display) {
    if is_logging() {
        return tracing::info!("{line}");
    }
    streams::write(Stream::Err, whole_line(line));
}

pub fn err(line: impl Display) {
    if is_logging() {
        return tracing::info!("{line}");
    }
    streams::write(
        Stream::Err,
        wrap::for_terminal(whole_line(line), &Term::stderr()),
    );
}

pub fn json(value: &impl Serialize) {
    out(escape_json(
        serde_json::to_string_pretty(value).unwrap_or_default(),
    ));
}

pub fn is_terminal() -> bool {
    // Unit tests print as to a pipe, wherever they are run.
    !cfg!(test) && io::stdout().is_terminal()
}

/// Text that we did not write, with everything that a terminal would act on spelt out.
pub fn plain(text: impl Display) -> String {
    text.to_string()
        .chars()
        .map(|c| {
            if is_unprintable(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// As [`plain`], for a message that may span lines. What it quotes has been masked already.
pub fn message(text: &str) -> String {
    plain(text.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

pub fn note(text: &str) {
    err(message(text));
}

pub fn warn(text: &str) {
    if is_logging() {
        return tracing::warn!("{text}");
    }
    err(format!(
        "{} {}",
        style("Warning:").yellow().for_stderr(),
        message(text)
    ));
}

/// `error: FILE:LINE: OBJECT: MESSAGE`, with `label` for the first word.
pub fn problem(label: &str, origin: Option<&Origin>, object: Option<&ObjectId>, text: &str) {
    let places = origin.map(plain).into_iter().chain(object.map(plain));
    let line = places.chain([message(text)]).collect::<Vec<_>>().join(": ");
    if is_logging() {
        return tracing::error!("{line}");
    }
    let label = style(format!("{label}:")).for_stderr();
    err(format!(
        "{} {line}",
        if label.to_string().contains("error") {
            label.red().bold()
        } else {
            label.yellow()
        }
    ));
}

/// Lines from Events and logs, under the message that they add to.
pub fn details(lines: &[String]) {
    for line in lines {
        err_verbatim(format!("    {}", plain(line)));
    }
}

pub fn error(text: &str) {
    problem("error", None, None, text);
}

pub fn failure(failure: &anyhow::Error) {
    const MOST: usize = 100;
    let Some(ValidationErrors(errors)) = failure.downcast_ref() else {
        return error(&format!("{failure:#}"));
    };
    for ValidationError {
        origin,
        object,
        message,
    } in errors.iter().take(MOST)
    {
        problem("error", origin.as_ref(), object.as_ref(), message);
    }
    let shown = if errors.len() > MOST {
        format!(" (the first {MOST} are shown)")
    } else {
        String::new()
    };
    err(format!(
        "Found {}{shown}; nothing was written.",
        count(errors.len(), "error")
    ));
}

pub fn notice(notice: Notice, verbosity: u8) {
    match notice {
        Notice::Warning(text) => {
            if SERVER_WARNINGS
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(text.into())
            {
                warn(&sensitive::redact(text));
            }
        }
        // As in kubectl, requests show from -v=6.
        Notice::Exchange {
            method,
            url,
            outcome,
            took,
        } if verbosity >= 6 => {
            err(format!(
                "{method} {} {} in {} ms",
                plain(url),
                message(&outcome),
                took.as_millis()
            ));
        }
        Notice::Exchange { .. } => {}
    }
}

pub fn server_has_warned() -> bool {
    !SERVER_WARNINGS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .is_empty()
}

/// The keyboard, for when stdin carries the manifests.
const TERMINAL: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

/// Whether a person is there to see a question and answer it.
pub fn can_ask(is_stdin_the_input: bool) -> bool {
    let has_keyboard =
        io::stdin().is_terminal() || (is_stdin_the_input && File::open(TERMINAL).is_ok());
    io::stderr().is_terminal() && has_keyboard
}

/// Asks on stderr. Anything but yes is no.
pub fn confirm(question: &str) -> bool {
    let prompt = wrap::for_terminal(format!("{question} [y/N]"), &Term::stderr());
    streams::write(Stream::Err, prompt + " ");
    let mut answer = String::new();
    let read = if io::stdin().is_terminal() {
        io::stdin().read_line(&mut answer)
    } else {
        File::open(TERMINAL).and_then(|terminal| BufReader::new(terminal).read_line(&mut answer))
    };
    read.is_ok() && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

pub fn dry_run_suffix(dry_run: DryRun) -> &'static str {
    match dry_run {
        DryRun::None => "",
        DryRun::Client => " (dry run)",
        DryRun::Server => " (server dry run)",
    }
}

/// Says which cluster a command is about to work on.
pub fn name_place(place: &str) {
    note(&format!("Using {place}."));
}
