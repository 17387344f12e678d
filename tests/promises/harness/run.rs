//! A command that is running or has ended, and what it printed.

use super::{Value, eventually};
use std::{
    fs,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};
use tempfile::NamedTempFile;
use xtask::process::Reaper;

pub struct Running {
    child: Child,
    /// A watcher would go on trying for ever after the tests were killed.
    reaper: Option<Reaper>,
    streams: [NamedTempFile; 2],
    line: String,
    ns: String,
}

impl Running {
    pub(super) fn start(command: &mut Command, ns: &str) -> Self {
        let streams = [NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap()];
        let child = command
            .stdin(Stdio::null())
            .stdout(streams[0].reopen().unwrap())
            .stderr(streams[1].reopen().unwrap())
            .spawn()
            .unwrap();
        Self {
            reaper: Some(Reaper::of(&child).unwrap()),
            child,
            streams,
            line: command.get_args().last().unwrap().to_string_lossy().into(),
            ns: ns.into(),
        }
    }

    pub fn so_far(&mut self) -> Run {
        let code = self
            .child
            .try_wait()
            .unwrap()
            .map(|status| status.code().unwrap_or(-1));
        // Its ID may go to another process now.
        self.reaper.take_if(|_| code.is_some());
        let [stdout, stderr] = self
            .streams
            .each_ref()
            .map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned());
        Run {
            code,
            stdout,
            stderr,
            line: self.line.clone(),
            ns: self.ns.clone(),
        }
    }

    #[track_caller]
    pub fn await_output(&mut self, text: &str) -> &mut Self {
        let started = Instant::now();
        loop {
            let run = self.so_far();
            if run.has(text) {
                return self;
            }
            assert!(
                run.code.is_none() && started.elapsed() < Duration::from_secs(90),
                "never printed {text:?}: {run}"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        if self.child.try_wait().unwrap().is_none() {
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.child.id())])
                .status()
                .unwrap();
        }
        self
    }

    #[track_caller]
    pub fn finish(&mut self) -> Run {
        let started = Instant::now();
        while self.child.try_wait().unwrap().is_none() {
            assert!(
                started.elapsed() < Duration::from_secs(200),
                "it hangs: {}",
                self.so_far()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        self.so_far()
    }

    /// Waits for something that the command should bring about while it runs.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut() -> bool) -> &mut Self {
        eventually(what, || {
            let run = self.so_far();
            holds()
                || run
                    .code
                    .is_some_and(|_| panic!("it ended before {what}: {run}"))
        });
        self
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.so_far());
        }
        let _ = (self.child.kill(), self.child.wait());
    }
}

pub struct Run {
    /// `None` while it runs.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    line: String,
    ns: String,
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let start = |text: &str| text.chars().take(4000).collect::<String>();
        write!(
            f,
            "\n$ {}\nexit {:?}\n-- stdout\n{}-- stderr\n{}",
            self.line,
            self.code,
            start(&self.stdout),
            start(&self.stderr)
        )
    }
}

impl Run {
    pub fn has(&self, text: &str) -> bool {
        let text = text.replace("%ns", &self.ns);
        self.stdout.contains(&text) || self.stderr.contains(&text)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(self.has(text), "it does not say {text:?}: {self}");
        }
        self
    }

    #[track_caller]
    pub fn never_says(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(!self.has(text), "it says {text:?}: {self}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    /// What `test` says to run for what it has left.
    #[track_caller]
    pub fn cleanup_command(&self) -> String {
        let mut lines = self.stderr.lines();
        lines
            .find_map(|line| line.split_once("clean up with: "))
            .unwrap()
            .1
            .into()
    }

    /// The entry with this name in a list of the JSON output.
    #[track_caller]
    pub fn entry(&self, list: &str, name: &str) -> Value {
        let found = self.json()[list]
            .as_array()
            .and_then(|entries| entries.iter().find(|entry| entry["name"] == name).cloned());
        found.unwrap_or_else(|| panic!("no {name} in {list}: {self}"))
    }
}
