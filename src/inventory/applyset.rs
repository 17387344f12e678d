//! A stack as an ApplySet (KEP-3659): a label on each member, and a parent that lists their kinds and namespaces.
//! Beside those fields, the parent lists the members themselves.

use super::member_list::MemberList;
use crate::{
    cluster::{ClusterHandle, Error, Resource},
    manifest::{ClusterName, GroupKind, Json, Object, ObjectId, text::is_dns_name},
    ownership::{PART_OF, marks},
};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;

pub const ID: &str = "applyset.kubernetes.io/id";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
pub const NAME: &str = "kstack.dev/stack";
const TEST_RUN: &str = "kstack.dev/test";
const FORMAT: &str = "kstack.dev/format-version";
/// Format 1 has no list of members.
const FORMAT_VERSION: &str = "2";
/// Only for a stack with members in other clusters, which an older kstack would lose.
const SPANNING_VERSION: &str = "3";
/// Only with [`HOME`], or with facts about members.
const NEWEST_VERSION: &str = "4";
/// Goes into the label of the members in other clusters. It is stored, so that it outlasts a move to a new home.
/// It is empty in a record that began as format 3.
pub(super) const HOME: &str = "kstack.dev/home";
const MEMBERS: &str = "members.json.gz";
/// The API server's limit for the data of a ConfigMap.
const MOST_BYTES: usize = 1 << 20;
/// The record's data changes with its members, which must restart no workload that reloads on every ConfigMap.
const RELOADER_IGNORE: &str = "reloader.stakater.com/ignore";

#[derive(Clone, Debug)]
pub struct ApplySet {
    pub name: String,
    pub namespace: String,
    is_test_run: bool,
    id: String,
    /// Tells it from a stack of the same name that another cluster is the home of. Format 3 has none.
    home: Option<String>,
    /// The label of its members in other clusters, where a stack of the same name may be at home.
    remote_id: String,
}

impl ApplySet {
    /// From `NAME` or `NAMESPACE/NAME`.
    pub fn parse(text: &str, default_namespace: &str) -> Result<Self, String> {
        let (namespace, name) = text.split_once('/').unwrap_or((default_namespace, text));
        if !is_dns_name(name) || name.len() > 63 || !is_dns_name(namespace) {
            return Err(format!(
                "{text:?} is not a stack's name: use up to 63 lower-case letters, digits, dots and dashes"
            ));
        }
        Ok(Self::new(name, namespace))
    }

    pub fn new(name: &str, namespace: &str) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            is_test_run: false,
            home: None,
            id: set_id(&parent_id(name, namespace)),
            remote_id: set_id(&parent_id(&format!("{name}@remote"), namespace)),
        }
    }

    pub(super) fn with_home(self, home: &str) -> Self {
        if home.is_empty() {
            return self;
        }
        let parent = parent_id(&format!("{}@{home}", self.name), &self.namespace);
        Self {
            home: Some(home.into()),
            remote_id: set_id(&parent),
            ..self
        }
    }

    /// The same stack, ready for work in other clusters.
    pub async fn at_home(self, cluster_handle: &ClusterHandle) -> Result<Self, Error> {
        let resource = Resource::builtin("", "ConfigMap");
        let parent = cluster_handle
            .cluster
            .get(&resource, &self.parent_id())
            .await?
            .unwrap_or_default();
        if let Some(home) = parent.annotation(HOME) {
            return Ok(self.with_home(home));
        }
        if parent.annotation(FORMAT) == Some(SPANNING_VERSION) {
            return Ok(self);
        }
        let identities = cluster_handle
            .identities(["kube-system", &self.namespace])
            .await;
        let home = marks::digest(identities.first().map_or("", String::as_str), 12);
        Ok(self.with_home(&home))
    }

    /// Whether stacks of its name from other homes give their members the same label.
    pub fn shares_its_remote_label(&self) -> bool {
        self.home.is_none()
    }

    /// The same stack, made by `kstack test`.
    pub fn for_test(self) -> Self {
        Self {
            is_test_run: true,
            ..self
        }
    }

    /// `NAMESPACE/NAME`
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn repair_advice(&self) -> String {
        format!("`kubectl kstack repair {}` rebuilds it", self.full_name())
    }

    /// The same stack, with the label that its remote members had under a record of format 3.
    pub fn with_shared_remote_label(&self) -> Self {
        Self::new(&self.name, &self.namespace)
    }

    pub fn parent_id(&self) -> ObjectId {
        parent_id(&self.name, &self.namespace)
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether this is its label in any cluster.
    pub fn has_id(&self, id: &str) -> bool {
        self.id == id || self.remote_id == id
    }

    pub fn id_in(&self, cluster: &ClusterName) -> &str {
        if cluster.is_home() {
            &self.id
        } else {
            &self.remote_id
        }
    }

    pub(super) fn member_list(&self, parent: &Value) -> Result<MemberList, String> {
        self.undamaged_member_list(parent)?
            .ok_or_else(|| format!("its list of members is damaged; {}", self.repair_advice()))
    }

    /// It fails only if the record is not for this kstack to write.
    pub(super) fn undamaged_member_list(
        &self,
        parent: &Value,
    ) -> Result<Option<MemberList>, String> {
        if parent.label(ID) != Some(self.id())
            || !parent
                .annotation(TOOLING)
                .is_some_and(|tool| tool.starts_with("kstack/"))
        {
            return Err(
                "it exists and is not a stack's record; choose another name for the stack".into(),
            );
        }
        match parent.annotation(FORMAT) {
            Some("1") => Ok(Some(MemberList {
                has_unlisted: true,
                ..MemberList::default()
            })),
            Some(FORMAT_VERSION | SPANNING_VERSION | NEWEST_VERSION) => {
                Ok(stored_member_list(parent))
            }
            Some(other) => Err(format!(
                "it has format version {other}, which this kstack cannot read; upgrade kstack"
            )),
            None => Ok(None),
        }
    }

    pub(super) fn patch(&self, parent: &Value, member_list: &MemberList) -> Result<Value, String> {
        let at_home = || member_list.ids_in(&ClusterName::Home);
        let mut kinds: BTreeSet<String> = at_home().map(|id| id.group_kind().to_string()).collect();
        let mut namespaces: BTreeSet<&str> = at_home().map(|id| id.namespace.as_str()).collect();
        if member_list.has_unlisted {
            kinds.extend(listed(parent, KINDS).map(String::from));
            namespaces.extend(listed(parent, NAMESPACES));
        }
        namespaces.retain(|namespace| !namespace.is_empty() && *namespace != self.namespace);
        // The tooling is set once, so that a new release alone is no reason to write.
        let tooling = parent
            .annotation(TOOLING)
            .unwrap_or(concat!("kstack/v", env!("CARGO_PKG_VERSION")));
        let is_spanning = !member_list.remote_clusters().is_empty();
        let home = parent.annotation(HOME).or(self.home.as_deref());
        let version = match home {
            _ if !member_list.facts.is_empty() => NEWEST_VERSION,
            _ if !is_spanning => FORMAT_VERSION,
            None => SPANNING_VERSION,
            Some(_) => NEWEST_VERSION,
        };
        let mut patch = json!({"metadata": {
            "labels": {ID: self.id(), NAME: self.name},
            "annotations": {
                TOOLING: tooling,
                FORMAT: version,
                KINDS: Vec::from_iter(kinds).join(","),
                NAMESPACES: Vec::from_iter(namespaces).join(","),
                RELOADER_IGNORE: "true",
            },
        }});
        if is_spanning && version == NEWEST_VERSION {
            patch.set_annotation(HOME, home.unwrap_or_default());
        }
        if self.is_test_run {
            patch.set_label(TEST_RUN, "true");
        }
        if stored_member_list(parent).as_ref() != Some(member_list) {
            let packed = member_list.pack().map_err(|error| error.to_string())?;
            if packed.len() > MOST_BYTES {
                let size = member_list.ids().count();
                return Err(format!(
                    "the names of {size} members do not fit in the 1 MiB of its record; split the stack"
                ));
            }
            patch.put(&["binaryData", MEMBERS], STANDARD.encode(packed));
        }
        Ok(patch)
    }

    pub fn selector(&self, cluster: &ClusterName) -> String {
        format!("{PART_OF}={}", self.id_in(cluster))
    }

    /// The namespaces that may hold members.
    pub(super) fn namespaces(&self, parent: &Value) -> BTreeSet<String> {
        let others = listed(parent, NAMESPACES).map(String::from);
        others.chain([self.namespace.clone()]).collect()
    }
}

pub(super) fn kinds(parent: &Value) -> impl Iterator<Item = GroupKind> {
    listed(parent, KINDS).map(GroupKind::parse)
}

fn stored_member_list(parent: &Value) -> Option<MemberList> {
    let packed = STANDARD
        .decode(parent["binaryData"][MEMBERS].as_str()?)
        .ok()?;
    MemberList::unpack(&packed).ok()
}

/// The prefix keeps a stack called `web` from colliding with its own ConfigMap `web`.
fn parent_id(name: &str, namespace: &str) -> ObjectId {
    ObjectId::new("", "ConfigMap", namespace, &format!("kstack-{name}"))
}

fn set_id(parent: &ObjectId) -> String {
    let ObjectId {
        group,
        kind,
        namespace,
        name,
        ..
    } = parent;
    format!(
        "applyset-{}-v1",
        URL_SAFE_NO_PAD.encode(Sha256::digest(format!("{name}.{namespace}.{kind}.{group}")))
    )
}

fn listed<'a>(parent: &'a Value, key: &str) -> impl Iterator<Item = &'a str> {
    parent
        .annotation(key)
        .unwrap_or_default()
        .split(',')
        .filter(|item| !item.is_empty())
}

pub(super) fn is_test_run(parent: &Value) -> bool {
    parent.label(TEST_RUN).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn member_list_of(size: usize, name_length: usize) -> MemberList {
        let mut random = fastrand::Rng::with_seed(1);
        let mut name = || {
            (0..name_length)
                .map(|_| random.digit(36))
                .collect::<String>()
        };
        let current = (0..size)
            .map(|_| ObjectId::new("", "Secret", "ns", &name()))
            .collect();
        MemberList {
            current,
            ..MemberList::default()
        }
    }

    #[test]
    fn a_record_holds_ten_thousand_long_random_names_and_refuses_what_cannot_fit() {
        let set = ApplySet::parse("s", "ns").unwrap();
        let member_list = member_list_of(10_000, 120);
        let record = set.patch(&Value::Null, &member_list).unwrap();
        assert!(set.member_list(&record).unwrap() == member_list);
        assert!(
            set.patch(&Value::Null, &member_list_of(7_000, 253))
                .unwrap_err()
                .contains("7000 members")
        );
    }

    #[test]
    fn the_id_is_the_one_kubectl_computes() {
        let id = set_id(&ObjectId::new("", "Secret", "default", "demo"));
        assert_eq!(
            id,
            "applyset-g-9vO3Gntkd6KKnGIOcQY9dRSq6Du4sz_7-8UzQNrWQ-v1"
        );
    }
}
