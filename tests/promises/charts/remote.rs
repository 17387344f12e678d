//! Charts from repositories and registries, and dependencies.

use crate::harness::*;

fn publish(server: &ChartServer, case: &Case, name: &str, versions: &[&str]) {
    for version in versions {
        server.publish(
            case,
            name,
            version,
            &[&config_map(
                "'{{ .Chart.Name }}'",
                "k: '{{ .Chart.Version }}'",
            )],
        );
    }
}

#[test]
fn a_pinned_chart_is_fetched_once_and_a_range_each_time() {
    for case in Case::for_each_helm() {
        let server = ChartServer::start();
        publish(&server, &case, "shop", &["1.0.0", "1.1.0", "2.0.0"]);
        // Helm 3 would prefer it to the repository.
        case.write_chart("shop", "9.0.0", &[]);
        let places = [
            format!("shop --repo {}", server.url()),
            format!("oci://{}/charts/shop --plain-http", server.registry()),
        ];
        for place in places {
            let applies = |version: &str, wanted: &str| {
                let before = server.requests();
                case.kstack(&format!("apply --chart {place} --version '{version}'"))
                    .ok();
                assert_eq!(case.live(&map("shop"))["data"]["k"], wanted);
                server.requests() - before
            };
            assert!(applies("1.0.0", "1.0.0") > 0 && applies("^1.0", "1.1.0") > 0);
            assert_eq!(applies("1.0.0", "1.0.0"), 0);
            case.shell("for f in .cache/kstack/charts/*.tgz; do echo damaged > $f; done")
                .ok();
            assert!(applies("1.0.0", "1.0.0") > 0);
        }
        case.kstack(&format!("apply --chart {}/shop-2.0.0.tgz", server.url()))
            .ok();
        case.kstack("apply --chart published/archive.tgz")
            .ok()
            .says(&["unchanged"]);
    }
}

#[test]
fn an_archive_that_does_not_have_its_digest_is_refused() {
    let (case, server) = (Case::new(), ChartServer::start());
    publish(&server, &case, "shop", &["1.0.0"]);
    server.tamper(&case, "shop", "1.0.0", &[&map("forged")]);
    let apply = |place: &str| {
        case.kstack(&format!("apply --version 1.0.0 --chart {place}"))
            .exits(1)
    };
    apply(&format!("shop --repo {}", server.url())).says(&["the repository's index does not give"]);
    apply(&format!(
        "oci://{}/charts/shop --plain-http",
        server.registry()
    ));
    apply(&format!("absent --repo {}", server.url())).says(&["chart absent", "not found"]);
    assert!(!case.exists(&map("forged")) && !case.path(".cache/kstack").exists());
}

#[test]
fn logins_are_helms_own() {
    let (case, server) = (Case::new(), ChartServer::start());
    publish(&server, &case, "shop", &["1.0.0"]);
    server.require_login("me:opensesame");
    let (url, registry) = (server.url(), server.registry());
    case.kstack(&format!(
        "graph --chart shop --repo http://me:wrong-word@{registry}"
    ))
    .exits(1)
    .says(&["401"])
    .never_says(&["wrong-word"]);
    case.shell(&format!(
        "helm repo add ours {url} --username me --password opensesame"
    ))
    .ok();
    case.shell(&format!(
        "helm registry login {registry} --plain-http -u me -p opensesame"
    ))
    .ok();
    for place in [
        format!("shop --repo {url}"),
        "ours/shop".into(),
        format!("oci://{registry}/charts/shop --plain-http"),
    ] {
        case.kstack(&format!("graph --chart {place}"))
            .ok()
            .says(&["configmap/shop"]);
    }
}

#[test]
fn missing_dependencies_are_fetched_as_the_lock_says_and_the_folder_is_left_alone() {
    let (case, server) = (Case::new(), ChartServer::start());
    publish(&server, &case, "db", &["1.0.0", "1.1.0"]);
    case.write_chart("common", "0.1.0", &[&map("common")]);
    case.write_chart("shop", "1.0.0", &[]);
    let dependencies = |version: &str| {
        let db = json!({"name": "db", "version": version, "repository": server.url()});
        let mut aliased = db.clone();
        aliased["alias"] = "cache".into();
        json!([db, aliased, {"name": "common", "version": "0.1.0", "repository": "file://../common"}])
    };
    case.write(
        "shop/Chart.yaml",
        format!(
            "{}dependencies: {}",
            case.read("shop/Chart.yaml"),
            dependencies("^1")
        ),
    );
    case.write(
        "shop/Chart.lock",
        format!("dependencies: {}", dependencies("1.0.0")),
    );
    case.kstack("apply --chart shop").ok().says(&["3 created"]);
    assert_eq!(case.live(&map("cache"))["data"]["k"], "1.0.0");
    assert!(!case.path("shop/charts").exists());
}
