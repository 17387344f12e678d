//! Revisions as Secrets beside the stack's record: JSON in gzip, cut into parts. The first part has the revision's
//! description, and is written last, so that a revision is listed only once it is whole.

mod writing;

use super::secret::{FORMAT, FORMAT_VERSION, PART_BYTES};
use super::{
    contents::Contents,
    revision::{Revision, RevisionResult},
};
use crate::{
    cluster::{Cluster, Error, Query, Resource},
    inventory::applyset::ApplySet,
    manifest::{Json, Object, ObjectId, RenderedChart, sensitive},
};
use anyhow::{Context as _, Result, bail};
use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::{
    collections::{BTreeMap, BTreeSet},
    io::{Read, Write},
};

/// The label of all that belongs to a stack's history. Its value is the stack's name.
pub const HISTORY_OF: &str = "kstack.dev/history-of";
const NUMBER: &str = "kstack.dev/revision-number";
const DESCRIPTION: &str = "kstack.dev/revision";
/// It is written after its run, and has no values for withheld Secrets.
const FIRST_VERSION: &str = "1";
const KEY: &str = "contents.json.gz";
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
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    adopts: bool,
    /// As [`Contents::value_keys`], so that trimming need not unpack anything.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<(ObjectId, BTreeSet<String>)>,
    /// As in the contents, so that a render need not unpack them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    render: Option<RenderedChart>,
    #[serde(
        default,
        rename = "hasDecrypted",
        skip_serializing_if = "std::ops::Not::not"
    )]
    has_decrypted: bool,
}

pub struct Packed {
    render: Option<RenderedChart>,
    has_decrypted: bool,
    bytes: Vec<u8>,
    digest: String,
    values: Vec<(ObjectId, BTreeSet<String>)>,
}

impl Packed {
    /// How many Secrets it takes.
    pub fn parts(&self) -> usize {
        self.bytes.len().div_ceil(PART_BYTES)
    }
}

/// A stack's history as it was listed.
pub struct History {
    cluster: Cluster,
    stack: ApplySet,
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
        let values = Vec::from_iter(self.value_keys());
        let (render, has_decrypted) = (self.chart.clone(), !self.decrypted.is_empty());
        // On a thread of its own, so that the lock is renewed meanwhile.
        let packing = tokio::task::spawn_blocking(move || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&json)?;
            Ok(Packed {
                bytes: encoder.finish()?,
                values,
                render,
                has_decrypted,
                digest: hex::encode(Sha256::digest(&json)),
            })
        });
        packing.await?
    }
}

impl History {
    pub async fn list(cluster: &Cluster, stack: &ApplySet) -> Result<Self, Error> {
        let query = Query::new(&Resource::builtin("", "Secret"), &stack.namespace)
            .labelled(&format!("{HISTORY_OF}={}", stack.name))
            .metadata_only();
        let secrets = cluster.list(&query).await?;
        Ok(Self {
            cluster: cluster.clone(),
            stack: stack.clone(),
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

    /// The oldest first.
    pub fn with_charts(&self) -> Result<Vec<(Revision, Option<RenderedChart>)>> {
        let heads = self.heads()?.into_iter();
        Ok(heads.map(|head| (head.revision, head.render)).collect())
    }

    /// Has the decrypted values of all revisions masked. Says whether there were any.
    pub async fn register_decrypted(&self) -> Result<bool> {
        let mut heads = self.heads()?;
        heads.retain(|head| head.has_decrypted);
        let reads =
            stream::iter(&heads).map(async |head| self.read(head.revision.number).await.map(drop));
        reads.buffered(PARALLEL).try_collect::<()>().await?;
        Ok(!heads.is_empty())
    }

    /// As [`Self::revisions`], for a person. `running` is the revision of a run that has the lock.
    pub fn listed(&self, running: Option<u32>) -> Result<Vec<Revision>> {
        let mut revisions = self.revisions()?;
        for revision in &mut revisions {
            if revision.result == RevisionResult::Pending && Some(revision.number) != running {
                revision.result = RevisionResult::Interrupted;
            }
        }
        Ok(revisions)
    }

    /// The keys of the values that these revisions need, by namespace. A namespace of only other revisions has none.
    pub fn value_keys(
        &self,
        is_kept: impl Fn(u32) -> bool,
    ) -> Result<BTreeMap<ObjectId, BTreeSet<String>>> {
        let mut keys: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for head in self.heads()? {
            for (namespace, own) in head.values {
                let kept = own.into_iter().filter(|_| is_kept(head.revision.number));
                keys.entry(namespace).or_default().extend(kept);
            }
        }
        Ok(keys)
    }

    /// How many Secrets these revisions take.
    pub fn size(&self, is_chosen: impl Fn(u32) -> bool) -> usize {
        self.secrets
            .iter()
            .filter_map(number_of)
            .filter(|number| is_chosen(*number))
            .count()
    }

    /// The metadata of the revision's first Secret.
    pub fn metadata(&self, number: u32) -> Option<&Value> {
        let id = self.part_id(number, 0);
        self.secrets.iter().find(|secret| secret.name() == id.name)
    }

    /// The same history, for writing through this client.
    pub fn through(&mut self, cluster: &Cluster) {
        self.cluster = cluster.clone();
    }

    fn heads(&self) -> Result<Vec<Head>> {
        let mut heads: Vec<Head> = Vec::new();
        for secret in &self.secrets {
            let Some(description) = secret.annotation(DESCRIPTION) else {
                continue;
            };
            let format = secret.annotation(FORMAT).unwrap_or("none");
            if ![FIRST_VERSION, FORMAT_VERSION].contains(&format) {
                bail!(
                    "{} has format version {format}, which this kstack cannot read; upgrade kstack",
                    secret.id()
                );
            }
            let Ok(mut head) = serde_json::from_str::<Head>(description) else {
                bail!(
                    "{} is damaged; delete it to go on without that revision",
                    secret.id()
                );
            };
            if format == FIRST_VERSION {
                let rest = head.revision.message.strip_prefix("rollback to ");
                head.revision.rollback_to =
                    rest.and_then(|rest| rest.split(' ').next()?.parse().ok());
            }
            heads.push(head);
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
        if hex::encode(Sha256::digest(&json)) != head.digest {
            bail!(
                "{}: its contents do not have the digest that it was stored with",
                damaged()
            );
        }
        // serde's message could quote a value.
        let contents: Contents = serde_json::from_slice(&json).ok().with_context(damaged)?;
        for value in &contents.decrypted {
            sensitive::register_decrypted(&value.as_str().into());
        }
        Ok((head.revision, contents))
    }

    /// The UIDs of the objects that revisions of format 1 have adopted.
    pub async fn adopted(&self) -> Result<BTreeSet<String>> {
        let mut uids = BTreeSet::new();
        for head in self.heads()? {
            if head.adopts {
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
}

fn number_of(secret: &Value) -> Option<u32> {
    secret.label(NUMBER)?.parse().ok()
}
