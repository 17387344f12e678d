//! Keeping the history within a quota on Secrets, with the room that the input needs left free.

use super::state::LiveState;
use crate::{
    cluster::{Cluster, Resource},
    deploy::engine::{Context, trim},
    inventory::{ApplySet, History, SecretValues, last_good, quota},
    manifest::ObjectId,
    plan::Plan,
};
use anyhow::{Result, ensure};
use futures::future::join_all;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};
use tokio::time::{sleep, timeout};

/// How long a quota may take to count a deletion.
const CATCHING_UP: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(200);

/// The Secrets that the input will create.
pub struct NewSecrets {
    /// By namespace.
    counts: BTreeMap<ObjectId, usize>,
    /// The namespaces that it will create too, and give no quota.
    fresh_namespaces: BTreeSet<ObjectId>,
}

impl NewSecrets {
    pub fn of(plan: &Plan, live_state: &LiveState) -> Self {
        let new = plan.nodes.written().filter(|(position, object)| {
            object.id().is_secret() && live_state.object(*position).is_none()
        });
        let mut counts = BTreeMap::new();
        for id in BTreeSet::from_iter(new.map(|(_, object)| object.id())) {
            *counts.entry(id.namespace_id()).or_default() += 1;
        }
        let absent = plan.nodes.inputs().filter(|(position, object)| {
            object.id().is_namespace() && live_state.object(*position).is_none()
        });
        let mut fresh_namespaces =
            BTreeSet::from_iter(absent.map(|(_, object)| object.id().clone()));
        for quota in plan
            .objects()
            .filter(|object| object.id().is("", "ResourceQuota"))
        {
            fresh_namespaces.remove(&quota.id().namespace_id());
        }
        Self {
            counts,
            fresh_namespaces,
        }
    }

    pub fn is_fresh(&self, namespace: &ObjectId) -> bool {
        self.fresh_namespaces.contains(namespace)
    }

    /// Whether a Secret of kept values can be made there now, and leave the input its room.
    pub async fn leave_room(&self, context: Context<'_>, namespace: &ObjectId) -> bool {
        let Some(needed) = self.counts.get(namespace) else {
            return true;
        };
        let Ok(handle) = context.cluster_handle_of(&namespace.cluster) else {
            return false;
        };
        let resource = Resource::builtin("", "Namespace");
        let (room, live) = tokio::join!(
            quota::room_for_secrets(&handle.cluster, &namespace.name),
            handle.cluster.get(&resource, namespace),
        );
        lack(room, needed + 1) == 0 && matches!(live, Ok(Some(_)))
    }

    /// In the record's namespace.
    pub fn beside(&self, set: &ApplySet) -> usize {
        self.counts
            .get(&set.parent_id().namespace_id())
            .copied()
            .unwrap_or(0)
    }
}

pub struct Need<'a> {
    /// Of the new revision.
    pub parts: usize,
    pub new_secrets: &'a NewSecrets,
    /// What a refusal has shown to be lacking, under a quota that cannot be read.
    pub hidden_lack: usize,
}

pub fn lack(room: Option<i64>, needed: usize) -> usize {
    room.map_or(0, |room| usize::try_from(needed as i64 - room).unwrap_or(0))
}

/// The other namespaces in which kept values take room that the input needs, each with how much is lacking.
async fn lacks_elsewhere(
    context: Context<'_>,
    history: &History,
    new_secrets: &NewSecrets,
) -> Vec<(ObjectId, usize)> {
    let with_values = history.value_keys(|_| true).unwrap_or_default();
    let lacks = with_values.into_keys().map(async |namespace| {
        let needed = *new_secrets.counts.get(&namespace)?;
        let handle = context.cluster_handle_of(&namespace.cluster).ok()?;
        let lack = lack(
            quota::room_for_secrets(&handle.cluster, &namespace.name).await,
            needed,
        );
        (lack > 0).then_some((namespace, lack))
    });
    join_all(lacks).await.into_iter().flatten().collect()
}

pub async fn is_short_elsewhere(
    context: Context<'_>,
    history: &History,
    new_secrets: &NewSecrets,
) -> bool {
    !lacks_elsewhere(context, history, new_secrets)
        .await
        .is_empty()
}

/// Removes the oldest of what the history holds. It fails if the new revision does not fit even so.
pub async fn make(
    context: Context<'_>,
    set: &ApplySet,
    history: &History,
    need: Need<'_>,
) -> Result<()> {
    for (namespace, lack) in lacks_elsewhere(context, history, need.new_secrets).await {
        let handle = context.cluster_handle_of(&namespace.cluster)?;
        let values = SecretValues::list(&handle, set, &namespace).await?;
        if values.size() >= lack {
            context.warn(&format!("the input needs the quota of {namespace}, so earlier values of its Secrets are dropped"));
            values.remove_oldest(lack).await?;
            await_room(
                &handle.cluster,
                &namespace.name,
                need.new_secrets.counts[&namespace],
            )
            .await;
        }
    }
    let cluster = &context.home.cluster;
    let room = quota::room_for_secrets(cluster, &set.namespace).await;
    let for_input = need.new_secrets.beside(set);
    let lacking = lack(room, for_input + need.parts).max(need.hidden_lack);
    let revisions = history.revisions()?;
    let good = last_good(&revisions).map(|good| good.number);
    let fits = history.size(|number| Some(number) != good) >= lacking;
    // The last good revision goes only for the input's sake, and only if that helps.
    let lacking = match lack(room, for_input) {
        _ if fits => lacking,
        lacking if lacking <= history.size(|_| true) => lacking,
        _ => 0,
    };
    let mut going = BTreeSet::new();
    let oldest_first = revisions
        .iter()
        .map(|revision| revision.number)
        .filter(|number| Some(*number) != good);
    for number in oldest_first.chain(good) {
        if history.size(|number| going.contains(&number)) < lacking {
            going.insert(number);
        }
    }
    if !going.is_empty() {
        let is_kept =
            |number| !going.contains(&number) && revisions.iter().any(|own| own.number == number);
        trim::keep_only(context, set, history, is_kept).await?;
        await_room(
            cluster,
            &set.namespace,
            for_input + if fits { need.parts } else { 0 },
        )
        .await;
    }
    ensure!(
        fits,
        "the quota on Secrets in namespace {} leaves no room for it",
        set.namespace
    );
    Ok(())
}

async fn await_room(cluster: &Cluster, namespace: &str, needed: usize) {
    let polling = async {
        loop {
            sleep(POLL).await;
            match quota::room_for_secrets(cluster, namespace).await {
                None => return sleep(CATCHING_UP / 10).await,
                room if lack(room, needed) == 0 => return,
                Some(_) => {}
            }
        }
    };
    // The write that follows says what is wrong.
    let _ = timeout(CATCHING_UP, polling).await;
}
