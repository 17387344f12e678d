//! A chart's `crds/`. They are members like any others, and so are upgraded, unless someone else has installed them.

use super::past::Past;
use crate::manifest::documents::parse_all;
use crate::{
    cluster::{Catalog, Resource},
    inventory::Stack,
    manifest::{
        Manifest, Object, ObjectId,
        ownership::{self, MANAGER},
        read::text_of,
        text::some_of,
    },
    ownership::marks,
    source::destination::Destination,
};
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};

/// The kinds that these files define.
pub fn kinds_in(files: &[Vec<u8>]) -> Vec<Resource> {
    use rayon::prelude::*;
    let of_file = |bytes: &Vec<u8>| {
        let documents = parse_all(&text_of(bytes.as_slice()).unwrap_or_default());
        Vec::from_iter(documents.iter().flatten().flat_map(Resource::defined_by))
    };
    files.par_iter().flat_map_iter(of_file).collect()
}

/// Whether this file of a render is from a `crds/`.
pub fn is_crd_file(name: &str) -> bool {
    let mut parts = name.split('/').skip(1);
    loop {
        match parts.next() {
            Some("charts") => _ = parts.next(),
            folder => return folder == Some("crds"),
        }
    }
}

pub fn is_from_crds(manifest: &Manifest) -> bool {
    manifest.body.id().is_crd() && is_crd_file(&manifest.origin.file)
}

pub fn unserved(kinds: impl IntoIterator<Item = Resource>, catalog: &Catalog) -> HashSet<Resource> {
    let is_unserved = |kind: &Resource| {
        catalog
            .find(&kind.group_kind(), Some(&kind.version))
            .is_none()
    };
    kinds.into_iter().filter(is_unserved).collect()
}

/// Many charts ship the same CRDs, and Helm skips those that exist.
pub async fn leave_out_foreign(
    manifests: &mut Vec<Manifest>,
    past: &Past,
    destination: Destination<'_>,
) {
    let mut seen: HashSet<ObjectId> = manifests
        .iter()
        .filter(|manifest| manifest.body.id().is_crd() && !is_from_crds(manifest))
        .map(|manifest| manifest.body.id())
        .collect();
    manifests.retain(|manifest| !is_from_crds(manifest) || seen.insert(manifest.body.id()));
    let Some((home, _)) = destination.clusters.filter(|_| !destination.adopts) else {
        return;
    };
    let catalog = home.catalog();
    let is_served = |crd: &Value| {
        Resource::defined_by(crd).any(|kind| catalog.find(&kind.group_kind(), None).is_some())
    };
    let doubtful = manifests
        .iter()
        .filter(|manifest| is_from_crds(manifest) && is_served(&manifest.body))
        .map(|manifest| manifest.body.id())
        .filter(|id| !past.members.contains(id));
    let found = home
        .cluster
        .get_many(doubtful.map(|id| (Resource::definitions(), id)).collect())
        .await;
    let stack = destination.stack.cloned().map(Stack::ApplySet);
    let is_ours = |live: &Value| match (marks::owner(live), &stack) {
        (Some(_), stack) => stack
            .iter()
            .chain(destination.takes_from)
            .any(|stack| stack.has_marked(live, &home.name)),
        (None, _) => {
            destination.helm_release.is_some()
                || ownership::entries(live).any(|entry| entry["manager"] == MANAGER)
        }
    };
    let mut foreign = BTreeSet::new();
    for (id, live) in found {
        // One that may not be read is served all the same.
        if !live.is_ok_and(|live| live.as_ref().is_none_or(is_ours)) {
            foreign.insert(id);
        }
    }
    if !foreign.is_empty() {
        manifests
            .retain(|manifest| !is_from_crds(manifest) || !foreign.contains(&manifest.body.id()));
        let names = some_of(foreign.iter().map(|id| &id.name), 3);
        (destination.note)(&format!(
            "someone else has installed these of the chart's crds/, so they are left as they are: {names}; --adopt takes them"
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_charts_own_crds_folder_counts() {
        for (name, is_crd) in [
            ("a/crds/x.yaml", true),
            ("a/charts/crds/crds/x.yaml", true),
            ("a/charts/crds/templates/x.yaml", false),
            ("crds/templates/crds/x.yaml", false),
        ] {
            assert_eq!(is_crd_file(name), is_crd, "{name}");
        }
    }
}
