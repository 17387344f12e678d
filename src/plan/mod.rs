//! From manifests to a checked graph of nodes, with their mutations and hooks. Nothing here asks a cluster.

mod directives;
mod graph;
mod hooks;
mod model;
mod mutation;
mod node;
pub mod planner;

pub use directives::{
    ARGO_OPTIONS, Directives, IGNORE_FIELDS, Interval, KindRules, REPLACE, Replacement,
    annotations, connector, is_expected,
};
pub use graph::{
    Edge, Graph, Need, Targets, cluster_access, connector_references, defined_kind, providers,
    usage, webhooks,
};
pub use hooks::{
    DeletePolicy, HookEvent, HookSelection, HookSituation, Phase, Unfinished, hook, trigger,
};
pub use model::{Coverage, LiveObject, Plan};
pub use mutation::{
    MutatedManifest, Secrecy, SourceValue, Substituted, Substitution, UnknownField, as_text,
    secrecy, substitute,
};
pub use node::{Handle, HookTurn, InputObject, Node, Nodes};
pub use planner::{Kinds, Namespace};
