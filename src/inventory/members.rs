//! Reading the live members of a stack.

use super::{
    applyset::{self, ApplySet},
    stack::{Record, Stack},
    unread::{ReadError, Unread},
};
use crate::{
    cluster::{ClusterHandle, Query, Remotes, Resource},
    manifest::{ClusterName, GroupKind, Object, ObjectId, is_builtin, text::some_of},
    ownership::{PART_OF, marks},
    plan::{LiveObject, Plan},
};
use futures::future::join_all;
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

const LIKELY_KINDS: [&str; 8] = [
    "ConfigMap",
    "Secret",
    "Service",
    "PersistentVolumeClaim",
    "Deployment.apps",
    "StatefulSet.apps",
    "DaemonSet.apps",
    "CronJob.batch",
];

#[derive(Default)]
pub struct Members {
    pub objects: BTreeMap<ObjectId, LiveObject>,
    pub unread: Unread,
    /// Objects that have the stack's marks but that the record does not vouch for. They are never removed.
    pub unlisted: Vec<ObjectId>,
    /// Whether a kind seemed to be gone, which only a fresh catalog can confirm.
    has_unserved: bool,
}

pub fn unlisted_warning(stack: &Stack, unlisted: &[ObjectId]) -> Option<String> {
    let names = some_of(unlisted, 5);
    (!unlisted.is_empty()).then(|| {
        format!("labelled for {stack}, but not on its record or not made by it, and so left alone: {names}; `kubectl kstack repair` makes those that it made members again")
    })
}

/// Reads each member at the version that `plan` has for its kind, if it has one.
pub async fn read(
    stack: &Stack,
    home: &ClusterHandle,
    remotes: &Remotes,
    record: Option<&Record>,
    plan: &Plan,
) -> Members {
    let Some(record) = record else {
        return MemberReader::new(stack, home, plan).without_record().await;
    };
    let clusters = [ClusterName::Home]
        .into_iter()
        .chain(record.member_list.remote_clusters());
    let reads = clusters.map(async |cluster| match remotes.or_home(home, &cluster) {
        Ok(cluster_handle) => {
            MemberReader::new(stack, &cluster_handle, plan)
                .confirmed(record)
                .await
        }
        Err(obstacle) => out_of_reach(&cluster, &obstacle.to_string(), record, plan),
    });
    let mut all = Members::default();
    for mut members in join_all(reads).await {
        all.objects.append(&mut members.objects);
        all.unread.errors.append(&mut members.unread.errors);
        all.unlisted.append(&mut members.unlisted);
        all.unread.held_back.append(&mut members.unread.held_back);
    }
    all
}

/// What follows from a cluster whose members cannot be read.
fn out_of_reach(cluster: &ClusterName, why: &str, record: &Record, plan: &Plan) -> Members {
    let member_list = &record.member_list;
    let has_been_written_to = member_list.identities.contains_key(cluster);
    // An object of the input waits for its cluster by itself.
    if !has_been_written_to
        || member_list
            .ids_in(cluster)
            .all(|id| plan.object(id).is_some())
    {
        return Members::default();
    }
    let mut members = Members::default();
    members.unread.errors.push(ReadError::MembersOutOfReach {
        cluster: cluster.clone(),
        why: why.into(),
    });
    members.hold_back_for(cluster, record);
    members
}

impl Members {
    fn hold_back_for(&mut self, cluster: &ClusterName, record: &Record) {
        for id in record
            .member_list
            .cross_cluster_dependencies
            .get(cluster)
            .into_iter()
            .flatten()
        {
            self.unread.held_back.insert(
                id.clone(),
                format!("members in cluster {cluster} may depend on it, and cannot be read"),
            );
        }
    }
}

/// What an object that has a stack's label is to that stack.
#[derive(Debug, PartialEq)]
enum Belonging {
    Member,
    /// Either the record or the object's history speaks against it, but not both.
    Unlisted,
    Foreign,
}

fn belonging(stack: &Stack, record: &Record, live: &Value, cluster: &ClusterName) -> Belonging {
    if !stack.has_marked(live, cluster) {
        return Belonging::Foreign;
    }
    // A record that is a copy itself was restored from a backup, along with its members.
    let is_copy = marks::is_labelled_by_another(live, PART_OF)
        && !marks::is_labelled_by_another(&record.body, applyset::ID);
    match (
        record.member_list.covers(&live.id().in_cluster(cluster)),
        is_copy,
    ) {
        (true, false) => Belonging::Member,
        (false, true) => Belonging::Foreign,
        (true, true) | (false, false) => Belonging::Unlisted,
    }
}

/// The objects with the marks of a stack that has no record. Only the likely kinds are searched, since all could be hundreds.
pub async fn find_unrecorded(
    stack: &Stack,
    cluster_handle: &ClusterHandle,
    plan: &Plan,
) -> BTreeSet<ObjectId> {
    let Stack::ApplySet(set) = stack else {
        return BTreeSet::new();
    };
    let mut kinds: BTreeSet<GroupKind> = LIKELY_KINDS.map(GroupKind::parse).into();
    let mut namespaces = BTreeSet::from([set.namespace.clone()]);
    for object in plan
        .objects()
        .filter(|object| object.id().cluster.is_home())
    {
        kinds.insert(object.id().group_kind());
        if object.handle.resource.namespaced {
            namespaces.insert(object.id().namespace.clone());
        }
    }
    let catalog = cluster_handle.catalog();
    let lists = kinds
        .iter()
        .filter_map(|kind| catalog.find(kind, None))
        .map(async |resource| {
            let query = Query::new(resource, "")
                .labelled(&set.selector(&cluster_handle.name))
                .metadata_only();
            cluster_handle
                .cluster
                .quiet()
                .list_in(&query, &namespaces)
                .await
                .unwrap_or_default()
        });
    let labelled = join_all(lists).await.concat();
    let own = labelled.iter().filter(|live| {
        stack.has_marked(live, &cluster_handle.name)
            && !marks::is_labelled_by_another(live, PART_OF)
    });
    own.map(Object::id).collect()
}

struct MemberReader<'a> {
    stack: &'a Stack,
    cluster_handle: &'a ClusterHandle,
    versions: BTreeMap<GroupKind, &'a str>,
}

impl<'a> MemberReader<'a> {
    fn new(stack: &'a Stack, cluster_handle: &'a ClusterHandle, plan: &'a Plan) -> Self {
        let mut versions = BTreeMap::new();
        for object in plan
            .objects()
            .filter(|object| object.id().cluster == cluster_handle.name)
        {
            versions.insert(
                object.id().group_kind(),
                object.handle.resource.version.as_str(),
            );
        }
        Self {
            stack,
            cluster_handle,
            versions,
        }
    }

    async fn confirmed(&self, record: &Record) -> Members {
        let mut members = self.recorded(record).await;
        if members.has_unserved {
            match self.cluster_handle.refresh().await {
                Ok(_) => members = self.recorded(record).await,
                Err(error) => members.unread.errors.push(ReadError::Discovery {
                    cluster: self.cluster_handle.name.clone(),
                    error,
                }),
            }
        }
        let cluster = &self.cluster_handle.name;
        if !cluster.is_home() && !members.unread.errors.is_empty() {
            members.hold_back_for(cluster, record);
        }
        members
    }

    fn resource_of(&self, kind: &GroupKind) -> Result<Option<Arc<Resource>>, ReadError> {
        let catalog = self.cluster_handle.catalog();
        match catalog.find(kind, self.versions.get(kind).copied()) {
            Some(resource) => Ok(Some(resource.clone())),
            None => match catalog.served(kind) {
                Ok(resource) => Ok(resource.cloned()),
                Err(why) => Err(ReadError::ApiDown {
                    cluster: self.cluster_handle.name.clone(),
                    why,
                }),
            },
        }
    }

    async fn recorded(&self, record: &Record) -> Members {
        match self.stack {
            Stack::ApplySet(set) => self.labelled(set, record).await,
            Stack::Inventory(_) => self.named(record).await,
        }
    }

    /// A run that was killed between creating the record's namespace and the record leaves just that member.
    async fn without_record(&self) -> Members {
        let resource = Resource::builtin("", "Namespace");
        let id = self.stack.record_namespace();
        let mut members = Members::default();
        if let Ok(Some(body)) = self.cluster_handle.cluster.get(&resource, &id).await
            && self.stack.has_marked(&body, &self.cluster_handle.name)
        {
            members.objects.insert(
                id,
                LiveObject {
                    cluster: self.cluster_handle.name.clone(),
                    resource,
                    body,
                },
            );
        }
        members
    }

    async fn labelled(&self, set: &ApplySet, record: &Record) -> Members {
        let cluster = &self.cluster_handle.name;
        let (kinds, namespaces): (BTreeSet<GroupKind>, BTreeSet<String>) = if cluster.is_home() {
            (
                applyset::kinds(&record.body).collect(),
                set.namespaces(&record.body),
            )
        } else {
            let ids = || record.member_list.ids_in(cluster);
            let namespaces = ids()
                .map(|id| id.namespace.clone())
                .filter(|name| !name.is_empty());
            (
                ids().map(ObjectId::group_kind).collect(),
                namespaces.collect(),
            )
        };
        let selector = set.selector(cluster);
        let lists = kinds
            .into_iter()
            .map(async |kind| self.list(&kind, &selector, &namespaces).await);
        let mut members = Members::default();
        for list in join_all(lists).await {
            match list {
                Ok(Some(objects)) => {
                    for object in objects {
                        let id = object.id();
                        match belonging(self.stack, record, &object.body, cluster) {
                            Belonging::Member => {
                                members.objects.insert(id, object);
                            }
                            Belonging::Unlisted => members.unlisted.push(id),
                            Belonging::Foreign => {}
                        }
                    }
                }
                Ok(None) => members.has_unserved = true,
                Err(error) => members.unread.errors.push(error),
            }
        }
        members
    }

    /// `None` if the kind is not served.
    async fn list(
        &self,
        kind: &GroupKind,
        selector: &str,
        namespaces: &BTreeSet<String>,
    ) -> Result<Option<Vec<LiveObject>>, ReadError> {
        let Some(resource) = self.resource_of(kind)? else {
            return Ok(None);
        };
        let query = Query::new(&resource, "").labelled(selector);
        match self
            .cluster_handle
            .cluster
            .list_in(&query, namespaces)
            .await
        {
            Ok(bodies) => {
                let objects = bodies.into_iter().map(|body| LiveObject {
                    cluster: self.cluster_handle.name.clone(),
                    resource: resource.clone(),
                    body,
                });
                Ok(Some(objects.collect()))
            }
            Err(error) if error.is_not_found() => Ok(None),
            Err(error) => Err(ReadError::List {
                cluster: self.cluster_handle.name.clone(),
                kind: kind.clone(),
                error,
            }),
        }
    }

    async fn named(&self, record: &Record) -> Members {
        let mut members = Members::default();
        let mut wanted = Vec::new();
        for id in record.member_list.ids().cloned() {
            match self.resource_of(&id.group_kind()) {
                Ok(Some(resource)) => wanted.push((resource, id)),
                Ok(None) => members.has_unserved = true,
                Err(error) => members.unread.errors.push(error),
            }
        }
        let mut found = self.cluster_handle.cluster.get_many(wanted.clone()).await;
        for (resource, id) in wanted {
            match found.remove(&id) {
                Some(Ok(Some(body))) => {
                    members.objects.insert(
                        id,
                        LiveObject {
                            cluster: self.cluster_handle.name.clone(),
                            resource,
                            body,
                        },
                    );
                }
                Some(Err(error)) => members.unread.errors.push(ReadError::Get {
                    id: id.into(),
                    error,
                }),
                // A version that is no longer served looks the same.
                Some(Ok(None)) | None => members.has_unserved |= !is_builtin(&id.group),
            }
        }
        members
            .unread
            .errors
            .dedup_by_key(|error| error.to_string());
        members
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        inventory::{member_list::MemberList, stack_state::StackState},
        manifest::Json,
        testing::stacks::{object, stack},
    };
    use serde_json::json;

    fn labelled_by(manager: &str, label: &str, mut object: Value) -> Value {
        let fields = json!({"f:metadata": {"f:labels": {format!("f:{label}"): {}}}});
        object.put(
            &["metadata", "managedFields"],
            json!([{"manager": manager, "fieldsV1": fields}]),
        );
        object
    }

    fn belonging(stack: &Stack, record: &Record, live: &Value) -> Belonging {
        super::belonging(stack, record, live, &ClusterName::Home)
    }

    #[test]
    fn a_member_is_on_the_record_and_was_written_by_whoever_wrote_the_record() {
        let stack = stack("s");
        let mut marked = object("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
        marks::mark(
            &mut marked,
            Some(&stack.as_owner(&ClusterName::Home)),
            None,
            "kstack",
        );
        let listed = MemberList {
            current: [marked.id()].into(),
            ..MemberList::default()
        };
        let format_1 = MemberList {
            has_unlisted: true,
            ..MemberList::default()
        };
        let cases = [
            (&listed, "kstack", "kstack", Belonging::Member),
            (&listed, "kstack", "karmada", Belonging::Unlisted),
            (&listed, "velero", "velero", Belonging::Member),
            (&format_1, "kstack", "kstack", Belonging::Member),
            (&format_1, "kstack", "karmada", Belonging::Unlisted),
            (
                &MemberList::default(),
                "kstack",
                "kstack",
                Belonging::Unlisted,
            ),
            (
                &MemberList::default(),
                "kstack",
                "karmada",
                Belonging::Foreign,
            ),
        ];
        for (member_list, record_writer, writer, expected) in cases {
            let record = Record {
                body: labelled_by(record_writer, applyset::ID, json!({})),
                member_list: member_list.clone(),
                stack_state: StackState::default(),
            };
            let live = labelled_by(writer, PART_OF, marked.clone());
            assert_eq!(
                belonging(&stack, &record, &live),
                expected,
                "{member_list:?} {record_writer} {writer}"
            );
        }
    }
}
