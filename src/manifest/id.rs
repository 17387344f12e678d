//! What makes two objects the same one. The API version is never part of it.

use super::cluster_name::ClusterName;
use serde::{Deserialize, Serialize};
use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupKind {
    pub group: String,
    pub kind: String,
}

impl GroupKind {
    pub fn new(group: &str, kind: &str) -> Self {
        Self {
            group: group.into(),
            kind: kind.into(),
        }
    }

    /// Reads the `Kind.group` form that `Display` writes.
    pub fn parse(text: &str) -> Self {
        let (kind, group) = text.split_once('.').unwrap_or((text, ""));
        Self::new(group, kind)
    }
}

impl fmt::Display for GroupKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.group.is_empty() {
            write!(f, "{}", self.kind)
        } else {
            write!(f, "{}.{}", self.kind, self.group)
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectId {
    /// An object does not know which cluster it is in, so this is home unless the stack engine has set it.
    #[serde(skip_serializing_if = "ClusterName::is_home")]
    pub cluster: ClusterName,
    pub group: String,
    pub kind: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    pub name: String,
}

impl Ord for ObjectId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for ObjectId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ObjectId {
    fn eq(&self, other: &Self) -> bool {
        self.sort_key() == other.sort_key()
    }
}

impl Eq for ObjectId {}

impl Hash for ObjectId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.sort_key().hash(state);
    }
}

/// An empty string points at no memory, and glibc's AVX-512 `memcmp` takes a hundred times as long over such a pointer.
/// Most objects have an empty group, so that would be a quarter of a large apply's processor time.
fn unless_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

impl ObjectId {
    fn sort_key(&self) -> (&ClusterName, Option<&str>, &str, Option<&str>, &str) {
        (
            &self.cluster,
            unless_empty(&self.group),
            &self.kind,
            unless_empty(&self.namespace),
            &self.name,
        )
    }

    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            cluster: ClusterName::Home,
            group: group.into(),
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    pub fn of_namespace(name: &str) -> Self {
        Self::new("", "Namespace", "", name)
    }

    pub fn in_cluster(self, cluster: &ClusterName) -> Self {
        Self {
            cluster: cluster.clone(),
            ..self
        }
    }

    /// As its own cluster knows it.
    pub fn local(&self) -> Self {
        self.clone().in_cluster(&ClusterName::Home)
    }

    /// The Namespace that it is in.
    pub fn namespace_id(&self) -> Self {
        Self::of_namespace(&self.namespace).in_cluster(&self.cluster)
    }

    pub fn group_kind(&self) -> GroupKind {
        GroupKind::new(&self.group, &self.kind)
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && unless_empty(&self.group) == unless_empty(group)
    }

    /// Whether the two differ at most in their namespace.
    pub fn is_namesake_of(&self, other: &Self) -> bool {
        self.cluster == other.cluster
            && self.is(&other.group, &other.kind)
            && self.name == other.name
    }

    pub fn is_secret(&self) -> bool {
        self.is("", "Secret")
    }

    pub fn is_namespace(&self) -> bool {
        self.is("", "Namespace")
    }

    pub fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Whether deleting it deletes other objects too.
    pub fn is_container(&self) -> bool {
        self.is_namespace() || self.is_crd()
    }

    pub fn is_webhook_configuration(&self) -> bool {
        self.group == "admissionregistration.k8s.io" && self.kind.ends_with("WebhookConfiguration")
    }

    /// The name as kubectl prints it, after its cluster if that is not home: `edge:deployment.apps/web`.
    pub fn short(&self) -> String {
        let kind = self.group_kind().to_string().to_lowercase();
        self.after_cluster(format!("{kind}/{}", self.name))
    }

    /// Without the group, for a narrow terminal.
    pub fn shortest(&self) -> String {
        let kind = if self.is_crd() {
            "crd".into()
        } else {
            self.kind.to_lowercase()
        };
        self.after_cluster(format!("{kind}/{}", self.name))
    }

    pub fn after_cluster(&self, name: String) -> String {
        match &self.cluster {
            ClusterName::Home => name,
            cluster => format!("{cluster}:{name}"),
        }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.short())?;
        if self.namespace.is_empty() {
            Ok(())
        } else {
            write!(f, " ({})", self.namespace)
        }
    }
}

/// Splits `apps/v1` into group and version; the core group is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// Whether the group is one of Kubernetes' own, whose objects the server stores as Go types.
pub fn is_builtin(group: &str) -> bool {
    const NAMED: [&str; 16] = [
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "certificates",
        "coordination",
        "discovery",
        "events",
        "flowcontrol.apiserver",
        "internal.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
        "storagemigration",
    ];
    !group.contains('.')
        || group
            .strip_suffix(".k8s.io")
            .is_some_and(|name| NAMED.contains(&name))
}
