//! What could not be read of a stack's members, and what follows from that.

use crate::{
    cluster::{Error, Remotes},
    manifest::{ClusterName, GroupKind, ObjectId, ValidationError},
};
use std::collections::BTreeMap;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ReadError {
    /// The record has members there, which a run must know the fate of.
    #[error("{why}; if it is gone for good, pass --forget-cluster {cluster}")]
    MembersOutOfReach { cluster: ClusterName, why: String },
    #[error("{why}")]
    OutOfReach { cluster: ClusterName, why: String },
    #[error("{}cannot tell which kinds are served: {error}", prefix(cluster))]
    Discovery { cluster: ClusterName, error: Error },
    #[error("{}{why}", prefix(cluster))]
    ApiDown { cluster: ClusterName, why: String },
    #[error("{}cannot list {kind}: {error}", prefix(cluster))]
    List {
        cluster: ClusterName,
        kind: GroupKind,
        error: Error,
    },
    #[error("cannot read {id}: {error}")]
    Get { id: Box<ObjectId>, error: Error },
}

fn prefix(cluster: &ClusterName) -> String {
    if cluster.is_home() {
        String::new()
    } else {
        format!("cluster {cluster}: ")
    }
}

impl ReadError {
    /// If the whole of it could not be read.
    pub fn cluster_out_of_reach(&self) -> Option<&ClusterName> {
        match self {
            Self::MembersOutOfReach { cluster, .. } | Self::OutOfReach { cluster, .. } => {
                Some(cluster)
            }
            _ => None,
        }
    }

    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::List { error, .. } | Self::Get { error, .. } if error.is_forbidden())
    }
}

#[derive(Default)]
pub struct Unread {
    /// With any of these, the stack may have more members than were found.
    pub errors: Vec<ReadError>,
    /// The members that must stay because unread ones may depend on them. Each has its reason.
    pub held_back: BTreeMap<ObjectId, String>,
}

impl Unread {
    pub fn is_empty(&self) -> bool {
        self.errors.is_empty()
    }

    /// A removal does not start while a cluster in which it may have work is not bound.
    pub fn unbound_errors(&self, remotes: &Remotes) -> Vec<ValidationError> {
        let is_unbound = |error: &&ReadError| {
            error
                .cluster_out_of_reach()
                .is_some_and(|cluster| !remotes.is_bound(cluster))
        };
        self.errors
            .iter()
            .filter(is_unbound)
            .map(|error| ValidationError::new(error.to_string()))
            .collect()
    }
}
