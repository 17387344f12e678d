//! Which member clusters a policy names. Pure.

use crate::manifest::{Json, Object, selector};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeSet;

pub(super) fn has_labels(wanted: &Value, object: &Value) -> bool {
    let parsed = LabelSelector::deserialize(wanted)
        .ok()
        .and_then(|labels| Selector::try_from(labels).ok());
    parsed.is_some_and(|labels| selector::selects(&labels, object))
}

/// `None` where names and labels do not settle it. `cluster` is the member's own object, if that could be read.
pub(super) fn admits(affinity: &Value, name: &str, cluster: Option<&Value>) -> Option<bool> {
    let lists = |key: &str| affinity[key].items().iter().any(|own| own == name);
    if lists("exclude") || (!affinity["clusterNames"].items().is_empty() && !lists("clusterNames"))
    {
        return Some(false);
    }
    if affinity["labelSelector"].is_object() && !has_labels(&affinity["labelSelector"], cluster?) {
        return Some(false);
    }
    affinity["fieldSelector"].is_null().then_some(true)
}

/// The members that a placement leaves to the scheduler, or `None` where more than names and labels decides.
pub fn targets(placement: &Value, clusters: &[Value]) -> Option<BTreeSet<String>> {
    let groups = match placement["clusterAffinities"].items() {
        [] => std::slice::from_ref(&placement["clusterAffinity"]),
        groups => groups,
    };
    let mut names = BTreeSet::new();
    for (group, cluster) in groups
        .iter()
        .flat_map(|group| clusters.iter().map(move |cluster| (group, cluster)))
    {
        if admits(group, cluster.name(), Some(cluster))? {
            names.insert(cluster.name().to_owned());
        }
    }
    let has_choice = groups.len() > 1 || !placement["spreadConstraints"].items().is_empty();
    (names.is_empty() || !has_choice).then_some(names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::yaml::parse_annotation;

    #[test]
    fn only_names_and_labels_settle_a_placement() {
        let clusters = [
            "{name: a, labels: {tier: edge}}",
            "{name: b, labels: {tier: edge}}",
            "{name: c}",
        ]
        .map(|metadata| parse_annotation(&format!("{{metadata: {metadata}}}")).unwrap());
        for (placement, expected) in [
            ("{}", Some("a b c")),
            ("clusterAffinity: {clusterNames: [c, absent]}", Some("c")),
            (
                "clusterAffinity: {labelSelector: {matchLabels: {tier: edge}}, exclude: [a]}",
                Some("b"),
            ),
            ("clusterAffinity: {fieldSelector: {}}", None),
            (
                "clusterAffinity: {fieldSelector: {}, clusterNames: [absent]}",
                Some(""),
            ),
            (
                "clusterAffinities: [{clusterNames: [a]}, {clusterNames: [b]}]",
                None,
            ),
            (
                "clusterAffinities: [{clusterNames: [x]}, {clusterNames: [z]}]",
                Some(""),
            ),
            ("spreadConstraints: [{maxGroups: 1}]", None),
        ] {
            let found = targets(&parse_annotation(placement).unwrap(), &clusters);
            assert_eq!(
                found
                    .map(|names| Vec::from_iter(names).join(" "))
                    .as_deref(),
                expected,
                "{placement}"
            );
        }
    }
}
