//! Literals for the unit tests of the engine.

use crate::{
    inventory::{ApplySet, Stack},
    manifest::{Json, Manifest, read::Input},
    ownership::marks,
    plan::{HookSelection, Kinds, LiveObject, Namespace, Plan, planner},
};
use serde_json::Value;

pub fn manifests(yaml: &str) -> Vec<Manifest> {
    let mut input = Input::default();
    input.add_text("in.yaml", yaml);
    assert_eq!(input.errors, []);
    input.manifests
}

pub fn object(yaml: &str) -> Value {
    manifests(yaml).remove(0).body
}

/// A plan whose default namespace is `ns`.
pub fn plan_of(yaml: &str) -> Plan {
    let (plan, errors) = planner::plan(
        manifests(yaml),
        Kinds::Any,
        Namespace::Default("ns"),
        None,
        HookSelection::APPLY,
    );
    assert_eq!(errors, []);
    plan
}

pub fn stack(name: &str) -> Stack {
    Stack::ApplySet(ApplySet::parse(name, "ns").unwrap())
}

/// The manifests as live members of the stack `s`.
pub fn live_objects(yaml: &str) -> Vec<LiveObject> {
    let plan = plan_of(yaml);
    let each = plan.objects().map(|object| {
        let mut body = object.body.clone();
        marks::mark(
            &mut body,
            Some(&stack("s").as_owner(&object.id().cluster)),
            None,
            "kstack",
        );
        body.put(&["metadata", "uid"], object.id().to_string());
        LiveObject {
            cluster: object.id().cluster.clone(),
            resource: object.handle.resource.clone(),
            body,
        }
    });
    each.collect()
}
