//! Whether Cluster API has carried a change down to every Machine, and whether an edit would replace them.

mod compare;
mod edges;
mod finding;
pub mod fleet;
pub mod forecast;
mod node;
mod outdated;
pub mod preview;
mod rollout;
mod shape;
mod topology;
pub mod tree;
pub mod wait;

pub use finding::{Field, Finding, Problem};

const GROUP: &str = "cluster.x-k8s.io";
const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";
