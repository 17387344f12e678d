//! The targets in `reload/`. Each goes on to a verdict, which does arithmetic on what was stored.

use super::Target;
use crate::{
    manifest::{BASELINE as BASELINE_KEY, Json, Object, pod::SourceKind},
    reload::{
        Assessor, DEFAULT_TOLERANCE, Keys, NamespaceSnapshot, Pod, PodCoverage, ReadCoverage,
        Source, SourceCoverage, SourceName, Workload,
    },
};
use jiff::Timestamp;
use serde_json::{Value, json};

const STORED_MARKERS: [&str; 2] = [
    include_str!("../../fixtures/stored/reload-marker-1.json"),
    include_str!("../../fixtures/stored/reload-marker-2.json"),
];

/// The annotations of a pod template.
pub const MARKERS: Target = Target {
    seeds: || STORED_MARKERS.map(String::from).into(),
    read: |text| assess(serde_json::from_str(text).ok()?, ""),
};

pub const BASELINE: Target = Target {
    seeds: || {
        let stored =
            serde_json::from_str(include_str!("../../fixtures/stored/reload-baseline-1.json"));
        stored
            .iter()
            .map(|stored: &Value| stored[BASELINE_KEY].text().into())
            .collect()
    },
    read: |text| assess(json!({}), text),
};

fn assess(annotations: Value, baseline: &str) -> Option<()> {
    let (now, keys) = (Timestamp::from_second(1_798_320_800).ok()?, Keys::default());
    let spec =
        json!({"containers": [{"name": "main", "envFrom": [{"configMapRef": {"name": "c"}}]}]});
    let mut workload = json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "w"},
        "spec": {"template": {"metadata": {"annotations": annotations}, "spec": spec}},
    });
    workload.set_annotation(BASELINE_KEY, baseline);
    let owner =
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "w", "controller": true});
    let pod = json!({
        "metadata": {"name": "w-0", "annotations": annotations, "ownerReferences": [owner]}, "spec": spec,
        "status": {"containerStatuses": [{"name": "main", "state": {"running": {"startedAt": "2026-12-26T21:33:05Z"}}}]},
    });
    let writer = json!({"time": "2026-12-26T21:33:15Z", "fieldsV1": {"f:data": {"f:k": {}}}});
    let source = json!({"data": {"k": "v"}, "metadata": {"managedFields": [writer]}});

    let (mut snapshot, workload) = (
        NamespaceSnapshot::default(),
        Workload::read(&workload, &keys),
    );
    snapshot.put_workload(workload.clone());
    snapshot.put_pod(Pod::read(&pod)?);
    let mut source = Source::read(&source, &keys);
    // As for a source that an apply has replaced, whose digests are sealed anew.
    source.former_salt = Some("former".into());
    let name = SourceName::new(SourceKind::ConfigMap, "c");
    snapshot
        .sources
        .insert(name.clone(), Box::new(source.clone()));
    let assessor = Assessor {
        snapshot: &snapshot,
        read_coverage: ReadCoverage {
            sources: [SourceCoverage::All; 3],
            pods: PodCoverage::Read,
        },
        tolerance: DEFAULT_TOLERANCE,
        now,
        auto_reload_all: true,
    };
    let mut status = assessor.assess(&workload);
    assessor.witness(&workload, &name, Some(&source), None, &mut status.baseline);
    status
        .baseline
        .text()
        .filter(|_| status.pods == 1)
        .map(drop)
}
