//! The choices that shape a removal.

use crate::{cluster::DryRun, deploy::engine::Action};

#[derive(Clone, Copy, PartialEq)]
pub enum DeleteReason {
    Prune,
    Delete,
    /// All that a test made goes, whatever its annotations ask.
    CleanUp,
}

impl DeleteReason {
    /// The word for a removed object.
    pub fn action(self) -> Action {
        match self {
            Self::Prune => Action::Pruned,
            Self::Delete | Self::CleanUp => Action::Deleted,
        }
    }
}

/// What to do with a Namespace or CRD that holds objects from outside the stack.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Containers {
    #[default]
    Keep,
    Delete,
}

impl Containers {
    pub fn forced_if(force: bool) -> Self {
        if force { Self::Delete } else { Self::Keep }
    }
}

#[derive(Clone)]
pub struct RemoveOptions {
    pub dry_run: DryRun,
    /// Wait for every object, not only for those that others wait for.
    pub wait: bool,
    pub containers: Containers,

    /// In a test's clean-up, lift Config Connector's deletion-defender finalizer.
    pub remove_deletion_defender: bool,
}

impl Default for RemoveOptions {
    fn default() -> Self {
        Self {
            dry_run: DryRun::None,
            wait: true,
            containers: Containers::Keep,

            remove_deletion_defender: false,
        }
    }
}
