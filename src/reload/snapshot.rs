//! One namespace's workloads, pods and sources, whether they were read once or are being followed.

use super::{
    index::Index,
    mount::Mount,
    pod::{Pod, ReplicaSet},
    source::{Flags, Source, SourceName},
    workload::{Workload, is_workload},
};
use crate::manifest::{ObjectId, pod::SourceKind};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// How much of one kind of source has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceCoverage {
    All,
    /// A source that is neither there nor known to be gone may exist.
    Some,
    Forbidden,
    /// On purpose.
    LeftOut,
}

/// What could be seen of a snapshot.
#[derive(Clone, Copy, Debug)]
pub struct ReadCoverage {
    /// In the order of [`SourceKind::ALL`].
    pub sources: [SourceCoverage; 3],
    pub pods: PodCoverage,
}

impl ReadCoverage {
    pub fn of(&self, kind: SourceKind) -> SourceCoverage {
        self.sources[kind as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodCoverage {
    Read,
    Unread,
    /// This is a Karmada API server, whose workloads have their pods in other clusters.
    Elsewhere,
}

#[derive(Default)]
pub struct NamespaceSnapshot {
    workloads: BTreeMap<ObjectId, Box<Workload>>,
    pods: HashMap<String, Box<Pod>>,
    pods_by_owner: Index<ObjectId, String>,
    sets: HashMap<String, ReplicaSet>,
    /// The Jobs of CronJobs and the ReplicaSets that others have adopted, by whoever stands for them.
    deputies: Index<ObjectId, ObjectId>,
    /// Rollouts, by the Deployment whose template they run.
    borrowers: Index<ObjectId, ObjectId>,
    pub sources: HashMap<SourceName, Box<Source>>,
    /// Sources that are known not to exist, each with the flags that it was last seen with.
    pub gone: HashMap<SourceName, Flags>,
    mounts: HashMap<String, Mount>,
    mounts_by_pod: Index<String, String>,
}

impl NamespaceSnapshot {
    pub fn is_empty(&self) -> bool {
        self.workloads.is_empty()
            && self.pods.is_empty()
            && self.sets.is_empty()
            && self.sources.is_empty()
            && self.gone.is_empty()
            && self.mounts.is_empty()
    }

    pub fn workload(&self, id: &ObjectId) -> Option<&Workload> {
        self.workloads.get(id).map(|workload| &**workload)
    }

    /// Including the Jobs of CronJobs.
    pub fn workloads(&self) -> impl Iterator<Item = &Workload> {
        self.workloads.values().map(|workload| &**workload)
    }

    pub fn put_workload(&mut self, mut workload: Workload) {
        let id = workload.id.clone();
        self.remove_workload(&id);
        if let Some(cron_job) = &workload.cron_job {
            self.deputies.insert(cron_job.clone(), id.clone());
        }
        if let Some(lender) = workload.lender.clone() {
            if let Some(lender) = self.workloads.get(&lender) {
                workload.borrow_template(lender);
            }
            self.borrowers.insert(lender, id.clone());
        }
        for borrower in self.borrowers.get(&id) {
            if let Some(borrower) = self.workloads.get_mut(borrower) {
                borrower.borrow_template(&workload);
            }
        }
        self.workloads.insert(id, Box::new(workload));
    }

    pub fn remove_workload(&mut self, id: &ObjectId) {
        let Some(workload) = self.workloads.remove(id) else {
            return;
        };
        if let Some(cron_job) = &workload.cron_job {
            self.deputies.remove(cron_job, id);
        }
        if let Some(lender) = &workload.lender {
            self.borrowers.remove(lender, id);
        }
    }

    pub fn borrowers_of(&self, id: &ObjectId) -> impl Iterator<Item = &ObjectId> {
        self.borrowers.get(id)
    }

    /// Whether another workload stands for it: a Job's CronJob, or the Rollout for which it only holds a template.
    pub fn is_represented(&self, workload: &Workload) -> bool {
        workload.cron_job.is_some()
            || (workload.is_scaled_to_zero && self.borrowers_of(&workload.id).next().is_some())
    }

    pub fn pod(&self, name: &str) -> Option<&Pod> {
        self.pods.get(name).map(|pod| &**pod)
    }

    pub fn pod_names(&self) -> impl Iterator<Item = &String> {
        self.pods.keys()
    }

    pub fn put_pod(&mut self, mut pod: Pod) {
        if let Some(before) = self.remove_pod(&pod.name) {
            pod.follow(&before);
        }
        self.pods_by_owner
            .insert(pod.owner.clone(), pod.name.clone());
        self.pods.insert(pod.name.clone(), Box::new(pod));
    }

    pub fn remove_pod(&mut self, name: &str) -> Option<Box<Pod>> {
        let pod = self.pods.remove(name)?;
        self.pods_by_owner.remove(&pod.owner, &pod.name);
        Some(pod)
    }

    pub fn pods_of(&self, id: &ObjectId) -> Vec<&Pod> {
        let owners = [id].into_iter().chain(self.deputies.get(id));
        let names = owners.flat_map(|owner| self.pods_by_owner.get(owner));
        let mut pods: Vec<&Pod> = names.filter_map(|name| self.pod(name)).collect();
        pods.sort_by_key(|pod| &pod.name);
        pods
    }

    /// What stands for a pod's owner.
    pub fn principal<'a>(&'a self, owner: &'a ObjectId) -> &'a ObjectId {
        let behind = if owner.kind == "ReplicaSet" {
            self.sets
                .get(&owner.name)
                .and_then(|set| set.adopter.as_deref())
        } else {
            self.workload(owner).and_then(|job| job.cron_job.as_ref())
        };
        behind.unwrap_or(owner)
    }

    /// Bare pods, and the owners of pods that are no workloads.
    pub fn unmanaged(&self) -> BTreeSet<&ObjectId> {
        let owners = self.pods.values().map(|pod| self.principal(&pod.owner));
        owners.filter(|owner| !is_workload(owner)).collect()
    }

    pub fn set_of(&self, pod: &Pod) -> Option<&ReplicaSet> {
        self.sets.get(pod.replica_set.as_ref()?)
    }

    pub fn set_names(&self) -> impl Iterator<Item = &String> {
        self.sets.keys()
    }

    pub fn put_set(&mut self, id: &ObjectId, set: ReplicaSet) {
        self.remove_set(id);
        if let Some(adopter) = &set.adopter {
            self.deputies.insert((**adopter).clone(), id.clone());
        }
        self.sets.insert(id.name.clone(), set);
    }

    pub fn remove_set(&mut self, id: &ObjectId) {
        if let Some(adopter) = self.sets.remove(&id.name).and_then(|set| set.adopter) {
            self.deputies.remove(&adopter, id);
        }
    }

    /// `None` if it is not known whether the source exists, and `Some(None)` if it does not.
    pub fn source(
        &self,
        name: &SourceName,
        read_coverage: &ReadCoverage,
    ) -> Option<Option<&Source>> {
        match (read_coverage.of(name.kind), self.sources.get(name)) {
            (SourceCoverage::Forbidden | SourceCoverage::LeftOut, _) => None,
            (_, Some(source)) => Some(Some(source)),
            (SourceCoverage::All, None) => Some(None),
            (SourceCoverage::Some, None) => self.gone.contains_key(name).then_some(None),
        }
    }

    pub fn mount_names(&self) -> impl Iterator<Item = &String> {
        self.mounts.keys()
    }

    pub fn put_mount(&mut self, name: &str, mount: Mount) {
        self.mounts_by_pod.insert(mount.pod.clone(), name.into());
        self.mounts.insert(name.into(), mount);
    }

    pub fn remove_mount(&mut self, name: &String) -> Option<Mount> {
        let mount = self.mounts.remove(name)?;
        self.mounts_by_pod.remove(&mount.pod, name);
        Some(mount)
    }

    pub fn mount_of(&self, pod: &Pod, class: &str) -> Option<&Mount> {
        let names = self.mounts_by_pod.get(&pod.name);
        names
            .filter_map(|name| self.mounts.get(name))
            .find(|mount| mount.class == class)
    }

    /// Of all pods' mounts of a class, the one that changed last.
    pub fn newest_mount(&self, class: &str) -> Option<&Mount> {
        let mounts = self.mounts.values().filter(|mount| mount.class == class);
        mounts.max_by_key(|mount| (mount.rotation.time(), mount.version))
    }
}
