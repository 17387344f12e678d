//! Config Connector's annotations.

use crate::{manifest::Object, readiness::is_managed};
use serde::Serialize;
use serde_json::Value;

pub const INTERVAL: &str = "cnrm.cloud.google.com/reconcile-interval-in-seconds";
pub const DELETION_DEFENDER: &str = "cnrm.cloud.google.com/deletion-defender";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Interval {
    /// It differs by kind, and only the controller knows it.
    Default,
    Seconds(u32),
}

pub fn parse_interval(text: &str) -> Result<u32, String> {
    let seconds = text
        .parse::<i32>()
        .ok()
        .and_then(|seconds| u32::try_from(seconds).ok());
    seconds.ok_or_else(|| {
        format!(
            "{text:?} is not a whole number of seconds from 0 to {}",
            i32::MAX
        )
    })
}

/// The mean time between the controller's drift checks, for a managed object.
pub fn interval(object: &Value) -> Option<Interval> {
    match object.annotation(INTERVAL) {
        _ if !is_managed(object.group()) => None,
        Some(text) => parse_interval(text).ok().map(Interval::Seconds),
        None => Some(Interval::Default),
    }
}

/// What deleting the object does to its cloud resource, where that is not the usual.
pub fn deletion_note(object: &Value) -> Option<&'static str> {
    (object.annotation("cnrm.cloud.google.com/deletion-policy") == Some("abandon"))
        .then_some("deletion-policy: abandon, so the cloud resource stays")
}
