//! A stand-in for controllers that writes what the real ones were seen to, in their order and with their gaps.
//!
//! A recording in `fixtures/recorded` has a line for each write: the `object`, a merge `patch` that is null for its end,
//! and the seconds since the edit in `at`. The lines without those are the state before it. Fields that nothing reads are left out.

use crate::sandbox::Api;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::{collections::HashMap, fs, thread, time::Duration};

/// Longer gaps are cut to this, in which a wait still looks twice.
const LONGEST_GAP: f64 = 2.5;

pub struct Write {
    pub at: Option<f64>,
    /// `Kind/name`, or `member:Kind/name` for a copy in a member of a Karmada.
    pub key: String,
    /// As it was after this write, or last.
    pub object: Value,
    pub is_gone: bool,
}

pub fn recording(name: &str) -> Result<Vec<Write>> {
    let text = fs::read_to_string(crate::root().join(format!("fixtures/recorded/{name}.jsonl")))?;
    let (mut states, mut writes) = (HashMap::<String, Value>::new(), Vec::new());
    for line in text.lines() {
        let line: Value = serde_json::from_str(line)?;
        let key = line["object"].as_str().context("no object")?.to_owned();
        let (state, is_gone) = (
            states.entry(key.clone()).or_default(),
            line["patch"].is_null(),
        );
        if !is_gone {
            json_patch::merge(state, &line["patch"]);
        }
        writes.push(Write {
            at: line["at"].as_f64(),
            key,
            object: state.clone(),
            is_gone,
        });
    }
    Ok(writes)
}

pub struct Player {
    api: Api,
    namespace: String,
    /// Of the last write.
    at: f64,
}

impl Player {
    pub fn new(api: &Api, namespace: &str) -> Self {
        Self {
            api: api.clone(),
            namespace: namespace.into(),
            at: 0.0,
        }
    }

    pub fn wait_for(&mut self, write: &Write) {
        let at = write.at.unwrap_or_default();
        thread::sleep(Duration::from_secs_f64(
            (at - self.at).clamp(0.0, LONGEST_GAP),
        ));
        self.at = at;
    }

    pub fn play(&self, write: &Write) -> Result<()> {
        let (recorded, mut object) = (&write.object, self.manifest(write));
        let path = Api::path_of(&object);
        if write.is_gone {
            self.api
                .merge(&path, &json!({"metadata": {"finalizers": null}}))?;
            // It has gone already if it was being deleted.
            let _ = self.api.delete(&path);
            return Ok(());
        }
        object["metadata"]["finalizers"] = json!(["recorded.test/hold"]);
        if let Some(owner) = recorded["metadata"]["ownerReferences"].get(0) {
            let named = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "metadata": {"name": owner["name"], "namespace": self.namespace}});
            // Each kind was watched by itself, so an object can come a moment before its owner.
            if let Some(live) = self.api.get(&Api::path_of(&named)) {
                let mut reference = owner.clone();
                (reference["uid"], reference["controller"]) =
                    (live["metadata"]["uid"].clone(), true.into());
                object["metadata"]["ownerReferences"] = json!([reference]);
            }
        }
        let mut written = self.api.apply("recorded", &object)?;
        if recorded["metadata"]["deletionTimestamp"].is_string() {
            written = self.api.delete(&path)?;
        }
        if recorded["status"].is_object() {
            let generation =
                |own: &Value| own["metadata"]["generation"].as_i64().unwrap_or_default();
            let mut status = recorded["status"].clone();
            shift_generations(&mut status, generation(&written) - generation(recorded));
            self.api.set_status(&written, status)?;
        }
        Ok(())
    }

    /// The object as a user would write it.
    pub fn manifest(&self, write: &Write) -> Value {
        let recorded = &write.object;
        let mut object = json!({"metadata": {"namespace": self.namespace}});
        let metadata = recorded["metadata"].as_object().into_iter().flatten();
        let metadata = metadata.filter(|(field, _)| {
            ["name", "namespace", "labels", "annotations"].contains(&field.as_str())
        });
        let patch = json!({
            "apiVersion": recorded["apiVersion"], "kind": recorded["kind"], "spec": recorded["spec"],
            "metadata": Value::from_iter(metadata.map(|(field, value)| (field.clone(), value.clone()))),
        });
        json_patch::merge(&mut object, &patch);
        object
    }
}

/// So that a status is as far behind its object as it was.
fn shift_generations(node: &mut Value, by: i64) {
    match node {
        Value::Object(fields) => {
            for (key, child) in fields {
                match child.as_i64() {
                    Some(seen) if key.to_lowercase().ends_with("observedgeneration") => {
                        *child = (seen + by).into()
                    }
                    _ => shift_generations(child, by),
                }
            }
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| shift_generations(item, by)),
        _ => {}
    }
}
