//! Settling what an object alone does not say, by asking the cluster about its CRD or its StorageClass.

use super::verdict::{Doubt, Readiness};
use crate::{
    cluster::{Cluster, Resource},
    manifest::{Json, Object, ObjectId},
};
use serde_json::Value;
use std::{cell::RefCell, collections::HashMap, rc::Rc};
use tokio::sync::OnceCell;

/// Each CRD and class is read once, however many objects ask.
pub struct Inquiries {
    cluster: Cluster,
    answers: RefCell<HashMap<ObjectId, Rc<OnceCell<bool>>>>,
}

impl Inquiries {
    pub fn new(cluster: &Cluster) -> Self {
        Self {
            cluster: cluster.quiet(),
            answers: RefCell::default(),
        }
    }

    pub async fn settle(&self, doubt: Doubt, resource: &Resource, object: &Value) -> Readiness {
        let unchecked = |why: &str| Readiness::Unchecked(why.into());
        match doubt {
            Doubt::NoStatus if self.expects_a_status(resource).await => {
                unchecked("no controller has given it a status")
            }
            Doubt::NoStatus => Readiness::Ready,
            Doubt::OldStatus => {
                unchecked("its status has not changed since this write, and names no generation")
            }
            Doubt::Propagation => unchecked("its members were not looked at"),
            Doubt::NoAddress => unchecked("it has no load balancer address"),
            Doubt::Unbound if self.awaits_a_consumer(object).await => {
                Readiness::Noted("it is bound only once a pod uses it".into())
            }
            Doubt::Unbound => Readiness::Waiting("not bound to a volume".into()),
        }
    }

    async fn expects_a_status(&self, resource: &Resource) -> bool {
        let id = resource.definition_id();
        self.once(&id, async {
            match self.cluster.get(&Resource::definitions(), &id).await {
                Ok(Some(crd)) => declares_progress(&crd, &resource.version),
                // Without the CRD, a status subresource is the only sign.
                Ok(None) | Err(_) => resource.has_status,
            }
        })
        .await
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
        let class = self.once(&id, async {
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

    async fn once(&self, id: &ObjectId, ask: impl Future<Output = bool>) -> bool {
        let answer = self
            .answers
            .borrow_mut()
            .entry(id.clone())
            .or_default()
            .clone();
        *answer.get_or_init(|| ask).await
    }
}

/// Whether the CRD's schema has a place for a controller to say how far it has come.
fn declares_progress(crd: &Value, version: &str) -> bool {
    let mut versions = crd["spec"]["versions"]
        .items()
        .iter()
        .filter(|served| served["name"] == version);
    versions.any(|served| {
        let fields = served.at(&[
            "schema",
            "openAPIV3Schema",
            "properties",
            "status",
            "properties",
        ]);
        fields["conditions"].is_object() || fields["observedGeneration"].is_object()
    })
}
