//! Rights that the input itself gives to whoever applies it. A refusal for want of one of these may pass.

use crate::{
    cluster::{ClusterHandle, Error, Status, backoff},
    deploy::engine::{Context, Event, ObjectError},
    manifest::{ClusterName, Json, ObjectId},
    plan::{Handle, InputObject},
};
use serde_json::Value;
use std::{collections::HashMap, time::Duration};
use tokio::{
    sync::OnceCell,
    time::{Instant, sleep},
};

/// How long a binding of the input may take to be written, and to reach the authorizer.
pub const PATIENCE: Duration = Duration::from_secs(30);
const RBAC: &str = "rbac.authorization.k8s.io";

#[derive(Default)]
pub struct Grants {
    /// The bindings that the run gives new subjects.
    bindings: Vec<(ObjectId, Value)>,
    /// The `userInfo` in each of their clusters, which is asked for only after a refusal.
    callers: HashMap<ClusterName, OnceCell<Value>>,
}

impl Grants {
    /// Takes each object of the input with its live state.
    pub fn new<'a>(objects: impl Iterator<Item = (&'a InputObject, Option<&'a Value>)>) -> Self {
        let mut grants = Self::default();
        for (object, live) in objects.filter(|(object, _)| object.id().group == RBAC) {
            let is_bound = |subject: &&Value| {
                let mut present = live.iter().flat_map(|live| live["subjects"].items());
                present.any(|own| own["kind"] == subject["kind"] && own["name"] == subject["name"])
            };
            for subject in object.body["subjects"]
                .items()
                .iter()
                .filter(|subject| !is_bound(subject))
            {
                grants
                    .callers
                    .entry(object.id().cluster.clone())
                    .or_default();
                grants.bindings.push((object.id().clone(), subject.clone()));
            }
        }
        grants
    }

    /// A binding of the input that may end this refusal.
    pub async fn pending_for(
        &self,
        cluster_handle: &ClusterHandle,
        object: &Handle,
        error: &Error,
    ) -> Option<&ObjectId> {
        if !error.status().is_some_and(Status::is_by_authorizer) {
            return None;
        }
        let caller = self
            .callers
            .get(&cluster_handle.name)?
            .get_or_init(|| cluster_handle.cluster.user_info())
            .await;
        let (binding, _) = self.bindings.iter().find(|(binding, subject)| {
            let reaches = binding.namespace.is_empty() || binding.namespace == object.id.namespace;
            reaches
                && binding.cluster == cluster_handle.name
                && *binding != object.id
                && is_subject(caller, subject, &binding.namespace)
        })?;
        Some(binding)
    }
}

fn is_subject(caller: &Value, subject: &Value, binding_namespace: &str) -> bool {
    match subject["kind"].text() {
        "User" => caller["username"] == subject["name"],
        "Group" => caller["groups"].items().contains(&subject["name"]),
        _ => {
            let namespace = subject["namespace"].as_str().unwrap_or(binding_namespace);
            caller["username"]
                == format!(
                    "system:serviceaccount:{namespace}:{}",
                    subject["name"].text()
                )
        }
    }
}

/// Returns once reading the object is no longer forbidden, or has been for too long.
pub async fn until_readable(context: Context<'_>, object: &Handle) -> Result<(), ObjectError> {
    let reason = "waiting for the rights that the input grants";
    let cluster = &context.cluster_handle.cluster;
    let polling = async {
        let started = Instant::now();
        let mut tries = 0;
        while started.elapsed() < PATIENCE
            && cluster
                .get(&object.resource, &object.id)
                .await
                .is_err_and(|error| error.is_forbidden())
        {
            context.emit(Event::Waiting {
                id: &object.id,
                reason,
            });
            tries += 1;
            sleep(backoff(tries)).await;
        }
    };
    context
        .stop
        .unless(polling)
        .await
        .map_err(|stopped| ObjectError::stopped(stopped, reason))
}
