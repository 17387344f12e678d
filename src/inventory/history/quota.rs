//! How many more Secrets a namespace may have.

use crate::cluster::{Cluster, Error, Query, Resource};
use serde_json::Value;

/// `None` if there is no limit, or none that can be read.
pub async fn room_for_secrets(cluster: &Cluster, namespace: &str) -> Option<i64> {
    let query = Query::new(&Resource::builtin("", "ResourceQuota"), namespace);
    let quotas = cluster.list(&query).await.ok()?;
    quotas
        .iter()
        .flat_map(|quota| ["secrets", "count/secrets"].map(|name| room(quota, name)))
        .flatten()
        .min()
}

fn room(quota: &Value, name: &str) -> Option<i64> {
    let count = |amount: &Value| {
        // The server writes 1000 as 1k.
        let text = amount.as_str()?.replace('k', "000");
        text.parse::<i64>().ok()
    };
    Some(count(&quota["spec"]["hard"][name])? - count(&quota["status"]["used"][name]).unwrap_or(0))
}

pub fn is_exceeded(error: &Error) -> bool {
    error
        .status()
        .is_some_and(|status| status.message.contains("exceeded quota: "))
}
