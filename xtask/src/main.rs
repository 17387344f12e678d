//! `cargo xtask`: everything a contributor runs.

mod bench;
mod demo;
mod fuzz;
mod record;

use anyhow::{Result, ensure};
use clap::Parser;
use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};
use xtask::{
    conformance,
    process::{build_plugin, build_portable, cargo, run},
    programs::{
        ACTIONLINT, AGE_KEYGEN, API_SERVER, CONTROLLER_MANAGER, ETCD, HELM, HELM_3, KREW, KUBECTL,
        SOPS, kubernetes_minor,
    },
    sandbox::{Sandbox, real_node},
};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Tour kstack on a throwaway cluster
    Demo,
    /// Keep a throwaway cluster up to play with, until Ctrl-C
    Sandbox,
    /// Measure a release build, and write the tables of docs/performance.md
    Bench(bench::Options),
    /// Fuzz the readers of paths, manifests and stored formats
    Fuzz {
        #[arg(default_value_t = 600)]
        seconds: u32,
    },
    /// Make the README's terminal recording anew
    Record,
    /// Build this platform's release archive and the krew manifest
    Dist(xtask::dist::Dist),
    /// Install what the tests need and run them all
    Test {
        /// Passed to the test runner, such as a name to filter by
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Run only the tests that read upstream test data
    Conformance {
        /// The folder that holds the data
        folder: PathBuf,
    },
}

const REAL_NODE: &str = "real_node::";

/// The modules that use upstream's CRDs where they can, and small ones of our own otherwise.
const ON_UPSTREAM_CRDS: [&str; 4] = [
    "machines::",
    "machines_preview::",
    "machines_topology::",
    "through_karmada::",
];

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(),
        Task::Fuzz { seconds } => fuzz::run(seconds),
        Task::Record => record::run(),
        Task::Bench(options) => bench::run(&options),
        Task::Dist(dist) => dist.run(),
        Task::Sandbox => sandbox(),
        Task::Test { args } => tests(&args),
        Task::Conformance { folder } => conformance_tests(&folder),
    }
}

fn sandbox() -> Result<()> {
    let (plugin, kubectl) = (build_plugin(false)?, KUBECTL.path()?);
    let sandbox = Sandbox::start_best()?;
    println!("The sandbox is up. In another terminal:\n");
    println!(
        "export KUBECONFIG={}",
        sandbox
            .write_kubeconfig("you", "default", &sandbox.url())?
            .display()
    );
    println!(
        "export PATH=\"{}:{}:$PATH\"",
        plugin.with_file_name("").display(),
        kubectl.with_file_name("").display()
    );
    println!("\nCtrl-C ends it and removes all its data.");
    loop {
        std::thread::park();
    }
}

/// Tests that are marked as ignored since not every machine can run them: a part of their names, and what is in the way here.
fn tiers() -> [(&'static str, Option<&'static str>); 3] {
    let mounting = Command::new("unshare").args(["-rm", "true"]).output();
    let can_mount = mounting.is_ok_and(|output| output.status.success());
    [
        (
            "_with_own_mounts",
            (!can_mount).then_some("`unshare -rm` fails"),
        ),
        (
            "_on_a_recent_server",
            (kubernetes_minor() < 34).then_some("they use APIs that this Kubernetes lacks"),
        ),
        (REAL_NODE, real_node::obstacle()),
    ]
}

fn tests(args: &[String]) -> Result<()> {
    let mut ordinary = test_command()?;
    let mut later = Vec::new();
    let ignored = ignored_tests(args)?;
    for (mark, obstacle) in tiers() {
        match obstacle {
            Some(why) => eprintln!("The tests named {mark} are ignored here: {why}."),
            None => {
                ordinary.args(["--skip", mark]);
                later.extend(ignored.iter().filter(|name| name.contains(mark)));
            }
        }
    }
    let result = run(ordinary.args(args));
    if later.iter().any(|name| name.contains(REAL_NODE)) {
        real_node::install()?;
        // For the watcher's image.
        build_portable(false)?;
    }
    if !later.is_empty() {
        // By themselves, since real pods need the processors. They spend most of their time waiting.
        run(test_command()?
            .args(["--ignored", "--exact", "--test-threads=10"])
            .args(later))?;
    }
    result
}

fn ignored_tests(filters: &[String]) -> Result<Vec<String>> {
    let listing = test_command()?
        .env_remove(conformance::VARIABLE)
        .args(["--list", "--ignored"])
        .args(filters)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(listing.status.success(), "cannot list the tests");
    let listing = String::from_utf8(listing.stdout)?;
    let names = listing
        .lines()
        .filter_map(|line| line.strip_suffix(": test"));
    Ok(names.map(String::from).collect())
}

fn conformance_tests(folder: &Path) -> Result<()> {
    let (mut ignored, tiers) = (ignored_tests(&[])?, tiers());
    ignored.retain(|name| !tiers.iter().any(|(mark, _)| name.contains(mark)));
    run(test_command()?
        .env(conformance::VARIABLE, folder.canonicalize()?)
        .args(ignored)
        .args(ON_UPSTREAM_CRDS))
}

/// Installs what the tests need. The command takes the test runner's arguments.
fn test_command() -> Result<Command> {
    // Up front, so that no test spends its patience on a download.
    for program in [
        ETCD,
        API_SERVER,
        CONTROLLER_MANAGER,
        KUBECTL,
        HELM,
        HELM_3,
        SOPS,
        AGE_KEYGEN,
        KREW,
        ACTIONLINT,
    ] {
        program.path()?;
    }
    let mut command = cargo();
    // Most tests spend their time waiting for the cluster, so there are more threads than cores.
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        command.env("RUST_TEST_THREADS", "6");
    }
    // Dozens of control planes start, and would spend a third of their time collecting garbage.
    command.env("GOGC", "300");
    command.args(["test", "--locked", "--workspace", "--no-fail-fast", "--"]);
    Ok(command)
}
