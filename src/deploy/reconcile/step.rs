//! What will be done to one object of the input. Every mode carries out the step that [`decide`] gives.

use super::options::ApplyOptions;
use crate::{
    deploy::engine::desired,
    inventory::{Objection, Stack},
    manifest::{ClusterName, Object},
    ownership::{ApplyIdentity, Conflicts, Scaling, Shared, marks},
    plan::{InputObject, MutatedManifest},
};
use crate::{deploy::engine::ttl, inventory::JobRun};
use serde_json::Value;
use std::sync::Arc;

/// `live` is the version of the object that the step was decided on.
#[derive(Debug, PartialEq)]
pub enum ApplyStep {
    Create {
        desired: Value,
    },
    Update {
        desired: Value,
        live: Arc<Value>,
    },
    /// The object is being deleted and would take a write with it, so it is made anew once it is gone.
    Recreate {
        live: Arc<Value>,
    },
    Leave {
        live: Arc<Value>,
        reason: Leave,
    },
    /// A Job that has run with this manifest, and that its TTL has removed since.
    Spent,
    Refuse(Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leave {
    Current,
    CreateOnly,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Refusal {
    NotOurs(Objection),
    ExistsBeforeTest,
    /// The input holds the record of this stack.
    IsRecord(String),
    CannotBeRecorded,
    /// A hook would delete an object that no hook made.
    NotAHook,
}

/// What a step depends on besides its object.
#[derive(Clone, Copy)]
pub struct ApplyRules<'a> {
    pub stack: Option<&'a Stack>,
    pub options: &'a ApplyOptions,
}

/// What a step depends on that neither the manifest nor the live object shows.
#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    pub scaling: Scaling,
    /// For a Job with a TTL.
    pub last_run: Option<&'a JobRun>,
}

impl<'a> ApplyRules<'a> {
    pub fn apply_identity(self, cluster: &'a ClusterName) -> ApplyIdentity<'a> {
        ApplyIdentity {
            manager: &self.options.manager.0,
            owner: self.stack.map(|stack| stack.as_owner(cluster)),
            // A test only ever updates what it has just created.
            conflicts: if self.options.mode.is_test() {
                Conflicts::Force
            } else {
                self.options.conflicts
            },
        }
    }
}

pub fn decide(
    object: &InputObject,
    live: Option<&Arc<Value>>,
    mutated: &MutatedManifest,
    circumstances: Circumstances,
    rules: ApplyRules,
) -> ApplyStep {
    if let Some(step) = decide_without_sources(object, live, rules) {
        return step;
    }
    let body = mutated.body.clone().into_owned();
    let apply_identity = rules.apply_identity(&object.id().cluster);
    let mut desired = desired::prepare(
        body,
        &object.handle.resource,
        apply_identity,
        live.map(Arc::as_ref),
    );
    // After the digest is taken, so that it stays the manifest's.
    if let Some(live) = live {
        let ignored = &object.directives.ignored_fields;
        let marks = marks::of(&desired);
        Shared::find(
            &desired,
            live,
            ignored,
            circumstances.scaling,
            apply_identity,
        )
        .keep(&mut desired, live, apply_identity);
        // Even if all labels or annotations are ignored.
        json_patch::merge(&mut desired, &marks);
    }
    match live.cloned() {
        None if circumstances.last_run.is_some_and(|run| {
            ttl::is_same(run, &mutated.body, &desired, apply_identity.manager)
        }) =>
        {
            ApplyStep::Spent
        }
        None => ApplyStep::Create { desired },
        Some(live)
            if mutated.unknown_fields.is_empty()
                && desired::is_current(&mutated.body, &desired, &live, apply_identity) =>
        {
            ApplyStep::Leave {
                live,
                reason: Leave::Current,
            }
        }
        Some(live) => ApplyStep::Update { desired, live },
    }
}

/// The step, if the values of the object's mutations have no say in it, and so need not be fetched.
pub fn decide_without_sources(
    object: &InputObject,
    live: Option<&Arc<Value>>,
    rules: ApplyRules,
) -> Option<ApplyStep> {
    if let Some(refusal) = refusal(object, live.map(Arc::as_ref), rules) {
        return Some(ApplyStep::Refuse(refusal));
    }
    let live = live?.clone();
    if live.is_deleting() {
        Some(ApplyStep::Recreate { live })
    } else if object.directives.create_only {
        Some(ApplyStep::Leave {
            live,
            reason: Leave::CreateOnly,
        })
    } else {
        None
    }
}

pub fn refusal(object: &InputObject, live: Option<&Value>, rules: ApplyRules) -> Option<Refusal> {
    let stack = rules.stack?;
    if stack.record_id() == *object.id() {
        return Some(Refusal::IsRecord(stack.to_string()));
    }
    if matches!(stack, Stack::Inventory(inventory) if !inventory.can_record(object.id())) {
        return Some(Refusal::CannotBeRecorded);
    }
    let live = live?;
    if rules.options.mode.is_test() && !stack.has_marked(live, &object.id().cluster) {
        return Some(Refusal::ExistsBeforeTest);
    }
    let is_a_siblings = || {
        rules
            .options
            .takes_from
            .iter()
            .any(|other| other.has_marked(live, &object.id().cluster))
    };
    if object.directives.create_only {
        return None;
    }
    stack
        .objection(live, &object.id().cluster, rules.options.claim.to_write())
        .filter(|_| !is_a_siblings())
        .map(Refusal::NotOurs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        deploy::reconcile::options::{Claim, Mode},
        manifest::Json,
        plan::substitute,
        testing::stacks::{plan_of, stack},
    };
    use serde_json::json;

    const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}";

    fn step(
        yaml: &str,
        live: Option<Value>,
        stack_name: &str,
        options: &ApplyOptions,
    ) -> ApplyStep {
        let plan = plan_of(yaml);
        let object = plan.nodes[0].input().unwrap();
        let rules = ApplyRules {
            stack: Some(&stack(stack_name)),
            options,
        };
        decide(
            object,
            live.map(Arc::new).as_ref(),
            &substitute::substitute(object, &[]).unwrap(),
            Circumstances {
                scaling: Scaling::Manifest,
                last_run: None,
            },
            rules,
        )
    }

    /// [`MAP`] as the server has it once this stack has applied it.
    fn applied_by(stack_name: &str) -> Value {
        let ApplyStep::Create { desired: mut live } =
            step(MAP, None, stack_name, &ApplyOptions::default())
        else {
            panic!("a missing object is created");
        };
        let owned = |map: &Value| -> Value {
            map.entries()
                .map(|(key, _)| (format!("f:{key}"), json!({})))
                .collect()
        };
        let metadata = &live["metadata"];
        let fields = json!({
            "f:data": owned(&live["data"]),
            "f:metadata": {"f:labels": owned(&metadata["labels"]), "f:annotations": owned(&metadata["annotations"])},
        });
        let entry = json!({"manager": "kstack", "operation": "Apply", "apiVersion": "v1", "fieldsV1": fields});
        live.put(&["metadata", "managedFields"], json!([entry]));
        live
    }

    #[test]
    fn a_member_is_left_until_its_manifest_or_its_fields_change() {
        let options = &ApplyOptions::default();
        let mut live = applied_by("s");
        let same = step(MAP, Some(live.clone()), "s", options);
        assert!(matches!(
            same,
            ApplyStep::Leave {
                reason: Leave::Current,
                ..
            }
        ));
        let edited = step(
            &MAP.replace("k: v", "k: w"),
            Some(live.clone()),
            "s",
            options,
        );
        assert!(matches!(edited, ApplyStep::Update { .. }));
        live.put(&["data", "k"], "drifted");
        assert!(matches!(
            step(MAP, Some(live), "s", options),
            ApplyStep::Update { .. }
        ));
    }

    #[test]
    fn another_stacks_object_is_refused_unless_it_is_adopted() {
        let refused = step(
            MAP,
            Some(applied_by("other")),
            "s",
            &ApplyOptions::default(),
        );
        let owner = crate::ownership::owner(&applied_by("other")).unwrap();
        assert_eq!(
            refused,
            ApplyStep::Refuse(Refusal::NotOurs(Objection::Owned(owner)))
        );
        let adopting = &ApplyOptions {
            claim: Claim::Adopt,
            ..ApplyOptions::default()
        };
        assert!(matches!(
            step(MAP, Some(applied_by("other")), "s", adopting),
            ApplyStep::Update { .. }
        ));
    }

    #[test]
    fn a_test_refuses_whatever_it_did_not_make() {
        let testing = &ApplyOptions {
            mode: Mode::Test { expect_error: None },
            ..ApplyOptions::default()
        };
        let foreign = json!({"metadata": {"name": "a"}});
        assert_eq!(
            step(MAP, Some(foreign), "s", testing),
            ApplyStep::Refuse(Refusal::ExistsBeforeTest)
        );
    }

    #[test]
    fn an_object_on_its_way_out_is_replaced_in_every_mode() {
        let mut live = applied_by("s");
        live.put(&["metadata", "deletionTimestamp"], "2026-01-01T00:00:00Z");
        for mode in [
            Mode::Apply,
            Mode::ClientDryRun,
            Mode::ServerDryRun,
            Mode::Diff,
        ] {
            let options = &ApplyOptions {
                mode,
                ..ApplyOptions::default()
            };
            assert!(matches!(
                step(MAP, Some(live.clone()), "s", options),
                ApplyStep::Recreate { .. }
            ));
        }
    }

    #[test]
    fn a_create_only_object_is_left_whoever_owns_it() {
        let once = MAP.replace(
            "name: a",
            "name: a, annotations: {client.lifecycle.config.k8s.io/mutation: ignore}",
        );
        let step = step(
            &once,
            Some(applied_by("other")),
            "s",
            &ApplyOptions::default(),
        );
        assert!(matches!(
            step,
            ApplyStep::Leave {
                reason: Leave::CreateOnly,
                ..
            }
        ));
    }
}
