//! Templates of a class that a topology has not taken up yet.
//!
//! A topology works on copies, and does not watch the templates themselves. So an edit in place replaces Machines only
//! at its next reconcile, which may be ten minutes away.

use super::{
    CLONED_FROM,
    finding::{Field, Finding},
    fleet::Fleet,
    shape::{self, either, referent},
    topology,
};
use crate::manifest::{Json, Object, ObjectId, likeness};
use serde_json::Value;

/// Each template of the class that makes this control plane's or worker's Machines, with what was made from it.
fn pairs(fleet: &Fleet, cluster: &Value, owner: &Value) -> Vec<(ObjectId, ObjectId)> {
    let class = shape::class_of(cluster).and_then(|id| fleet.get(&id));
    let Some(class) = class.filter(|_| topology::is_owned(owner)) else {
        return Vec::new();
    };
    let source = |part: &Value| shape::template_of(part, class);
    let machine = owner.at(shape::spec_path(owner));
    let infrastructure = referent(&machine["infrastructureRef"], owner);
    let pairs = if shape::is_control_plane(owner) {
        let entry = &class["spec"]["controlPlane"];
        [
            (source(entry), Some(owner.id())),
            (source(&entry["machineInfrastructure"]), infrastructure),
        ]
    } else {
        let entry =
            topology::entries(cluster, class, owner).map_or(&Value::Null, |(_, entry)| entry);
        let entry = either(&entry["template"], entry);
        [
            (
                source(&entry["bootstrap"]),
                referent(&machine["bootstrap"]["configRef"], owner),
            ),
            (source(&entry["infrastructure"]), infrastructure),
        ]
    };
    pairs
        .into_iter()
        .filter_map(|(source, copy)| source.zip(copy))
        .collect()
}

pub fn compare(fleet: &Fleet, cluster: &Value, owner: &Value) -> Vec<Finding> {
    let class = shape::class_of(cluster)
        .and_then(|id| fleet.get(&id))
        .unwrap_or(&Value::Null);
    let mut findings = Vec::new();
    for (source, copy) in pairs(fleet, cluster, owner) {
        let Some((source, copy)) = fleet.get(&source).zip(fleet.get(&copy)) else {
            continue;
        };
        let origin = copy
            .annotation(CLONED_FROM)
            .filter(|name| *name != source.name());
        if origin.is_some() && source.kind() == copy.kind() {
            findings.push(Finding::new(
                &owner.id(),
                Field::Template,
                source.kind(),
                Some(source.name()),
                origin,
            ));
        } else if is_edited_since(class, source, copy) {
            let name = format!("{}/{}", source.kind(), source.name());
            findings.push(Finding::new(
                &owner.id(),
                Field::EditedTemplate,
                &name,
                Some("its present spec"),
                Some("an earlier one"),
            ));
        }
    }
    findings
}

fn is_edited_since(class: &Value, source: &Value, copy: &Value) -> bool {
    if source.generation() <= Some(1)
        || shape::last_write(source, |_| true)
            < shape::last_write(copy, |entry| entry["manager"] == topology::MANAGER)
    {
        return false;
    }
    let is_template = copy.kind() == source.kind();
    let mut wanted = source["spec"]["template"]["spec"].clone();
    let mut actual = if is_template {
        &copy["spec"]["template"]["spec"]
    } else {
        &copy["spec"]
    }
    .clone();
    let patches = class["spec"]["patches"].items();
    let definitions = patches
        .iter()
        .flat_map(|patch| patch["definitions"].items());
    let paths = definitions
        .filter(|definition| definition["selector"]["kind"] == source["kind"])
        .flat_map(|definition| definition["jsonPatches"].items())
        .filter_map(|operation| operation["path"].text().strip_prefix("/spec/template/spec"));
    for path in paths {
        // An item that is added moves the others, so the whole list is left out.
        let steps = path
            .split('/')
            .take_while(|step| *step != "-" && step.parse::<usize>().is_err());
        let pointer = Vec::from_iter(steps).join("/");
        for node in [wanted.pointer_mut(&pointer), actual.pointer_mut(&pointer)]
            .into_iter()
            .flatten()
        {
            *node = Value::Null;
        }
    }
    if is_template && !patches.iter().any(|patch| patch["external"].is_object()) {
        return !likeness::is_same(&wanted, &actual);
    }
    // The topology sets these of a control plane itself.
    for field in ["machineTemplate", "replicas", "version"] {
        wanted.take_at(&[field]);
    }
    !likeness::is_within(&wanted, &actual)
}
