//! Finding the objects whose status is asked for, and those that should be there and are not.

use crate::{
    cluster::{Error, Wanted},
    deploy::engine::{Context, Event, reading, ttl},
    inventory::{InventoryClient, ReadError, Record, Stack, listing, members},
    manifest::{ClusterName, GroupKind, ObjectId, text::some_of},
    ownership::marks,
    plan::{Directives, LiveObject, Plan, Unfinished, hook},
};
use anyhow::{Context as _, Result, bail};
use serde_json::Value;
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

pub struct StatusTarget {
    pub wanted: Wanted,
    /// `None` is an object that may yet appear.
    pub live: Option<Arc<Value>>,
    /// `None` takes them from the object, whenever it appears.
    pub directives: Option<Directives>,
}

impl StatusTarget {
    fn of_live(object: LiveObject) -> Self {
        let id = object.id();
        let LiveObject { resource, body, .. } = object;
        let (directives, _problems) = Directives::read(&body);
        Self {
            wanted: (resource, id),
            live: Some(Arc::new(body)),
            directives: Some(directives),
        }
    }
}

#[derive(Default)]
pub struct StatusTargets {
    pub found: Vec<StatusTarget>,
    /// Members that nothing is about to create, each with what is known of it.
    pub missing: Vec<(ObjectId, String)>,
    /// Members in a cluster that is out of reach, each with the reason.
    pub unknown: Vec<(ObjectId, String)>,
    /// The stack's record, if a deletion has begun and not ended.
    pub partly_deleted: Option<ObjectId>,
    /// Why some members may have been left out.
    pub errors: Vec<ReadError>,
}

pub async fn of_input(context: Context<'_>, plan: &Plan) -> Result<StatusTargets> {
    let mut status_targets = StatusTargets::default();
    for (object, live) in plan.objects().zip(reading::input(context, plan).await?) {
        if let Err(Error::Unreached(why)) = live {
            status_targets.add_unknown(object.id(), why);
            continue;
        }
        let live = live.with_context(|| format!("cannot read {}", object.id()))?;
        status_targets.found.push(StatusTarget {
            wanted: object.handle.wanted(),
            live: live.map(|live| Arc::new(live.body)),
            directives: Some(object.directives.clone()),
        });
    }
    Ok(status_targets)
}

pub async fn of_stack(context: Context<'_>, stack: &Stack) -> Result<StatusTargets> {
    let cluster_handle = context.home;
    let Some(mut record) = InventoryClient::new(stack, &cluster_handle.cluster)
        .read()
        .await?
    else {
        bail!(listing::not_found(stack, &context.home.cluster).await)
    };
    record.agree_with(context.remotes, &|text| context.warn(text))?;
    let members = members::read(
        stack,
        context.home,
        context.remotes,
        Some(&record),
        &Plan::default(),
    )
    .await;
    let unseen = record
        .member_list
        .current
        .iter()
        .filter(|id| !members.objects.contains_key(id));
    let mut unseen_by_cluster: BTreeMap<&ClusterName, Vec<&ObjectId>> = BTreeMap::new();
    for id in unseen {
        unseen_by_cluster.entry(&id.cluster).or_default().push(id);
    }
    let mut status_targets = StatusTargets {
        found: members
            .objects
            .into_values()
            // What a hook has left says nothing of how the stack is now.
            .filter(|member| {
                !hook::is_hook(&member.body) || record.member_list.current.contains(&member.id())
            })
            .map(StatusTarget::of_live)
            .collect(),
        errors: members.unread.errors,
        partly_deleted: (record.stack_state.unfinished == Some(Unfinished::Delete))
            .then(|| stack.record_id()),
        ..StatusTargets::default()
    };
    if record.member_list.has_unlisted && status_targets.errors.is_empty() {
        status_targets.add_empty_kinds(stack, &record);
    }
    for (cluster, unseen) in unseen_by_cluster {
        match context.cluster_handle_of(cluster) {
            Ok(cluster_handle) => {
                status_targets
                    .account_for(
                        &unseen,
                        &members.unlisted,
                        context.at(&cluster_handle),
                        stack,
                        &record,
                    )
                    .await
            }
            Err(obstacle) => {
                for id in unseen {
                    status_targets.add_unknown(id, obstacle.to_string());
                }
            }
        }
    }
    Ok(status_targets)
}

impl StatusTargets {
    fn add_unknown(&mut self, id: &ObjectId, why: String) {
        if !self
            .errors
            .iter()
            .any(|error| error.cluster_out_of_reach() == Some(&id.cluster))
        {
            let cluster = id.cluster.clone();
            self.errors.push(ReadError::OutOfReach { cluster, why });
        }
        self.unknown.push((
            id.clone(),
            format!("cluster {} was not reached", id.cluster),
        ));
    }

    /// A record of format 1 names only kinds, so a kind with no member left is all that can be missed.
    fn add_empty_kinds(&mut self, stack: &Stack, record: &Record) {
        let present: HashSet<GroupKind> = self
            .found
            .iter()
            .map(|status_target| status_target.wanted.1.group_kind())
            .collect();
        for kind in stack
            .recorded_kinds(record)
            .iter()
            .filter(|kind| !present.contains(kind))
        {
            let id = ObjectId::new(&kind.group, &kind.kind, "", "*");
            self.missing
                .push((id, "no member of this kind is left".into()));
        }
    }

    /// Finds out what has become of members that were not among the stack's objects.
    async fn account_for(
        &mut self,
        unseen: &[&ObjectId],
        unlisted: &[ObjectId],
        context: Context<'_>,
        stack: &Stack,
        record: &Record,
    ) {
        let cluster = &context.cluster_handle.cluster;
        let catalog = context.cluster_handle.catalog();
        let mut wanted = Vec::new();
        for id in unseen.iter().copied().cloned() {
            match catalog.served(&id.group_kind()) {
                Ok(Some(resource)) => wanted.push((resource.clone(), id)),
                Ok(None) => self.missing.push((id, "its kind is not served".into())),
                // Among the errors already.
                Err(_) => {}
            }
        }
        let facts = &record.member_list.facts;
        let is_being_applied = record.holder(context.home.cluster.now()).is_some();
        let mut found = cluster.get_many(wanted.clone()).await;
        let mut moved: HashMap<marks::Owner, Vec<ObjectId>> = HashMap::new();
        for (resource, id) in wanted {
            match found.remove(&id).unwrap_or(Ok(None)) {
                Err(error) => self.errors.push(ReadError::Get {
                    id: id.into(),
                    error,
                }),
                Ok(Some(_)) if !is_being_applied && unlisted.contains(&id) => self
                    .missing
                    .push((id, "a copy that someone else made has its name".into())),
                Ok(Some(body)) if is_being_applied || stack.has_marked(&body, &id.cluster) => {
                    self.found.push(StatusTarget::of_live(LiveObject {
                        cluster: id.cluster,
                        resource,
                        body,
                    }));
                }
                Ok(Some(body)) => match marks::owner(&body) {
                    Some(owner) => moved.entry(owner).or_default().push(id),
                    None => self
                        .missing
                        .push((id, "an object outside the stack has its name".into())),
                },
                Ok(None) if is_being_applied => {
                    self.found.push(StatusTarget {
                        wanted: (resource, id),
                        live: None,
                        directives: None,
                    });
                }
                Ok(None) if ttl::last_run(facts, &id).is_some() => {
                    let note = match ttl::unknown_end(facts, &id) {
                        Some(why) => format!("{id} is unchecked: {why}"),
                        None => format!("{id} has run, and its TTL has removed it"),
                    };
                    context.emit(Event::Note(&note));
                }
                Ok(None) => self
                    .missing
                    .push((id, "it does not exist; an apply creates it".into())),
            }
        }
        for (owner, ids) in moved {
            let name =
                listing::name_of(&owner, &context.home.cluster, &stack.record_id().namespace).await;
            // A member that has moved is no fault, but a stack that has none left is not ready.
            if self.found.is_empty() {
                self.missing.extend(
                    ids.into_iter()
                        .map(|id| (id, format!("it now belongs to {name}"))),
                );
            } else {
                context.emit(Event::Note(&format!("Now in {name}: {}", some_of(&ids, 5))));
            }
        }
    }
}
