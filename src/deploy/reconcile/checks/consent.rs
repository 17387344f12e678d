//! What an apply may do only with the user's consent: a drastic prune, overwriting what Helm has generated, and
//! leaving every member of a Karmada.

use crate::{
    deploy::engine::PlacementChange,
    deploy::reconcile::{
        options::Consent,
        state::LiveState,
        step::{ApplyRules, ApplyStep},
    },
    manifest::{
        Json, Object, ObjectId,
        data::loses_data,
        ownership, pod,
        text::{count, some_of},
    },
    ownership::Tool,
    plan::Plan,
};
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};

/// A rename takes no more objects away than this.
const FEW: usize = 3;
/// The characters of which Kustomize makes its hashes.
const KUSTOMIZE_ALPHABET: &str = "2456789bcdfghkmt";

#[derive(Debug, thiserror::Error)]
#[error("this {}", concerns.join(", and "))]
pub struct ConsentRequest {
    /// Each starts with a verb.
    pub concerns: Vec<String>,
    /// All that the prune deletes.
    pub deletions: BTreeSet<ObjectId>,
    /// Those of them that may hold data.
    pub with_data: BTreeSet<ObjectId>,
    /// The Secrets that would lose values which Helm gave them.
    pub overwritten: BTreeSet<ObjectId>,
    /// The propagation policies that would be left with no member.
    pub unplaced: BTreeSet<ObjectId>,
}

impl ConsentRequest {
    /// `None` if no consent is needed.
    pub fn of(
        prune: &PruneScope,
        overwritten: BTreeSet<ObjectId>,
        placements: &[PlacementChange],
    ) -> Option<Self> {
        let mut concerns = Vec::from_iter(prune.concern());
        if !overwritten.is_empty() {
            concerns.push(format!(
                "changes the data that Helm left in {}, which no rollback can bring back",
                some_of(overwritten.iter().map(ObjectId::short), 5)
            ));
        }
        let leaving = placements.iter().filter(|change| change.leaves_all);
        let unplaced = BTreeSet::from_iter(leaving.map(|change| change.policy.clone()));
        if !unplaced.is_empty() {
            concerns.push(format!(
                "takes what {} selects out of every member",
                some_of(unplaced.iter().map(ObjectId::shortest), 5)
            ));
        }
        (!concerns.is_empty()).then(|| Self {
            unplaced,
            concerns,
            deletions: prune
                .deletions
                .iter()
                .map(|(id, _)| (*id).clone())
                .collect(),
            with_data: prune.with_data().cloned().collect(),
            overwritten,
        })
    }

    pub fn is_covered_by(&self, consent: &Consent) -> bool {
        match consent {
            // What an automatic rollback may not delete has been spared by now.
            Consent::Given | Consent::ToUndo(_) => true,
            Consent::For(agreed) => self.objects().is_subset(agreed),
        }
    }

    pub fn objects(&self) -> BTreeSet<ObjectId> {
        &(&self.deletions | &self.overwritten) | &self.unplaced
    }
}

/// The members of a stack as they are now, by what a prune does to them.
#[derive(Default)]
pub struct PruneScope<'a> {
    pub deletions: Vec<(&'a ObjectId, &'a Value)>,
    pub staying: Vec<&'a Value>,
    /// The objects of the input, whether they exist or not.
    pub input: Vec<&'a ObjectId>,
}

impl PruneScope<'_> {
    fn with_data(&self) -> impl Iterator<Item = &ObjectId> {
        let losing = self.deletions.iter().filter(|(_, live)| loses_data(live));
        losing.map(|(id, _)| *id)
    }

    /// Why the prune is drastic, if it is.
    pub fn concern(&self) -> Option<String> {
        if self.deletions.is_empty() {
            return None;
        }
        let mut losses = Vec::new();
        let successors: HashSet<ObjectId> = self
            .input
            .iter()
            .filter_map(|id| without_hash(id))
            .collect();
        let has_successor = |id| without_hash(id).is_some_and(|stem| successors.contains(&stem));
        let going = self.deletions.iter().filter(|(id, _)| !has_successor(id));
        let going: Vec<&Value> = going.map(|(_, live)| *live).collect();
        let members = self.deletions.len() + self.staying.len();
        if going.len() > FEW && going.len() * 2 > members {
            let members = count(members, "member");
            losses.push(format!("{} of the stack's {members}", self.deletions.len()));
        } else if going.len() > FEW
            && going.iter().any(|live| is_workload(live))
            && !self.staying.iter().any(|live| is_workload(live))
        {
            losses.push("every workload of the stack".into());
        }
        let with_data: Vec<String> = self.with_data().map(ObjectId::shortest).collect();
        if !with_data.is_empty() {
            losses.push(format!("{}, which may hold data", some_of(with_data, 5)));
        }
        (!losses.is_empty()).then(|| format!("prunes {}", losses.join(", among them ")))
    }
}

/// Jobs and bare pods come and go.
fn is_workload(object: &Value) -> bool {
    pod::template(object).is_some() && !matches!(object.kind(), "Job" | "Pod")
}

/// For a name that ends in a hash of the contents, what all its generations share.
fn without_hash(id: &ObjectId) -> Option<ObjectId> {
    let (stem, suffix) = id.name.rsplit_once('-')?;
    let is_by_kustomize =
        suffix.len() == 10 && suffix.chars().all(|c| KUSTOMIZE_ALPHABET.contains(c));
    let is_checksum = suffix.len() >= 6 && suffix.chars().all(|c| c.is_ascii_hexdigit());
    (is_by_kustomize || is_checksum).then(|| ObjectId {
        name: stem.into(),
        ..id.clone()
    })
}

/// A chart that makes up a password renders another one each time, and no revision has the one that is in use.
pub fn secrets_overwritten_by_takeover(
    plan: &Plan,
    live_state: &LiveState,
    rules: ApplyRules,
) -> BTreeSet<ObjectId> {
    let mut overwritten = BTreeSet::new();
    if rules.options.succeeds.is_none() {
        return overwritten;
    }
    for (position, object) in plan.nodes.inputs() {
        let Some(live) = live_state
            .object(position)
            .filter(|_| object.id().is_secret())
        else {
            continue;
        };
        let is_overwritten = match live_state.foreseen_step(plan, position, object, rules) {
            Some(ApplyStep::Update { desired, .. }) => loses_a_value(live, &desired),
            Some(_) => false,
            // It takes a value that is not known yet.
            None => true,
        };
        if is_overwritten {
            overwritten.insert(object.id().clone());
        }
    }
    overwritten
}

fn loses_a_value(live: &Value, desired: &Value) -> bool {
    live["data"].entries().any(|(key, value)| {
        let is_helms =
            |entry: &Value| Tool::of(entry) == Tool::Helm && ownership::owns(entry, &["data", key]);
        match desired["data"].get(key) {
            Some(new) => new != value,
            None => ownership::entries(live).any(is_helms),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// Objects are written as `Kind/name`, with spaces between them. `new` are in the input and do not exist yet.
    fn concern(going: &str, staying: &str, new: &str) -> Option<String> {
        let objects = |names: &str| -> Vec<(ObjectId, Value)> {
            let each = names.split(' ').filter_map(|name| name.split_once('/'));
            each.map(|(kind, name)| {
                let mut object =
                    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}});
                if kind == "Deployment" {
                    object.put(&["spec", "template", "spec", "containers"], json!([]));
                }
                (object.id(), object)
            })
            .collect()
        };
        let (going, staying, new) = (objects(going), objects(staying), objects(new));
        let scope = PruneScope {
            deletions: going.iter().map(|(id, live)| (id, live)).collect(),
            staying: staying.iter().map(|(_, live)| live).collect(),
            input: staying.iter().chain(&new).map(|(id, _)| id).collect(),
        };
        scope.concern()
    }

    const FOUR: &str = "Secret/a Secret/b Secret/c Secret/d";

    #[test]
    fn more_than_half_is_drastic_once_more_than_three_go() {
        assert_eq!(
            concern("Deployment/a Service/a Secret/a", "", "Deployment/b"),
            None
        );
        assert_eq!(concern(FOUR, FOUR, ""), None);
        assert_eq!(
            concern(FOUR, "Secret/e Secret/f Secret/g", "").unwrap(),
            "prunes 4 of the stack's 7 members"
        );
    }

    #[test]
    fn so_is_the_loss_of_every_workload() {
        let going = "Deployment/a Deployment/b Service/a Service/b";
        assert_eq!(
            concern(going, FOUR, "").unwrap(),
            "prunes every workload of the stack"
        );
        assert_eq!(concern(going, &format!("{FOUR} Deployment/c"), ""), None);
    }

    #[test]
    fn data_is_drastic_even_under_a_new_name() {
        let claim = "PersistentVolumeClaim/data";
        let found = concern(
            &format!("{claim}-0123abcd"),
            FOUR,
            &format!("{claim}-4567abcd"),
        );
        assert!(
            found
                .unwrap()
                .contains("persistentvolumeclaim/data-0123abcd")
        );
    }

    #[test]
    fn hashed_names_ask_nothing_but_another_overlays_suffix_does() {
        let suffixed = |suffix: &str| FOUR.replace(' ', &format!("-{suffix} ")) + "-" + suffix;
        let (old, new) = (suffixed("g2hdhfc6tk"), suffixed("9tkmb4c885"));
        assert_eq!(concern(&old, "Deployment/a", &new), None);
        assert!(concern(&old, "Deployment/a", "").is_some());
        assert!(concern(&suffixed("production"), "", &suffixed("staging")).is_some());
    }
}
