//! Running helm, sops and kubectl, within the run's time and the limits on input.

use crate::manifest::{duration, read::MAX_FILE_BYTES, sensitive::redact, text::shorten};
use std::{
    io,
    process::{Command, Stdio},
    time::{Duration, Instant},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    runtime::Handle,
    sync::Semaphore,
};

const LONGEST_COMPLAINT: usize = 2000;
/// Each takes about 100 MB, and a project starts dozens.
static SLOTS: Semaphore = Semaphore::const_new(4);

#[derive(Clone)]
pub struct Runner {
    /// For all programs together. Zero waits for ever.
    timeout: Duration,
    started: Instant,
    runtime: Handle,
}

pub struct Output {
    pub stdout: Vec<u8>,
    /// The lines of stderr, masked.
    pub remarks: Vec<String>,
}

impl Runner {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            started: Instant::now(),
            runtime: Handle::current(),
        }
    }

    /// Blocks. The error says which program has failed, and why.
    pub fn run(&self, command: Command, stdin: &[u8]) -> Result<Output, String> {
        self.in_time(command, stdin, false)
    }

    /// As [`Self::run`], for a program that gives its reasons on stdout, and prints nothing secret there.
    pub fn run_and_quote(&self, command: Command) -> Result<Output, String> {
        self.in_time(command, &[], true)
    }

    fn in_time(
        &self,
        command: Command,
        stdin: &[u8],
        quotes_stdout: bool,
    ) -> Result<Output, String> {
        let program = command.get_program().to_string_lossy().into_owned();
        let left = if self.timeout.is_zero() {
            Duration::MAX
        } else {
            self.timeout.saturating_sub(self.started.elapsed())
        };
        let running = async {
            tokio::time::timeout(left, run(command, &program, stdin, quotes_stdout)).await
        };
        self.runtime.block_on(running).unwrap_or_else(|_| {
            let timeout = duration::brief(self.timeout);
            Err(format!(
                "{program} did not finish within the --timeout of {timeout}"
            ))
        })
    }
}

async fn run(
    command: Command,
    program: &str,
    stdin: &[u8],
    quotes_stdout: bool,
) -> Result<Output, String> {
    let _slot = SLOTS.acquire().await;
    let broken = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => format!("{program} is not on the PATH; {}", advice(program)),
        io::ErrorKind::FileTooLarge => {
            format!(
                "{program} printed more than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            )
        }
        _ => format!("cannot run {program}: {error}"),
    };
    let mut child = tokio::process::Command::from(command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(broken)?;
    let pipe = child.stdin.take();
    let feeding = async {
        // A program that stops reading says why by itself.
        if let Some(mut pipe) = pipe {
            let _ = pipe.write_all(stdin).await;
        }
        Ok(())
    };
    let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
    let ((), stdout, stderr, status) =
        tokio::try_join!(feeding, stdout, stderr, child.wait()).map_err(broken)?;
    let said = if quotes_stdout {
        [&stderr[..], &stdout].concat()
    } else {
        stderr
    };
    let stderr = redact(&String::from_utf8_lossy(&said));
    if !status.success() {
        let complaint = stderr.trim();
        let complaint = complaint.strip_prefix("Error: ").unwrap_or(complaint);
        let complaint = complaint.strip_prefix("error: ").unwrap_or(complaint);
        return Err(match shorten(complaint, LONGEST_COMPLAINT).as_str() {
            "" => format!("{program} failed ({status})"),
            complaint => format!("{program} failed: {complaint}"),
        });
    }
    Ok(Output {
        stdout,
        remarks: stderr.lines().map(String::from).collect(),
    })
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MAX_FILE_BYTES + 1)
            .read_to_end(&mut bytes)
            .await?;
    }
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

fn advice(program: &str) -> &'static str {
    match program {
        "helm" => {
            "install Helm 3 or 4 as https://helm.sh/docs/intro/install says, such as with `brew install helm`"
        }
        "sops" => "install it from https://getsops.io, such as with `brew install sops`",
        _ => "install it as https://kubernetes.io/docs/tasks/tools says",
    }
}

/// Does blocking work off the thread that makes the decisions.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, String> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| error.to_string())
}
