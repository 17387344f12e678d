//! Which parts of a cluster an edit may roll through its class's patches. Patches are read, and never run.

use super::{
    edits::Edit,
    reach::{self, Part, Role},
    rules,
    table::Rule,
    template,
};
use crate::{
    machines::{fleet::Fleet, shape},
    manifest::{Json, Object, text::some_of},
};
use json_patch::jsonptr::Pointer;
use serde_json::Value;
use std::collections::BTreeSet;

/// The parts that may roll, and why.
pub struct Rolled<'a> {
    pub parts: Vec<Part<'a>>,
    pub note: String,
}

/// A value that patches can read.
struct Input<'e> {
    /// Begins with a variable's name. Empty for all variables.
    path: Vec<&'e str>,
    /// Whether a part's own override hides the change from it.
    can_be_overridden: bool,
}

/// `None` if no patch lets the edit reach a Machine.
pub fn rolled<'a>(
    fleet: &'a Fleet,
    live: &Value,
    after: &Value,
    edit: &Edit,
) -> Option<Rolled<'a>> {
    let steps = edit.steps();
    let addressed = || reach::addressed(fleet, live, &steps);
    if let ("ClusterClass", ["spec", "patches", rest @ ..]) = (live.kind(), steps.as_slice()) {
        return by_edited_patches(addressed(), live, after, rest);
    }
    let input = input_at(live.kind(), &steps)?;
    by_input(fleet, addressed(), &input)
}

fn input_at<'e>(kind: &str, path: &[&'e str]) -> Option<Input<'e>> {
    let plain = |path: Vec<&'e str>| Input {
        path,
        can_be_overridden: false,
    };
    let builtin = |of: &'e str, rest: &[&'e str]| plain([&["builtin", of], rest].concat());
    let (entry, rest) = match (kind, path) {
        ("Cluster", ["metadata", "labels" | "annotations", ..]) => {
            return Some(builtin("cluster", path));
        }
        ("Cluster", ["spec", "clusterNetwork", "serviceDomain"]) => {
            return Some(builtin("cluster", &["network", "serviceDomain"]));
        }
        // The IP family follows from both lists of ranges.
        ("Cluster", ["spec", "clusterNetwork", ..]) => {
            return Some(builtin("cluster", &["network"]));
        }
        ("Cluster", ["spec", "topology", "variables", rest @ ..]) => {
            return Some(Input {
                path: variable(rest),
                can_be_overridden: true,
            });
        }
        ("ClusterClass", ["spec", "variables", rest @ ..]) if !only_describes(rest) => {
            return Some(plain(rest.iter().copied().take(1).collect()));
        }
        ("Cluster", ["spec", "topology", rest @ ..]) | ("ClusterClass", ["spec", rest @ ..]) => {
            match rest {
                ["controlPlane", rest @ ..] => ("controlPlane", rest),
                ["workers", "machineDeployments", _, rest @ ..] => ("machineDeployment", rest),
                ["workers", "machinePools", _, rest @ ..] => ("machinePool", rest),
                _ => return None,
            }
        }
        (_, ["spec", rest @ ..]) if kind.ends_with("ControlPlaneTemplate") => {
            ("controlPlane", rest)
        }
        _ => return None,
    };
    match rest.strip_prefix(&["template"]).unwrap_or(rest) {
        ["variables", "overrides", rest @ ..] => Some(plain(variable(rest))),
        own @ ["metadata" | "replicas", ..] => Some(builtin(entry, own)),
        _ => None,
    }
}

/// From a path in a list of variables' values.
fn variable<'e>(path: &[&'e str]) -> Vec<&'e str> {
    match path {
        [name, "value", inside @ ..] => [&[*name], inside].concat(),
        [name, ..] => vec![name],
        [] => Vec::new(),
    }
}

/// For a path in a class's definitions of variables.
fn only_describes(path: &[&str]) -> bool {
    matches!(path, [_, "schema", .., parent, "description" | "example"] if *parent != "properties")
        && !path.contains(&"default")
}

fn by_input<'a>(fleet: &'a Fleet, addressed: Vec<Part<'a>>, input: &Input) -> Option<Rolled<'a>> {
    let is_builtin = input.path.first() == Some(&"builtin");
    let mut parts = Vec::new();
    let mut reasons = BTreeSet::new();
    for part in addressed {
        let Some(class) = part.class else {
            let is_unread = shape::class_of(part.cluster).is_some_and(|id| !fleet.has_read(&id));
            if is_unread || !is_builtin {
                reasons.insert("the class's patches could not be read".to_owned());
                parts.push(part);
            }
            continue;
        };
        for patch in class["spec"]["patches"].items() {
            let name = patch["name"].text();
            if is_external(patch) {
                reasons.insert(format!("the external patch {name} may use it"));
                // One request has all of a cluster's templates and values.
                parts.extend(reach::parts_of(fleet, part.cluster));
            } else if !is_overridden(&part, input) && passes_on(patch, input, &part) {
                reasons.insert(format!("the patch {name} reads it"));
                parts.push(part.clone());
            }
        }
    }
    (!parts.is_empty()).then(|| Rolled {
        parts,
        note: some_of(&reasons, 3),
    })
}

fn is_external(patch: &Value) -> bool {
    let external = &patch["external"];
    !shape::either(
        &external["generatePatchesExtension"],
        &external["generateExtension"],
    )
    .is_null()
}

fn is_overridden(part: &Part, input: &Input) -> bool {
    let overrides = part.entry["variables"]["overrides"].items();
    input.can_be_overridden
        && (input.path.first()).is_some_and(|name| overrides.iter().any(|own| own["name"] == *name))
}

/// Whether the patch may write something else to one of the part's templates when the input changes.
fn passes_on(patch: &Value, input: &Input, part: &Part) -> bool {
    let overlaps = |read: &[&str]| {
        read.iter()
            .zip(&input.path)
            .all(|(one, other)| one == other)
    };
    let is_read_in = |text: &Value| {
        template::reads(text.text())
            .iter()
            .any(|read| overlaps(read))
    };
    let is_read_by = |operation: &Value| {
        let source = &operation["valueFrom"];
        // A list is compared whole, so what follows an index does not matter.
        let variable = source["variable"]
            .as_str()
            .and_then(|path| path.split('[').next());
        is_read_in(&source["template"])
            || variable.is_some_and(|path| overlaps(&path.split('.').collect::<Vec<_>>()))
    };
    let is_switched = is_read_in(&patch["enabledIf"]);
    (patch["definitions"].items().iter())
        .flat_map(|definition| rolling_operations(definition, part))
        .any(|operation| is_switched || is_read_by(operation))
}

/// The operations of one definition that write where a change rolls the part.
fn rolling_operations<'d>(definition: &'d Value, part: &Part) -> Vec<&'d Value> {
    let selector = &definition["selector"];
    if !selects(selector, part) {
        return Vec::new();
    }
    let kind = selector["kind"].text();
    let is_harmless = |operation: &Value| {
        let Ok(pointer) = Pointer::parse(operation["path"].text()) else {
            return false;
        };
        let keys: Vec<String> = pointer.tokens().map(|key| key.decoded().into()).collect();
        let path: Vec<&str> = keys.iter().skip(1).map(String::as_str).collect();
        kind.ends_with("ControlPlaneTemplate")
            && matches!(
                rules::of_control_plane_template(kind, &path),
                Rule::NoEffect(_) | Rule::InPlace | Rule::Pace
            )
    };
    let operations = definition["jsonPatches"].items().iter();
    operations
        .filter(|operation| !is_harmless(operation))
        .collect()
}

fn selects(selector: &Value, part: &Part) -> bool {
    let resources = &selector["matchResources"];
    let names_class = |classes: &str| {
        let names = resources[classes]["names"].items();
        (names.iter()).any(|pattern| fits_name(pattern.text(), part.entry["class"].text()))
    };
    let is_for_role = match part.role {
        Role::ControlPlane => resources["controlPlane"] == true,
        Role::Workers("machinePools") => names_class("machinePoolClass"),
        Role::Workers(_) => names_class("machineDeploymentClass"),
    };
    is_for_role && (part.templates().iter()).any(|id| selector["kind"] == id.kind.as_str())
}

/// A pattern may begin or end with `*`.
fn fits_name(pattern: &str, name: &str) -> bool {
    pattern == name
        || pattern
            .strip_prefix('*')
            .is_some_and(|end| name.ends_with(end))
        || pattern
            .strip_suffix('*')
            .is_some_and(|start| name.starts_with(start))
}

/// `path` is below the class's `patches`.
fn by_edited_patches<'a>(
    mut parts: Vec<Part<'a>>,
    live: &Value,
    after: &Value,
    path: &[&str],
) -> Option<Rolled<'a>> {
    if matches!(path, [_, "description"]) {
        return None;
    }
    let [old, new] = [live, after].map(|class| {
        let mut patches: Vec<&Value> = class["spec"]["patches"].items().iter().collect();
        patches.retain(|patch| path.first().is_none_or(|name| patch["name"] == *name));
        patches
    });
    if !old.iter().chain(&new).any(|patch| is_external(patch)) {
        let [old, new] = [old, new].map(|patches| -> Vec<&Value> {
            let each = patches.into_iter();
            each.flat_map(|patch| patch["definitions"].items())
                .collect()
        });
        parts.retain(|part| {
            let [old, new] = [&old, &new].map(|definitions| -> Vec<(&Value, &Value)> {
                let mut operations = Vec::new();
                for definition in definitions {
                    let own = rolling_operations(definition, part).into_iter();
                    operations.extend(own.map(|own| (&definition["selector"]["kind"], own)));
                }
                operations
            });
            let is_untouched = matches!(path, [_, "definitions"]) && old == new;
            let selects_it = !old.is_empty() || !new.is_empty();
            selects_it && !is_untouched
        });
    }
    (!parts.is_empty()).then(|| Rolled {
        parts,
        note: "it does if their templates come out differently".into(),
    })
}
