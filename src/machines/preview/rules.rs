//! What an edit to one field does to existing Machines, as far as the object alone tells.

use super::{
    edits::{Edit, after_prefix, fits},
    table::{self, Rule, Table},
};
use crate::{
    machines::{
        GROUP, node,
        topology::{self, UPGRADE_HOLDS},
    },
    manifest::{Json, Object, split_api_version},
};
use serde::Serialize;
use serde_json::Value;

const PAUSED: &str = "cluster.x-k8s.io/paused";
const SKIP_REMEDIATION: &str = "cluster.x-k8s.io/skip-remediation";
/// The ends of those of Cluster API's own keys, or of their domains, that start no rollout and no remediation.
const INERT_KEYS: [&str; 8] = [
    "node.cluster.x-k8s.io",
    "clusterctl.cluster.x-k8s.io",
    "delete.hook.machine.cluster.x-k8s.io",
    "machine.cluster.x-k8s.io/exclude-node-draining",
    "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach",
    "controlplane.cluster.x-k8s.io/skip-coredns",
    "controlplane.cluster.x-k8s.io/skip-kube-proxy",
    "machinedeployment.clusters.x-k8s.io/revision",
];
const UNKNOWN_FIELD: Rule = Rule::Might("nothing says that Cluster API leaves them alone");
pub const RELEASES: &str = "it lets a rollout go ahead, if one has been held back";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum MachineEffect {
    #[serde(rename = "noEffect")]
    Nothing,
    InPlace,
    /// It cannot be told from here.
    MightReplace,
    /// Or removes.
    Replaces,
}

impl MachineEffect {
    pub fn is_harmless(self) -> bool {
        self < Self::MightReplace
    }
}

/// The row for a path in this object.
pub fn find(object: &Value, path: &[&str]) -> Rule {
    let rule = match path {
        ["spec", rest @ ..] => of_spec(object, rest),
        _ => look_up(&[("", table::OWN_METADATA)], path),
    };
    rule.unwrap_or(UNKNOWN_FIELD)
}

fn look_up(table: Table, path: &[&str]) -> Option<Rule> {
    table.iter().find_map(|(prefix, rows)| {
        let rest = after_prefix(prefix, path)?;
        let (_, rule) = rows.iter().find(|(pattern, _)| fits(pattern, rest))?;
        Some(*rule)
    })
}

fn of_spec(object: &Value, path: &[&str]) -> Option<Rule> {
    let kind = object.kind();
    if object.group() != GROUP {
        return of_providers(object, path);
    }
    match kind {
        "Cluster" => look_up(table::CLUSTER, path),
        "ClusterClass" => look_up(table::CLASS, path),
        "MachineDeployment" => look_up(table::DEPLOYMENT, path),
        "MachineSet" => match look_up(table::DEPLOYMENT, path)? {
            Rule::Replaces | Rule::ApiVersion if object.controller().is_some() => Some(
                Rule::Might("its MachineDeployment makes a new set if this one no longer fits"),
            ),
            Rule::Replaces | Rule::ApiVersion => Some(table::FUTURE),
            rule => Some(rule),
        },
        "MachinePool" => look_up(table::POOL, path),
        "Machine" => look_up(table::MACHINE, path),
        "MachineHealthCheck" => Some(Rule::Health),
        "MachineDrainRule" => Some(table::NOT_COMPARED),
        _ => None,
    }
}

fn of_providers(object: &Value, path: &[&str]) -> Option<Rule> {
    let kind = object.kind();
    let is = |suffix: &str| kind.ends_with(suffix);
    if is("ControlPlane") {
        of_control_plane(kind, path)
    } else if is("ControlPlaneTemplate") {
        Some(of_control_plane_template(kind, path))
    } else if is("Template") && topology::is_owned(object) {
        Some(Rule::Might(
            "the topology puts a new copy in its place if it differs from the class's",
        ))
    } else if is("MachineTemplate") || is("ConfigTemplate") {
        Some(Rule::Replaces)
    } else {
        Some(table::PROVIDERS_CHOICE)
    }
}

/// Whether the provider's source has been read for the table.
pub fn is_known_control_plane(kind: &str) -> bool {
    matches!(kind, "KubeadmControlPlane" | "RKE2ControlPlane")
}

fn of_control_plane(kind: &str, path: &[&str]) -> Option<Rule> {
    let own = match kind {
        "KubeadmControlPlane" => table::KUBEADM,
        "RKE2ControlPlane" => table::RKE2,
        _ => return look_up(table::OTHER_CONTROL_PLANE, path),
    };
    look_up(table::CONTROL_PLANE, path).or_else(|| look_up(own, path))
}

/// `path` is below the template's `spec`.
pub fn of_control_plane_template(kind: &str, path: &[&str]) -> Rule {
    let rule = match path {
        ["template", "metadata", "labels" | "annotations", _] => Some(Rule::OwnKey),
        ["template", "spec", rest @ ..] => {
            of_control_plane(kind.trim_end_matches("Template"), rest)
        }
        _ => None,
    };
    match rule.unwrap_or(UNKNOWN_FIELD) {
        Rule::Replaces | Rule::InitOrJoin | Rule::Replicas => {
            Rule::Might("it replaces them unless a patch of the class sets the field")
        }
        rule => rule,
    }
}

/// An effect, with what it rests on.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub effect: MachineEffect,
    pub note: String,
}

impl Verdict {
    pub fn new(effect: MachineEffect, note: impl Into<String>) -> Self {
        Self {
            effect,
            note: note.into(),
        }
    }

    pub fn nothing(note: &str) -> Self {
        Self::new(MachineEffect::Nothing, note)
    }

    pub fn might(note: impl Into<String>) -> Self {
        Self::new(MachineEffect::MightReplace, note)
    }
}

/// Settles a row by the edit's values. `all` is every edit of the object.
pub fn settle(rule: Rule, object: &Value, edit: &Edit, all: &[Edit]) -> Verdict {
    if edit.is_blank() && ignores_blanks(rule, object, edit) {
        return Verdict::nothing("empty and absent are the same to its controller");
    }
    let replaces = |note: &str| Verdict::new(MachineEffect::Replaces, note);
    let group = |version: &Value| split_api_version(version.text()).0.to_owned();
    let is_removed = edit.after.is_null();
    match rule {
        Rule::NoEffect(note) => Verdict::nothing(note),
        Rule::InPlace => Verdict::new(MachineEffect::InPlace, ""),
        Rule::Might(note) => Verdict::might(note),
        Rule::Health => {
            Verdict::might("a health check has the Machines replaced that it finds unhealthy")
        }
        Rule::Replaces => replaces(""),
        Rule::MachineKey | Rule::OwnKey => of_key(rule, edit),
        Rule::Replicas => Verdict::nothing("it scales"),
        Rule::Paused if edit.before == true => Verdict::might(RELEASES),
        Rule::StrategyType if edit.before == "OnDelete" => Verdict::might(RELEASES),
        Rule::Pace if holds_remediation(edit) => {
            Verdict::might("it lets remediation go ahead, if any has been held back")
        }
        Rule::Pace => {
            Verdict::nothing("it only steers rollouts and remediation that have another cause")
        }
        Rule::Paused | Rule::StrategyType => Verdict::nothing(""),
        Rule::RolloutAfter | Rule::RolloutBefore if is_removed => Verdict::nothing(""),
        Rule::RolloutAfter => replaces("once that time has passed, if they are older"),
        Rule::RolloutBefore => {
            Verdict::might("it replaces those whose certificates expire that soon")
        }
        Rule::ApiVersion if group(&edit.before) == group(&edit.after) => Verdict::nothing(""),
        Rule::ApiVersion => replaces(""),
        Rule::Defaulted(default) if only_spells_out(edit, default) => {
            Verdict::nothing("that is the default")
        }
        Rule::Defaulted(_) | Rule::InitOrJoin if is_one_sided(edit, all) => Verdict::might(
            "with only one of the init and join settings changed, some Machines may still match",
        ),
        Rule::Defaulted(_) | Rule::InitOrJoin => replaces(""),
        Rule::Workers if is_removed => replaces("they are deleted"),
        Rule::Workers => Verdict::nothing("it adds workers"),
        Rule::ForPatches => Verdict::nothing("no patch lets it reach a Machine"),
    }
}

/// RKE2, the topology's copies of templates, and kubeadm's taints all tell empty from absent.
fn ignores_blanks(rule: Rule, object: &Value, edit: &Edit) -> bool {
    let steps = edit.steps();
    if matches!(
        rule,
        Rule::MachineKey | Rule::OwnKey | Rule::ForPatches | Rule::Health
    ) {
        return false;
    }
    // These are pointers, and the second was one before v1beta2.
    let is_older = object["apiVersion"].text().ends_with("v1beta1");
    if steps.ends_with(&["dataSecretName"]) || (is_older && steps.ends_with(&["failureDomain"])) {
        return false;
    }
    match object.kind() {
        "KubeadmControlPlane" => !steps.ends_with(&["nodeRegistration", "taints"]),
        "RKE2ControlPlane" => rule != Rule::Replaces,
        _ => object.group() == GROUP || steps.first() == Some(&"metadata"),
    }
}

fn holds_remediation(edit: &Edit) -> bool {
    edit.steps().ends_with(&["maxInFlight"]) && (edit.before == 0 || edit.before == "0%")
}

fn only_spells_out(edit: &Edit, default: &str) -> bool {
    [&edit.before, &edit.after]
        .iter()
        .all(|value| value.is_null() || *value == default)
}

/// The first Machine matches if it agrees with either of kubeadm's init and join settings.
fn is_one_sided(edit: &Edit, all: &[Edit]) -> bool {
    let is_in = |edit: &Edit, section: &str| edit.path.iter().any(|step| step == section);
    let other = if is_in(edit, "initConfiguration") {
        "joinConfiguration"
    } else if is_in(edit, "joinConfiguration") {
        "initConfiguration"
    } else {
        return false;
    };
    !all.iter().any(|edit| is_in(edit, other))
}

fn of_key(rule: Rule, edit: &Edit) -> Verdict {
    let steps = edit.steps();
    let [.., map, key] = steps.as_slice() else {
        return Verdict::might("");
    };
    let is_hold = [PAUSED, SKIP_REMEDIATION].contains(key) || UPGRADE_HOLDS.contains(key);
    if is_hold && edit.after.is_null() {
        return Verdict::might(RELEASES);
    }
    let is_inert = INERT_KEYS
        .iter()
        .any(|inert| key == inert || node::is_within(key, inert));
    if node::is_cluster_apis(key) && !is_hold && !is_inert {
        return Verdict::might("Cluster API's controllers act on keys of that domain");
    }
    if rule == Rule::OwnKey {
        return Verdict::nothing("");
    }
    if *map == "labels" && !edit.after.is_null() && !node::is_for_nodes(map, key) {
        return Verdict::new(
            MachineEffect::InPlace,
            format!("it does not reach Nodes: {}", node::WHICH_LABELS),
        );
    }
    Verdict::new(MachineEffect::InPlace, "")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machines::preview::edits;
    use serde_json::json;

    /// The worst effect of giving an object this spec, where it had `before`.
    fn effect(kind: &str, before: Value, after: Value) -> Option<MachineEffect> {
        let is_core = kind.starts_with("Machine") || kind.starts_with("Cluster");
        let version = if is_core {
            "cluster.x-k8s.io/v1beta2"
        } else {
            "provider.cluster.x-k8s.io/v1beta2"
        };
        let object = |spec: Value| json!({"apiVersion": version, "kind": kind, "spec": spec});
        let after = object(after);
        let all = edits::between(&object(before), &after);
        all.iter()
            .map(|edit| settle(find(&after, &edit.steps()), &after, edit, &all).effect)
            .max()
    }

    fn assert_effects(expected: MachineEffect, cases: &[(&str, &str, Value)]) {
        for (kind, path, value) in cases {
            let mut spec = json!({});
            spec.put(&path.split(' ').collect::<Vec<_>>(), value.clone());
            assert_eq!(
                effect(kind, json!({}), spec),
                Some(expected),
                "{kind} {path}"
            );
        }
    }

    #[test]
    fn what_the_controllers_leave_out_has_no_effect() {
        assert_effects(
            MachineEffect::Nothing,
            &[
                (
                    "KubeadmControlPlane",
                    "kubeadmConfigSpec clusterConfiguration dns imageTag",
                    json!("x"),
                ),
                (
                    "KubeadmControlPlane",
                    "kubeadmConfigSpec format",
                    json!("cloud-config"),
                ),
                ("KubeadmControlPlane", "kubeadmConfigSpec files", json!([])),
                ("RKE2ControlPlane", "registrationAddress", json!("x")),
                ("MachineSet", "template spec version", json!("v2")),
            ],
        );
    }

    #[test]
    fn what_they_hand_down_is_in_place() {
        assert_effects(
            MachineEffect::InPlace,
            &[
                (
                    "RKE2ControlPlane",
                    "machineTemplate nodeDrainTimeout",
                    json!("4m"),
                ),
                (
                    "MachineDeployment",
                    "template metadata labels node.cluster.x-k8s.io/a",
                    json!(""),
                ),
                (
                    "KubeadmControlPlaneTemplate",
                    "template spec machineTemplate metadata labels a",
                    json!("b"),
                ),
            ],
        );
    }

    #[test]
    fn what_they_compare_replaces() {
        assert_effects(
            MachineEffect::Replaces,
            &[
                (
                    "KubeadmControlPlane",
                    "kubeadmConfigSpec preKubeadmCommands",
                    json!(["x"]),
                ),
                (
                    "KubeadmControlPlane",
                    "kubeadmConfigSpec format",
                    json!("ignition"),
                ),
                (
                    "RKE2ControlPlane",
                    "agentConfig nodeAnnotations a",
                    json!("b"),
                ),
                ("RKE2ControlPlane", "serverConfig kubeAPIServer", json!({})),
                ("RKE2ControlPlane", "gzipUserData", json!(false)),
                (
                    "MachineDeployment",
                    "template spec bootstrap dataSecretName",
                    json!(""),
                ),
                (
                    "MachineDeployment",
                    "template spec failureDomain",
                    json!("a"),
                ),
                (
                    "KubeadmConfigTemplate",
                    "template metadata labels a",
                    json!("b"),
                ),
            ],
        );
    }

    #[test]
    fn all_else_might() {
        assert_effects(
            MachineEffect::MightReplace,
            &[
                (
                    "KubeadmControlPlane",
                    "kubeadmConfigSpec initConfiguration skipPhases",
                    json!(["x"]),
                ),
                (
                    "KubeadmControlPlane",
                    "kubeadmConfigSpec joinConfiguration nodeRegistration taints",
                    json!([]),
                ),
                (
                    "KubeadmControlPlane",
                    "kubeadmConfigSpec joinConfiguration discovery timeout",
                    json!("1m"),
                ),
                ("KubeadmControlPlane", "fieldOfNextYear", json!(1)),
                (
                    "MachineDeployment",
                    "template spec deletion fieldOfNextYear",
                    json!(1),
                ),
                (
                    "MachineDeployment",
                    "template metadata annotations cluster.x-k8s.io/remediate-machine",
                    json!(""),
                ),
                (
                    "TalosControlPlane",
                    "machineTemplate metadata labels a",
                    json!("b"),
                ),
                ("MachinePool", "template spec version", json!("v2")),
                ("DevClusterTemplate", "template spec a", json!(1)),
                ("DevMachinePoolTemplate", "template spec a", json!(1)),
                (
                    "Cluster",
                    "topology controlPlane healthCheck enabled",
                    json!(true),
                ),
            ],
        );
    }

    #[test]
    fn a_hold_is_harmless_to_set_and_not_to_lift() {
        let held = json!({"paused": true});
        assert_eq!(
            effect("Cluster", json!({}), held.clone()),
            Some(MachineEffect::Nothing)
        );
        assert_eq!(
            effect("Cluster", held, json!({})),
            Some(MachineEffect::MightReplace)
        );
    }
}
