//! What is sure to stop an apply, found before the first write.

use crate::{
    cluster::Error,
    deploy::{
        engine::Context,
        reconcile::{
            object::refusal,
            options::{Claim, Mode},
            state::LiveState,
            step::{self, ApplyRules, ApplyStep, Refusal},
        },
    },
    inventory::{Record, Stack},
    manifest::{ClusterName, Json, Object, ObjectId, ValidationError},
    plan::{Handle, Plan},
};
use serde_json::Value;
use std::collections::HashMap;

/// Objects that cannot be read, are missing, or are not the run's to write.
pub async fn in_live_state(
    live_state: &LiveState,
    context: Context<'_>,
    plan: &Plan,
    rules: ApplyRules<'_>,
) -> Vec<ValidationError> {
    let mut errors = Vec::new();
    if rules.options.prune {
        errors = live_state.former.unread.unbound_errors(context.remotes);
    }
    let mut refused: HashMap<Refusal, Vec<&Handle>> = HashMap::new();
    for (position, (node, live)) in plan.nodes.iter().zip(&live_state.live).enumerate() {
        let Some(handle) = node.handle().filter(|_| {
            !live_state.is_hidden(position, rules) && !live_state.left.contains_key(&position)
        }) else {
            continue;
        };
        if let Err(error) = live
            && let Ok(cluster_handle) = context.cluster_handle_of(&handle.id.cluster)
            && live_state
                .grants
                .pending_for(&cluster_handle, handle, error)
                .await
                .is_some()
        {
            continue;
        }
        match (live, node.written()) {
            (Err(Error::Unreached(_)), Some(object)) => {
                if let Some(refusal) = step::refusal(object, None, rules) {
                    refused.entry(refusal).or_default().push(handle);
                }
            }
            (Err(Error::Unreached(_)), None) => {}
            (Err(error), _) if error.is_refusal() || rules.options.mode.is_test() => {
                errors.push(handle.error(format!("cannot be read: {error}")));
            }
            // Other errors may pass, as when this very apply mends a conversion webhook.
            (Err(_), _) | (Ok(Some(_)), None) => {}
            (Ok(None), None)
                if rules.options.mode.is_preview() && context.siblings.is_changing(&handle.id) => {}
            (Ok(None), None) => {
                errors.push(handle.error(
                    "is named as a dependency, but is neither in the input nor in the cluster",
                ));
            }
            // Whether a hook may replace what is there matters only if it runs.
            (Ok(_), Some(_)) if node.hook().is_some() => {}
            (Ok(live), Some(object)) => {
                if let Some(ApplyStep::Refuse(refusal)) =
                    step::decide_without_sources(object, live.as_ref(), rules)
                {
                    refused.entry(refusal).or_default().push(handle);
                }
            }
        }
    }
    for (refusal, objects) in refused {
        let why = refusal::explain_own(&refusal, rules.stack, &context.home.cluster).await;
        errors.extend(objects.iter().map(|object| object.error(&why)));
    }
    errors
}

/// Namespaces that nothing will create. An apply hears of them from the server, so only a preview pays for asking.
pub async fn missing_namespaces(
    context: Context<'_>,
    plan: &Plan,
    live_state: &LiveState,
    rules: ApplyRules<'_>,
) -> Vec<ValidationError> {
    let mut needs: HashMap<ObjectId, Vec<ValidationError>> = HashMap::new();
    if let Some(stack) = rules.stack.filter(|_| rules.options.mode.is_preview()) {
        let namespace = stack.record_namespace();
        let error = ValidationError::new(format!(
            "{stack} keeps its record in {namespace}, which does not exist"
        ));
        needs.entry(namespace).or_default().push(error);
    }
    if matches!(rules.options.mode, Mode::ClientDryRun) {
        for (position, object) in plan.nodes.inputs() {
            // What it depends on may have a controller make the namespace.
            let is_certain = object.id().cluster.is_home()
                && object.directives.depends_on.is_empty()
                && !plan.has_late_kind(object.id());
            if is_certain
                && object.handle.resource.namespaced
                && live_state.object(position).is_none()
            {
                let namespace = ObjectId::of_namespace(&object.id().namespace);
                let error = object.handle.error(format!(
                    "{namespace} is neither in the input nor in the cluster"
                ));
                needs.entry(namespace).or_default().push(error);
            }
        }
    }
    needs.retain(|namespace, _| {
        plan.nodes
            .written()
            .all(|(_, object)| object.id() != namespace)
            && !live_state.new_namespaces.contains(namespace)
            && !context.siblings.is_changing(namespace)
    });
    let Some(resource) = plan.catalogs.find(&ObjectId::of_namespace(""), None) else {
        return Vec::new();
    };
    let wanted = needs.keys().map(|id| (resource.clone(), id.clone()));
    let found = context.home.cluster.get_many(wanted.collect()).await;
    let missing = needs
        .into_iter()
        .filter(|(id, _)| matches!(found.get(id), Some(Ok(None))));
    missing.flat_map(|(_, errors)| errors).collect()
}

/// Where the label cannot tell, only the record does: it lists each member before that is written.
pub fn members_of_a_namesake(
    plan: &Plan,
    live_state: &LiveState,
    rules: ApplyRules,
    record: Option<&Record>,
    forgotten: &[ClusterName],
) -> Vec<ValidationError> {
    let (Some(stack @ Stack::ApplySet(set)), Some(record)) = (rules.stack, record) else {
        return Vec::new();
    };
    if !set.shares_its_remote_label() || matches!(rules.options.claim, Claim::Adopt) {
        return Vec::new();
    }
    let why = format!(
        "it belongs to a {stack} whose home is another cluster; this one takes it only with --adopt"
    );
    let marked = live_state
        .marked_inputs(plan, stack)
        .map(|(_, object, _)| object);
    marked
        .filter(|object| !object.id().cluster.is_home() && !record.member_list.covers(object.id()))
        .filter(|object| !forgotten.contains(&object.id().cluster))
        .map(|object| object.handle.error(&why))
        .collect()
}

/// Services that want a node port or an address which a former member still has, as after a rename.
pub fn held_allocations(plan: &Plan, live_state: &LiveState) -> Vec<ValidationError> {
    let mut holders = HashMap::new();
    for prune_candidate in &live_state.former.prune_candidates {
        for allocation in allocations(&prune_candidate.body) {
            holders.insert((&prune_candidate.cluster, allocation), prune_candidate.id());
        }
    }
    let mut errors = Vec::new();
    for object in plan.objects() {
        for allocation in allocations(&object.body) {
            if let Some(holder) = holders.get(&(&object.id().cluster, allocation.clone())) {
                errors.push(object.handle.error(format!(
                    "{allocation} belongs to the former member {}, and a prune comes only after the apply; choose another, or \
                     first run `kubectl delete service {} -n {}`, which interrupts its traffic",
                    holder.short(), holder.name, holder.namespace
                )));
            }
        }
    }
    errors
}

fn allocations(object: &Value) -> Vec<String> {
    if !object.group().is_empty() || object.kind() != "Service" {
        return Vec::new();
    }
    let spec = &object["spec"];
    let ports = spec["ports"]
        .items()
        .iter()
        .map(|port| &port["nodePort"])
        .chain([&spec["healthCheckNodePort"]]);
    let mut found: Vec<String> = ports
        .filter_map(Value::as_u64)
        .filter(|port| *port != 0)
        .map(|port| format!("node port {port}"))
        .collect();
    let address = spec["clusterIP"].text();
    if !["", "None"].contains(&address) {
        found.push(format!("the address {address}"));
    }
    found.dedup();
    found
}
