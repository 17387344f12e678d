//! `kubectl kstack diff machines`

use super::{
    Exit, Session,
    input::FileFlags,
    session::{AllNamespacesFlag, TimeoutFlag},
    terminal::Terminal,
};
use crate::{
    cluster::ConnectionOptions,
    cluster::Stopped,
    deploy::{self, Event, MachinesRequest},
    machines::{FieldChange, FleetReader, FleetReport, MachineEffect, NodeAccess, wait},
    manifest::{ObjectId, text::some_of},
    output::{
        self, Format, console,
        progress::Progress,
        run::{RunFormat, print_problems},
        status::none_found,
    },
};
use anyhow::{Result, ensure};
use std::{collections::BTreeMap, path::PathBuf};

/// Show what Cluster API has not propagated to Machines and Nodes, or preview an edit
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack diff machines prod -n fleet
  kubectl kstack diff machines prod --wait --expect-no-rollout
  kubectl kstack diff machines -f edit.yaml --expect-no-rollout")]
pub struct Args {
    /// The Cluster; without it, all in the namespace
    #[arg(value_name = "CLUSTER", id = "cluster_name")]
    name: Option<String>,
    #[command(flatten)]
    namespaces: AllNamespacesFlag,
    /// Only Clusters with these labels
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    selector: String,
    #[command(flatten)]
    input: FileFlags,
    /// With -f, the stack that the input is applied as
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    stack: Option<String>,
    /// Also judge the stack's members that the input lacks, which a prune would delete
    #[arg(long, requires = "stack")]
    prune: bool,
    /// Also compare each Machine with its Node
    #[arg(long, default_value_t = true, value_name = "BOOL", action = clap::ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    nodes: bool,
    /// Reach the workload cluster with this kubeconfig instead of its Secret
    #[arg(long, value_name = "FILE")]
    workload_kubeconfig: Option<PathBuf>,
    /// Wait until everything has propagated
    #[arg(long, conflicts_with_all = ["filename", "kustomize"])]
    wait: bool,
    #[command(flatten)]
    timeout: TimeoutFlag,
    /// Exit 1 if Machines are, would be or might be replaced
    #[arg(long)]
    expect_no_rollout: bool,
    /// With -f, who deploys the edit, where the objects' field managers do not tell
    #[arg(long, value_name = "NAME")]
    field_manager: Option<String>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    if args.input.is_given() {
        ensure!(
            args.name.is_none() && args.selector.is_empty(),
            "an edit names its own objects; leave out the Cluster and -l"
        );
        return preview_edit(&args, session).await;
    }
    ensure!(
        args.field_manager.is_none() && args.stack.is_none(),
        "--field-manager and --stack are for previewing an edit; add -f"
    );
    let (cluster, catalog) = &session.discover().await?;
    console::name_place(&cluster.place());
    let nodes = if args.nodes {
        match &args.workload_kubeconfig {
            Some(path) => NodeAccess::Kubeconfig(Box::new(ConnectionOptions {
                kubeconfig: Some(path.clone()),
                kuberc: session.connection.options().kuberc,
                ..ConnectionOptions::default()
            })),
            None => NodeAccess::Secret,
        }
    } else {
        NodeAccess::Skip
    };
    let (namespace, name) = (args.namespaces.scope(cluster), args.name.as_deref());
    let reader = FleetReader {
        cluster,
        catalog,
        namespace,
        name,
        selector: &args.selector,
        nodes,
        workloads: Default::default(),
    };
    let stop = args.timeout.start();
    let (report, stopped) = if args.wait {
        let progress = Progress::start("Waiting");
        wait::until_propagated(&reader, &stop, args.expect_no_rollout, |report| {
            show_progress(&progress, report)
        })
        .await?
    } else {
        (
            FleetReport::of(&stop.or_fail(reader.read()).await?, cluster.now()),
            None,
        )
    };
    match args.output {
        Format::Json => console::json(&output::machines::TreeJson::new(&report)),
        Format::Text if report.clusters.is_empty() => {
            console::note(&none_found("Clusters", namespace))
        }
        Format::Text => output::machines::print_tree(&report),
    }
    stopped
        .iter()
        .for_each(|stopped| console::error(&format!("{stopped} before everything had propagated")));
    let is_rolling = args.expect_no_rollout && !report.rollouts.is_empty();
    if is_rolling {
        console::error(&format!(
            "a rollout was not expected: {}",
            some_of(&report.rollouts, 5)
        ));
    }
    Ok(match is_rolling || !report.findings().is_empty() {
        _ if stopped == Some(Stopped::Interrupted) => Exit::Error,
        true => Exit::Failure,
        false if report.not_checked.is_empty() && stopped.is_none() => Exit::Success,
        false => Exit::Error,
    })
}

async fn preview_edit(args: &Args, session: &Session) -> Result<Exit> {
    let request = MachinesRequest {
        source: args.input.source().unwrap_or_default(),
        stack: args.stack.clone(),
        prune: args.prune,
        field_manager: args.field_manager.clone(),
        settings: session.settings(&args.timeout),
    };
    let show_problems = |event: &Event| {
        if let Event::Previewed(report) = event {
            print_problems(report);
        }
    };
    let terminal = Terminal::new(session, RunFormat::Text).observed_by(&show_problems);
    let changes = deploy::diff_machines(&request, &terminal).await?;
    match args.output {
        Format::Json => console::json(&output::machines::PreviewJson { changes: &changes }),
        Format::Text => output::machines::print_preview(&changes),
    }
    let counts = |change: &FieldChange| {
        !args.expect_no_rollout || change.effect >= MachineEffect::MightReplace
    };
    Ok(Exit::from_success(!changes.iter().any(counts)))
}

fn show_progress(progress: &Progress, report: &FleetReport) {
    let mut reasons: BTreeMap<ObjectId, String> = BTreeMap::new();
    for finding in report.findings() {
        reasons
            .entry(finding.object.clone())
            .or_insert_with(|| finding.describe());
    }
    reasons.extend(
        report
            .clusters
            .first()
            .zip(report.not_checked.first())
            .map(|(cluster, why)| (cluster.id.clone(), format!("not checked: {why}"))),
    );
    progress.only(reasons);
}
