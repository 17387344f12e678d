//! Kubernetes objects as plain data: identities, origins, and YAML in and out.

mod cluster_name;
pub mod data;
pub mod documents;
pub mod duration;
mod id;
pub mod likeness;
pub mod masking;
mod object;
pub mod ownership;
pub mod pattern;
pub mod pod;
pub mod private_file;
mod provenance;
pub mod quantity;
pub mod read;
pub mod selector;
pub mod sensitive;
pub mod text;
mod validation;
pub mod yaml;

pub use cluster_name::{CLUSTER, ClusterName};
pub use id::{GroupKind, ObjectId, is_builtin, split_api_version};
pub use object::{
    APPLIED, BASELINE, DELETE_BEFORE, DEPENDS_ON, HOOK_ANNOTATIONS, Json, LAST_APPLIED, MUTATION,
    Object, READY_WHEN, RESTART_PENDING,
};
pub use provenance::{ChartVersion, Provenance, RenderedChart};
pub use read::Manifest;
pub use validation::{Origin, ValidationError, ValidationErrors};
