//! Reading the Machines behind the objects that a run waits for, and giving the run more time while they change.

use super::{
    GROUP,
    fleet::{Fleet, FleetReader, NodeAccess},
    progress::{self, Progress},
    tree::FleetReport,
};
use crate::{
    cluster::{ClusterHandle, Error, FEW_NAMESPACES, Mirror, Stop, Wanted},
    manifest::{GroupKind, Object, ObjectId},
    readiness::{Inspector, Readiness, Writing},
};
use futures::{FutureExt, future::LocalBoxFuture};
use jiff::Timestamp;
use serde_json::Value;
use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    rc::Rc,
    time::Duration,
};
use tokio::{sync::Mutex, time::Instant};

/// One step of one Machine, such as a drain or the boot of a physical server, can take this long.
const LONGEST_STEP: Duration = Duration::from_secs(30 * 60);
/// What the rest of a run gets after a rollout.
const AFTERWARDS: Duration = Duration::from_secs(5 * 60);
/// A rollout that has gone through this many Machines for each that it had at once is replacing failures.
const MOST_TURNOVER: usize = 4;
/// However often the Machines change, they are compared no more often than this.
const COMPARE_EVERY: Duration = Duration::from_millis(500);

pub struct Monitor {
    handle: ClusterHandle,
    stop: Stop,
    is_spread: bool,
    /// By namespace, which is empty for all.
    scopes: RefCell<HashMap<String, Rc<Scope>>>,
    waits: RefCell<HashMap<ObjectId, Wait>>,
}

struct Scope {
    namespace: String,
    mirror: Mirror,
    /// Once anything has had to wait.
    is_watched: Cell<bool>,
    is_refused: RefCell<Option<String>>,
    mirrored: Mutex<Option<Rc<Snapshot>>>,
    listed: Mutex<Option<Rc<Snapshot>>>,
}

struct Snapshot {
    fleet: Fleet,
    report: FleetReport,
    began: Instant,
    /// Of the mirror.
    version: u64,
}

struct Wait {
    began: Timestamp,
    seen: HashSet<String>,
    most_at_once: usize,
    deadline: Option<Instant>,
}

fn covers(id: &ObjectId) -> bool {
    match id.group.strip_suffix(GROUP) {
        Some("") => [
            "Cluster",
            "ClusterClass",
            "MachineDeployment",
            "MachinePool",
        ]
        .contains(&id.kind.as_str()),
        Some("controlplane.") => id.kind.ends_with("ControlPlane"),
        _ => false,
    }
}

impl Inspector for Monitor {
    fn covers(&self, id: &ObjectId) -> bool {
        covers(id)
    }

    fn verdict<'a>(
        &'a self,
        object: &'a Value,
        own: Readiness,
        writing: Writing,
    ) -> LocalBoxFuture<'a, Readiness> {
        self.judge(object, own, writing).boxed_local()
    }
}

impl Monitor {
    /// `expected` is all that may be waited for. Nothing is read until one of those is.
    pub fn new(handle: &ClusterHandle, expected: &[Wanted], stop: &Stop) -> Self {
        let covered = expected.iter().filter(|(_, id)| covers(id));
        let namespaces: HashSet<&str> = covered.map(|(_, id)| id.namespace.as_str()).collect();
        Self {
            handle: handle.clone(),
            stop: stop.clone(),
            is_spread: namespaces.len() > FEW_NAMESPACES,
            scopes: RefCell::default(),
            waits: RefCell::default(),
        }
    }

    async fn judge(&self, object: &Value, own: Readiness, writing: Writing) -> Readiness {
        // Clusters in other namespaces may use a class.
        let is_wide = self.is_spread || object.kind() == "ClusterClass";
        let mut refusal = String::new();
        for namespace in is_wide
            .then_some("")
            .into_iter()
            .chain([object.namespace()])
        {
            let scope = self.scope(namespace);
            if scope.is_refused.borrow().is_none() {
                match self.judge_in(&scope, object, &own, writing).await {
                    Ok(verdict) => return verdict,
                    Err(error)
                        if error
                            .downcast_ref()
                            .is_some_and(|error: &Error| !error.is_refusal()) =>
                    {
                        return Readiness::Waiting(format!("{error:#}"));
                    }
                    Err(error) => _ = scope.is_refused.replace(Some(format!("{error:#}"))),
                }
            }
            refusal = scope.is_refused.borrow().clone().unwrap_or_default();
        }
        unread(own, &refusal)
    }

    fn scope(&self, namespace: &str) -> Rc<Scope> {
        let mut scopes = self.scopes.borrow_mut();
        let scope = scopes.entry(namespace.into()).or_insert_with(|| {
            Rc::new(Scope {
                namespace: namespace.into(),
                mirror: Mirror::new(&self.handle.cluster),
                is_watched: Cell::new(false),
                is_refused: RefCell::default(),
                mirrored: Mutex::default(),
                listed: Mutex::default(),
            })
        });
        scope.clone()
    }

    /// The watches can say that it is not done. Since one may lag behind another, only fresh lists can say that it is.
    async fn judge_in(
        &self,
        scope: &Scope,
        object: &Value,
        own: &Readiness,
        writing: Writing,
    ) -> anyhow::Result<Readiness> {
        let verdict_by = |snapshot: &Snapshot| {
            let progress = progress::of(
                &snapshot.fleet,
                &snapshot.report,
                object,
                own.clone(),
                self.handle.cluster.now(),
            );
            self.give_time(object, &progress);
            progress.verdict
        };
        if scope.is_watched.get() {
            let verdict = verdict_by(&*self.mirrored(scope).await?);
            if verdict.is_unready() {
                return Ok(verdict);
            }
        }
        let listed = self.listed(scope).await?;
        let gaps = ["Machine", "MachineSet", "MachineDeployment"]
            .map(|kind| listed.fleet.gaps.get(&GroupKind::new(GROUP, kind)));
        if let Some(why) = gaps.into_iter().flatten().next() {
            anyhow::bail!("{why}");
        }
        let mut verdict = verdict_by(&listed);
        // Reading Nodes takes the workload cluster's credentials, so only an edit is followed that far.
        if let Some(name) = cluster_name(object)
            .filter(|_| verdict == Readiness::Ready && matches!(writing, Writing::Edited { .. }))
            && let Ok(with_nodes) = self.read(object.namespace(), Some(name), None).await
        {
            verdict = verdict_by(&with_nodes);
        }
        scope
            .is_watched
            .set(scope.is_watched.get() || verdict.is_unready());
        Ok(verdict)
    }

    async fn mirrored(&self, scope: &Scope) -> anyhow::Result<Rc<Snapshot>> {
        let mut last = scope.mirrored.lock().await;
        let is_current = |own: &Rc<Snapshot>| {
            own.version == scope.mirror.version() || own.began.elapsed() < COMPARE_EVERY
        };
        match last.clone().filter(is_current) {
            Some(snapshot) => Ok(snapshot),
            None => Ok(last
                .insert(
                    self.read(&scope.namespace, None, Some(&scope.mirror))
                        .await?,
                )
                .clone()),
        }
    }

    /// No older than this call. Those who ask during one reading share the next.
    async fn listed(&self, scope: &Scope) -> anyhow::Result<Rc<Snapshot>> {
        let asked = Instant::now();
        let mut last = scope.listed.lock().await;
        match last.clone().filter(|own| own.began >= asked) {
            Some(snapshot) => Ok(snapshot),
            None => Ok(last
                .insert(self.read(&scope.namespace, None, None).await?)
                .clone()),
        }
    }

    /// A Cluster that is named is read with its Nodes.
    async fn read(
        &self,
        namespace: &str,
        name: Option<&str>,
        mirror: Option<&Mirror>,
    ) -> anyhow::Result<Rc<Snapshot>> {
        let (began, version) = (Instant::now(), mirror.map_or(0, Mirror::version));
        let mut catalog = self.handle.catalog();
        // The run itself may have installed Cluster API.
        if catalog
            .find(&GroupKind::new(GROUP, "Machine"), None)
            .is_none()
        {
            catalog = self.handle.refresh().await?;
        }
        let reader = FleetReader {
            cluster: &self.handle.cluster.quiet(),
            catalog: &catalog,
            namespace,
            name,
            selector: "",
            nodes: name.map_or(NodeAccess::Skip, |_| NodeAccess::Secret),
            workloads: RefCell::default(),
        };
        let mut fleet = reader.read_from(mirror).await?;
        if let Some(error) = fleet.outage.take() {
            return Err(error.into());
        }
        Ok(Rc::new(Snapshot {
            report: FleetReport::of(&fleet, self.handle.cluster.now()),
            fleet,
            began,
            version,
        }))
    }

    fn give_time(&self, object: &Value, progress: &Progress) {
        let (mut waits, now) = (self.waits.borrow_mut(), self.handle.cluster.now());
        let wait = waits.entry(object.id()).or_insert_with(|| Wait {
            began: now,
            seen: HashSet::new(),
            most_at_once: 1,
            deadline: None,
        });
        wait.note(progress, now);
        if let Some(deadline) = waits.values().filter_map(|wait| wait.deadline).max() {
            self.stop.postpone_to(deadline);
        }
    }
}

impl Wait {
    fn note(&mut self, progress: &Progress, now: Timestamp) {
        if !progress.verdict.is_unready() {
            self.deadline = self.deadline.map(|_| Instant::now() + AFTERWARDS);
            return;
        }
        self.seen.extend(
            progress
                .machines
                .iter()
                .map(|machine| machine.uid().to_owned()),
        );
        self.most_at_once = self.most_at_once.max(progress.machines.len());
        let changes = progress.machines.iter().filter_map(|machine| {
            let is_on_its_way = machine.is_deleting() || machine["status"]["phase"] != "Running";
            progress::last_change(machine).filter(|time| is_on_its_way || *time >= self.began)
        });
        if let Some(last) = changes
            .max()
            .filter(|_| self.seen.len() <= MOST_TURNOVER * self.most_at_once)
        {
            let age = Duration::try_from(now.duration_since(last)).unwrap_or_default();
            let deadline = LONGEST_STEP
                .checked_sub(age)
                .map(|left| Instant::now() + left);
            self.deadline = self.deadline.max(deadline);
        }
    }
}

fn cluster_name(object: &Value) -> Option<&str> {
    match object.kind() {
        "Cluster" => Some(object.name()),
        _ => object["spec"]["clusterName"]
            .as_str()
            .or(object.label(super::CLUSTER_NAME)),
    }
}

fn unread(own: Readiness, why: &str) -> Readiness {
    Readiness::worst([
        own,
        Readiness::Unchecked(format!("its Machines cannot be read: {why}")),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// The minutes that a wait has left, after each of these Machines has been its only one. Each has its age in minutes.
    fn minutes_left(machines: &[(&str, &str, i64)], ends: bool) -> Option<u64> {
        let now = Timestamp::now();
        let mut wait = Wait {
            began: now,
            seen: HashSet::new(),
            most_at_once: 1,
            deadline: None,
        };
        for (uid, phase, age) in machines {
            let created = now - jiff::SignedDuration::from_mins(*age);
            let machine = json!({"metadata": {"uid": uid, "creationTimestamp": created.to_string()}, "status": {"phase": phase}});
            wait.note(
                &Progress {
                    verdict: Readiness::Waiting(String::new()),
                    machines: vec![&machine],
                },
                now,
            );
        }
        if ends {
            wait.note(
                &Progress {
                    verdict: Readiness::Ready,
                    machines: Vec::new(),
                },
                now,
            );
        }
        Some((wait.deadline? - Instant::now()).as_secs() / 60)
    }

    #[tokio::test(start_paused = true)]
    async fn a_wait_goes_on_only_while_machines_change() {
        assert_eq!(minutes_left(&[("a", "Running", 2)], false), None);
        assert_eq!(minutes_left(&[("a", "Running", 2)], true), None);
        assert_eq!(minutes_left(&[("a", "Running", 0)], false), Some(30));
        assert_eq!(minutes_left(&[("a", "Provisioning", 10)], false), Some(20));
        assert_eq!(minutes_left(&[("a", "Provisioning", 40)], false), None);
        assert_eq!(minutes_left(&[("a", "Provisioning", 10)], true), Some(5));
        let failures = [("a", 25), ("b", 20), ("c", 15), ("d", 10), ("e", 5)]
            .map(|(uid, age)| (uid, "Provisioning", age));
        assert_eq!(minutes_left(&failures, false), Some(20));
    }
}
