//! Where manifests come from. Each kind of source becomes text, and that text becomes objects with origins.

mod chart;
mod destination;
mod files;
mod generated;
mod kustomize;
mod location;
mod patch;
mod prepared;
mod program;
mod scratch;
mod sops;

pub use chart::{Chart, ChartLocation, is_from_crds, resolve, unserved};
pub use destination::Destination;
pub use location::{FileOrInline, display_name, is_url, read_text};
pub use prepared::{Prepared, Source};
