//! The manual's examples run, and print what it shows. Each page starts on a cluster of its own.

use crate::harness::*;
use regex::Regex;
use std::{fs, sync::LazyLock};
use xtask::{
    fleet::{self, Fleet},
    sandbox::Sandbox,
    terminal::Recording,
};

/// What differs from run to run: times, addresses, digests and generated names.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"\d{4}-\d\d-\d\d[T ][\d:]+Z?",
        r"\b(\d+m)?[\d.]+m?s\b",
        r#""seconds": [\d.]+"#,
        r"\b\d+\.\d+\.\d+\.\d+(:\d{5})?",
        r"-[a-z0-9]{8,10}-[a-z0-9]{5}\b",
        r"\b[0-9a-f]{16,}\b",
        r"test-[a-z0-9]{8}\b",
        // These differ between versions of Kubernetes.
        r"Server Version: \S+",
        r"@@ -\d+,\d+ \+\d+,\d+ @@",
    ];
    Regex::new(&patterns.join("|")).unwrap()
});

/// Objects that go at once are reported in any order, and a table's row wraps by the width of its times.
fn gist(lines: &[String]) -> Vec<Vec<String>> {
    let text = VARYING
        .replace_all(&lines.join("\n"), "")
        .replace("\n ", " ");
    let mut rows = Vec::new();
    for row in text.lines() {
        let mut words: Vec<String> = row.split_whitespace().map(String::from).collect();
        words.sort();
        rows.push(words);
    }
    rows.sort();
    rows
}

/// Runs the commands of a `console` block. Gives the block again, with their real output where it shows another.
fn replay(case: &Case, block: &str) -> String {
    let mut lines = block.lines().peekable();
    let mut replayed = String::new();
    while let Some(first) = lines.next() {
        let mut command = first.strip_prefix("$ ").expect("a command").to_owned();
        while command.ends_with(['\\', '|']) {
            command = format!("{command}\n{}", lines.next().unwrap());
        }
        let shown: Vec<String> =
            std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("$ ")))
                .map(String::from)
                .collect();
        // A command that is shown to end in Ctrl-C gets one at that point.
        let enough = match shown.split_last() {
            Some((last, before)) if last == "^C" => before.len(),
            _ => usize::MAX,
        };
        let mut real = Recording::interrupted_at(enough, &command, |shell| case.prepare(shell))
            .unwrap()
            .lines();
        if let Some(interrupted) = real.iter().position(|line| line.starts_with("^C")) {
            real.splice(interrupted.., ["^C".into()]);
        }
        let is_true = gist(&real) == gist(&shown);
        if !is_true {
            eprintln!("$ {command}\n{}", real.join("\n"));
        }
        replayed += &format!("$ {command}\n");
        replayed.extend(
            if is_true { shown } else { real }
                .into_iter()
                .map(|line| line + "\n"),
        );
    }
    replayed
}

/// An `sh` block only has to succeed. A block that needs what the sandbox lacks is marked `shell` or `text` instead.
fn follow(page: &str) {
    let case = Case::alone(Sandbox::start());
    let url = case.sandbox().url();
    case.write(
        "kubeconfig",
        case.sandbox().kubeconfig("you", "default", &url),
    );
    case.shell(&format!(
        "cp -r {} .",
        xtask::root().join("fixtures").display()
    ))
    .ok();
    if page == "machines" {
        add_a_fleet(&case);
    }
    let _edge = (page == "clusters").then(|| add_an_edge(&case));
    let file = format!("docs/{}.md", page.replace('_', "-"));
    let text = fs::read_to_string(xtask::root().join(&file)).unwrap();
    let mut parts: Vec<String> = text.split("```").map(String::from).collect();
    for block in parts.iter_mut().skip(1).step_by(2) {
        if let Some(script) = block.strip_prefix("sh\n") {
            case.write("example.sh", script);
            case.shell("cat example.sh >&2; bash -e -o pipefail example.sh")
                .ok();
        } else if let Some(transcript) = block.strip_prefix("console\n") {
            *block = format!("console\n{}", replay(&case, transcript));
        }
    }
    assert_generated(&file, &parts.join("```"));
}

/// A second cluster, with the kubeconfig `edge.kubeconfig`.
fn add_an_edge(case: &Case) -> Sandbox {
    let edge = Sandbox::start_bare().unwrap();
    case.write(
        "edge.kubeconfig",
        edge.kubeconfig("you", "default", &edge.url()),
    );
    edge
}

/// Three Machines, of which one has missed a label.
fn add_a_fleet(case: &Case) {
    fleet::install_small_crds(&case.api, "v1beta2").unwrap();
    let fleet = Fleet {
        api: case.api.clone(),
        namespace: "default".into(),
        version: "v1beta2",
    };
    management::put(&fleet, &fleet.cluster());
    let control_plane = |tier: &str| {
        fleet.control_plane(
            json!({"labels": {"node.cluster.x-k8s.io/tier": tier}}),
            management::TIMEOUTS,
        )
    };
    for (tier, machines) in [
        ("silver", &["prod-a", "prod-b", "prod-c"][..]),
        ("gold", &["prod-a", "prod-b"]),
    ] {
        let live = management::put(&fleet, &control_plane(tier));
        for name in machines {
            let machine = fleet.sync(&live, name).unwrap();
            case.api
                .set_status(&machine, json!({"nodeRef": {"name": name}}))
                .unwrap();
        }
    }
    let edit = json!({"spec": {"version": "v1.34.1+rke2r1", "machineTemplate": {"spec": {"deletion": {"nodeDrainTimeoutSeconds": 600}}}}});
    case.write(
        "edit.yaml",
        management::edited(&control_plane("gold"), edit),
    );
}

macro_rules! pages {
    ($($page:ident),*) => {
        const PAGES: &[&str] = &[$(stringify!($page)),*];
        $(#[test] fn $page() { follow(stringify!($page)) })*
    };
}

pages!(
    apply,
    charts,
    clusters,
    config_connector,
    connecting,
    errors,
    fields,
    history,
    hooks,
    karmada,
    machines,
    moving,
    output,
    project_tutorial,
    rbac,
    readiness,
    reload,
    review,
    stacks,
    test,
    tutorial,
    watcher
);

#[test]
fn every_page_with_an_example_is_followed() {
    for page in fs::read_dir(xtask::root().join("docs")).unwrap() {
        let path = page.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert_eq!(
            text.contains("```sh\n") || text.contains("```console\n"),
            PAGES.contains(&&*name.replace('-', "_")),
            "{name}"
        );
    }
}
