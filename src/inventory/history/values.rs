//! The values of a stack's Secrets outside the record's namespace. They are kept in their own namespace, so that nobody
//! gains the right to read them.
//!
//! A revision names each by a random key, since a digest would let its readers test guesses. Those that one run adds
//! share a Secret, so that a first apply does not write each twice.

use super::secret::{PART_BYTES, secret_of_history};
use crate::{
    cluster::{
        Cluster, ClusterHandle, Error, FEW_NAMESPACES, Patch, Query, Resource, WriteOptions,
    },
    inventory::applyset::ApplySet,
    manifest::{
        Json, Object, ObjectId,
        text::{random_suffix, to_json},
    },
};
use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{
    Compression,
    read::{GzDecoder, GzEncoder},
};
use futures::future::join_all;
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    io::Read,
};

/// Its value is the label that the stack's members have in that cluster.
const VALUES_OF: &str = "kstack.dev/values-of";
const MOST_UNPACKED_BYTES: u64 = 16 << 20;

/// What one namespace holds.
pub struct SecretValues {
    cluster: Cluster,
    /// The oldest first.
    secrets: Vec<Value>,
}

pub fn is_of_values(object: &Value) -> bool {
    object.id().is_secret() && object.label(VALUES_OF).is_some()
}

impl SecretValues {
    pub async fn list(
        handle: &ClusterHandle,
        set: &ApplySet,
        namespace: &ObjectId,
    ) -> Result<Self, Error> {
        let query = Self::query(handle, set, &namespace.name);
        Ok(Self::of(handle, handle.cluster.list(&query).await?))
    }

    /// By namespace, for those that can be read. Many namespaces take one request, where that is allowed.
    pub async fn list_in(
        handle: &ClusterHandle,
        set: &ApplySet,
        namespaces: Vec<&ObjectId>,
    ) -> BTreeMap<ObjectId, Self> {
        let everywhere = Self::query(handle, set, "");
        if namespaces.len() > FEW_NAMESPACES
            && let Ok(secrets) = handle.cluster.list(&everywhere).await
        {
            let mut grouped: BTreeMap<ObjectId, Vec<Value>> = BTreeMap::new();
            for secret in secrets {
                let namespace = ObjectId::of_namespace(secret.namespace()).in_cluster(&handle.name);
                grouped.entry(namespace).or_default().push(secret);
            }
            return grouped
                .into_iter()
                .map(|(namespace, own)| (namespace, Self::of(handle, own)))
                .collect();
        }
        let lists = namespaces.into_iter().map(async |namespace| {
            Some((
                namespace.clone(),
                Self::list(handle, set, namespace).await.ok()?,
            ))
        });
        join_all(lists).await.into_iter().flatten().collect()
    }

    fn query(handle: &ClusterHandle, set: &ApplySet, namespace: &str) -> Query {
        let selector = format!("{VALUES_OF}={}", set.id_in(&handle.name));
        Query::new(&Resource::builtin("", "Secret"), namespace).labelled(&selector)
    }

    fn of(handle: &ClusterHandle, mut secrets: Vec<Value>) -> Self {
        secrets.sort_by_key(Object::created);
        Self {
            cluster: handle.cluster.clone(),
            secrets,
        }
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.secrets
            .iter()
            .flat_map(|secret| secret["data"].entries())
    }

    pub fn key_of(&self, manifest: &Value) -> Option<String> {
        let packed = pack(manifest);
        self.entries()
            .find(|(_, stored)| **stored == packed)
            .map(|(key, _)| key.clone())
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        let (_, packed) = self.entries().find(|(own, _)| *own == key)?;
        let bytes = STANDARD.decode(packed.text()).ok()?;
        serde_json::from_reader(std::io::BufReader::new(
            GzDecoder::new(bytes.as_slice()).take(MOST_UNPACKED_BYTES),
        ))
        .ok()
    }

    /// How many Secrets they take.
    pub fn size(&self) -> usize {
        self.secrets.len()
    }

    pub async fn remove_oldest(&self, count: usize) -> Result<(), Error> {
        for secret in self.secrets.iter().take(count) {
            self.delete(secret).await?;
        }
        Ok(())
    }

    /// Removes all other values.
    pub async fn retain(&self, keys: &BTreeSet<String>) -> Result<(), Error> {
        for secret in &self.secrets {
            let (kept, unused): (Vec<_>, Vec<_>) = secret["data"]
                .entries()
                .partition(|(key, _)| keys.contains(*key));
            if kept.is_empty() {
                self.delete(secret).await?;
            } else if !unused.is_empty() {
                let data: Value = unused
                    .into_iter()
                    .map(|(key, _)| (key, Value::Null))
                    .collect();
                let (resource, patch) = (Resource::builtin("", "Secret"), json!({"data": data}));
                self.cluster
                    .patch(
                        &resource,
                        &secret.id(),
                        Patch::Merge(&patch),
                        WriteOptions::REAL,
                    )
                    .await?;
            }
        }
        Ok(())
    }

    async fn delete(&self, secret: &Value) -> Result<(), Error> {
        let resource = Resource::builtin("", "Secret");
        self.cluster
            .delete(&resource, &secret.id(), secret.uid(), false)
            .await
            .map(drop)
    }

    /// Stores manifests of one namespace, each under its key.
    pub async fn add(
        handle: &ClusterHandle,
        set: &ApplySet,
        namespace: &ObjectId,
        manifests: &[(String, &Value)],
        labels: &BTreeMap<String, String>,
    ) -> Result<(), Error> {
        let mut batches: Vec<(usize, Value)> = Vec::new();
        for (key, manifest) in manifests {
            let packed = pack(manifest);
            let size = packed.len() / 4 * 3;
            match batches
                .last_mut()
                .filter(|(total, _)| total + size <= PART_BYTES)
            {
                Some((total, data)) => {
                    *total += size;
                    data.put(&[key], packed);
                }
                None => batches.push((size, json!({key: packed}))),
            }
        }
        for (_, data) in batches {
            let name = format!("{}.values-{}", set.parent_id().name, random_suffix());
            let mut secret =
                secret_of_history("kstack.dev/values", &namespace.name, &name, labels, data);
            secret.set_label(VALUES_OF, set.id_in(&handle.name));
            handle
                .cluster
                .create_new(
                    &Resource::builtin("", "Secret"),
                    &secret,
                    WriteOptions::REAL,
                )
                .await?;
        }
        Ok(())
    }
}

fn pack(manifest: &Value) -> String {
    let mut bytes = Vec::new();
    // Reading from memory cannot fail.
    let _ =
        GzEncoder::new(to_json(manifest).as_bytes(), Compression::fast()).read_to_end(&mut bytes);
    STANDARD.encode(bytes)
}
