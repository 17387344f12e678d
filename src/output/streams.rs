//! stdout and stderr, written by threads of their own, so that a reader who stops reading never stops an engine.

use indicatif::ProgressBar;
use same_file::Handle;
use std::{
    io::{self, IsTerminal, Write},
    sync::{
        Arc, LazyLock, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

/// Once it is time to stop, a reader that takes nothing for this long is not waited for.
const STALL: Duration = Duration::from_secs(2);
/// Long text is written in pieces, by which a slow reader is told from one that has stopped.
const PIECE: usize = 4096;
const GATHERING: Duration = Duration::from_millis(1);

/// The live display, if one is showing. It is lifted while anything else is printed.
static LIVE: Mutex<Option<ProgressBar>> = Mutex::new(None);
static WRITE_FAILURE: OnceLock<String> = OnceLock::new();
static IS_PIPE_CLOSED: AtomicBool = AtomicBool::new(false);
static WRITERS: LazyLock<Writers> = LazyLock::new(Writers::start);

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Err,
}

enum Job {
    Write(Stream, String),
    /// For stderr, unless the reader of stdout has gone.
    LastLine(String),
    /// Ends the wait on the other end of the channel, by being dropped.
    Signal(mpsc::Sender<()>),
}

struct Writers {
    out: Arc<Writer>,
    err: Arc<Writer>,
}

impl Writers {
    fn start() -> Self {
        let out = Writer::start();
        // Where both lead to one place, one thread keeps their lines in order.
        let is_one_place =
            matches!((Handle::stdout(), Handle::stderr()), (Ok(out), Ok(err)) if out == err);
        let err = if is_one_place {
            out.clone()
        } else {
            Writer::start()
        };
        Self { out, err }
    }
}

struct Writer {
    jobs: mpsc::Sender<Job>,
    pieces_written: AtomicUsize,
    is_abandoned: AtomicBool,
}

impl Writer {
    fn start() -> Arc<Self> {
        let (jobs, queue) = mpsc::channel();
        let writer = Arc::new(Self {
            jobs,
            pieces_written: AtomicUsize::new(0),
            is_abandoned: AtomicBool::new(false),
        });
        let own = writer.clone();
        thread::spawn(move || {
            let is_terminal = io::stdout().is_terminal();
            while let Ok(first) = queue.recv() {
                // Waking for each of thousands of lines would cost the engine more than writing them did.
                if matches!(first, Job::Write(..)) {
                    thread::sleep(GATHERING);
                }
                for job in joined([first].into_iter().chain(queue.try_iter())) {
                    match job {
                        // Lifting the display locks it, so a write that may block on a pipe must not.
                        Job::Write(Stream::Out, text) if !is_terminal => {
                            own.write(Stream::Out, &text)
                        }
                        Job::Write(stream, text) => around_live(|| own.write(stream, &text)),
                        Job::LastLine(_) if IS_PIPE_CLOSED.load(Ordering::Relaxed) => {}
                        Job::LastLine(text) => write(Stream::Err, text),
                        Job::Signal(waiting) => drop(waiting),
                    }
                }
            }
        });
        writer
    }

    fn write(&self, stream: Stream, text: &str) {
        for piece in text.as_bytes().chunks(PIECE) {
            let written = match stream {
                Stream::Out => io::stdout()
                    .write_all(piece)
                    .and_then(|()| io::stdout().flush()),
                Stream::Err => io::stderr().write_all(piece),
            };
            self.pieces_written.fetch_add(1, Ordering::Relaxed);
            // A closed pipe is no reason to abandon a change half-way.
            match (stream, written) {
                (Stream::Out, Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                    IS_PIPE_CLOSED.store(true, Ordering::Relaxed)
                }
                (Stream::Out, Err(error)) => _ = WRITE_FAILURE.set(error.to_string()),
                _ => {}
            }
        }
    }

    /// Returns whether everything was written.
    fn drain(&self, is_time_to_stop: &dyn Fn() -> bool) -> bool {
        let (signal, drained) = mpsc::channel();
        let _ = self.jobs.send(Job::Signal(signal));
        while !self.is_abandoned.load(Ordering::Relaxed) {
            let before = self.pieces_written.load(Ordering::Relaxed);
            if drained.recv_timeout(STALL) != Err(RecvTimeoutError::Timeout) {
                return true;
            }
            let is_stalled = self.pieces_written.load(Ordering::Relaxed) == before;
            self.is_abandoned
                .store(is_stalled && is_time_to_stop(), Ordering::Relaxed);
        }
        false
    }
}

/// Makes one write of those that follow each other on a stream.
fn joined(jobs: impl Iterator<Item = Job>) -> Vec<Job> {
    let mut joined = Vec::new();
    for job in jobs {
        match (joined.last_mut(), job) {
            (Some(Job::Write(stream, text)), Job::Write(next, more)) if *stream == next => {
                *text += &more
            }
            (_, job) => joined.push(job),
        }
    }
    joined
}

/// Returns at once.
pub fn write(stream: Stream, text: String) {
    #[cfg(test)]
    if super::tests::capture(stream, &text) {
        return;
    }
    let writer = match stream {
        Stream::Out => &WRITERS.out,
        Stream::Err => &WRITERS.err,
    };
    let _ = writer.jobs.send(Job::Write(stream, text));
}

/// Writes to stderr once stdout has been written, unless that turns out to be a closed pipe, which ends quietly.
pub fn write_last_line(text: String) {
    let _ = WRITERS.out.jobs.send(Job::LastLine(text));
}

/// Waits until all has been written. The error says why results were lost, as on a full disk.
pub fn drain(is_time_to_stop: &dyn Fn() -> bool) -> Result<(), String> {
    let is_read = WRITERS.out.drain(is_time_to_stop);
    WRITERS.err.drain(is_time_to_stop);
    match WRITE_FAILURE.get() {
        Some(why) => Err(why.clone()),
        None if is_read => Ok(()),
        None => Err("nothing is reading it".into()),
    }
}

pub(super) fn set_live(bar: Option<ProgressBar>) {
    *LIVE.lock().unwrap_or_else(PoisonError::into_inner) = bar;
}

fn around_live(write: impl FnOnce()) {
    let bar = LIVE.lock().unwrap_or_else(PoisonError::into_inner).clone();
    match bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}
