//! Finding out what an object alone does not say, by asking the cluster about its kind or its StorageClass.

use super::{
    conventions::has_only_zeros,
    verdict::{Doubt, NO_STATUS, Readiness},
};
use crate::{
    cluster::{Cluster, Query, Resource, Wanted},
    manifest::{Json, Object, ObjectId, is_builtin, pod},
};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    rc::Rc,
    sync::Arc,
};
use tokio::sync::OnceCell;

/// An object that has had no status for this long shows that its kind gets none.
const OLD_ENOUGH: SignedDuration = SignedDuration::from_mins(1);

/// Each kind and class is asked about once, however many objects are in doubt.
pub struct Inquiries {
    cluster: Cluster,
    /// The custom resources of the input, which are no evidence of what their kind usually gets.
    own: HashSet<ObjectId>,
    expectations: Answers<StatusExpectation>,
    classes: Answers<bool>,
}

/// Whether the objects of a kind get a status.
#[derive(Clone, Copy)]
enum StatusExpectation {
    /// They are plain data.
    None,
    Due,
    /// The schema declares one, and no other object has one. The oldest of those was made at this time.
    UnmetSince(Timestamp),
    /// It may have one, but there is no schema to tell.
    Unknown,
}

struct Answers<T>(RefCell<HashMap<ObjectId, Rc<OnceCell<T>>>>);

impl<T: Copy> Answers<T> {
    async fn once(&self, id: &ObjectId, ask: impl Future<Output = T>) -> T {
        let answer = self.0.borrow_mut().entry(id.clone()).or_default().clone();
        *answer.get_or_init(|| ask).await
    }
}

impl Inquiries {
    pub fn new(cluster: &Cluster, input: &[Wanted]) -> Self {
        let custom = input.iter().filter(|(_, id)| !is_builtin(&id.group));
        Self {
            cluster: cluster.quiet(),
            own: custom.map(|(_, id)| id.local()).collect(),
            expectations: Answers(RefCell::default()),
            classes: Answers(RefCell::default()),
        }
    }

    pub async fn resolve(&self, doubt: Doubt, resource: &Resource, object: &Value) -> Readiness {
        let unchecked = |why: &str| Readiness::Unchecked(why.into());
        match doubt {
            Doubt::NoStatus => self.without_status(resource, object).await,
            Doubt::OldStatus => unchecked(
                "its status has not changed since this write, and has no observedGeneration",
            ),
            Doubt::Propagation | Doubt::Policy => unchecked("its members were not looked at"),
            Doubt::Machines | Doubt::Rollout => unchecked("its Machines were not looked at"),
            Doubt::Unbound if self.awaits_a_consumer(object).await => {
                Readiness::Noted("it is bound only once a pod uses it".into())
            }
            Doubt::Unbound => Readiness::Waiting("not bound to a volume".into()),
            Doubt::FileSystem if self.is_unused(object).await => Readiness::Noted(
                "its volume has grown, and its file system will once a pod uses it".into(),
            ),
            Doubt::FileSystem => {
                Readiness::Waiting("its volume has grown, and its file system has not yet".into())
            }
        }
    }

    async fn is_unused(&self, claim: &Value) -> bool {
        let uses_it = |pod: Value| {
            let mut volumes = pod["spec"]["volumes"].items().iter();
            let has_it =
                volumes.any(|volume| volume["persistentVolumeClaim"]["claimName"] == claim.name());
            (has_it && !pod::has_ended(&pod)).then_some(())
        };
        let pods = Query::new(&Resource::builtin("", "Pod"), claim.namespace());
        self.cluster
            .list_as(&pods, uses_it)
            .await
            .is_ok_and(|users| users.is_empty())
    }

    async fn without_status(&self, resource: &Resource, object: &Value) -> Readiness {
        let asking = Box::pin(self.expectation(resource, object.namespace()));
        let id = resource.definition_id();
        match self.expectations.once(&id, asking).await {
            StatusExpectation::None => Readiness::Ready,
            StatusExpectation::UnmetSince(time)
                if self.cluster.now().duration_since(time) >= OLD_ENOUGH =>
            {
                Readiness::Unchecked(format!("{NO_STATUS}, nor the older objects of its kind"))
            }
            StatusExpectation::Due | StatusExpectation::UnmetSince(_) => {
                Readiness::Waiting(NO_STATUS.into())
            }
            StatusExpectation::Unknown => Readiness::Unchecked(NO_STATUS.into()),
        }
    }

    async fn expectation(&self, resource: &Resource, namespace: &str) -> StatusExpectation {
        match self.schema(resource).await {
            Some(schema) if declares_progress(&schema) => {}
            None if resource.has_status => return StatusExpectation::Unknown,
            Some(_) | None => return StatusExpectation::None,
        }
        let resource = Arc::new(resource.clone());
        let mut sample = self.cluster.sample(&Query::new(&resource, "")).await;
        if sample.is_err() && resource.namespaced {
            sample = self.cluster.sample(&Query::new(&resource, namespace)).await;
        }
        let sample = sample.unwrap_or_default();
        let others = sample
            .iter()
            .filter(|other| !self.own.contains(&other.id()));
        match others.filter_map(Object::created).min() {
            Some(oldest) if sample.iter().all(has_only_zeros) => {
                StatusExpectation::UnmetSince(oldest)
            }
            _ => StatusExpectation::Due,
        }
    }

    /// `None` for a kind that no CRD defines.
    async fn schema(&self, resource: &Resource) -> Option<Value> {
        let id = resource.definition_id();
        let Ok(crd) = self.cluster.get(&Resource::definitions(), &id).await else {
            return self.cluster.published_schema(resource).await;
        };
        let crd = crd?;
        let mut versions = crd["spec"]["versions"].items().iter();
        let version = versions.find(|version| version["name"] == resource.version.as_str())?;
        Some(version["schema"]["openAPIV3Schema"].clone())
    }

    async fn awaits_a_consumer(&self, claim: &Value) -> bool {
        let class = claim["spec"]["storageClassName"].text();
        let has_consumer = claim
            .annotation("volume.kubernetes.io/selected-node")
            .is_some();
        if class.is_empty() || has_consumer || !claim["spec"]["volumeName"].text().is_empty() {
            return false;
        }
        let id = ObjectId::new("storage.k8s.io", "StorageClass", "", class);
        let class = self.classes.once(&id, async {
            let class = self
                .cluster
                .get(&Resource::builtin(&id.group, &id.kind), &id)
                .await;
            class.is_ok_and(|class| {
                class.is_some_and(|class| class["volumeBindingMode"] == "WaitForFirstConsumer")
            })
        });
        class.await
    }
}

/// Whether the schema has a place for a controller to say how far it has come.
fn declares_progress(schema: &Value) -> bool {
    let fields = schema.at(&["properties", "status", "properties"]);
    ["conditions", "observedGeneration", "phase"]
        .iter()
        .any(|name| fields[name].is_object())
}
