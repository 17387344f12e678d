//! The manifests of a revision.

use super::values::SecretValues;
use crate::manifest::text::random_suffix;
use crate::{
    cluster::{Cluster, Error, Resource},
    manifest::{
        CLUSTER, HOOK_ANNOTATIONS, Json, LAST_APPLIED, Manifest, Object, ObjectId, Origin,
        RenderedChart, masking, read::Input, sensitive,
    },
};
use crate::{
    cluster::{ClusterHandle, Remotes},
    inventory::applyset::ApplySet,
};
use futures::future::join_all;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// On a withheld Secret.
const VALUES_KEY: &str = "kstack.dev/values";

/// By namespace, the manifests of Secrets whose values are yet to be kept, each with its key.
pub type NewValues<'a> = BTreeMap<ObjectId, Vec<(String, &'a Value)>>;

#[derive(Default, Serialize, Deserialize)]
pub struct Contents<'a> {
    /// As they were before mutation, each in its namespace. Hooks are among them.
    pub manifests: Vec<Cow<'a, Value>>,
    /// Secrets of other namespaces, with their keys and without their values.
    pub withheld: Vec<Cow<'a, Value>>,
    /// Former members that the apply left in place.
    pub unpruned: Vec<ObjectId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart: Option<RenderedChart>,
    /// The decrypted values that stand outside Secrets, so that whoever shows the manifests can mask them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub decrypted: BTreeSet<String>,
    /// Only in format 1: the UIDs of the objects that the apply brought into the stack.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub adopted: Vec<String>,
}

impl<'a> Contents<'a> {
    /// Whoever reads Secrets in `namespace` must not learn those of another by that. Their values are in `kept`, or are yet
    /// to be stored.
    pub fn of(
        manifests: impl IntoIterator<Item = &'a Value>,
        namespace: &str,
        kept: &BTreeMap<ObjectId, SecretValues>,
    ) -> (Self, NewValues<'a>) {
        let (mut contents, mut new_values) = (Self::default(), NewValues::new());
        let mut secrets = Vec::new();
        for body in manifests {
            if is_withheld(body, namespace) {
                secrets.push(body);
            } else {
                contents.manifests.push(Cow::Borrowed(body));
            }
        }
        // Each is packed to be compared, which takes long for thousands.
        let key_of = |body: &&Value| kept.get(&body.destined_id().namespace_id())?.key_of(body);
        let keys: Vec<Option<String>> = secrets.par_iter().map(key_of).collect();
        for (body, key) in secrets.into_iter().zip(keys) {
            let key = key.unwrap_or_else(|| {
                let key = random_suffix() + &random_suffix();
                let place = body.destined_id().namespace_id();
                new_values
                    .entry(place)
                    .or_default()
                    .push((key.clone(), body));
                key
            });
            let mut stub = without_values(body);
            stub.set_annotation(VALUES_KEY, &key);
            contents.withheld.push(Cow::Owned(stub));
        }
        (contents, new_values)
    }

    /// The keys of the withheld Secrets' values, by namespace.
    pub fn value_keys(&self) -> BTreeMap<ObjectId, BTreeSet<String>> {
        let mut keys: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for stub in &self.withheld {
            if let Some(key) = stub.annotation(VALUES_KEY) {
                keys.entry(stub.destined_id().namespace_id())
                    .or_default()
                    .insert(key.into());
            }
        }
        keys
    }

    /// Moves each withheld Secret whose values can be read among the manifests. Gives what could not be read.
    pub async fn restore_values(
        &mut self,
        set: &ApplySet,
        home: &ClusterHandle,
        remotes: &Remotes,
    ) -> Vec<Error> {
        let reads = self.value_keys().into_keys().map(async |namespace| {
            let handle = remotes.or_home(home, &namespace.cluster).ok()?;
            Some((
                SecretValues::list(&handle, set, &namespace).await,
                namespace,
            ))
        });
        let (mut found, mut errors) = (BTreeMap::new(), Vec::new());
        for (values, namespace) in join_all(reads).await.into_iter().flatten() {
            match values {
                Ok(values) => _ = found.insert(namespace, values),
                Err(error) => errors.push(error),
            }
        }
        for stub in std::mem::take(&mut self.withheld) {
            let id = stub.destined_id();
            let stored = found
                .get(&id.namespace_id())
                .zip(stub.annotation(VALUES_KEY));
            // Whoever writes Secrets in that namespace must not make a rollback apply anything else.
            match stored
                .and_then(|(values, key)| values.get(key))
                .filter(|whole| whole.destined_id() == id)
            {
                Some(whole) => self.manifests.push(Cow::Owned(whole)),
                None => self.withheld.push(stub),
            }
        }
        errors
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
        input.provenance.chart.clone_from(&self.chart);
        input.provenance.decrypted.clone_from(&self.decrypted);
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

pub fn is_withheld(manifest: &Value, record_namespace: &str) -> bool {
    let is_beside_the_record =
        || manifest.destination().is_home() && manifest.namespace() == record_namespace;
    manifest.id().is_secret() && !is_beside_the_record() && has_values(manifest)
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
