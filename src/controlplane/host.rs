//! Everything that goes into the host cluster.

use super::{
    command::CONFIG_KEY,
    components::{self, API_SERVER, Component, ETCD, Mount, Service, ServiceStyle},
    pki::Pki,
    plane::Plane,
    references,
    spec::or_default,
    workload::{Builder, Labels, managed_by, non_empty},
};
use crate::manifest::Object;
use k8s_openapi::{
    ByteString,
    api::{core::v1 as core, policy::v1 as policy},
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, ObjectMeta},
        util::intstr::IntOrString,
    },
};
use serde_json::{Value, json};

/// In the order in which it is best applied. With `chosen`, only those components and what they need.
pub fn render(plane: &Plane, pki: Option<&Pki>, chosen: &[&Component]) -> Vec<Value> {
    let is_chosen =
        |component: &Component| chosen.is_empty() || chosen.iter().any(|own| own.is(component));
    let is_needed = |secret: &str| {
        chosen.is_empty()
            || chosen.iter().any(|own| {
                own.mounts
                    .iter()
                    .any(|mount| mount.describe(own).2 == secret)
            })
    };
    let mut objects = vec![namespace(&plane.namespace)];
    let secrets = pki
        .into_iter()
        .flat_map(|pki| secrets(plane, pki))
        .filter(|(suffix, _)| is_needed(suffix));
    objects.extend(secrets.map(|(suffix, files)| {
        let data = files
            .into_iter()
            .map(|(name, text)| (name, ByteString(text.into())))
            .collect();
        let metadata = plane.metadata(&suffix, managed_by(), &Labels::new());
        json!(core::Secret {
            metadata,
            data: Some(data),
            type_: Some("Opaque".into()),
            ..Default::default()
        })
    }));
    let mut prerequisite = None;
    for (component, settings) in plane
        .running()
        .filter(|(component, _)| is_chosen(component))
    {
        let builder = Builder {
            plane,
            component,
            settings,
        };
        let mut workload = builder.workload();
        references::depend(&mut workload, &prerequisite);
        if component.is(&ETCD) || component.is(&API_SERVER) {
            prerequisite = Some(workload.id());
        }
        objects.extend(
            component
                .services
                .iter()
                .map(|service| self::service(&builder, service)),
        );
        objects.push(workload);
        objects.extend(budget(&builder));
    }
    objects
}

pub(super) fn namespace(name: &str) -> Value {
    json!(core::Namespace {
        metadata: ObjectMeta {
            name: Some(name.into()),
            ..Default::default()
        },
        ..Default::default()
    })
}

/// Each Secret's suffix and files.
fn secrets(plane: &Plane, pki: &Pki) -> Vec<(String, Vec<(String, String)>)> {
    let (etcd, rest): (Vec<_>, Vec<_>) = pki
        .files()
        .filter(|(name, _)| !name.starts_with("admin."))
        .partition(|(name, _)| name.starts_with("etcd-"));
    let etcd = if plane.runs(&ETCD) { etcd } else { Vec::new() };
    let webhook = rest
        .iter()
        .filter_map(|(name, text)| {
            Some((
                format!("tls.{}", name.strip_prefix("karmada.")?),
                text.clone(),
            ))
        })
        .collect();
    let config = |text: &String| vec![(CONFIG_KEY.to_owned(), text.clone())];
    let mut secrets = vec![
        ("cert".to_owned(), [rest, etcd.clone()].concat()),
        ("webhook-cert".into(), webhook),
        ("admin-config".into(), config(&pki.admin_kubeconfig)),
    ];
    secrets.extend((!etcd.is_empty()).then(|| ("etcd-cert".into(), etcd)));
    // The operator also makes kubeconfigs for the optional components when they are off.
    let clients = components::ALL
        .iter()
        .filter(|component| component.mounts.contains(&Mount::Kubeconfig));
    secrets.extend(clients.map(|component| {
        (
            Mount::Kubeconfig.describe(component).2,
            config(&pki.component_kubeconfig),
        )
    }));
    secrets
}

fn service(builder: &Builder, service: &Service) -> Value {
    let (plane, settings, style) = (builder.plane, builder.settings, service.style);
    let selector = plane.selector(builder.component);
    let labels = managed_by().into_iter().chain(
        selector
            .clone()
            .into_iter()
            .filter(|_| style != ServiceStyle::Unlabelled),
    );
    let ports = service
        .ports
        .iter()
        .map(|(name, port, target)| core::ServicePort {
            name: non_empty((*name).into()),
            port: *port,
            target_port: Some(IntOrString::Int(*target)),
            protocol: (style != ServiceStyle::Bare).then(|| "TCP".into()),
            ..Default::default()
        });
    let spec = core::ServiceSpec {
        type_: matches!(style, ServiceStyle::Headless | ServiceStyle::Typed)
            .then(|| or_default(&settings.service_type, "ClusterIP").into()),
        cluster_ip: (style == ServiceStyle::Headless).then(|| "None".into()),
        load_balancer_class: settings.class_in_effect().map(String::from),
        ports: Some(ports.collect()),
        selector: Some(selector),
        ..Default::default()
    };
    json!(core::Service {
        metadata: plane.metadata(
            service.suffix,
            labels.collect(),
            &settings.service_annotations
        ),
        spec: Some(spec),
        status: None
    })
}

/// Without the operator's owner reference, which needs the live workload's UID.
fn budget(builder: &Builder) -> Option<Value> {
    let config = builder.settings.pod_disruption_budget_config.as_ref()?;
    let spec = policy::PodDisruptionBudgetSpec {
        min_available: config.min_available.clone(),
        max_unavailable: config.max_unavailable.clone(),
        selector: Some(LabelSelector {
            match_labels: Some(builder.pod_labels()),
            ..Default::default()
        }),
        ..Default::default()
    };
    let metadata = builder.plane.metadata(
        builder.component.suffix,
        builder.pod_labels(),
        &Labels::new(),
    );
    Some(json!(policy::PodDisruptionBudget {
        metadata,
        spec: Some(spec),
        status: None
    }))
}
