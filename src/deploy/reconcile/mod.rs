//! Making the objects of a plan what their manifests say, or previewing that.

mod checks;
mod confirm;
mod fence;
mod hooks;
mod labels;
mod lock;
mod member_list;
mod namespaces;
mod object;
mod options;
mod prune_gate;
mod recorder;
mod restarts;
mod room;
mod run;
mod secret_values;
mod start;
mod state;
mod step;
mod walk;

pub use checks::{ConsentRequest, preflight::lasting_refusals};
pub use options::{ApplyOptions, Claim, Consent, HistoryOptions, Mode, Replacing, Rights, Wait};
pub use prune_gate::PruneGate;
pub use run::Apply;
