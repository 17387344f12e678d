//! Taking a deployed release over from Helm, whose record of it is a Secret for each of its revisions.

use super::{applyset::ApplySet, history::HISTORY_OF, stack::Stack};
use crate::{
    cluster::{Attempt, Cluster, ClusterHandle, Error, Patch, Query, Resource, WriteOptions},
    manifest::{
        Json, Object, ObjectId,
        read::{Input, MAX_FILE_BYTES},
    },
    ownership::marks,
    plan::{LiveObject, Plan},
};
use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::read::GzDecoder;
use serde_json::{Value, json};
use std::{collections::BTreeSet, fmt, io::Read};

pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
/// In place of `helm`, by which Helm finds its records.
const RETIRED: &str = "kstack-retired";

#[derive(Clone)]
pub struct Release {
    name: String,
    namespace: String,
    records: Vec<ObjectId>,
    /// What it has applied since it was last deployed. A cluster-scoped object may have a namespace here.
    objects: BTreeSet<ObjectId>,
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Helm release {}/{}", self.namespace, self.name)
    }
}

impl Release {
    /// Takes `NAME` or `NAMESPACE/NAME`. `None` if the release has been retired already.
    pub async fn find(
        cluster: &Cluster,
        text: &str,
        default_namespace: &str,
        plan: &Plan,
    ) -> Result<Option<Self>> {
        let (namespace, name) = text.split_once('/').unwrap_or((default_namespace, text));
        let mut release = Self {
            name: name.into(),
            namespace: namespace.into(),
            records: Vec::new(),
            objects: BTreeSet::new(),
        };
        let resource = Resource::builtin("", "Secret");
        let query = Query::new(&resource, namespace)
            .labelled(&format!("owner in (helm,{RETIRED})"))
            .metadata_only();
        let mut records = cluster
            .list(&query)
            .await
            .with_context(|| format!("cannot read {release}"))?;
        records.retain(|record| record.label("name") == Some(name));
        ensure!(
            !records.is_empty(),
            "there is no {release}; `helm list -A` lists them, and NAMESPACE/NAME names one elsewhere"
        );
        records.retain(|record| record.label("owner") == Some("helm"));
        records.sort_by_key(revision_of);
        let Some(status) = records
            .last()
            .map(|last| last.label("status").unwrap_or_default())
        else {
            return Ok(None);
        };
        let deployed = records
            .iter()
            .rposition(|record| record.label("status") == Some("deployed"));
        let Some(deployed) = deployed.filter(|_| ["deployed", "failed"].contains(&status)) else {
            bail!("{release} is {status}, and only a deployed release can be taken over");
        };
        // A failed upgrade may have added objects.
        for record in &records[deployed..] {
            let secret = cluster.get(&resource, &record.id()).await?;
            let secret =
                secret.with_context(|| format!("{} has just been deleted", record.id()))?;
            for manifest in manifests_of(&secret)? {
                let id = manifest.id();
                let namespace = if id.namespace.is_empty() {
                    namespace.into()
                } else {
                    id.namespace.clone()
                };
                release.objects.insert(ObjectId { namespace, ..id });
            }
        }
        release.records = records.iter().map(Object::id).collect();
        ensure!(
            release.objects.is_empty()
                || release
                    .placed(plan)
                    .any(|(_, id)| plan.object(&id).is_some()),
            "the input has none of the objects of {release}; is it rendered with that name, and applied with -n {namespace}?"
        );
        Ok(Some(release))
    }

    fn placed(&self, plan: &Plan) -> impl Iterator<Item = (std::sync::Arc<Resource>, ObjectId)> {
        self.objects.iter().filter_map(|id| {
            let resource = plan.catalogs.find(id, None)?.clone();
            let namespace = if resource.namespaced {
                id.namespace.clone()
            } else {
                String::new()
            };
            Some((
                resource,
                ObjectId {
                    namespace,
                    ..id.clone()
                },
            ))
        })
    }

    /// Its objects that the input does not have, as they will be once they are marked as members.
    pub async fn dropped_by(
        &self,
        plan: &Plan,
        cluster_handle: &ClusterHandle,
        stack: &Stack,
        manager: &str,
    ) -> Result<Vec<LiveObject>, Error> {
        let wanted: Vec<_> = self
            .placed(plan)
            .filter(|(_, id)| plan.object(id).is_none())
            .collect();
        let mut found = cluster_handle.cluster.get_many(wanted.clone()).await;
        let mut dropped = Vec::new();
        for (resource, id) in wanted {
            let Some(body) = found.remove(&id).transpose()?.flatten() else {
                continue;
            };
            let is_its_own = body.annotation(RELEASE_NAME) == Some(&self.name)
                && body.annotation(RELEASE_NAMESPACE) == Some(&self.namespace);
            let mut object = LiveObject {
                cluster: cluster_handle.name.clone(),
                resource,
                body,
            };
            if is_its_own && marks::owner(&object.body).is_none() && !plan.spares(&object) {
                marks::mark(
                    &mut object.body,
                    Some(&stack.as_owner(&cluster_handle.name)),
                    None,
                    manager,
                );
                dropped.push(object);
            }
        }
        Ok(dropped)
    }

    /// Hides its records from Helm. They have the release's values, so they stay for as long as the stack does.
    pub async fn retire(&self, cluster: &Cluster, stack: &ApplySet) -> Result<(), Error> {
        // In another namespace, the label would give them to a namesake of the stack.
        let history_of = (self.namespace == stack.namespace).then_some(&stack.name);
        let patch = json!({"metadata": {"labels": {"owner": RETIRED, HISTORY_OF: history_of}}});
        for record in &self.records {
            cluster
                .patch(
                    &Resource::builtin("", "Secret"),
                    record,
                    Patch::Merge(&patch),
                    WriteOptions::REAL,
                )
                .await?;
        }
        Ok(())
    }
}

/// Gives the objects that [`Release::dropped_by`] has found their marks.
pub async fn mark_as_members(
    cluster: &Cluster,
    helm_leftovers: &[LiveObject],
    manager: &str,
) -> Result<()> {
    for LiveObject { resource, body, .. } in helm_leftovers {
        let mut seen = body.clone();
        loop {
            let attempt = cluster
                .merge_over(resource, &seen, marks::of(body), WriteOptions::by(manager))
                .await;
            match attempt.with_context(|| format!("cannot take {} over from Helm", body.id()))? {
                Attempt::Outdated { now: Some(now), .. }
                    if now.uid() == body.uid() && marks::owner(&now).is_none() =>
                {
                    seen = now
                }
                Attempt::Outdated { .. } | Attempt::Done(_) => break,
            }
        }
    }
    Ok(())
}

/// The number and the objects of a release's deployed revision, which Helm's next upgrade compares with.
pub async fn last_deployed(
    cluster: &Cluster,
    namespace: &str,
    name: &str,
) -> Result<Option<(u32, Vec<Value>)>> {
    let query = Query::new(&Resource::builtin("", "Secret"), namespace)
        .labelled(&format!("owner=helm,status=deployed,name={name}"));
    let records = cluster.list(&query).await?;
    let Some(newest) = records.iter().max_by_key(|record| revision_of(record)) else {
        return Ok(None);
    };
    Ok(Some((
        revision_of(newest).unwrap_or(1),
        manifests_of(newest)?,
    )))
}

fn revision_of(record: &Value) -> Option<u32> {
    record.label("version")?.parse().ok()
}

fn manifests_of(record: &Value) -> Result<Vec<Value>> {
    let text = manifest_text(record)
        .with_context(|| format!("{} is no record of a release", record.id()))?;
    let mut input = Input::default();
    input.add_text(&record.id().short(), &text);
    let all = input.manifests.into_iter().chain(input.local);
    Ok(all.map(|manifest| manifest.body).collect())
}

/// Helm stores JSON in gzip in base64, inside the Secret's own base64.
fn manifest_text(secret: &Value) -> Option<String> {
    let packed = STANDARD
        .decode(STANDARD.decode(secret["data"]["release"].text()).ok()?)
        .ok()?;
    let mut json = Vec::new();
    GzDecoder::new(packed.as_slice())
        .take(MAX_FILE_BYTES)
        .read_to_end(&mut json)
        .ok()?;
    let release: Value = serde_json::from_slice(&json).ok()?;
    Some(release["manifest"].text().into())
}
