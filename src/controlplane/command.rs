//! A component's command line: its built-in flags, merged with feature gates and `extraArgs`.

use super::{
    components::{Component, FLAG_GROUPS, Gates},
    gates,
    plane::Plane,
    spec::{Settings, or_default},
};
use std::collections::BTreeMap;

pub const PKI_PATH: &str = "/etc/karmada/pki";
pub const CONFIG_PATH: &str = "/etc/karmada/config";
pub const CONFIG_KEY: &str = "karmada.config";

pub fn command(plane: &Plane, component: &Component, settings: &Settings) -> Vec<String> {
    let mut flags = built_in(plane, component, settings);
    let gates: Vec<String> = gates::passed(plane, component, settings)
        .iter()
        .map(|(name, is_on)| format!("{name}={is_on}"))
        .collect();
    let controllers = plane
        .unless_compatible(Some(settings.controllers.clone()))
        .unwrap_or_default();
    let lists = [(gates::FLAG, gates), ("controllers", controllers)]
        .into_iter()
        .filter(|(_, items)| !items.is_empty());
    let mut extra_args = settings.extra_args.clone();
    if component.gates == Gates::None && !plane.is_compatible {
        extra_args.remove(gates::FLAG);
    }
    let overrides: Vec<_> = lists
        .map(|(name, items)| (name.to_owned(), items.join(",")))
        .chain(extra_args)
        .collect();
    // The operator keeps the built-in order only until something is merged in.
    if !overrides.is_empty() {
        flags = flags
            .into_iter()
            .chain(overrides)
            .collect::<BTreeMap<_, _>>()
            .into_iter()
            .collect();
    }
    let binary = component.binary.replace("{container}", component.container);
    std::iter::once(binary)
        .chain(
            flags
                .iter()
                .map(|(name, value)| format!("--{name}={value}")),
        )
        .collect()
}

fn built_in(plane: &Plane, component: &Component, settings: &Settings) -> Vec<(String, String)> {
    let external = plane.spec.components.etcd.external.as_ref();
    let member = |index| {
        format!(
            "{0}-{index}=http://{0}-{index}.{1}:2380",
            plane.name_of("etcd"),
            plane.host_of("etcd")
        )
    };
    let has_members = component.flags.contains("{etcd-members}");
    let members: Vec<String> = (0..settings.replicas.unwrap_or(1))
        .take_while(|_| has_members)
        .map(member)
        .collect();
    let values = [
        ("{pki}", PKI_PATH.to_owned()),
        ("{config}", format!("{CONFIG_PATH}/{CONFIG_KEY}")),
        ("{domain}", plane.domain().into()),
        (
            "{etcd-ca}",
            if external.is_some() {
                "ca.crt"
            } else {
                "etcd-ca.crt"
            }
            .into(),
        ),
        (
            "{etcd-client}",
            if external.is_some() {
                "tls"
            } else {
                "etcd-client"
            }
            .into(),
        ),
        ("{etcd-members}", members.join(",")),
        (
            "{subnet}",
            or_default(&settings.service_subnet, "10.96.0.0/12").into(),
        ),
        (
            "{etcd-servers}",
            external.map_or_else(
                || format!("https://{}:2379", plane.host_of("etcd-client")),
                |etcd| etcd.endpoints.join(","),
            ),
        ),
    ];
    let template = FLAG_GROUPS
        .iter()
        .fold(component.flags.to_owned(), |text, (name, flags)| {
            text.replace(name, flags)
        });
    let fill = |value: &str| {
        values.iter().fold(value.to_owned(), |text, (name, value)| {
            text.replace(name, value)
        })
    };
    template
        .split_whitespace()
        .filter_map(|flag| flag.split_once('='))
        .map(|(name, value)| (name.into(), fill(value)))
        .collect()
}
