//! `--patch`

use crate::harness::*;

#[test]
fn patches_reach_a_chart_its_hooks_and_plain_files() {
    let case = Case::new();
    let web =
        deployment("web", "env: [{name: A, value: 'yes'}]").with(json!({"spec": {"replicas": 0}}));
    let hook = map("c").annotated("helm.sh/hook", "pre-install");
    case.write_chart(
        "shop",
        "1.0.0",
        &[
            &web,
            &hook,
            &map("unwanted"),
            &secret("s", "p: '{{ randAlpha 9 }}'"),
        ],
    );
    case.write("merge.yaml", "apiVersion: apps/v1\r
kind: Deployment\r
metadata: {name: web, namespace: %ns}\r
spec: {template: {spec: {tolerations: [{operator: Exists}], containers: [{name: main, env: [{name: B, value: b}]}]}}}\r
---\r
{apiVersion: v1, kind: ConfigMap, metadata: {name: unwanted}, $patch: delete}");
    case.write(
        "listed.yaml",
        "patches:
- target: {kind: ConfigMap|Secret, name: '[cds]'}
  patch: |
    - {op: add, path: /metadata/labels, value: {patched: 'on'}}",
    );
    let flags = "--chart shop --patch merge.yaml --patch listed.yaml --stack s";
    case.apply(&[&map("d")], flags).ok();
    let pod = &case.live(&web)["spec"]["template"]["spec"];
    assert_eq!(pod["tolerations"], json!([{"operator": "Exists"}]));
    assert_eq!(
        pod["containers"][0]["env"],
        json!([{"name": "B", "value": "b"}, {"name": "A", "value": "yes"}])
    );
    for object in [map("c"), map("d"), secret("s", "")] {
        assert_eq!(case.live(&object)["metadata"]["labels"]["patched"], "on");
    }
    assert!(!case.exists(&map("unwanted")));
    case.assert_no_writes(|| _ = case.apply(&[&map("d")], flags).ok());
}

#[test]
fn a_patch_that_does_nothing_or_cannot_be_done_is_a_fault() {
    let case = Case::new();
    for (patch, why) in [
        (
            map("typo").as_str(),
            "p.yaml: a patch matches no object: none has kind ConfigMap, name typo",
        ),
        (
            "[{op: remove, path: /data}]",
            "p.yaml: a JSON patch needs a target",
        ),
        ("{target: {nmae: c}, patch: []}", "unknown field `nmae`"),
        (
            "{target: {name: c}, patch: [{op: remove, path: /spec/absent}]}",
            "/spec/absent",
        ),
        ("# Nothing.", "it holds no patch"),
    ] {
        case.write("p.yaml", patch);
        case.apply(&[&map("c")], "--patch p.yaml")
            .exits(1)
            .says(&[why]);
    }
    assert!(!case.exists(&map("c")));
}
