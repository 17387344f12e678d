//! The members that a record lists, and their stored form.

use crate::manifest::{GroupKind, ObjectId};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Read},
};

/// Far more than the names that fit in a record, and a bound on what a forged one can make us unpack.
const MOST_UNPACKED_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roster {
    /// The objects of the last input. Each is meant to exist.
    pub current: BTreeSet<ObjectId>,
    /// Those of earlier inputs that are yet to be pruned. Their absence is no fault.
    pub former: BTreeSet<ObjectId>,
    /// Whether there may be members that only their label shows, as under a record of format 1.
    pub has_unlisted: bool,
}

impl Roster {
    pub fn ids(&self) -> impl Iterator<Item = &ObjectId> {
        self.current.iter().chain(&self.former)
    }

    pub fn covers(&self, id: &ObjectId) -> bool {
        self.has_unlisted || self.current.contains(id) || self.former.contains(id)
    }

    /// Former members that have gone since are no reason to write the record.
    pub fn already_lists(&self, newer: &Self) -> bool {
        self.current == newer.current
            && self.former.is_superset(&newer.former)
            && self.has_unlisted == newer.has_unlisted
    }

    /// Keeps all of an earlier roster, for when it is not certain that the rest of it is gone.
    pub fn inherit(&mut self, earlier: &Self) {
        let dropped = earlier.ids().filter(|id| !self.current.contains(id));
        self.former.extend(dropped.cloned());
        self.has_unlisted |= earlier.has_unlisted;
    }

    pub fn remove(&mut self, id: &ObjectId) {
        self.current.remove(id);
        self.former.remove(id);
    }

    /// JSON in gzip.
    pub fn pack(&self) -> io::Result<Vec<u8>> {
        let stored = Stored {
            current: grouped(&self.current),
            former: grouped(&self.former),
            has_unlisted: self.has_unlisted,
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
        Ok(Self {
            current: flattened(stored.current),
            former: flattened(stored.former),
            has_unlisted: stored.has_unlisted,
        })
    }
}

/// Names by `Kind.group` and then by namespace, which is empty for cluster-scoped objects.
type Grouped = BTreeMap<String, BTreeMap<String, Vec<String>>>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    current: Grouped,
    former: Grouped,
    has_unlisted: bool,
}

fn grouped(ids: &BTreeSet<ObjectId>) -> Grouped {
    let mut kinds = Grouped::new();
    for id in ids {
        let namespaces = kinds.entry(id.group_kind().to_string()).or_default();
        namespaces
            .entry(id.namespace.clone())
            .or_default()
            .push(id.name.clone());
    }
    kinds
}

fn flattened(kinds: Grouped) -> BTreeSet<ObjectId> {
    let mut ids = BTreeSet::new();
    for (kind, namespaces) in kinds {
        let GroupKind { group, kind } = GroupKind::parse(&kind);
        for (namespace, names) in namespaces {
            ids.extend(
                names
                    .iter()
                    .map(|name| ObjectId::new(&group, &kind, &namespace, name)),
            );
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
        let earlier = Roster {
            current: maps(&["a", "b"]),
            former: maps(&["c", "d"]),
            has_unlisted: true,
        };
        let mut roster = Roster {
            current: maps(&["a", "c"]),
            ..Roster::default()
        };
        roster.inherit(&earlier);
        assert_eq!(
            roster,
            Roster {
                current: maps(&["a", "c"]),
                former: maps(&["b", "d"]),
                has_unlisted: true
            }
        );
    }

    fn ids() -> impl Strategy<Value = BTreeSet<ObjectId>> {
        let id = ("(|apps|a\\.test)", "[A-C]", "(|ns)", "\\PC{1,8}").prop_map(
            |(group, kind, namespace, name)| ObjectId::new(&group, &kind, &namespace, &name),
        );
        prop::collection::btree_set(id, 0..8)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_roster_survives_packing_and_a_cut_one_is_refused(
            current in ids(),
            former in ids(),
            has_unlisted: bool,
            cut in 1..20_usize,
        ) {
            let roster = Roster { current, former, has_unlisted };
            let packed = roster.pack().unwrap();
            prop_assert_eq!(Roster::unpack(&packed).unwrap(), roster);
            prop_assert!(Roster::unpack(&packed[..packed.len() - cut]).is_err());
        }
    }
}
