//! The kinds that a plan may have, and what is assumed of those that no cluster describes.

use crate::{
    cluster::{Catalogs, Resource},
    manifest::GroupKind,
};
use std::sync::Arc;

/// Stands in for discovery when there is no cluster. Any other kind is taken to be namespaced.
const CLUSTER_SCOPED: &str = "APIService CSIDriver CSINode CertificateSigningRequest CustomResourceDefinition DeviceClass \
    FlowSchema IPAddress IngressClass MutatingAdmissionPolicy MutatingWebhookConfiguration Namespace Node \
    PersistentVolume PriorityClass PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass \
    ValidatingAdmissionPolicy ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass";

/// Which kinds a manifest may have.
#[derive(Clone, Copy)]
pub enum Kinds<'a> {
    /// Those that the cluster serves or the input defines.
    Served(&'a Catalogs),
    /// Also those that are gone, and so have no objects.
    ServedOrGone(&'a Catalogs),
    /// There is no cluster to ask.
    Any,
}

pub fn guessed_resource(kind: &GroupKind) -> Arc<Resource> {
    let name = kind.kind.strip_suffix("Binding").unwrap_or(&kind.kind);
    let is_global = CLUSTER_SCOPED.split(' ').any(|known| known == name)
        || (name.starts_with("Cluster") && name != "Cluster");
    let regular = Resource::builtin(&kind.group, &kind.kind);
    Arc::new(Resource {
        namespaced: !is_global,
        ..Arc::unwrap_or_clone(regular)
    })
}

/// Its scope is corrected once it is served. Karmada's Cluster is known, since every rendered join has one.
pub fn late_resource(kind: &GroupKind, version: &str) -> Arc<Resource> {
    Arc::new(Resource {
        version: version.into(),
        namespaced: *kind != GroupKind::new("cluster.karmada.io", "Cluster"),
        ..Arc::unwrap_or_clone(Resource::builtin(&kind.group, &kind.kind))
    })
}
