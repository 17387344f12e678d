//! Cluster API management clusters, in which a stand-in plays the controllers.

use super::{Case, Run, Value, json, parse};
use std::sync::{Arc, LazyLock, RwLock};
use xtask::{
    fleet::{self, Fleet},
    sandbox::{Api, Sandbox},
};

pub const TIMEOUTS: [u32; 3] = [120, 300, 10];

static OLD: LazyLock<Arc<RwLock<Sandbox>>> = LazyLock::new(|| management("v1beta1"));
static NEW: LazyLock<Arc<RwLock<Sandbox>>> = LazyLock::new(|| management("v1beta2"));

/// It serves only this version, by upstream's CRDs where there is conformance data and by our own small ones otherwise.
fn management(version: &str) -> Arc<RwLock<Sandbox>> {
    let case = Case::alone(Sandbox::start_bare());
    if !cfg!(conformance) {
        fleet::install_small_crds(&case.api, version).unwrap();
        return case.sandbox.clone();
    }
    for file in std::fs::read_dir(xtask::conformance::path("crds/machines")).unwrap() {
        let mut crd = parse(&std::fs::read_to_string(file.unwrap().path()).unwrap());
        let versions = crd["spec"]["versions"].as_array().unwrap();
        let Some(mut only) = versions.iter().find(|own| own["name"] == version).cloned() else {
            continue;
        };
        (only["storage"], only["served"], only["deprecated"]) =
            (true.into(), true.into(), false.into());
        only.as_object_mut().unwrap().remove("deprecationWarning");
        crd["spec"]["versions"] = json!([only]);
        case.install(&crd.to_string());
    }
    case.sandbox.clone()
}

/// A namespace with no object in it.
pub fn empty(version: &'static str) -> (Case, Fleet) {
    let case = Case::in_sandbox(if version == "v1beta1" {
        OLD.clone()
    } else {
        NEW.clone()
    });
    let fleet = Fleet {
        api: case.api.clone(),
        namespace: case.ns.clone(),
        version,
    };
    (case, fleet)
}

/// A namespace with the Cluster `prod`.
pub fn start(version: &'static str) -> (Case, Fleet) {
    let (case, fleet) = empty(version);
    put(&fleet, &fleet.cluster());
    (case, fleet)
}

pub fn put(fleet: &Fleet, object: &Value) -> Value {
    fleet.api.apply("someone", object).unwrap()
}

pub fn edit(fleet: &Fleet, object: &Value, patch: Value) {
    fleet.api.merge(&Api::path_of(object), &patch).unwrap();
}

pub fn edited(object: &Value, patch: Value) -> Value {
    let mut object = object.clone();
    json_patch::merge(&mut object, &patch);
    object
}

pub fn findings(case: &Case) -> Vec<String> {
    let document = case.kstack("diff machines -o json").json();
    let line = |finding: &Value| {
        let parts = [
            &finding["object"]["name"],
            &finding["problem"],
            &finding["field"],
            &finding["key"],
        ];
        parts
            .map(|part| part.as_str().unwrap())
            .join(" ")
            .trim()
            .to_owned()
    };
    document["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

pub fn preview(case: &Case, edit: &Value) -> Run {
    case.on(&[&edit.to_string()], "diff machines --expect-no-rollout")
}
