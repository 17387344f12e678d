//! What a run returns.

use crate::{
    cluster::{Stop, Stopped},
    manifest::{ObjectId, Origin, ValidationError, ValidationErrors, masking::WrittenChange},
    ownership::Addition,
    plan::{Handle, Substituted},
    readiness::{Cause, ReadyLevel, Unready},
    reload::{Affected, Restart},
};
use serde::Serialize;
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Created,
    Configured,
    /// Deleted and made anew, because it could not be edited.
    Replaced,
    Unchanged,
    /// The server accepted the write, and left out all that it would have changed.
    Ignored,
    /// A hook was started.
    Run,
    Pruned,
    Deleted,
    /// To be deleted, but it did not exist.
    Absent,
    /// Left in the cluster and taken out of the stack, as its annotation asks.
    Detached,
    /// Not removed, for the reason in the message.
    Kept,
    /// No longer in the input, and still a member because `--prune` was not given.
    Leftover,
}

impl Action {
    pub fn word(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Configured => "configured",
            Self::Replaced => "replaced",
            Self::Unchanged => "unchanged",
            Self::Ignored => "ignored",
            Self::Run => "run",
            Self::Pruned => "pruned",
            Self::Deleted => "deleted",
            Self::Absent => "already gone",
            Self::Detached => "detached",
            Self::Kept => "kept",
            Self::Leftover => "not pruned",
        }
    }

    /// Whether it is what an apply does to an object of its input.
    pub fn is_applied(self) -> bool {
        matches!(
            self,
            Self::Created | Self::Configured | Self::Replaced | Self::Unchanged | Self::Ignored
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum OutcomeState {
    Ready,
    /// Finished with, where readiness was not asked for.
    Done,
    Failed,
    Skipped,
    TimedOut,
    Interrupted,
}

impl OutcomeState {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Ready | Self::Done)
    }
}

/// Why a conditional write has not gone through yet.
pub const KEEPS_CHANGING: &str = "something else changes it faster than it can be read and written";

/// Why the server would not take a write, which tells what could change its mind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rejection {
    /// The edit changes an immutable field, and the object may not or cannot be replaced.
    Immutable,
    /// Another manager owns a field.
    Conflict,
    /// It breaks Kubernetes' own rules for its kind.
    Invalid,
    /// By RBAC, a quota or one of the server's admission plugins.
    Forbidden,
    /// By a webhook, a policy or a CRD's schema, which may go by other objects.
    Denied,
}

/// Why work on an object ended early.
#[derive(Debug)]
pub struct ObjectError {
    state: OutcomeState,
    message: String,
    details: Vec<String>,
    is_reported: bool,
    rejection: Option<Rejection>,
}

impl ObjectError {
    fn new(state: OutcomeState, message: impl ToString) -> Self {
        Self {
            state,
            message: message.to_string(),
            details: Vec::new(),
            is_reported: false,
            rejection: None,
        }
    }

    pub fn failed(cause: impl ToString) -> Self {
        Self::new(OutcomeState::Failed, cause)
    }

    pub fn skipped(cause: impl ToString) -> Self {
        Self::new(OutcomeState::Skipped, cause)
    }

    pub fn not_started(stopped: Stopped) -> Self {
        Self::skipped(format!("{stopped} before its turn"))
    }

    pub fn stopped(stopped: Stopped, doing: impl ToString) -> Self {
        match stopped {
            Stopped::TimedOut => Self::new(OutcomeState::TimedOut, doing),
            Stopped::Interrupted | Stopped::LockLost => Self::new(OutcomeState::Interrupted, doing),
        }
    }

    /// Whether the object has failed, and was not just stopped or skipped.
    pub fn is_failure(&self) -> bool {
        self.state == OutcomeState::Failed
    }

    pub fn rejected(self, rejection: Option<Rejection>) -> Self {
        Self { rejection, ..self }
    }

    pub fn after(self, what_happened: &str) -> Self {
        Self {
            message: format!("{what_happened}: {}", self.message),
            ..self
        }
    }

    /// See [`TestOutcome::is_reported`].
    pub fn reported_if(self, is_reported: bool) -> Self {
        Self {
            is_reported,
            ..self
        }
    }
}

impl From<Unready> for ObjectError {
    fn from(unready: Unready) -> Self {
        match unready {
            Unready::Failed(Cause { message, details }) => Self {
                details,
                ..Self::failed(message)
            },
            Unready::Stopped(stopped, Cause { message, details }) => Self {
                details,
                ..Self::stopped(stopped, message)
            },
        }
    }
}

/// An object before and after a planned write, as it really is. It is never shown.
#[derive(Clone, Debug)]
pub struct States {
    pub before: Option<Arc<Value>>,
    /// As JSON text, since few are ever looked at.
    pub after: String,
    /// Pointers to the values that came from Secrets.
    pub secret_fields: Vec<String>,
}

/// What a write changes for running pods.
#[derive(Clone, Debug, Default)]
pub struct WriteEffect {
    /// The keys of a ConfigMap or Secret whose value differs.
    pub keys: BTreeSet<String>,
    pub template: bool,
    /// Whether pods may outlast a new template: the rollout is held back, or may return to pods that still run.
    pub may_keep_pods: bool,
    /// Whether anything but its metadata changes.
    pub is_beyond_metadata: bool,
    /// Whether it is a new workload at 0 replicas.
    pub starts_empty: bool,
    /// Whether it is a new workload whose write has carried its baseline.
    pub has_baseline: bool,
    /// Whether it was written into a new namespace before anything was waited for, so that no pod can have missed it.
    pub precedes_all_pods: bool,
}

/// What later parts of a run need to know of an object's write.
#[derive(Clone, Debug, Default)]
pub struct WriteOutcome {
    pub effect: WriteEffect,
    /// What of the manifest has not taken effect, and will not.
    pub caveat: Option<String>,
    /// For a hook, the object as its step left it.
    pub object: Option<Arc<Value>>,
}

#[derive(Clone, Debug, Default)]
pub struct PreviewOutcome {
    /// Why the write would be refused.
    pub rejection: Option<Rejection>,
    pub change: Option<WrittenChange>,
    /// What `change` was made from.
    pub states: Option<Box<States>>,
    /// The object, if it is a custom resource that would be deleted.
    pub deleted: Option<Arc<Value>>,
    /// Whether it would be deleted, and may take data along.
    pub loses_data: bool,
    /// What commands have added to the object. It is no difference, since an apply leaves it.
    pub additions: Vec<Addition>,
}

/// What `kstack test` judges an object by.
#[derive(Clone, Debug, Default)]
pub struct TestOutcome {
    /// Whether its wait ended on a status or on the user's own tests, and not only on the object being there.
    pub has_evidence: bool,
    /// Whether a failure is the word of admission or of the object's status, rather than of the network or of kstack.
    pub is_reported: bool,
    /// The `kstack.dev/expect` tests that do not hold.
    pub unmet: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub id: ObjectId,
    pub origin: Option<Origin>,
    pub action: Option<Action>,
    /// For a hook, what made it run.
    pub hook: Option<String>,
    pub state: OutcomeState,
    /// The cause of a failure, or a remark on a success.
    pub message: String,
    /// What Events and logs add to a failure.
    pub details: Vec<String>,
    /// How much the end of its wait says, if it was waited for to the end.
    pub ready_level: Option<ReadyLevel>,
    /// What could not be checked: of the write in a preview, and of readiness otherwise.
    pub unchecked: Option<String>,
    pub substitutions: Vec<Substituted>,
    pub write: WriteOutcome,
    pub preview: PreviewOutcome,
    pub test: TestOutcome,
    /// From the start of the run.
    pub elapsed: Duration,
}

impl Outcome {
    pub fn new(id: &ObjectId) -> Self {
        Self {
            id: id.clone(),
            origin: None,
            action: None,
            hook: None,
            state: OutcomeState::Done,
            message: String::new(),
            details: Vec::new(),
            ready_level: None,
            unchecked: None,
            substitutions: Vec::new(),
            write: WriteOutcome::default(),
            preview: PreviewOutcome::default(),
            test: TestOutcome::default(),
            elapsed: Duration::ZERO,
        }
    }

    pub fn of(object: &Handle) -> Self {
        Self {
            origin: object.origin.clone(),
            ..Self::new(&object.id)
        }
    }

    pub fn set(&mut self, action: Action, remark: impl Into<String>) {
        self.action = Some(action);
        self.message = remark.into();
    }

    pub fn reach(&mut self, ready_level: ReadyLevel) {
        self.state = OutcomeState::Ready;
        match &ready_level {
            ReadyLevel::Ready => {}
            ReadyLevel::Unchecked(why) => self.unchecked = Some(why.clone()),
            ReadyLevel::Noted(why) => {
                self.state = OutcomeState::Done;
                self.message.clone_from(why);
            }
        }
        self.ready_level = Some(ready_level);
    }

    pub fn fail(&mut self, object_error: ObjectError) {
        self.state = object_error.state;
        self.message = object_error.message;
        self.details = object_error.details;
        self.test.is_reported = object_error.is_reported;
        self.preview.rejection = object_error.rejection;
    }

    /// Whether it is about an object that the run applied, or tried to.
    pub fn is_of_apply(&self) -> bool {
        self.action
            .is_none_or(|action| action.is_applied() || action == Action::Run)
    }

    /// Whether the object was written to some effect, or would be.
    pub fn is_changed(&self) -> bool {
        matches!(
            self.action,
            Some(Action::Created | Action::Configured | Action::Replaced)
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fallback {
    /// The last that had succeeded before the run.
    pub revision: u32,
    /// A revision after this one is another run's.
    pub newest: u32,
}

/// The members that an edit of a Karmada propagation policy adds and drops.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlacementChange {
    pub policy: ObjectId,
    pub added: std::collections::BTreeSet<String>,
    pub dropped: std::collections::BTreeSet<String>,
    pub leaves_all: bool,
}

#[derive(Debug, Default)]
pub struct Report {
    pub outcomes: Vec<Outcome>,
    /// Failures that belong to no single object.
    pub errors: Vec<String>,
    pub restarts: Vec<Restart>,
    /// The workloads whose pods go on with old configuration.
    pub left_stale: Vec<Affected>,
    /// Whether one of those is the apply's to restart.
    pub has_stale_consumers: bool,
    /// The revision that an apply has made.
    pub revision: Option<u32>,
    /// The former members that other stacks of the project have taken.
    pub handed_over: Vec<ObjectId>,
    /// Where an automatic rollback would go.
    pub fallback: Option<Fallback>,
    /// What identifies the plan of a diff, if all of it could be read.
    pub plan_id: Option<String>,
    /// In a diff, what could not be compared, and so may differ.
    pub uncompared: Vec<String>,
    /// In a preview, what the apply would need consent for.
    pub needs_consent: Option<String>,
    /// In a preview.
    pub placements: Vec<PlacementChange>,
}

impl Report {
    /// Ends the run's lock, which must have lasted for the run to have succeeded.
    pub async fn close(&mut self, stop: &Stop, closing: impl Future<Output = anyhow::Result<()>>) {
        match stop.finishing(closing).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.errors.push(format!("{error:#}")),
            Err(stopped) => self
                .errors
                .push(format!("{stopped} before the stack's record was updated")),
        }
    }

    pub fn count(&self, action: Action) -> usize {
        self.outcomes
            .iter()
            .filter(|outcome| outcome.action == Some(action))
            .count()
    }

    /// Each object counts once, in the order of [`Action`] and then of [`OutcomeState`].
    pub fn tally(&self) -> Vec<(&'static str, usize)> {
        let mut counts = BTreeMap::new();
        for outcome in &self.outcomes {
            let key = match (outcome.state, outcome.action) {
                (OutcomeState::Ready | OutcomeState::Done, Some(action))
                | (OutcomeState::Skipped, Some(action @ Action::Kept)) => {
                    (None, Some(action), action.word())
                }
                // An object outside the input, which is reported only when there is something to say of it.
                (OutcomeState::Ready | OutcomeState::Done, None) => {
                    (Some(OutcomeState::Done), None, "outside the input")
                }
                (state @ OutcomeState::TimedOut, _) => (Some(state), None, "timed out"),
                (state @ OutcomeState::Interrupted, _) => (Some(state), None, "interrupted"),
                (state @ OutcomeState::Skipped, _) => (Some(state), None, "skipped"),
                _ => (Some(OutcomeState::Failed), None, "failed"),
            };
            *counts.entry(key).or_insert(0) += 1;
        }
        counts
            .into_iter()
            .map(|((_, _, word), number)| (word, number))
            .collect()
    }

    /// An error that ended part of a run, as lines for [`Self::errors`].
    pub fn explain(error: &anyhow::Error) -> Vec<String> {
        let Some(ValidationErrors(errors)) = error.downcast_ref() else {
            return vec![format!("{error:#}")];
        };
        let line = |error: &ValidationError| match &error.object {
            Some(id) => format!("{id}: {}", error.message),
            None => error.message.clone(),
        };
        errors.iter().map(line).collect()
    }

    pub fn has_changes(&self) -> bool {
        let is_change = |outcome: &Outcome| {
            outcome.is_changed()
                || matches!(
                    outcome.action,
                    Some(Action::Run | Action::Pruned | Action::Detached)
                )
        };
        self.outcomes.iter().any(is_change)
    }

    pub fn succeeded(&self) -> bool {
        self.errors.is_empty()
            && self
                .outcomes
                .iter()
                .all(|outcome| outcome.state.is_success())
    }
}
