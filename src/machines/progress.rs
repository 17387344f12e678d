//! How far an edit of a Cluster, a class, a control plane or some workers has come, by their Machines. Pure.

use super::{
    finding::{Field, Finding},
    fleet::Fleet,
    outdated, rollout, shape,
    topology::{self, State, TOPOLOGY_LAG},
    tree::{Branch, DEFERRED, FleetReport},
};
use crate::{
    manifest::{Json, Object, sensitive::redact, text::count},
    readiness::{Readiness, judge},
};
use jiff::Timestamp;
use serde_json::Value;
use std::collections::BTreeSet;

pub struct Progress<'a> {
    pub verdict: Readiness,
    pub machines: Vec<&'a Value>,
}

/// Machines that are up to date and ready, of those that are wanted.
#[derive(Default)]
struct Share {
    done: usize,
    wanted: usize,
}

struct Tally<'a> {
    fleet: &'a Fleet,
    now: Timestamp,
    control_plane: Option<Share>,
    workers: Option<Share>,
    versions: BTreeSet<&'a str>,
    machines: Vec<&'a Value>,
    objections: Vec<Readiness>,
}

/// `own` is what the object's status says, and `report` is that of the fleet.
pub fn of<'a>(
    fleet: &'a Fleet,
    report: &FleetReport,
    object: &Value,
    own: Readiness,
    now: Timestamp,
) -> Progress<'a> {
    let id = object.id();
    let mut tally = Tally {
        fleet,
        now,
        control_plane: None,
        workers: None,
        versions: BTreeSet::new(),
        machines: Vec::new(),
        objections: Vec::new(),
    };
    if fleet
        .get(&id)
        .is_some_and(|read| read.uid() != object.uid() || read.generation() < object.generation())
    {
        tally
            .objections
            .push(Readiness::Waiting("its Machines are being read".into()));
    }
    for (cluster, branch) in fleet.each_cluster().zip(&report.clusters) {
        let is_by_class = shape::class_of(cluster).as_ref() == Some(&id) && !cluster.is_deleting();
        let first = tally.objections.len();
        if branch.id == id || is_by_class {
            tally.add_cluster(cluster, branch);
        } else if let Some(child) = branch.children.iter().find(|child| child.id == id) {
            tally.add_owner(cluster, child);
        }
        if is_by_class {
            let named = tally
                .objections
                .split_off(first)
                .into_iter()
                .map(|own| own.map_reason(|why| format!("cluster {}: {why}", cluster.name())));
            tally.objections.extend(named);
        }
    }
    let verdict = if object.is_deleting() {
        own.map_reason(|why| format!("{} left; {why}", count(tally.machines.len(), "Machine")))
    } else {
        tally.verdict(own)
    };
    Progress {
        verdict,
        machines: tally.machines,
    }
}

impl<'a> Tally<'a> {
    fn verdict(&mut self, own: Readiness) -> Readiness {
        let verdict = match (Readiness::worst(std::mem::take(&mut self.objections)), own) {
            // Its status goes on saying that it is rolling out.
            (noted @ Readiness::Noted(_), Readiness::Waiting(_)) => noted,
            (found, _) if found.is_unready() => found,
            (found, own) => Readiness::worst([found, own]),
        };
        let shares = [
            ("control plane", &self.control_plane),
            ("workers", &self.workers),
        ];
        let shares = shares.iter().filter_map(|(name, share)| {
            share
                .as_ref()
                .map(|Share { done, wanted }| format!("{name} {done}/{wanted}"))
        });
        let mut line = Vec::from_iter(shares).join(", ");
        if line.is_empty() || !verdict.is_unready() {
            return verdict;
        }
        if let Some(version) = self.versions.first().filter(|_| self.versions.len() == 1) {
            line += &format!(" on {version}");
        }
        verdict.map_reason(|why| format!("{line}; {why}"))
    }

    fn wait(&mut self, why: impl Into<String>) {
        self.objections.push(Readiness::Waiting(why.into()));
    }

    fn note(&mut self, why: impl Into<String>) {
        self.objections.push(Readiness::Noted(why.into()));
    }

    fn add_cluster(&mut self, cluster: &'a Value, branch: &Branch) {
        if shape::is_paused(cluster) && !cluster.is_deleting() {
            return self.note("it is paused");
        }
        if cluster.is_deleting() {
            return self.machines.extend(self.fleet.members(cluster, "Machine"));
        }
        self.add_findings(branch.findings.iter().collect());
        let control_plane = shape::referent(&cluster["spec"]["controlPlaneRef"], cluster);
        if let Some(why) = control_plane.and_then(|id| self.fleet.gaps.get(&id.group_kind())) {
            self.objections.push(Readiness::Unchecked(format!(
                "its control plane cannot be read: {why}"
            )));
        }
        // What the Machines say comes first, since it is more to the point.
        for child in branch
            .children
            .iter()
            .filter(|child| child.id.kind != "Machine")
        {
            self.add_owner(cluster, child);
        }
        match topology::state(cluster) {
            State::UnderWay(why) if self.is_blocked(cluster) => self.note(why),
            State::UnderWay(why) => self.wait(why),
            State::Deferred => self.note(DEFERRED),
            _ => {}
        }
        let class = shape::class_of(cluster).and_then(|id| self.fleet.get(&id));
        let written = class.and_then(|class| shape::last_write(class, |_| true));
        if written.is_some_and(|written| self.now.duration_since(written).abs() < TOPOLOGY_LAG) {
            self.wait("its class has just changed");
        }
    }

    fn add_owner(&mut self, cluster: &'a Value, branch: &Branch) {
        let Some(owner) = self.fleet.get(&branch.id) else {
            return;
        };
        let name = branch.id.shortest();
        let machines = self.machines_of(owner);
        self.machines
            .extend(machines.iter().map(|(machine, _)| machine));
        if owner.is_deleting() {
            return self.wait(format!("{name} is being deleted"));
        }
        if shape::is_paused(cluster) || shape::is_paused(owner) {
            return self.note(format!("{name} is paused"));
        }
        let is_pending = topology::pending_upgrade(cluster, owner).is_some();
        if is_pending && topology::state(cluster) == State::Deferred {
            return self.note(DEFERRED);
        }
        let own_version = shape::either(
            &owner["spec"]["version"],
            &owner["spec"]["template"]["spec"]["version"],
        );
        self.versions
            .extend(shape::either(&cluster["spec"]["topology"]["version"], own_version).as_str());

        let held_back = if shape::is_on_delete(owner) {
            Some("replaces a Machine only when that is deleted")
        } else {
            (owner["spec"]["paused"] == true).then_some("is paused")
        };
        let (mut done, mut old) = (0, 0);
        for (machine, is_current) in &machines {
            let verdict = judge(machine, self.now);
            if machine.is_deleting() {
                self.wait(format!("{} is being deleted", machine.id().shortest()));
            } else if !is_current {
                old += 1;
            } else if let Readiness::Waiting(why)
            | Readiness::Troubled(why)
            | Readiness::Failed(why) = verdict
            {
                // One that has failed may yet be replaced.
                self.wait(format!("{}: {why}", machine.id().shortest()));
            } else if !is_pending {
                done += 1;
            }
        }
        // Pools and hosted control planes need not have a Machine for each node.
        let has_machines = !machines.is_empty() || owner.kind() == "MachineDeployment";
        let wanted = owner["spec"]["replicas"]
            .as_u64()
            .and_then(|number| usize::try_from(number).ok());
        if let Some(wanted) = wanted.filter(|_| has_machines) {
            let share = if shape::is_control_plane(owner) {
                &mut self.control_plane
            } else {
                &mut self.workers
            }
            .get_or_insert_default();
            share.done += done.min(wanted);
            share.wanted += wanted;
        }
        let own = judge(owner, self.now);
        match held_back.filter(|_| old > 0 && wanted == Some(machines.len())) {
            Some(why) => self.note(format!(
                "{name} {why}, and has {}",
                count(old, "old Machine")
            )),
            None if own.is_unready() => self
                .objections
                .push(own.map_reason(|why| format!("{name}: {why}"))),
            None if old > 0 => self.wait(format!("{name} has {}", count(old, "old Machine"))),
            None if is_pending && self.is_blocked(cluster) => self.note(format!(
                "{name} waits for workers that are replaced by hand"
            )),
            None if is_pending => self.wait(format!("{name} has not begun to roll out")),
            None if has_machines && wanted.is_some_and(|wanted| wanted != machines.len()) => {
                self.wait(format!("{name} has {}", count(machines.len(), "Machine")));
            }
            None => {}
        }
        let mut findings = Vec::new();
        branch.all_findings(&mut findings);
        self.add_findings(findings);
    }

    /// Whether an upgrade has come to workers whose Machines nothing replaces. The topology goes no further until then.
    fn is_blocked(&self, cluster: &Value) -> bool {
        let mut deployments = self
            .fleet
            .members(cluster, "MachineDeployment")
            .into_iter()
            .filter(|own| shape::is_on_delete(own));
        deployments.any(|deployment| {
            let wanted = &deployment["spec"]["template"]["spec"]["version"];
            self.machines_of(deployment)
                .iter()
                .any(|(machine, _)| machine["spec"]["version"] != *wanted)
        })
    }

    /// Each with whether it is as its owner wants it.
    fn machines_of(&self, owner: &'a Value) -> Vec<(&'a Value, bool)> {
        let (sets, own): (Vec<_>, Vec<_>) = self
            .fleet
            .children(owner)
            .into_iter()
            .partition(|child| child.kind() == "MachineSet");
        let current = rollout::current_set(owner, &sets, self.now).map(Object::uid);
        let mut machines = Vec::from_iter(
            own.into_iter()
                .map(|machine| (machine, !outdated::is_outdated(self.fleet, owner, machine))),
        );
        for set in sets {
            let made = self.fleet.children(set).into_iter();
            machines.extend(made.map(|machine| (machine, current == Some(set.uid()))));
        }
        for (machine, is_current) in &mut machines {
            *is_current &=
                shape::condition(machine, "UpToDate").is_none_or(|own| own["status"] != "False");
        }
        machines
    }

    fn add_findings(&mut self, findings: Vec<&Finding>) {
        let (lasting, passing): (Vec<_>, Vec<_>) = findings
            .into_iter()
            .partition(|finding| finding.field == Field::EditedTemplate);
        if let Some(finding) = lasting.first() {
            self.note(finding.describe());
        }
        if let Some(finding) = passing
            .iter()
            .find(|finding| finding.field == Field::Topology)
        {
            // The controller tries again, and may only have met a conflict.
            self.objections
                .push(Readiness::Faltering(finding.describe()));
        } else if let Some(finding) = passing.first() {
            self.wait(redact(&format!(
                "{}: {}",
                finding.object.shortest(),
                finding.describe()
            )));
        }
    }
}

/// When a Machine last came, went or changed its phase.
pub fn last_change(machine: &Value) -> Option<Timestamp> {
    let times = [
        &machine["metadata"]["deletionTimestamp"],
        &machine["status"]["lastUpdated"],
    ];
    times
        .into_iter()
        .filter_map(Json::time)
        .chain(machine.created())
        .max()
}
