//! `kstack.yaml`. Each environment of a test is a namespace, unless it is about clusters.

mod environments;
mod order;
mod outputs;
mod pruning;

use crate::harness::*;

/// With the one environment `e`. Each of `stacks` is an entry.
fn write_project(case: &Case, stacks: &[&str]) {
    let stacks: String = stacks.iter().map(|entry| format!("  {entry}\n")).collect();
    case.write(
        "kstack.yaml",
        format!("project: %ns\nenvironments:\n  e: {{namespace: %ns}}\nstacks:\n{stacks}"),
    );
}

/// Each stack has the one file that is named after it.
fn write_stacks(case: &Case, stacks: &[(&str, &[&str])]) {
    let mut entries = Vec::new();
    for (name, documents) in stacks {
        case.write(&format!("{name}.yaml"), documents.join("\n---\n"));
        entries.push(format!("{name}: {{files: {name}.yaml}}"));
    }
    write_project(case, &Vec::from_iter(entries.iter().map(String::as_str)));
}

fn plan_id(case: &Case, flags: &str) -> String {
    let run = case.kstack(&format!("diff {flags} -o json"));
    run.json()["planId"]
        .as_str()
        .unwrap_or_else(|| panic!("{run}"))
        .into()
}

fn broken() -> String {
    workload("Job", "broken", "image: crash", "")
}

fn value(case: &Case, name: &str) -> Value {
    case.live(&map(name))["data"]["k"].clone()
}
