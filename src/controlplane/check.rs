//! What the operator refuses, and what it accepts only to break on later.

use super::{
    components::{API_SERVER, Component, ETCD},
    pki::is_valid_name,
    plane::Plane,
    spec::{Problems, Settings},
};
use crate::manifest::{
    text::{is_dns_label, is_dns_name},
    yaml::{self, Budget},
};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use std::collections::HashSet;

/// Leaves room for `-aggregated-apiserver` in a Service's 63 characters.
const LONGEST_PREFIX: usize = 42;
/// Each member is listed in one flag, so there has to be a limit.
const MOST_ETCD_MEMBERS: i32 = 99;
const LONGEST_VALIDITY_DAYS: i32 = 36_500;

struct Check<'a> {
    path: &'a str,
    problems: &'a mut Problems,
}

impl Check<'_> {
    fn that(&mut self, holds: bool, field: &str, why: impl Into<String>) {
        self.problems
            .extend((!holds).then(|| (format!("{}.{field}", self.path), why.into())));
    }

    fn one_of(&mut self, value: &str, field: &str, allowed: &[&str]) {
        self.that(
            value.is_empty() || allowed.contains(&value),
            field,
            format!("{value:?} is not one of {}", allowed.join(", ")),
        );
    }
}

pub fn problems(plane: &Plane) -> Problems {
    let mut problems = Problems::new();
    let (name, spec) = (&plane.name, &plane.spec);
    let mut check = Check {
        path: "metadata",
        problems: &mut problems,
    };
    let is_text = yaml::parse(name, &Budget::for_text(name)).is_ok_and(|value| value.is_string());
    let is_label = is_dns_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase());
    check.that(
        is_label,
        "name",
        format!(
            "{name:?} cannot start a Service's name; use lower-case letters, digits and dashes, and begin with a letter"
        ),
    );
    check.that(
        is_text || !is_label,
        "name",
        format!("YAML reads {name} as something other than text; choose another name"),
    );
    let prefix = plane.name_of("").len() - 1;
    check.that(
        prefix <= LONGEST_PREFIX,
        "name",
        format!(
            "it makes Service names too long; shorten it by {}",
            prefix.saturating_sub(LONGEST_PREFIX)
        ),
    );
    check.that(
        is_dns_label(&plane.namespace),
        "namespace",
        "use lower-case letters, digits and dashes",
    );

    let mut check = Check {
        path: "spec",
        problems: &mut problems,
    };
    if let Some(etcd) = &spec.components.etcd.external {
        let secret = plane.name_of("etcd-cert");
        check.that(
            etcd.secret_ref.name == secret,
            "components.etcd.external.secretRef.name",
            format!("it must be {secret}"),
        );
        check.that(
            !etcd.endpoints.is_empty(),
            "components.etcd.external.endpoints",
            "give at least one",
        );
    }
    let is_cluster_ip = plane
        .settings
        .get(API_SERVER.key)
        .is_some_and(|own| ["", "ClusterIP"].contains(&own.service_type.as_str()));
    let why =
        "a remote host cluster cannot be reached through ClusterIP; use NodePort or LoadBalancer";
    check.that(
        spec.host_cluster.secret_ref.name.is_empty() || !is_cluster_ip,
        "components.karmadaAPIServer.serviceType",
        why,
    );
    check.that(
        is_dns_name(plane.domain()),
        "hostCluster.networking.dnsDomain",
        "it must be a DNS name such as cluster.local",
    );
    let is_in_range = spec
        .custom_certificate
        .leaf_cert_validity_days
        .is_none_or(|days| (1..=LONGEST_VALIDITY_DAYS).contains(&days));
    check.that(
        is_in_range,
        "customCertificate.leafCertValidityDays",
        format!("it must be from 1 to {LONGEST_VALIDITY_DAYS}"),
    );
    if let Some(tarball) = &spec.crd_tarball {
        let is_absolute = |url: &str| {
            url.starts_with('/')
                || url
                    .split_once("://")
                    .is_some_and(|(scheme, rest)| !scheme.is_empty() && !rest.is_empty())
        };
        let (source, why) = (
            tarball.http_source.as_ref(),
            "it must be an absolute URL or path",
        );
        check.one_of(
            tarball.crd_download_policy.as_deref().unwrap_or_default(),
            "crdTarball.crdDownloadPolicy",
            &["Always", "IfNotPresent"],
        );
        check.that(
            source.is_some(),
            "crdTarball.httpSource",
            "it is required; give a url, or remove crdTarball",
        );
        check.that(
            source.is_none_or(|source| is_absolute(&source.url)),
            "crdTarball.httpSource.url",
            why,
        );
        check.that(
            source
                .and_then(|source| source.proxy.as_ref())
                .is_none_or(|proxy| is_absolute(&proxy.url)),
            "crdTarball.httpSource.proxy.proxyURL",
            why,
        );
    }
    for (component, settings) in plane.running() {
        check_settings(
            &mut Check {
                path: &component.path(),
                problems: &mut problems,
            },
            plane,
            component,
            settings,
        );
    }
    problems
}

fn check_settings(check: &mut Check, plane: &Plane, component: &Component, settings: &Settings) {
    let replicas = settings.replicas.unwrap_or(1);
    check.that(replicas >= 0, "replicas", "it cannot be negative");
    check.that(
        !component.is(&ETCD) || replicas <= MOST_ETCD_MEMBERS,
        "replicas",
        format!("the limit is {MOST_ETCD_MEMBERS} members; 3 or 5 is usual"),
    );
    check.one_of(
        &settings.image_pull_policy,
        "imagePullPolicy",
        &["Always", "IfNotPresent", "Never"],
    );
    check.one_of(
        &settings.service_type,
        "serviceType",
        &["ClusterIP", "NodePort", "LoadBalancer"],
    );
    for (key, value) in &settings.labels {
        check.that(
            value.is_empty() || is_label_name(value),
            &format!("labels.{key}"),
            "it must be at most 63 letters and digits, with - _ or . between them",
        );
    }
    for (key, value) in plane.selector(component) {
        let why = format!("the selector needs it to be {value}; remove the label");
        check.that(
            settings.labels.get(&key).is_none_or(|own| *own == value),
            &format!("labels.{key}"),
            why,
        );
    }
    for name in settings
        .extra_args
        .keys()
        .filter(|name| name.starts_with('-') && !plane.is_compatible)
    {
        check.that(
            false,
            &format!("extraArgs.{name}"),
            "write the flag's name without dashes in front",
        );
    }
    if let Some(budget) = &settings.pod_disruption_budget_config {
        let is_valid = |limit: &IntOrString| match limit {
            IntOrString::Int(pods) => *pods >= 0,
            IntOrString::String(text) => text
                .strip_suffix('%')
                .is_some_and(|share| share.parse::<u8>().is_ok_and(|share| share <= 100)),
        };
        let limits: Vec<_> = budget
            .min_available
            .iter()
            .chain(&budget.max_unavailable)
            .collect();
        check.that(
            limits.len() == 1,
            "podDisruptionBudgetConfig",
            "set exactly one of minAvailable and maxUnavailable",
        );
        check.that(
            limits.into_iter().all(is_valid),
            "podDisruptionBudgetConfig",
            "give a number of pods, or a share such as 25%",
        );
    }
    if let Some(class) = settings.class_in_effect() {
        let (domain, name) = class.split_once('/').unwrap_or(("local", class));
        let is_valid = is_dns_name(domain) && is_label_name(name);
        check.that(
            is_valid,
            "loadBalancerClass",
            "it must be a name such as internal or service.k8s.aws/nlb",
        );
    }
    let data = &settings.volume_data;
    check.that(
        data.empty_dir.is_none() || data.host_path.is_none(),
        "volumeData",
        "emptyDir and hostPath are two volumes of one name; keep one",
    );
    let is_subnet = |text: &str| text.parse::<ipnet::IpNet>().is_ok();
    check.that(
        settings.service_subnet.is_empty() || settings.service_subnet.split(',').all(is_subnet),
        "serviceSubnet",
        "it must be a CIDR such as 10.96.0.0/12",
    );

    let mut volumes: HashSet<&str> = component
        .mounts
        .iter()
        .map(|mount| mount.describe(component).0)
        .collect();
    for (at, volume) in settings.extra_volumes.iter().enumerate() {
        check.that(
            is_dns_label(&volume.name) && volumes.insert(&volume.name),
            &format!("extraVolumes[{at}].name"),
            "each volume needs a name of its own",
        );
    }
    for (at, mount) in settings.extra_volume_mounts.iter().enumerate() {
        let is_whole = volumes.contains(mount.name.as_str()) && !mount.mount_path.is_empty();
        check.that(
            is_whole,
            &format!("extraVolumeMounts[{at}]"),
            "it needs a mountPath, and the name of one of extraVolumes",
        );
    }
    let mut containers = HashSet::from([component.container]);
    for (at, sidecar) in settings.sidecar_containers.iter().enumerate() {
        let is_whole = is_dns_label(&sidecar.name) && containers.insert(&sidecar.name);
        check.that(
            is_whole,
            &format!("sidecarContainers[{at}].name"),
            "each container needs a name of its own",
        );
        check.that(
            sidecar
                .image
                .as_ref()
                .is_some_and(|image| !image.is_empty()),
            &format!("sidecarContainers[{at}].image"),
            "each container needs an image",
        );
    }
}

fn is_label_name(text: &str) -> bool {
    is_dns_label(&text.to_ascii_lowercase().replace(['_', '.'], "-"))
}

pub fn warnings(plane: &Plane) -> Vec<String> {
    let mut warnings = Vec::new();
    for (component, settings) in plane.running() {
        let path = component.path();
        let dropped = settings
            .cert_sans
            .iter()
            .chain(&settings.peer_cert_sans)
            .filter(|name| !is_valid_name(name));
        warnings.extend(dropped.map(|name| {
            format!("{path}: the SAN {name:?} is neither an IP address nor a lower-case DNS name, so it is left out")
        }));
        if component.is(&ETCD)
            && settings
                .replicas
                .is_some_and(|members| members > 0 && members % 2 == 0)
        {
            warnings
                .push(format!("{path}.replicas: an even number of members survives no more failures than one fewer"));
        }
    }
    warnings
}
