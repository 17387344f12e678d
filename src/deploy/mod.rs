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
    Answer, ApplyRequest, ChangeRequest, Connection, DeleteRequest, DiffReport, GRAPH_PATIENCE,
    MachinesRequest, Overview, Question, RenameReport, RenameRequest, RepairReport, RepairRequest,
    RollbackRequest, Scope, Settings, Sink, StatusRequest, TestRequest, apply, delete, diff,
    diff_machines, graph, overviews, plan_without_cluster, refuse_conflicts, rename, repair,
    revision, revisions, revisions_in, rollback, status, test,
};
#[cfg(any(test, feature = "fuzz"))]
pub use engine::load;
pub use engine::{
    Action, Activity, Event, Holder, Loaded, Outcome, OutcomeState, PlacementChange, Rejection,
    Report, Siblings, Turns,
};
pub use reconcile::{
    ApplyOptions, Claim, Consent, ConsentRequest, HistoryOptions, Mode, PruneGate, Replacing, Wait,
    lasting_refusals,
};
pub use remove::{Containers, RemoveOptions};
pub use status::{Health, MemberRow, StatusRow};
pub use test_run::{Case, Cleanup, TestResults, TestVerdict};
