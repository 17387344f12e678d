//! One function for each command: a plain request and a sink for events go in, and a report comes out.

mod apply;
mod connection;
mod delete;
mod diff;
mod diff_machines;
mod graph;
mod history;
mod overview;
mod rename;
mod repair;
mod rollback;
mod run;
mod scope;
mod sink;
mod status;
mod steps;
mod test;

pub use apply::{ApplyRequest, ChangeRequest, apply};
pub use connection::Connection;
pub use delete::{DeleteRequest, delete};
pub use diff::{DiffReport, diff};
pub use diff_machines::{MachinesRequest, diff_machines};
pub use graph::{GRAPH_PATIENCE, graph, plan_without_cluster};
pub use history::{revision, revisions, revisions_in};
pub use overview::{Overview, overviews};
pub use rename::{RenameReport, RenameRequest, rename};
pub use repair::{RepairReport, RepairRequest, repair};
pub use rollback::{RollbackRequest, refuse_conflicts, rollback};
pub use run::Settings;
pub use scope::Scope;
pub use sink::{Answer, Question, Sink};
pub use status::{StatusRequest, status};
pub use test::{TestRequest, test};
