//! The JSON reports of the `reload` commands. Fields are only ever added.

use crate::{
    manifest::{ClusterName, ObjectId},
    reload::{
        Affected, Ending, Restart, SourceName, SourceStatus, State, WorkloadStatus, whole_seconds,
    },
};
use serde::Serialize;

/// How the JSON reports name a workload.
#[derive(Serialize)]
struct WorkloadName<'a> {
    #[serde(skip_serializing_if = "ClusterName::is_home")]
    cluster: &'a ClusterName,
    namespace: &'a str,
    kind: &'a str,
    name: &'a str,
}

impl<'a> WorkloadName<'a> {
    fn new(id: &'a ObjectId) -> Self {
        Self {
            cluster: &id.cluster,
            namespace: &id.namespace,
            kind: &id.kind,
            name: &id.name,
        }
    }
}

#[derive(Serialize)]
pub struct StatusJson<'a> {
    workloads: Vec<WorkloadJson<'a>>,
    warnings: &'a [String],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WorkloadJson<'a> {
    #[serde(flatten)]
    name: WorkloadName<'a>,
    state: State,
    likely: bool,
    pods: usize,
    stale_pods: usize,
    last_reload: Option<String>,
    sources: Vec<SourceJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SourceJson<'a> {
    #[serde(flatten)]
    name: &'a SourceName,
    state: State,
    likely: bool,
    auto_reload: bool,
    opted_in: bool,
    rule: String,
    stale_pods: usize,
    evidence: &'a str,
}

impl<'a> StatusJson<'a> {
    pub fn new(workloads: &'a [WorkloadStatus], warnings: &'a [String]) -> Self {
        Self {
            workloads: workloads.iter().map(WorkloadJson::new).collect(),
            warnings,
        }
    }
}

impl<'a> WorkloadJson<'a> {
    fn new(workload: &'a WorkloadStatus) -> Self {
        let entry = |source: &'a SourceStatus| SourceJson {
            name: &source.source,
            state: source.staleness.state,
            likely: !source.staleness.is_certain(),
            auto_reload: workload.is_reloaded_by_default(source),
            opted_in: source.rule.reloads(),
            rule: source.rule.to_string(),
            stale_pods: source.stale_pods,
            evidence: &source.staleness.evidence,
        };
        Self {
            name: WorkloadName::new(&workload.id),
            state: workload.state(),
            likely: workload.is_only_likely(),
            pods: workload.pods,
            stale_pods: workload.stale_pods,
            last_reload: workload.last_reload.map(whole_seconds),
            sources: workload.sources.iter().map(entry).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct TriggerJson<'a> {
    success: bool,
    workloads: Vec<RestartJson<'a>>,
}

impl<'a> TriggerJson<'a> {
    pub fn new(restarts: &'a [Restart], success: bool) -> Self {
        Self {
            success,
            workloads: restarts.iter().map(RestartJson::new).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct RestartJson<'a> {
    #[serde(flatten)]
    name: WorkloadName<'a>,
    result: Ending,
    sources: &'a [SourceName],
    message: &'a str,
    warnings: &'a [String],
}

impl<'a> RestartJson<'a> {
    pub fn new(restart: &'a Restart) -> Self {
        Self {
            name: WorkloadName::new(&restart.id),
            result: restart.result,
            sources: &restart.causes,
            message: &restart.message,
            warnings: &restart.warnings,
        }
    }
}

#[derive(Serialize)]
pub struct AffectedJson<'a> {
    #[serde(flatten)]
    name: WorkloadName<'a>,
    sources: &'a [SourceName],
}

impl<'a> AffectedJson<'a> {
    pub fn of_restart(restart: &'a Restart) -> Self {
        Self {
            name: WorkloadName::new(&restart.id),
            sources: &restart.causes,
        }
    }

    pub fn new(affected: &'a Affected) -> Self {
        Self {
            name: WorkloadName::new(&affected.workload),
            sources: &affected.sources,
        }
    }
}
