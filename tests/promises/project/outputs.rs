//! Values from one stack's objects in another's input.

use super::*;

const DB: &str = "db:
    files: db.yaml
    outputs:
      host: {from: Service/db, path: $.spec.clusterIP}
      port: {from: service/db, path: '$.spec.ports[0].port'}
      password: {from: Secret/db, path: $.data.p}";

fn write_db(case: &Case, password: &str) {
    case.write(
        "db.yaml",
        [service("db"), secret("db", &format!("p: {password}"))].join("\n---\n"),
    );
}

#[test]
fn an_output_arrives_in_the_same_run_with_its_type_and_masked_if_it_is_secret() {
    let case = Case::new();
    write_db(&case, "first-word");
    case.write_chart(
        "shop",
        "1.0.0",
        &[&config_map(
            "shop",
            "k: '{{ .Values.url }}', kind: '{{ kindOf .Values.port }}'",
        )],
    );
    case.write("plain.yaml", map("plain"));
    let shop = "shop: {chart: shop, values: {url: '${stacks.db.password}@${stacks.db.host}', port: '${stacks.db.port}'}}";
    let plain = "plain: {files: plain.yaml, patches: [{kind: ConfigMap, metadata: {name: plain}, data: {k: 'port ${stacks.db.port}'}}]}";
    write_project(&case, &[shop, plain, DB]);
    let run = |args: &str| case.kstack(args).never_says(&["-word"]);
    run("apply -e e --stack shop")
        .exits(1)
        .says(&["apply stack db first"]);
    run("diff -e e").exits(1).says(&[
        "stack shop (known after apply): it uses the output host of db",
        "plan ID cannot cover",
        "k: port 80",
    ]);
    run(&format!(
        "apply -e e --expect-plan {}",
        plan_id(&case, "-e e")
    ))
    .ok();
    let address = case.live(&service("db"))["spec"]["clusterIP"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        case.live(&map("shop"))["data"],
        json!({"k": format!("first-word@{address}"), "kind": "float64"})
    );
    case.assert_no_writes(|| _ = run("apply -e e").ok());

    write_db(&case, "second-word");
    run("diff -e e")
        .exits(1)
        .says(&["*** (after)@"])
        .never_says(&["known after"]);
    run(&format!(
        "apply -e e --expect-plan {}",
        plan_id(&case, "-e e")
    ))
    .ok();
    assert_eq!(value(&case, "shop"), format!("second-word@{address}"));
    run("history -e e --stack shop --revision 1")
        .ok()
        .says(&["***@"]);
}

#[test]
fn a_generated_password_is_unknown_only_until_it_exists() {
    let case = Case::new();
    case.write_chart(
        "db",
        "1.0.0",
        &[&service("db"), &secret("db", "p: '{{ randAlpha 12 }}'")],
    );
    case.write_chart("shop", "1.0.0", &[&secret("shop", "p: '{{ .Values.p }}'")]);
    write_project(
        &case,
        &[
            &DB.replace("files: db.yaml", "chart: db"),
            "shop: {chart: shop, values: {p: '${stacks.db.password}'}}",
        ],
    );
    case.kstack(&format!(
        "apply -e e --expect-plan {}",
        plan_id(&case, "-e e")
    ))
    .ok();
    assert_eq!(
        case.live(&secret("shop", ""))["data"],
        case.live(&secret("db", ""))["data"]
    );
    case.kstack("diff -e e").ok();
}

#[test]
fn a_field_that_comes_late_is_waited_for_and_one_that_never_does_is_named() {
    let case = Case::new();
    case.write("db.yaml", map("db"));
    case.write_chart(
        "shop",
        "1.0.0",
        &[&config_map("shop", "k: '{{ .Values.k }}'")],
    );
    let with = |from: &str, path: &str| {
        let db = format!("db: {{files: db.yaml, outputs: {{k: {{from: {from}, path: {path}}}}}}}");
        write_project(
            &case,
            &[&db, "shop: {chart: shop, values: {k: '${stacks.db.k}'}}"],
        );
    };
    with("ConfigMap/made", "$.data.k");
    let mut run = case.start("apply -e e");
    run.await_output("shop: waiting for output k of db: configmap/made (%ns) does not exist");
    case.put(&config_map("made", "k: late"));
    run.finish().ok();
    assert_eq!(value(&case, "shop"), "late");
    with("ConfigMap/db", "$.data.typo");
    case.assert_no_writes(|| {
        _ = case
            .kstack("apply -e e")
            .exits(1)
            .says(&["output k of db", "selects nothing"])
    });
}
