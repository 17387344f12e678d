//! Where an input is going, which a chart's render depends on.

use crate::{
    cluster::{ClusterHandle, Remotes, Resource},
    inventory::{ApplySet, Stack},
};

#[derive(Clone, Copy)]
pub struct Destination<'a> {
    /// `None` renders as `helm template` does without a cluster.
    pub clusters: Option<(&'a ClusterHandle, &'a Remotes)>,
    pub namespace: &'a str,
    pub stack: Option<&'a ApplySet>,
    /// The `[NAMESPACE/]NAME` of the Helm release that is being taken over.
    pub helm_release: Option<&'a str>,
    /// Whether what is rendered will be written.
    pub is_for_writing: bool,
    /// Whether the run may take what belongs to others.
    pub adopts: bool,
    /// The stacks of the same project, whose members it may take.
    pub takes_from: &'a [Stack],
    /// The kinds that those will bring first.
    pub coming: &'a [Resource],
    pub note: &'a dyn Fn(&str),
}

impl<'a> Destination<'a> {
    pub fn without_cluster(namespace: &'a str, note: &'a dyn Fn(&str)) -> Self {
        Self {
            clusters: None,
            namespace,
            stack: None,
            helm_release: None,
            is_for_writing: false,
            adopts: false,
            takes_from: &[],
            coming: &[],
            note,
        }
    }
}
