//! Telling from its metadata that a CRD is as it was applied. Its schema is most of a real bundle's bytes.
//!
//! Every edit of a spec moves the generation on. So the record keeps a seal of the generation at which each CRD had its
//! manifest's spec and was established, and while that stands, the manifest's spec stands in for the server's. Nothing
//! reads the schemas of a CRD that needs no write, so they are left out of that too.

use super::{
    options::Mode,
    step::{self, Circumstances, Leave, Rules, Step},
};
use crate::{
    cluster::{Error, Resource},
    manifest::{GroupKind, Json, Object, ObjectId, ownership},
    stack::{
        context::Context,
        desired,
        feed::Filled,
        fields::shared::Scaling,
        membership::{Memo, Stack, marks, members::Schemas},
        node::InputObject,
        plan::{Coverage, LiveObject, Plan},
        report::{Outcome, State},
    },
};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

/// They share an annotation's 256 KiB.
const MOST_SEALS: usize = 4000;

fn seal(crd: &Value) -> Option<String> {
    let text = format!(
        "{} {} {}",
        crd.uid(),
        crd.generation()?,
        crd.annotation(marks::APPLIED)?
    );
    Some(marks::digest(&text, 8))
}

pub fn note_seals(memo: &mut Memo, plan: &Plan, outcomes: &[Outcome]) {
    if plan.coverage == Coverage::Whole || memo.sealed_crds.len() >= MOST_SEALS {
        memo.sealed_crds.clear();
    }
    let ready = outcomes
        .iter()
        .filter(|outcome| outcome.id.is_crd() && outcome.state == State::Ready);
    // Such a CRD is left as it is, whatever its manifest says.
    let applied = ready.filter(|outcome| {
        plan.object(&outcome.id)
            .is_some_and(|own| !own.directives.create_only)
    });
    let seals = applied.filter_map(|outcome| seal(outcome.written.as_ref()?));
    memo.sealed_crds.extend(seals.take(MOST_SEALS));
}

/// A preview shows the live objects, and a plan's ID is made of them.
pub fn schemas(memo: &Memo, rules: Rules) -> Schemas {
    let is_plain_apply =
        matches!(rules.options.mode, Mode::Apply) && rules.options.expected_plan.is_none();
    let is_by_label = matches!(rules.stack, Some(Stack::ApplySet(_)));
    if is_plain_apply && is_by_label && !memo.sealed_crds.is_empty() {
        Schemas::LeftOut
    } else {
        Schemas::Read
    }
}

/// The input's CRDs as they would be sent, less their schemas. The digest in each is still that of the whole.
pub struct Outlines(HashMap<ObjectId, Value>);

impl Outlines {
    /// This is most of the work of a glance, and needs nothing from the cluster.
    pub fn of(plan: &Plan, rules: Rules) -> Self {
        let mut outlines = HashMap::new();
        for object in plan.objects() {
            let id = object.id();
            if !id.is_crd() || !id.cluster.is_home() {
                continue;
            }
            let (resource, claimant) = (&object.handle.resource, rules.claimant(&id.cluster));
            let mut outline = desired::prepare(object.body.clone(), resource, claimant, None);
            if let Some(Value::Array(versions)) = outline.pointer_mut("/spec/versions") {
                for version in versions {
                    version.take_at(&["schema"]);
                }
            }
            outlines.insert(id.clone(), outline);
        }
        Self(outlines)
    }
}

/// Gives a spec to each CRD among members that were read with [`Schemas::LeftOut`]. Returns those that need no write.
pub async fn complete(
    members: &mut BTreeMap<ObjectId, LiveObject>,
    Outlines(mut outlines): Outlines,
    context: Context<'_>,
    plan: &Plan,
    rules: Rules<'_>,
    memo: &Memo,
) -> Result<HashSet<ObjectId>, Error> {
    let substitutions = plan
        .nodes
        .written()
        .flat_map(|(_, object)| &object.directives.substitutions);
    let sources: HashSet<&ObjectId> = substitutions.map(|own| &own.source).collect();
    let (mut current, mut wanted) = (HashSet::new(), Vec::new());
    for (id, member) in members
        .iter_mut()
        .filter(|(id, _)| id.is_crd() && id.cluster.is_home())
    {
        let is_sealed = seal(&member.body).is_some_and(|seal| memo.sealed_crds.contains(&seal));
        let object = plan
            .object(id)
            .filter(|_| is_sealed && !sources.contains(id));
        let body = object
            .zip(outlines.remove(id))
            .and_then(|(object, outline)| stand_in(object, outline, &member.body, context, rules));
        match body {
            Some(body) => {
                member.body = body;
                current.insert(id.clone());
            }
            None => wanted.push((Resource::definitions(), id.clone())),
        }
    }
    for (id, found) in context.home.cluster.get_many(wanted).await {
        match (found?, members.get_mut(&id)) {
            (Some(body), Some(member)) => member.body = body,
            _ => _ = members.remove(&id),
        }
    }
    Ok(current)
}

/// `None` if anything more is needed of the CRD than that it is there, unchanged and served.
fn stand_in(
    object: &InputObject,
    outline: Value,
    metadata: &Value,
    context: Context,
    rules: Rules,
) -> Option<Value> {
    let (directives, spec) = (&object.directives, &outline["spec"]);
    let is_tested = directives.criteria.ready_when.is_some()
        || directives.criteria.failed_when.is_some()
        || context.kind_rules.of(object.id()).is_some();
    let is_shared = ownership::entries(metadata).any(|entry| {
        ownership::owns(entry, &["spec"])
            && !ownership::is_apply_by(entry, &rules.options.manager.0)
    });
    let kind = GroupKind::new(spec["group"].text(), spec["names"]["kind"].text());
    if is_tested
        || is_shared
        || !directives.substitutions.is_empty()
        || context.home.catalog().find(&kind, None).is_none()
    {
        return None;
    }
    let mut live = metadata.clone();
    live.put(&["spec"], spec.clone());
    // Discovery lists only the kinds of established CRDs.
    live.put(
        &["status", "conditions"],
        json!([{"type": "Established", "status": "True"}]),
    );
    let live = Arc::new(live);
    if step::whatever_the_values(object, Some(&live), rules).is_some() {
        return None;
    }
    let circumstances = Circumstances {
        scaling: Scaling::Manifest,
        finished_as: None,
    };
    let step = step::decide_for_prepared(
        outline,
        object,
        Some(&live),
        &Filled::unfed(object),
        circumstances,
        rules,
    );
    let is_current = matches!(
        step,
        Step::Leave {
            reason: Leave::Current,
            ..
        }
    );
    drop(step);
    is_current.then(|| Arc::unwrap_or_clone(live))
}
