//! The members that a record lists, and their stored form.

use super::facts::{Facts, MemberFacts};
use crate::manifest::{ClusterName, GroupKind, ObjectId};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Read},
};

/// Far more than the names that fit in a record, and a bound on what a forged one can make us unpack.
const MOST_UNPACKED_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemberList {
    /// The objects of the last input. Each is meant to exist.
    pub current: BTreeSet<ObjectId>,
    /// Those of earlier inputs that are yet to be pruned. Their absence is no fault.
    pub former: BTreeSet<ObjectId>,
    /// Only of the members of which there is something to say.
    pub facts: Facts,
    /// Whether there may be members that only their label shows, as under a record of format 1.
    pub has_unlisted: bool,
    /// The identity of each remote cluster. Nothing is written to a cluster before it is here.
    pub identities: BTreeMap<ClusterName, String>,
    /// The members elsewhere that each remote cluster's own depend on, for when it cannot be asked.
    pub cross_cluster_dependencies: BTreeMap<ClusterName, BTreeSet<ObjectId>>,
}

impl MemberList {
    pub fn ids(&self) -> impl Iterator<Item = &ObjectId> {
        self.current.iter().chain(&self.former)
    }

    pub fn ids_in<'a>(&'a self, cluster: &'a ClusterName) -> impl Iterator<Item = &'a ObjectId> {
        self.ids().filter(move |id| id.cluster == *cluster)
    }

    /// The remote clusters that have members.
    pub fn remote_clusters(&self) -> BTreeSet<ClusterName> {
        self.ids()
            .filter(|id| !id.cluster.is_home())
            .map(|id| id.cluster.clone())
            .collect()
    }

    /// Takes a cluster off the record, with its members.
    pub fn forget(&mut self, cluster: &ClusterName) {
        self.current.retain(|id| id.cluster != *cluster);
        self.former.retain(|id| id.cluster != *cluster);
        self.tidy();
    }

    /// Forgets what is about no member. A name with none is then free to be bound to any cluster again.
    pub fn tidy(&mut self) {
        let clusters = self.remote_clusters();
        self.identities.retain(|name, _| clusters.contains(name));
        let (current, former) = (&self.current, &self.former);
        self.facts.retain(|id, facts| {
            *facts != MemberFacts::default() && (current.contains(id) || former.contains(id))
        });
        self.cross_cluster_dependencies.retain(|name, ids| {
            ids.retain(|id| current.contains(id) || former.contains(id));
            clusters.contains(name) && !ids.is_empty()
        });
    }

    pub fn covers(&self, id: &ObjectId) -> bool {
        (self.has_unlisted && id.cluster.is_home())
            || self.current.contains(id)
            || self.former.contains(id)
    }

    /// Former members that have gone since are no reason to write the record.
    pub fn already_lists(&self, newer: &Self) -> bool {
        self.current == newer.current
            && self.former.is_superset(&newer.former)
            && self.has_unlisted == newer.has_unlisted
            && self.identities == newer.identities
            && self.cross_cluster_dependencies == newer.cross_cluster_dependencies
    }

    /// Keeps all of an earlier member list, for when it is not certain that the rest of it is gone.
    pub fn inherit(&mut self, earlier: &Self) {
        let dropped = earlier.ids().filter(|id| !self.current.contains(id));
        self.former.extend(dropped.cloned());
        self.has_unlisted |= earlier.has_unlisted;
    }

    /// Keeps what an earlier member list knows of the remote clusters.
    pub fn inherit_clusters(&mut self, earlier: &Self) {
        self.identities.extend(earlier.identities.clone());
        for (cluster, ids) in &earlier.cross_cluster_dependencies {
            self.cross_cluster_dependencies
                .entry(cluster.clone())
                .or_default()
                .extend(ids.iter().cloned());
        }
    }

    pub fn remove(&mut self, id: &ObjectId) {
        self.current.remove(id);
        self.former.remove(id);
    }

    /// JSON in gzip.
    pub fn pack(&self) -> io::Result<Vec<u8>> {
        let remote = |cluster: ClusterName| {
            let stored = StoredCluster {
                identity: self.identities.get(&cluster).cloned(),
                current: grouped(&self.current, &self.facts, &cluster),
                former: grouped(&self.former, &self.facts, &cluster),
                rests_on: self
                    .cross_cluster_dependencies
                    .get(&cluster)
                    .cloned()
                    .unwrap_or_default(),
            };
            (cluster, stored)
        };
        let stored = Stored {
            current: grouped(&self.current, &self.facts, &ClusterName::Home),
            former: grouped(&self.former, &self.facts, &ClusterName::Home),
            has_unlisted: self.has_unlisted,
            clusters: self.remote_clusters().into_iter().map(remote).collect(),
        };
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        io::Write::write_all(&mut encoder, &serde_json::to_vec(&stored)?)?;
        encoder.finish()
    }

    pub fn unpack(bytes: &[u8]) -> io::Result<Self> {
        let mut json = Vec::new();
        GzDecoder::new(bytes)
            .take(MOST_UNPACKED_BYTES)
            .read_to_end(&mut json)?;
        let stored: Stored = serde_json::from_slice(&json)?;
        let mut facts = Facts::new();
        let mut member_list = Self {
            current: flattened(stored.current, &ClusterName::Home, &mut facts),
            former: flattened(stored.former, &ClusterName::Home, &mut facts),
            has_unlisted: stored.has_unlisted,
            ..Self::default()
        };
        for (cluster, own) in stored.clusters {
            member_list
                .current
                .extend(flattened(own.current, &cluster, &mut facts));
            member_list
                .former
                .extend(flattened(own.former, &cluster, &mut facts));
            if let Some(identity) = own.identity {
                member_list.identities.insert(cluster.clone(), identity);
            }
            if !own.rests_on.is_empty() {
                member_list
                    .cross_cluster_dependencies
                    .insert(cluster, own.rests_on);
            }
        }
        Ok(Self {
            facts,
            ..member_list
        })
    }
}

/// Names by `Kind.group` and then by namespace, which is empty for cluster-scoped objects.
type Grouped = BTreeMap<String, BTreeMap<String, Vec<StoredMember>>>;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredMember {
    Name(String),
    WithFacts(String, MemberFacts),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    current: Grouped,
    former: Grouped,
    has_unlisted: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    clusters: BTreeMap<ClusterName, StoredCluster>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredCluster {
    identity: Option<String>,
    current: Grouped,
    former: Grouped,
    rests_on: BTreeSet<ObjectId>,
}

fn grouped(ids: &BTreeSet<ObjectId>, facts: &Facts, cluster: &ClusterName) -> Grouped {
    let mut kinds = Grouped::new();
    for id in ids.iter().filter(|id| id.cluster == *cluster) {
        let namespaces = kinds.entry(id.group_kind().to_string()).or_default();
        namespaces
            .entry(id.namespace.clone())
            .or_default()
            .push(match facts.get(id) {
                Some(own) => StoredMember::WithFacts(id.name.clone(), own.clone()),
                None => StoredMember::Name(id.name.clone()),
            });
    }
    kinds
}

fn flattened(kinds: Grouped, cluster: &ClusterName, facts: &mut Facts) -> BTreeSet<ObjectId> {
    let mut ids = BTreeSet::new();
    for (kind, namespaces) in kinds {
        let GroupKind { group, kind } = GroupKind::parse(&kind);
        for (namespace, members) in namespaces {
            for member in members {
                let (StoredMember::Name(name) | StoredMember::WithFacts(name, _)) = &member;
                let id = ObjectId::new(&group, &kind, &namespace, name).in_cluster(cluster);
                if let StoredMember::WithFacts(_, own) = member {
                    facts.insert(id.clone(), own);
                }
                ids.insert(id);
            }
        }
    }
    ids
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn maps(names: &[&str]) -> BTreeSet<ObjectId> {
        names
            .iter()
            .map(|name| ObjectId::new("", "ConfigMap", "ns", name))
            .collect()
    }

    #[test]
    fn what_is_inherited_and_no_longer_current_becomes_former() {
        let earlier = MemberList {
            current: maps(&["a", "b"]),
            former: maps(&["c", "d"]),
            has_unlisted: true,
            ..MemberList::default()
        };
        let mut member_list = MemberList {
            current: maps(&["a", "c"]),
            ..MemberList::default()
        };
        member_list.inherit(&earlier);
        assert_eq!(
            member_list,
            MemberList {
                current: maps(&["a", "c"]),
                former: maps(&["b", "d"]),
                has_unlisted: true,
                ..MemberList::default()
            }
        );
    }

    fn ids() -> impl Strategy<Value = BTreeSet<ObjectId>> {
        let id = (
            "(home|edge|west)",
            "(|apps|a\\.test)",
            "[A-C]",
            "(|ns)",
            "\\PC{1,8}",
        )
            .prop_map(|(cluster, group, kind, namespace, name)| {
                ObjectId::new(&group, &kind, &namespace, &name).in_cluster(&cluster.into())
            });
        prop::collection::btree_set(id, 0..8)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_member_list_survives_packing_and_a_cut_one_is_refused(
            current in ids(),
            former in ids(),
            has_unlisted: bool,
            cut in 1..20_usize,
        ) {
            let mut member_list = MemberList { current, former, has_unlisted, ..MemberList::default() };
            let edge = ClusterName::new("edge");
            member_list.identities.insert(edge.clone(), "uid".into());
            member_list.cross_cluster_dependencies.insert(edge, member_list.current.clone());
            let adopted = MemberFacts { adopted: true, replicas: Some(3), ..Default::default() };
            member_list.facts.extend(member_list.current.iter().step_by(2).map(|id| (id.clone(), adopted.clone())));
            member_list.tidy();
            let packed = member_list.pack().unwrap();
            prop_assert_eq!(MemberList::unpack(&packed).unwrap(), member_list);
            prop_assert!(MemberList::unpack(&packed[..packed.len() - cut]).is_err());
        }
    }
}
