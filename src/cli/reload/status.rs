//! `kubectl kstack reload status`

use super::selection::{Selection, unreadable_warnings};
use crate::{
    cli::{Exit, Session},
    output::{Format, console, reload_json::StatusJson, reload_status, status::none_found},
    reload::{State, WorkloadStatus},
};
use anyhow::Result;

/// Show which pods run on an old ConfigMap, Secret or CSI secret
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl kstack reload status -A
  kubectl kstack reload status secret/db
  kubectl kstack reload status deployment/web --exit-code")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Exit 1 if something is stale or missing, or its source may not be read
    #[arg(long)]
    exit_code: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let selection = &args.selection;
    let (cluster, catalog) = session.discover().await?;
    let cluster_snapshot = selection.read(&cluster, &catalog).await?;
    let mut shown = Vec::new();
    let mut warnings: Vec<String> = unreadable_warnings(&cluster_snapshot).collect();
    for (workload, assessor) in selection.subjects(&cluster, &cluster_snapshot) {
        let id = &workload.id;
        let mut status = assessor.assess(&workload);
        status.narrow(|source| selection.covers(id, source));
        if selection.has_whole(id) || !status.sources.is_empty() {
            let own = assessor.warnings(&workload, selection.sources.keys());
            warnings.extend(own.iter().map(|warning| format!("{id}: {warning}")));
        }
        if !status.sources.is_empty() {
            shown.push(status);
        }
    }
    if selection.targets.is_empty() {
        warnings.extend(
            cluster_snapshot
                .lints
                .iter()
                .map(|(id, lint)| format!("{id}: {lint}")),
        );
    }

    warnings.iter().for_each(|warning| console::warn(warning));
    match args.output {
        Format::Json => console::json(&StatusJson::new(&shown, &warnings)),
        Format::Text if shown.is_empty() => console::note(&none_found(
            "workloads that use a source",
            selection.namespaces.scope(&cluster),
        )),
        Format::Text => {
            reload_status::print(&shown, selection.namespaces.all_namespaces, cluster.now())
        }
    }
    Ok(Exit::from_success(
        !args.exit_code
            || (shown.iter().all(is_cleared) && !selection.may_miss_workloads(&cluster_snapshot)),
    ))
}

fn is_cleared(workload: &WorkloadStatus) -> bool {
    workload.state() < State::Stale && !workload.sources.iter().any(|source| source.is_forbidden)
}
