//! Bringing the objects of a plan about, or previewing that.

mod autoscalers;
mod brake;
mod chronicle;
mod companion;
mod enrolment;
mod execute;
mod fence;
mod firing;
mod glance;
mod grants;
mod handover;
mod hooks;
mod late;
mod namespaces;
mod obstacles;
mod options;
mod plan_id;
mod predict;
mod preflight;
mod refusal;
mod replace;
mod replacer;
mod revert;
mod run;
mod send;
mod sources;
mod start;
mod step;
mod survey;
mod wait;
mod walk;
mod write;

pub use brake::{Brake, Consent, Drastic};
pub use companion::{Alone, Companion, Existing};
pub use options::{Chronicle, Claim, Mode, Options, Prune, Replacing, Rights, Wait};
pub use run::Apply;
