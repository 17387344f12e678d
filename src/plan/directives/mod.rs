//! What the user says of an object in annotations, or of a kind in a rules file.

pub mod annotations;
pub mod connector;
mod criteria;
mod ignore_list;
mod kind_rules;

pub use annotations::{ARGO_OPTIONS, Directives, IGNORE_FIELDS, REPLACE, Replacement, is_expected};
pub use connector::Interval;
pub use kind_rules::KindRules;
