//! Asking member clusters whether their copy of a template has gone.

use super::binding;
use crate::{
    cluster::{Cluster, Error, Resource},
    manifest::Object,
    readiness::verdict::{Readiness, deletion_progress},
};
use futures::{StreamExt, stream};
use serde_json::Value;
use std::collections::BTreeSet;

const PARALLEL: usize = 8;
/// An object without it is the member's own, which Karmada leaves alone.
const TEMPLATE_UID: &str = "resourcetemplate.karmada.io/uid";

/// A member that is down keeps the copy, so that is waited for.
pub async fn of_deleted(
    cluster: &Cluster,
    resource: &Resource,
    template: &Value,
    members: &mut BTreeSet<String>,
) -> Readiness {
    check(cluster, resource, template, members, |error| {
        !error.is_refusal()
    })
    .await
}

/// A placement often leaves a member just because it is down, so that is not waited for.
pub async fn of_moved(
    cluster: &Cluster,
    resource: &Resource,
    template: &Value,
    members: &mut BTreeSet<String>,
) -> Readiness {
    check(cluster, resource, template, members, |_| false).await
}

/// Takes those that have no copy out of `members`.
async fn check(
    cluster: &Cluster,
    resource: &Resource,
    template: &Value,
    members: &mut BTreeSet<String>,
    is_awaited: fn(&Error) -> bool,
) -> Readiness {
    let id = template.id();
    let reads = stream::iter(members.clone())
        .map(async |name| (cluster.get_in_member(&name, resource, &id).await, name));
    let mut copies = std::pin::pin!(reads.buffered(PARALLEL));
    let mut verdict = Readiness::Ready;
    while let Some((copy, name)) = copies.next().await {
        match copy {
            Ok(copy) if copy.annotation(TEMPLATE_UID) == Some(template.uid()) => {
                let state = if copy.is_deleting() {
                    deletion_progress(&copy)
                } else {
                    "still there".into()
                };
                return Readiness::Waiting(format!("its copy in member {name} is {state}"));
            }
            Err(error) if !error.is_not_found() => {
                let why =
                    format!("member {name} cannot be asked whether its copy has gone: {error}");
                if is_awaited(&error) {
                    return Readiness::Waiting(why);
                }
                verdict = Readiness::Unchecked(why);
            }
            _ => _ = members.remove(&name),
        }
    }
    verdict
}

/// The members that a binding has copies in, unless it leaves them behind.
pub(super) fn holders(binding: &Value) -> BTreeSet<String> {
    if binding["spec"]["preserveResourcesOnDeletion"] == true {
        return BTreeSet::new();
    }
    binding::member_names(binding)
        .into_iter()
        .map(String::from)
        .collect()
}
