//! Apply-time mutation: a value from one live object goes into the manifest of another.

pub mod annotation;
pub mod secrecy;
pub mod substitute;

pub use annotation::{Substitution, as_text};
pub use secrecy::Secrecy;
pub use substitute::{MutatedManifest, SourceValue, Substituted, UnknownField};
