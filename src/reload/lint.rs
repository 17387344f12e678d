//! Reloader annotations that can never act.

use super::{
    keys::{Keys, ROLLOUT_STRATEGY},
    marker::LAST_RELOADED,
    rules,
};
use crate::manifest::{Json, Object, duration, pod::SourceKind, text::closest};
use serde_json::Value;

fn annotations(object: &Value) -> impl Iterator<Item = (&str, &str)> {
    object["metadata"]["annotations"]
        .entries()
        .map(|(key, value)| (key.as_str(), value.text()))
}

fn spelling(key: &str, value: &str, keys: &Keys) -> Option<String> {
    let known = || keys.all().chain([LAST_RELOADED]);
    if !known().any(|known| known == key) {
        return match closest(key, known()) {
            Some(meant) => Some(format!(
                "{key} is not an annotation of Reloader's; did you mean {meant}?"
            )),
            None if Keys::default().all().any(|usual| usual == key) => {
                Some(format!("{key} is not read, because a flag has renamed it"))
            }
            None => key
                .contains("reloader.stakater.com")
                .then(|| format!("{key} is not an annotation of Reloader's")),
        };
    }
    let is_auto = key == keys.auto
        || SourceKind::ALL
            .iter()
            .any(|kind| key == keys.typed_auto(*kind));
    let is_understood = if key == keys.search || key == keys.matches || key == keys.ignore {
        value == "true"
    } else {
        !is_auto || rules::is_true(value)
    };
    let is_plain_no = ["", "0", "f", "false"].contains(&value.to_lowercase().as_str());
    (!is_understood && !is_plain_no)
        .then(|| format!("{key} is {value:?}, which counts as false; write \"true\""))
}

pub fn of_source(source: &Value, keys: &Keys) -> Vec<String> {
    let is_misplaced = |key: &str| {
        key != keys.matches && key != keys.ignore && keys.all().any(|known| known == key)
    };
    let each = annotations(source).filter_map(|(key, value)| {
        spelling(key, value, keys)
            .or_else(|| is_misplaced(key).then(|| format!("{key} is read only from a workload")))
    });
    each.collect()
}

pub fn of_workload(workload: &Value, template: &Value, keys: &Keys) -> Vec<String> {
    let own =
        annotations(workload).filter_map(|(key, value)| on_workload(key, value, workload, keys));
    let below =
        annotations(template).filter_map(|(key, value)| on_template(key, value, workload, keys));
    own.chain(below).collect()
}

fn on_workload(key: &str, value: &str, workload: &Value, keys: &Keys) -> Option<String> {
    if key == keys.matches || key == keys.ignore {
        return Some(format!(
            "{key} is read only from a ConfigMap, Secret or class"
        ));
    }
    if key != keys.pause_period {
        return spelling(key, value, keys);
    }
    if workload.kind() != "Deployment" {
        return Some(format!("{key} works only on a Deployment"));
    }
    let why = duration::parse(value).err()?;
    Some(format!("{key}: {why}, so it is never reloaded"))
}

fn on_template(key: &str, value: &str, workload: &Value, keys: &Keys) -> Option<String> {
    let misspelt = spelling(key, value, keys);
    if key.contains(".exclude.reloader.") || key == keys.pause_period || key == ROLLOUT_STRATEGY {
        return misspelt.or(Some(format!(
            "{key} is never read from the pod template; move it to the workload"
        )));
    }
    let mut governed = SourceKind::ALL
        .into_iter()
        .filter(|kind| keys.deciding(*kind).contains(&key))
        .peekable();
    let is_decided_above = |kind| {
        keys.deciding(kind)
            .iter()
            .any(|own| workload.annotation(own).is_some())
    };
    if governed.peek().is_some()
        && governed.all(is_decided_above)
        && workload.annotation(key) != Some(value)
    {
        return Some(format!(
            "{key} on the pod template is not read, because the workload has reload annotations of its own"
        ));
    }
    misspelt
}
