//! The right cluster, the lock, and rollouts.

use super::*;
use xtask::sandbox::Sandbox;

const TWO: &str = "project: %ns
environments:
  staging: {namespace: '%ns', vars: {k: one}}
  prod: {namespace: '%ns-prod', after: [staging], vars: {k: one}}
stacks:
";

#[test]
fn another_cluster_is_refused_whatever_its_context_is_called() {
    let case = Case::new();
    let other = Sandbox::start_bare().unwrap();
    write_stacks(&case, &[("a", &[&map("a")])]);
    case.kstack("apply -e e")
        .ok()
        .says(&["kstack.lock has new pins"]);
    let pinned = case.api.get("/api/v1/namespaces/kube-system").unwrap()["metadata"]["uid"].clone();
    assert_eq!(
        parse(&case.read("kstack.lock"))["environments"]["e"]["cluster"],
        pinned
    );

    case.write(
        "kstack.yaml",
        case.read("kstack.yaml")
            .replace("e: {", "e: {context: colleagues, "),
    );
    case.kstack("status -e e").exits(1).says(&["colleagues"]);
    case.kstack("status -e e --context sandbox").ok();
    case.write(
        "elsewhere",
        other.kubeconfig("you", "default", &other.url()),
    );
    let there = |command: &str| {
        case.kstack(&format!(
            "{command} -e e --context e=sandbox --kubeconfig elsewhere"
        ))
    };
    for command in [
        "apply --yes --adopt",
        "diff",
        "status",
        "history",
        "graph",
        "rollback --yes",
        "delete --yes",
        "lock",
    ] {
        assert_ne!(
            there(command)
                .says(&["is not the cluster that kstack.lock has for e", "--repin"])
                .code,
            Some(0)
        );
    }
    assert!(other.api.get(&case.path_of(&namespace("%ns"))).is_none());
    there("lock --repin").ok().says(&["e: cluster"]);
    there("apply").ok();
}

#[test]
fn two_environments_cannot_share_a_stack() {
    let case = Case::new();
    case.write("a.yaml", map("a"));
    case.write(
        "kstack.yaml",
        TWO.replace("-prod", "") + "  a: {files: a.yaml}",
    );
    case.kstack("apply -e staging,prod")
        .exits(1)
        .says(&["are one cluster"]);
    case.kstack("apply -e staging").ok();
    case.kstack("apply -e prod --yes")
        .exits(1)
        .says(&["it belongs to environment staging"]);
    case.kstack("delete -e prod --yes").exits(1);
}

#[test]
fn a_chart_stays_as_it_is_locked_until_it_is_updated_or_promoted() {
    let (case, server) = (Case::new(), ChartServer::start());
    let publish = |version: &str, text: &str| {
        server.publish(
            &case,
            "shop",
            version,
            &[&config_map("shop", &format!("k: '{text}'"))],
        )
    };
    let versions = || {
        json!([
            value(&case, "shop"),
            case.live(&map("shop").within("%ns-prod"))["data"]["k"]
        ])
    };
    publish("1.0.0", "first");
    case.write(
        "kstack.yaml",
        format!(
            "{TWO}  shop: {{chart: shop, repo: '{}', version: ^1}}",
            server.url()
        ),
    );
    case.kstack("apply -e staging,prod")
        .ok()
        .says(&["prod/shop: configmap/shop created"]);
    publish("1.1.0", "second");
    let (lock, requests) = (case.read("kstack.lock"), server.requests());
    case.kstack("apply -e staging,prod").ok();
    assert_eq!(
        (versions(), case.read("kstack.lock"), server.requests()),
        (json!(["first", "first"]), lock, requests)
    );

    case.kstack("lock -e staging")
        .ok()
        .says(&["staging: shop 1.0.0 → 1.1.0"]);
    case.kstack("apply -e staging,prod").ok();
    assert_eq!(versions(), json!(["second", "first"]));
    publish("1.2.0", "third");
    case.kstack("lock -e prod --from staging")
        .ok()
        .says(&["prod: shop 1.0.0 → 1.1.0"]);
    case.kstack(&format!(
        "apply -e staging,prod --expect-plan {}",
        plan_id(&case, "-e staging,prod")
    ))
    .ok();
    assert_eq!(versions(), json!(["second", "second"]));
    case.kstack("status -e staging,prod")
        .ok()
        .says(&["shop-1.1.0"]);

    publish("1.1.0", "republished");
    case.shell("rm -r .cache/kstack; kubectl-kstack apply -e prod")
        .exits(1)
        .says(&["and not the pinned sha256:"]);
    case.write(
        "kstack.yaml",
        case.read("kstack.yaml").replace("^1", "1.2.0"),
    );
    case.kstack("apply -e prod")
        .ok()
        .says(&["kstack.lock has new pins for prod"]);
    assert_eq!(versions(), json!(["second", "third"]));
}

#[test]
fn a_failure_stops_the_rollout_and_its_changes_are_taken_back_in_reverse_order() {
    let case = Case::new();
    let fails = format!(
        "{{{{ if eq .Values.k \"two\" }}}}\n{}\n{{{{ end }}}}",
        broken()
    );
    for name in ["base", "app"] {
        case.write_chart(
            name,
            "1.0.0",
            &[
                &config_map(name, "k: '{{ .Values.k }}'"),
                if name == "app" { &fails } else { "" },
            ],
        );
    }
    case.write("same.yaml", map("same"));
    let stacks = "  app: {chart: app, after: base, values: {k: '${vars.k}'}}\n  base: {chart: base, values: {k: '${vars.k}'}}\n  same: {files: same.yaml}";
    let write = |k: &str| case.write("kstack.yaml", TWO.replace("one", k) + stacks);
    write("one");
    case.kstack("apply -e staging,prod").ok();
    write("two");
    let requests = case.requests_of(|| {
        let run = case
            .kstack("apply -e prod,staging --rollback-on-failure")
            .exits(1);
        run.says(&[
            "prod: skipped: it comes after staging",
            "1 failed (app); rolled back base, app",
        ]);
    });
    let writes = requests.iter().filter(|own| {
        own.is_write() && own.resource == "configmaps" && !own.name.starts_with("kstack-")
    });
    assert_eq!(
        Vec::from_iter(writes.map(|own| own.name.as_str())),
        ["base", "app", "app", "base"]
    );
    assert!(value(&case, "base") == "one" && !case.exists(&broken()));

    write("three");
    case.kstack("apply -e staging").ok();
    case.write("same.yaml", config_map("same", "k: later"));
    write("four");
    case.kstack("apply -e staging --stack base,same").ok();
    case.kstack("rollback -e staging")
        .exits(1)
        .says(&["--yes is required"]);
    for _ in 0..2 {
        case.kstack("rollback -e staging --yes").ok();
        assert_eq!(
            ["app", "base", "same"].map(|name| value(&case, name)),
            ["three", "three", "v"]
        );
    }
    case.kstack("rollback -e staging --stack app --to 1 --yes")
        .ok();
    assert_eq!(value(&case, "app"), "one");
}

#[test]
fn both_files_read_the_same_however_they_are_saved() {
    let case = Case::new();
    write_stacks(&case, &[("a", &[&map("a")])]);
    case.kstack("apply -e e").ok();
    let originals = ["kstack.yaml", "kstack.lock"].map(|name| (name, case.read(name)));
    let ways: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| text.replace('\n', "\r").into(),
        |text| format!("---\n{}", text.replace('\n', " \n").trim_end()).into(),
    ];
    for way in ways {
        for (name, text) in &originals {
            std::fs::write(case.path(name), way(text)).unwrap();
        }
        case.kstack("apply -e e")
            .ok()
            .says(&["1 unchanged"])
            .never_says(&["new pins"]);
    }
    case.write("kstack.lock", format!("<<<<<<< ours\n{}", originals[1].1));
    case.kstack("apply -e e")
        .exits(1)
        .says(&["kstack.lock:1: it has a merge conflict"]);
    case.write("kstack.lock", "format: 2");
    case.kstack("apply -e e").exits(1).says(&["upgrade kstack"]);
}
