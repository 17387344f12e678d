//! Applying, previewing, watching, testing and deleting sets of manifests.

mod commands;
mod drift;
mod engine;
mod prediction;
mod reconcile;
mod remove;
mod status;
mod teardown;
mod test_run;

pub use commands::{
    Answer, ApplyRequest, ChangeRequest, Connection, DeleteRequest, DiffReport, MachinesRequest,
    Question, RenameReport, RenameRequest, RepairReport, RepairRequest, RollbackRequest, Scope,
    Settings, Sink, StatusRequest, TestRequest, apply, delete, diff, diff_machines, graph, rename,
    repair, revision, revisions, rollback, status, test,
};
#[cfg(any(test, feature = "fuzz"))]
pub use engine::load;
pub use engine::{Action, Activity, Event, Outcome, OutcomeState, Report};
pub use reconcile::{
    ApplyOptions, Claim, Consent, ConsentRequest, HistoryOptions, Mode, Replacing, Wait,
};
pub use remove::{Containers, RemoveOptions};
pub use status::{Health, MemberRow, StatusRow};
pub use test_run::{Case, Cleanup, TestResults, TestVerdict};
