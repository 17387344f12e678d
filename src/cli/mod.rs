//! The command line: a file for each command, with its flags and one function that makes a request of them and prints the report.

mod apply;
mod bind_flags;
mod change_flags;
mod complete;
mod completion;
mod connection_flags;
mod delete;
mod diff;
mod graph;
mod history;
mod input;
mod lock;
mod machines;
mod options;
mod project_flags;
mod readiness_flags;
mod reload;
mod rename;
mod render;
mod repair;
mod rollback;
mod session;
mod signals;
mod spelt;
mod stack_flags;
mod status;
mod switches;
mod terminal;
mod test;
mod values;
mod version;

use crate::output::{console, streams};
use anyhow::{Result, anyhow, ensure};
use clap::{CommandFactory, FromArgMatches};
use session::Session;
use std::process::ExitCode;

/// Get a change into a cluster, and see that it took effect
#[derive(clap::Parser)]
#[command(
    name = "kubectl-kstack",
    bin_name = "kubectl kstack",
    version,
    max_term_width = 100,
    args_override_self = true
)]
#[command(after_help = "Examples:
  kubectl kstack apply -f manifests/ --stack shop --prune
  kubectl kstack apply -e staging,prod --prune
  kubectl kstack reload status -A
  kubectl kstack diff machines prod -n fleet
  kubectl kstack render controlplane --pki-dir pki/")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    session: Session,
}

#[derive(clap::Subcommand)]
enum Command {
    Apply(apply::Args),
    Diff(diff::Args),
    Status(status::Args),
    Graph(graph::Args),
    History(history::Args),
    Rollback(rollback::Args),
    Delete(delete::Args),
    Lock(lock::Args),
    Rename(rename::Args),
    Repair(repair::Args),
    Test(test::Args),
    Reload(reload::Args),
    Render(render::Args),
    Completion(completion::Args),
    Version(version::Args),
    /// List the flags that every command takes
    #[command(after_help = "Examples:\n  kubectl kstack options")]
    Options,
}

/// How a command ended, if it ran to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Success,
    /// For the `diff` commands, a difference.
    Failure,
    /// Only the `diff` commands tell an error from a failure.
    Error,
}

impl Exit {
    fn from_success(succeeded: bool) -> Self {
        if succeeded {
            Self::Success
        } else {
            Self::Failure
        }
    }
}

/// What a thread needs to run a command. Futures are deeply nested, and Windows gives the main thread only 1 MiB.
pub const STACK_BYTES: usize = 16 << 20;

/// macOS starts a program with 256, and through a proxy that speaks only HTTP/1.1 each watch takes one.
const OPEN_FILES: u64 = 10_240;

pub fn main() -> ExitCode {
    // The limit that there is will do for most runs.
    let _ = rlimit::increase_nofile_limit(OPEN_FILES);
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    match thread.spawn(parse_and_run).map(|running| running.join()) {
        Ok(Ok(exit)) => exit,
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(_) => parse_and_run(),
    }
}

fn parse_and_run() -> ExitCode {
    let command = Cli::command();
    // Half-typed words are not for the parser.
    if std::env::args_os()
        .nth(1)
        .is_some_and(|word| word == "__complete")
    {
        let words: Vec<String> = std::env::args_os()
            .skip(2)
            .map(|word| word.to_string_lossy().into())
            .collect();
        let completing = async {
            complete::run(command, &words).await;
            streams::drain(&|| false)
        };
        return if matches!(block_on(completing), Ok(Ok(()))) {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        };
    }
    let arguments = switches::settle(&command, std::env::args_os());
    let parsed = options::left_out_of_help(command)
        .try_get_matches_from(&arguments)
        .and_then(|matches| Cli::from_arg_matches(&matches));
    let (exit, is_diff) = match parsed {
        Ok(cli) => {
            let is_diff = matches!(cli.command, Command::Diff(_));
            let exit =
                block_on(run(cli)).unwrap_or_else(|error| report(&error, &Session::default()));
            (exit, is_diff)
        }
        Err(error) => {
            let _ = error.print();
            if !error.use_stderr() {
                return ExitCode::SUCCESS;
            }
            let lenient = Cli::command()
                .ignore_errors(true)
                .try_get_matches_from(&arguments);
            (
                Exit::Error,
                lenient.is_ok_and(|matches| matches.subcommand_name() == Some("diff")),
            )
        }
    };
    match exit {
        Exit::Success => ExitCode::SUCCESS,
        Exit::Error if is_diff => ExitCode::from(2),
        Exit::Failure | Exit::Error => ExitCode::FAILURE,
    }
}

fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    // Input is parsed on the threads of both pools, to a depth of 100.
    rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build_global()?;
    // Decisions are made on this thread; the workers only drive connections and watches.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    let result = runtime.block_on(work);
    // A thread may still be blocked reading the terminal.
    runtime.shutdown_background();
    Ok(result)
}

/// Runs a command and sees its output out. The runtime must still be up for that, to pass on a Ctrl-C.
async fn run(Cli { command, session }: Cli) -> Exit {
    let exit = dispatch(command, &session).await;
    let checked = exit.and_then(|exit| {
        streams::drain(&|| session.is_time_to_stop())
            .map_err(|why| anyhow!("cannot write the output: {why}"))?;
        ensure!(
            !(session.warnings_as_errors && console::server_has_warned()),
            "the server sent warnings"
        );
        Ok(exit)
    });
    checked.unwrap_or_else(|error| report(&error, &session))
}

fn report(error: &anyhow::Error, session: &Session) -> Exit {
    console::failure(error);
    let _ = streams::drain(&|| session.is_time_to_stop());
    Exit::Error
}

async fn dispatch(command: Command, session: &Session) -> Result<Exit> {
    match command {
        Command::Apply(args) => apply::run(args, session).await,
        Command::Diff(args) => diff::run(args, session).await,
        Command::Status(args) => status::run(args, session).await,
        Command::Graph(args) => graph::run(args, session).await,
        Command::History(args) => history::run(args, session).await,
        Command::Rollback(args) => rollback::run(args, session).await,
        Command::Delete(args) => delete::run(args, session).await,
        Command::Lock(args) => lock::run(args, session).await,
        Command::Rename(args) => rename::run(args, session).await,
        Command::Repair(args) => repair::run(args, session).await,
        Command::Test(args) => test::run(args, session).await,
        Command::Reload(args) => reload::run(args, session).await,
        Command::Render(args) => render::run(args, session),
        Command::Completion(args) => completion::run(args, Cli::command()),
        Command::Version(args) => Ok(version::run(args, session).await),
        Command::Options => Ok(options::run(&Cli::command())),
    }
}
