//! A checked `Karmada` resource, and the names that follow from it.

use super::{
    components::{self, Component},
    spec,
};
use std::collections::BTreeMap;

const DEFAULT_DOMAIN: &str = "cluster.local";
pub(super) const API_SERVER_PORT: u16 = 5443;

pub struct Plane {
    pub(super) name: String,
    pub(super) namespace: String,
    pub(super) spec: spec::Spec,
    /// The components that run, by their key under `spec.components`.
    pub(super) settings: BTreeMap<&'static str, spec::Settings>,
    pub(super) karmada_version: String,
    /// Ignore what the operator ignores.
    pub(super) is_compatible: bool,
}

impl Plane {
    /// `karmada-etcd`, or `prod-karmada-etcd` for a resource whose name does not say karmada.
    pub(super) fn name_of(&self, suffix: &str) -> String {
        format!(
            "{}{}-{suffix}",
            self.name,
            if self.name.contains("karmada") {
                ""
            } else {
                "-karmada"
            }
        )
    }

    /// A setting that the operator accepts and ignores.
    pub(super) fn unless_compatible<T>(&self, setting: Option<T>) -> Option<T> {
        setting.filter(|_| !self.is_compatible)
    }

    pub(super) fn domain(&self) -> &str {
        let own = self
            .spec
            .host_cluster
            .networking
            .dns_domain
            .as_deref()
            .filter(|domain| !domain.is_empty());
        self.unless_compatible(own).unwrap_or(DEFAULT_DOMAIN)
    }

    pub(super) fn host_of(&self, suffix: &str) -> String {
        format!(
            "{}.{}.svc.{}",
            self.name_of(suffix),
            self.namespace,
            self.domain()
        )
    }

    pub(super) fn running(&self) -> impl Iterator<Item = (&'static Component, &spec::Settings)> {
        components::ALL
            .iter()
            .filter_map(|component| Some((component, self.settings.get(component.key)?)))
    }

    pub fn runs(&self, component: &Component) -> bool {
        self.settings.contains_key(component.key)
    }

    /// Whether the API server gets an address from outside the host cluster by itself.
    pub fn has_load_balancer(&self) -> bool {
        self.settings
            .get(components::API_SERVER.key)
            .is_some_and(|own| own.service_type == "LoadBalancer")
    }

    pub fn has_custom_ca(&self) -> bool {
        self.spec.custom_certificate.api_server_ca_cert.is_some()
    }
}

pub(super) fn string_map<const N: usize>(pairs: [(&str, &str); N]) -> BTreeMap<String, String> {
    pairs
        .into_iter()
        .map(|(key, value)| (key.into(), value.into()))
        .collect()
}
