//! The host's objects, Karmada's and the members' as one stack, in an order that holds both ways.
//!
//! Going up: the API server, the servers that it calls, Karmada's APIs, the controllers, and the members. Going down,
//! the controllers must also outlast the CRDs, whose objects have their finalizers.

use super::{
    components::{
        AGGREGATED_API_SERVER, API_SERVER, CONTROLLER_MANAGER, Component, ETCD,
        KUBE_CONTROLLER_MANAGER, SEARCH, WEBHOOK,
    },
    member::{self, Member},
    plane::Plane,
    references::{self, KARMADA},
};
use crate::manifest::{ClusterName, Json, Object, ObjectId, READY_WHEN};
use serde_json::Value;

/// The components that start with nothing inside the API server.
const FOUNDING: [&Component; 5] = [
    &ETCD,
    &API_SERVER,
    &AGGREGATED_API_SERVER,
    &KUBE_CONTROLLER_MANAGER,
    &WEBHOOK,
];

/// Whether the admin kubeconfig has an address from outside the host cluster.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    ByAddress,
    ByService,
}

pub fn join(
    plane: &Plane,
    mut host: Vec<Value>,
    mut inner: Vec<Value>,
    members: &[Member],
    reach: Reach,
) -> Vec<Value> {
    let karmada = ClusterName::new(KARMADA);
    for object in &mut inner {
        references::send_to(object, &karmada);
        rest_on_servers(plane, object);
    }
    order_host(plane, &mut host, &inner, reach);

    // All that a join needs comes before this namespace, and so is still there when the last member leaves.
    let mut threshold = member::credentials_namespace(&karmada);
    references::depend(&mut threshold, &ids(&host, |_| true));
    references::depend(&mut threshold, &ids(&inner, |_| true));
    let joins: Vec<Value> = members.iter().flat_map(Member::render).collect();

    let mut last_to_come = ids(&joins, |id| id.kind == "Cluster");
    last_to_come.push(threshold.destined_id());
    last_to_come.extend(ids(&host, |id| id.group == "apps"));
    order_definitions(plane, &mut inner, &last_to_come);
    [host, inner, vec![threshold], joins].concat()
}

fn ids(objects: &[Value], is_wanted: impl Fn(&ObjectId) -> bool) -> Vec<ObjectId> {
    objects
        .iter()
        .map(Object::destined_id)
        .filter(is_wanted)
        .collect()
}

fn workload_id(plane: &Plane, component: &Component) -> ObjectId {
    let kind = if component.is(&ETCD) {
        "StatefulSet"
    } else {
        "Deployment"
    };
    ObjectId::new(
        "apps",
        kind,
        &plane.namespace,
        &plane.name_of(component.suffix),
    )
}

fn service_ids(plane: &Plane, component: &Component) -> Vec<ObjectId> {
    component
        .services
        .iter()
        .map(|service| {
            ObjectId::new(
                "",
                "Service",
                &plane.namespace,
                &plane.name_of(service.suffix),
            )
        })
        .collect()
}

/// An inner object needs the API server, and whichever server it tells the API server to call.
fn rest_on_servers(plane: &Plane, object: &mut Value) {
    let mut needed = service_ids(plane, &API_SERVER);
    needed.extend(
        [&API_SERVER, &KUBE_CONTROLLER_MANAGER].map(|component| workload_id(plane, component)),
    );
    let id = object.destined_id();
    if id.is_webhook_configuration() || object["spec"]["conversion"]["strategy"] == "Webhook" {
        needed.push(workload_id(plane, &WEBHOOK));
    }
    if id.kind == "APIService" {
        let service = &object["spec"]["service"];
        let name = service["name"].text();
        needed.push(
            ObjectId::new("", "Service", service["namespace"].text(), name).in_cluster(&id.cluster),
        );
        let server = ObjectId::new("apps", "Deployment", &plane.namespace, name);
        if server == workload_id(plane, &SEARCH) {
            // It reads its own API through the API server, and is not ready before that works.
            references::delete_before(object, [&server]);
        } else {
            needed.push(server);
        }
    }
    references::depend(object, &needed);
}

fn order_host(plane: &Plane, host: &mut [Value], inner: &[Value], reach: Reach) {
    let is_api = |id: &ObjectId| {
        id.is_container()
            || id.is_webhook_configuration()
            || id.name == "v1alpha1.cluster.karmada.io"
    };
    let apis = ids(inner, is_api);
    for (component, _) in plane.running() {
        let services = service_ids(plane, component);
        for object in host.iter_mut() {
            let id = object.id();
            if id == workload_id(plane, component) {
                // A load balancer may get its address only once it has a backend.
                if !component.is(&API_SERVER) {
                    references::depend(object, &services);
                }
                if !FOUNDING.iter().any(|founding| founding.is(component)) {
                    references::depend(object, &apis);
                }
            } else if services.contains(&id)
                && object["spec"]["type"] == "LoadBalancer"
                && reach == Reach::ByService
            {
                object.set_annotation(READY_WHEN, "$.status.loadBalancer.ingress[0]");
            }
        }
    }
}

/// Policies go first of all, so that one from outside the stack stops a deletion before any member has left and lost its
/// workloads. The other CRDs go after the members, and those of bindings and works, which the rest refer to, last.
fn order_definitions(plane: &Plane, inner: &mut [Value], last_to_come: &[ObjectId]) {
    let works = ids(inner, |id| {
        id.is_crd() && id.name == "works.work.karmada.io"
    });
    let bindings = ids(inner, |id| {
        id.is_crd() && id.name.ends_with("bindings.work.karmada.io")
    });
    let controller = workload_id(plane, &CONTROLLER_MANAGER);
    for crd in inner.iter_mut().filter(|object| object.id().is_crd()) {
        let id = crd.destined_id();
        references::delete_before(crd, [&controller]);
        if id.name.ends_with("propagationpolicies.policy.karmada.io") {
            references::delete_before(crd, last_to_come);
        } else if bindings.contains(&id) {
            references::delete_before(crd, &works);
        } else if !works.contains(&id) {
            references::delete_before(crd, &bindings);
        }
    }
}
