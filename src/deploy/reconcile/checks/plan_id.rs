//! The ID of what an apply would do. It rests on reads alone, so a diff that may not write gives the same one.

use super::preflight;
use crate::plan::trigger;
use crate::{
    cluster::ClusterHandle,
    deploy::{
        engine::{Context, compare},
        reconcile::{
            options::Mode,
            restarts::Restarts,
            state::LiveState,
            step::{self, ApplyRules, ApplyStep},
        },
        remove::{self, DeletionSet},
    },
    inventory::Record,
    manifest::{Object, text::to_json},
    ownership::{Conflicts, Extras, OwnershipMigration, merge},
    plan::{MutatedManifest, Plan},
};
use ring::pbkdf2;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::num::NonZeroU32;

const ID_BYTES: usize = 12;
const STRETCH: NonZeroU32 = NonZeroU32::new(100_000).unwrap();

/// Of the entries of a plan, which are not kept themselves since each has a whole object.
#[derive(Default)]
struct Digests(Vec<Vec<u8>>);

impl Digests {
    fn push(&mut self, entry: Value) {
        self.0.push(Sha256::digest(to_json(&entry)).to_vec());
    }

    /// The order of the files is no part of the plan.
    fn finish(mut self) -> Vec<u8> {
        self.0.sort();
        Sha256::digest(self.0.concat()).to_vec()
    }
}

/// What an apply would do, in whichever cluster.
pub struct PlanDigest {
    bytes: Vec<u8>,
    has_secrets: bool,
}

impl PlanDigest {
    /// The ID for the cluster that has this one of its [`identities`].
    pub fn id_in(&self, identity: &str) -> String {
        // No output shows a UID, and without it nobody can test a guess of a Secret's value against the ID.
        let rounds = if self.has_secrets {
            STRETCH
        } else {
            NonZeroU32::MIN
        };
        let mut id = [0; ID_BYTES];
        let algorithm = pbkdf2::PBKDF2_HMAC_SHA256;
        pbkdf2::derive(algorithm, rounds, identity.as_bytes(), &self.bytes, &mut id);
        hex::encode(id)
    }
}

/// `None` if something could not be read.
pub async fn digest(
    context: Context<'_>,
    plan: &Plan,
    rules: ApplyRules<'_>,
    live_state: &LiveState,
    deletion_set: Option<&DeletionSet<'_>>,
) -> Option<PlanDigest> {
    let is_pruning_blind = deletion_set.is_some() && !live_state.former.unread.is_empty();
    if is_pruning_blind
        || (0..plan.nodes.len()).any(|position| live_state.is_hidden(position, rules))
    {
        return None;
    }
    let options = rules.options;
    let mut entries = Digests::default();
    entries.push(json!({
        "stack": rules.stack.map(|stack| stack.record_id()),
        "manager": options.manager.0,
        "forces": options.conflicts == Conflicts::Force,
        "replaces": format!("{:?}", options.replacing),
        "empties": options.force,
        "restarts": options.reload,
        "namespaces": live_state.new_namespaces,
        "helm": options.succeeds.as_ref().map(ToString::to_string),
    }));
    let identities = context.remotes.identities();
    for cluster in plan
        .nodes
        .clusters()
        .into_iter()
        .filter(|cluster| !cluster.is_home())
    {
        entries.push(json!(["cluster", cluster, identities.get(cluster)]));
    }
    add_writes(&mut entries, plan, rules, live_state);
    // A field that is left out for its generated value may have the user's values in it too.
    if !plan.provenance.without_generated.is_empty() {
        entries.push(json!(["inputs", plan.provenance.chart]));
    }
    let foreseen = preflight::run_dry(context, plan, rules, live_state, Mode::ClientDryRun).await;
    let restarts = Restarts::new(plan, options);
    let candidates = restarts.candidates(context, &foreseen, live_state.search_for_consumers());
    for workload in candidates.await.ok()? {
        entries.push(json!(["restart", workload]));
    }
    for (object, step) in deletion_set.into_iter().flat_map(DeletionSet::forecast) {
        match step {
            remove::RemoveStep::Delete { live } => {
                entries.push(json!(["prune", object.id(), live.uid()]))
            }
            remove::RemoveStep::Detach { live, .. } => {
                entries.push(json!(["detach", object.id(), live.uid()]))
            }
            remove::RemoveStep::Keep { .. } | remove::RemoveStep::AlreadyGone => {}
        }
    }
    if let Some(hook_event) = live_state.hook_event {
        for hook in trigger::without_tests(plan) {
            let repeatable = plan
                .provenance
                .repeatable(Some(&hook.origin), hook.body.name());
            entries.push(json!([
                format!("{hook_event:?}"),
                repeatable.unwrap_or(&hook.body)
            ]));
        }
    }
    let has_mutations = plan
        .objects()
        .any(|object| !object.directives.substitutions.is_empty());
    Some(PlanDigest {
        bytes: entries.finish(),
        has_secrets: has_mutations
            || !plan.provenance.decrypted.is_empty()
            || plan.nodes.handles().any(|handle| handle.id.is_secret())
            || plan.hooks.iter().any(|hook| hook.body.id().is_secret()),
    })
}

fn add_writes(entries: &mut Digests, plan: &Plan, rules: ApplyRules, live_state: &LiveState) {
    for (position, object) in plan.nodes.inputs() {
        let live = live_state.object(position);
        let as_written = || {
            step::decide(
                object,
                live,
                &MutatedManifest::as_written(object),
                live_state.circumstances(object, live),
                rules,
            )
        };
        let repeatable = plan
            .provenance
            .repeatable(object.handle.origin.as_ref(), &object.id().name);
        match live_state
            .foreseen_step(plan, position, object, rules)
            .unwrap_or_else(as_written)
        {
            ApplyStep::Create { desired } => {
                entries.push(json!(["create", repeatable.unwrap_or(&desired)]))
            }
            ApplyStep::Recreate { .. } => {
                entries.push(json!(["recreate", repeatable.unwrap_or(&object.body)]))
            }
            ApplyStep::Update { desired, live } => {
                let migration = OwnershipMigration::plan(
                    &live,
                    &object.body,
                    &desired,
                    rules.apply_identity(&object.id().cluster),
                );
                let after = merge::applied(
                    &live,
                    &desired,
                    migration.ours(),
                    &migration.theirs(),
                    Extras::Drop,
                );
                // The way back has the values that would be overwritten, and nothing that only a controller changes.
                let overwritten = json_patch::diff(
                    &compare::without_server_fields(&after, true),
                    &compare::without_server_fields(&live, true),
                );
                entries.push(json!([
                    "update",
                    live.uid(),
                    repeatable.unwrap_or(&desired),
                    overwritten
                ]));
            }
            ApplyStep::Leave { .. } | ApplyStep::Spent | ApplyStep::Refuse(_) => {}
        }
    }
}

/// What tells home from other clusters, the best first. Whoever made the diff may have had the right to fewer of them.
pub async fn identities(
    cluster_handle: &ClusterHandle,
    plan: &Plan,
    rules: ApplyRules<'_>,
    record: Option<&Record>,
) -> Vec<String> {
    if let Some(record) = record {
        return vec![record.body.uid().into()];
    }
    let own = rules.stack.map_or_else(
        || plan.namespace.clone(),
        |stack| stack.record_id().namespace,
    );
    cluster_handle.identities([&own, "kube-system"]).await
}
