//! Revisions as Secrets beside the stack's record: JSON in gzip, cut into parts. The first part has the revision's
//! description, and is written last, so that a revision is listed only once it is whole.

use super::{
    contents::Contents,
    revision::{self, Revision},
};
use crate::{
    cluster::{Cluster, Error, Query, Resource, WriteOptions},
    inventory::applyset::ApplySet,
    manifest::{Json, Object, ObjectId, text::to_json},
};
use anyhow::{Context as _, Result, anyhow, bail};
use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::{
    collections::BTreeSet,
    io::{Read, Write},
};

/// The label of all that belongs to a stack's history. Its value is the stack's name.
pub const HISTORY_OF: &str = "kstack.dev/history-of";
const NUMBER: &str = "kstack.dev/revision-number";
const DESCRIPTION: &str = "kstack.dev/revision";
const FORMAT: &str = "kstack.dev/format-version";
const FORMAT_VERSION: &str = "1";
const KEY: &str = "contents.json.gz";
/// A Secret holds 1 MiB.
const PART_BYTES: usize = 1_000_000;
/// A bound on what a forged revision can make us unpack.
const MOST_BYTES: u64 = 512 << 20;
const PARALLEL: usize = 4;

#[derive(Serialize, Deserialize)]
struct Head {
    #[serde(flatten)]
    revision: Revision,
    parts: usize,
    /// Of the unpacked contents.
    digest: String,
    /// Whether the contents list anything as adopted.
    #[serde(default)]
    adopts: bool,
}

pub struct Packed {
    bytes: Vec<u8>,
    adopts: bool,
    digest: String,
}

/// A stack's history as it was listed.
pub struct History<'a> {
    cluster: &'a Cluster,
    stack: &'a ApplySet,
    /// The metadata of all its Secrets.
    secrets: Vec<Value>,
}

pub fn is_history_of(record: &ObjectId, object: &Value) -> bool {
    let is_named = |name| ApplySet::new(name, object.namespace()).parent_id() == *record;
    object.id().is_secret() && object.label(HISTORY_OF).is_some_and(is_named)
}

impl Contents<'_> {
    pub async fn pack(&self) -> Result<Packed> {
        let json = serde_json::to_vec(self)?;
        let adopts = !self.adopted.is_empty();
        // On a thread of its own, so that the lock is renewed meanwhile.
        let packing = tokio::task::spawn_blocking(move || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&json)?;
            Ok(Packed {
                bytes: encoder.finish()?,
                adopts,
                digest: hex::encode(Sha256::digest(&json)),
            })
        });
        packing.await?
    }
}

impl<'a> History<'a> {
    pub async fn list(cluster: &'a Cluster, stack: &'a ApplySet) -> Result<Self, Error> {
        let query = Query::new(&Resource::builtin("", "Secret"), &stack.namespace)
            .labelled(&format!("{HISTORY_OF}={}", stack.name))
            .metadata_only();
        let secrets = cluster.list(&query).await?;
        Ok(Self {
            cluster,
            stack,
            secrets,
        })
    }

    /// The oldest first.
    pub fn revisions(&self) -> Result<Vec<Revision>> {
        Ok(self
            .heads()?
            .into_iter()
            .map(|head| head.revision)
            .collect())
    }

    fn heads(&self) -> Result<Vec<Head>> {
        let mut heads: Vec<Head> = Vec::new();
        for secret in &self.secrets {
            let Some(description) = secret.annotation(DESCRIPTION) else {
                continue;
            };
            let format = secret.annotation(FORMAT).unwrap_or("none");
            if format != FORMAT_VERSION {
                bail!(
                    "{} has format version {format}, which this kstack cannot read; upgrade kstack",
                    secret.id()
                );
            }
            let head = serde_json::from_str(description);
            heads.push(head.map_err(|_| {
                anyhow!(
                    "{} is damaged; delete it to go on without that revision",
                    secret.id()
                )
            })?);
        }
        heads.sort_by_key(|head| head.revision.number);
        Ok(heads)
    }

    /// Whether the last revision is a success with just these contents.
    pub fn ends_with(&self, packed: &Packed) -> Result<bool> {
        Ok(self
            .heads()?
            .last()
            .is_some_and(|head| head.revision.is_good() && head.digest == packed.digest))
    }

    /// A killed run may have left parts without a head, so their numbers count too.
    pub fn next_number(&self) -> u32 {
        self.secrets
            .iter()
            .filter_map(number_of)
            .max()
            .unwrap_or(0)
            .saturating_add(1)
    }

    pub async fn read(&self, number: u32) -> Result<(Revision, Contents<'static>)> {
        let mut heads = self.heads()?;
        let Some(position) = heads.iter().position(|head| head.revision.number == number) else {
            bail!(
                "stack {0} has no revision {number}; `kubectl kstack history --stack {1}/{0}` lists them",
                self.stack.name,
                self.stack.namespace
            );
        };
        let head = heads.swap_remove(position);
        let damaged = || format!("revision {number} of stack {} is damaged", self.stack.name);
        let resource = &Resource::builtin("", "Secret");
        let parts = stream::iter(0..head.parts).map(async |part| {
            let id = self.part_id(number, part);
            let secret = self
                .cluster
                .get(resource, &id)
                .await?
                .with_context(|| format!("{}: {id} is missing", damaged()))?;
            STANDARD
                .decode(secret["data"][KEY].text())
                .with_context(damaged)
        });
        let packed = parts.buffered(PARALLEL).try_concat().await?;
        let mut json = Vec::new();
        GzDecoder::new(packed.as_slice())
            .take(MOST_BYTES)
            .read_to_end(&mut json)
            .with_context(damaged)?;
        // serde's message could quote a value.
        let contents = serde_json::from_slice(&json).ok().with_context(damaged)?;
        Ok((head.revision, contents))
    }

    /// The UIDs of the objects that later revisions have adopted.
    pub async fn adopted_after(&self, number: u32) -> Result<BTreeSet<String>> {
        let mut uids = BTreeSet::new();
        for head in self.heads()? {
            if head.adopts && head.revision.number > number {
                uids.extend(self.read(head.revision.number).await?.1.adopted);
            }
        }
        Ok(uids)
    }

    /// The last revision that was not made with `-l`.
    pub async fn last_whole(&self) -> Result<(Revision, Contents<'static>)> {
        let revisions = self.revisions()?;
        let last = revisions.iter().rfind(|revision| !revision.is_partial);
        self.read(last.context("it has no revision")?.number).await
    }

    /// Stores a revision, and then removes all but the newest `limit`.
    pub async fn add(&self, revision: Revision, packed: Packed, limit: usize) -> Result<()> {
        let number = revision.number;
        let mut revisions = self.revisions()?;
        revisions.push(revision.clone());
        let parts: Vec<&[u8]> = packed.bytes.chunks(PART_BYTES).collect();
        let rest = stream::iter(parts.iter().enumerate().skip(1))
            .map(|(part, bytes)| self.create(self.part(number, part, bytes)));
        rest.buffer_unordered(PARALLEL).try_collect::<()>().await?;
        let mut first = self.part(number, 0, parts.first().copied().unwrap_or_default());
        let head = Head {
            revision,
            parts: parts.len(),
            digest: packed.digest,
            adopts: packed.adopts,
        };
        first.set_annotation(DESCRIPTION, &to_json(&head));
        self.create(first).await?;
        let kept = revision::retained(&revisions, limit);
        Ok(self
            .delete(|secret| number_of(secret).is_some_and(|number| !kept.contains(&number)))
            .await?)
    }

    pub async fn erase(&self) -> Result<(), Error> {
        self.delete(|_| true).await
    }

    async fn delete(&self, is_chosen: impl Fn(&Value) -> bool) -> Result<(), Error> {
        let resource = &Resource::builtin("", "Secret");
        let mut chosen: Vec<&Value> = self
            .secrets
            .iter()
            .filter(|secret| is_chosen(secret))
            .collect();
        chosen.sort_by_key(|secret| secret.annotation(DESCRIPTION).is_none());
        let deletions = stream::iter(chosen).map(async |secret| {
            self.cluster
                .delete(resource, &secret.id(), secret.uid(), false)
                .await
                .map(drop)
        });
        deletions.buffered(PARALLEL).try_collect().await
    }

    async fn create(&self, secret: Value) -> Result<()> {
        let resource = Resource::builtin("", "Secret");
        match self
            .cluster
            .create(&resource, &secret, WriteOptions::REAL)
            .await
        {
            // The reply to an earlier try may have been lost.
            Err(error) if error.is_conflict() => {
                match self.cluster.get(&resource, &secret.id()).await? {
                    Some(live) if live["data"] == secret["data"] => Ok(()),
                    _ => Err(error.into()),
                }
            }
            created => Ok(created.map(drop)?),
        }
    }

    fn part_id(&self, number: u32, part: usize) -> ObjectId {
        let record = self.stack.parent_id();
        let suffix = if part == 0 {
            String::new()
        } else {
            format!(".p{part}")
        };
        ObjectId::new(
            "",
            "Secret",
            &record.namespace,
            &format!("{}.r{number}{suffix}", record.name),
        )
    }

    fn part(&self, number: u32, part: usize, bytes: &[u8]) -> Value {
        let id = self.part_id(number, part);
        json!({
            "apiVersion": "v1", "kind": "Secret", "type": "kstack.dev/revision", "immutable": true,
            "metadata": {
                "name": id.name, "namespace": id.namespace,
                "labels": {HISTORY_OF: self.stack.name, NUMBER: number.to_string()},
                // No workload that reloads on every Secret should restart for this one.
                "annotations": {FORMAT: FORMAT_VERSION, "reloader.stakater.com/ignore": "true"},
            },
            "data": {KEY: STANDARD.encode(bytes)},
        })
    }
}

fn number_of(secret: &Value) -> Option<u32> {
    secret.label(NUMBER)?.parse().ok()
}
