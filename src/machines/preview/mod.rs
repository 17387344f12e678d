//! Which Machines an edit would replace, from the object before it and the server's dry run of it.

mod edits;
#[cfg(test)]
mod every_field;
mod patches;
mod reach;
mod rules;
mod table;
mod template;

pub use rules::MachineEffect;

use super::{
    GROUP,
    fleet::Fleet,
    predicted_change::{PredictedChange, PredictedVersion},
    rollout,
    shape::{self, is_on_delete},
};
use crate::manifest::{Object, ObjectId, masking::UNKNOWN, sensitive::MASK};
use edits::Edit;
use reach::Reach;
use rules::Verdict;
use table::Rule;

use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
pub struct FieldChange {
    pub object: ObjectId,
    pub field: String,
    pub before: Value,
    pub after: Value,
    pub effect: MachineEffect,
    pub note: String,
    /// The Machines that are, or might be, replaced; or those among which some are removed.
    pub machines: Vec<String>,
    /// Their control planes, MachineDeployments and MachinePools.
    pub owners: Vec<ObjectId>,
    /// How many go with no others in their place.
    pub removed: Option<usize>,
}

/// How a provider's kinds end, in whichever group it has them.
const PROVIDERS_KINDS: [&str; 3] = ["ControlPlane", "ControlPlaneTemplate", "MachineTemplate"];

/// Whether edits to this object can reach Machines.
pub fn is_relevant(id: &ObjectId) -> bool {
    let role = id.group.strip_suffix(GROUP);
    matches!(
        role,
        Some("" | "bootstrap." | "controlplane." | "infrastructure.")
    ) || PROVIDERS_KINDS
        .iter()
        .any(|ending| id.kind.ends_with(ending))
}

/// Whether clusters in other namespaces may use this object.
pub fn is_shared(id: &ObjectId) -> bool {
    id.kind == "ClusterClass" || id.kind.ends_with("Template")
}

pub fn changes(fleet: &Fleet, predicted_change: &PredictedChange) -> Vec<FieldChange> {
    if predicted_change
        .versions
        .iter()
        .any(|version| version.after.is_null())
    {
        return vec![deletion(fleet, &predicted_change.live)];
    }
    let edits_of =
        |version: &PredictedVersion| edits::between(&predicted_change.before, &version.after);
    let by_version: Vec<Vec<Edit>> = predicted_change.versions.iter().map(edits_of).collect();
    let is_same = |one: &Edit, other: &Edit| one.path == other.path && one.after == other.after;
    let mut changes = Vec::new();
    for (position, (version, all)) in predicted_change
        .versions
        .iter()
        .zip(&by_version)
        .enumerate()
    {
        let judge = Judge {
            fleet,
            live: &predicted_change.live,
            version,
            all,
        };
        let shown = edits::between(&version.shown_before, &version.shown_after);
        for edit in all {
            let has_it = |edits: &Vec<Edit>| edits.iter().any(|other| is_same(edit, other));
            if by_version[..position].iter().any(has_it) {
                continue;
            }
            let mut change = judge.change(edit);
            if !by_version.iter().all(has_it) {
                change.depends_on_deployer(&version.deployer);
            }
            if let Some(shown) = shown.iter().find(|shown| shown.path == edit.path) {
                change.before.clone_from(&shown.before);
                change.after.clone_from(&shown.after);
            }
            changes.push(change);
        }
    }
    changes
}

fn deletion(fleet: &Fleet, live: &Value) -> FieldChange {
    let mut reach = Reach::of_edit(fleet, live, live, &[]);
    let has_machines = live.group() == GROUP || live.kind().ends_with("ControlPlane");
    let verdict = if is_shared(&live.id()) || live.kind() == "MachineHealthCheck" {
        reach = Reach::default();
        Verdict::nothing("no Machine goes with it")
    } else if reach.machines.is_empty() && !reach.is_open {
        Verdict::nothing("it has no Machine")
    } else if has_machines && !reach.machines.is_empty() {
        Verdict::new(MachineEffect::Replaces, "its Machines are deleted with it")
    } else {
        Verdict::might("Machines may depend on it")
    };
    FieldChange {
        object: live.id(),
        field: "the object".into(),
        before: live.name().into(),
        after: Value::Null,
        removed: (verdict.effect == MachineEffect::Replaces).then_some(reach.machines.len()),
        effect: verdict.effect,
        note: verdict.note,
        machines: reach
            .machines
            .iter()
            .map(|machine| machine.name().into())
            .collect(),
        owners: reach.owners.iter().map(|owner| owner.id()).collect(),
    }
}

impl FieldChange {
    fn depends_on_deployer(&mut self, deployer: &str) {
        self.effect = self.effect.min(MachineEffect::MightReplace);
        self.note = format!("if {deployer} deploys it; --field-manager says who does");
    }
}

/// Judges the edits that lead to one version of an object.
struct Judge<'a> {
    fleet: &'a Fleet,
    live: &'a Value,
    version: &'a PredictedVersion,
    all: &'a [Edit],
}

impl Judge<'_> {
    /// With its values masked.
    fn change(&self, edit: &Edit) -> FieldChange {
        let Self { fleet, live, .. } = *self;
        let after = &self.version.after;
        let steps = edit.steps();
        let rule = rules::find(live, &steps);
        let mut verdict = rules::settle(rule, live, edit, self.all);
        let mut reach = Reach::of_edit(fleet, live, after, &steps);
        let mut removed = None;
        match rule {
            _ if self.version.is_made_anew && !is_shared(&live.id()) => {
                verdict = Verdict::new(
                    MachineEffect::Replaces,
                    "the object is deleted and made anew",
                );
                reach = Reach::of_edit(fleet, live, after, &[]);
            }
            Rule::Replicas => (verdict, removed) = scaling(edit, &reach),
            Rule::Workers if edit.after.is_null() && !reach.machines.is_empty() => {
                removed = Some(reach.machines.len());
            }
            Rule::Pace
                if reach
                    .owners
                    .iter()
                    .any(|owner| rollout::is_under_way(fleet, owner)) =>
            {
                verdict = Verdict::might(rules::RELEASES);
            }
            _ => verdict = by_owners(verdict, rule, &reach, after),
        }
        if verdict.effect.is_harmless()
            && let Some(rolled) = patches::rolled(fleet, live, after, edit)
        {
            let through_patches = Reach::of_parts(fleet, &rolled.parts);
            if through_patches.is_open || !through_patches.machines.is_empty() {
                verdict = Verdict::might(rolled.note);
                reach = through_patches;
            }
        }
        if verdict.effect == MachineEffect::Replaces && edit.after.to_string().contains(UNKNOWN) {
            verdict = Verdict::might("the value is known only after apply");
        }
        if reach.machines.is_empty() {
            verdict = self.without_machines(verdict, rule, &reach);
        }
        if verdict.effect.is_harmless() {
            (reach, removed) = (Reach::default(), None);
        }
        FieldChange {
            object: live.id(),
            field: edit.field.clone(),
            before: MASK.into(),
            after: MASK.into(),
            effect: verdict.effect,
            note: verdict.note,
            machines: (reach.machines.iter())
                .map(|machine| machine.name().into())
                .collect(),
            owners: reach.owners.iter().map(|owner| owner.id()).collect(),
            removed,
        }
    }

    fn without_machines(&self, verdict: Verdict, rule: Rule, reach: &Reach) -> Verdict {
        let is_at_stake = !verdict.effect.is_harmless() || rule == Rule::ForPatches;
        if is_at_stake && !self.fleet.is_whole() {
            Verdict::might("not all that it may reach could be read")
        } else if verdict.effect.is_harmless() || reach.is_open {
            verdict
        } else if self.live.kind().ends_with("Template") {
            Verdict::nothing(table::ONLY_FUTURE)
        } else {
            Verdict::nothing("there is no Machine that it would replace")
        }
    }
}

/// Corrects a verdict for the kinds and strategies of those who own the Machines.
fn by_owners(verdict: Verdict, rule: Rule, reach: &Reach, after: &Value) -> Verdict {
    let owners = &reach.owners;
    let is_unknown = |owner: &&Value| {
        shape::is_control_plane(owner) && !rules::is_known_control_plane(owner.kind())
    };
    let are_pools = !owners.is_empty() && owners.iter().all(|owner| owner.kind() == "MachinePool");
    match verdict.effect {
        _ if rule == Rule::StrategyType && owners.iter().any(|owner| is_on_delete(owner)) => {
            Verdict::might(rules::RELEASES)
        }
        MachineEffect::InPlace if owners.iter().any(is_unknown) => {
            Verdict::might("that is the control plane provider's choice")
        }
        MachineEffect::Replaces if are_pools && rule != Rule::Workers => {
            Verdict::might(table::UP_TO_THE_PROVIDER)
        }
        MachineEffect::Replaces if is_on_delete(after) => Verdict::new(
            MachineEffect::Replaces,
            "with the OnDelete strategy, each stays until it is deleted",
        ),
        _ => verdict,
    }
}

/// Also gives the number of Machines that go.
fn scaling(edit: &Edit, reach: &Reach) -> (Verdict, Option<usize>) {
    let count = |value: &Value| usize::try_from(value.as_u64()?).ok();
    let Some(wanted) = count(&edit.after) else {
        return (
            Verdict::might("the count that it then gets may be lower"),
            None,
        );
    };
    let existing = reach.machines.len();
    // A topology may have left the count to an autoscaler until now.
    let current = (reach.owners.first())
        .and_then(|owner| count(&owner["spec"]["replicas"]))
        .or(count(&edit.before))
        .unwrap_or(existing);
    if wanted >= current {
        return (Verdict::nothing("it scales"), None);
    }
    let running = if existing == 0 {
        current
    } else {
        current.min(existing)
    };
    match running.saturating_sub(wanted) {
        0 => (
            Verdict::might("it scales down while Machines are being made"),
            None,
        ),
        removed => (
            Verdict::new(MachineEffect::Replaces, "it scales down"),
            Some(removed),
        ),
    }
}
