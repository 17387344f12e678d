//! What can be said of an object's state, and the words for it.

use crate::manifest::{Json, Object, sensitive::redact};
use serde_json::Value;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    /// As far as it can come by waiting, for this reason.
    Noted(String),
    /// Nothing speaks against it, and nothing for it.
    Unchecked(String),
    /// The object alone does not say. The waiter looks further.
    InDoubt(Doubt),
    /// On its way.
    Waiting(String),
    /// Reports a problem that it may well get over, such as `Ready=False`.
    Troubled(String),
    /// Reports a failure that its controller retries. It counts as failed once it has lasted.
    Faltering(String),
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// A custom resource that may be plain data, or one that no controller has touched.
    NoStatus,
    /// A status from before the write, which does not say what it is about.
    OldStatus,
    /// A claim that may be waiting for its first consumer.
    Unbound,
    /// A claim whose volume has grown, and whose file system grows only while a pod uses it.
    FileSystem,
    /// A template in Karmada, of which only its binding tells.
    Propagation,
    /// A policy in Karmada that has been written, of which only the objects that it selects tell.
    Policy,
    /// Its own status says that it is ready, and its Machines may say otherwise.
    Machines,
    /// Its own status says that it is not ready, and its Machines say how far it has come.
    Rollout,
}

/// How much the end of a wait says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ReadyLevel {
    #[default]
    Ready,
    Noted(String),
    Unchecked(String),
}

impl From<ReadyLevel> for Readiness {
    fn from(ready_level: ReadyLevel) -> Self {
        match ready_level {
            ReadyLevel::Ready => Self::Ready,
            ReadyLevel::Noted(why) => Self::Noted(why),
            ReadyLevel::Unchecked(why) => Self::Unchecked(why),
        }
    }
}

impl Readiness {
    /// Whether the status is about an earlier generation.
    pub fn is_unseen(&self) -> bool {
        matches!(self, Self::Waiting(why) if why == UNSEEN || why.starts_with(UNFINISHED))
    }

    /// Whether the object is known to be on its way, or in trouble.
    pub fn is_unready(&self) -> bool {
        !matches!(
            self,
            Self::Ready
                | Self::Noted(_)
                | Self::Unchecked(_)
                | Self::InDoubt(
                    Doubt::NoStatus
                        | Doubt::OldStatus
                        | Doubt::Propagation
                        | Doubt::Policy
                        | Doubt::Machines
                )
        )
    }

    /// Where several things make up one verdict, the highest speaks for all.
    pub fn severity(&self) -> u8 {
        match self {
            Self::Ready | Self::InDoubt(_) => 0,
            Self::Noted(_) => 1,
            Self::Unchecked(_) => 2,
            Self::Waiting(_) => 3,
            Self::Troubled(_) => 4,
            Self::Faltering(_) => 5,
            Self::Failed(_) => 6,
        }
    }

    /// The first of the most severe.
    pub fn worst(verdicts: impl IntoIterator<Item = Self>) -> Self {
        let ranked = verdicts
            .into_iter()
            .min_by_key(|own| std::cmp::Reverse(own.severity()));
        ranked.unwrap_or(Self::Ready)
    }

    pub fn map_reason(self, reword: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Noted(why) => Self::Noted(reword(why)),
            Self::Unchecked(why) => Self::Unchecked(reword(why)),
            Self::Waiting(why) => Self::Waiting(reword(why)),
            Self::Troubled(why) => Self::Troubled(reword(why)),
            Self::Faltering(why) => Self::Faltering(reword(why)),
            Self::Failed(why) => Self::Failed(reword(why)),
            Self::Ready | Self::InDoubt(_) => self,
        }
    }

    /// Judges an object that must still be the one with this UID.
    pub fn of_same(uid: &str, object: Option<&Value>, judge: impl Fn(&Value) -> Self) -> Self {
        match object {
            Some(object) if object.uid() == uid => judge(object),
            _ => Self::Failed("it was deleted while kstack was waiting for it".into()),
        }
    }
}

/// `Reason: message`, or whichever of the two the node has.
pub fn describe(condition: &Value) -> String {
    match (condition["reason"].text(), condition["message"].text()) {
        ("", "") => format!(
            "{} is {}",
            condition["type"].text(),
            condition["status"].text()
        ),
        // A bare `Invalid` does not say what is.
        (reason, "") if condition["status"] == "False" => {
            format!("{} is False: {reason}", condition["type"].text())
        }
        (reason, "") => reason.into(),
        ("", message) => redact(message),
        (reason, message) => format!("{reason}: {}", redact(message)),
    }
}

/// What a deletion is waiting for.
pub fn deletion_progress(object: &Value) -> String {
    let finalizers: Vec<&str> = object["metadata"]["finalizers"]
        .items()
        .iter()
        .map(Json::text)
        .collect();
    let mut parts = vec![match finalizers.as_slice() {
        [] => "being deleted".to_owned(),
        names => format!("being deleted, held by finalizer {}", names.join(", ")),
    }];
    // A Namespace says in its conditions what is left in it, and Config Connector why a deletion failed.
    let telling = object["status"]["conditions"]
        .items()
        .iter()
        .filter(|condition| {
            (object.kind() == "Namespace" && condition["status"] == "True")
                || condition["reason"] == "DeleteFailed"
        });
    parts.extend(telling.map(|condition| redact(condition["message"].text())));
    parts.join("; ")
}

/// Whether the status is missing, or holds nothing but empty values.
pub fn has_no_status(object: &Value) -> bool {
    fn is_blank(value: &Value) -> bool {
        match value {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(map) => map.values().all(is_blank),
            Value::Bool(_) | Value::Number(_) => false,
        }
    }
    is_blank(&object["status"])
}

pub const UNSEEN: &str = "its controller has not seen this change yet";
pub const UNFINISHED: &str = "its controller has not finished this change";
pub const NO_STATUS: &str = "no controller has given it a status";
pub const NO_ADDRESS: &str = "it has no load balancer address";
pub const UNREPORTED: &str = "its controller has not reported on it yet";

/// For a wait on something that this cluster may never provide, how to do without it.
pub fn exemption_hint(reason: &str) -> Option<&'static str> {
    [NO_STATUS, NO_ADDRESS, UNREPORTED].contains(&reason).then_some(
        "to go on without, annotate it with kstack.dev/wait: \"false\", or give its kind wait: false in --rules (in a project, in rules)",
    )
}

/// Why an object is not ready.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cause {
    /// On one line.
    pub message: String,
    /// Lines from Events and logs.
    pub details: Vec<String>,
}

impl From<String> for Cause {
    fn from(message: String) -> Self {
        Self {
            message,
            details: Vec::new(),
        }
    }
}

/// What a wait puts up with.
#[derive(Clone, Copy, Default)]
pub struct WaitOptions {
    /// How long a failure that is being retried may last.
    pub grace: Duration,
    /// An unchecked object is waited for like any other, and fails at the timeout.
    pub is_strict: bool,
    /// Pods that cannot start count as such a failure.
    pub fails_fast: bool,
    pub settle: Settle,
    pub logs: Logs,
}

/// For how long new containers must stay up.
#[derive(Clone, Copy, Default)]
pub struct Settle {
    pub time: Duration,
    /// Whether that holds for a workload with a readiness probe too.
    pub covers_all: bool,
}

impl Settle {
    pub fn covers(self, has_readiness_probe: bool) -> bool {
        !self.time.is_zero() && (self.covers_all || !has_readiness_probe)
    }
}

/// Whose logs are shown while they are waited for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Logs {
    #[default]
    Hooks,
    All,
    None,
}
