//! What applying, removing and watching share: the context, the scheduler, events and the report.

pub mod compare;
mod context;
pub mod desired;
mod event;
pub mod fresh_namespace;
mod lease_keeper;
pub mod load;
pub mod reading;
mod report;
mod schedule;
mod siblings;
pub mod trim;
pub mod ttl;
mod turns;
mod waiters;

pub use context::Context;
pub use event::{Activity, Event, Events};
pub use lease_keeper::under_lock;
pub use load::{LoadRequest, Loaded, Purpose, Target, WantedRevision};
pub use report::{
    Action, Fallback, KEEPS_CHANGING, ObjectError, Outcome, OutcomeState, PlacementChange,
    Rejection, Report, States,
};
pub use schedule::{OnFailure, Schedule, Turn};
pub use siblings::{Holder, Siblings};
pub use turns::Turns;
pub use waiters::{ClusterWaiter, ClusterWaiters};
