//! What `diff machines` prints.

use super::console::{self as screen, message, plain, say};
use crate::{
    machines::{Branch, FieldChange, Finding, FleetReport, MachineEffect},
    manifest::{
        sensitive::redact,
        text::{count, some_of},
    },
};
use console::{style, truncate_str};
use serde::Serialize;
use serde_json::Value;

const MOST_NAMES: usize = 5;

pub fn print_tree(report: &FleetReport) {
    for cluster in &report.clusters {
        say(style(plain(format!(
            "Cluster/{} ({})",
            cluster.id.name, cluster.id.namespace
        )))
        .bold());
        print_group(&[cluster], "");
    }
    report
        .not_checked
        .iter()
        .for_each(|why| screen::problem("not checked", None, None, why));
    let checked = &report.checked;
    let verdict = match report.findings().len() {
        0 if report.not_checked.is_empty() => "No drift".into(),
        0 => "Not everything could be checked".into(),
        size => count(size, "difference"),
    };
    let parts = [
        (report.clusters.len(), "cluster"),
        (checked.machines, "Machine"),
        (checked.provider_objects, "provider object"),
        (checked.nodes, "Node"),
    ];
    say(style(format!(
        "{verdict}. Checked {}.",
        parts.map(|(size, noun)| count(size, noun)).join(", ")
    ))
    .bold());
}

/// Prints what stands under one object, or under several Machines in the same state.
fn print_group(group: &[&Branch], indent: &str) {
    let Some(first) = group.first() else { return };
    let rail = if first.children.is_empty() {
        "  "
    } else {
        "│ "
    };
    first.notes.iter().for_each(|note| {
        say(format!(
            "{indent}{rail}{}",
            style(message(&redact(note))).yellow()
        ))
    });
    let mut last_subject = None;
    for (at, finding) in first.findings.iter().enumerate() {
        let is_own = finding.object == first.id;
        if !is_own && last_subject.replace(&finding.object) != Some(&finding.object) {
            let names = group
                .iter()
                .filter_map(|branch| Some(&branch.findings.get(at)?.object.name));
            say(plain(format!(
                "{indent}{rail}{}/{}",
                finding.object.kind,
                some_of(names, MOST_NAMES)
            )));
        }
        last_subject = Some(&finding.object);
        say(format!(
            "{indent}{rail}{}{}",
            if is_own { "" } else { "  " },
            style(plain(finding.describe())).red()
        ));
    }
    let state = |branch: &Branch| {
        (
            branch.notes.clone(),
            branch
                .findings
                .iter()
                .map(|own| (own.object.kind.clone(), own.describe()))
                .collect::<Vec<_>>(),
        )
    };
    let mut groups: Vec<(Option<_>, Vec<&Branch>)> = Vec::new();
    for child in &first.children {
        let key = (child.id.kind == "Machine").then(|| state(child));
        match groups
            .iter_mut()
            .find(|(own, _)| key.is_some() && *own == key)
        {
            Some((_, members)) => members.push(child),
            None => groups.push((key, vec![child])),
        }
    }
    for (at, (_, members)) in groups.iter().enumerate() {
        let (joint, rail) = if at + 1 == groups.len() {
            ("└─", "   ")
        } else {
            ("├─", "│  ")
        };
        let names = some_of(members.iter().map(|member| &member.id.name), MOST_NAMES);
        let title = if members.len() == 1 {
            format!("{}/{names}", members[0].id.kind)
        } else {
            format!("{} Machines: {names}", members.len())
        };
        say(format!("{indent}{joint} {}", plain(title)));
        print_group(members, &format!("{indent}{rail}"));
    }
}

#[derive(Serialize)]
pub struct TreeJson<'a> {
    #[serde(flatten)]
    report: &'a FleetReport,
    findings: Vec<&'a Finding>,
}

impl<'a> TreeJson<'a> {
    pub fn new(report: &'a FleetReport) -> Self {
        Self {
            report,
            findings: report.findings(),
        }
    }
}

#[derive(Serialize)]
pub struct PreviewJson<'a> {
    pub changes: &'a [FieldChange],
}

fn consequence(change: &FieldChange) -> String {
    let names = some_of(&change.machines, MOST_NAMES);
    let mut machines = match (change.machines.len(), change.removed) {
        (0, None) => "Machines".into(),
        (all, Some(removed)) if removed != all => count(removed, "Machine"),
        (all, _) => format!("{} ({names})", count(all, "Machine")),
    };
    if change.owners.iter().any(|owner| *owner != change.object) {
        let owners = change
            .owners
            .iter()
            .map(|owner| format!("{}/{}", owner.kind, owner.name));
        machines += &format!(" of {}", some_of(owners, MOST_NAMES));
    }
    let effect = match (change.effect, change.removed) {
        (MachineEffect::Nothing, _) => "no effect on existing Machines".into(),
        (MachineEffect::InPlace, _) => "in place".into(),
        (MachineEffect::MightReplace, None) => format!("might replace {machines}"),
        (MachineEffect::MightReplace, Some(_)) => format!("might remove {machines}"),
        (MachineEffect::Replaces, None) => format!("replaces {machines}"),
        (MachineEffect::Replaces, Some(_)) => format!("removes {machines}"),
    };
    if change.note.is_empty() {
        effect
    } else {
        format!("{effect}: {}", change.note)
    }
}

pub fn print_preview(changes: &[FieldChange]) {
    let shown = |value: &Value| {
        if value.is_null() {
            "(none)".into()
        } else {
            truncate_str(&message(&redact(&value.to_string())), 40, "…").into_owned()
        }
    };
    for of_object in changes.chunk_by(|a, b| a.object == b.object) {
        let id = &of_object[0].object;
        say(style(plain(format!("{}/{} ({})", id.kind, id.name, id.namespace))).bold());
        for change in of_object {
            let text = style(plain(consequence(change)));
            say(format!(
                "  {}: {} → {}",
                plain(&change.field),
                shown(&change.before),
                shown(&change.after)
            ));
            say(format!(
                "    {}",
                if change.effect >= MachineEffect::MightReplace {
                    text.red()
                } else {
                    text.green()
                }
            ));
        }
    }
    let only_removes =
        |change: &FieldChange| change.effect < MachineEffect::Replaces || change.removed.is_some();
    say(
        style(match changes.iter().map(|change| change.effect).max() {
            None => "The edit changes no existing Cluster API object.",
            Some(MachineEffect::Replaces) if changes.iter().all(only_removes) => {
                "This edit removes Machines."
            }
            Some(MachineEffect::Replaces) => "This edit replaces Machines.",
            Some(MachineEffect::MightReplace) => "This edit might replace Machines.",
            Some(_) => "No Machine is replaced.",
        })
        .bold(),
    );
}

/// For `diff -f`.
pub fn rollouts(changes: &[FieldChange]) -> Vec<String> {
    let replacing = changes
        .iter()
        .filter(|change| change.effect >= MachineEffect::MightReplace);
    replacing
        .map(|change| {
            format!(
                "{}: {} {}",
                change.object,
                change.field,
                consequence(change)
            )
        })
        .collect()
}

pub fn warn_of_rollouts(changes: &[FieldChange]) {
    for rollout in rollouts(changes) {
        screen::warn(&rollout);
    }
}
