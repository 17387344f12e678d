//! What became of a restart.

use crate::{
    cluster::Resource,
    manifest::ObjectId,
    reload::{source::SourceName, status::RestartRequest},
};
use serde::Serialize;
use serde_json::Value;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Restarted,
    /// Restarted, and rolled out.
    Ready,
    /// A rollout that brings the changes has already been started.
    UpToDate,
    /// A CronJob's run for this very change exists, as another watcher has made it.
    #[serde(rename = "upToDate")]
    AlreadyRun,
    /// Left alone on purpose.
    Skipped,
    /// Not made, because it would do harm.
    HeldBack,
    Failed,
    /// Not tried, because the run stopped first.
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Restart {
    pub id: ObjectId,
    pub causes: Vec<SourceName>,
    pub result: Ending,
    pub message: String,
    pub warnings: Vec<String>,
    /// The object as the restart left it: for a CronJob, the new Job.
    pub object: Option<(Arc<Resource>, Value)>,
}

impl Restart {
    pub fn new(request: &RestartRequest, result: Ending, message: impl Into<String>) -> Self {
        Self {
            id: request.id.clone(),
            causes: request.causes.clone(),
            result,
            message: message.into(),
            warnings: Vec::new(),
            object: None,
        }
    }

    /// Whether new pods take the place of all old ones.
    pub fn reaches_the_pods(&self) -> bool {
        let has_begun = matches!(
            self.result,
            Ending::Restarted | Ending::Ready | Ending::UpToDate
        );
        has_begun && self.warnings.is_empty()
    }

    pub fn is_success(&self) -> bool {
        !matches!(
            self.result,
            Ending::Failed | Ending::Cancelled | Ending::HeldBack
        )
    }
}
