//! `kubectl kstack test`

use super::{
    Exit, Session,
    bind_flags::BindFlags,
    input::InputFlags,
    readiness_flags::ReadinessFlags,
    stack_flags::{self, PaceFlags},
};
use crate::{
    cluster::DryRun,
    manifest::{Faults, duration},
    output::{self, Format, console, run::Reporter},
    stack::{
        directives,
        hook::Occasion,
        load::{self, Loaded, Namespace, Programme, Purpose},
        report::Event,
        trial::{self, Cleanup, Trial, TrialName, Update},
    },
};
use anyhow::{Context as _, Result, ensure};
use std::{path::PathBuf, time::Duration};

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
    #[arg(long, value_name = "REGEX", value_parser = directives::pattern)]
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
    binds: BindFlags,
    #[command(flatten)]
    pace: PaceFlags,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    args.input.require()?;
    let name = TrialName::random();
    let fresh = args.ephemeral_namespace.then(|| name.fresh_namespace());
    let purpose = fresh.as_deref().map_or(Purpose::Apply, Purpose::ApplyIn);
    let programme = if args.no_hooks {
        Programme::NO_HOOKS
    } else {
        Programme::of(&[Occasion::Test])
    };
    let loaded = stack_flags::load_part(
        session,
        &args.input,
        &args.binds,
        None,
        None,
        purpose,
        programme,
    )
    .await?;
    console::name_place(&loaded.place());
    let updates = updates(&args, session, &loaded, fresh.as_deref()).await?;
    let stack = name.stack_in(fresh.as_deref().unwrap_or(loaded.site.cluster.namespace()));
    let command = cleanup_command(
        &args,
        session,
        &format!("{}/{}", stack.namespace, stack.name),
    );
    console::err(format!(
        "If this run is killed, clean up with: {}",
        console::plain(&command)
    ));

    let judging = args.readiness.read(&loaded)?;
    let stop = session.start_change(&args.pace.timeout, DryRun::None);
    let reporter = Reporter::progress_only("Testing");
    let events = |event: Event| reporter.on(event);
    let trial = Trial {
        context: args.pace.context(&loaded, &stop, &events, &judging),
        name: args.input.name(),
        plan: &loaded.plan,
        stack,
        expect_error: args.expect_error.clone(),
        expect_stable: args.expect_stable.filter(|period| !period.is_zero()),
        cleanup: args.cleanup,
        timeout: args.pace.timeout.timeout,
        remove_deletion_defender: args.remove_deletion_defender,
    };
    let results = trial.run(updates).await?;
    drop(reporter);
    output::trial::print(&results, &command, args.output);
    if let Some(path) = &args.junit {
        std::fs::write(path, output::junit::report(&results))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Exit::from_success(results.passed()))
}

/// All are read before the first write, so that a slip in the last does not show only after minutes.
async fn updates<'a>(
    args: &Args,
    session: &'a Session,
    loaded: &'a Loaded,
    fresh: Option<&'a str>,
) -> Result<Vec<Update<'a>>> {
    let stdins = args.then.iter().filter(|source| *source == "-").count();
    ensure!(
        stdins + usize::from(args.input.reads_stdin()) <= 1,
        "stdin can be read only once"
    );
    let namespace = match fresh {
        Some(fresh) => Namespace::Default(fresh),
        None => session.namespace_or(loaded.site.cluster.namespace()),
    };
    let programme = if args.no_hooks {
        Programme::NO_HOOKS
    } else {
        Programme::of(&[Occasion::TestOfUpdate])
    };
    let mut updates = Vec::new();
    for source in &args.then {
        let flags = InputFlags {
            filename: vec![source.clone()],
            recursive: args.input.recursive,
            kustomize: None,
        };
        let name = flags.name();
        let mut input = tokio::task::spawn_blocking(move || flags.read()).await?;
        if let Some(fresh) = fresh {
            trial::namespace::rename_to(&mut input, fresh);
        }
        Faults::check(std::mem::take(&mut input.faults))?;
        ensure!(!input.manifests.is_empty(), "{name} holds no objects");
        let plan = Box::pin(load::update(loaded, input, namespace, programme));
        updates.push(Update { name, plan });
    }
    Ok(updates)
}

fn cleanup_command(args: &Args, session: &Session, stack: &str) -> String {
    let (connection, overrides) = (&session.connection, &session.connection.overrides);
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
