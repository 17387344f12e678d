//! The marks by which an object asks not to be deleted, each read as the tool that defines it means it.

use super::options::DeleteReason;
use crate::{manifest::Object, plan::ARGO_OPTIONS};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retention {
    /// Neither pruned nor deleted, and it leaves the stack.
    Outlives,
    /// Not pruned. It stays in the stack, and goes when that is deleted.
    NotPruned,
    /// Pruned as usual, but it outlives a deletion.
    NotDeleted,
}

#[derive(Debug, PartialEq)]
pub struct Mark {
    pub key: &'static str,
    pub value: &'static str,
    pub effect: Retention,
}

const fn mark(key: &'static str, value: &'static str, effect: Retention) -> Mark {
    Mark { key, value, effect }
}

const MARKS: [Mark; 10] = [
    mark(
        "cli-utils.sigs.k8s.io/on-remove",
        "keep",
        Retention::Outlives,
    ),
    mark(
        "client.lifecycle.config.k8s.io/deletion",
        "detach",
        Retention::Outlives,
    ),
    mark("helm.sh/resource-policy", "keep", Retention::Outlives),
    mark(
        "kapp.k14s.io/delete-strategy",
        "orphan",
        Retention::Outlives,
    ),
    mark(
        "kustomize.toolkit.fluxcd.io/prune",
        "disabled",
        Retention::Outlives,
    ),
    mark(
        "kustomize.toolkit.fluxcd.io/reconcile",
        "disabled",
        Retention::Outlives,
    ),
    mark(ARGO_OPTIONS, "Prune=false", Retention::NotPruned),
    mark(ARGO_OPTIONS, "Delete=false", Retention::NotDeleted),
    // Argo CD would wait for an approval, which nobody has given here.
    mark(ARGO_OPTIONS, "Prune=confirm", Retention::NotPruned),
    mark(ARGO_OPTIONS, "Delete=confirm", Retention::NotDeleted),
];

/// The mark that protects the object from this deletion.
pub fn protection(object: &Value, delete_reason: DeleteReason) -> Option<&'static Mark> {
    let applies = |mark: &Mark| match delete_reason {
        DeleteReason::Prune => mark.effect != Retention::NotDeleted,
        DeleteReason::Delete => mark.effect != Retention::NotPruned,
        DeleteReason::CleanUp => false,
    };
    MARKS
        .iter()
        .find(|mark| applies(mark) && is_on(object, mark))
}

/// Flux reads labels too, Argo CD a list, and Helm any letter case. Allowing each for all errs towards keeping.
fn is_on(object: &Value, mark: &Mark) -> bool {
    let texts = object
        .annotation(mark.key)
        .into_iter()
        .chain(object.label(mark.key));
    texts
        .flat_map(|text| text.split(','))
        .any(|item| item.trim().eq_ignore_ascii_case(mark.value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_mark_protects_on_its_own_occasions() {
        let cases = [
            (
                "annotations",
                "helm.sh/resource-policy",
                " Keep\n",
                [true, true],
            ),
            (
                "annotations",
                "helm.sh/resource-policy",
                "delete",
                [false, false],
            ),
            (
                "annotations",
                "kapp.k14s.io/delete-strategy",
                "orphan",
                [true, true],
            ),
            (
                "labels",
                "kustomize.toolkit.fluxcd.io/prune",
                "disabled",
                [true, true],
            ),
            (
                "annotations",
                ARGO_OPTIONS,
                "Validate=false, Prune=false",
                [true, false],
            ),
            ("annotations", ARGO_OPTIONS, "Delete=false", [false, true]),
            (
                "annotations",
                ARGO_OPTIONS,
                "PruneLast=true",
                [false, false],
            ),
        ];
        for (map, key, value, expected) in cases {
            let object = json!({"metadata": {map: {key: value}}});
            let is_protected = |delete_reason| protection(&object, delete_reason).is_some();
            assert_eq!(
                [DeleteReason::Prune, DeleteReason::Delete].map(is_protected),
                expected,
                "{key}: {value}"
            );
            assert!(!is_protected(DeleteReason::CleanUp));
        }
    }
}
