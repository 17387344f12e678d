//! The manifests of a revision.

use crate::{
    cluster::{Cluster, Resource},
    manifest::{
        CLUSTER, HOOK_ANNOTATIONS, Json, LAST_APPLIED, Manifest, Object, ObjectId, Origin, masking,
        read::Input, sensitive,
    },
    plan::Plan,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::borrow::Cow;

#[derive(Default, Serialize, Deserialize)]
pub struct Contents<'a> {
    /// As they were before mutation, each in its namespace. Hooks are among them.
    pub manifests: Vec<Cow<'a, Value>>,
    /// Secrets of other namespaces, with their keys and without their values.
    pub withheld: Vec<Cow<'a, Value>>,
    /// Former members that the apply left in place.
    pub unpruned: Vec<ObjectId>,
    /// The UIDs of the objects that were there already, and that the apply brought into the stack.
    #[serde(default)]
    pub adopted: Vec<String>,
}

impl<'a> Contents<'a> {
    /// Whoever reads Secrets in `namespace` must not learn those of another by that.
    pub fn of(plan: &'a Plan, namespace: &str) -> Self {
        let mut contents = Self {
            withheld: plan.withheld.iter().map(Cow::Borrowed).collect(),
            ..Self::default()
        };
        let hooks = plan.hooks.iter().map(|manifest| &manifest.body);
        for body in plan.objects().map(|object| &object.body).chain(hooks) {
            let is_beside_the_record =
                body.destination().is_home() && body.namespace() == namespace;
            if body.id().is_secret() && !is_beside_the_record && has_values(body) {
                contents.withheld.push(Cow::Owned(without_values(body)));
            } else {
                contents.manifests.push(Cow::Borrowed(body));
            }
        }
        contents
    }

    /// Other manifests may repeat the values of the withheld Secrets, which only those themselves can tell.
    pub async fn register_withheld(&self, home: &Cluster) {
        let ids = self.withheld.iter().map(|stub| stub.destined_id());
        let wanted = ids
            .filter(|id| id.cluster.is_home())
            .map(|id| (Resource::builtin("", "Secret"), id));
        for found in home.get_many(wanted.collect()).await.into_values() {
            if let Ok(Some(secret)) = found {
                sensitive::register_secret(&secret);
            }
        }
    }

    /// All manifests, safe to print.
    pub fn masked(&self) -> Vec<Value> {
        for manifest in &self.manifests {
            sensitive::register_secret(manifest);
        }
        let all = self.manifests.iter().chain(&self.withheld).map(|manifest| {
            let mut manifest = manifest.clone().into_owned();
            manifest.take_at(&["metadata", "annotations", LAST_APPLIED]);
            masking::change(None, Some(manifest), Vec::new()).after
        });
        all.flatten().collect()
    }

    /// The manifests that can be applied again, each with its place in the revision for a line.
    pub fn take_input(&mut self, number: u32) -> Input {
        let file: std::sync::Arc<str> = format!("revision {number}").into();
        let mut input = Input::default();
        for (line, body) in (1..).zip(self.manifests.drain(..)) {
            sensitive::register_secret(&body);
            input.manifests.push(Manifest {
                origin: Origin {
                    file: file.clone(),
                    line,
                },
                body: body.into_owned(),
            });
        }
        input
    }
}

/// One that a controller or a mutation fills has nothing to withhold.
fn has_values(secret: &Value) -> bool {
    let mut entries = secret["data"]
        .entries()
        .chain(secret["stringData"].entries());
    entries.any(|(_, value)| value != "") || secret.annotation(LAST_APPLIED).is_some()
}

/// Annotations other than a hook's and its cluster go too, since tools copy values and their checksums there.
fn without_values(secret: &Value) -> Value {
    let mut stub = Value::Null;
    for path in [
        &["apiVersion"][..],
        &["kind"],
        &["metadata", "namespace"],
        &["metadata", "name"],
    ] {
        stub.put(path, secret.at(path).clone());
    }
    for key in HOOK_ANNOTATIONS.into_iter().chain([CLUSTER]) {
        if let Some(value) = secret.annotation(key) {
            stub.set_annotation(key, value);
        }
    }
    for field in ["data", "stringData"] {
        for (key, _) in secret[field].entries() {
            stub.put(&[field, key], "");
        }
    }
    stub
}
