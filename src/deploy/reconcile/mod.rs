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
mod recorder;
mod restarts;
mod room;
mod run;
mod secret_values;
mod start;
mod state;
mod step;
mod walk;

pub use checks::ConsentRequest;
pub use options::{ApplyOptions, Claim, Consent, HistoryOptions, Mode, Replacing, Rights, Wait};
pub use run::Apply;
