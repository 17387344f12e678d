//! Whether Cluster API has carried a change down to every Machine, and whether an edit would replace them.

mod compare;
mod edges;
mod finding;
mod fleet;
pub mod forecast;
mod monitor;
mod node;
mod outdated;
mod predicted_change;
pub mod preview;
mod progress;
mod rollout;
mod shape;
mod templates;
mod topology;
mod tree;
pub mod wait;

pub use finding::Finding;
pub use fleet::{FleetReader, NodeAccess};
pub use monitor::Monitor;
pub use predicted_change::{PredictedChange, PredictedVersion};
pub use preview::{FieldChange, MachineEffect};
pub use tree::{Branch, FleetReport};

const GROUP: &str = "cluster.x-k8s.io";
const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";
const CLONED_FROM: &str = "cluster.x-k8s.io/cloned-from-name";
