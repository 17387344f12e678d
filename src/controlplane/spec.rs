//! The `spec` of a `Karmada` resource (operator.karmada.io/v1alpha1).

use k8s_openapi::{
    api::core::v1::{
        Affinity, Container, EmptyDirVolumeSource, HostPathVolumeSource,
        PersistentVolumeClaimTemplate, ResourceRequirements, Toleration, Volume, VolumeMount,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use serde::Deserialize;
use std::collections::BTreeMap;

/// Each is a field's path, and what is wrong there.
pub type Problems = Vec<(String, String)>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub components: Components,
    pub feature_gates: BTreeMap<String, bool>,
    pub private_registry: Option<PrivateRegistry>,
    pub host_cluster: HostCluster,
    pub custom_certificate: CustomCertificate,
    pub crd_tarball: Option<CrdTarball>,
    #[serde(rename = "suspend")]
    _suspend: bool,
}

/// The other components are all [`Settings`], and are read one by one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Components {
    pub etcd: Etcd,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Etcd {
    pub external: Option<ExternalEtcd>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExternalEtcd {
    pub endpoints: Vec<String>,
    pub secret_ref: SecretRef,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SecretRef {
    pub name: String,
    #[serde(rename = "namespace")]
    _namespace: String,
}

#[derive(Deserialize)]
pub struct PrivateRegistry {
    pub registry: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HostCluster {
    pub networking: Networking,
    pub secret_ref: SecretRef,
    #[serde(rename = "apiEndpoint")]
    _api_endpoint: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Networking {
    pub dns_domain: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CustomCertificate {
    #[serde(rename = "apiServerCACert")]
    pub api_server_ca_cert: Option<SecretRef>,
    pub leaf_cert_validity_days: Option<i32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CrdTarball {
    pub http_source: Option<HttpSource>,
    pub crd_download_policy: Option<String>,
}

#[derive(Deserialize)]
pub struct HttpSource {
    pub url: String,
    pub proxy: Option<Proxy>,
}

#[derive(Deserialize)]
pub struct Proxy {
    #[serde(rename = "proxyURL")]
    pub url: String,
}

/// Every field that any component has. [`super::components::Component::fields`] says which one has which.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub image_repository: String,
    pub image_tag: String,
    pub image_pull_policy: String,
    pub replicas: Option<i32>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub resources: ResourceRequirements,
    pub priority_class_name: String,
    pub tolerations: Vec<Toleration>,
    pub affinity: Option<Affinity>,
    pub pod_disruption_budget_config: Option<Budget>,
    pub extra_args: BTreeMap<String, String>,
    pub feature_gates: BTreeMap<String, bool>,
    pub controllers: Vec<String>,
    #[serde(rename = "certSANs", alias = "serverCertSANs")]
    pub cert_sans: Vec<String>,
    #[serde(rename = "peerCertSANs")]
    pub peer_cert_sans: Vec<String>,
    pub volume_data: VolumeData,
    pub service_subnet: String,
    pub service_type: String,
    pub service_annotations: BTreeMap<String, String>,
    pub load_balancer_class: Option<String>,
    pub extra_volumes: Vec<Volume>,
    pub extra_volume_mounts: Vec<VolumeMount>,
    pub sidecar_containers: Vec<Container>,
}

impl Settings {
    /// The class counts only on a Service of type LoadBalancer.
    pub fn class_in_effect(&self) -> Option<&str> {
        self.load_balancer_class
            .as_deref()
            .filter(|class| !class.is_empty() && self.service_type == "LoadBalancer")
    }
}

pub const COMMON_FIELDS: [&str; 11] = [
    "imageRepository",
    "imageTag",
    "imagePullPolicy",
    "replicas",
    "labels",
    "annotations",
    "resources",
    "priorityClassName",
    "tolerations",
    "affinity",
    "podDisruptionBudgetConfig",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Budget {
    pub min_available: Option<IntOrString>,
    pub max_unavailable: Option<IntOrString>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeData {
    pub empty_dir: Option<EmptyDirVolumeSource>,
    pub host_path: Option<HostPathVolumeSource>,
    pub volume_claim: Option<PersistentVolumeClaimTemplate>,
}

/// An empty string counts as unset.
pub fn or_default<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}
