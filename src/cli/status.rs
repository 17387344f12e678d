//! `kubectl kstack status`

use super::project_flags::ProjectFlags;
use super::{
    Exit, Session, bind_flags::BindFlags, input::InputFlags, readiness_flags::ReadinessFlags,
    session::AllNamespacesFlag, stack_flags::PaceFlags, terminal::Terminal,
};
use crate::project;
use crate::{
    deploy::{self, Health, Scope, StatusRequest},
    manifest::text::count,
    output::{self, Format, console, overview, run::RunFormat},
};
use anyhow::{Result, ensure};

/// Show how ready the objects of a stack or of some manifests are, or list the stacks
#[derive(clap::Args)]
#[command(mut_arg("env", |env| env.conflicts_with_all(super::input::NOT_WITH_PROJECT).conflicts_with("all_namespaces")))]
#[command(after_help = "Examples:
  kubectl kstack status -A
  kubectl kstack status --stack shop
  kubectl kstack status -f manifests/ --wait --timeout 2m
  kubectl kstack status -e prod")]
pub struct Args {
    #[command(flatten)]
    input: InputFlags,
    /// The stack to show; beside --chart, the one that it is rendered for
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    stack: Option<String>,
    #[command(flatten)]
    namespaces: AllNamespacesFlag,
    /// Wait until every object is ready, and exit 1 if one is not
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    readiness: ReadinessFlags,
    #[command(flatten)]
    binds: BindFlags,
    #[command(flatten)]
    pace: PaceFlags,
    #[command(flatten)]
    project: ProjectFlags,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let settings = args
        .pace
        .settings(args.binds.connection(session), &args.readiness);
    if args.project.is_given() {
        let request = args
            .project
            .request(args.stack.as_deref(), settings, Default::default());
        let (stacks, now) = project::status(
            &request,
            args.wait,
            &Terminal::for_project(session, RunFormat::Text),
        )
        .await?;
        overview::print_project(&stacks, now, args.output);
        let is_read = stacks.iter().all(|stack| stack.overview.errors.is_empty());
        return Ok(Exit::from_success(
            is_read && (!args.wait || overview::is_ready(&stacks)),
        ));
    }
    if args.stack.is_none() && !args.input.is_given() {
        ensure!(
            !args.wait,
            "--wait needs --stack NAME, -e ENV, -f FILE, -k DIR or --chart CHART"
        );
        let terminal = Terminal::for_project(session, RunFormat::Text);
        let (stacks, namespace, now) =
            deploy::overviews(&settings, args.namespaces.all_namespaces, &terminal).await?;
        overview::print_stacks(&stacks, &namespace, now, args.output);
        return Ok(Exit::Success);
    }
    ensure!(
        !args.namespaces.all_namespaces,
        "-A only lists stacks; name a stack elsewhere as NAMESPACE/NAME"
    );
    let source = args.input.source();
    ensure!(
        args.stack.is_none() || source.as_ref().is_none_or(|source| source.chart.is_some()),
        "--stack cannot be used with -f or -k; show the one or the other"
    );
    let request = StatusRequest {
        scope: Scope {
            source,
            stack: args.stack,
            selector: None,
        },
        settings,
        waits: args.wait,
    };
    let status = deploy::status(&request, &Terminal::new(session, RunFormat::Text)).await?;
    let is_ready = status.rows.iter().all(|row| row.status == Health::Ready);
    let missing = status
        .rows
        .iter()
        .filter(|row| row.status == Health::NotFound)
        .count();
    output::status::print_rows(status.rows, &status.errors, args.output);
    status
        .errors
        .iter()
        .for_each(|error| console::error(&error.to_string()));
    if let Some(stopped) = status.stopped.filter(|_| !is_ready) {
        console::error(&format!("{stopped} before everything was ready"));
    } else if args.wait && missing > 0 {
        console::error(&format!("{} missing", count(missing, "member")));
    }
    Ok(Exit::from_success(
        status.errors.is_empty() && (is_ready || !args.wait),
    ))
}
