//! Comparing what should have propagated with what is there.

use super::{
    finding::{Field, Finding},
    shape::{Entries, Settings, entries, spec_path, taint_key},
};
use crate::manifest::{
    Json, Object,
    ownership::{self, Element},
};
use serde_json::Value;

/// What Machine admission fills in.
pub const DEFAULT_DELETION_TIMEOUT: (&str, &str) = ("nodeDeletionTimeout", "10s");
/// The gates that a KubeadmControlPlane adds by itself.
const KUBEADM_GATES: [&str; 6] = [
    "NodeKubeadmLabelsAndTaintsSet",
    "APIServerPodHealthy",
    "ControllerManagerPodHealthy",
    "SchedulerPodHealthy",
    "EtcdPodHealthy",
    "EtcdMemberHealthy",
];
/// A deployment hands our own annotations on like any others, and they say nothing of its Machines.
pub const BOOKKEEPING: &str = "kstack.dev/";
/// Prefixes of the keys that the propagating managers add by themselves.
const CONTROLLER_KEYS: [&str; 17] = [
    BOOKKEEPING,
    "machine-template-hash",
    "cluster.x-k8s.io/cloned-from-",
    "cluster.x-k8s.io/cluster-name",
    "cluster.x-k8s.io/control-plane",
    "cluster.x-k8s.io/conversion-data",
    "cluster.x-k8s.io/deployment-name",
    "cluster.x-k8s.io/disable-machine-create",
    "controlplane.cluster.x-k8s.io/kubeadm-cluster-configuration",
    "controlplane.cluster.x-k8s.io/remediation-for",
    "controlplane.cluster.x-k8s.io/rke2-server-configuration",
    "in-place-updates.internal.cluster.x-k8s.io/",
    "machinedeployment.clusters.x-k8s.io/",
    "pre-drain.delete.hook.machine.cluster.x-k8s.io/rke2-",
    "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup",
    "pre-terminate.delete.hook.machine.cluster.x-k8s.io/rke2-cleanup",
    "topology.cluster.x-k8s.io/",
];

/// The receiving end of one edge.
pub struct Target<'a> {
    pub object: &'a Value,
    /// The field managers that write this edge.
    pub managers: &'a [&'a str],
    pub findings: &'a mut Vec<Finding>,
}

impl Target<'_> {
    /// `is_left` says whether an entry that is not wanted was put there by this edge.
    pub fn compare(
        &mut self,
        field: Field,
        wanted: &Entries,
        actual: &Entries,
        is_left: impl Fn(&Self, &str) -> bool,
    ) {
        let lagging = wanted
            .iter()
            .filter(|(key, value)| actual.get(*key) != Some(value))
            .map(|(key, _)| key);
        let left = actual
            .keys()
            .filter(|key| !wanted.contains_key(*key) && is_left(self, key));
        let finding = |key: &String| {
            Finding::new(
                &self.object.id(),
                field,
                key,
                wanted.get(key).map(String::as_str),
                actual.get(key).map(String::as_str),
            )
        };
        let found: Vec<Finding> = lagging.chain(left).map(finding).collect();
        self.findings.extend(found);
    }

    /// A field that someone else owns too is theirs to keep: no sync would remove it.
    fn is_ours_alone(&self, owns: impl Fn(&Value) -> bool) -> bool {
        let mut owners = ownership::entries(self.object)
            .filter(|entry| owns(entry))
            .peekable();
        owners.peek().is_some()
            && owners.all(|entry| {
                self.managers
                    .iter()
                    .any(|manager| ownership::is_apply_by(entry, manager))
            })
    }

    /// The labels or annotations of the metadata at `path`.
    pub fn map(&mut self, path: &[&str], map: &str, wanted: &Entries) {
        let field = match (map, path.len() > 1) {
            ("labels", false) => Field::Label,
            ("labels", true) => Field::TemplateLabel,
            (_, false) => Field::Annotation,
            (_, true) => Field::TemplateAnnotation,
        };
        self.compare(
            field,
            wanted,
            &entries(&self.object.at(path)[map]),
            |target, key| {
                !CONTROLLER_KEYS.iter().any(|prefix| key.starts_with(prefix))
                    && target.is_ours_alone(|entry| {
                        ownership::owns(entry, &[path, &[map, key]].concat())
                    })
            },
        );
    }

    pub fn metadata(&mut self, path: &[&str], wanted: &Settings) {
        self.map(path, "labels", &wanted.labels);
        self.map(path, "annotations", &wanted.annotations);
    }

    /// Timeouts, readiness gates, taints and minReadySeconds.
    pub fn spec(&mut self, wanted: &Settings) {
        let (object, is_machine) = (self.object, self.object.kind() == "Machine");
        let actual = if is_machine {
            Settings::read(&Value::Null, &object["spec"])
        } else {
            Settings::of_template(object)
        };
        // An entry's paths are those of the version that it was written in, which need not be the one that was read.
        let owned = |entry: &Value, owns: &dyn Fn(&Value) -> bool| {
            let places = [
                spec_path(object),
                &["spec", "machineTemplate", "spec"],
                &["spec", "machineTemplate"],
                &["spec"],
            ];
            places
                .into_iter()
                .any(|path| owns(ownership::fields_at(entry, path)))
        };
        self.compare(
            Field::Timeout,
            &wanted.timeouts,
            &actual.timeouts,
            |target, key| {
                let has = |fields: &Value| {
                    !fields[format!("f:{key}")].is_null()
                        || !fields["f:deletion"][format!("f:{key}Seconds")].is_null()
                };
                let is_unowned =
                    is_machine && !ownership::entries(object).any(|entry| owned(entry, &has));
                (key, actual.timeouts[key].as_str()) != DEFAULT_DELETION_TIMEOUT
                    && (is_unowned || target.is_ours_alone(|entry| owned(entry, &has)))
            },
        );
        let gate_key: fn(&Value) -> String = |key| key["conditionType"].text().into();
        let lists = [
            (
                Field::ReadinessGate,
                "f:readinessGates",
                &wanted.gates,
                &actual.gates,
                gate_key,
            ),
            (
                Field::Taint,
                "f:taints",
                &wanted.taints,
                &actual.taints,
                taint_key,
            ),
        ];
        for (field, list, wanted, actual, key_of) in lists {
            self.compare(
                field,
                &wanted.clone().unwrap_or_default(),
                &actual.clone().unwrap_or_default(),
                |target, key| {
                    let is_it =
                        |name: &str| matches!(Element::parse(name), Some(Element::Keyed(own)) if key_of(&own) == key);
                    let has = |fields: &Value| fields[list].entries().any(|(name, _)| is_it(name));
                    !KUBEADM_GATES.contains(&key) && target.is_ours_alone(|entry| owned(entry, &has))
                },
            );
        }
        // A v1beta1 Machine has no such field.
        if !(is_machine && object["apiVersion"].text().ends_with("v1beta1")) {
            let entry = |seconds: Option<i64>| {
                seconds
                    .filter(|seconds| *seconds != 0)
                    .map(|seconds| ("minReadySeconds".into(), seconds.to_string()))
            };
            self.compare(
                Field::Plain,
                &entry(wanted.min_ready).into_iter().collect(),
                &entry(actual.min_ready).into_iter().collect(),
                |target, _| {
                    target.is_ours_alone(|entry| {
                        owned(entry, &|fields| !fields["f:minReadySeconds"].is_null())
                    })
                },
            );
        }
    }
}
