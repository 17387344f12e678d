//! The kinds that a cluster serves.

use super::resource::Resource;
use crate::manifest::{GroupKind, is_builtin, text::closest};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// Each kind's versions, the preferred one first.
    kinds: BTreeMap<GroupKind, Vec<Arc<Resource>>>,
    /// Groups that are registered but do not answer, so that their kinds are unknown rather than absent.
    failing: BTreeSet<String>,
}

impl Catalog {
    pub fn add(&mut self, resource: Resource) {
        let versions = self.kinds.entry(resource.group_kind()).or_default();
        match versions
            .iter_mut()
            .find(|known| known.version == resource.version)
        {
            None => versions.push(Arc::new(resource)),
            // Two resources may share a kind, as OpenShift's `processedtemplates` and `templates` do.
            Some(known) if resource.stored && !known.stored => *known = Arc::new(resource),
            Some(_) => {}
        }
    }

    /// Adds what a CustomResourceDefinition serves once it is established.
    pub fn add_defined_by(&mut self, crd: &serde_json::Value) {
        for resource in Resource::defined_by(crd) {
            self.add(resource);
        }
    }

    /// Kubernetes' own kinds, which any other cluster is likely to serve too.
    pub fn builtin_part(&self) -> Self {
        let mut kinds = self.kinds.clone();
        kinds.retain(|kind, _| is_builtin(&kind.group));
        Self {
            kinds,
            failing: BTreeSet::new(),
        }
    }

    pub fn mark_failing(&mut self, group: &str) {
        self.failing.insert(group.into());
    }

    pub fn failing_groups(&self) -> &BTreeSet<String> {
        &self.failing
    }

    /// The kind at `version`, or at its preferred version.
    pub fn find(&self, kind: &GroupKind, version: Option<&str>) -> Option<&Arc<Resource>> {
        self.kinds
            .get(kind)?
            .iter()
            .find(|resource| version.is_none_or(|version| resource.version == version))
    }

    /// The same kind at the same version, or else at its preferred one.
    pub fn nearest(&self, resource: &Resource) -> Option<&Arc<Resource>> {
        let kind = resource.group_kind();
        self.find(&kind, Some(&resource.version))
            .or_else(|| self.find(&kind, None))
    }

    /// The kind at its preferred version, `None` if it is not served, and an error if that cannot be told.
    pub fn served(&self, kind: &GroupKind) -> Result<Option<&Arc<Resource>>, String> {
        match self.find(kind, None) {
            None if self.failing.contains(&kind.group) => Err(self.why_not(kind, None)),
            found => Ok(found),
        }
    }

    /// Every kind at each of its versions.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.kinds.values().flatten()
    }

    /// Every kind at its preferred version.
    pub fn preferred(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.kinds.values().filter_map(|versions| versions.first())
    }

    /// Whether a kind that is not served is a slip for one that is, rather than one whose CRD has been removed.
    pub fn is_mistaken(&self, kind: &GroupKind) -> bool {
        is_builtin(&kind.group) && self.meant_by(kind).is_some()
    }

    /// Whether a kind that is not served is nearly one that is, by its name or by its group.
    pub fn has_near_miss(&self, kind: &GroupKind) -> bool {
        let is_of_near_group = |near: &Arc<Resource>| {
            kind.group.is_empty() || closest(&kind.group, [near.group.as_str()]).is_some()
        };
        self.is_mistaken(kind) || self.meant_by(kind).is_some_and(is_of_near_group)
    }

    /// The served kind with the same name or nearly, from the same group if that has one.
    fn meant_by(&self, kind: &GroupKind) -> Option<&Arc<Resource>> {
        let known = || self.kinds.keys();
        let of_its_group = known().filter(|known| known.group == kind.group);
        let near = closest(&kind.kind, of_its_group.map(|known| known.kind.as_str()))
            .filter(|_| !is_builtin(&kind.group))
            .or_else(|| closest(&kind.kind, known().map(|known| known.kind.as_str())))?;
        let named = self.preferred().filter(|resource| resource.kind == near);
        named.min_by_key(|resource| (resource.group != kind.group, !is_builtin(&resource.group)))
    }

    /// Why [`Self::find`] found nothing.
    pub fn why_not(&self, kind: &GroupKind, version: Option<&str>) -> String {
        if self.failing.contains(&kind.group) {
            return format!(
                "the API of {} is registered but not answering; see `kubectl get apiservices`",
                kind.group
            );
        }
        if let (Some(versions), Some(version)) = (self.kinds.get(kind), version) {
            let served: Vec<_> = versions
                .iter()
                .map(|resource| resource.api_version())
                .collect();
            return format!(
                "{kind} is not served at version {version}; use {}",
                served.join(" or ")
            );
        }
        match self.meant_by(kind) {
            Some(near) => format!(
                "unknown kind {kind}; did you mean {} in {}?",
                near.kind,
                near.api_version()
            ),
            None => format!(
                "unknown kind {kind}: the cluster does not serve it, and no CRD in the input defines it"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_in_a_custom_kind_or_its_group_is_a_near_miss_and_another_operators_kind_is_not() {
        let mut catalog = Catalog::default();
        catalog.add(Arc::unwrap_or_clone(Resource::builtin(
            "example.com",
            "Database",
        )));
        for (kind, expected) in [
            ("Databse.example.com", true),
            ("Database.exampel.com", true),
            ("Database", true),
            ("Database.postgresql.cnpg.io", false),
            ("Bucket.example.com", false),
        ] {
            assert_eq!(
                catalog.has_near_miss(&GroupKind::parse(kind)),
                expected,
                "{kind}"
            );
        }
    }

    #[test]
    fn of_two_resources_with_one_kind_the_stored_one_is_used() {
        let stored = Arc::unwrap_or_clone(Resource::builtin("template.openshift.io", "Template"));
        let computed = Resource {
            plural: "processedtemplates".into(),
            stored: false,
            ..stored.clone()
        };
        for order in [[&computed, &stored], [&stored, &computed]] {
            let mut catalog = Catalog::default();
            for resource in order {
                catalog.add(resource.clone());
            }
            assert_eq!(**catalog.find(&stored.group_kind(), None).unwrap(), stored);
        }
    }
}
