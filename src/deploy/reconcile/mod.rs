//! Making the objects of a plan what their manifests say, or previewing that.

mod checks;
mod fence;
mod member_list;
mod namespaces;
mod object;
mod options;
mod restarts;
mod revision;
mod run;
mod start;
mod state;
mod step;
mod walk;

pub use checks::ConsentRequest;
pub use options::{ApplyOptions, Claim, Consent, HistoryOptions, Mode, Replacing, Rights, Wait};
pub use run::Apply;
