//! The targets in `stack/`. What is stored in gzip is fed unpacked, since a fuzzer would never get past the checksum.

use super::Target;
use crate::{
    deploy::load,
    inventory::{ApplySet, Contents, KptInventory, Revision, Stack, rollback_target},
    jsonpath::{Path, Test},
    manifest::{Json, Object, read::Input},
    plan::Namespace,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, write::GzEncoder};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::io::Write;

const SHOP: &str = concat!(
    include_str!("../../fixtures/shop/database.yaml"),
    include_str!("../../fixtures/shop/web.yaml")
);
const RELEASE: &str = include_str!("../../fixtures/release/notes.yaml");

pub const PATH: Target = Target {
    seeds: || {
        let texts = [
            r#"$.ports[?(@.name=="sql" && !(@.port < 80) || @.a =~ '^\w\u00e9')].port"#,
            "$..a[0,-1,'b'][1:-1:2].*[(@.length-1)].length",
            "$.ports[*].port >= $.a.length && not($.a.b != null)",
        ];
        texts.map(String::from).into()
    },
    read: |text| {
        let root = json!({"ports": [{"name": "sql", "port": 5432}, {"a": "é", "port": 1.5}], "a": {"a": [[1, 2], {"b": [null, true]}]}});
        let path = Path::parse(text).map(|path| {
            assert!(
                path.locate(&root)
                    .iter()
                    .all(|pointer| root.pointer(pointer).is_some())
            );
            (
                path.select(&root).len(),
                path.locate_unfiltered(&root),
                path.explain_miss(&root),
            )
        });
        let test = Test::parse(text).map(|test| (test.holds(&root), test.observed(&root)));
        (path.is_ok() || test.is_ok()).then_some(())
    },
};

pub const MANIFESTS: Target = Target {
    seeds: || vec![SHOP.into(), RELEASE.into()],
    read: |text| plan(input_of(text)),
};

/// The record, and after a NUL its list of members.
pub const RECORD: Target = Target {
    seeds: || {
        let members = json!({
            "current": {"ConfigMap": {"n": ["a", ["c", {"adopted": true}]]}}, "former": {"Job.batch": {"n": ["b"]}}, "hasUnlisted": false,
            "clusters": {"edge": {"identity": "u", "current": {"Namespace": {"": ["n"]}}, "former": {}, "restsOn": [{"group": "", "kind": "Secret", "namespace": "n", "name": "s"}]}},
        });
        let stack_state = json!({"unfinished": "install", "hooks": "ab", "finishedJobs": {"n/j": "ab"}, "sealedCrds": ["ab"]});
        let record = |version: &str| {
            let annotations = json!({
                "applyset.kubernetes.io/tooling": "kstack/v0.1.0", "applyset.kubernetes.io/contains-group-kinds": "ConfigMap,Job.batch",
                "applyset.kubernetes.io/additional-namespaces": "a,b", "kstack.dev/format-version": version, "kstack.dev/memo": stack_state.to_string(),
                "kstack.dev/held-by": r#"{"run":"ab","holder":"a test","renewed":"2026-01-01T00:00:00Z"}"#,
            });
            format!(
                "{}\0{members}",
                json!({"metadata": {"annotations": annotations}})
            )
        };
        ["1", "2", "3"].map(record).into()
    },
    read: |text| {
        let (record, members) = text.split_once('\0')?;
        let (mut record, set): (Value, _) =
            (serde_json::from_str(record).ok()?, ApplySet::new("s", "n"));
        let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
        encoder.write_all(members.as_bytes()).ok()?;
        record.put(
            &["binaryData", "members.json.gz"],
            STANDARD.encode(encoder.finish().ok()?),
        );
        record.set_label("applyset.kubernetes.io/id", set.id());
        reopen(&Stack::ApplySet(set), record)
    },
};

pub const INVENTORY: Target = Target {
    seeds: || {
        let metadata = json!({"name": "i", "namespace": "n", "labels": {"cli-utils.sigs.k8s.io/inventory-id": "id"}});
        let entry = json!({"group": "apps", "kind": "Deployment", "namespace": "n", "name": "a"});
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"n_a_apps_Deployment": "", "_a__b_rbac.authorization.k8s.io_ClusterRole": ""}});
        let group = json!({"apiVersion": "kpt.dev/v1alpha1", "kind": "ResourceGroup", "metadata": metadata, "spec": {"resources": [entry]}});
        vec![map.to_string(), group.to_string()]
    },
    read: |text| {
        let inventory = KptInventory::extract(&mut input_of(text), "n")?;
        reopen(
            &Stack::Inventory(inventory),
            serde_json::from_str(text).ok()?,
        )
    },
};

pub const REVISION: Target = Target {
    seeds: || {
        let revision = json!({
            "revision": 1, "time": "2026-01-01T00:00:00Z", "user": "u", "message": "m", "result": "succeeded",
            "summary": "1 created", "partial": false, "fieldManager": "kstack",
        });
        vec![json!([revision, revision]).to_string()]
    },
    read: |text| {
        rollback_target(
            &serde_json::from_str::<Vec<Revision>>(text).ok()?,
            &Default::default(),
        )
        .map(drop)
    },
};

pub const CONTENTS: Target = Target {
    seeds: || {
        let contents = |text: &str| {
            let manifests: Value = input_of(text)
                .manifests
                .into_iter()
                .map(|own| own.body)
                .collect();
            json!({"manifests": manifests, "withheld": [], "unpruned": [], "adopted": ["u"]})
                .to_string()
        };
        [SHOP, RELEASE].map(contents).into()
    },
    read: |text| {
        let mut contents: Contents = serde_json::from_str(text).ok()?;
        contents.masked();
        plan(contents.take_input(1))
    },
};

fn input_of(text: &str) -> Input {
    let mut input = Input::default();
    input.add_text("input", text);
    input
}

fn plan(input: Input) -> Option<()> {
    load::without_cluster(input, Namespace::Default("n"))
        .ok()
        .map(drop)
}

/// Reads a record, and writes it again as an apply would.
fn reopen(stack: &Stack, body: Value) -> Option<()> {
    let record = stack.open_record(body).ok()?;
    let _ = (
        &record.stack_state,
        record.holder(Timestamp::UNIX_EPOCH),
        stack.recorded_kinds(&record),
    );
    stack
        .record_patch(&record.body, &record.member_list)
        .ok()
        .map(drop)
}
