//! Walking each cluster's ownership tree, and hanging the findings on it. Pure.

use super::{
    edges,
    finding::{Field, Finding},
    fleet::Fleet,
    node, outdated, rollout,
    shape::{self, condition},
    templates,
    topology::{self, State},
};
use crate::manifest::{Json, Object, ObjectId};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

pub const DEFERRED: &str = "an upgrade of some workers is deferred or held";

#[derive(Debug, Serialize)]
pub struct Branch {
    #[serde(flatten)]
    pub id: ObjectId,
    /// For a Machine, also those of its InfraMachine, bootstrap config and Node.
    pub findings: Vec<Finding>,
    /// What explains a lag, or why something is not compared.
    pub notes: Vec<String>,
    pub children: Vec<Branch>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    pub machines: usize,
    /// InfraMachines and bootstrap configs.
    pub provider_objects: usize,
    pub nodes: usize,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetReport {
    pub clusters: Vec<Branch>,
    pub checked: Checked,
    pub not_checked: Vec<String>,
    /// Signs that Machines are being replaced.
    pub rollouts: Vec<String>,
    pub has_unprocessed_edits: bool,
    /// A Cluster does not show which generation of its class it has seen, so only time tells.
    #[serde(skip)]
    pub class_written: Option<Timestamp>,
}

impl Branch {
    pub(super) fn all_findings<'a>(&'a self, found: &mut Vec<&'a Finding>) {
        found.extend(&self.findings);
        self.children
            .iter()
            .for_each(|child| child.all_findings(found));
    }
}

impl FleetReport {
    pub fn findings(&self) -> Vec<&Finding> {
        let mut found = Vec::new();
        self.clusters
            .iter()
            .for_each(|cluster| cluster.all_findings(&mut found));
        found
    }

    pub fn of(fleet: &Fleet, now: Timestamp) -> Self {
        let mut report = Self {
            not_checked: fleet
                .gaps
                .iter()
                .map(|(kind, why)| format!("{}: {why}", kind.kind))
                .collect(),
            ..Self::default()
        };
        for cluster in fleet.each_cluster() {
            let branch = Walk {
                fleet,
                cluster,
                now,
                report: &mut report,
            }
            .cluster();
            report.clusters.push(branch);
        }
        report
    }
}

struct Walk<'a> {
    fleet: &'a Fleet,
    cluster: &'a Value,
    now: Timestamp,
    report: &'a mut FleetReport,
}

impl Walk<'_> {
    fn branch(&mut self, object: &Value) -> Branch {
        let is_behind = object["status"]["observedGeneration"]
            .as_i64()
            .is_some_and(|seen| Some(seen) < object.generation());
        let is_paused = shape::is_paused(object);
        let upgrade =
            topology::pending_upgrade(self.cluster, object).filter(|_| object.kind() != "Machine");
        // Only workers can be held.
        let is_held = !shape::is_control_plane(object) && topology::holds_upgrades(self.cluster);
        if upgrade.is_some() && !is_held {
            self.report.rollouts.push(format!(
                "{}/{}: an upgrade is pending",
                object.kind(),
                object.name()
            ));
        }
        self.report.has_unprocessed_edits |= is_behind && !is_paused;
        let rollout = rollout::sign(object).filter(|_| object.kind() != "Cluster");
        self.report.rollouts.extend(
            rollout
                .iter()
                .map(|sign| format!("{}/{}: {sign}", object.kind(), object.name())),
        );
        let notes = [
            object.is_deleting().then(|| match object.kind() {
                "Machine" => "being deleted, so only what still reaches it is compared".into(),
                _ => "being deleted, so not compared".into(),
            }),
            is_paused.then(|| "paused, so its controller propagates nothing".into()),
            is_behind.then(|| "its controller has not processed its latest generation".into()),
            upgrade,
            rollout.map(|sign| format!("rolling out: {sign}")),
        ];
        Branch {
            id: object.id(),
            findings: Vec::new(),
            notes: notes.into_iter().flatten().collect(),
            children: Vec::new(),
        }
    }

    fn cluster(&mut self) -> Branch {
        let (fleet, cluster) = (self.fleet, self.cluster);
        let mut branch = self.branch(cluster);
        if let Some(Err(why)) = fleet.nodes.get(&cluster.id()) {
            self.report.not_checked.push(format!(
                "the Nodes of {}: {why}; --workload-kubeconfig or --nodes=false may help",
                cluster.name()
            ));
        }
        match topology::state(cluster) {
            State::UnderWay(why) => branch
                .notes
                .push(format!("its topology is not reconciled: {why}")),
            State::Deferred => branch.notes.push(DEFERRED.into()),
            _ => branch.findings.extend(topology::unreconciled(cluster)),
        }
        let named = shape::class_of(cluster).into_iter().chain(shape::referent(
            &cluster["spec"]["controlPlaneRef"],
            cluster,
        ));
        let absent = named
            .filter(|id| fleet.has_read(id) && fleet.get(id).is_none() && !cluster.is_deleting());
        self.report.not_checked.extend(
            absent.map(|id| format!("the metadata from {}, which does not exist", id.short())),
        );

        if let Some(class) = shape::class_of(cluster).and_then(|id| fleet.get(&id)) {
            branch.findings.extend(topology::unprocessed(class));
            self.report.class_written = self
                .report
                .class_written
                .max(shape::last_write(class, |_| true));
        }
        topology::unmatched_workers(
            fleet,
            cluster,
            &mut branch.findings,
            &mut self.report.not_checked,
        );

        let mut owners: Vec<&Value> = fleet.control_plane(cluster).into_iter().collect();
        owners.extend(
            ["MachineDeployment", "MachinePool"]
                .into_iter()
                .flat_map(|kind| fleet.members(cluster, kind)),
        );
        let is_loose = |object: &&Value| {
            let owner = object.controller_id().and_then(|id| fleet.get(&id));
            owner.is_none_or(|owner| {
                object
                    .controller()
                    .is_some_and(|reference| reference["uid"] != owner.uid())
            })
        };
        owners.extend(
            fleet
                .members(cluster, "MachineSet")
                .into_iter()
                .filter(is_loose),
        );
        branch.children = owners.into_iter().map(|owner| self.owner(owner)).collect();
        branch.children.extend(
            fleet
                .members(cluster, "Machine")
                .into_iter()
                .filter(is_loose)
                .map(|machine| self.machine(None, machine)),
        );
        branch
    }

    fn owner(&mut self, owner: &Value) -> Branch {
        let (fleet, mut branch) = (self.fleet, self.branch(owner));
        if owner.is_deleting() {
            return branch;
        }
        topology::compare(fleet, self.cluster, owner, &mut branch.findings);
        for finding in templates::compare(fleet, self.cluster, owner) {
            self.report.rollouts.push(format!(
                "{}/{}: a change of its template is pending",
                owner.kind(),
                owner.name()
            ));
            branch.findings.push(finding);
        }
        if let Some(Ok(nodes)) = fleet.nodes.get(&self.cluster.id())
            && owner.kind() != "MachineSet"
        {
            branch.notes.extend(node::stranded_labels(owner, nodes));
        }
        let (sets, machines): (Vec<_>, Vec<_>) = fleet
            .children(owner)
            .into_iter()
            .partition(|child| child.kind() == "MachineSet");
        let current = rollout::current_set(owner, &sets, self.now).map(Object::uid);
        if current.is_none() && !sets.is_empty() {
            branch
                .notes
                .push("no MachineSet has its template yet, so a rollout is due".into());
            self.report.rollouts.push(format!(
                "MachineDeployment/{}: a rollout is due",
                owner.name()
            ));
        }
        for set in sets {
            let is_old = current != Some(set.uid());
            if is_old && fleet.children(set).is_empty() {
                continue;
            }
            let mut child = self.owner(set);
            if !set.is_deleting() && (!is_old || rollout::syncs_old_set(fleet, set)) {
                edges::deployment_to_set(owner, set, &mut child.findings);
            }
            if is_old {
                child.notes.push("an old set in a rollout".into());
                self.report.rollouts.push(format!(
                    "MachineSet/{}: it is old and still has Machines",
                    set.name()
                ));
            }
            branch.children.push(child);
        }
        branch.children.extend(
            machines
                .into_iter()
                .map(|machine| self.machine(Some(owner), machine)),
        );
        branch
    }

    fn machine(&mut self, owner: Option<&Value>, machine: &Value) -> Branch {
        let (fleet, mut branch) = (self.fleet, self.branch(machine));
        if machine.is_deleting() {
            if let Some(owner) = owner {
                edges::owner_to_deleting_machine(owner, machine, &mut branch.findings);
            }
            return branch;
        }
        edges::owner_to_machine(fleet, owner, machine, &mut branch.findings);
        let lagging = owner.map_or(Vec::new(), |owner| {
            outdated::findings(fleet, owner, machine)
        });
        if owner.is_some_and(|owner| outdated::is_outdated(fleet, owner, machine)) {
            self.report.rollouts.push(format!(
                "Machine/{}: its replacement is pending",
                machine.name()
            ));
        }
        branch.findings.extend(lagging);
        self.report.checked.machines += 1;
        self.report.checked.provider_objects += shape::externals(machine)
            .filter(|id| fleet.has_read(id))
            .count();
        let node_name = machine["status"]["nodeRef"]["name"].as_str();
        let is_provisioning = node_name.is_none()
            && matches!(
                machine["status"]["phase"].text(),
                "Pending" | "Provisioning" | "Provisioned"
            );
        if let Some(lagging) = condition(machine, "NodeMetadataUpToDate")
            .filter(|own| own["status"] != "True" && !is_provisioning)
        {
            let actual = format!("{} {}", lagging["status"].text(), lagging["reason"].text());
            branch.findings.push(Finding::new(
                &branch.id,
                Field::Condition,
                "NodeMetadataUpToDate",
                Some("True"),
                Some(actual.trim()),
            ));
        }
        match (node_name, fleet.nodes.get(&self.cluster.id())) {
            (None, _) => branch.notes.push("no Node yet".into()),
            (Some(name), Some(Ok(nodes))) => {
                let is_rke2 = owner.is_some_and(|owner| owner.kind() == "RKE2ControlPlane");
                let config = shape::externals(machine)
                    .find(|id| is_rke2 && id.kind == "RKE2Config")
                    .and_then(|id| fleet.get(&id));
                match nodes.get(name) {
                    Some(found) => node::compare(machine, config, found, &mut branch.findings),
                    None => branch.findings.push(Finding::new(
                        &ObjectId::new("", "Node", "", name),
                        Field::Object,
                        "",
                        Some("to exist"),
                        None,
                    )),
                }
                self.report.checked.nodes += 1;
            }
            _ => {}
        }
        branch
    }
}
