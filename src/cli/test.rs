//! `kubectl kstack test`

use super::readiness_flags::{LogsFlag, SettleFlag};
use super::{
    Exit, Session, bind_flags::BindFlags, input::InputFlags, readiness_flags::ReadinessFlags,
    stack_flags::PaceFlags, terminal::Terminal,
};
use crate::{
    deploy::{self, Cleanup, Event, TestRequest},
    manifest::duration,
    output::{self, Format, console, run::RunFormat},
    plan::annotations,
    source::Source,
};
use anyhow::{Context as _, Result};
use std::{cell::RefCell, path::PathBuf, time::Duration};

/// Create and update manifests, check that they reconcile or fail as expected, and clean up
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack test -f case/ --ephemeral-namespace
  kubectl kstack test -f create.yaml --then update.yaml --expect-stable 30s
  kubectl kstack test -f bad.yaml --expect-error 'must be at least 1'
  kubectl kstack test -f case/ --cleanup=on-success --junit report.xml")]
pub struct Args {
    #[command(flatten)]
    input: InputFlags,
    /// Then apply this file or folder over the last, as a step of its own; repeatable
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    then: Vec<String>,
    /// Run in a fresh namespace, so that runs can go side by side
    #[arg(long)]
    ephemeral_namespace: bool,
    /// Pass only if the last step fails with a matching message
    #[arg(long, value_name = "REGEX", value_parser = annotations::pattern)]
    expect_error: Option<regex::Regex>,
    /// After each step, watch for this long, and fail if an object keeps being rewritten
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_flag)]
    expect_stable: Option<Duration>,
    /// When to delete what the test created
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    cleanup: Cleanup,
    /// In clean-up, lift Config Connector's deletion-defender finalizer
    #[arg(long)]
    remove_deletion_defender: bool,
    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Leave hooks out, the test hooks too
    #[arg(long)]
    no_hooks: bool,
    #[command(flatten)]
    readiness: ReadinessFlags,
    #[command(flatten)]
    settle: SettleFlag,
    #[command(flatten)]
    logs: LogsFlag,
    #[command(flatten)]
    binds: BindFlags,
    #[command(flatten)]
    pace: PaceFlags,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let update = |location: &String| Source {
        files: vec![location.clone()],
        is_recursive: args.input.files.recursive,
        ..Source::default()
    };
    let request = TestRequest {
        source: args.input.require()?,
        updates: args.then.iter().map(update).collect(),
        settings: args
            .pace
            .settings(args.binds.connection(session), &args.readiness)
            .settling(args.settle.settle())
            .showing(args.logs.logs),
        has_own_namespace: args.ephemeral_namespace,
        expect_error: args.expect_error.clone(),
        expect_stable: args.expect_stable,
        cleanup: args.cleanup,
        remove_deletion_defender: args.remove_deletion_defender,
        skips_hooks: args.no_hooks,
    };
    let command = RefCell::new(String::new());
    let advise = |event: &Event| {
        if let Event::TestStack(stack) = event {
            command.replace(cleanup_command(&args, session, stack));
            console::err_verbatim(format!(
                "If this run is killed, clean up with: {}",
                console::plain(command.borrow())
            ));
        }
    };
    let terminal = Terminal::new(session, RunFormat::Text).observed_by(&advise);
    let results = deploy::test(&request, &terminal).await?;
    output::test_run::print(&results, &command.borrow(), args.output);
    if let Some(path) = &args.junit {
        std::fs::write(path, output::junit::report(&results))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Exit::from_success(results.passed()))
}

fn cleanup_command(args: &Args, session: &Session, stack: &str) -> String {
    let connection = session.connection.options();
    let overrides = &connection.overrides;
    let kubeconfig = connection
        .kubeconfig
        .as_ref()
        .map(|path| path.display().to_string());
    let server = overrides.server.as_deref().map(without_login);
    let flags = [
        ("kubeconfig", &kubeconfig),
        ("context", &connection.context),
        ("cluster", &overrides.cluster),
        ("user", &overrides.user),
        ("server", &server),
        ("as", &overrides.as_user),
    ];
    let quoted = |text: &str| {
        let is_bare = text
            .chars()
            .all(|c| c.is_alphanumeric() || "-_./:@".contains(c));
        if is_bare {
            text.to_owned()
        } else {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
    };
    let connection: String = flags
        .iter()
        .filter_map(|(flag, value)| Some(format!(" --{flag} {}", quoted(value.as_ref()?))))
        .collect();
    let defender = if args.remove_deletion_defender {
        " --remove-deletion-defender"
    } else {
        ""
    };
    let binds: String = args
        .binds
        .bind
        .iter()
        .map(|binding| format!(" --bind {}", quoted(&binding.to_string())))
        .collect();
    format!("kubectl kstack delete --stack {stack} --yes{defender}{connection}{binds}")
}

/// A user and password in the address are credentials, like the token that the command leaves out too.
fn without_login(server: &str) -> String {
    let Some((before, host)) = server.rsplit_once('@') else {
        return server.into();
    };
    match before.split_once("://") {
        Some((scheme, _)) => format!("{scheme}://{host}"),
        None => host.into(),
    }
}
