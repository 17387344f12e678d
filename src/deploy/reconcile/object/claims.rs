//! Bringing the claims that a StatefulSet has made up to its templates, which Kubernetes uses only for new ones.

use crate::{
    cluster::{Patch, Resource, WriteOptions},
    deploy::engine::{ClusterWaiter, Event, ObjectError, Outcome},
    manifest::{Json, Object, ObjectId, quantity, text::some_of},
    readiness::{Goal, Readiness, Writing},
};
use futures::future::try_join_all;
use serde_json::{Value, json};
use std::{collections::BTreeMap, sync::Arc};

/// Far more than any StatefulSet has, and a bound on what a typing error can cost.
const MOST_REPLICAS: u64 = 1000;

pub fn has_templates(object: &Value) -> bool {
    !object["spec"]["volumeClaimTemplates"].items().is_empty()
        && object.id().is("apps", "StatefulSet")
}

fn size(claim: &Value) -> &str {
    claim["spec"]["resources"]["requests"]["storage"].text()
}

/// Asks for the new sizes, says in the outcome what stays as it is, and gives the claims that should reach those sizes.
pub async fn grow(
    at: ClusterWaiter<'_>,
    set: &Value,
    is_preview: bool,
    outcome: &mut Outcome,
) -> Result<Vec<Value>, ObjectError> {
    let (cluster, resource) = (
        &at.context.cluster_handle.cluster,
        Resource::builtin("", "PersistentVolumeClaim"),
    );
    let (spec, mut templates) = (&set["spec"], BTreeMap::new());
    let (first, replicas) = (
        spec["ordinals"]["start"].as_u64().unwrap_or(0),
        spec["replicas"].as_u64().unwrap_or(1),
    );
    for template in spec["volumeClaimTemplates"].items() {
        for ordinal in (first..=u64::MAX).take(replicas.min(MOST_REPLICAS) as usize) {
            let name = format!("{}-{}-{ordinal}", template.name(), set.name());
            templates.insert(
                ObjectId::new("", "PersistentVolumeClaim", set.namespace(), &name),
                template,
            );
        }
    }
    let wanted = templates.keys().map(|id| (resource.clone(), id.clone()));
    let mut found = at
        .context
        .stop
        .unless(cluster.get_many(wanted.collect()))
        .await
        .map_err(ObjectError::not_started)?;
    let (mut growing, mut asked, mut left) =
        (Vec::new(), Vec::new(), BTreeMap::<String, Vec<&str>>::new());
    for (id, template) in &templates {
        // Whoever may not read claims has no say in them either.
        let Some(Ok(Some(mut claim))) = found.remove(id) else {
            continue;
        };
        let mut reasons = Vec::new();
        for key in ["storageClassName", "accessModes", "volumeMode"] {
            let (wanted, present) = (&template["spec"][key], &claim["spec"][key]);
            if !wanted.is_null() && wanted != present {
                reasons.push(format!("{key} stays {present}"));
            }
        }
        let (wanted, present) = (
            quantity::magnitude(size(template)),
            quantity::magnitude(size(&claim)),
        );
        if wanted > present {
            let patch = json!({"metadata": {"uid": claim.uid()}, "spec": {"resources": {"requests": {"storage": size(template)}}}});
            let options = WriteOptions {
                dry_run: is_preview,
                ..WriteOptions::REAL
            };
            let patching = at
                .context
                .stop
                .finishing(cluster.patch(&resource, id, Patch::Merge(&patch), options))
                .await;
            match patching.map_err(|stopped| {
                ObjectError::stopped(stopped, format!("{} was not grown", id.short()))
            })? {
                Ok(grown) => {
                    claim = grown;
                    asked.push(id.name.as_str());
                }
                Err(error) if error.is_refusal() => {
                    let why = error.to_string();
                    let why = why
                        .split_once("forbidden: ")
                        .map_or(why.as_str(), |(_, why)| why);
                    reasons.push(format!("the size stays {}: {why}", size(&claim)));
                }
                Err(error) => {
                    return Err(ObjectError::failed(format!(
                        "cannot grow {}: {error}",
                        id.short()
                    )));
                }
            }
        } else if wanted < present {
            reasons.push(format!(
                "the size stays {}, since a claim cannot shrink",
                size(&claim)
            ));
        }
        if !reasons.is_empty() {
            left.entry(reasons.join(", and "))
                .or_default()
                .push(&id.name);
        }
        let capacity = quantity::magnitude(claim["status"]["capacity"]["storage"].text());
        if capacity.is_some() && capacity < quantity::magnitude(size(&claim)) && wanted >= present {
            growing.push(claim);
        }
    }
    if !asked.is_empty() {
        outcome.message = format!("its claims grow: {}", some_of(asked, 3));
    }
    let caveats = left
        .into_iter()
        .map(|(why, names)| format!("in its claims {}, {why}", some_of(names, 3)));
    let caveats = Vec::from_iter(outcome.write.caveat.take().into_iter().chain(caveats));
    outcome.write.caveat = (!caveats.is_empty()).then(|| caveats.join("; "));
    Ok(growing)
}

pub async fn until_grown(
    at: ClusterWaiter<'_>,
    set: &ObjectId,
    claims: Vec<Value>,
) -> Result<(), ObjectError> {
    if claims.is_empty() {
        return Ok(());
    }
    let resource = &Resource::builtin("", "PersistentVolumeClaim");
    let wanted = claims.iter().map(|claim| (resource.clone(), claim.id()));
    let waiter = &at
        .context
        .waiter(&at.context.cluster_handle.catalog(), wanted.collect());
    let waits = claims.into_iter().map(async |claim| {
        let (claim, name) = (Arc::new(claim.clone()), claim.id().short());
        let goal = Goal {
            resource,
            id: &claim.id(),
            writing: Writing::Untouched,
            judge: &|now| Readiness::of_same(claim.uid(), now, |now| waiter.judge(now)),
            is_final: &|_| false,
            on_waiting: &|reason| {
                at.context.emit(Event::Waiting {
                    id: set,
                    reason: &format!("{name}: {reason}"),
                })
            },
        };
        waiter
            .until(goal, Some(claim.clone()))
            .await
            .map_err(|unready| ObjectError::from(unready).after(&name))
    });
    try_join_all(waits).await.map(drop)
}
