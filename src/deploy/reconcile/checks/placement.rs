//! Where an edit of a Karmada propagation policy would move things.

use crate::{
    cluster::Query,
    deploy::{
        engine::{Context, PlacementChange},
        reconcile::state::LiveState,
    },
    manifest::{ClusterName, GroupKind},
    plan::Plan,
    readiness::{karmada::placement, policy},
};
use serde_json::Value;
use std::collections::HashMap;

/// The fields of a placement that choose members. Karmada fills in defaults for the others.
const CHOOSING: [&str; 2] = ["clusterAffinity", "clusterAffinities"];

/// Only those that the members' names and labels settle.
pub async fn changes(
    context: Context<'_>,
    plan: &Plan,
    live_state: &LiveState,
) -> Vec<PlacementChange> {
    let (mut changes, mut members) = (Vec::new(), HashMap::new());
    for (position, object) in plan.nodes.inputs() {
        let id = object.id();
        let is_settled =
            policy::is_propagation_policy(id) && object.directives.substitutions.is_empty();
        let Some(live) = live_state.object(position).filter(|_| is_settled) else {
            continue;
        };
        let [before, after] = [&**live, &object.body].map(|own| &own["spec"]["placement"]);
        if CHOOSING.iter().all(|field| before[field] == after[field]) {
            continue;
        }
        if !members.contains_key(&id.cluster) {
            members.insert(&id.cluster, members_of(context, &id.cluster).await);
        }
        let targets = |own| placement::targets(own, members[&id.cluster].as_deref()?);
        let (before, Some(after)) = (targets(before), targets(after)) else {
            continue;
        };
        // Wherever things are now, they cannot stay if no member is left.
        let is_unsettled = before.is_none();
        let before = before.unwrap_or_default();
        let is_change = if is_unsettled {
            after.is_empty()
        } else {
            before != after
        };
        if is_change {
            changes.push(PlacementChange {
                policy: id.clone(),
                added: &after - &before,
                dropped: &before - &after,
                leaves_all: after.is_empty(),
            });
        }
    }
    changes
}

async fn members_of(context: Context<'_>, cluster: &ClusterName) -> Option<Vec<Value>> {
    let handle = context.cluster_handle_of(cluster).ok()?;
    let query = Query::new(
        handle
            .catalog()
            .find(&GroupKind::new(policy::MEMBERS_GROUP, "Cluster"), None)?,
        "",
    );
    let listed = handle.cluster.list(&query).await;
    listed
        .inspect_err(|error| {
            context.warn(&format!(
                "cannot tell which members a placement adds and drops: {error}"
            ))
        })
        .ok()
}
