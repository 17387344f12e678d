//! Removing revisions, with the Secrets' values that only they need.

use super::context::Context;
use crate::inventory::{ApplySet, History, SecretValues};
use anyhow::Result;
use futures::future::join_all;

/// The values go first, since only the revisions say where they are.
pub async fn keep_only(
    context: Context<'_>,
    set: &ApplySet,
    history: &History,
    is_kept: impl Fn(u32) -> bool,
) -> Result<()> {
    remove_values(context, set, history, &is_kept).await?;
    Ok(history.remove(|number| !is_kept(number)).await?)
}

pub async fn remove_values(
    context: Context<'_>,
    set: &ApplySet,
    history: &History,
    is_kept: &impl Fn(u32) -> bool,
) -> Result<()> {
    let all = history.value_keys(|_| true)?;
    let mut needed = history.value_keys(is_kept)?;
    needed.retain(|namespace, keys| all.get(namespace) != Some(keys));
    let removals = needed.iter().map(async |(namespace, keys)| {
        // A cluster that has left the stack is no longer bound.
        let Ok(handle) = context.cluster_handle_of(&namespace.cluster) else {
            return;
        };
        let removing = async {
            SecretValues::list(&handle, set, namespace)
                .await?
                .retain(keys)
                .await
        };
        if let Err(error) = removing.await {
            context.warn(&format!(
                "earlier values of the Secrets in {namespace} may remain there: {error}"
            ));
        }
    });
    join_all(removals).await;
    Ok(())
}
