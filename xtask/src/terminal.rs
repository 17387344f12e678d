//! Running a command on a terminal, which `script` provides, and seeing what its user would.

use anyhow::{Context, Result};
use std::{
    io::{Read, Write},
    num::NonZero,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

pub const COLUMNS: u16 = 100;
/// Enough that nothing scrolls away.
const ROWS: u16 = 500;

pub fn emulator(rows: u16) -> vt100::Parser {
    let [rows, columns] =
        [rows, COLUMNS].map(|size| NonZero::new(size).unwrap_or(NonZero::<u16>::MIN));
    vt100::Parser::new(rows, columns, 0)
}

/// What a command wrote, in pieces, each with its time from the start.
pub struct Recording(pub Vec<(Duration, Vec<u8>)>);

impl Recording {
    /// `prepare` gives the command its folder and environment.
    pub fn of(line: &str, prepare: impl FnOnce(&mut Command)) -> Result<Self> {
        Self::interrupted_at(usize::MAX, line, prepare)
    }

    /// Types Ctrl-C once there are this many lines on the screen.
    pub fn interrupted_at(
        lines: usize,
        line: &str,
        prepare: impl FnOnce(&mut Command),
    ) -> Result<Self> {
        // The limit is only there so that a command which hangs ends.
        let mut command = Command::new("timeout");
        command.args(["200", "script"]);
        prepare(&mut command);
        let mut child = command
            .args([
                "-qec",
                &format!("stty cols {COLUMNS} rows 50\n{line}"),
                "/dev/null",
            ])
            .env("TERM", "xterm")
            .env("LANG", "C.UTF-8")
            // It stays open, since `script` would type the end of it into the terminal.
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut output = child.stdout.take().context("it has no output")?;
        let mut keyboard = child.stdin.as_mut();
        let (started, mut recording, mut buffer) =
            (Instant::now(), Self(Vec::new()), [0; 16 << 10]);
        while let size @ 1.. = output.read(&mut buffer)? {
            recording
                .0
                .push((started.elapsed(), buffer[..size].to_vec()));
            let is_enough = buffer[..size].ends_with(b"\n") && recording.lines().len() >= lines;
            if let Some(keyboard) = keyboard.take_if(|_| is_enough) {
                keyboard.write_all(b"\x03")?;
            }
        }
        child.wait()?;
        Ok(recording)
    }

    /// What is on the screen at the end, without colours.
    pub fn lines(&self) -> Vec<String> {
        let mut terminal = emulator(ROWS);
        for (_, bytes) in &self.0 {
            terminal.process(bytes);
        }
        let text = terminal.screen().contents();
        text.trim_end()
            .lines()
            .map(|line| line.trim_end().to_owned())
            .collect()
    }
}
