//! Asking member clusters whether an edit has reached them, for the kinds whose binding does not say.

use crate::{
    cluster::{Cluster, Resource},
    manifest::{APPLIED, Json, Object},
    readiness::verdict::Readiness,
};
use futures::{StreamExt, stream};
use serde_json::Value;
use std::collections::HashSet;

const PARALLEL: usize = 8;

/// The members that have been seen to have the edit.
#[derive(Default)]
pub struct Arrivals(HashSet<String>);

impl Arrivals {
    pub async fn check(
        &mut self,
        cluster: &Cluster,
        resource: &Resource,
        template: &Value,
        members: Vec<String>,
    ) -> Readiness {
        let open: Vec<String> = members
            .into_iter()
            .filter(|name| !self.0.contains(name))
            .collect();
        let id = template.id();
        let reads = stream::iter(open)
            .map(async |name| (cluster.get_in_member(&name, resource, &id).await, name));
        let mut copies = std::pin::pin!(reads.buffered(PARALLEL));
        while let Some((copy, name)) = copies.next().await {
            match copy {
                Ok(copy) if has_arrived(template, &copy) => _ = self.0.insert(name),
                Ok(_) if template.annotation(APPLIED).is_some() => {
                    return Readiness::Waiting(format!(
                        "member {name}: it does not have this change yet"
                    ));
                }
                Ok(_) => {
                    return Readiness::Unchecked(format!(
                        "its copy in member {name} differs, by an override or because this change has not arrived"
                    ));
                }
                Err(error) => {
                    return Readiness::Unchecked(format!(
                        "Karmada does not report whether this edit has arrived, and member {name} cannot be asked: {error}"
                    ));
                }
            }
        }
        Readiness::Ready
    }
}

/// A stack's member has a digest of its manifest, which no override touches.
fn has_arrived(template: &Value, copy: &Value) -> bool {
    if let Some(digest) = template.annotation(APPLIED) {
        return copy.annotation(APPLIED) == Some(digest);
    }
    let is_content = |key: &str| !["metadata", "status"].contains(&key);
    let has_labels = template["metadata"]["labels"]
        .entries()
        .all(|(key, value)| copy["metadata"]["labels"][key] == *value);
    has_labels
        && template
            .entries()
            .all(|(key, value)| !is_content(key) || copy[key] == *value)
}
