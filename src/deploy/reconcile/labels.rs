//! The labels of a stack's record and revisions, which a cluster's policies may ask for as of any other object.

use crate::{
    inventory::{Record, user_labels},
    plan::{Coverage, Plan},
};
use std::collections::BTreeMap;

/// By these a tool knows its own objects, and might prune ours.
const CLAIMS: [&str; 6] = [
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "argocd.argoproj.io/",
    "cli-utils.sigs.k8s.io/",
    "kapp.k14s.io/",
    "kustomize.toolkit.fluxcd.io/",
];

/// Those that the record has, then those that all members share, then those that were asked for.
pub fn of_record(
    plan: &Plan,
    record: Option<&Record>,
    asked: &[(String, String)],
) -> BTreeMap<String, String> {
    let mut labels = record
        .map(|record| user_labels(&record.body))
        .unwrap_or_default();
    if plan.coverage == Coverage::Whole || record.is_none() {
        let mut shared = plan
            .objects()
            .next()
            .map(|first| user_labels(&first.body))
            .unwrap_or_default();
        shared.retain(|key, value| {
            let is_claim = CLAIMS.iter().any(|claim| key.starts_with(claim))
                || (key == "owner" && value == "helm");
            // A mutation's token is no value yet.
            let is_plain = value
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            !is_claim
                && is_plain
                && plan
                    .objects()
                    .all(|object| object.body["metadata"]["labels"][key] == *value)
        });
        labels.extend(shared);
    }
    labels.extend(asked.iter().cloned());
    labels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::stacks::plan_of;

    #[test]
    fn only_what_all_members_share_and_no_tool_claims_is_taken() {
        let map = |name: &str| {
            format!(
                "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, labels: {{team: x, own: {name}, app.kubernetes.io/instance: shop}}}}}}"
            )
        };
        let plan = plan_of(&["a", "b"].map(map).join("\n---\n"));
        let labels = of_record(&plan, None, &[("cost".into(), "7".into())]);
        assert_eq!(Vec::from_iter(labels.keys()), ["cost", "team"]);
    }
}
