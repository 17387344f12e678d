//! The order that lets an operator, its admission webhooks and its custom resources install together.
//!
//! A configuration is written after its server, but does not wait for it to be ready: many servers become ready only
//! once they have found their configuration and put a certificate into it.

use super::{
    order::{Edge, Need},
    usage,
};
use crate::{
    cluster::Resource,
    manifest::{Json, is_builtin, pod},
    plan::node::{InputObject, Nodes},
};
use serde_json::Value;

pub fn edges(nodes: &Nodes) -> Vec<Edge> {
    let mut serving = Vec::new();
    let mut custom = Vec::new();
    let mut builtin = Vec::new();
    for (hook, configuration) in nodes.inputs() {
        if !configuration.id().is_webhook_configuration() {
            continue;
        }
        let webhooks = configuration.body["webhooks"].items();
        for webhook in webhooks {
            for server in servers(configuration, webhook, nodes) {
                serving.push(Edge::new(hook, server, Need::Written, "serves the webhook"));
            }
        }
        let rules: Vec<&Value> = webhooks
            .iter()
            .flat_map(|webhook| webhook["rules"].items())
            .collect();
        for (position, object) in nodes.inputs() {
            let is_admitted = rules
                .iter()
                .any(|rule| matches(rule, &object.handle.resource));
            if !is_admitted || object.id().is_webhook_configuration() {
                continue;
            }
            let after = Edge::new(position, hook, Need::Written, "admitted by it");
            // Built-in objects keep the side of the webhook that the author put them on.
            if !is_builtin(&object.id().group) {
                custom.push(after);
            } else if position > hook {
                builtin.push(after);
            } else {
                builtin.push(Edge::new(
                    hook,
                    position,
                    Need::Tried,
                    "comes first in the input",
                ));
            }
        }
    }
    [serving, custom, builtin].concat()
}

/// For a removal: while a CRD is there, its objects cannot be read without its conversion webhook.
pub fn for_conversions(nodes: &Nodes) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (position, crd) in nodes.inputs().filter(|(_, object)| object.id().is_crd()) {
        for server in servers(crd, &crd.body["spec"]["conversion"]["webhook"], nodes) {
            edges.push(Edge::new(
                position,
                server,
                Need::Written,
                "converts its objects",
            ));
        }
    }
    edges
}

pub fn matches(rule: &Value, resource: &Resource) -> bool {
    let allows = |field: &str, value: &str| {
        rule[field]
            .items()
            .iter()
            .any(|item| item == "*" || item == "*/*" || item == value)
    };
    (allows("operations", "CREATE") || allows("operations", "UPDATE"))
        && allows("apiGroups", &resource.group)
        && allows("resources", &resource.plural)
}

/// The workloads behind the Service that a webhook calls, and that Service.
fn servers(caller: &InputObject, webhook: &Value, nodes: &Nodes) -> Vec<usize> {
    let id = usage::called_service(&webhook["clientConfig"]);
    let Some(position) = nodes.beside(caller, &id) else {
        return Vec::new();
    };
    let mut servers = Vec::new();
    if let Some(service) = nodes[position].input() {
        for (workload, object) in nodes.inputs() {
            if object.id().namespace == id.namespace && selects(&service.body, &object.body) {
                servers.push(workload);
            }
        }
    }
    servers.push(position);
    servers
}

fn selects(service: &Value, workload: &Value) -> bool {
    let selector = &service["spec"]["selector"];
    let Some(template) = pod::template(workload) else {
        return false;
    };
    let labels = &template["metadata"]["labels"];
    selector.is_object() && selector.entries().all(|(key, value)| labels[key] == *value)
}
