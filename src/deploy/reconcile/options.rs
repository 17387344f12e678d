//! The choices that shape an apply.

use super::prune_gate::PruneGate;
use crate::{
    cluster::DryRun,
    inventory::{InventoryPolicy, Release, Stack},
    manifest::ObjectId,
    ownership::{Conflicts, Manager},
    plan::{HookEvent, HookSelection, Need},
};
use regex::Regex;
use std::{collections::BTreeSet, rc::Rc};

/// Who carries the steps out. All of them are handed the same steps.
#[derive(Clone, Default)]
pub enum Mode {
    #[default]
    Apply,
    ClientDryRun,
    ServerDryRun,
    /// A server dry run that keeps each object's before and after.
    Diff,
    /// A server dry run of just the updates that change something, ahead of an apply.
    Preflight,
    /// Only creates, and checks each object's expectations.
    Test {
        expect_error: Option<Regex>,
    },
}

impl From<DryRun> for Mode {
    fn from(dry_run: DryRun) -> Self {
        match dry_run {
            DryRun::None => Self::Apply,
            DryRun::Client => Self::ClientDryRun,
            DryRun::Server => Self::ServerDryRun,
        }
    }
}

impl Mode {
    pub fn dry_run(&self) -> DryRun {
        match self {
            Self::Apply | Self::Test { .. } => DryRun::None,
            Self::ClientDryRun => DryRun::Client,
            Self::ServerDryRun | Self::Diff | Self::Preflight => DryRun::Server,
        }
    }

    pub fn is_preview(&self) -> bool {
        self.dry_run() != DryRun::None
    }

    pub fn is_diff(&self) -> bool {
        matches!(self, Self::Diff)
    }

    pub fn is_preflight(&self) -> bool {
        matches!(self, Self::Preflight)
    }

    pub fn is_test(&self) -> bool {
        matches!(self, Self::Test { .. })
    }
}

/// Which objects are waited for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wait {
    /// Those that others depend on.
    Dependencies,
    #[default]
    All,
}

/// Which objects are deleted and made anew if they cannot be edited.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Replacing {
    #[default]
    Annotated,
    /// Also the others, unless they hold data.
    Any,
}

/// Which existing objects the stack may take.
#[derive(Clone, Copy)]
pub enum Claim {
    Within(InventoryPolicy),
    /// Any object of the input. A prune still removes only the stack's own.
    Adopt,
}

impl Default for Claim {
    fn default() -> Self {
        Self::Within(InventoryPolicy::Strict)
    }
}

impl Claim {
    pub fn to_write(self) -> InventoryPolicy {
        match self {
            Self::Within(policy) => policy,
            Self::Adopt => InventoryPolicy::ForceAdopt,
        }
    }

    pub fn to_prune(self) -> InventoryPolicy {
        match self {
            Self::Within(policy) => policy,
            Self::Adopt => InventoryPolicy::Strict,
        }
    }
}

#[derive(Clone)]
pub enum Consent {
    Given,
    /// The user has agreed to losing these so far.
    For(BTreeSet<ObjectId>),
    /// An automatic rollback cannot ask, and leaves what would need consent. The failed run has created these.
    ToUndo(BTreeSet<ObjectId>),
}

impl Default for Consent {
    fn default() -> Self {
        Self::For(BTreeSet::new())
    }
}

/// What goes into the history.
#[derive(Clone)]
pub struct HistoryOptions {
    pub message: String,
    /// How many revisions are kept; 0 for all.
    pub limit: usize,
    /// As in a revision.
    pub run: Option<String>,
}

/// What a preview does about an object that it may not read or write.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rights {
    #[default]
    Required,
    /// It compares what it can here, and says so.
    MayLack,
}

#[derive(Clone, Default)]
pub struct ApplyOptions {
    pub mode: Mode,
    pub wait: Wait,
    pub skips_hooks: bool,
    /// Whether the consumers of changed configuration are restarted.
    pub reload: bool,
    pub manager: Manager,
    pub conflicts: Conflicts,
    pub replacing: Replacing,
    pub claim: Claim,
    /// Whether former members are deleted.
    pub prune: bool,
    /// The most objects that a prune may delete, even with consent.
    pub max_prune: Option<usize>,
    pub consent: Consent,
    /// Whether objects outside the stack may lose their Namespace, their CRD or one of its fields.
    pub force: bool,
    pub rights: Rights,
    /// `None` makes no revision.
    pub history_options: Option<HistoryOptions>,
    /// Whether a failure will be rolled back, so that it matters if there is no revision for that.
    pub needs_fallback: bool,
    /// For the record and the revisions, besides those that all members share.
    pub record_labels: Vec<(String, String)>,
    /// Nothing is written unless the plan has this ID.
    pub expected_plan: Option<String>,
    /// Nor unless the record has this `resourceVersion`, which is empty for none.
    pub expected_record: Option<String>,
    /// Made if they are missing, and no members.
    pub namespaces: Vec<ObjectId>,
    /// The Helm release that the stack takes over.
    pub succeeds: Option<Release>,
    /// The stacks of the same project, whose members it may take.
    pub takes_from: Rc<[Stack]>,
    pub prune_gate: Option<Rc<PruneGate>>,
}

impl ApplyOptions {
    /// The hooks that a plan for this run needs.
    pub fn hook_selection(&self, hook_events: &'static [HookEvent]) -> HookSelection {
        match self.wait {
            _ if self.skips_hooks => HookSelection::NO_HOOKS,
            Wait::All => HookSelection::of(hook_events),
            Wait::Dependencies => HookSelection {
                hook_events,
                before_post_hooks: Need::Written,
            },
        }
    }
}
