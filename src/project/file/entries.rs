//! What `kstack.yaml` may hold. The schema for editors is made from these types, with their comments.

use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

pub const FORMAT: u32 = 1;

/// A project of kubectl kstack: its stacks, and the environments that they go to.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "kstack.yaml"))]
#[serde(deny_unknown_fields)]
pub struct ProjectEntry {
    /// The version of this file's format, which is 1.
    pub format: Option<u32>,
    /// The project's name, by which it finds its stacks in a cluster.
    pub project: String,
    /// The variables of all environments, unless one sets its own.
    #[serde(default)]
    pub vars: Map<String, Value>,
    #[cfg_attr(test, schemars(with = "BTreeMap<String, Option<EnvironmentEntry>>"))]
    pub environments: Map<String, Value>,
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Option<BTreeMap<String, StackEntry>>"))]
    pub stacks: Option<Map<String, Value>>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct EnvironmentEntry {
    /// The kubeconfig context to use. kstack.lock pins the cluster itself.
    pub context: Option<String>,
    /// The namespace of the stacks that name none.
    pub namespace: Option<String>,
    /// The environments that go first, when one run names them too.
    pub after: List<String>,
    /// What `${vars.NAME}` stands for.
    pub vars: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct StackEntry {
    /// Files, folders, globs and URLs of manifests.
    pub files: List<String>,
    /// Also read the subfolders of those folders.
    pub recursive: bool,
    /// A kustomization's folder.
    pub kustomize: Option<String>,
    /// A chart's folder, archive or OCI reference, or its name in `repo`.
    pub chart: Option<String>,
    /// The chart's repository.
    pub repo: Option<String>,
    /// The chart's version, or a range. kstack.lock has the one in use.
    pub version: Option<String>,
    /// Files of values, and values themselves. A later one wins.
    pub values: List<PathOrMap>,
    /// As Helm's --set.
    pub set: List<String>,
    /// As Helm's --set-string.
    pub set_string: List<String>,
    /// KEY=FILE, as Helm's --set-file.
    pub set_file: List<String>,
    /// The release's name, if it is not the stack's.
    pub release_name: Option<String>,
    /// Reach the registry without TLS.
    pub plain_http: bool,
    /// Files of Kustomize patches, and patches themselves.
    pub patches: List<PathOrMap>,
    /// Where its record is, and the objects that name no namespace. It is created if it is missing.
    pub namespace: Option<String>,
    /// The stacks that go first, where that cannot be inferred.
    pub after: List<String>,
    /// The environments that have this stack. By default all do.
    pub only: Option<List<String>>,
    /// Fields of live objects, which other stacks take as `${stacks.STACK.OUTPUT}`.
    pub outputs: BTreeMap<String, OutputEntry>,
    /// Files of readiness rules for whole kinds.
    pub rules: List<String>,
    /// How long to wait for this stack, such as 10m.
    pub timeout: Option<DurationEntry>,
    /// How long its new containers must stay up.
    pub settle: Option<DurationEntry>,
    /// The other clusters that its objects name, as NAME=WHERE or as a map.
    pub bind: BindEntry,
    /// A Helm release to take over, as [NAMESPACE/]RELEASE.
    pub from_helm: Option<String>,
    /// Wait for an object that would count as unchecked, and fail if it stays so.
    pub strict: bool,
    /// Fail on a crash loop, a bad image or a missing reference that lasts.
    pub fail_fast: bool,
    /// Delete and recreate what cannot be edited, unless it holds data.
    pub replace: bool,
    /// Take over fields that another manager owns.
    pub force_conflicts: bool,
    /// Leave hooks out.
    pub no_hooks: bool,
    /// False restarts no workload for changed configuration.
    pub reload: Option<bool>,
    /// False waits only for the objects that others depend on.
    pub wait: Option<bool>,
    /// Refuse to start if the prune would delete more of its objects than this.
    pub max_prune: Option<usize>,
    /// How many revisions to keep; 0 keeps all.
    pub history_max: Option<usize>,
    /// The name under which the applied fields are owned.
    pub field_manager: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct OutputEntry {
    /// The object, as KIND/NAME or KIND.GROUP/NAME.
    pub from: String,
    /// Its namespace, if that is not the stack's.
    pub namespace: Option<String>,
    /// A JSONPath that selects one value.
    pub path: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "expected a list, or one item of it")]
pub enum List<T> {
    Many(Vec<T>),
    One(T),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged)]
pub enum PathOrMap {
    Path(String),
    Map(Map<String, Value>),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "expected a duration, such as 90s or 10m")]
pub enum DurationEntry {
    Text(String),
    Number(u64),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "expected a list of NAME=WHERE, or a map")]
pub enum BindEntry {
    List(List<String>),
    Map(BTreeMap<String, String>),
}

impl<T> List<T> {
    pub fn items(&self) -> &[T] {
        match self {
            Self::Many(items) => items,
            Self::One(item) => std::slice::from_ref(item),
        }
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Default for BindEntry {
    fn default() -> Self {
        Self::List(List::default())
    }
}
