//! Whatever kubectl reads, kstack reads the same way, and it reports every fault before it writes.

use crate::harness::*;
use xtask::server::{Reply, Server};

#[test]
fn files_folders_stdin_urls_and_kustomizations_are_read() {
    let case = Case::new();
    case.write(
        "dir/a.yaml",
        format!(
            "# only a comment\n---\n{}\n---\n---\n{}",
            map("a"),
            map("b")
        ),
    );
    case.write(
        "dir/list.json",
        json!({"apiVersion": "v1", "kind": "List", "items": [parse(&map("c"))]}),
    );
    case.write(
        "dir/local.yml",
        map("local").annotated("config.kubernetes.io/local-config", "true"),
    );
    case.write("dir/notes.txt", "not a manifest");
    case.write("dir/sub/d.yaml", map("d"));
    let names = |run: Run| {
        let mut names: Vec<_> = run
            .ok()
            .stdout
            .lines()
            .map(|line| line.replace("configmap/", ""))
            .collect();
        names.sort();
        names.join(" ")
    };
    assert_eq!(names(case.kstack("apply -f dir -o name")), "a b c");
    assert_eq!(names(case.kstack("apply -Rf dir -o name")), "a b c d");
    assert_eq!(
        names(case.kstack("apply -f 'dir/*.json,dir/sub' -o name")),
        "c d"
    );
    assert_eq!(
        names(case.shell("cat dir/sub/d.yaml | kubectl kstack apply -f - -o name")),
        "d"
    );
    let web = Server::http(|request| match request.target.as_str() {
        "/moved" => Reply::new(302, "").with_header("location", "/here"),
        "/here" => Reply::new(200, map("e")),
        "/private?v=1" if request.header("authorization") == Some("Basic bWU6aHVzaA==") => {
            Reply::new(200, map("f"))
        }
        _ => Reply::new(404, ""),
    });
    assert_eq!(
        names(case.kstack(&format!("apply -f {}/moved -o name", web.url))),
        "e"
    );
    case.kstack(&format!("apply -f '{}/absent?token=hush'", web.url))
        .exits(1)
        .says(&["404"])
        .never_says(&["hush"]);
    let with_login = web.url.replace("://", "://me:hush@");
    assert_eq!(
        names(case.kstack(&format!("apply -f '{with_login}/private?v=1' -o name"))),
        "f"
    );
    case.write(
        "dir/sub/kustomization.yaml",
        "resources: [d.yaml]\nnamePrefix: k-",
    );
    assert_eq!(names(case.kstack("apply -k dir/sub -o name")), "k-d");
}

#[test]
fn a_file_saved_on_windows_gives_the_same_object() {
    let case = Case::new();
    let text = "\u{feff}apiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: a\r\ndata:\r\n  k: |\r\n    é\r\n    two\r\n---\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [
        text.into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        std::fs::write(case.path("in.yaml"), bytes).unwrap();
        case.kstack("apply -f in.yaml").ok();
        assert_eq!(case.live(&map("a"))["data"]["k"], "é\ntwo\n");
    }
    std::fs::write(case.path("in.yaml"), b"kind: caf\xe9").unwrap();
    case.kstack("apply -f in.yaml")
        .exits(1)
        .says(&["in.yaml: not UTF-8"]);
}

fn assert_values_arrive(cases: &[(String, Value)]) {
    let case = Case::new();
    let header =
        |at: usize| format!("apiVersion: '%ns.test/v1'\nkind: Widget\nmetadata: {{name: w{at}}}\n");
    let widgets = cases
        .iter()
        .enumerate()
        .map(|(at, (yaml, _))| header(at) + yaml);
    case.write(
        "in.yaml",
        widgets
            .chain([widget_crd()])
            .collect::<Vec<_>>()
            .join("---\n"),
    );
    case.kstack("apply -f in.yaml").ok();
    for (at, (yaml, expected)) in cases.iter().enumerate() {
        assert_eq!(&case.live(&header(at))["spec"], expected, "{yaml}");
    }
}

#[test]
fn values_reach_the_server_as_kubectl_sends_them() {
    let cases = [
        (
            "spec: [0644, yes, 1.0, 9007199254740993]\n",
            json!([420, true, 1, 9_007_199_254_740_993_i64]),
        ),
        ("spec: {on: a, b: 1, b: 2}\n", json!({"true": "a", "b": 2})),
        (
            "spec: \"del\\x7f nel\\u0085 ls\\u2028 😀\"\n",
            json!("del\u{7f} nel\u{85} ls\u{2028} 😀"),
        ),
    ];
    assert_values_arrive(&cases.map(|(yaml, value)| (yaml.into(), value)));
}

#[test]
#[cfg_attr(not(conformance), ignore = "needs KSTACK_CONFORMANCE_DIR")]
fn every_observed_yaml_case_reaches_the_server() {
    let cases = xtask::conformance::json("yaml-cases.json");
    assert_values_arrive(
        &cases
            .as_array()
            .unwrap()
            .iter()
            .map(|case| (case["yaml"].as_str().unwrap().into(), case["spec"].clone()))
            .collect::<Vec<_>>(),
    );
}

#[test]
fn all_faults_are_reported_together_and_nothing_is_written() {
    let case = Case::new();
    let to = |name: &str| format!("/namespaces/%ns/ConfigMap/{name}");
    let documents = [
        &map("fine"),
        "{apiVersion: v1, metadata: {name: a}}",
        "{apiVersion: v1, kind: ConfigMap}",
        &map("fine"),
        "{apiVersion: apps/v1, kind: Deploymnet, metadata: {name: a}}",
        &map("bad").depends_on("ConfigMap/fine"),
        &map("self").depends_on(&to("self")),
        &map("x").depends_on(&to("y2")),
        &map("y2").fed(&[("kind: ConfigMap, name: x", "$.data.k", "$.data.k", "")]),
        &map("lost").fed(&[(
            "kind: ConfigMap, name: fine",
            "$.data.k",
            "$.data.other",
            "",
        )]),
        &secret("pin", "pin: 987654"),
        "a: b: c",
    ];
    case.assert_no_writes(|| {
        case.apply(&documents, "").exits(1).never_says(&["987654"]).says(&[
            "in.yaml:3: kind is missing",
            "in.yaml:5: metadata.name is missing",
            "in.yaml:7: configmap/fine (%ns): duplicate: the same object is at in.yaml:1",
            "in.yaml:9: deploymnet.apps/a: unknown kind Deploymnet.apps; did you mean Deployment",
            "in.yaml:11: configmap/bad (%ns): bad annotation config.kubernetes.io/depends-on",
            "in.yaml:13: configmap/self (%ns): self-reference",
            "in.yaml:15: configmap/x (%ns): dependency cycle: configmap/x -> configmap/y2 -> configmap/x",
            "in.yaml:19: configmap/lost (%ns): targetPath $.data.other selects nothing: $.data has k",
            "in.yaml:21: stringData.pin must be text",
            "in.yaml:23: bad syntax",
            "nothing was written",
        ]);
        case.apply(&[&map("a").within("elsewhere"), &map("b")], "-n %ns").exits(1).says(&["which -n names"]);
    });
}

#[test]
fn text_from_a_manifest_cannot_drive_the_terminal() {
    let desk = Desk::new();
    let role = r#"{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "a\u001b[2J\u009b\"]"}}"#;
    for format in ["tree", "dot", "mermaid", "json"] {
        desk.on(&[role], &format!("graph -o {format}"))
            .ok()
            .never_says(&["\u{1b}", "\u{9b}"]);
    }
    desk.on(&[role, role], "graph")
        .exits(1)
        .never_says(&["\u{1b}", "\u{9b}"]);
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let desk = Desk::new();
    let levels: String = (1..6)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(8)))
        .collect();
    let small_bombs = format!("---\na0: &a0 x\n{levels}").repeat(1000);
    for text in [
        small_bombs,
        "[".repeat(100_000),
        "{\"a\":".repeat(100_000),
        "- ".repeat(100_000),
    ] {
        desk.on(&[&text], "graph").exits(1).says(&["limit"]);
    }
    // Several files are parsed on other threads than one is.
    for name in ["deep/a.yaml", "deep/b.yaml"] {
        desk.write(name, "- ".repeat(100_000));
    }
    desk.kstack("graph -f deep").exits(1).says(&["limit"]);
    desk.shell("head -c 140000000 /dev/zero | kubectl kstack graph -f -")
        .exits(1)
        .says(&["larger than the limit of 128 MiB"]);
}

#[test]
fn an_input_of_too_many_objects_or_documents_is_refused() {
    let desk = Desk::new();
    let items = vec![r#"{"metadata":{"name":"a"}}"#; 60_001].join(",");
    desk.write(
        "a.json",
        format!(r#"{{"apiVersion":"v1","kind":"AList","items":[{items}]}}"#),
    );
    desk.shell("cp a.json b.json").ok();
    desk.kstack("graph -f a.json -f b.json")
        .exits(1)
        .says(&["b.json: the input is larger than the limit of 120000 objects"]);
    desk.write("many.yaml", "--- a\n".repeat(200_000));
    desk.kstack("graph -f many.yaml")
        .exits(1)
        .says(&["limit of 100000 documents"]);
}
