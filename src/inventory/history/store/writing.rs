//! Adding, marking and removing revisions.

use super::{
    DESCRIPTION, HISTORY_OF, Head, History, KEY, NUMBER, PARALLEL, PART_BYTES, Packed, number_of,
};
use crate::inventory::history::secret::secret_of_history;
use crate::{
    cluster::{Error, Patch, Query, Resource, WriteOptions},
    inventory::{ApplySet, Revision},
    manifest::{Json, Object, ObjectId, text::to_json},
};
use anyhow::{Context as _, Result};
use base64::{Engine, engine::general_purpose::STANDARD};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use std::collections::BTreeMap;

impl History {
    pub async fn add(
        &mut self,
        revision: Revision,
        packed: &Packed,
        labels: &BTreeMap<String, String>,
    ) -> Result<()> {
        let number = revision.number;
        let parts: Vec<&[u8]> = packed.bytes.chunks(PART_BYTES).collect();
        let rest = stream::iter(parts.iter().enumerate().skip(1))
            .map(|(part, bytes)| self.create(self.part(number, part, bytes, labels)));
        let rest: Vec<Value> = rest.buffer_unordered(PARALLEL).try_collect().await?;
        self.secrets.extend(rest);
        let mut first = self.part(
            number,
            0,
            parts.first().copied().unwrap_or_default(),
            labels,
        );
        let head = Head {
            revision,
            parts: parts.len(),
            digest: packed.digest.clone(),
            adopts: false,
            values: packed.values.clone(),
            render: packed.render.clone(),
            has_decrypted: packed.has_decrypted,
        };
        first.set_annotation(DESCRIPTION, &to_json(&head));
        let created = self.create(first).await?;
        self.secrets.push(created);
        Ok(())
    }

    /// Gives a revision its result.
    pub async fn mark(&self, revision: &Revision) -> Result<()> {
        let stored = self
            .heads()?
            .into_iter()
            .find(|head| head.revision.number == revision.number);
        let head = Head {
            revision: revision.clone(),
            ..stored.context("the revision is gone")?
        };
        self.annotate(revision.number, DESCRIPTION, &to_json(&head))
            .await
    }

    pub async fn annotate(&self, number: u32, key: &str, value: &str) -> Result<()> {
        let (resource, id) = (&Resource::builtin("", "Secret"), &self.part_id(number, 0));
        let patch = json!({"metadata": {"annotations": {key: value}}});
        match self
            .cluster
            .patch(resource, id, Patch::Merge(&patch), WriteOptions::REAL)
            .await
        {
            // A role may have only the rights to make and delete Secrets.
            Err(error) if error.is_forbidden() => {
                self.recreate(id, &patch).await.map_err(|_| error.into())
            }
            patched => Ok(patched.map(drop)?),
        }
    }

    async fn recreate(&self, id: &ObjectId, patch: &Value) -> Result<()> {
        let resource = &Resource::builtin("", "Secret");
        let found = self
            .cluster
            .list(&Query::new(resource, &id.namespace).named(&id.name))
            .await?;
        let mut secret = found.into_iter().next().context("it is gone")?;
        self.cluster
            .delete(resource, id, secret.uid(), false)
            .await?;
        for field in ["uid", "resourceVersion", "managedFields"] {
            secret.take_at(&["metadata", field]);
        }
        json_patch::merge(&mut secret, patch);
        self.create(secret).await.map(drop)
    }

    /// Also removes the parts that a killed run has left.
    pub async fn remove(&self, is_chosen: impl Fn(u32) -> bool) -> Result<(), Error> {
        self.delete(|secret| number_of(secret).is_some_and(&is_chosen))
            .await
    }

    pub async fn erase(&self) -> Result<(), Error> {
        self.delete(|_| true).await
    }

    /// Gives the records of a retired Helm release, which go with the history, to another stack of this namespace.
    pub async fn pass_releases_to(&self, other: &ApplySet) -> Result<(), Error> {
        let (resource, patch) = (
            &Resource::builtin("", "Secret"),
            json!({"metadata": {"labels": {HISTORY_OF: other.name}}}),
        );
        for secret in self
            .secrets
            .iter()
            .filter(|secret| number_of(secret).is_none())
        {
            self.cluster
                .patch(
                    resource,
                    &secret.id(),
                    Patch::Merge(&patch),
                    WriteOptions::REAL,
                )
                .await?;
        }
        Ok(())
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

    /// Gives its metadata.
    async fn create(&self, secret: Value) -> Result<Value> {
        let resource = Resource::builtin("", "Secret");
        let mut created = match self
            .cluster
            .create(&resource, &secret, WriteOptions::REAL)
            .await
        {
            // The reply to an earlier try may have been lost. Another run's description has another time.
            Err(error) if error.is_conflict() => {
                let live = self
                    .cluster
                    .get(&resource, &secret.id())
                    .await
                    .ok()
                    .flatten();
                let is_ours = |live: &Value| {
                    live["data"] == secret["data"]
                        && live.annotation(DESCRIPTION) == secret.annotation(DESCRIPTION)
                };
                live.filter(is_ours).ok_or(error)?
            }
            created => created?,
        };
        created.take_at(&["data"]);
        Ok(created)
    }

    fn part(
        &self,
        number: u32,
        part: usize,
        bytes: &[u8],
        labels: &BTreeMap<String, String>,
    ) -> Value {
        let (id, data) = (
            self.part_id(number, part),
            json!({KEY: STANDARD.encode(bytes)}),
        );
        let mut secret =
            secret_of_history("kstack.dev/revision", &id.namespace, &id.name, labels, data);
        secret.put(&["immutable"], true);
        secret.set_label(HISTORY_OF, &self.stack.name);
        secret.set_label(NUMBER, &number.to_string());
        secret
    }
}
