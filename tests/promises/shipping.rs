//! The release installs with krew, and completes in kubectl.

use crate::harness::*;
use xtask::{
    dist::Dist,
    programs::{ACTIONLINT, KREW, KUBECTL, platform},
};

/// The archive holds the binary under test, since a release build would take CI too long.
#[test]
fn krew_installs_the_archive_and_kubectl_runs_it() {
    let case = Case::new();
    Dist {
        base_url: Some("https://example.com/v/".into()),
        binary: Some(BINARY.into()),
        manifest_only: false,
        out: case.path("dist"),
    }
    .run()
    .unwrap();
    let ((os, arch), manifest) = (platform(), parse(&case.read("dist/kstack.yaml")));
    let archive = format!("kubectl-kstack-{os}-{arch}.tar.gz");
    assert_eq!(manifest["spec"]["platforms"].as_array().unwrap().len(), 1);
    assert_eq!(
        manifest["spec"]["platforms"][0]["uri"],
        format!("https://example.com/v/{archive}")
    );
    let folders = [KREW, KUBECTL]
        .map(|program| {
            program
                .path()
                .unwrap()
                .with_file_name("")
                .display()
                .to_string()
        })
        .join(":");
    let with_krew = |line: &str| {
        case.shell(&format!(
            "export KREW_ROOT=$PWD/krew KREW_NO_UPGRADE_CHECK=1 PATH=$PWD/krew/bin:{folders}:/usr/bin:/bin; {line}"
        ))
        .ok()
    };
    with_krew("! kubectl kstack version");
    with_krew(&format!("git init -q krew/index/default && kubectl krew install --no-update-index --manifest=dist/kstack.yaml --archive=dist/{archive}"))
        .says(&["completion install"]);
    case.write("in.yaml", [map("c"), consumer("d", "c")].join("\n---\n"));
    with_krew("kubectl kstack apply -f in.yaml").says(&["deployment.apps/d created"]);
    with_krew("kubectl kstack reload status").says(&["deployment/d"]);
    with_krew("kubectl kstack render controlplane").says(&["karmada-apiserver"]);
    with_krew("kubectl kstack version").says(&["Client Version: v", "Server Version: v1."]);
    with_krew(
        "kubectl kstack completion install && test -x krew/bin/kubectl_complete-kstack && ls krew/store/kstack/*/LICENSE",
    );
    Desk::new()
        .kstack("version")
        .ok()
        .says(&["Client Version", "No server version"]);
}

#[test]
fn the_workflows_pass_actionlint() {
    let program = ACTIONLINT.path().unwrap();
    for folder in [".", "fixtures/platform"] {
        let workflows = xtask::root().join(folder).join(".github/workflows/*.yaml");
        Desk::new()
            .shell(&format!("{} {}", program.display(), workflows.display()))
            .ok();
    }
}

#[test]
fn the_shipped_completions_are_current() {
    let desk = Desk::new();
    for (shell, file) in [
        ("bash", "kubectl-kstack.bash"),
        ("zsh", "_kubectl-kstack"),
        ("fish", "kubectl-kstack.fish"),
        ("powershell", "kubectl-kstack.ps1"),
    ] {
        assert_generated(
            &format!("completions/{file}"),
            &desk.kstack(&format!("completion {shell}")).ok().stdout,
        );
    }
    desk.kstack("completion install --dir bin")
        .ok()
        .says(&["on PATH"]);
    assert_generated(
        "completions/kubectl_complete-kstack",
        &desk.read("bin/kubectl_complete-kstack"),
    );
    let script = xtask::root().join("completions/kubectl-kstack.bash");
    let ask = "COMP_WORDS=(kubectl-kstack reload tr); COMP_CWORD=2; $(complete -p kubectl-kstack | grep -o \" _[^ ]*\") kubectl-kstack tr reload; echo $COMPREPLY";
    assert_eq!(
        desk.shell(&format!("bash -c 'source {}; {ask}'", script.display()))
            .ok()
            .stdout,
        "trigger\n"
    );
}

#[test]
fn kubectl_completes_commands_flags_values_and_live_names() {
    let case = Case::new();
    case.apply(&[&deployment("web", "")], "--stack shop").ok();
    case.api
        .define("cluster.x-k8s.io", "v1beta2", "Cluster")
        .unwrap();
    case.put("{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: prod}}");
    case.kstack("completion install --dir bin").ok();
    let cases = [
        ("re", "rename repair reload render :4"),
        ("apply --pru", "--prune :4"),
        ("apply -f ''", ":0"),
        ("apply --dry-run=s", "server :4"),
        ("graph -o d", "dot :4"),
        ("apply -n %ns", "%ns :4"),
        ("apply --context ''", "sandbox :4"),
        ("delete --stack ''", "shop :4"),
        ("delete -n kube-system --stack ''", ":4"),
        ("reload trigger dep", "deployment/ :6"),
        ("reload trigger deploy/", "deploy/web :4"),
        ("diff machines ''", "prod :4"),
        ("delete --kubeconfig absent --stack ''", ":4"),
    ];
    for (words, expected) in cases {
        // The completer gives up after a short time, which a busy machine can take.
        eventually(&format!("{words} completes to {expected}"), || {
            let run = case
                .shell(&format!(
                    "PATH=$PWD/bin:$PATH kubectl __complete kstack {words}"
                ))
                .ok();
            run.stdout
                .lines()
                .map(|line| line.split('\t').next().unwrap())
                .collect::<Vec<_>>()
                .join(" ")
                == case.fill(expected)
        });
    }
}
