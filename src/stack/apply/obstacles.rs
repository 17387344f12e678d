//! What is sure to stop an apply, found before the first write.

use super::{
    options::{Claim, Mode},
    refusal,
    step::{self, Refusal, Rules, Step},
    survey::Survey,
};
use crate::{
    cluster::Error,
    manifest::{ClusterName, Fault, Json, Object, ObjectId},
    stack::{
        context::Context,
        membership::{Record, Stack},
        node::Handle,
        plan::Plan,
        site::Site,
    },
};
use serde_json::Value;
use std::collections::HashMap;

/// Objects that cannot be read, are missing, or are not the run's to write.
pub async fn in_survey(
    survey: &Survey,
    context: Context<'_>,
    plan: &Plan,
    rules: Rules<'_>,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    if rules.options.prune {
        faults = survey.former.unread.unbound_faults(context.remotes);
    }
    let mut refused: HashMap<Refusal, Vec<&Handle>> = HashMap::new();
    for (position, (node, live)) in plan.nodes.iter().zip(&survey.live).enumerate() {
        let Some(handle) = node.handle().filter(|_| !survey.is_hidden(position, rules)) else {
            continue;
        };
        if let Err(error) = live
            && let Ok(site) = context.site_in(&handle.id.cluster)
            && survey
                .grants
                .pending_for(&site, handle, error)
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
                faults.push(handle.fault(format!("cannot be read: {error}")));
            }
            // Other errors may pass, as when this very apply mends a conversion webhook.
            (Err(_), _) | (Ok(Some(_)), None) => {}
            (Ok(None), None) => {
                faults.push(handle.fault(
                    "is named as a dependency, but is neither in the input nor in the cluster",
                ));
            }
            // Whether a hook may replace what is there matters only if it runs.
            (Ok(_), Some(_)) if node.hook().is_some() => {}
            (Ok(live), Some(object)) => {
                if let Some(Step::Refuse(refusal)) =
                    step::whatever_the_values(object, live.as_ref(), rules)
                {
                    refused.entry(refusal).or_default().push(handle);
                }
            }
        }
    }
    for (refusal, objects) in refused {
        let why = refusal::explain_own(&refusal, rules.stack, &context.home.cluster).await;
        faults.extend(objects.iter().map(|object| object.fault(&why)));
    }
    faults
}

/// Namespaces that nothing will create. An apply hears of them from the server, so only a preview pays for asking.
pub async fn missing_namespaces(
    site: &Site,
    plan: &Plan,
    survey: &Survey,
    rules: Rules<'_>,
) -> Vec<Fault> {
    let mut needs: HashMap<ObjectId, Vec<Fault>> = HashMap::new();
    if let Some(stack) = rules.stack.filter(|_| rules.options.mode.is_preview()) {
        let namespace = stack.record_namespace();
        let fault = Fault::new(format!(
            "{stack} keeps its record in {namespace}, which does not exist"
        ));
        needs.entry(namespace).or_default().push(fault);
    }
    if matches!(rules.options.mode, Mode::ClientDryRun) {
        for (position, object) in plan.nodes.inputs() {
            // What it depends on may have a controller make the namespace.
            let is_certain = object.id().cluster.is_home()
                && object.directives.depends_on.is_empty()
                && !plan.has_late_kind(object.id());
            if is_certain && object.handle.resource.namespaced && survey.object(position).is_none()
            {
                let namespace = ObjectId::of_namespace(&object.id().namespace);
                let fault = object.handle.fault(format!(
                    "{namespace} is neither in the input nor in the cluster"
                ));
                needs.entry(namespace).or_default().push(fault);
            }
        }
    }
    needs.retain(|namespace, _| {
        plan.nodes
            .written()
            .all(|(_, object)| object.id() != namespace)
            && !survey.new_namespaces.contains(namespace)
    });
    let Some(resource) = plan.catalogs.find(&ObjectId::of_namespace(""), None) else {
        return Vec::new();
    };
    let wanted = needs.keys().map(|id| (resource.clone(), id.clone()));
    let found = site.cluster.get_many(wanted.collect()).await;
    let missing = needs
        .into_iter()
        .filter(|(id, _)| matches!(found.get(id), Some(Ok(None))));
    missing.flat_map(|(_, faults)| faults).collect()
}

/// Where the label cannot tell, only the record does: it lists each member before that is written.
pub fn members_of_a_namesake(
    plan: &Plan,
    survey: &Survey,
    rules: Rules,
    record: Option<&Record>,
    forgotten: &[ClusterName],
) -> Vec<Fault> {
    let (Some(stack @ Stack::ApplySet(set)), Some(record)) = (rules.stack, record) else {
        return Vec::new();
    };
    if !set.shares_its_remote_label() || matches!(rules.options.claim, Claim::Adopt) {
        return Vec::new();
    }
    let why = format!(
        "it belongs to a {stack} whose home is another cluster; this one takes it only with --adopt"
    );
    let marked = survey
        .marked_inputs(plan, stack)
        .map(|(_, object, _)| object);
    marked
        .filter(|object| !object.id().cluster.is_home() && !record.roster.covers(object.id()))
        .filter(|object| !forgotten.contains(&object.id().cluster))
        .map(|object| object.handle.fault(&why))
        .collect()
}

/// Services that want a node port or an address which a former member still has, as after a rename.
pub fn held_allocations(plan: &Plan, survey: &Survey) -> Vec<Fault> {
    let mut holders = HashMap::new();
    for leftover in &survey.former.leftovers {
        for allocation in allocations(&leftover.body) {
            holders.insert((&leftover.cluster, allocation), leftover.id());
        }
    }
    let mut faults = Vec::new();
    for object in plan.objects() {
        for allocation in allocations(&object.body) {
            if let Some(holder) = holders.get(&(&object.id().cluster, allocation.clone())) {
                faults.push(object.handle.fault(format!(
                    "{allocation} belongs to the former member {}, and a prune comes only after the apply; choose another, or \
                     first run `kubectl delete service {} -n {}`, which interrupts its traffic",
                    holder.short(), holder.name, holder.namespace
                )));
            }
        }
    }
    faults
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
