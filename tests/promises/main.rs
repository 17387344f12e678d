//! The built binary against a real control plane, filed by promise. One program, so that all share one sandbox.

mod connection;
mod controlplane;
mod controlplane_boots;
mod delete;
mod diff;
mod harness;
mod input;
mod inventory;
mod membership;
mod mutation;
mod order;
mod prune;
mod readiness;
mod reload_apply;
mod reload_status;
mod reload_trigger;
mod reload_watch;
mod sandbox;
mod seeing;
mod writes;
