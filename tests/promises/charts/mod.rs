//! `--chart`, with the real Helm 3 and 4.

mod generated;
mod remote;
mod rendering;
